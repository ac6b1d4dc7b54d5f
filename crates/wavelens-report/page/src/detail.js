// All that is known of the selected instruction.

import { causeBars } from "page/causes.js";
import { h } from "page/dom.js";
import { counted, fileName, number, percent, share } from "page/format.js";
import { report } from "page/model.js";
import { link } from "page/place.js";
import { clipped, facts, hint } from "page/widgets.js";

/** @import { Frame, Line, Listing, Loop } from "page/types.js" */
/** @import { Child } from "page/dom.js" */

const MOST_ENTRIES = 6;

/** @param {Frame} frame */
export const frameLabel = ({ file, row }) => `${fileName(report.files[file].path)}:${row}`;

/** An instruction in a line of text, with where it comes from. @param {Line} line */
export function lineLabel({ text, stack, address }) {
  const frame = stack.find(({ row }) => row > 0);
  const where = frame ? frameLabel(frame) : address && `0x${address}`;
  return where ? `${where} · ${text}` : text;
}

/**
 * @param {string} title
 * @param {Child[]} entries
 */
function group(title, entries) {
  const rows = entries.map((entry) => h("div", "entry-row", entry));
  const rest = rows.splice(MOST_ENTRIES);
  return (
    rows.length > 0 &&
    h(
      "div",
      "group",
      h("h3", "", title),
      rows,
      rest.length > 0 && h("details", "", h("summary", "", `${rest.length} more`), rest),
    )
  );
}

/**
 * @param {Line} line
 * @param {number} whole
 */
function figures({ traced, sampled, cost }, whole) {
  if (sampled)
    return facts([
      ["Samples", number(cost), `${share(cost, whole)} of the kernel's`],
      sampled.stalled !== null && ["Stalled", number(sampled.stalled), "did not issue"],
    ]);
  if (!traced) return hint("The capture has no record of it running.");
  const each = (/** @type {number} */ cycles) =>
    `${number(Math.round((10 * cycles) / traced.hits) / 10)} a hit`;
  const memory = traced.memory_latency;
  return facts([
    ["Exposed", number(cost), `${share(cost, whole)} of the kernel's`],
    ["Stall", number(traced.stall), each(traced.stall)],
    ["Hits", number(traced.hits)],
    ["Latency", number(traced.latency), each(traced.latency)],
    ["Idle", number(traced.idle), each(traced.idle)],
    !!traced.hidden && ["Hidden", number(traced.hidden), each(traced.hidden)],
    traced.blamed > 0 && [
      "Blamed",
      number(traced.blamed),
      `${share(traced.blamed, whole)} of the kernel's`,
    ],
    memory && ["Memory latency", number(memory.mean_cycles), `± ${number(memory.error_cycles)}`],
  ]);
}

/**
 * @param {Loop} loop
 * @param {number} whole
 */
function loopWords(loop, whole) {
  return [
    whole > 0
      ? `${share(loop.time, whole)} of the kernel's time`
      : counted(loop.last - loop.first + 1, "instruction"),
    loop.iterations !== null && counted(loop.iterations, "iteration"),
    loop.cycles_p50 !== null &&
      `${number(loop.cycles_p50)} cycles each (p90 ${number(loop.cycles_p90)})`,
    loop.matrix_pct && `matrix pipe ${percent(loop.matrix_pct)}`,
  ]
    .filter(Boolean)
    .join(", ");
}

/**
 * @param {Listing} listing
 * @param {number} kernel
 * @param {number} at
 * @param {string} view Where its links stay.
 */
export function detail({ lines, loops, whole }, kernel, at, view) {
  const line = lines[at];
  if (!line) return [hint("Select an instruction.")];
  const { traced, sampled } = line;
  const to = (/** @type {number} */ other, label = lineLabel(lines[other])) =>
    h("a", { class: "code", href: link({ view, kernel, line: other }) }, label);
  const cycles = (/** @type {number} */ value) => h("span", "hint", `${number(value)} cycles`);
  const waits = lines.flatMap((wait, index) =>
    (wait.traced?.waited_for ?? [])
      .filter(({ load }) => load === at)
      .map(({ exposed }) => ({ index, exposed })),
  );
  const otherView =
    view === "waves"
      ? h("a", { href: link({ view: "code", kernel, line: at }) }, "Show in code")
      : traced &&
        h("a", { href: link({ view: "waves", kernel, line: at, execution: -1 }) }, "Show in waves");
  return [
    h("h2", "", h("span", "code", line.text), otherView),
    figures(line, whole),
    group(
      "Waits for",
      (traced?.waited_for ?? []).map(({ load, exposed, lead }) => [
        to(load),
        h("span", "hint", `${number(exposed)} exposed, issued ${number(lead)} ahead`),
      ]),
    ),
    group(
      "Holds up",
      waits
        .sort((a, b) => b.exposed - a.exposed)
        .map(({ index, exposed }) => [to(index), cycles(exposed)]),
    ),
    group(
      "The last wave to arrive was held by",
      (traced?.held_by ?? []).map(({ line: other, cycles: held }) => [
        other === null ? "A wave that was not traced" : to(other),
        cycles(held),
      ]),
    ),
    group(
      "Stall reasons, as shares of its stalled samples",
      causeBars(sampled?.reasons ?? [], sampled?.stalled ?? 0, "stall"),
    ),
    group(
      "Source, innermost first",
      line.stack.map((frame) => [
        h(
          "a",
          {
            class: "code",
            href: link({ view: "code", kernel, line: at, file: frame.file, row: frame.row }),
          },
          frameLabel(frame),
        ),
        frame.inside && clipped(frame.inside),
      ]),
    ),
    group(
      "In loops",
      loops
        .filter((loop) => loop.first <= at && at <= loop.last)
        .reverse()
        .map((loop) => [
          to(loop.first, `Depth ${loop.depth}`),
          h("span", "", loopWords(loop, whole)),
        ]),
    ),
  ];
}
