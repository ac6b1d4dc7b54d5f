// What is on show can be read and reached.

import assert from "node:assert/strict";

import { SELECTED_INSTRUCTION, SIGNS, onPage } from "./browser.js";
import { pages, report, write } from "./captures.js";
import { json, mostBlamed } from "./commands.js";
import { real, realPage } from "./corpus.js";

const isWhole = (locator) => locator.evaluate((it) => it.scrollWidth <= it.clientWidth);

for (const width of [1280, 960]) {
  onPage(
    `the awaited load is whole in the detail and in the listing at ${width} pixels`,
    realPage("view=code", real.gemm),
    async (page) => {
      const [load] = mostBlamed(real.gemm);
      const link = page.locator(".group", { hasText: "Waits for" }).locator("a").first();
      assert.ok((await link.innerText()).endsWith(load.instruction));
      assert.ok((await isWhole(link)) && (await isWhole(page.locator(".detail"))));
      await link.click();
      assert.ok(await isWhole(page.locator(`${SELECTED_INSTRUCTION} .text`)));
      await page.getByLabel("Cost", { exact: true }).selectOption("Hidden");
      const heads = await page.locator(".head button:visible").allTextContents();
      assert.ok(heads.includes("Exposed") && heads.includes("Hidden"), heads.join());
      assert.equal(
        await page.locator(`${SELECTED_INSTRUCTION} .heat:visible`).count(),
        heads.length,
      );
    },
    { width, height: 800 },
  );
}

onPage(
  "every dot of the roofline can be picked",
  realPage("view=counters", real.mixbench),
  async (page) => {
    const { kernels } = json("counters", real.mixbench, "--roofline").workloads[0].roofline;
    const placed = kernels.filter(
      (it) => it.gflops && it.points.some((at) => at.level === "HBM" && at.flops_per_byte),
    );
    // A click among several dots lists them; only a dot that stands alone is not in its own list.
    const dots = await page.$eval(".plot", (plot) => {
      const all = [...plot.querySelectorAll(".dot")].map((dot) => {
        const { x, y, width } = dot.getBoundingClientRect();
        return { name: dot.textContent.split("\n")[0], x: x + width / 2, y: y + width / 2 };
      });
      return all.map((dot) => {
        const { name, x, y } = dot;
        if (all.every((it) => it === dot || Math.hypot(it.x - x, it.y - y) > 6))
          return { ...dot, isClear: true };
        plot.firstChild.dispatchEvent(new MouseEvent("click", { clientX: x, clientY: y }));
        return {
          ...dot,
          isListed: [...plot.querySelectorAll(".choices a")].some(
            (it) => it.firstChild.data === name,
          ),
        };
      });
    });
    assert.equal(dots.length, placed.length);
    assert.deepEqual(
      dots.filter((it) => !it.isClear && !it.isListed),
      [],
    );

    await page.reload();
    await page.waitForSelector(".dot");
    const covered = dots.find((it) => it.isListed);
    await page.mouse.click(covered.x, covered.y);
    await page.locator(".choices a", { hasText: covered.name }).first().click();
    await page.locator(".dot.current", { hasText: covered.name }).waitFor();
  },
);

onPage(
  "lanes are high enough to read, and a drag reaches the last",
  realPage("view=waves", real.copy),
  async (page) => {
    await page.waitForSelector(SIGNS.Waves);
    const { x, y, width, height } = await page.locator(".tracks").boundingBox();
    const lanes = await page.evaluate(async () =>
      (await (await import("page/wave-data.js")).loadWaves(0)).lanes.map((it) => it.label),
    );
    assert.ok((await page.locator(".tracks canvas").boundingBox()).height >= 15 * lanes.length);
    for (let drag = 0; drag < 2; drag++) {
      await page.mouse.move(x + width / 2, y + height - 5);
      await page.mouse.down();
      await page.mouse.move(x + width / 2, y + 5);
      await page.mouse.up();
    }
    for (let left = 200; !(await page.textContent(".tip")).includes(lanes.at(-1)); left += 17) {
      assert.ok(left < width, "the last lane was not met");
      await page.mouse.move(x + left, y + height - 9);
    }
  },
);

onPage(
  "panes are resized by a drag or by keys, and stay so",
  `${pages.demo}#view=waves`,
  async (page) => {
    await page.waitForSelector(SIGNS.Waves);
    const size = () => page.locator(".tracks").boundingBox();
    const [before, divider] = [await size(), page.getByLabel("Resize the waves")];
    const { x, y } = await divider.boundingBox();
    await page.mouse.move(x + 200, y);
    await page.mouse.down();
    await page.mouse.move(x + 200, y + 150);
    await page.mouse.up();
    assert.ok(Math.abs((await size()).height - before.height - 150) < 10);
    await divider.press("ArrowUp");
    const after = await size();
    assert.ok(after.height < before.height + 135);
    await page.locator("nav").getByText("Code").click();
    await page.locator("nav").getByText("Waves").click();
    await page.waitForSelector(SIGNS.Waves);
    assert.deepEqual(await size(), after);
  },
);

onPage(
  "the occupancy of a cut trace lasts as long as its waves",
  realPage("view=waves", real.cut),
  async (page) => {
    const [last, peak] = await page.evaluate(async () => {
      const { waves, series } = (await import("page/model.js")).report.engines[0];
      const { valueAt } = await import("page/wave-paint.js");
      const end = Math.max(...waves.map((wave) => wave.end));
      return [valueAt(series[0], end - 1), Math.max(...series[0].values)];
    });
    assert.ok(peak > 0);
    assert.equal(last, peak);
  },
);

onPage(
  "a Radeon's few counters draw no empty boxes",
  realPage("view=counters", real.radeon),
  async (page) => {
    await page.waitForSelector(SIGNS.Counters);
    assert.equal(await page.locator("rect.unit").count(), 0);
  },
);

write("radeon/sysinfo.csv", "gpu_arch,cu_per_gpu\ngfx1151,40\n");
write(
  "radeon/pmc_perf.csv",
  "Kernel_Name,Start_Timestamp,End_Timestamp,GL2C_HIT_sum,GL2C_MISS_sum\nk,0,900,75,25\n",
);

onPage(
  "a level of memory without values says so",
  `${report("radeon", "radeon")}#view=counters`,
  async (page) => {
    const boxes = await page.locator(".memory g:has(.unit)").allTextContents();
    assert.ok(
      boxes.some((text) => text.startsWith("L2Hit rate75.0%")),
      boxes.join(),
    );
    assert.ok(
      boxes.every((text) => /\d%?$|No values$/.test(text)),
      boxes.join(),
    );
  },
);

/** WCAG's relative luminance of `rgb(r, g, b)`. */
function luminance(colour) {
  const linear = (it) => (it <= 0.04045 ? it / 12.92 : ((it + 0.055) / 1.055) ** 2.4);
  const [r, g, b] = colour.match(/\d+/g).map((it) => linear(it / 255));
  return 0.2126 * r + 0.7152 * g + 0.0722 * b;
}

for (const theme of ["light", "dark"]) {
  onPage(
    `zeros have a contrast of 4.5 in the ${theme} theme`,
    `${pages.demo}#view=code&theme=${theme}`,
    async (page) => {
      const style = (selector) =>
        page.$eval(selector, (it) =>
          (({ color, opacity, backgroundColor }) => ({ color, opacity, backgroundColor }))(
            getComputedStyle(it),
          ),
        );
      const zero = await style(".zero");
      assert.equal(zero.opacity, "1");
      for (const ground of [".listing", SELECTED_INSTRUCTION]) {
        const [a, b] = [zero.color, (await style(ground)).backgroundColor].map(
          (it) => luminance(it) + 0.05,
        );
        assert.ok(Math.max(a / b, b / a) >= 4.5, `${Math.max(a / b, b / a)} on ${ground}`);
      }
    },
  );
}
