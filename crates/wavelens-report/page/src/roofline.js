// A roofline with dots on it, and that of a workload with its kernels.

import { fill, h, svg } from "page/dom.js";
import { bandwidth, counted, number, percent, short } from "page/format.js";
import { report, words } from "page/model.js";
import { following, go, link, nudge } from "page/place.js";
import { card, chooser, hint } from "page/widgets.js";

/** @import { Ceiling } from "page/types.js" */
/** @typedef {Pick<Ceiling, "name" | "is_measured"> & {peak: number}} Roof In GB/s or GFLOP/s. */

/**
 * @typedef {object} Dot
 * @property {string} name
 * @property {number} x In FLOPs per byte.
 * @property {number} y In GFLOP/s.
 * @property {?number} ofRoof In percent.
 * @property {?number} timePct Sets its size.
 * @property {import("page/place.js").Place} place Where a click on it leads.
 * @property {boolean} isCurrent
 */

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [600, 400, 52, 590, 10, 360];
const LABEL_HEIGHT = 12;
/** A click means each dot whose middle is this near, in the chart's units. */
const REACH = 10;

/**
 * A logarithmic axis over whole decades.
 * @param {number[]} values
 * @param {number} start
 * @param {number} end
 */
function logScale(values, start, end) {
  const logs = values.map(Math.log10);
  const low = Math.floor(logs.reduce((a, b) => Math.min(a, b)) - 0.1);
  const high = Math.ceil(logs.reduce((a, b) => Math.max(a, b)) + 0.1);
  const every = Math.ceil((high - low) / 8);
  const ticks = Array.from(
    { length: Math.floor((high - low) / every) + 1 },
    (_, at) => 10 ** (low + at * every),
  );
  const at = (/** @type {number} */ value) =>
    start + ((Math.log10(value) - low) / (high - low)) * (end - start);
  return { at, ticks, low: 10 ** low, high: 10 ** high };
}

/** @typedef {ReturnType<typeof logScale>} Scale */

/**
 * @param {Scale} x
 * @param {Scale} y
 */
function grid(x, y) {
  return [
    ...x.ticks.flatMap((tick) => [
      svg("path", { class: "grid", d: `M${x.at(tick)} ${TOP}V${BOTTOM}` }),
      svg(
        "text",
        { x: x.at(tick), y: BOTTOM + 15, "text-anchor": tick === x.high ? "end" : "middle" },
        short(tick),
      ),
    ]),
    ...y.ticks.flatMap((tick) => [
      svg("path", { class: "grid", d: `M${LEFT} ${y.at(tick)}H${RIGHT}` }),
      svg("text", { x: LEFT - 6, y: y.at(tick) + 4, "text-anchor": "end" }, short(tick)),
    ]),
    svg(
      "text",
      { x: (LEFT + RIGHT) / 2, y: HEIGHT - 6, "text-anchor": "middle" },
      "FLOPs per byte",
    ),
    svg(
      "text",
      { transform: `translate(11 ${BOTTOM / 2}) rotate(-90)`, "text-anchor": "middle" },
      "GFLOP/s",
    ),
  ];
}

/**
 * @param {Roof[]} slopes
 * @param {Roof[]} flats Highest first.
 * @param {Set<unknown>} strong The names to stress.
 * @param {Scale} x
 * @param {Scale} y
 */
function roofs(slopes, flats, strong, x, y) {
  const style = (/** @type {Roof} */ roof) =>
    `roof ${strong.has(roof.name) ? "strong" : ""} ${roof.is_measured ? "" : "computed"}`;
  const steepest = Math.max(...slopes.map((roof) => roof.peak));
  const sloped = slopes.map((roof) => {
    const [from, to] = [
      Math.max(x.low, y.low / roof.peak),
      Math.min(x.high, flats[0].peak / roof.peak),
    ];
    const [x1, y1, x2, y2] = [x.at(from), y.at(from * roof.peak), x.at(to), y.at(to * roof.peak)];
    const turn = `translate(${x1} ${y1}) rotate(${(Math.atan2(y2 - y1, x2 - x1) * 180) / Math.PI})`;
    return svg(
      "g",
      style(roof),
      svg("line", { x1, y1, x2, y2 }),
      svg(
        "text",
        { transform: turn, x: 14 + 95 * (slopes.indexOf(roof) % 2), y: -6 },
        `${roof.name} ${bandwidth(roof.peak)}`,
      ),
    );
  });
  // Where labels would overlap, the one that matters more is kept.
  const rank = (/** @type {Roof} */ roof) =>
    4 * Number(strong.has(roof.name)) +
    2 * Number(roof.is_measured) +
    Number(roof.name.endsWith("F32"));
  /** @type {number[]} */
  const labelled = [];
  const level = flats
    .toSorted((a, b) => rank(b) - rank(a))
    .map((roof) => {
      const [top, label] = [y.at(roof.peak), `${roof.name} ${number(roof.peak / 1000)} TFLOP/s`];
      const hasRoom =
        labelled.every((other) => Math.abs(other - top) >= LABEL_HEIGHT) && labelled.push(top);
      return svg(
        "g",
        style(roof),
        svg("title", "", label),
        svg("line", {
          x1: x.at(Math.max(x.low, roof.peak / steepest)),
          y1: top,
          x2: RIGHT,
          y2: top,
        }),
        !!hasRoom && svg("text", { x: RIGHT - 4, y: top - 3, "text-anchor": "end" }, label),
      );
    });
  return [...sloped, ...level.reverse()];
}

/** @param {Dot} dot */
const figures = ({ x, y, ofRoof }) =>
  `${number(y)} GFLOP/s at ${number(x)} FLOPs per byte: ${percent(ofRoof)} of this roof`;

/**
 * @param {Dot} dot
 * @param {Scale} x
 * @param {Scale} y
 */
function mark(dot, x, y) {
  return svg(
    "circle",
    {
      class: dot.isCurrent ? "dot current" : "dot",
      cx: x.at(dot.x),
      cy: y.at(dot.y),
      r: (dot.isCurrent ? 5.5 : 3.5) + Math.sqrt(dot.timePct ?? 0) / 2,
    },
    svg("title", "", `${dot.name}\n${figures(dot)}`),
  );
}

/**
 * The chart, and under it the place to choose among dots that cover each other.
 * @param {Dot[]} dots
 * @param {Roof[]} slopes
 * @param {Roof[]} flats Highest first.
 * @param {unknown[]} strong The names of the roofs to stress.
 */
export function roofline(dots, slopes, flats, strong) {
  const ridges = slopes.map((roof) => flats[0].peak / roof.peak);
  const x = logScale(
    [0.5, ...ridges.map((ridge) => 3 * ridge), ...dots.map((dot) => dot.x)],
    LEFT,
    RIGHT,
  );
  const y = logScale(
    [flats[0].peak, ...slopes.map((roof) => roof.peak / 2), ...dots.map((dot) => dot.y)],
    BOTTOM,
    TOP,
  );
  const chart = svg(
    "svg",
    {
      class: "chart roofline",
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
      role: "img",
      "aria-label": "Roofline",
    },
    grid(x, y),
    roofs(slopes, flats, new Set(strong), x, y),
    dots
      .toSorted((a, b) => Number(a.isCurrent) - Number(b.isCurrent))
      .map((dot) => mark(dot, x, y)),
  );
  const choices = h("div", "choices");
  chart.addEventListener("click", ({ clientX, clientY }) => {
    const point = new DOMPoint(clientX, clientY).matrixTransform(chart.getScreenCTM()?.inverse());
    const distance = (/** @type {Dot} */ dot) =>
      Math.hypot(x.at(dot.x) - point.x, y.at(dot.y) - point.y);
    const near = dots
      .filter((dot) => distance(dot) <= REACH)
      .sort((a, b) => distance(a) - distance(b));
    if (near.length === 1) return go(near[0].place);
    const choice = (/** @type {Dot} */ dot) =>
      h(
        "a",
        { href: link(dot.place) },
        dot.name,
        h("small", "", `${number(dot.y)} GFLOP/s, ${percent(dot.ofRoof)} of this roof`),
      );
    fill(
      choices,
      near.length > 0 && hint(`${counted(near.length, "dot")} are here:`),
      near.map(choice),
    );
    choices.style.left = `${Math.min(25, (100 * point.x) / WIDTH)}%`;
    choices.style.top = `calc(${(100 * point.y) / HEIGHT}% + 12px)`;
  });
  choices.addEventListener("click", () => fill(choices));
  return h("div", "plot", chart, choices);
}

/**
 * @param {number} workload
 * @param {number} current
 * @param {string} level
 * @param {Roof[]} slopes
 * @param {Roof[]} flats
 */
function kernelsAt(workload, current, level, slopes, flats) {
  const own = [...report.kernels.entries()].filter(
    ([, kernel]) => kernel.counters?.workload === workload,
  );
  const dots = own.flatMap(([kernel, { counters }]) => {
    const point = counters?.roofline?.points.find((it) => it.level === level);
    const [x, y] = [point?.flops_per_byte, counters?.roofline?.gflops];
    if (!counters || !point || !x || !y) return [];
    const [name, ofRoof, timePct] = [
      words.kernels[kernel],
      point.percent_of_roof,
      counters.time_pct,
    ];
    const place = { view: "counters", kernel };
    return [{ name, x, y, ofRoof, timePct, place, isCurrent: kernel === current }];
  });
  const placed = dots.find((dot) => dot.isCurrent);
  const ceiling = report.kernels[current].counters?.roofline?.compute_ceiling;
  if (dots.length === 0)
    return [hint(`No kernel has a usable count of both FLOPs and traffic at ${level}.`)];
  return [
    roofline(dots, slopes, flats, [level, ceiling]),
    placed && h("p", "", `This kernel: ${figures(placed)}.`),
    hint(
      dots.length < own.length &&
        `${counted(own.length - dots.length, "kernel")} had no usable count of FLOPs or traffic here${placed ? "" : ", this one included"}. `,
      "Larger dots take more time. Solid roofs were measured; dashed ones follow from the clock.",
    ),
  ];
}

/**
 * @param {number} workload
 * @param {number} current
 */
export function rooflineCard(workload, current) {
  const known = /** @type {(Ceiling & Roof)[]} */ (
    report.workloads[workload].ceilings.filter((ceiling) => ceiling.peak)
  );
  const slopes = known.filter((roof) => roof.resource === "memory");
  const flats = known.filter((roof) => roof.resource !== "memory").sort((a, b) => b.peak - a.peak);
  if (slopes.length === 0 || flats.length === 0)
    return card("Roofline", hint("This GPU's peaks are not known."));
  const levels = slopes.map((roof) => roof.name);
  const picker = chooser("Level of memory", levels, 0, (at) => nudge({ level: levels[at] }));
  const holder = h("div");
  let shown = "";
  following(holder, (place) => {
    const level = [place.level, "HBM"].find((it) => it && levels.includes(it)) ?? levels[0];
    picker.selectedIndex = levels.indexOf(level);
    if (level !== shown) fill(holder, kernelsAt(workload, current, (shown = level), slopes, flats));
  });
  return card("Roofline", h("label", "corner", "Bytes at ", picker), holder);
}
