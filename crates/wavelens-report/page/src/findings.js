// A verdict and its findings, each with a link to its place and a picture of its edit.

import { h } from "page/dom.js";
import { finishesFigure } from "page/finishes.js";
import { capitalised, counted, number } from "page/format.js";
import { lineLabel } from "page/detail.js";
import { report, words } from "page/model.js";
import { pictureFigure } from "page/picture.js";
import { here, link } from "page/place.js";
import { hint } from "page/widgets.js";

/** @import { Assessment, Finding } from "page/types.js" */

/** For a rule that rests on counters, the start of the key of the metric to look at. */
const METRIC_OF_RULE = new Map([
  ["small-grid", "launch.workgroups"],
  ["tail", "launch.workgroups"],
  ["occupancy-gap", "wave.occupancy"],
  ["uncoalesced", "l1.coalescing"],
  ["cache-miss", "l2.hit_rate"],
  ["memory-stall", "l1.stall"],
  ["bank-conflict", "lds.conflict"],
  ["divergence", "valu.active"],
  ["matrix-choice", "mfma."],
]);

/** @param {string} verdict */
export function verdictBadge(verdict) {
  return h(
    "span",
    { class: "badge", "data-verdict": verdict },
    verdict === "unknown" ? "no verdict" : verdict,
  );
}

/**
 * @param {Finding} finding
 * @param {number} kernel
 */
function placeLink(finding, kernel) {
  const to = (/** @type {import("page/place.js").Place} */ place, /** @type {string} */ label) =>
    h("a", { class: "place", href: link({ ...place, kernel }) }, label);
  const inputs = finding.evidence.map((evidence) => evidence.input);
  const { listing, counters, trace } = report.kernels[kernel] ?? {};
  if (inputs.includes("timeline")) return here().view !== "run" && to({ view: "run" }, "Timeline");
  if (listing && finding.line !== null) {
    return to({ view: "code", line: finding.line }, lineLabel(listing.lines[finding.line]));
  }
  if (counters && (inputs.includes("counters") || !(trace || listing))) {
    const { metrics } = report.workloads[counters.workload];
    const key = METRIC_OF_RULE.get(finding.rule) ?? (inputs.includes("code") ? "launch.vgprs" : "");
    const metric = metrics.findIndex((it) => key && it.key?.startsWith(key));
    return metric < 0
      ? to({ view: "counters" }, "Counters")
      : to({ view: "counters", metric }, metrics[metric].name);
  }
  if (trace) return to({ view: "waves" }, "Waves and occupancy");
  return listing && to({ view: "code" }, "Listing");
}

/** @param {Finding["evidence"][number]} evidence */
function measurement({ what, value, unit, threshold, input }) {
  const figure = (/** @type {number} */ it) =>
    `${number(it)}${unit.startsWith("%") ? "" : " "}${unit}`.trim();
  const limit = threshold === null ? "" : `, threshold ${figure(threshold)}`;
  return h("li", "", `${capitalised(what)}: ${figure(value)} (${input}${limit})`);
}

/** The words for a gain, in which its first figure stands out. @param {string} text */
function gainWords(text) {
  const [, before, figure, after] = text.match(/^(\D*)(\S*)(.*)$/) ?? [];
  return h("span", "gain", before, figure && h("strong", "", figure), after);
}

/**
 * What the edit of a finding changes in time.
 * @param {Finding} finding
 * @param {number} kernel
 */
function replayFigure({ edit, speedup }, kernel) {
  const traced = report.kernels[kernel]?.traced;
  if (!traced || !edit) return undefined;
  if (edit === "balance") return finishesFigure(traced.finishes, speedup?.expected);
  return traced.pictures[edit] && pictureFigure(traced.pictures[edit], kernel);
}

/**
 * @param {Finding} finding
 * @param {string} gain
 * @param {number} kernel
 */
function findingItem(finding, gain, kernel) {
  const field = (/** @type {string} */ label, /** @type {import("page/dom.js").Child} */ value) =>
    value && h("p", "field", h("span", "hint", label), h("span", "", value));
  const { title, message, advice, edit, then, rule, evidence, method } = finding;
  return h(
    "li",
    "finding",
    h("h3", "", h("span", "", title), gainWords(gain)),
    field(finding.line === null ? "see" : "at", placeLink(finding, kernel)),
    field("why", message),
    field("try", advice),
    field("edit", edit && h("code", { class: "code", title: "As whatif --edit takes it" }, edit)),
    field("then", then && `The limit is ${then}.`),
    replayFigure(finding, kernel),
    h(
      "details",
      "",
      h("summary", "", `Evidence for ${rule}`),
      h("ul", "", evidence.map(measurement), method && h("li", "", `Bound on the gain: ${method}`)),
    ),
  );
}

/**
 * @param {Finding[]} findings
 * @param {string[]} gains
 * @param {number} kernel
 */
function findingList(findings, gains, kernel) {
  const items = findings.map((finding, at) => findingItem(finding, gains[at], kernel));
  return h("ol", "findings", items);
}

/** @param {number} kernel */
export const kernelFindings = (kernel) =>
  findingList(report.kernels[kernel].assessment.findings, words.details[kernel].gains, kernel);

export const runFindings = () =>
  findingList(report.run?.assessment.findings ?? [], words.run_gains, here().kernel ?? 0);

/** The rules that lacked their input, by what they need. @param {Assessment} assessment */
export function notEvaluated({ lacking, verdict }) {
  const count = lacking.flatMap((it) => it.rules).length;
  return (
    count > 0 &&
    h(
      "details",
      { open: verdict === "unknown" },
      h("summary", "", `${counted(count, "rule")} lacked input`),
      lacking.map((it) => h("div", "need", `With ${it.needs}`, hint(it.rules.join(", ")))),
    )
  );
}
