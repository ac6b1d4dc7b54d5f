// Findings with their edits and pictures, phases, the sums over waves, and the CUs' finishes.

import assert from "node:assert/strict";

import { SELECTED_INSTRUCTION, onPage, openTab } from "./browser.js";
import { DEMO, pages, read, report, wavelens, write } from "./captures.js";
import { cardOf, grouped, json, printed, shownIn } from "./commands.js";

const [kernel] = json("summary", DEMO).kernels;
const edited = kernel.findings.filter((finding) => finding.edit);

function assertNear(found, expected, tolerance) {
  assert.ok(Math.abs(found / expected - 1) < tolerance, `${found} is not near ${expected}`);
}

onPage(
  "findings have the words and gains of summary, and their edits",
  pages.demo,
  async (page) => {
    const { prose } = printed("summary", DEMO, "--all");
    assert.equal(await page.locator(".finding").count(), kernel.findings.length);
    for (const [at, { rule, edit }] of kernel.findings.entries()) {
      const item = page.locator(".finding").nth(at);
      const [title, gain] = await item.locator("h3 > span").allTextContents();
      const first = prose.indexOf(`${at + 1}. ${title}: ${gain} [${rule}]`);
      assert.ok(first >= 0, `${title}: ${gain}`);
      const own = (await shownIn(item)).prose;
      const isWords = (line) => /^(why|try|then): /.test(line);
      const words = own.filter(isWords);
      assert.deepEqual(
        words,
        prose
          .slice(first)
          .filter(isWords)
          .slice(0, edit ? 3 : 2),
      );
      assert.equal(own.includes(`edit: ${edit}`), edit !== null);
    }
    assert.ok(
      (await shownIn(page.locator("main"))).prose.includes(prose.find((it) => /^traffic/.test(it))),
    );
  },
);

onPage("each edit has an iteration as it ran and as replayed", pages.demo, async (page) => {
  assert.ok(edited.length > 0);
  const [{ rows: phases }] = json("hotspots", DEMO, "--by", "phase").profiles;
  const mean = phases.reduce((all, phase) => all + phase.cycles, 0);
  for (const { edit, speedup } of edited) {
    const picture = page.locator(".finding", { hasText: edit }).locator(".picture");
    const labels = await picture.locator(".when").allTextContents();
    const [ran, replayed] = labels.map((label) => Number(label.replace(/\D/g, "")));
    assert.deepEqual(labels, [
      `As it ran${grouped(ran)} cycles`,
      `As replayed${grouped(replayed)} cycles`,
    ]);
    assertNear(ran, mean, 0.1);
    assert.ok(speedup.low < ran / replayed && ran / replayed < speedup.high, `${edit}: ${labels}`);
    const waits = await picture.locator(".legend span", { hasText: "memory wait" }).textContent();
    const [before, after] = waits.match(/\d+/g).map(Number);
    assert.ok(after < before, waits);
  }
  await page.locator(".pictured a", { hasText: "memory wait" }).first().click();
  assert.match(await page.textContent(SELECTED_INSTRUCTION), /s_waitcnt vmcnt/);
});

onPage("the phases are those of hotspots, and lead to their code", pages.demo, async (page) => {
  const [card, command] = [
    cardOf(page, "main loop by phase"),
    printed("hotspots", DEMO, "--by", "phase"),
  ];
  const { prose, rows } = await shownIn(card);
  const withoutBars = (table) => table.map((row) => row.filter((_, at) => table[0][at]));
  assert.deepEqual(withoutBars(rows), withoutBars(command.rows));
  assert.ok(rows[0].includes("in flight"));
  assert.deepEqual(prose, command.prose.slice(-2));
  const address = card.locator("td a").nth(2);
  const digits = (await address.textContent()).slice(2);
  await address.click();
  assert.equal(await page.textContent(`${SELECTED_INSTRUCTION} .address`), digits);
});

/** The graphs over the first engine's waves, each with the area under it. */
const graphs = (page) =>
  page.evaluate(async () => {
    const { engine } = await (await import("page/wave-data.js")).loadWaves(0);
    const areas = engine.series.map(({ name, step, values }) => [
      name,
      {
        area: step * values.reduce((a, b) => a + b),
        peak: values.reduce((a, b) => Math.max(a, b)),
      },
    ]);
    return Object.fromEntries(areas);
  });

onPage("the graphs over the waves agree with the loop's figures", pages.demo, async (page) => {
  const all = await graphs(page);
  assert.deepEqual(Object.keys(all).slice(1), [
    "Bytes in flight",
    "Matrix pipe %",
    "Vector pipe %",
  ]);
  const { main_loop: loop, trace } = kernel;
  const matrixCycles = (trace.resident_cycles * loop.time_pct * loop.matrix_pct) / 1e4;
  assertNear((4 * all["Matrix pipe %"].area) / 100, matrixCycles, 0.02);
  const [{ rows: phases }] = json("hotspots", DEMO, "--by", "phase").profiles;
  const ofAWave = Math.max(...phases.map((phase) => phase.in_flight_bytes));
  const { peak } = all["Bytes in flight"];
  assert.ok(ofAWave < peak && peak <= ofAWave * Object.values(all)[0].peak, `${peak}`);

  await openTab(page, "Waves");
  await page.locator(".tracks canvas").hover({ position: { x: 500, y: 46 } });
  assert.match(
    await page.innerText(".tip"),
    /^Bytes in flight: [\d,.]+\s+At cycle .*not yet waited for/,
  );
});

onPage("graphs of some of the waves say so", pages.part, async (page) => {
  assert.ok("Bytes in flight, waves shown" in (await graphs(page)));
});

/** The demo as a viewer folder, with three more CUs that each run one short wave. */
function writeUneven(name) {
  wavelens("att", DEMO, "-o", name);
  const file = `${name}/ui_output_agent_1_dispatch_1/occupancy.json`;
  const occupancy = JSON.parse(read(file));
  const [start, , , , , kernel] = occupancy[0][0];
  for (const cu of [4, 5, 6])
    occupancy[0].push([start, cu, 0, 0, 1, kernel], [start + 500 * cu, cu, 0, 0, 0, kernel]);
  occupancy[0].sort(([a], [b]) => a - b);
  write(file, JSON.stringify(occupancy));
}
writeUneven("uneven");

onPage("the CUs finish when whatif says they do", report("uneven", "uneven"), async (page) => {
  const [{ facts, speedup }] = json("whatif", "uneven", "--edit", "balance").kernels[0].edits;
  const [first, last] = [facts.first_finish_cycles, facts.last_finish_cycles];
  const picture = page.locator(".finding", { hasText: "balance" }).locator(".picture");
  for (const figure of [cardOf(page, "When each CU finished"), picture]) {
    const titles = await figure
      .locator(".finishes i")
      .evaluateAll((all) => all.map((it) => it.title));
    assert.deepEqual(titles, [
      ...[first, 2500, 3000].map((it) => `Finished after ${grouped(it)} cycles and 1 wave`),
      `Finished after ${grouped(last)} cycles and ${kernel.trace.waves} waves`,
    ]);
  }
  assert.match(
    await picture.textContent(),
    RegExp(`about ${grouped(last / speedup.expected)} cycles`),
  );
});
