// Each view draws, and keeps names as text.

import assert from "node:assert/strict";

import { SELECTED_INSTRUCTION, SELECTED_SOURCE, SIGNS, onPage, openTab } from "./browser.js";
import { HOSTILE, pages } from "./captures.js";

const TABS = {
  demo: ["Overview", "Code", "Waves", "Flame graphs"],
  part: ["Overview", "Comparison", "Code", "Waves", "Flame graphs"],
  trace: ["Overview", "Code", "Waves", "Flame graphs"],
  counters: ["Overview", "Comparison", "Counters"],
  ranks: ["Overview", "Comparison", "Timeline"],
  samples: ["Overview", "Comparison", "Code", "Flame graphs"],
};

for (const [name, tabs] of Object.entries(TABS)) {
  onPage(`each view of ${name} renders within 1280 pixels`, pages[name], async (page) => {
    assert.deepEqual(await page.locator("nav a").allTextContents(), [...tabs, "Glossary"]);
    for (const tab of tabs) {
      await openTab(page, tab);
      assert.doesNotMatch(await page.innerText("main"), /NaN|undefined|Infinity|\[object/);
      assert.ok(await page.$eval("main", (main) => main.scrollWidth <= main.clientWidth), tab);
      assert.equal(await page.locator("img").count(), 0);
    }
  });
}

for (const [name, tab] of [
  ["trace", "Overview"],
  ["trace", "Code"],
  ["trace", "Flame graphs"],
  ["counters", "Overview"],
  ["ranks", "Timeline"],
]) {
  onPage(`markup in ${name} is text in ${tab}`, pages[name], async (page) => {
    await openTab(page, tab);
    assert.ok((await page.innerText("main")).includes(HOSTILE));
  });
}

onPage(
  "a finding's link lands on its line, with an arrow from its wait",
  pages.demo,
  async (page) => {
    const link = page.locator(".finding", { hasText: "a stage short" }).locator(".place");
    const [, row, instruction] = (await link.textContent()).match(/^gemm\.hip:(\d+) · (.*)$/);
    await link.click();
    assert.equal(await page.textContent(`${SELECTED_INSTRUCTION} .text`), instruction);
    assert.equal(await page.textContent(`${SELECTED_SOURCE} .address`), row);
    const { y } = await page.locator(SELECTED_INSTRUCTION).boundingBox();
    assert.ok(y > 100 && y < 780, `the line is at ${y}`);
    assert.ok(
      (await page.locator(".arrow.selected").count()) > 0 &&
        (await page.locator(".bracket").count()) > 0,
    );
    await page.locator(".group", { hasText: "Holds up" }).locator("a").first().click();
    await page.waitForSelector(`${SELECTED_INSTRUCTION}:has-text("s_waitcnt")`);
    await page.locator(".group", { hasText: "Waits for" }).locator("a").first().click();
    await page.waitForSelector(`${SELECTED_INSTRUCTION}:has-text("global_load")`);
  },
);

onPage(
  "selecting source selects its instructions, and the address keeps the place",
  `${pages.demo}#view=code`,
  async (page) => {
    const other = page.locator(".source .row", { hasText: "sum = multiply(" });
    await other.click();
    assert.match(
      await page.innerText(".detail"),
      new RegExp(`gemm\\.hip:${await other.locator(".address").textContent()}\\b`),
    );
    assert.ok((await page.locator(".listing .related").count()) > 3);
    await page.locator(".listing .rows").press("ArrowDown");
    const address = await page.textContent(`${SELECTED_INSTRUCTION} .address`);
    await page.reload();
    assert.equal(await page.textContent(`${SELECTED_INSTRUCTION} .address`), address);
  },
);

onPage("the listing is searched and sorted", `${pages.demo}#view=code`, async (page) => {
  const costliest = await page.textContent(`${SELECTED_INSTRUCTION} .address`);
  await page.getByRole("button", { name: "Sort by Exposed" }).click();
  assert.equal(await page.textContent("#instructions-0 .address"), costliest);
  await page.keyboard.press("/");
  await page.keyboard.type("MFMA");
  const found = await page.locator(".listing .rows .text").allTextContents();
  assert.ok(found.length > 0 && found.every((text) => text.startsWith("v_mfma")), found.join());
});

onPage(
  "the timeline zooms down to an instruction, which a click selects",
  `${pages.demo}#view=waves`,
  async (page) => {
    const cycles = async () => Number(await page.getAttribute(SIGNS.Waves, "data-cycles"));
    const picture = () => page.$eval(".tracks canvas", (canvas) => canvas.toDataURL());
    const [whole, before] = [await cycles(), await picture()];
    const { x, y, height } = await page.locator(".tracks").boundingBox();
    const onLane = y + height - 40;
    await page.mouse.move(x + 400, onLane);
    await page.mouse.wheel(0, -600);
    await page.waitForSelector(`${SIGNS.Waves}:not([data-cycles="${whole}"])`);
    assert.ok((await cycles()) < whole / 4);
    assert.notEqual(await picture(), before);
    for (let press = 0; press < 16; press++) await page.keyboard.press("w");
    await page.waitForSelector('.timeline[data-cycles="24"]');

    await page.mouse.click(x + 401, onLane);
    assert.ok(
      (await page.textContent(".tip > :first-child")).endsWith(
        await page.textContent(`${SELECTED_INSTRUCTION} .text`),
      ),
    );
    await page.getByRole("button", { name: "Fit waves" }).click();
    await page.waitForSelector(`.timeline[data-cycles="${whole}"]`);
  },
);

onPage("the unpacked waves add up to the listing's totals", pages.demo, async (page) => {
  const [unpacked, listed] = await page.evaluate(async () => {
    const [{ report }, { loadWaves }] = [
      await import("page/model.js"),
      await import("page/wave-data.js"),
    ];
    const [{ engine, line, stall, work }, { lines }] = [
      await loadWaves(0),
      report.kernels[0].listing,
    ];
    const sums = lines.map(() => [0, 0, 0]);
    line.forEach((own, at) =>
      [1, stall[at], stall[at] + work[at]].forEach(
        (value, column) => (sums[engine.lines[own].line][column] += value),
      ),
    );
    return [
      sums,
      lines.map(({ traced }) => (traced ? [traced.hits, traced.stall, traced.latency] : [0, 0, 0])),
    ];
  });
  assert.deepEqual(unpacked, listed);
});

onPage("a page with a part of the waves says so", pages.part, async (page) => {
  assert.match(await page.innerText(".overview"), /Wave timeline: \d+ of 24 traced waves/);
});

onPage(
  "counters show their values, every kernel and a search",
  `${pages.counters}#view=counters`,
  async (page) => {
    assert.match(await page.textContent(".memory"), /L2Hit rate75\.0%/);
    assert.equal(await page.locator(".roofline .dot").count(), 2);
    await page.getByRole("searchbox").fill("l2.hit_rate");
    assert.match(await page.locator(".metrics tbody tr").first().innerText(), /75/);
  },
);

onPage("a baseline gives the speedup", pages.counters, async (page) => {
  assert.match(await page.innerText(".overview"), /: 2x faster/);
});

onPage("the timeline names the rank that is late", `${pages.ranks}#view=run`, async (page) => {
  assert.match(await page.innerText("main"), /Rank 1 makes the others wait/);
  assert.equal(await page.locator(".step").count(), 3);
});

onPage(
  "a place that does not exist falls back",
  `${pages.demo}#view=waves&kernel=9&line=99999&engine=7&from=5&to=-3`,
  async (page) => {
    await page.waitForSelector(SIGNS.Waves);
    await page.waitForSelector(SELECTED_INSTRUCTION);
  },
);

onPage(
  "a view without this kernel's data leads to a kernel that has them",
  pages.mixed,
  async (page) => {
    await page.getByLabel("Kernel", { exact: true }).selectOption({ label: HOSTILE });
    await page.waitForSelector(".kernel-name:has-text('onerror')");
    await page.locator("nav").getByText("Code").click();
    await page.locator(".empty a").click();
    await page.waitForSelector(SELECTED_INSTRUCTION);
  },
);

onPage("a counter's sample stands for the period that it ends", pages.demo, async (page) => {
  const values = await page.evaluate(async () => {
    const { report } = await import("page/model.js");
    const values = [1, null, 2, null, 3, null, null, null, 4];
    report.engines[0].series = [{ name: "sampled", begin: 0, step: 1, values }];
    const { loadWaves } = await import("page/wave-data.js");
    return (await loadWaves(0)).engine.series[0].values;
  });
  assert.deepEqual(values, [1, 2, 2, 3, 3, null, 4, 4, 4]);
});
