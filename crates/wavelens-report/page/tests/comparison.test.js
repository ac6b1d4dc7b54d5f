// The comparison says what `diff` says.

import assert from "node:assert/strict";

import { SELECTED_INSTRUCTION, onPage, openTab } from "./browser.js";
import { pages, report, write } from "./captures.js";
import { assertTables, json, printed, rowsOf, shown } from "./commands.js";
import { real, realPage } from "./corpus.js";

/** The view has the command's first heading and tables, and its labelled lines but the notes. */
function assertSame(view, command) {
  assert.ok(view.headings.includes(command.headings[0]), command.headings[0]);
  const fields = command.fields.filter(([label]) => !["note", "left out"].includes(label));
  assert.deepEqual(view.fields.slice(0, fields.length), fields);
  assertTables(view, command.tables);
}

const { skinnyBefore, skinnyAfter } = real;

onPage(
  "like waits are one row, as in diff, and it leads to the costliest of them",
  realPage("view=comparison", skinnyAfter, "--baseline", skinnyBefore),
  async (page) => {
    const view = await shown(page);
    assertSame(view, printed("diff", skinnyBefore, skinnyAfter));
    const [{ instruction, place }] = rowsOf(view, "instruction");
    assert.match(instruction, /^\d+ → \d+ × s_waitcnt/);
    await page.getByRole("link", { name: instruction }).click();
    assert.equal(
      `0x${await page.textContent(`${SELECTED_INSTRUCTION} .address`)}`,
      place.split(" ")[0],
    );
  },
);

const [rank0, rank3] = [0, 3].map((rank) => `${real.ranks}/rank${rank}.json.gz`);

onPage(
  "two ranks are compared by their mean step, with changes per step and calls",
  realPage("view=comparison", rank3, "--baseline", rank0),
  async (page) => {
    const [view, command] = [await shown(page), printed("diff", rank0, rank3)];
    assertSame(view, { ...command, tables: command.tables.slice(0, -1) });
    assert.match(view.fields[0][1], /^mean of 3 steps/);
    const kernels = (it) => rowsOf(it, "calls").slice(0, 8);
    assert.deepEqual(kernels(view), kernels(printed("diff", rank0, rank3, "--all")));
    assert.ok("per step" in kernels(view)[0]);
    const weight = await page.$eval(
      "[data-outcome=noise]",
      (it) => getComputedStyle(it).fontWeight,
    );
    assert.equal(weight, "400");
  },
);

onPage(
  "a kernel that lost time is called slower",
  report("slower", "slow-counters", "--baseline", "counters"),
  async (page) => {
    const [heading] = printed("diff", "counters", "slow-counters").headings.filter((it) =>
      /x slower/.test(it),
    );
    assert.ok((await shown(page)).headings.includes(heading), heading);
    assert.doesNotMatch(await page.innerText("main"), /speedup/);
  },
);

onPage("samples are compared as in diff", `${pages.samples}#view=comparison`, async (page) => {
  assertSame(await shown(page), printed("diff", "slow-samples", "samples"));
});

const LONG = `void gemm<${"Layout<Shape<128, 64>, Stride<1>>, ".repeat(4)}`;

function writeKernels(name, kernels) {
  write(`${name}/sysinfo.csv`, "gpu_arch,cu_per_gpu\ngfx942,304\n");
  const rows = kernels.map(
    ([kernel, ns, hits], at) => `"${kernel}",${at}000000,${at * 1e6 + ns},${hits},${1e5 - hits}`,
  );
  write(
    `${name}/pmc_perf.csv`,
    ["Kernel_Name,Start_Timestamp,End_Timestamp,TCC_HIT_sum,TCC_MISS_sum", ...rows].join("\n"),
  );
}
writeKernels("few", [[`${LONG}relu>()`, 9000, 36]]);
writeKernels("many", [
  ["first", 90000, 5],
  [`${LONG}gelu>()`, 20000, 5],
  [`${LONG}relu>()`, 8000, 33736],
]);
const onePair = `${report("one-pair", "many", "--baseline", "few")}#view=comparison`;

onPage(
  "a kernel without a partner leads to the pair, whose percentage changes by points",
  onePair,
  async (page) => {
    const command = printed("diff", "few", "many", "--all");
    assert.deepEqual(rowsOf(await shown(page), "kernel"), rowsOf(command, "kernel"));
    await page.locator(".card", { hasText: "no partner" }).locator("a").click();
    await page.waitForSelector("[data-outcome]");
    assert.equal(await page.textContent(".kernel-name"), `${LONG}relu>()`);
    const hitRate = (it) => rowsOf(it, "metric").find(({ metric }) => metric === "L2 hit rate");
    assert.deepEqual(hitRate(await shown(page)), hitRate(command));
    assert.equal(hitRate(command).change, "+33.7");
  },
);

onPage("long names keep the part in which they differ, as in summary", onePair, async (page) => {
  const names = rowsOf(printed("summary", "many"), "kernel").map(({ kernel }) => kernel);
  assert.ok(names[2].includes("relu"));
  assert.deepEqual(await page.locator("header option").allTextContents(), names);
  await openTab(page, "Overview");
  assert.deepEqual(await page.locator(".kernels a").allTextContents(), names);
  await page.getByRole("link", { name: names[1] }).click();
  await openTab(page, "Counters");
  assert.equal(await page.textContent(".kernel-name"), json("summary", "many").kernels[1].name);
  assert.ok(await page.$eval(".kernel-name", (it) => it.scrollHeight <= it.clientHeight));
});

const versions = [real.widerGemm, real.gemm, real.deeperGemm];

onPage(
  "a series has diff's table of versions, and its last step in full",
  realPage("view=comparison", versions[2], "--series", versions[0], versions[1]),
  async (page) => {
    const view = await shown(page);
    assert.deepEqual(rowsOf(view, "version"), rowsOf(printed("diff", ...versions), "version"));
    assert.equal(rowsOf(view, "version").length, 3);
    assertSame(view, printed("diff", versions[1], versions[2]));
  },
);

onPage(
  "a series follows the run too",
  `${report("runs", "ranks", "--series", "ranks/rank0.json", "ranks/rank1.json")}#view=comparison`,
  async (page) => {
    const command = printed("diff", "ranks/rank0.json", "ranks/rank1.json", "ranks");
    assert.equal(command.headings[0], "The run");
    assert.deepEqual(rowsOf(await shown(page), "version"), rowsOf(command, "version"));
  },
);
