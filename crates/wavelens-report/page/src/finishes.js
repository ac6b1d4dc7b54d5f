// When each compute unit finished a kernel.

import { h } from "page/dom.js";
import { counted, number, share, sum } from "page/format.js";
import { card, hint } from "page/widgets.js";

/** @import { Finish } from "page/types.js" */

/**
 * A bar for each CU, on a scale of cycles that ends with the last.
 * @param {Finish[]} finishes Earliest first.
 * @param {number} [gain] What the replay gains by evening them out.
 */
export function finishesFigure(finishes, gain) {
  const last = finishes[finishes.length - 1].cycles;
  const bars = finishes.map(({ cycles, waves }) =>
    h("i", {
      style: `width:${(100 * cycles) / last}%`,
      title: `Finished after ${counted(cycles, "cycle")} and ${counted(waves, "wave")}`,
    }),
  );
  const ends = [finishes[0], finishes[finishes.length - 1]].map(
    ({ cycles, waves }) => `${counted(cycles, "cycle")} and ${counted(waves, "wave")}`,
  );
  const unused = sum(finishes.map(({ cycles }) => last - cycles));
  return h(
    "figure",
    "picture",
    h(
      "div",
      { class: "finishes", style: `--count:${finishes.length}` },
      bars,
      !!gain && h("b", { style: `left:${100 / gain}%` }),
    ),
    hint(
      `A bar for each of the ${counted(finishes.length, "CU")} that ran it on the traced engines. `,
      `The first finished after ${ends[0]}, and the last after ${ends[1]}. `,
      gain
        ? `As replayed, all finish at the line, after about ${number(last / gain)} cycles.`
        : `On average, a CU was idle for the last ${share(unused, last * finishes.length)} of that time.`,
    ),
  );
}

/** @param {Finish[]} finishes */
export const finishesCard = (finishes) =>
  finishes.length > 0 && card("When each CU finished", finishesFigure(finishes));
