// Code that never ran: its resources and loops, as `isa` gives them.

import { blockElements } from "page/blocks.js";
import { h } from "page/dom.js";
import { number } from "page/format.js";
import { report, words } from "page/model.js";
import { link } from "page/place.js";
import { hint, kernelHeading } from "page/widgets.js";

/** @import { Kernel } from "page/types.js" */

/** @type {[title: string, key: (kernel: Kernel) => number | null | undefined][]} */
const FIGURES = [
  ["VGPRs", (it) => it.code?.resources?.vgprs],
  ["Spills", (it) => it.code?.resources?.vgpr_spills],
  ["Waves", (it) => it.code?.occupancy?.waves_per_simd],
  ["Findings", (it) => it.assessment.findings.length],
];

/** What the table of kernels has in place of times. @type {import("page/widgets.js").Column<Kernel>[]} */
export const COMPILED_COLUMNS = FIGURES.map(([title, key]) => ({
  title,
  width: `${14 + 6 * title.length}px`,
  key,
  cell: (it) => number(key(it)),
}));

/** @param {number} kernel */
export function compiledCard(kernel) {
  const { listing } = report.kernels[kernel];
  /** @type {import("page/blocks.js").Layout["cell"]} */
  const cell = (heading, row, text) =>
    heading === "addresses" &&
    h("a", { href: link({ view: "code", kernel, line: listing?.loops[row]?.first }) }, text);
  return h(
    "section",
    "card compiled",
    kernelHeading(kernel),
    blockElements(words.details[kernel].code, { cell }),
    hint("All of this was read from the code, and nothing was measured."),
  );
}
