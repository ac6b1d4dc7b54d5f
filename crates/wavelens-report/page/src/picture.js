// One iteration as it ran and as replayed under an edit, on one scale of cycles.

import { lineLabel } from "page/detail.js";
import { h, svg } from "page/dom.js";
import { counted, number, sum } from "page/format.js";
import { report, words } from "page/model.js";
import { link } from "page/place.js";
import { hint, legend } from "page/widgets.js";

/** @import { Lanes, Picture, Segment } from "page/types.js" */

/** The least share of the width with which a segment is a link, and that for a letter of its label. */
const [LINKED, LETTER] = [0.01, 0.015];

/** @type {Record<Picture["extent"], [one: string, many: string]>} */
const EXTENTS = {
  iteration: ["One wave's iteration", "iteration"],
  life: ["One wave from start to end", "wave"],
  part: ["The sampled part of one wave", "part"],
};

const length = (/** @type {Segment} */ { begin, end }) => end - begin;

/**
 * @param {Segment[]} segments
 * @param {number} width In cycles.
 * @param {boolean} isPictured Whether it is the pictured wave, and not another on its SIMD.
 */
function strip(segments, width, isPictured) {
  const boxes = (/** @type {Segment[]} */ some, /** @type {number[]} */ [top, bottom]) =>
    some.map(({ begin, end }) => `M${begin} ${top}H${end}V${bottom}H${begin}z`).join("");
  const paths = [...new Set(segments.map((it) => it.activity))].map((activity) => {
    const own = segments.filter((it) => it.activity === activity);
    return svg("path", {
      d: boxes(own, [0, isPictured ? 22 : 26]),
      style: `fill:var(--${activity})`,
    });
  });
  const changed = segments.filter((it) => isPictured && it.is_changed);
  return svg(
    "svg",
    { viewBox: `0 0 ${width} 26`, preserveAspectRatio: "none", "aria-hidden": "true" },
    paths,
    svg("path", { class: "changed", d: boxes(changed, [23, 26]) }),
  );
}

/**
 * @param {Segment} segment
 * @param {number} width
 * @param {number} kernel
 */
function segmentLink(segment, width, kernel) {
  const { begin, activity, line } = segment;
  const [name, listed] = [words.activities[activity], report.kernels[kernel].listing?.lines[line]];
  return h(
    "a",
    {
      href: listed && link({ view: "code", kernel, line }),
      tabindex: -1,
      "data-activity": activity,
      title: `${name}: ${counted(length(segment), "cycle")}${listed ? `\n${lineLabel(listed)}` : ""}`,
      style: `left:${(100 * begin) / width}%;width:${(100 * length(segment)) / width}%`,
    },
    length(segment) >= LETTER * name.length * width && name,
  );
}

/**
 * @param {string} title
 * @param {Lanes} lanes
 * @param {number} width
 * @param {number} kernel
 */
function side(title, { cycles, slots: [own = [], ...others] }, width, kernel) {
  const wide = own.filter((segment) => length(segment) >= LINKED * width);
  return [
    h("div", "when", title, h("small", "", counted(cycles, "cycle"))),
    h(
      "div",
      { class: "lanes", style: `--others:${others.length}` },
      h(
        "div",
        "pictured",
        strip(own, width, true),
        wide.map((segment) => segmentLink(segment, width, kernel)),
      ),
      others.map((segments) => strip(segments, width, false)),
    ),
  ];
}

/** Each activity with its cycles in the pictured wave, before and after. @param {Picture} picture */
function totals({ ran, replayed }) {
  const drawn = new Set([...ran.slots, ...replayed.slots].flat().map((it) => it.activity));
  return legend(
    [...drawn].sort().map((activity) => {
      const [before, after] = [ran, replayed].map(({ slots: [own = []] }) =>
        number(sum(own.filter((it) => it.activity === activity).map(length))),
      );
      const cycles = before === after ? before : `${before} → ${after}`;
      return [activity, `${words.activities[activity]} ${cycles}`];
    }),
  );
}

/**
 * @param {Picture} picture
 * @param {number} kernel
 */
export function pictureFigure(picture, kernel) {
  const { ran, replayed, extent, chosen_from: count } = picture;
  const [width, [what, noun]] = [Math.max(1, ran.cycles, replayed.cycles), EXTENTS[extent]];
  return h(
    "figure",
    "picture",
    h(
      "div",
      "sides",
      side("As it ran", ran, width, kernel),
      side("As replayed", replayed, width, kernel),
    ),
    totals(picture),
    hint(
      what,
      count > 1 && `, the most typical of the ${counted(count, noun)} that were replayed`,
      ". ",
      replayed.slots.length > 1 && "Under it are the other waves of its SIMD. ",
      ran.slots[0]?.some((it) => it.is_changed) && "The edit changes what is underlined.",
    ),
  );
}
