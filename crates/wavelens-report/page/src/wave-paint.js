// Paints the wave timeline's axis, graphs and lanes.

import { largest, number } from "page/format.js";
import { KINDS } from "page/kinds.js";
import { instructionAt, listedLine } from "page/wave-data.js";

/** @import { Graph, Lane, WaveData } from "page/wave-data.js" */

/**
 * @typedef {object} Scene
 * @property {CanvasRenderingContext2D} pen Its origin is the top left of the row.
 * @property {number} width
 * @property {number} from The cycle at the left edge.
 * @property {number} scale Pixels for each cycle.
 * @property {Record<string, string>} colours
 */

/** A stall has its instruction's colour, but this faint. */
const STALL_ALPHA = 0.3;
/** With less room for each instruction, a pixel shows the mix of kinds instead. */
const PIXELS_PER_INSTRUCTION = 2.5;
const CHARACTER_WIDTH = 6.1;

/** The theme's colours as a canvas needs them. @param {HTMLElement} probe */
export function coloursOf(probe) {
  const names = [
    ...KINDS.map(([name]) => name),
    "ink",
    "muted",
    "rule",
    "accent",
    "well",
    "selected",
  ];
  return Object.fromEntries(
    names.map((name) => {
      probe.style.color = `var(--${name})`;
      return [name, getComputedStyle(probe).color];
    }),
  );
}

/**
 * @param {Scene} scene
 * @param {number} height
 */
export function paintAxis({ pen, width, from, scale, colours }, height) {
  const least = Math.max(1, 110 / scale);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  for (let tick = Math.ceil(from / step); (tick * step - from) * scale < width; tick++) {
    const x = Math.round((tick * step - from) * scale);
    pen.fillStyle = colours.muted;
    pen.fillRect(x, height - 12, 1, 12);
    pen.fillText(number(tick * step || 0), x + 4, height / 2);
  }
}

/**
 * @param {Graph} series
 * @param {number} cycle
 */
export const valueAt = ({ begin, step, values }, cycle) =>
  values[Math.floor((cycle - begin) / step)];

/**
 * @param {Scene} scene
 * @param {Graph} series
 * @param {number} height
 */
export function paintSeries({ pen, width, from, scale, colours }, series, height) {
  const peak = largest(series.values.map((value) => value ?? 0)) || 1;
  const bins = Math.max(1, Math.round(1 / scale / series.step));
  pen.fillStyle = colours[series.colour ?? "accent"];
  pen.globalAlpha = 0.55;
  for (let x = 0; x < width; x++) {
    let total = 0;
    for (let bin = 0; bin < Math.min(bins, 64); bin++)
      total += valueAt(series, from + x / scale + bin * series.step) ?? 0;
    const bar = ((height - 4) * total) / Math.min(bins, 64) / peak;
    pen.fillRect(x, height - 1 - bar, 1, bar);
  }
  pen.globalAlpha = 1;
  pen.fillStyle = colours.rule;
  pen.fillRect(0, height - 1, width, 1);
}

/**
 * @param {Scene} scene
 * @param {WaveData} data
 * @param {[number, number][]} ranges
 * @param {number} height
 */
function paintSingly({ pen, from, scale, width, colours }, data, ranges, height) {
  for (const [first, last] of ranges) {
    for (let at = first; at <= last; at++) {
      const x = (data.time[at] - from) * scale;
      const [stall, work] = [data.stall[at] * scale, data.work[at] * scale];
      pen.fillStyle = colours[KINDS[data.kind[at]][0]];
      pen.globalAlpha = STALL_ALPHA;
      const [left, right] = [Math.max(x, 0), Math.min(x + stall, width)];
      if (right > left) pen.fillRect(left, 0, right - left, height);
      pen.globalAlpha = 1;
      pen.fillRect(x + stall, 0, work > 4 ? work - 1 : Math.max(work, 0.75), height);
      const room = Math.floor((Math.min(x + stall + work, width) - left - 4) / CHARACTER_WIDTH);
      const text = room >= 5 && height >= 11 && listedLine(data, at)?.text;
      if (!text) continue;
      const isDark = KINDS[data.kind[at]][0] === "matrix";
      pen.fillStyle = right - left > work ? colours.ink : isDark ? "#fff" : "#000";
      pen.fillText(text.slice(0, room), left + 2, height / 2 + 0.5);
    }
  }
}

/**
 * For each pixel, the share of its cycles by kind: first working, then stalled.
 * @param {Scene} scene
 * @param {WaveData} data
 * @param {[number, number][]} ranges
 */
function mixes({ from, scale, width }, { time, stall, work, kind }, ranges) {
  const classes = 2 * KINDS.length;
  const shares = new Float32Array(width * classes);
  const add = (
    /** @type {number} */ left,
    /** @type {number} */ right,
    /** @type {number} */ kindClass,
  ) => {
    for (let x = Math.max(0, Math.floor(left)); x < right && x < width; x++) {
      shares[x * classes + kindClass] += Math.min(right, x + 1) - Math.max(left, x);
    }
  };
  for (const [first, last] of ranges) {
    for (let at = first; at <= last; at++) {
      const issue = (time[at] + stall[at] - from) * scale;
      if (stall[at] > 0) add(issue - stall[at] * scale, issue, KINDS.length + kind[at]);
      add(issue, issue + work[at] * scale, kind[at]);
    }
  }
  return shares;
}

/**
 * @param {Scene} scene
 * @param {WaveData} data
 * @param {[number, number][]} ranges
 * @param {number} height
 */
function paintMixed(scene, data, ranges, height) {
  const { pen, width, colours } = scene;
  const [shares, image] = [mixes(scene, data, ranges), new ImageData(width, height)];
  const rgb = KINDS.map(([name]) => colours[name].match(/\d+/g)?.map(Number) ?? []);
  const palette = [255, 255 * STALL_ALPHA].flatMap((alpha) =>
    rgb.map(([r, g, b]) => [r, g, b, alpha]),
  );
  const [inks, pixels] = [
    new Uint32Array(Uint8Array.from(palette.flat()).buffer),
    new Uint32Array(image.data.buffer),
  ];
  for (let x = 0; x < width; x++) {
    // Each column rounds differently, so that a kind with less than a pixel still shows in some.
    let [filled, level] = [0, (x * 0.618) % 1];
    for (let kindClass = 0; kindClass < inks.length; kindClass++) {
      level += shares[x * inks.length + kindClass] * height;
      for (; filled + 1 <= level && filled < height; filled++)
        pixels[(height - 1 - filled) * width + x] = inks[kindClass];
    }
  }
  const strip = new OffscreenCanvas(width, height);
  strip.getContext("2d")?.putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(strip, 0, 0);
}

/**
 * @param {Scene} scene
 * @param {WaveData} data
 * @param {Lane} lane
 * @param {number} height
 * @param {number} marked The engine's line whose executions to mark, if not negative.
 */
export function paintLane(scene, data, lane, height, marked) {
  const { pen, from, scale, width, colours } = scene;
  const to = from + width / scale;
  const waves = lane.waves.filter((wave) => wave.end >= from && wave.begin <= to);
  const x = (/** @type {number} */ cycle) =>
    Math.max(-2, Math.min(width + 2, (cycle - from) * scale));
  pen.fillStyle = colours.well;
  for (const wave of waves) pen.fillRect(x(wave.begin), 0, x(wave.end) - x(wave.begin), height);

  /** @type {[number, number][]} */
  const ranges = waves.map((wave) => [
    instructionAt(data, wave, from),
    instructionAt(data, wave, to),
  ]);
  const count = ranges.reduce((total, [first, last]) => total + last - first + 1, 0);
  (count * PIXELS_PER_INSTRUCTION < width ? paintSingly : paintMixed)(scene, data, ranges, height);

  pen.fillStyle = colours.ink;
  let done = -Infinity;
  for (const [first, last] of marked < 0 ? [] : ranges) {
    for (let at = first; at <= last; at++) {
      if (data.line[at] !== marked) continue;
      const [left, right] = [x(data.time[at]), x(data.time[at] + data.stall[at] + data.work[at])];
      if (right > done + 1)
        pen.fillRect(left, height, Math.max(1, right - left), height < 10 ? 1 : 2);
      done = Math.max(done, right > done + 1 ? right : done);
    }
  }
}

/**
 * A frame around one executed instruction.
 * @param {Scene} scene
 * @param {WaveData} data
 * @param {number} at
 * @param {number} height
 */
export function paintOutline(
  { pen, from, scale, width, colours },
  { time, stall, work },
  at,
  height,
) {
  const x = (/** @type {number} */ cycle) =>
    Math.max(-9, Math.min(width + 9, (cycle - from) * scale));
  const [left, right] = [x(time[at]) - 2, x(time[at] + stall[at] + work[at]) + 2];
  [pen.strokeStyle, pen.lineWidth] = [colours.ink, 2];
  pen.strokeRect(left, 1, right - left, height);
}
