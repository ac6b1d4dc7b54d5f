// The main loop by phase, as `hotspots --by phase` gives it.

import { blockElements } from "page/blocks.js";
import { h } from "page/dom.js";
import { largest, sum } from "page/format.js";
import { report, words } from "page/model.js";
import { link } from "page/place.js";
import { card, heat } from "page/widgets.js";

/** @param {number} kernel */
export function phasesCard(kernel) {
  const { traced, listing } = report.kernels[kernel];
  const phases = traced?.phases ?? [];
  const cycles = phases.map((phase) => phase.cycles);
  const mostInFlight = largest(phases.map((phase) => phase.in_flight_bytes));

  /** @type {import("page/blocks.js").Layout["cell"]} */
  const cell = (heading, row, text) => {
    const { activity, begin, in_flight_bytes: inFlight } = phases[row];
    if (heading === "in flight") return heat(text, inFlight / mostInFlight, "loads");
    if (heading === "from") {
      const line = listing?.lines.findIndex((it) => it.address === begin?.toString(16)) ?? -1;
      return line >= 0 && h("a", { href: link({ view: "code", kernel, line }) }, text);
    }
    const [left, width] = [sum(cycles.slice(0, row)), cycles[row]].map(
      (part) => (100 * part) / sum(cycles),
    );
    const style = `margin-left:${left}%;width:${width}%;background:var(--${activity})`;
    return heading === "" && h("span", "phase", h("i", { style }));
  };

  return (
    phases.length > 0 &&
    card(
      listing?.main_loop === null ? "A wave by phase" : "The main loop by phase",
      blockElements(words.details[kernel].phases, { cell, limit: Infinity }),
    )
  );
}
