// The executed instructions of one engine, unpacked into columns.

import { sum } from "page/format.js";
import { CATEGORY_KINDS, kindIndex } from "page/kinds.js";
import { report } from "page/model.js";
import { unpack } from "page/unpack.js";
import { waveSums } from "page/wave-sums.js";

/**
 * @typedef {import("page/types.js").Wave & {first: number, last: number}} Wave Its instructions are `first` to `last`.
 * @typedef {{label: string, simd: number, waves: Wave[]}} Lane One wave slot.
 * @typedef {import("page/types.js").Series & {remark?: string, colour?: string}} Graph
 * @typedef {object} WaveData
 * @property {Omit<import("page/types.js").Engine, "series"> & {series: Graph[]}} engine
 * @property {Lane[]} lanes
 * @property {Float64Array} time When each instruction first tried to issue.
 * @property {Int32Array} stall
 * @property {Int32Array} work The rest of its duration.
 * @property {Int32Array} line An index into the engine's lines, or -1.
 * @property {Uint8Array} kind An index into `KINDS`.
 */

/**
 * Reads `count` zigzag LEB128 numbers for each of five columns.
 * @param {Uint8Array} bytes
 * @param {number} count
 */
function columns(bytes, count) {
  const [gap, stall, work, category, line] = [
    new Float64Array(count),
    ...[1, 2, 3, 4].map(() => new Int32Array(count)),
  ];
  let at = 0;
  for (const column of [gap, stall, work, category, line]) {
    for (let row = 0; row < count; row++) {
      let number = bytes[at] & 127;
      for (let scale = 128; bytes[at++] > 127; scale *= 128) number += (bytes[at] & 127) * scale;
      column[row] = number % 2 ? -(number + 1) / 2 : number / 2;
    }
  }
  return /** @type {[Float64Array, Int32Array, Int32Array, Int32Array, Int32Array]} */ ([
    gap,
    stall,
    work,
    category,
    line,
  ]);
}

/** @param {Wave[]} waves */
function lanesOf(waves) {
  /** @type {Map<number, Lane>} */
  const lanes = new Map();
  for (const wave of waves) {
    const { cu, simd, slot: index } = wave;
    const key = (cu << 16) | (simd << 8) | index;
    const lane = lanes.get(key) ?? {
      label: `SIMD ${simd} · slot ${index}`,
      simd: key >> 8,
      waves: [],
    };
    lane.waves.push(wave);
    lanes.set(key, lane);
  }
  return [...lanes].sort(([a], [b]) => a - b).map(([, lane]) => lane);
}

/**
 * A counter's sample is timed at the end of its period, so it also stands for the empty bins before it.
 * @param {import("page/types.js").Series} series
 */
function overPeriods(series) {
  const sampled = [...series.values.keys()].filter((at) => series.values[at] !== null);
  const gaps = sampled
    .slice(1)
    .map((at, before) => at - sampled[before])
    .sort((a, b) => a - b);
  const [period, values] = [gaps[gaps.length >> 1] ?? 1, [...series.values]];
  // It reaches one bin further than the usual gap, because bins round gaps both ways.
  sampled.forEach((at, place) =>
    values.fill(values[at], Math.max((sampled[place - 1] ?? -1) + 1, at - period), at),
  );
  return { ...series, values };
}

/**
 * @param {number} number
 * @returns {Promise<WaveData>}
 */
export async function loadWaves(number) {
  const engine = {
    ...report.engines[number],
    series: report.engines[number].series.map(overPeriods),
  };
  const count = sum(engine.waves.map((wave) => wave.instructions));
  const [time, stall, work, category, line] = columns(await unpack(`waves-${number}`), count);
  const kinds = engine.lines.map(
    (place) =>
      place && kindIndex(report.kernels[place.kernel].listing?.lines[place.line].kind ?? ""),
  );
  const kind = new Uint8Array(count);
  let at = 0;
  const waves = engine.waves.map((wave) => {
    const first = at;
    for (let [clock, previous] = [wave.begin, 0]; at < first + wave.instructions; at++) {
      time[at] += clock;
      clock = time[at] + stall[at] + work[at];
      previous = line[at] += previous;
      kind[at] = (previous < 0 ? null : kinds[previous]) ?? CATEGORY_KINDS[category[at]];
    }
    return { ...wave, first, last: at - 1 };
  });
  const data = { engine, lanes: lanesOf(waves), time, stall, work, line, kind };
  engine.series.splice(1, 0, ...waveSums(data));
  return data;
}

/**
 * The last instruction of `wave` to start by `cycle`, or else its first.
 * @param {WaveData} data
 * @param {Wave} wave
 * @param {number} cycle
 */
export function instructionAt({ time }, wave, cycle) {
  let [low, high] = [wave.first, wave.last];
  while (low < high) {
    const middle = (low + high + 1) >> 1;
    if (time[middle] <= cycle) low = middle;
    else high = middle - 1;
  }
  return low;
}

/**
 * The listing's line of an executed instruction.
 * @param {WaveData} data
 * @param {number} at
 */
export function listedLine({ engine, line }, at) {
  const place = engine.lines[line[at]];
  return place ? report.kernels[place.kernel].listing?.lines[place.line] : undefined;
}
