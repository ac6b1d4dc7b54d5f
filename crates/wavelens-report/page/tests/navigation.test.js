// What the address keeps, what Back restores, and where keys go.

import assert from "node:assert/strict";

import { SELECTED_INSTRUCTION, SELECTED_SOURCE, SIGNS, onPage, openTab } from "./browser.js";
import { DEMO, pages } from "./captures.js";
import { json } from "./commands.js";
import { real, realPage } from "./corpus.js";

const address = (page) => page.textContent(`${SELECTED_INSTRUCTION} .address`);
const cycles = (page) => page.getAttribute(SIGNS.Waves, "data-cycles");
const back = (page) => page.evaluate(() => history.back());
const sourceLine = (page, text) => page.locator(".source .row", { hasText: text }).first();

/** The address, once it has caught up with the place. */
async function settled(page) {
  const place = await page.evaluateHandle(() => import("page/place.js"));
  await page.waitForFunction(({ here, link }) => link(here()) === location.hash, place);
  return new URLSearchParams(await page.evaluate(() => location.hash.slice(1)));
}

async function reload(page) {
  await settled(page);
  await page.reload();
  await page.waitForSelector("main > *");
}

/** Does `action`, and returns the span that the timeline then has. */
async function zoomed(page, action) {
  const before = await cycles(page);
  await action();
  await page.waitForSelector(`${SIGNS.Waves}:not([data-cycles="${before}"])`);
  return cycles(page);
}

onPage("Back returns to the line that was clicked before", pages.demo, async (page) => {
  await openTab(page, "Code");
  await sourceLine(page, "sum = multiply(").click();
  const first = await address(page);
  await sourceLine(page, "    synchronize();").click();
  await page.keyboard.press("ArrowDown");
  assert.notEqual(await address(page), first);
  await back(page);
  await page.waitForSelector(`${SELECTED_SOURCE}:has-text("sum = multiply(")`);
  assert.equal(await address(page), first);
});

onPage(
  "a link in Waves keeps the engine and the span, and Back restores them",
  realPage("view=waves", real.gemm),
  async (page) => {
    const [engines, whole] = [page.getByLabel("Dispatch and engine"), await cycles(page)];
    await zoomed(page, () => engines.selectOption({ index: 1 }));
    const span = await zoomed(page, () => page.keyboard.press("w"));
    const before = await settled(page);
    await page.locator(".group", { hasText: "Waits for" }).locator("a").first().click();
    await page.waitForSelector(`${SELECTED_INSTRUCTION}:has-text("load")`);
    const after = await settled(page);
    for (const key of ["engine", "from", "to"])
      assert.ok(after.has(key) && after.get(key) === before.get(key), key);
    await back(page);
    await page.waitForSelector(`${SELECTED_INSTRUCTION}:has-text("s_waitcnt")`);
    assert.ok(Math.abs((await cycles(page)) - span) <= 2);
    await back(page);
    await page.waitForSelector(`.timeline[data-cycles="${whole}"]`);
    assert.equal(await engines.evaluate((it) => it.selectedIndex), 0);
  },
);

onPage("tabs keep the selection and the zoom", `${pages.demo}#view=code`, async (page) => {
  await sourceLine(page, "sum = multiply(").click();
  const selected = await address(page);
  await openTab(page, "Waves");
  assert.equal(await address(page), selected);
  const span = await zoomed(page, () => page.keyboard.press("w"));
  await openTab(page, "Overview");
  await openTab(page, "Code");
  assert.match(await page.textContent(SELECTED_SOURCE), /sum = multiply\(/);
  await openTab(page, "Waves");
  assert.equal(await address(page), selected);
  assert.ok(Math.abs((await cycles(page)) - span) <= 2);
});

onPage(
  "the kernel and the rank outlast each other's choice",
  realPage("view=run&kernel=2", real.ranks),
  async (page) => {
    const kernels = page.getByLabel("Kernel", { exact: true });
    await page.getByRole("link", { name: "Rank 1" }).first().click();
    for (const link of await page.locator("main a.place").all()) await link.click();
    assert.equal(await kernels.evaluate((it) => it.selectedIndex), 2);
    await kernels.selectOption({ index: 5 });
    await openTab(page, "Overview");
    await page.locator(".card", { hasText: "The whole run" }).locator("a.place").first().click();
    await page.waitForSelector("tr[aria-current=true]:has-text('Rank 1')");
    assert.equal(await kernels.evaluate((it) => it.selectedIndex), 5);
  },
);

onPage("choosing a kernel keeps both searches", realPage("", real.mixbench), async (page) => {
  await page.getByLabel("Find a kernel").fill("double");
  await page.locator(".kernels a").nth(3).click();
  await page.waitForSelector(".kernels tr:nth-child(4)[aria-current=true]");
  assert.equal(await page.getByLabel("Find a kernel").inputValue(), "double");
  await openTab(page, "Counters");
  await page.getByLabel("Find a metric").fill("hit rate");
  const found = await page.locator(".metrics a").allTextContents();
  await page.getByLabel("Kernel", { exact: true }).selectOption({ index: 100 });
  const { name } = json("summary", real.mixbench).kernels[100];
  await page.locator(".kernel-name", { hasText: name }).waitFor();
  assert.deepEqual(await page.locator(".metrics a").allTextContents(), found);
});

onPage(
  "the theme and the roofline's level outlast a reload, and the theme Back",
  realPage("", real.mixbench),
  async (page) => {
    const background = () => page.$eval("body", (it) => getComputedStyle(it).backgroundColor);
    const light = await background();
    await openTab(page, "Counters");
    await page.getByLabel("Level of memory").selectOption("L2");
    await page.getByRole("button", { name: "light and dark" }).click();
    const dark = await background();
    assert.notEqual(dark, light);
    await reload(page);
    assert.equal(await page.getByLabel("Level of memory").inputValue(), "L2");
    assert.match(await page.locator(".roof.strong").first().textContent(), /^L2/);
    await back(page);
    await page.waitForSelector(SIGNS.Overview);
    assert.equal(await background(), dark);
  },
);

onPage(
  "a flame graph's zoom outlasts a reload, and Back undoes it",
  `${pages.demo}#view=flames`,
  async (page) => {
    const graph = page.locator(".flame").first();
    const frames = () => graph.evaluate((it) => [...it.children].map((box) => box.style.cssText));
    const whole = await frames();
    await graph.locator("button").last().click();
    const part = await frames();
    assert.notDeepEqual(part, whole);
    await reload(page);
    assert.deepEqual(await frames(), part);
    await back(page);
    await graph.locator(`> :nth-child(${whole.length})`).waitFor();
    assert.deepEqual(await frames(), whole);
  },
);

onPage(
  "Enter on an address selects it among its neighbours",
  `${pages.demo}#view=code`,
  async (page) => {
    const { rows } = json("hotspots", DEMO).profiles[0];
    const [first, second] = rows.slice(1).map((it) => [it.address.toString(16), it.instruction]);
    for (const [[digits, text], prefix] of [
      [first, "0x"],
      [second, "0X000"],
      [first, ""],
    ]) {
      await page.keyboard.press("/");
      await page.keyboard.type(prefix + digits);
      await page.keyboard.press("Enter");
      assert.deepEqual(
        [await address(page), await page.textContent(`${SELECTED_INSTRUCTION} .text`)],
        [digits, text],
      );
      assert.ok((await page.locator(".listing .rows .row").count()) > 20);
    }
    await page.getByRole("searchbox").fill("mfma");
    await page.keyboard.press("Enter");
    assert.match(await page.textContent(SELECTED_INSTRUCTION), /v_mfma/);
    assert.equal(await page.getByRole("searchbox").inputValue(), "mfma");
  },
);

onPage(
  "keys work after a click on a button, a row or a link",
  `${pages.demo}#view=waves`,
  async (page) => {
    for (const target of [
      page.getByRole("button", { name: "Cheaper" }),
      page.locator(SELECTED_INSTRUCTION),
      page.getByRole("button", { name: "light and dark" }),
      page.locator("nav").getByText("Waves"),
    ]) {
      await target.click();
      const before = await address(page);
      await zoomed(page, () => page.keyboard.press("w"));
      await page.keyboard.press("j");
      assert.notEqual(await address(page), before);
    }
  },
);

onPage(
  "n and p go through every execution, and name its wave",
  `${pages.demo}#view=code`,
  async (page) => {
    const [{ hits }] = json("hotspots", DEMO, "--top", "1").profiles[0].rows;
    const status = async (not) => {
      const text = await page
        .locator(".status", { hasText: "Execution", hasNotText: not })
        .textContent();
      const [, rank, all] = text
        .replaceAll(",", "")
        .match(/^Execution (\d+) of (\d+): SIMD \d · slot \d+ cycle \d+$/);
      assert.equal(Number(all), hits);
      return [Number(rank), text];
    };
    await page.getByRole("link", { name: "Show in waves" }).click();
    const [rank, first] = await status();
    await page.keyboard.press("n");
    const [next, second] = await status(first);
    assert.equal(next, rank + 1);
    await reload(page);
    assert.deepEqual(await status(), [next, second]);
    await page.keyboard.press("p");
    assert.deepEqual(await status(second), [rank, first]);
  },
);

onPage(
  "nonsense in the address is passed over",
  `${pages.demo}#view=waves&line=99999&engine=x&from=9e99&execution=99999999&cost=%3C&sort=length&pane-side=-4&theme=0&__proto__=1`,
  async (page) => {
    for (const tab of ["Waves", "Code", "Flame graphs"]) await openTab(page, tab);
  },
);
