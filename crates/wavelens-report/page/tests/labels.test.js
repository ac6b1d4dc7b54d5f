// The timeline, counters and samples have the labels, figures and notes of their commands.

import assert from "node:assert/strict";

import { SELECTED_INSTRUCTION, onPage, openTab } from "./browser.js";
import { pages, report, wavelens } from "./captures.js";
import { json, mostBlamed, printed, rowsOf, shown } from "./commands.js";
import { real, realPage } from "./corpus.js";

const lower = (texts) => texts.map((text) => text.toLowerCase());

/** The labelled figures under `selector`: by label, the figure and its remark. */
const factsOf = (page, selector) =>
  page.$$eval(`${selector} .facts > div`, (all) =>
    Object.fromEntries(
      all.map(({ children: [label, figure] }) => [
        label.textContent,
        [...figure.childNodes].map((it) => it.textContent),
      ]),
    ),
  );

const rank3 = `${real.ranks}/rank3.json.gz`;

onPage(
  "steps have their own numbers, and operators count operations",
  realPage("view=run", rank3),
  async (page) => {
    const digest = wavelens("digest", rank3);
    const steps = [...digest.matchAll(/step (\d+): ([\d.]+ ms) at/g)].sort((a, b) => a[1] - b[1]);
    assert.equal(steps.length, 3);
    assert.deepEqual(
      await page.locator(".step title").allTextContents(),
      steps.map(([, number, length]) => `Step ${number}: ${length}`),
    );
    assert.deepEqual(
      await page.locator(".step-number").allTextContents(),
      steps.map(([, number]) => number),
    );
    assert.ok(
      (await page.innerText("main")).includes(`Median ${digest.match(/p50 ([\d.]+ ms)/)[1]}`),
    );
    const [top] = rowsOf(await shown(page), "Operations");
    assert.match(digest, /\| GPU time \| operations \| operator \|/);
    assert.ok(digest.includes(`| ${top.Time} | ${top.Operations} | `), JSON.stringify(top));
  },
);

onPage(
  "with a timeline and counters, each figure says which it is from",
  report("both", "ranks", "counters"),
  async (page) => {
    const rows = rowsOf(await shown(page), "Kernel");
    const command = rowsOf(printed("summary", "ranks", "counters"), "kernel");
    assert.deepEqual(
      rows.map((it) => [it.Kernel, it.Time.replace("–", ""), it.Calls, it.Mean]),
      command.map((it) => [it.kernel, it.time, it.calls, it.mean]),
    );
    assert.equal(Math.round(rows.reduce((all, it) => all + (parseFloat(it.Time) || 0), 0)), 100);
    assert.match(await page.innerText("main"), /shares are of the timeline's kernel time/);

    await openTab(page, "Counters");
    const [facts, [counted]] = [
      await factsOf(page, "main"),
      rowsOf(printed("counters", "counters"), "Calls"),
    ];
    assert.deepEqual(facts.Calls, [counted.Calls, "counted"]);
    assert.equal(
      parseFloat(facts["Mean duration"][0]) * 1000,
      json("counters", "counters").workloads[0].kernels[0].durations.mean_ns,
    );
    assert.deepEqual(facts.Share, [
      `${Number(counted["%"]).toFixed(1)}%`,
      "of counted kernel time",
    ]);
    assert.deepEqual(facts["In the timeline"], [command[0].mean, `${command[0].calls} calls`]);
  },
);

onPage(
  "impossible counters are marked, under all the command's notes",
  realPage("view=counters&kernel=3", real.impossible),
  async (page) => {
    const [{ kernels, notes }] = json(
      "counters",
      real.impossible,
      "--kernel",
      "3",
      "--all",
    ).workloads;
    assert.ok(kernels[0].name.startsWith(await page.textContent(".kernel-name")));
    const own = lower(await page.locator(".notes li").allTextContents());
    assert.ok(notes.some(({ code }) => code === "impossible_shares"));
    // The roof is that of all kernels, as the page has them all.
    const ofAll = json("counters", real.impossible).workloads[0].notes;
    const isOfRoof = ({ code }) => code === "peak_outrun";
    for (const { code, message } of [
      ...notes.filter((it) => !isOfRoof(it)),
      ...ofAll.filter(isOfRoof),
    ])
      assert.ok(own.includes(message.toLowerCase()), code);
    const bars = await page.$$eval(".bar-row.wide", (all) =>
      all.map((it) => [parseFloat(it.childNodes[2].textContent), it.textContent]),
    );
    const beyond = bars.filter(([percent]) => percent > 200);
    assert.ok(beyond.length > 0 && beyond.every(([, text]) => text.includes("Not reliable")));
    assert.doesNotMatch(await page.textContent(".memory"), /\d{3}\.\d% of peak/);
  },
);

onPage(
  "a kernel's counters that can be true are not marked",
  realPage("view=counters&find-metric=rate", real.mixbench),
  async (page) => {
    await page.waitForSelector(".metrics");
    assert.doesNotMatch(await page.innerText("main"), /Not reliable|cannot be right/);
  },
);

onPage(
  "under Blamed, a source line selects its most blamed load",
  realPage("view=code", real.gemm),
  async (page) => {
    const [load, second] = mostBlamed(real.gemm);
    const selected = () => page.textContent(`${SELECTED_INSTRUCTION} .text`);
    await page
      .locator(".source .row", { has: page.locator(".address", { hasText: /^98$/ }) })
      .click();
    assert.notEqual(await selected(), load.instruction);
    await page.getByLabel("Cost", { exact: true }).selectOption("Blamed");
    assert.equal(await selected(), load.instruction);
    const { Blamed: blamed } = await factsOf(page, ".detail");
    assert.equal(blamed[0], Math.round(load.blamed).toLocaleString("en-US"));
    await page.keyboard.press("h");
    assert.equal(await selected(), second.instruction);
  },
);

onPage(
  "stall reasons are explained, and each share names its base",
  realPage("", real.stochastic),
  async (page) => {
    const command = printed("samples", real.stochastic);
    const card = page.locator(".card", { hasText: "Stalled samples by reason" });
    assert.match(await card.innerText(), /As shares of all the kernel's samples/);
    const rows = await card
      .locator(".bar-row")
      .evaluateAll((all) =>
        all.map((it) => [...it.childNodes].map((part) => part.textContent.toLowerCase())),
      );
    assert.deepEqual(
      rows,
      rowsOf(command, "stall").map((it) =>
        lower([it.stall, "", it.share, `${it["the wave stood still because"]}. Try: ${it.try}.`]),
      ),
    );

    await openTab(page, "Code");
    const [[top], facts] = [rowsOf(command, "instruction"), await factsOf(page, ".detail")];
    assert.deepEqual(facts.Samples, [top.samples, `${top.share} of the kernel's`]);
    assert.equal(facts.Stalled[0], top.stalled);
    const reasons = await page
      .locator(".group", { hasText: "as shares of its stalled samples" })
      .innerText();
    assert.ok(reasons.toLowerCase().includes(top["main stall"]));
  },
);

onPage(
  "a search finds a metric by its words, and Enter goes to it",
  `${pages.counters}#view=counters`,
  async (page) => {
    await page.getByRole("searchbox").fill("L2 hit rate");
    await page.keyboard.press("Enter");
    const [name, value] = await page
      .locator(".metrics [aria-current=true] :is(a, td.number)")
      .allTextContents();
    const command = rowsOf(
      printed("counters", "counters", "--kernel", "0", "-b", "l2.hit_rate"),
      "Metric",
    );
    assert.deepEqual([name, Number(value)], [command[0].Metric, Number(command[0].Avg)]);
  },
);
