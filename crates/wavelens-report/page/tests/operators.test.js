// Operators by shape and by module, the split of a step, and idle gaps.

import assert from "node:assert/strict";

import { onPage, openTab } from "./browser.js";
import { HOSTILE, report, write } from "./captures.js";
import { cardOf, json, printed, shownIn } from "./commands.js";

/** Steps 9 to 11 of a model with two layers. Rank 1 is slower, and waits for the GPU in a step. */
function writeModel(name, rank) {
  const traceEvents = [];
  let [now, free] = [0, 0];
  function slice(cat, name, args, inside = () => (now += 3)) {
    const ts = now++;
    inside();
    traceEvents.push({ ph: "X", cat, name, pid: 9, tid: 9, ts, dur: ++now - ts, args });
  }
  function kernel(name, dur) {
    const correlation = traceEvents.length + 1;
    slice("cuda_runtime", "hipLaunchKernel", { correlation });
    const [ts, args] = [Math.max(now, free), { correlation, device: rank, stream: 0 }];
    traceEvents.push({ ph: "X", cat: "kernel", name, pid: rank, tid: 0, ts, dur, args });
    free = ts + dur;
  }
  const operator = (name, dims, inside) =>
    slice(
      "cpu_op",
      name,
      { "Input Dims": dims, "Input type": dims.map(() => "c10::BFloat16") },
      inside,
    );
  const module = (name, inside) => slice("python_function", `nn.Module: ${name}`, {}, inside);
  const mm = (n, dur) =>
    operator(
      "aten::mm",
      [
        [2048, 1024],
        [1024, n],
      ],
      () => kernel(`gemm_${n}`, dur),
    );
  for (const step of [9, 10, 11]) {
    slice("user_annotation", `ProfilerStep#${step}`, {}, () => {
      for (const layer of [0, 1])
        module(`Block_${layer}`, () => {
          module(`Linear_${layer}`, () => mm(4096, 200 + 30 * rank + step));
          mm(256, 60);
          operator("aten::gelu", [[2048, 4096]], () => kernel("gelu", 25));
        });
      operator("aten::item", [[1]], () => {
        slice("cuda_runtime", "hipDeviceSynchronize", {}, () => (now = free));
        now += (40 + 25 * rank) * (step - 8);
      });
      operator(HOSTILE, [[8]], () => kernel(HOSTILE, 5));
      now = free;
    });
  }
  const deviceProperties = [{ name: "AMD Instinct MI300X", numSms: 304 }];
  const distributedInfo = { rank, world_size: 2 };
  write(
    `${name}/rank${rank}.json`,
    JSON.stringify({ deviceProperties, distributedInfo, traceEvents }),
  );
}
[0, 1].forEach((rank) => writeModel("model", rank));
const model = report("model", "model");

onPage("the table by shape is that of ops", model, async (page) => {
  await openTab(page, "Operators");
  const command = printed("ops", "model");
  assert.equal(command.rows.length, 5);
  const { prose, rows } = await shownIn(page.locator(".shapes"));
  assert.deepEqual([prose, rows], [command.prose, command.rows]);
  assert.equal(await page.locator("img").count(), 0);
});

onPage(
  "--gpu gives other roofs, as in ops",
  report("other", "model", "--gpu", "MI355X"),
  async (page) => {
    await openTab(page, "Operators");
    const found = await shownIn(page.locator(".shapes"));
    assert.deepEqual(found, printed("ops", "model", "--gpu", "MI355X"));
    assert.match(found.prose[1], /^roof: MI355X/);
  },
);

onPage("a dot of the roofline is a row of ops, and chooses it", model, async (page) => {
  await openTab(page, "Operators");
  const { rows, gpu } = json("ops", "model");
  const placed = rows.filter((row) => row.flops);
  assert.equal(await page.locator(".dot").count(), placed.length);
  const roofs = await page.locator(".roof text").allTextContents();
  assert.equal(roofs[0], `Memory ${(gpu.memory_gbps / 1000).toPrecision(3)} TB/s`);
  assert.equal(roofs[1], "bf16 matrix 1,307 TFLOP/s");
  for (const row of placed.toReversed()) {
    const name = `${row.name} ${row.dtype} ${row.shape}`;
    const dot = page.locator(".dot", { hasText: name });
    const [rate, intensity, ofRoof] = (await dot.textContent())
      .slice(name.length)
      .match(/[\d,.]+/g)
      .map((it) => Number(it.replaceAll(",", "")));
    assert.ok(Math.abs(rate / row.tflops / 1000 - 1) < 0.005, name);
    assert.ok(Math.abs((intensity * row.bytes) / row.flops - 1) < 0.005, name);
    assert.equal(ofRoof, Number(row.pct_of_roof.toFixed(1)));
    await dot.click();
    assert.ok((await page.textContent(".shapes tr[aria-current]")).includes(row.shape));
    const kernels = (await shownIn(cardOf(page, name))).rows.slice(1);
    assert.deepEqual(
      kernels.map(([, calls, kernel]) => [Number(calls), kernel]),
      row.kernels.map((it) => [it.calls, it.name]),
    );
  }
  await cardOf(page, placed[0].shape).locator("td a").click();
  assert.equal(await page.textContent(".overview .kernel-name"), placed[0].kernels[0].name);
});

onPage("the flame graph has the modules and shares of ops", model, async (page) => {
  await openTab(page, "Operators");
  const { prose, rows } = printed("ops", "model", "--by", "module");
  const card = cardOf(page, "by module");
  assert.deepEqual((await shownIn(card)).prose.slice(0, prose.length), prose);
  assert.deepEqual(await card.locator(".flame > *").allTextContents(), [
    "all GPU time 100.0%",
    ...rows.slice(1).map((row) => `${row.at(-1)} ${row[1]}`),
  ]);
  assert.equal(rows[1].at(-1), "Block_0 to Block_1 (2)");
});

onPage("choosing a step shows its split, as ops gives it", model, async (page) => {
  await openTab(page, "Timeline");
  const [heading, ...steps] = printed("ops", "model", "--by", "step").rows;
  assert.deepEqual((await shownIn(page.locator(".step-splits"))).rows, [heading, ...steps]);
  const assertChosen = async (at) => {
    const cell = (title) => steps[at][heading.indexOf(title)];
    assert.equal(await page.textContent(".chosen-step h3"), `ProfilerStep#${9 + at}`);
    const parts = await page.locator(".chosen-step .legend span").allTextContents();
    assert.ok(parts[0].startsWith(`Compute ${cell("compute")} (`), parts[0]);
    assert.ok(parts[3].startsWith(`Idle ${cell("idle")} (`), parts[3]);
    assert.ok((await page.textContent(".chosen-step .hint")).startsWith(`Of ${cell("GPU span")} `));
    for (const rank of [0, 1]) {
      const [titles, ...own] = printed("ops", `model/rank${rank}.json`, "--by", "step").rows;
      const span = own[at][titles.indexOf("GPU span")];
      assert.equal(
        await page.locator(".rank-split").nth(rank).textContent(),
        `Rank ${rank}${span}`,
      );
    }
  };
  await page.locator(".step").nth(2).click();
  await assertChosen(2);
  await page.locator(".step-splits td a").nth(1).click();
  await page.reload();
  await assertChosen(1);
});

onPage("the gaps are the longest of all ranks, in the words of digest", model, async (page) => {
  await openTab(page, "Timeline");
  const [heading, ...gaps] = (await shownIn(cardOf(page, "idle gaps, over all ranks"))).rows;
  assert.deepEqual(heading, ["idle", "at", "rank", "device", "why", "before"]);
  const all = json("digest", "model")
    .ranks.flatMap(({ rank, gpu }) => gpu.longest_gaps.map((gap) => ({ rank, ...gap })))
    .sort((a, b) => b.ms - a.ms);
  assert.deepEqual(
    gaps.map(([, , rank, device]) => [Number(rank), device]),
    all.slice(0, gaps.length).map((gap) => [gap.rank, gap.device]),
  );
  assert.deepEqual(new Set(gaps.map((gap) => gap[2])), new Set(["0", "1"]));
  assert.equal(gaps[0][4], "the host synchronised in aten::item");
  for (const [length, at, rank, , why, before] of gaps) {
    const { prose } = printed("digest", `model/rank${rank}.json`);
    assert.ok(prose.includes(`${length} at ${at}, before ${before}; ${why}`), `${prose}`);
  }
});
