// A model's GPU time as `ops` gives it: by operator and shape, against the roof, and by module.

import { blockElements } from "page/blocks.js";
import { fill, h } from "page/dom.js";
import { flameGraph } from "page/flame.js";
import { counted } from "page/format.js";
import { words } from "page/model.js";
import { link } from "page/place.js";
import { roofline } from "page/roofline.js";
import { card, emptyView, hint, kernelLink, noteList } from "page/widgets.js";

/** @import { Operators } from "page/types.js" */

/** @type {import("page/blocks.js").Layout} */
const KERNEL_LINKS = {
  colour: "accent",
  name: (target) => "kernel" in target && kernelLink(target.kernel, "overview"),
};

/**
 * @param {Operators["shapes"]} shapes
 * @param {(row: number) => boolean} isCurrentRow
 */
function shapesCard({ blocks, notes, rows }, isCurrentRow) {
  /** @type {import("page/blocks.js").Layout["cell"]} */
  const cell = (heading, operator, text) =>
    heading === "operator" &&
    h(
      "a",
      { href: link({ operator }), title: rows[operator].name, "data-operator": operator },
      text,
    );
  const elements = blockElements(blocks, { cell, isCurrentRow, colour: "accent", limit: 14 });
  return h("section", "card shapes", elements, noteList(notes));
}

/**
 * @param {Operators["shapes"]} shapes
 * @param {number} chosen
 */
function rooflineCard({ rows, memory_gbps: bandwidth, matrix_gflops: peaks }, chosen) {
  const dots = rows.flatMap(({ name, dot }, operator) => {
    if (!dot) return [];
    const { flops_per_byte: x, gflops: y, pct_of_roof: ofRoof, time_pct: timePct } = dot;
    return [{ name, x, y, ofRoof, timePct, place: { operator }, isCurrent: operator === chosen }];
  });
  const flats = Object.entries(peaks)
    .map(([type, peak]) => ({ name: `${type} matrix`, peak, is_measured: false }))
    .sort((a, b) => b.peak - a.peak);
  if (!bandwidth || dots.length === 0 || flats.length === 0)
    return card("Roofline", hint("It needs the GPU's peaks, and the shapes of matrix operators."));
  const memory = { name: "Memory", peak: bandwidth, is_measured: false };
  return card(
    "Roofline",
    roofline(dots, [memory], flats, [memory.name, `${rows[chosen].dot?.dtype} matrix`]),
    hint(
      dots.length < rows.length &&
        `The FLOPs of ${counted(rows.length - dots.length, "row")} are not known. `,
      "FLOPs and bytes are the least that the shapes need, and the roofs are the data sheet's. ",
      "Larger dots take more time.",
    ),
  );
}

/** @param {Operators["modules"]} modules */
function modulesCard({ blocks, notes, tree, gpu_ms: value }) {
  /** The frames from the root down to the latest. @type {import("page/flame.js").Flame[]} */
  const path = [{ name: "all GPU time", value, children: [] }];
  for (const { depth, name, gpu_ms: value, calls } of tree) {
    path[depth + 1] = { name, value, calls, children: [] };
    path[depth].children.push(path[depth + 1]);
  }
  const [heading, ...fields] = blockElements(blocks);
  const [search, graph] = flameGraph(path[0], "ms", "modules");
  return h(
    "section",
    "card",
    heading,
    tree.length > 0
      ? [
          search,
          ...fields,
          graph,
          hint("Neighbouring layers of one class are one frame. A click on a frame zooms to it."),
        ]
      : noteList(notes),
  );
}

/** @returns {import("page/place.js").View} */
export function operatorsView() {
  if (!words.operators) return emptyView("The capture has no timeline with operators.");
  const { shapes, modules } = words.operators;
  let shown = -1;
  const [table, chosen] = [shapesCard(shapes, (row) => row === shown), h("div", "halves")];
  const show = (/** @type {import("page/place.js").Place} */ { operator = 0 }) => {
    const at = shapes.rows[operator] ? operator : 0;
    if (at === shown) return;
    const { name, kernels } = shapes.rows[(shown = at)];
    table.querySelector("tr[aria-current]")?.removeAttribute("aria-current");
    table.querySelector(`tr:has([data-operator="${at}"])`)?.setAttribute("aria-current", "true");
    fill(chosen, rooflineCard(shapes, at), card(name, blockElements(kernels, KERNEL_LINKS)));
  };
  return { element: h("div", "sheet stack", table, chosen, modulesCard(modules)), show };
}
