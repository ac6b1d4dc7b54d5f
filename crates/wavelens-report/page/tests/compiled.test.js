// Code that has no profile, and the glossary.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { SELECTED_INSTRUCTION, SELECTED_SOURCE, onPage, openTab } from "./browser.js";
import { pages, report, wavelens, write } from "./captures.js";
import { json, oneLine, shownIn } from "./commands.js";

const assembly = (vgprs, body) => `
  .amdgcn_target "amdgcn-amd-amdhsa--gfx950"
  .file 1 "k.py"
  .type k,@function
  k:
    .loc 1 2 0
    s_mov_b32 s4, 0
  .Lloop:
    .loc 1 4 0
    global_load_dwordx4 v[24:27], v28, s[0:1]
    v_mfma_f32_32x32x16_f16 v[0:15], v[16:19], v[20:23], v[0:15]
    .loc 1 5 0
    ${body}
    s_cbranch_scc1 .Lloop
    s_endpgm
  .amdhsa_kernel k
    .amdhsa_next_free_vgpr ${vgprs}
    .amdhsa_next_free_sgpr 16
    .amdhsa_accum_offset 4
  .end_amdhsa_kernel`;

/** Two builds of one kernel, as Triton's cache holds them. The first spills. */
const BUILDS = [
  ["cache/A", 256, "scratch_load_dword v1, off, off", 65536],
  ["cache/B", 64, "ds_read_b128 v[16:19], v2", 16384],
];
for (const [folder, vgprs, body, shared] of BUILDS) {
  write(`${folder}/k.amdgcn`, assembly(vgprs, body));
  write(`${folder}/k.json`, JSON.stringify({ name: "k", shared, num_warps: 4, warp_size: 64 }));
}
const cache = report("cache", "cache");

onPage("each build has the resources, loops and findings of isa", cache, async (page) => {
  const [heading, ...kernels] = (await shownIn(page.locator(".kernels"))).rows;
  assert.deepEqual(heading, ["Kernel", "VGPRs", "Waves", "Findings"]);
  for (const [at, [folder]] of BUILDS.entries()) {
    await page.locator(".kernels td a").nth(at).click();
    const [{ kernel, occupancy, findings }] = json("isa", folder).functions;
    assert.deepEqual(kernels[at].slice(1).map(Number), [
      kernel.vgprs,
      occupancy.waves_per_simd,
      1 - at,
    ]);
    const { prose, rows } = await shownIn(page.locator(".compiled"));
    const lines = [
      ...prose.slice(0, -1).map((it) => it.replace(":", "")),
      ...rows.map((it) => it.join(" ")),
    ];
    assert.equal(rows.length, 2);
    const text = oneLine(wavelens("isa", folder, "--no-listing"));
    assert.equal(text.split(" spill: ")[0], `k ${lines.join(" ")}`);
    assert.deepEqual(
      await page.locator(".finding h3 > :first-child").allTextContents(),
      findings.map((finding) => finding.title),
    );
  }
});

onPage("the listing is that of isa, and has no costs", cache, async (page) => {
  await page.locator(".finding .place").click();
  assert.match(await page.textContent(SELECTED_INSTRUCTION), /scratch_load_dword/);
  assert.equal(await page.textContent(`${SELECTED_SOURCE} .address`), "5");
  assert.equal(await page.textContent(`${SELECTED_SOURCE} .heat`), "3", "its instructions");
  assert.deepEqual(
    await page.locator(".listing .row:not(.head)").allTextContents(),
    json("isa", "cache/A").functions[0].instructions.map(
      ({ address, text }) => `${address.toString(16)}${text.includes(" ") ? text : `${text} `}`,
    ),
  );
  assert.doesNotMatch(await page.innerText("main"), /Exposed|Costlier|%|NaN|–/);
  await openTab(page, "Overview");
  await page.locator(".compiled td a").click();
  assert.match(await page.textContent(SELECTED_INSTRUCTION), /global_load_dwordx4/);
});

onPage("the glossary is the manual's, with no markup left", pages.demo, async (page) => {
  await openTab(page, "Glossary");
  const manual = readFileSync(new URL("../../../../docs/glossary.md", import.meta.url), "utf8");
  const text = oneLine(await page.innerText(".glossary"));
  assert.equal(text, oneLine(manual.replace(/^# .*|^## |\*\*|`/gm, "")));
  assert.doesNotMatch(text, /\]\(|^\s*[-|] /m);
  assert.ok((await page.locator("dfn").allTextContents()).includes("exposed"));
});
