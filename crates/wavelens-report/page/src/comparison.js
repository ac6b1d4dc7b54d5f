// What changed since the baseline, and where. All words and figures are those of `wavelens diff`.

import { blockElements } from "page/blocks.js";
import { h } from "page/dom.js";
import { report, words } from "page/model.js";
import { link } from "page/place.js";
import { card, emptyView, hint, kernelHeading, kernelLink, noteList } from "page/widgets.js";

/** @import { Block, Change, Comparison, Target } from "page/types.js" */

/** A kernel without a partner names this many of those that have one. */
const MOST_PAIRS = 5;

/**
 * The heading of a change, and the lines under it.
 * @param {Change} change
 */
function headline({ blocks, outcome }) {
  const [heading, ...fields] = blockElements(blocks.filter((it, at) => at === 0 || "field" in it));
  heading.dataset.outcome = outcome ?? "";
  return [heading, ...fields];
}

/**
 * The rest of a change. Each table has a card, which its heading shares if it has one.
 * @param {Change} change
 * @param {import("page/blocks.js").Layout} [layout]
 */
function tableCards({ blocks }, layout) {
  const rest = blocks.slice(1).filter((it) => !("field" in it));
  /** @type {Block[][]} */
  const cards = [];
  rest.forEach((block, at) => {
    if (at > 0 && "heading" in rest[at - 1]) cards[cards.length - 1].push(block);
    else cards.push([block]);
  });
  return (
    cards.length > 0 &&
    h(
      "div",
      "wrapped",
      cards.map((own) => h("section", "card", blockElements(own, layout))),
    )
  );
}

/** @param {Change} change */
const history = ({ history }) => blockElements(history, { colour: "accent", limit: 30 });

/**
 * @param {Comparison} comparison
 * @param {string} view
 */
function noPartner({ kernels }, view) {
  const paired = Object.keys(kernels).map(Number);
  return [
    hint(
      "This kernel has no partner in the baseline.",
      paired.length > 0 && (paired.length === 1 ? " This one has:" : " Among those that have one:"),
    ),
    ...paired.slice(0, MOST_PAIRS).map((kernel) => h("p", "", kernelLink(kernel, view))),
  ];
}

/** The overview's card. @param {number} kernel */
export function comparisonHeadline(kernel) {
  const { comparison } = words;
  const change = comparison?.kernels[kernel];
  return (
    comparison &&
    card(
      `Against ${comparison.baseline}`,
      comparison.run && headline(comparison.run),
      change ? headline(change) : report.kernels.length > 0 && noPartner(comparison, "overview"),
      hint(h("a", { href: link({ view: "comparison" }) }, "Where the change came from")),
    )
  );
}

/**
 * @param {Change} change
 * @param {number} kernel
 */
function codeCards(change, kernel) {
  const { listing } = report.kernels[kernel];
  const isListed = (listing?.basis === "samples") === (change.cost_unit === "samples");
  const lineOf = (/** @type {Target} */ target) => {
    if ("loop" in target) return listing?.loops[target.loop]?.first;
    return listing && "instruction" in target ? target.instruction : null;
  };
  return tableCards(change, {
    name: (target, text) => {
      const line = isListed ? lineOf(target) : null;
      return line != null && h("a", { href: link({ view: "code", kernel, line }) }, text);
    },
  });
}

/**
 * @param {Block[]} overview
 * @param {number} current
 */
function kernelsCard(overview, current) {
  const name = (/** @type {Target} */ target, /** @type {string} */ text) =>
    "kernel" in target && Object.assign(kernelLink(target.kernel, "comparison"), { text });
  const isCurrent = (/** @type {Target} */ target) =>
    "kernel" in target && target.kernel === current;
  return h("section", "card", blockElements(overview, { name, isCurrent, limit: 8 }));
}

/**
 * @param {number} kernel
 * @returns {import("page/place.js").View}
 */
export function comparisonView(kernel) {
  const { comparison } = words;
  if (!comparison) return emptyView("This report has no baseline.");
  const { run, overview, baseline } = comparison;
  const change = comparison.kernels[kernel];
  const rows = overview.find((block) => "table" in block)?.table.columns[0].cells.length ?? 0;
  const notes = report.notes.slice(0, comparison.notes);
  const hasHead = !!run || notes.length > 0 || rows === 0;
  const [first] = change?.blocks ?? [];
  const isNamedInFull =
    first && "heading" in first && first.heading.includes(report.kernels[kernel].name);
  return {
    element: h(
      "div",
      "sheet stack",
      hasHead &&
        card(`Against ${baseline}`, run && headline(run), run && history(run), noteList(notes, 2)),
      run && tableCards(run, { limit: 6 }),
      rows > Number(!!change) && kernelsCard(overview, kernel),
      report.kernels[kernel] &&
        h(
          "section",
          "card",
          !isNamedInFull && kernelHeading(kernel),
          !hasHead && hint(`Against ${baseline}`),
          change ? [...headline(change), ...history(change)] : noPartner(comparison, "comparison"),
        ),
      change && codeCards(change, kernel),
    ),
  };
}
