// The first screen: the state of the data, the kernels, the verdict and the findings.

import { blockElements } from "page/blocks.js";
import { causeBars } from "page/causes.js";
import { comparisonHeadline } from "page/comparison.js";
import { COMPILED_COLUMNS, compiledCard } from "page/compiled.js";
import { lineLabel } from "page/detail.js";
import { fill, h } from "page/dom.js";
import { kernelFindings, notEvaluated, runFindings, verdictBadge } from "page/findings.js";
import { finishesCard } from "page/finishes.js";
import { capitalised, counted, duration, number, percent, share, sum } from "page/format.js";
import { report, words } from "page/model.js";
import { phasesCard } from "page/phases.js";
import { link } from "page/place.js";
import { timeSplit } from "page/run.js";
import { card, clipped, facts, heat, hint, searchBox, table } from "page/widgets.js";

/** @import { Kernel, Listing } from "page/types.js" */

const NOTES_SHOWN = 3;

function dataCard() {
  const notes = report.notes.map((note) =>
    h("li", { title: note.code }, capitalised(note.message)),
  );
  const rest = notes.splice(NOTES_SHOWN);
  return card(
    "State of the data",
    h("p", "", report.holds.join(". ") || "Compiled code only, with no profile", "."),
    notes.length ? h("ul", "notes", notes) : h("p", "good", "✓ No warnings."),
    rest.length > 0 &&
      h("details", "", h("summary", "", counted(rest.length, "more note")), h("ul", "notes", rest)),
    report.contents.map((sentence) => hint(sentence)),
  );
}

/** @param {number} current */
function kernelsCard(current) {
  const all = report.kernels.map((kernel, at) => ({ ...kernel, at }));
  /** @type {import("page/widgets.js").Column<typeof all[number]>[]} */
  const figures = [
    {
      title: "Time",
      width: "62px",
      key: (it) => it.time_pct,
      cell: (it) => heat(percent(it.time_pct), (it.time_pct ?? 0) / 100),
    },
    { title: "Calls", width: "54px", key: (it) => it.calls, cell: (it) => number(it.calls) },
    all.some((it) => it.mean_ns !== null)
      ? {
          title: "Mean",
          width: "68px",
          key: (it) => it.mean_ns,
          cell: (it) => duration(it.mean_ns),
        }
      : {
          title: "Cycles",
          width: "84px",
          key: (it) => it.trace?.cycles,
          cell: (it) => number(it.trace?.cycles),
        },
    ...(all.some((it) => it.is_compiled) ? COMPILED_COLUMNS : []),
  ];
  /** @type {typeof figures} */
  const columns = [
    {
      title: "Kernel",
      cell: (it) =>
        h(
          "a",
          { href: link({ view: "overview", kernel: it.at }), title: it.name },
          words.kernels[it.at],
        ),
    },
    ...figures.filter((column) => all.some((it) => column.key?.(it) != null)),
  ];
  const holder = h("div", "kernels");
  const draw = (/** @type {string} */ text) =>
    fill(
      holder,
      table(
        columns,
        all.filter((it) => it.name.toLowerCase().includes(text)),
        { limit: 10, isCurrent: (it) => it.at === current },
      ),
    );
  return card(
    counted(all.length, "kernel"),
    all.length > 10 && searchBox("Find a kernel", draw),
    draw(""),
  );
}

/** @param {Kernel} kernel */
function kernelFacts({ trace, code, listing, counters, ...kernel }) {
  const [loop, roof] = [listing?.loops[listing.main_loop ?? -1], counters?.roofline];
  const { occupancy, demand } = code ?? {};
  const measured =
    kernel.waves_per_simd === null ? "" : `; ${number(kernel.waves_per_simd)} measured`;
  return facts([
    kernel.mean_ns !== null && [
      "Mean duration",
      duration(kernel.mean_ns),
      kernel.calls ? counted(kernel.calls, "call") : "",
    ],
    kernel.time_pct !== null && ["Share of kernel time", percent(kernel.time_pct)],
    trace && [
      "Cycles",
      `${trace.is_whole ? "" : "≥ "}${number(trace.cycles)}`,
      counted(trace.waves, "traced wave"),
    ],
    trace &&
      trace.resident_cycles > 0 && [
        "Exposed",
        share(trace.exposed_cycles, trace.resident_cycles),
        "of SIMD time",
      ],
    kernel.samples !== null && ["PC samples", number(kernel.samples)],
    roof?.percent_of_roof != null && [
      roof.gflops ? "Of its roof" : "Of peak bandwidth",
      percent(roof.percent_of_roof),
      roof.limiter ?? "",
    ],
    loop?.cycles_p50 != null && [
      "Main loop",
      `${number(loop.cycles_p50)} cycles`,
      loop.matrix_pct ? `median; matrix pipe ${percent(loop.matrix_pct)}` : "median iteration",
    ],
    occupancy
      ? [
          "Waves per SIMD",
          `${number(occupancy.waves_per_simd)} of ${occupancy.max_waves_per_simd}`,
          `limit: ${kernel.limiters.join(", ")}${measured}`,
        ]
      : kernel.waves_per_simd !== null && [
          "Waves per SIMD",
          number(kernel.waves_per_simd),
          "measured",
        ],
    demand && [
      "VGPRs",
      number(demand.vgprs),
      demand.sgprs === null ? "" : counted(demand.sgprs, "SGPR"),
    ],
    demand && [
      "LDS",
      `${number(demand.lds_bytes)} B`,
      `for ${demand.workgroup_size} lanes${code?.is_launch_known ? "" : ", assumed"}`,
    ],
    !!code?.resources?.scratch_bytes && [
      "Scratch",
      `${number(code.resources.scratch_bytes)} B`,
      "per work-item",
    ],
  ]);
}

/** @param {number} at */
function verdictCard(at) {
  const [kernel, { traffic }] = [report.kernels[at], words.details[at]];
  const { verdict, reason, low_confidence: doubt } = kernel.assessment;
  return h(
    "section",
    "card",
    h("h2", { class: "kernel-name two-lines", title: kernel.name }, kernel.name),
    h(
      "p",
      "verdict",
      verdictBadge(verdict),
      kernel.gpu && h("span", "badge", kernel.gpu),
      capitalised(reason ?? "the data do not tell what bounds this kernel."),
    ),
    doubt && h("ul", "notes", h("li", "", `Low confidence: ${doubt}`)),
    kernelFacts(kernel),
    traffic && blockElements([{ field: ["traffic", traffic] }]),
  );
}

/** @param {Kernel} kernel */
function causesCard({ causes, trace, samples }) {
  const all = sum(causes.map(({ cost }) => cost));
  return (
    all > 0 &&
    card(
      trace ? "Exposed time by cause" : "Stalled samples by reason",
      hint(`As shares of all the kernel's ${trace ? "SIMD time" : "samples"}.`),
      causeBars(causes, trace?.resident_cycles ?? samples ?? all, "exposed").slice(0, 6),
    )
  );
}

/**
 * @param {Listing} listing
 * @param {number} kernel
 */
function hottestCard({ lines, whole, basis }, kernel) {
  const hottest = [...lines.keys()]
    .filter((at) => lines[at].cost > 0)
    .sort((a, b) => lines[b].cost - lines[a].cost);
  return (
    hottest.length > 0 &&
    card(
      "Costliest instructions",
      hint(`As shares of all the kernel's ${basis === "samples" ? "samples" : "exposed cycles"}.`),
      table(
        [
          {
            title: "Instruction",
            cell: (line) =>
              h(
                "a",
                { class: "code", href: link({ view: "code", kernel, line }) },
                clipped(lineLabel(lines[line])),
              ),
          },
          {
            title: basis === "samples" ? "Samples" : "Exposed",
            width: "72px",
            key: (line) => lines[line].cost,
            cell: (line) =>
              heat(
                share(lines[line].cost, whole),
                lines[line].cost / lines[hottest[0]].cost,
                "exposed",
              ),
          },
        ],
        hottest.slice(0, 5),
      ),
    )
  );
}

/** @param {import("page/types.js").Run} run */
function runCard({ gpu }) {
  return card(
    "The whole run",
    gpu && timeSplit(gpu),
    runFindings(),
    hint(h("a", { href: link({ view: "run" }) }, "Steps, ranks and host time")),
  );
}

/**
 * @param {number} at
 * @returns {import("page/place.js").View}
 */
export function overview(at) {
  const kernel = report.kernels.at(at);
  const left = [
    dataCard(),
    kernel && kernelsCard(at),
    kernel && causesCard(kernel),
    kernel?.listing && hottestCard(kernel.listing, at),
    kernel?.traced && finishesCard(kernel.traced.finishes),
  ];
  const findings =
    kernel &&
    card(
      "Findings",
      kernel.assessment.findings.length ? kernelFindings(at) : hint("None from this capture."),
      notEvaluated(kernel.assessment),
    );
  const right = [
    comparisonHeadline(at),
    report.run && runCard(report.run),
    kernel && (words.details[at].code.length > 0 ? compiledCard(at) : verdictCard(at)),
    findings,
  ];
  return {
    element: h(
      "div",
      "sheet stack",
      h("div", "overview", h("div", "stack", left), h("div", "stack", right)),
      kernel && phasesCard(at),
      hint(
        `Written by wavelens ${report.version}. Number keys switch views, / searches, and the address bar links to where you are.`,
      ),
    ),
  };
}
