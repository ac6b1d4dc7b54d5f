// The GPU time of each step as `ops --by step` gives it, and the idle gaps of all ranks.

import { blockElements, blockTable } from "page/blocks.js";
import { h, svg } from "page/dom.js";
import { largest, millis, share } from "page/format.js";
import { report, words } from "page/model.js";
import { here, link } from "page/place.js";
import { card, hint, legend, split } from "page/widgets.js";

/** @import { GpuTime, Run, StepSplit } from "page/types.js" */

/**
 * @param {GpuTime} gpu
 * @returns {[colour: string, label: string, ms: number][]}
 */
export const timeParts = (gpu) => [
  ["matrix", "Compute", gpu.compute_ms],
  ["vector_memory", "Exposed communication", gpu.exposed_comm_ms],
  ["lds", "Exposed copies", gpu.exposed_memcpy_ms],
  ["idle", "Idle", gpu.idle_ms],
];

/** The position of the step that the reader has chosen. */
const chosenStep = () => (words.steps?.rows[here().step ?? 0] ? (here().step ?? 0) : 0);

/**
 * Gives a function that makes a bar of these `steps` the link to its step.
 * @param {Run["steps"][number]} steps
 */
export function stepLinks(steps) {
  const trace = report.run?.steps.indexOf(steps);
  /** @type {Map<number, number>} */
  const rows = new Map();
  words.steps?.rows.forEach(({ parts }, row) => {
    const own = parts.find((part) => part.trace === trace);
    if (own) rows.set(Math.floor(own.step / steps.per_bar), row);
  });
  return (/** @type {number} */ at, /** @type {SVGElement} */ bar) => {
    const step = rows.get(at);
    const state = { href: link({ step }), tabindex: -1, "aria-current": step === chosenStep() };
    return step === undefined ? bar : svg("a", state, bar);
  };
}

/** @param {StepSplit} step */
function splitOfStep({ name, split: whole, parts }) {
  if (whole.span_ms === 0) return [h("h3", "", name), hint("It launched no GPU work.")];
  const longest = largest(parts.map((part) => part.split.span_ms));
  const ofRank = (/** @type {StepSplit["parts"][number]} */ { trace, split: own }) =>
    h(
      "div",
      "rank-split",
      `Rank ${report.run?.ranks[trace]?.rank}`,
      h("span", { style: `width:${(100 * own.span_ms) / longest}%` }, split(timeParts(own))),
      h("span", "", millis(own.span_ms)),
    );
  return [
    h("h3", "", name),
    split(timeParts(whole)),
    legend(
      timeParts(whole).map(([colour, label, ms]) => [
        colour,
        `${label} ${millis(ms)} (${share(ms, whole.span_ms)})`,
      ]),
    ),
    hint(`Of ${millis(whole.span_ms)} from its first operation to its last, summed over GPUs.`),
    parts.length > 1 && h("div", "rank-splits", parts.map(ofRank)),
  ];
}

/**
 * The chart of a trace's steps beside the split of the chosen one, and the table of all.
 * @param {import("page/dom.js").Leaf} chart
 */
export function stepCards(chart) {
  if (!words.steps) return chart;
  const { blocks, rows, all } = words.steps;
  const elements = blockElements(blocks, {
    cell: (heading, step, text) => heading === "step" && h("a", { href: link({ step }) }, text),
    isCurrentRow: (row) => row === chosenStep(),
    limit: 6,
  });
  const chosen = h("section", "card time-split chosen-step", splitOfStep(rows[chosenStep()]));
  return [
    h("div", chart ? "halves" : "", chart, chosen),
    h(
      "section",
      "card step-splits",
      elements,
      rows.length < all && hint(`These are ${rows.length}, each the longest of its neighbours.`),
    ),
  ];
}

export function gapsCard() {
  const suffix = report.run?.ranks.length ? ", over all ranks" : "";
  return (
    words.gaps && card(`Longest idle gaps${suffix}`, blockTable(words.gaps, { colour: "accent" }))
  );
}
