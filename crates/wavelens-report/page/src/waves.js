// The wave timeline over the listing. Selecting an instruction in one marks it in the other.

import { detail } from "page/detail.js";
import { fill, h } from "page/dom.js";
import { executionWords, nextExecution } from "page/executions.js";
import { counted, number } from "page/format.js";
import { KINDS } from "page/kinds.js";
import { ListingPane } from "page/listing.js";
import { report } from "page/model.js";
import { panes } from "page/panes.js";
import { go, here, nudge, remember } from "page/place.js";
import { Timeline } from "page/timeline.js";
import { loadWaves } from "page/wave-data.js";
import { button, chooser, legend, otherKernels } from "page/widgets.js";

/** @import { Place, View } from "page/place.js" */

/**
 * Centres the next execution of the selected instruction, or the one before.
 * @param {Timeline} timeline
 * @param {1 | -1} direction
 */
function visit(timeline, direction) {
  const execution = nextExecution(timeline, direction);
  if (execution !== undefined) timeline.centre(execution);
  nudge({ execution });
}

/** @param {Timeline} timeline */
function controls(timeline) {
  const { waves, traced_waves: traced } = timeline.data.engine;
  const isCut = waves.some((wave) => wave.is_cut);
  const isPart = waves.length < traced || isCut;
  return [
    h(
      "span",
      isPart ? "warning" : "hint",
      isPart
        ? `${number(waves.length)} of ${counted(traced, "wave")}${isCut ? ", some cut short" : ""}`
        : counted(traced, "traced wave"),
    ),
    h("span", "hint grow", "Zoom: wheel, W, S. Pan and scroll: drag."),
    button("+", () => timeline.zoom(0.5), "Zoom in"),
    button("−", () => timeline.zoom(2), "Zoom out"),
    button("Fit waves", () => timeline.frameCycles(...timeline.home)),
    button("Whole trace", () => timeline.frameCycles(...timeline.whole)),
    button("‹", () => visit(timeline, -1), "Previous execution of the selected instruction (p)"),
    button("›", () => visit(timeline, 1), "Next execution of the selected instruction (n)"),
  ];
}

/**
 * @param {number} kernel
 * @returns {View}
 */
export function wavesView(kernel) {
  const { listing } = report.kernels.at(kernel) ?? {};
  const own = [...report.engines.keys()].filter(
    (at) => report.engines[at].kernels.includes(kernel) || report.engines[at].kernels.length === 0,
  );
  if (own.length === 0)
    return otherKernels("This kernel has no waves in the page.", "waves", (at) =>
      report.engines.some((engine) => engine.kernels.includes(at)),
    );

  const [top, facts, status] = [
    h("section", "pane"),
    h("section", "pane detail"),
    h("span", "hint status"),
  ];
  const instructions = listing && new ListingPane(listing);
  /** @type {Timeline | undefined} */
  let timeline;
  /** @type {{engine: number, loading: Promise<Timeline>} | undefined} */
  let opened;

  /** @param {number} engine */
  async function open(engine) {
    const data = await loadWaves(engine);
    // Naming the engine for the first time must not drop the chosen execution.
    const span = () => ({
      engine,
      execution: here().execution,
      from: Math.floor(built.from),
      to: Math.ceil(built.to),
    });
    const pick = (/** @type {number} */ execution) => {
      const listed = data.engine.lines[data.line[execution]];
      if (listed) go({ ...listed, ...span(), execution });
    };
    /** @type {Timeline} */
    const built = new Timeline(data, { pick, moved: () => remember(span()) });
    return built;
  }

  /**
   * @param {Timeline} shown
   * @param {number} engine
   */
  function mount(shown, engine) {
    const titles = own.map((at) => report.engines[at].title);
    const engines = chooser("Dispatch and engine", titles, own.indexOf(engine), (at) =>
      go({ engine: own[at] }),
    );
    fill(
      top,
      h("div", "toolbar", engines, controls(shown)),
      shown.element,
      h("div", "toolbar", legend(KINDS), status),
    );
  }

  /** @param {Place} place */
  async function show(place) {
    const line = listing?.lines[place.line ?? -1] ? place.line : instructions?.ranking[0];
    if (listing && line !== undefined) {
      instructions?.select(line);
      fill(facts, detail(listing, kernel, line, "waves"));
    }
    const engine = own.find((at) => at === place.engine) ?? own[0];
    if (opened?.engine !== engine) opened = { engine, loading: open(engine) };
    const loaded = await opened.loading;
    if (opened.engine !== engine || !top.isConnected) return;
    if (timeline !== loaded) mount((timeline = loaded), engine);

    const { from = loaded.home[0], to = loaded.home[1], execution = NaN } = here();
    loaded.marked = loaded.data.engine.lines.findIndex(
      (it) => it?.kernel === kernel && it.line === line,
    );
    loaded.choose(loaded.data.line[execution] === loaded.marked ? execution : -1);
    loaded.showCycles(from, to);
    fill(status, executionWords(loaded));
    if (execution === -1) visit(loaded, 1);
  }

  /** @param {string} key */
  function onKey(key) {
    if (!timeline || (key !== "n" && key !== "p"))
      return !!(timeline?.onKey(key) || instructions?.onKey(key));
    visit(timeline, key === "n" ? 1 : -1);
    return true;
  }

  const code = instructions && panes("side", "beside", 31, facts, instructions.element);
  return { element: panes("waves", "above", 62, top, code), show, onKey };
}
