// The wave timeline of one engine: its layout, and zooming, panning and pointing.

import { lineLabel } from "page/detail.js";
import { fill, h } from "page/dom.js";
import { largest, number, short } from "page/format.js";
import { KINDS } from "page/kinds.js";
import { instructionAt, listedLine } from "page/wave-data.js";
import {
  coloursOf,
  paintAxis,
  paintLane,
  paintOutline,
  paintSeries,
  valueAt,
} from "page/wave-paint.js";

/** @import { Lane, WaveData } from "page/wave-data.js" */
/** @typedef {{top: number, height: number, label: string, lane?: Lane, series?: import("page/wave-data.js").Graph}} Track */

const LABEL_WIDTH = 150;
const AXIS_HEIGHT = 22;
const FEWEST_CYCLES = 24;
const LANE_GAP = 3;
/** A lane has room for the text of its instructions. Lanes that do not fit are scrolled to. */
const [LOWEST_LANE, HIGHEST_LANE] = [15, 44];

/** By key, the factor on the span and the move in spans. */
const MOVES = new Map([
  ["w", [0.5, 0]],
  ["+", [0.5, 0]],
  ["=", [0.5, 0]],
  ["s", [2, 0]],
  ["-", [2, 0]],
  ["a", [1, -0.2]],
  ["ArrowLeft", [1, -0.2]],
  ["d", [1, 0.2]],
  ["ArrowRight", [1, 0.2]],
]);

/**
 * @param {WaveData} data
 * @param {number} room The height at hand.
 */
function layout({ engine, lanes }, room) {
  /** @type {Track[]} */
  const tracks = [];
  let top = 0;
  for (const series of engine.series) {
    const height = lanes.length === 0 ? 120 : tracks.length === 0 ? 34 : 24;
    tracks.push({ top, height, label: series.name, series });
    top += height;
  }
  const height = Math.max(
    LOWEST_LANE,
    Math.min(HIGHEST_LANE, Math.floor((room - top - 24) / lanes.length)),
  );
  lanes.forEach((lane, at) => {
    top += lane.simd === lanes[at - 1]?.simd ? 0 : 5;
    tracks.push({ top, height, label: lane.label, lane });
    top += height;
  });
  return { tracks, height: top };
}

/**
 * @param {[number, number][]} spans
 * @returns {[number, number]}
 */
function union(spans) {
  return spans.reduce(
    ([from, to], [begin, end]) => [Math.min(from, begin), Math.max(to, end)],
    spans[0] ?? [0, 1],
  );
}

export class Timeline {
  /** The engine's line whose executions are marked, or -1. */
  marked = -1;
  /** The executed instruction that is outlined, or -1. */
  chosen = -1;
  /** Whether the next painting scrolls to it. */
  isChosenNew = false;
  /** @type {Track[]} */
  tracks = [];
  frame = 0;

  /**
   * @param {WaveData} data
   * @param {{pick: (instruction: number) => void, moved: () => void}} listeners
   */
  constructor(data, listeners) {
    const { waves, series } = data.engine;
    this.data = data;
    this.listeners = listeners;
    /** @type {[number, number][]} */
    const lives = data.lanes
      .flatMap((lane) => lane.waves)
      .map((it) => [it.begin, it.is_cut ? data.time[it.last] : it.end]);
    this.whole = union([
      ...lives,
      ...series.map(
        (it) => /** @type {[number, number]} */ ([it.begin, it.begin + it.step * it.values.length]),
      ),
    ]);
    /** The cycles in which there are waves to see. */
    this.home = waves.length > 0 ? union(lives) : this.whole;
    this.from = this.home[0];
    this.to = this.home[1];
    this.axis = h("canvas");
    this.canvas = h("canvas", { role: "img", "aria-label": "Waves over time" });
    this.scroller = h("div", "tracks", this.canvas);
    this.tip = h("div", { class: "tip", hidden: true });
    this.element = h(
      "div",
      { class: "timeline", tabindex: 0, "aria-label": "Wave timeline" },
      this.axis,
      this.scroller,
      this.tip,
    );
    this.listen();
    new ResizeObserver(() => this.redraw()).observe(this.scroller);
  }

  get width() {
    return Math.max(1, this.scroller.clientWidth - LABEL_WIDTH);
  }

  /** @param {number} x From the canvas's left edge. */
  cycleAt(x) {
    return this.from + ((x - LABEL_WIDTH) / this.width) * (this.to - this.from);
  }

  /**
   * Shows these cycles, as far as the trace has them.
   * @param {number} from
   * @param {number} to
   */
  showCycles(from, to) {
    const [first, last] = this.whole;
    const span = Math.max(FEWEST_CYCLES, Math.min(to - from, last - first));
    this.from = Math.max(first, Math.min(from, last - span));
    this.to = this.from + span;
    this.redraw();
  }

  /**
   * The same as a move by the reader.
   * @param {number} from
   * @param {number} to
   */
  frameCycles(from, to) {
    this.showCycles(from, to);
    this.listeners.moved();
  }

  /** @param {number} execution Or -1. */
  choose(execution) {
    this.isChosenNew ||= execution !== this.chosen;
    this.chosen = execution;
  }

  /** @param {number} execution */
  laneOf(execution) {
    return this.data.lanes.find((lane) =>
      lane.waves.some(({ first, last }) => first <= execution && execution <= last),
    );
  }

  /** @param {number} execution */
  isInSight(execution) {
    const { time, stall, work } = this.data;
    return (
      time[execution] <= this.to &&
      time[execution] + stall[execution] + work[execution] >= this.from
    );
  }

  /** Moves to an execution, and zooms in far enough to see it. @param {number} execution */
  centre(execution) {
    const { time, stall, work } = this.data;
    const length = stall[execution] + work[execution];
    const half = Math.min((this.to - this.from) / 2, Math.max(600, 2 * length));
    const middle = time[execution] + Math.min(length, half) / 2;
    this.frameCycles(middle - half, middle + half);
  }

  /** @param {string} key */
  onKey(key) {
    const move = MOVES.get(key);
    if (move) this.zoom(move[0], move[1]);
    return move !== undefined;
  }

  /**
   * @param {number} factor
   * @param {number} shift In spans.
   */
  zoom(factor, shift = 0, pivot = (this.from + this.to) / 2) {
    const span = this.to - this.from;
    const scale = Math.max(FEWEST_CYCLES / span, factor);
    const from = pivot - (pivot - this.from) * scale + shift * span;
    this.frameCycles(from, from + span * scale);
  }

  listen() {
    const { canvas } = this;
    /** @type {{x: number, y: number, from: number, hasMoved: boolean} | undefined} */
    let drag;
    canvas.addEventListener(
      "wheel",
      (event) => {
        // Over the labels, the wheel scrolls the lanes.
        if (event.offsetX < LABEL_WIDTH) return;
        event.preventDefault();
        const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : 33;
        const [across, down] = event.shiftKey
          ? [event.deltaX + event.deltaY, 0]
          : [event.deltaX, event.deltaY];
        this.zoom(
          Math.exp((down * unit) / 300),
          (across * unit) / this.width,
          this.cycleAt(event.offsetX),
        );
      },
      { passive: false },
    );
    canvas.addEventListener("pointerdown", (event) => {
      canvas.setPointerCapture(event.pointerId);
      drag = {
        x: event.clientX,
        y: event.clientY + this.scroller.scrollTop,
        from: this.from,
        hasMoved: false,
      };
    });
    canvas.addEventListener("pointermove", (event) => {
      if (!drag) return this.describe(event);
      const span = this.to - this.from;
      const from = drag.from + ((drag.x - event.clientX) / this.width) * span;
      const top = drag.y - event.clientY;
      drag.hasMoved ||= Math.hypot(drag.x - event.clientX, top - this.scroller.scrollTop) > 3;
      if (!drag.hasMoved) return;
      this.scroller.scrollTop = top;
      this.frameCycles(from, from + span);
    });
    canvas.addEventListener("pointerup", (event) => {
      const { instruction } = this.target(event);
      if (drag?.hasMoved === false && instruction !== undefined) this.listeners.pick(instruction);
    });
    canvas.addEventListener("lostpointercapture", () => (drag = undefined));
    canvas.addEventListener("pointerleave", () => (this.tip.hidden = true));
  }

  /** What the pointer is on. @param {MouseEvent} event */
  target({ offsetX, offsetY }) {
    const cycle = this.cycleAt(offsetX);
    const track =
      offsetX < LABEL_WIDTH
        ? undefined
        : this.tracks.find((it) => offsetY >= it.top && offsetY < it.top + it.height);
    const wave = track?.lane?.waves.find((it) => it.begin <= cycle && cycle <= it.end);
    const isPastCut = wave?.is_cut && cycle > this.data.time[wave.last];
    return {
      cycle,
      track,
      wave,
      instruction: wave && !isPastCut ? instructionAt(this.data, wave, cycle) : undefined,
    };
  }

  /** @param {MouseEvent} event */
  describe(event) {
    const [{ cycle, track, wave, instruction: at }, { data, tip }] = [this.target(event), this];
    const line = at === undefined ? undefined : listedLine(data, at);
    const texts = track?.series
      ? [
          `${track.label}: ${number(valueAt(track.series, cycle))}`,
          `At cycle ${number(Math.floor(cycle))}${track === this.tracks[0] ? "" : `, ${track.series.remark ?? "for each sample and CU"}`}`,
        ]
      : wave && [
          at === undefined
            ? "The rest of this wave is not in the page"
            : line
              ? lineLabel(line)
              : KINDS[data.kind[at]][1],
          at !== undefined &&
            `At cycle ${number(data.time[at])}: stalled ${number(data.stall[at])}, then ran ${number(data.work[at])}`,
          `Wave on ${data.engine.unit} ${wave.cu}, ${track?.label}: ${number(wave.end - wave.begin)} cycles`,
        ];
    tip.hidden = !texts;
    fill(
      tip,
      texts?.map((text) => text && h("div", "", text)),
    );
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 8))}px`;
    tip.style.top = `${event.clientY + 16}px`;
  }

  redraw() {
    cancelAnimationFrame(this.frame);
    this.frame = requestAnimationFrame(() => this.element.isConnected && this.paint());
  }

  /**
   * @param {HTMLCanvasElement} canvas
   * @param {number} height
   * @param {Track[]} tracks
   */
  paintTracks(canvas, height, tracks) {
    const { width, from, to } = this;
    [canvas.width, canvas.height] = [
      (LABEL_WIDTH + width) * devicePixelRatio,
      height * devicePixelRatio,
    ];
    canvas.style.cssText = `width:${LABEL_WIDTH + width}px;height:${height}px`;
    const [pen, colours] = [canvas.getContext("2d"), coloursOf(canvas)];
    if (!pen) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `10px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    const scene = { pen, width, from, scale: width / (to - from), colours };
    const chosenLane = this.laneOf(this.chosen);
    for (const { top, height, label, lane, series } of tracks) {
      const isChosen = lane !== undefined && lane === chosenLane;
      pen.fillStyle = colours.selected;
      if (isChosen) pen.fillRect(0, top, LABEL_WIDTH, height - LANE_GAP + 1);
      pen.fillStyle = isChosen ? colours.ink : colours.muted;
      pen.fillText(
        label,
        10,
        top + (series ? height / 2 - 5 : (height - LANE_GAP) / 2 + 1),
        LABEL_WIDTH - 16,
      );
      if (series)
        pen.fillText(
          `peak ${short(largest(series.values.map((it) => it ?? 0)))}`,
          10,
          top + height / 2 + 6,
        );
      pen.save();
      pen.translate(LABEL_WIDTH, top);
      pen.beginPath();
      pen.rect(0, 0, width, height);
      pen.clip();
      if (lane) paintLane(scene, this.data, lane, height - LANE_GAP, this.marked);
      else if (series) paintSeries(scene, series, height);
      else paintAxis(scene, height);
      if (isChosen) paintOutline(scene, this.data, this.chosen, height - LANE_GAP);
      pen.restore();
    }
  }

  paint() {
    const chosenLane = this.laneOf(this.chosen);
    const { tracks, height } = layout(this.data, this.scroller.clientHeight);
    this.tracks = tracks;
    this.paintTracks(this.axis, AXIS_HEIGHT, [{ top: 0, height: AXIS_HEIGHT, label: "Cycle" }]);
    this.paintTracks(this.canvas, height, tracks);
    const track = tracks.find(({ lane }) => lane && lane === chosenLane);
    if (track && this.isChosenNew) {
      const { scrollTop, clientHeight } = this.scroller;
      const lowest = track.top + track.height - clientHeight;
      this.scroller.scrollTop = Math.min(track.top, Math.max(scrollTop, lowest));
    }
    this.isChosenNew = false;
    this.element.dataset.cycles = String(Math.round(this.to - this.from));
  }
}
