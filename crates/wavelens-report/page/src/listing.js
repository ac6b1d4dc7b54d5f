// The instructions of a kernel with their costs, to search, sort and select.

import { frameLabel } from "page/detail.js";
import { fill, h } from "page/dom.js";
import { counted, largest, matches, short } from "page/format.js";
import { arrowsOf, gutter } from "page/gutter.js";
import { KINDS, kindIndex } from "page/kinds.js";
import { go, here, nudge } from "page/place.js";
import { Rows } from "page/rows.js";
import { button, clearSearch, heat, searchBox } from "page/widgets.js";

/** @import { Line, Listing } from "page/types.js" */
/** @typedef {{title: string, meaning: string, colour: string, of: (line: Line) => number | null | undefined}} Cost */

/** @type {Cost[]} */
const TRACED = [
  {
    title: "Exposed",
    colour: "exposed",
    of: (line) => line.traced && line.cost,
    meaning: "cycles in which the SIMD held waves but did no work",
  },
  {
    title: "Stall",
    colour: "stall",
    of: (line) => line.traced?.stall,
    meaning: "cycles for which it could not issue",
  },
  {
    title: "Hidden",
    colour: "hidden",
    of: (line) => line.traced?.hidden,
    meaning: "latency and idle cycles that other work hid",
  },
  {
    title: "Blamed",
    colour: "blamed",
    of: (line) => line.traced?.blamed,
    meaning: "exposed cycles of the waits that it held up",
  },
];

/** @type {Cost[]} */
const SAMPLED = [
  {
    title: "Samples",
    colour: "exposed",
    of: (line) => line.sampled && line.cost,
    meaning: "PC samples",
  },
  {
    title: "Stalled",
    colour: "stall",
    of: (line) => line.sampled?.stalled,
    meaning: "samples in which the wave did not issue",
  },
];

/** @type {Cost} */
const HITS = {
  title: "Hits",
  colour: "none",
  of: (line) => line.traced?.hits,
  meaning: "executions",
};

/** Code that never ran has only its size. @type {Cost} */
const SIZE = {
  title: "Instructions",
  colour: "accent",
  of: () => 1,
  meaning: "how many were compiled from it",
};

/** The costs that `listing` has, the main one first. @param {Listing} listing */
export function costsOf({ basis, lines, whole }) {
  if (whole === 0) return [SIZE];
  return (basis === "samples" ? SAMPLED : TRACED).filter(
    (cost, at) => at === 0 || lines.some(cost.of),
  );
}

/** The cost that the reader has chosen to rank by. @param {Listing} listing */
export function chosenCost(listing) {
  const costs = costsOf(listing);
  return costs.find(({ title }) => title === here().cost) ?? costs[0];
}

/**
 * These instructions, the costliest first. The main cost decides among equals.
 * @param {Line[]} lines
 * @param {Iterable<number>} instructions
 * @param {Cost} cost
 */
export const ranked = (lines, instructions, { of }) =>
  [...instructions].sort(
    (a, b) => (of(lines[b]) ?? 0) - (of(lines[a]) ?? 0) || lines[b].cost - lines[a].cost,
  );

/**
 * @param {number | null | undefined} value
 * @param {number} peak
 * @param {string} colour
 */
export const costCell = (value, peak, colour) =>
  value
    ? heat(short(Math.max(1, Math.round(value))), value / peak, colour)
    : h("span", "heat zero", value === 0 && "0");

export class ListingPane {
  selected = -1;
  /** The lines to tint, because they come from the selected source. @type {Set<number>} */
  related = new Set();
  query = "";
  /** @type {Cost | undefined} */
  order;

  /** @param {Listing} listing */
  constructor(listing) {
    const { lines } = listing;
    this.listing = listing;
    const costs = [...(listing.basis === "samples" ? [] : [HITS]), ...costsOf(listing)];
    this.columns = listing.whole > 0 ? costs : [];
    this.peaks = this.columns.map((cost) => largest(lines.map((line) => cost.of(line) ?? 0)));
    this.functions = new Map(
      listing.functions.length > 1 ? listing.functions.map((it) => [it.first, it.name]) : [],
    );
    /** The lines on show, in their order. */
    this.shown = [...lines.keys()];
    const arrows = arrowsOf(listing);
    this.rows = new Rows("Instructions", {
      row: (row) => this.row(this.shown[row]),
      placeOf: (row) => ({ line: this.shown[row] }),
      overlay: (first, end) =>
        !this.query && !this.order && gutter(listing, arrows, this.selected, first, end),
    });
    this.status = h("span", "hint");
    this.sorters = this.columns.map((cost) =>
      button(
        cost.title,
        () => nudge({ sort: this.order === cost ? undefined : cost.title }),
        `Sort by ${cost.title}: ${cost.meaning}`,
      ),
    );
    this.search = searchBox(
      "Search instructions",
      (query) => this.arrange(query, this.order),
      () => this.selectFound(),
    );
    this.element = h(
      "section",
      "pane listing",
      h(
        "div",
        "toolbar",
        this.search,
        this.status,
        listing.whole > 0 && [
          button("Costlier", () => this.hop(-1), "The next costlier instruction (H)"),
          button("Cheaper", () => this.hop(1), "The next cheaper instruction (h)"),
        ],
      ),
      h(
        "div",
        "row head",
        h("span"),
        h("span", "", "Address"),
        h("span", "", "Instruction"),
        this.sorters,
      ),
      this.rows.element,
    );
  }

  /** All instructions by the chosen cost, the costliest first. */
  get ranking() {
    const { lines } = this.listing;
    return ranked(lines, lines.keys(), chosenCost(this.listing));
  }

  /** @param {1 | -1} step */
  hop(step) {
    const { ranking } = this;
    nudge({ line: ranking[Math.max(0, ranking.indexOf(this.selected) + step)] ?? ranking[0] });
  }

  /** @param {string} key */
  onKey(key) {
    if (key !== "h" && key !== "H") return this.rows.onKey(key);
    this.hop(key === "h" ? 1 : -1);
    return true;
  }

  /** The instruction whose address is the whole search, or -1. */
  get addressed() {
    const digits = this.query.match(/^(?:0x)?0*([0-9a-f]+):?$/)?.[1];
    return digits ? this.listing.lines.findIndex((line) => line.address === digits) : -1;
  }

  /** An address is shown among its neighbours; of other matches, the first is selected. */
  selectFound() {
    const { addressed, shown } = this;
    if (addressed >= 0) go({ line: addressed, "find-instructions": undefined });
    else if (shown.length > 0) go({ line: shown[0] });
    this.rows.element.focus();
  }

  /** @param {number} at */
  row(at) {
    const line = this.listing.lines[at];
    const [mnemonic, ...operands] = line.text.split(" ");
    const classes = [
      "row",
      !line.traced && !line.sampled && this.listing.whole > 0 && "unrun",
      this.related.has(at) && "related",
      this.functions.has(at) && "entry",
    ];
    const costs = this.columns.map(({ of, colour }, column) => {
      const value = of(line);
      const cell = costCell(value, this.peaks[column], colour);
      cell.dataset.need = this.sorters[column].dataset.need;
      return cell;
    });
    return h(
      "div",
      classes.filter(Boolean).join(" "),
      h("span"),
      h("span", "address", line.address),
      h(
        "span",
        {
          class: "text",
          title: line.text,
          style: `--kind:var(--${KINDS[kindIndex(line.kind)][0]})`,
        },
        h("b", "", mnemonic),
        ` ${operands.join(" ")}`,
        this.functions.has(at) && h("small", "", ` ‹${this.functions.get(at)}›`),
      ),
      costs,
    );
  }

  /**
   * @param {string} query
   * @param {Cost | undefined} order
   */
  arrange(query, order) {
    const { lines } = this.listing;
    [this.query, this.order] = [query, order];
    const words = (/** @type {Line} */ line) =>
      `0x${line.address ?? ""} ${line.text} ${line.stack.map(frameLabel).join(" ")}`;
    const { addressed } = this;
    this.shown = [...lines.keys()].filter(
      (at) => !query || at === addressed || matches(words(lines[at]), query),
    );
    if (order) this.shown = ranked(lines, this.shown, order);
    this.sorters.forEach((sorter, at) => (sorter.ariaPressed = String(this.columns[at] === order)));
    this.draw(query || order ? 0 : this.selected);
  }

  /**
   * @param {number} line Or -1.
   * @param {number[]} related
   */
  select(line, related = []) {
    const [isMoved, order] = [
      line !== this.selected,
      this.columns.find(({ title }) => title === here().sort),
    ];
    const isHidden = isMoved && line >= 0 && !this.shown.includes(line);
    [this.selected, this.related] = [line, new Set(related)];
    if (isHidden && this.search.value === here()["find-instructions"]) clearSearch(this.search);
    this.rankColumns(order);
    const isSorted = order !== this.order;
    if (isSorted) this.arrange(this.query, order);
    if (isMoved || !isSorted) this.draw(this.shown.indexOf(line));
  }

  /** A narrow pane drops the columns that it needs least. @param {Cost | undefined} order */
  rankColumns(order) {
    const costs = costsOf(this.listing);
    const wanted = [costs[0], order, chosenCost(this.listing), costs.at(-1), costs[1]];
    const needs = [...new Set([...wanted, ...this.columns])].filter(
      (it) => it && this.columns.includes(it),
    );
    this.sorters.forEach(
      (it, at) => (it.dataset.need = String(needs.indexOf(this.columns[at]) + 1)),
    );
  }

  /** @param {number} row The row to bring into sight. */
  draw(row) {
    const all = counted(this.listing.lines.length, "instruction");
    fill(this.status, this.query ? `${this.shown.length} of ${all}` : all);
    this.rows.update(this.shown.length, this.shown.indexOf(this.selected), row);
  }
}
