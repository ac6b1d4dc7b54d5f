// Parts that several views use.

import { fill, h } from "page/dom.js";
import { counted, plainName, share, sum } from "page/format.js";
import { report } from "page/model.js";
import { link } from "page/place.js";

/** @typedef {import("page/dom.js").Child} Child */

/**
 * @param {string} title
 * @param {...Child} children
 */
export const card = (title, ...children) => h("section", "card", h("h2", "", title), ...children);

/** @param {...Child} children */
export const hint = (...children) => h("p", "hint", ...children);

/** A view that has nothing to show. @param {...Child} why */
export const emptyView = (...why) => ({ element: h("div", "sheet", h("div", "empty", ...why)) });

/**
 * A view that this kernel has no data for, with links to the kernels that do.
 * @param {string} why
 * @param {string} view
 * @param {(kernel: number) => unknown} hasData
 */
export function otherKernels(why, view, hasData) {
  const others = [...report.kernels.keys()].filter(hasData).slice(0, 12);
  return emptyView(
    h("p", "", why, others.length > 0 && " These have:"),
    others.map((kernel) =>
      h("a", { href: link({ view, kernel }) }, clipped(plainName(report.kernels[kernel].name))),
    ),
  );
}

/** One line of text, cut to fit, with all of it as the tooltip. @param {string} text */
export const clipped = (text, full = text) => h("span", { class: "clipped", title: full }, text);

/**
 * A figure over a bar.
 * @param {string} text
 * @param {number} fraction
 */
export function heat(text, fraction, colour = "accent") {
  const width = fraction > 0 ? Math.max(1.5, Math.min(100, 100 * fraction)) : 0;
  return h("span", { class: "heat", style: `--width:${width}%;--colour:var(--${colour})` }, text);
}

/** @param {number} fraction */
export function meter(fraction, colour = "accent") {
  const style = `width:${Math.max(0, Math.min(100, 100 * fraction))}%;background:var(--${colour})`;
  return h("span", "meter", h("i", { style }));
}

/** @param {[colour: string, label: string][]} entries */
export function legend(entries) {
  const swatch = (/** @type {string} */ colour) => h("i", { style: `background:var(--${colour})` });
  return h(
    "div",
    "legend",
    entries.map(([colour, label]) => h("span", "", swatch(colour), label)),
  );
}

/** One bar in parts. @param {[colour: string, label: string, value: number][]} parts */
export function split(parts) {
  const all = sum(parts.map(([, , value]) => value));
  return h(
    "span",
    "split",
    parts.map(
      ([colour, label, value]) =>
        value > 0 &&
        h("i", {
          style: `flex:${value / all};background:var(--${colour})`,
          title: `${label}: ${share(value, all)}`,
        }),
    ),
  );
}

/** @typedef {[label: string, value: Child, remark?: string] | false | null | undefined} Fact */

/** Labelled figures. @param {Fact[]} entries */
export function facts(entries) {
  return h(
    "dl",
    "facts",
    entries.map(
      (entry) =>
        entry &&
        h(
          "div",
          "",
          h("dt", "", entry[0]),
          h("dd", "", entry[1], entry[2] && h("small", "", entry[2])),
        ),
    ),
  );
}

/**
 * @param {string} label
 * @param {() => void} action
 */
export function button(label, action, title = label) {
  const element = h("button", { type: "button", title, "aria-label": title }, label);
  element.addEventListener("click", action);
  return element;
}

/**
 * @param {string} label
 * @param {string[]} options
 * @param {number} chosen
 * @param {(at: number) => void} change
 */
export function chooser(label, options, chosen, change) {
  const element = h(
    "select",
    { "aria-label": label },
    options.map((text) => h("option", "", text)),
  );
  element.selectedIndex = chosen;
  element.addEventListener("change", () => change(element.selectedIndex));
  return element;
}

/**
 * @param {string} label
 * @param {(text: string) => void} change Gets the text in lower case.
 */
export function searchBox(label, change) {
  const element = h("input", {
    type: "search",
    placeholder: `${label}  ( / )`,
    "aria-label": label,
  });
  element.addEventListener("input", () => change(element.value.trim().toLowerCase()));
  return element;
}

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => number | null | undefined} [key] Makes it a column of numbers, to sort by.
 * @property {string} [width]
 */

/**
 * A table that sorts by its numbers, and shows more rows on request.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {{limit?: number, isCurrent?: (row: Row) => boolean}} [options]
 */
export function table(columns, rows, { limit = 12, isCurrent } = {}) {
  const element = h("div");
  /** @type {Column<Row> | undefined} */
  let order;
  const head = (/** @type {Column<Row>} */ column) => {
    const sort = () => {
      order = order === column ? undefined : column;
      draw();
      element.querySelectorAll("th")[columns.indexOf(column)].querySelector("button")?.focus();
    };
    const style = column.width && `width:${column.width}`;
    return h(
      "th",
      { class: column.key && "number", style, "aria-sort": order === column && "descending" },
      column.key ? button(column.title, sort, `Sort by ${column.title}`) : column.title,
    );
  };
  function draw() {
    const key = (/** @type {Row} */ row) => order?.key?.(row) ?? -Number.MAX_VALUE;
    const shown = rows.toSorted((a, b) => key(b) - key(a)).slice(0, limit);
    const body = shown.map((row) =>
      h(
        "tr",
        { "aria-current": isCurrent?.(row) },
        columns.map((column) => h("td", column.key ? "number" : "", column.cell(row))),
      ),
    );
    const more = () => {
      limit *= 10;
      draw();
    };
    fill(
      element,
      h("table", "", h("thead", "", h("tr", "", columns.map(head))), h("tbody", "", body)),
      rows.length > limit &&
        hint(`${counted(rows.length - limit, "more row")} `, button("Show more", more)),
    );
  }
  draw();
  return element;
}
