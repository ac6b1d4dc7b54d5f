// The memory hierarchy, with the traffic between its levels and their hit rates.

import { svg } from "page/dom.js";
import { bandwidth, percent, short } from "page/format.js";
import { card, hint } from "page/widgets.js";

/**
 * @typedef {(key: string) => {value: ?number, peakPct: ?number, isImpossible: boolean} | undefined} Lookup Nothing if the GPU has no such metric.
 * @typedef {[label: string, key: string, format: (value: ?number) => string]} Figure
 * @typedef {{title: string, column: number, rows: [number, number], figures: Figure[]}} Box
 * @typedef {{column: number, row: number, flows: [label: string, key: string][]}} Link It leads to the right from `column`.
 */

const [WIDTH, BOX_WIDTH, ROW_HEIGHT, ROWS] = [1200, 172, 72, 4];

/** @param {?number} value */
const cycles = (value) => `${short(value && Math.round(10 * value) / 10)} cyc`;

/**
 * @param {string} name
 * @returns {Figure[]}
 */
const cache = (name) => [
  ["Hit rate", `${name}.hit_rate`, percent],
  ["Latency", `${name}.latency`, cycles],
];

/**
 * RDNA has one more level, between the first caches and L2.
 * @param {boolean} hasMiddleLevel
 * @returns {{boxes: Box[], links: Link[]}}
 */
function hierarchy(hasMiddleLevel) {
  const l2 = hasMiddleLevel ? 3 : 2;
  const next = hasMiddleLevel ? "gl1" : "l2";
  /** @type {Box[]} */
  const boxes = [
    {
      title: "Compute units",
      column: 0,
      rows: [0, 4],
      figures: [
        ["Active", "cu.active", short],
        ["Waves per CU", "wave.occupancy_per_cu", short],
        ["Vector", "instructions.valu", short],
        ["Matrix", "instructions.mfma", short],
        ["Scalar", "instructions.salu", short],
        ["Vector memory", "instructions.vmem", short],
        ["LDS", "instructions.lds", short],
        ["Scalar memory", "instructions.smem", short],
      ],
    },
    {
      title: "LDS",
      column: 1,
      rows: [0, 1],
      figures: [
        ["Busy", "lds.utilization", percent],
        ["Latency", "lds.latency", cycles],
      ],
    },
    {
      title: hasMiddleLevel ? "GL0" : "Vector L1",
      column: 1,
      rows: [1, 2],
      figures: [cache("l1")[0], ["Coalescing", "l1.coalescing", percent]],
    },
    { title: "Scalar cache", column: 1, rows: [2, 3], figures: cache("scalar_cache") },
    {
      title: "Instruction cache",
      column: 1,
      rows: [3, 4],
      figures: [cache("icache")[0], ["Latency", "icache.request_latency", cycles]],
    },
    {
      title: "L2",
      column: l2,
      rows: [1, 4],
      figures: [
        cache("l2")[0],
        ["Busy", "l2.utilization", percent],
        ["Reads", "l2.reads", short],
        ["Writes", "l2.writes", short],
        ["Atomics", "l2.atomics", short],
        ["Read latency", "l2.read_latency", cycles],
      ],
    },
    {
      title: "Fabric and memory",
      column: l2 + 1,
      rows: [1, 4],
      figures: [
        ["Reads", "fabric.reads", short],
        ["Writes", "fabric.writes", short],
        ["Read latency", "fabric.read_latency", cycles],
        ["Write latency", "fabric.write_latency", cycles],
      ],
    },
  ];
  /** @type {Link[]} */
  const links = [
    { column: 0, row: 0, flows: [["", "lds.bandwidth"]] },
    { column: 0, row: 1, flows: [["", "l1.bandwidth"]] },
    { column: 0, row: 2, flows: [["", "scalar_cache.bandwidth"]] },
    { column: 0, row: 3, flows: [["", "icache.bandwidth"]] },
    {
      column: 1,
      row: 1,
      flows: [
        ["", "l1.l2_bandwidth"],
        ["read", "l1.gl1_read_bandwidth"],
        ["write", "l1.gl1_write_bandwidth"],
      ],
    },
    { column: 1, row: 2, flows: [["", `scalar_cache.${next}_bandwidth`]] },
    { column: 1, row: 3, flows: [["", `icache.${next}_bandwidth`]] },
    { column: l2, row: 1.4, flows: [["read", "fabric.read_bandwidth"]] },
    { column: l2, row: 2.6, flows: [["write", "fabric.write_bandwidth"]] },
  ];
  if (hasMiddleLevel) {
    boxes.push({
      title: "GL1",
      column: 2,
      rows: [1, 4],
      figures: [cache("gl1")[0], ["Busy", "gl1.utilization", percent]],
    });
    links.push({
      column: 2,
      row: 2,
      flows: [
        ["read", "gl1.l2_read_bandwidth"],
        ["write", "gl1.l2_write_bandwidth"],
      ],
    });
  }
  return { boxes, links };
}

/**
 * @param {Box} box
 * @param {number} x
 * @param {Lookup} lookup
 */
function drawBox({ title, rows: [first, end], figures }, x, lookup) {
  const known = figures.filter(([, key]) => lookup(key)?.value != null);
  return svg(
    "g",
    { transform: `translate(${x} ${first * ROW_HEIGHT + 3})` },
    svg("rect", { class: "unit", width: BOX_WIDTH, height: (end - first) * ROW_HEIGHT - 7, rx: 6 }),
    svg("text", { class: "title", x: 10, y: 19 }, title),
    known.length === 0 && svg("text", { x: 10, y: 38 }, "No values"),
    known.flatMap(([label, key, format], at) => [
      svg("text", { x: 10, y: 38 + 17 * at }, label),
      svg(
        "text",
        { class: "value", x: BOX_WIDTH - 10, y: 38 + 17 * at, "text-anchor": "end" },
        lookup(key)?.isImpossible && "⚠ ",
        format(lookup(key)?.value ?? null),
      ),
    ]),
  );
}

/**
 * @param {Link} link
 * @param {number} left
 * @param {number} right
 * @param {Lookup} lookup
 */
function drawLink({ row, flows }, left, right, lookup) {
  const known = flows.flatMap(([label, key]) =>
    [lookup(key)].flatMap((found) => (found?.value != null ? [{ label, ...found }] : [])),
  );
  const [y, x] = [(row + 0.5) * ROW_HEIGHT, (left + right) / 2];
  const used = known[0]?.isImpossible ? null : (known[0]?.peakPct ?? null);
  const texts = known.map(
    ({ label, value, isImpossible }) => `${isImpossible ? "⚠ " : ""}${label} ${bandwidth(value)}`,
  );
  if (used !== null) texts.push(`${percent(used)} of peak`);
  return svg(
    "g",
    "",
    svg("path", {
      class: known.some((it) => it.value) ? "flow" : "flow quiet",
      d: `M${left} ${y}H${right}`,
      "stroke-width": 2 + Math.min(100, used ?? 0) / 8,
    }),
    texts
      .slice(0, 2)
      .map((text, at) =>
        svg(
          "text",
          { class: at ? "" : "value", x, y: at ? y + 22 : y - 12, "text-anchor": "middle" },
          text,
        ),
      ),
  );
}

/** @param {Lookup} lookup */
export function memoryCard(lookup) {
  const hasMiddleLevel = lookup("gl1.hit_rate") !== undefined;
  const { boxes, links } = hierarchy(hasMiddleLevel);
  const keys = [...boxes.flatMap((it) => it.figures), ...links.flatMap((it) => it.flows)];
  if (keys.every(([, key]) => lookup(key)?.value == null))
    return card("Memory hierarchy", hint("The counters for it were not collected."));
  const x = (/** @type {number} */ column) =>
    1 + (column * (WIDTH - BOX_WIDTH - 2)) / (hasMiddleLevel ? 4 : 3);
  return card(
    "Memory hierarchy",
    svg(
      "svg",
      {
        class: "chart memory",
        viewBox: `0 0 ${WIDTH} ${ROWS * ROW_HEIGHT}`,
        role: "group",
        "aria-label": "Memory hierarchy",
      },
      links.map((link) => drawLink(link, x(link.column) + BOX_WIDTH, x(link.column + 1), lookup)),
      boxes.map((box) => drawBox(box, x(box.column), lookup)),
    ),
    hint(
      "Counts are instructions or requests per dispatch. A line is thicker the nearer it is to its peak. What has no value is left out; the tables say why.",
      keys.some(([, key]) => lookup(key)?.isImpossible) && " ⚠ marks what is not reliable.",
    ),
  );
}
