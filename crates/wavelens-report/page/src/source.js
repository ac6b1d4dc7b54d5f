// One source file at a time, with the cost of each line and of all that was inlined into it.

import { fill, h } from "page/dom.js";
import { counted, fileName, largest, share, sum } from "page/format.js";
import { chosenCost, costCell, costsOf, ranked } from "page/listing.js";
import { report } from "page/model.js";
import { go, here } from "page/place.js";
import { Rows } from "page/rows.js";
import { chooser } from "page/widgets.js";

/** @import { Frame, Listing } from "page/types.js" */

/**
 * By file and by line in it, the instructions that have it in their stacks.
 * @param {Listing} listing
 */
function instructionsBySource({ lines }) {
  /** @type {Map<number, Map<number, number[]>>} */
  const files = new Map();
  lines.forEach(({ stack }, at) => {
    for (const { file, row } of stack) {
      const rows = files.get(file) ?? new Map();
      const instructions = rows.get(row) ?? [];
      if (instructions.at(-1) !== at) instructions.push(at);
      files.set(file, rows.set(row, instructions));
    }
  });
  return files;
}

export class SourcePane {
  file = -1;
  /** The numbers of the lines on show: all of them, or without the text those that have code. @type {number[]} */
  numbers = [];
  /** @type {string[]} */
  text = [];
  /** @type {Map<number, number>} */
  costs = new Map();
  peak = 0;

  /** @param {Listing} listing */
  constructor(listing) {
    this.listing = listing;
    this.index = instructionsBySource(listing);
    this.choices = costsOf(listing);
    this.cost = this.choices[0];
    const totals = new Map([...this.index.keys()].map((file) => [file, this.totalOfFile(file)]));
    this.files = [...totals].sort(([, a], [, b]) => b - a).map(([file]) => file);
    this.picker = chooser(
      "Source file",
      this.files.map(() => ""),
      0,
      (at) => go(this.placeOf(this.files[at], this.open(this.files[at]))),
    );
    this.measure = chooser(
      "Cost",
      this.choices.map((cost) => cost.title),
      0,
      (at) => {
        const { file, row } = here();
        this.useCost(this.choices[at]);
        const moved = file !== undefined && row !== undefined && this.placeOf(file, row);
        go({ cost: this.cost.title, ...moved });
      },
    );
    this.rows = new Rows("Source", {
      row: (at) => this.row(this.numbers[at]),
      placeOf: (at) => this.placeOf(this.file, this.numbers[at]),
    });
    this.caption = h("div", "caption");
    this.element = h(
      "section",
      "pane source",
      h("div", "toolbar", this.picker, this.measure),
      this.caption,
      this.rows.element,
    );
    this.useCost(chosenCost(listing));
  }

  /** @param {import("page/listing.js").Cost} cost */
  useCost(cost) {
    this.cost = cost;
    this.measure.selectedIndex = this.choices.indexOf(cost);
    this.measure.title = `${cost.title}: ${cost.meaning}`;
    const isMain = cost === this.choices[0] && this.listing.whole > 0;
    const whole = isMain ? this.listing.whole : this.total([...this.listing.lines.keys()]);
    this.files.forEach((file, at) => {
      const [name, part] = [fileName(report.files[file].path), this.totalOfFile(file)];
      const size =
        this.listing.whole > 0
          ? `${share(part, whole)} of the kernel`
          : counted(part, "instruction");
      this.picker.options[at].text = `${name} · ${size}`;
    });
    if (this.file >= 0) this.open(this.file);
  }

  /**
   * A source line, with its costliest instruction.
   * @param {number} file
   * @param {number} row
   */
  placeOf(file, row) {
    return { file, row, line: this.costliest(this.instructionsAt(file, row)) };
  }

  /** @param {number} file */
  totalOfFile(file) {
    return this.total([...new Set([...(this.index.get(file)?.values() ?? [])].flat())]);
  }

  /** @param {number[]} instructions */
  total(instructions) {
    return sum(instructions.map((at) => this.cost.of(this.listing.lines[at]) ?? 0));
  }

  /**
   * @param {number} file
   * @param {number} row
   */
  instructionsAt(file, row) {
    return this.index.get(file)?.get(row) ?? [];
  }

  /** Returns the file's costliest line. @param {number} file */
  open(file) {
    const [{ path, text }, rows] = [report.files[file], [...(this.index.get(file) ?? [])]];
    this.file = file;
    this.text = text?.replace(/\r?\n$/, "").split(/\r?\n/) ?? [];
    this.numbers =
      text === null
        ? rows.map(([row]) => row).sort((a, b) => a - b)
        : this.text.map((_, at) => at + 1);
    this.costs = new Map(rows.map(([row, instructions]) => [row, this.total(instructions)]));
    this.peak = largest([...this.costs.values()]);
    this.picker.selectedIndex = this.files.indexOf(file);
    fill(
      this.caption,
      text === null
        ? `Text not embedded (--source-root); each line's ${this.listing.whole > 0 ? "costliest" : "first"} instruction:`
        : path,
    ).title = path;
    return [...this.costs].find(([, cost]) => cost === this.peak)?.[0] ?? 0;
  }

  /**
   * @param {number[]} instructions
   * @returns {number | undefined}
   */
  costliest(instructions) {
    return ranked(this.listing.lines, instructions, this.cost)[0];
  }

  /** @param {number} row */
  row(row) {
    const [cost, instructions] = [this.costs.get(row), this.instructionsAt(this.file, row)];
    const text = this.text[row - 1] ?? this.listing.lines[this.costliest(instructions) ?? -1]?.text;
    return h(
      "div",
      cost === undefined ? "row unrun" : "row",
      costCell(cost, this.peak, this.cost.colour),
      h("span", "address", String(row)),
      h("span", "text", text),
    );
  }

  /**
   * The frame to show: the innermost in the open file, else the innermost that has text and a line.
   * @param {Frame[]} stack
   */
  frameOf(stack) {
    const real = stack.filter(({ row }) => row > 0);
    return (
      real.find(({ file }) => file === this.file) ??
      real.find(({ file }) => report.files[file].text !== null) ??
      real.at(-1)
    );
  }

  /**
   * @param {number | undefined} file
   * @param {number | undefined} row
   */
  select(file, row) {
    const known =
      file !== undefined && this.index.has(file) ? file : this.file < 0 ? this.files[0] : this.file;
    if (known !== this.file) this.open(known);
    this.rows.update(this.numbers.length, this.numbers.indexOf(row ?? -1));
  }
}
