// Lays out what a command would print: its headings, labelled lines and tables, word for word.

import { h } from "page/dom.js";
import { largest } from "page/format.js";
import { heat, table } from "page/widgets.js";

/** @import { Block, Table, Target } from "page/types.js" */

/**
 * @typedef {object} Layout
 * @property {(target: Target, text: string) => import("page/dom.js").Child} [name] A cell that names something.
 * @property {(target: Target) => boolean} [isCurrent]
 * @property {(row: number) => boolean} [isCurrentRow]
 * @property {(heading: string, row: number, text: string) => import("page/dom.js").Child} [cell] Replaces a cell, if it returns anything.
 * @property {string} [colour] Of bars. Without one they are changes in cost, coloured by their signs.
 * @property {number} [limit] The rows to show at first.
 */

/**
 * @param {Table} source
 * @param {Layout} layout
 */
export function blockTable({ columns }, layout = {}) {
  const { name, isCurrent, colour, limit = 10 } = layout;
  const rows = [...columns[0].cells.keys()];
  const laidOut = columns.map(({ heading, is_number: isNumber, cells, bars, targets }) => {
    const size = (/** @type {number} */ row) => Math.abs(bars[row] ?? 0);
    const most = largest(rows.map(size));
    const cell = (/** @type {number} */ row) => {
      const [text, bar, target] = [cells[row], bars[row], targets[row]];
      const own = layout.cell?.(heading, row, text);
      if (own) return own;
      if (bar) return heat(text, size(row) / most, colour ?? (bar > 0 ? "exposed" : "matrix"));
      if (target && "named" in target) return h("span", { title: target.named }, text);
      return (target && name?.(target, text)) || text;
    };
    return { title: heading, cell, isNumber, key: most > 0 ? size : undefined };
  });
  const namesCurrent = (/** @type {number} */ row) =>
    layout.isCurrentRow?.(row) ||
    columns.some(({ targets: { [row]: target } }) => target && isCurrent?.(target));
  return h("div", "worded", table(laidOut, rows, { limit, isCurrent: namesCurrent }));
}

/**
 * @param {Block[]} blocks
 * @param {Layout} [layout]
 */
export function blockElements(blocks, layout) {
  return blocks.map((block) => {
    if ("heading" in block) return h("h3", "", block.heading);
    if ("line" in block) return h("p", "", block.line);
    if ("table" in block) return blockTable(block.table, layout);
    return h("p", "field", h("span", "hint", block.field[0]), h("span", "", block.field[1]));
  });
}
