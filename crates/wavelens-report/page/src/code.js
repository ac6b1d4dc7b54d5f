// Source beside the listing. Selecting on one side selects on the other.

import { detail } from "page/detail.js";
import { fill, h } from "page/dom.js";
import { ListingPane, chosenCost } from "page/listing.js";
import { report } from "page/model.js";
import { panes } from "page/panes.js";
import { SourcePane } from "page/source.js";
import { otherKernels } from "page/widgets.js";

/** @import { Place, View } from "page/place.js" */

/**
 * @param {number} kernel
 * @returns {View}
 */
export function codeView(kernel) {
  const { listing } = report.kernels[kernel];
  if (!listing)
    return otherKernels(
      "This kernel has no listing in the page.",
      "code",
      (at) => report.kernels[at].listing,
    );

  const instructions = new ListingPane(listing);
  const source = listing.lines.some((line) => line.stack.length > 0)
    ? new SourcePane(listing)
    : undefined;
  const facts = h("section", { class: "pane detail", "aria-label": "Selected instruction" });

  const show = (/** @type {Place} */ { line, file, row }) => {
    if (source && source.cost !== chosenCost(listing)) source.useCost(chosenCost(listing));
    if (!listing.lines[line ?? -1]) line = undefined;
    if (file === undefined || row === undefined) {
      line ??= instructions.ranking[0];
      const frame = source?.frameOf(listing.lines[line].stack);
      [file, row] = [frame?.file, frame?.row];
    }
    const related = source?.instructionsAt(file ?? -1, row ?? -1) ?? [];
    line ??= source?.costliest(related) ?? -1;
    source?.select(file, row);
    instructions.select(line, related);
    fill(facts, detail(listing, kernel, line, "code"));
  };

  // The arrow keys move in the list that had the focus last.
  let active = instructions.rows;
  for (const rows of [instructions.rows, source?.rows])
    rows?.element.addEventListener("focus", () => (active = rows));

  const side = panes("source", "above", 58, source?.element, facts);
  return {
    element: panes("side", "beside", 31, side, instructions.element),
    show,
    onKey: (key) => active.onKey(key) || instructions.onKey(key),
  };
}
