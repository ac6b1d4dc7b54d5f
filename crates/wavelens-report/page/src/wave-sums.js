// Graphs that add up the waves in the page: the bytes that they have in flight, and their use of pipes.

import { largest } from "page/format.js";
import { kindIndex } from "page/kinds.js";
import { report } from "page/model.js";

/** @import { Wave, WaveData } from "page/wave-data.js" */

const MOST_BINS = 32768;
const VECTOR = kindIndex("valu");

/** A quantity over time, as its mean in each bin. */
class Levels {
  /**
   * @param {number} begin
   * @param {number} end
   */
  constructor(begin, end) {
    this.begin = begin;
    this.step = Math.max(4, Math.ceil((end - begin) / MOST_BINS));
    this.means = new Float64Array(Math.ceil((end - begin) / this.step));
  }

  /**
   * @param {number} from
   * @param {number} to
   * @param {number} height
   */
  raise(from, to, height) {
    const [left, right] = [(from - this.begin) / this.step, (to - this.begin) / this.step];
    const end = height > 0 ? Math.min(right, this.means.length) : 0;
    for (let bin = Math.max(0, Math.floor(left)); bin < end; bin++)
      this.means[bin] += height * (Math.min(right, bin + 1) - Math.max(left, bin));
  }
}

/**
 * A load is in flight from its issue to the end of the wait that covers it.
 * @param {WaveData} data
 * @param {Wave} wave
 * @param {(import("page/types.js").FlightChange | undefined)[]} changes By line of the engine.
 * @param {Levels} levels
 */
function addFlight({ time, stall, work, line }, wave, changes, levels) {
  /** @type {number[]} */
  const outstanding = [];
  let [bytes, since] = [0, wave.begin];
  for (let at = wave.first; at <= wave.last; at++) {
    const change = changes[line[at]];
    if (!change) continue;
    const now = time[at] + stall[at] + (change.adds_bytes === null ? work[at] : 0);
    levels.raise(since, now, bytes);
    since = now;
    if (change.adds_bytes !== null) outstanding.push(change.adds_bytes);
    bytes += change.adds_bytes ?? 0;
    while (outstanding.length > change.leaves) bytes -= outstanding.shift() ?? 0;
  }
  levels.raise(since, time[wave.last] + stall[wave.last] + work[wave.last], bytes);
}

/**
 * Only those that are not zero throughout, and none without code.
 * @param {WaveData} data
 * @returns {import("page/wave-data.js").Graph[]}
 */
export function waveSums(data) {
  const { engine, lanes, time, stall, work, line, kind } = data;
  if (!engine.lines.some(Boolean)) return [];
  const waves = lanes.flatMap((lane) => lane.waves);
  const begin = waves.reduce((first, wave) => Math.min(first, wave.begin), Infinity);
  const end = begin + largest(waves.map((it) => (it.is_cut ? time[it.last] : it.end) - begin));
  const [flight, matrix, vector] = [1, 2, 3].map(() => new Levels(begin, end));
  const traced = engine.lines.map((it) => it && report.kernels[it.kernel].traced);
  const changes = engine.lines.map((it, at) => traced[at]?.flight[it?.line ?? -1]);
  const holds = engine.lines.map((it, at) => traced[at]?.matrix_cycles[it?.line ?? -1]);
  const simds = new Set(lanes.map((lane) => lane.simd)).size;
  waves.forEach((wave) => addFlight(data, wave, changes, flight));
  for (let at = 0; at < time.length; at++) {
    const [issue, hold] = [time[at] + stall[at], holds[line[at]]];
    if (hold) matrix.raise(issue, issue + hold, 100 / simds);
    else if (kind[at] === VECTOR) vector.raise(issue, issue + work[at], 100 / simds);
  }

  const isPart = waves.length < engine.traced_waves || waves.some((wave) => wave.is_cut);
  const ofPipe = `in percent of the time of ${simds > 1 ? `${simds} SIMDs` : "the SIMD"}`;
  /** @type {[name: string, remark: string, levels: Levels, colour: string, most: number][]} */
  const graphs = [
    ["Bytes in flight", "loaded and not yet waited for", flight, "vector_memory", Infinity],
    ["Matrix pipe %", ofPipe, matrix, "matrix", 100],
    ["Vector pipe %", ofPipe, vector, "valu", 100],
  ];
  return graphs
    .filter(([, , { means }]) => means.some(Boolean))
    .map(([name, remark, { step, means }, colour, most]) => ({
      name: isPart ? `${name}, waves shown` : name,
      remark,
      colour,
      begin,
      step,
      values: Array.from(means, (mean) => Math.min(most, mean)),
    }));
}
