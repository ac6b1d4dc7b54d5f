// The timeline of a whole run: how the GPUs' time splits, its steps, its ranks and the host.

import { fill, h, svg } from "page/dom.js";
import { runFindings } from "page/findings.js";
import { largest, millis, number, percent, plainName, share } from "page/format.js";
import { report } from "page/model.js";
import { link } from "page/place.js";
import { gapsCard, stepLinks, stepCards, timeParts } from "page/steps.js";
import { card, clipped, emptyView, heat, hint, legend, split, table } from "page/widgets.js";

/** @import { GpuTotals, Rank, Run, TraceDigest } from "page/types.js" */

/** @param {GpuTotals} gpu */
export function timeSplit(gpu) {
  const hidden =
    gpu.comm_overlap_pct == null
      ? ""
      : ` Compute hides ${percent(gpu.comm_overlap_pct)} of the communication.`;
  return h(
    "div",
    "time-split",
    split(timeParts(gpu)),
    legend(
      timeParts(gpu).map(([colour, label, ms]) => [colour, `${label} ${share(ms, gpu.span_ms)}`]),
    ),
    hint(`Of ${millis(gpu.span_ms)}, summed over GPUs.${hidden}`),
  );
}

/**
 * @param {Rank[]} ranks
 * @param {Run} run
 * @param {Rank} current
 */
function ranksCard(ranks, run, current) {
  const most = largest(ranks.flatMap((it) => [it.comm_wait_ms, it.comm_caused_ms]));
  const { straggler } = run;
  return card(
    "Ranks",
    straggler != null &&
      h("p", "", `Rank ${straggler} makes the others wait longest in collectives.`),
    table(
      [
        {
          title: "Rank",
          width: "80px",
          cell: (it) => h("a", { href: link({ view: "run", rank: it.rank }) }, `Rank ${it.rank}`),
        },
        { title: "GPU time", cell: (it) => it.gpu && split(timeParts(it.gpu)) },
        {
          title: "Busy",
          width: "80px",
          key: (it) => it.gpu?.busy_pct,
          cell: (it) => percent(it.gpu?.busy_pct),
        },
        {
          title: "Median step",
          width: "110px",
          key: (it) => it.frame_ms?.p50,
          cell: (it) => millis(it.frame_ms?.p50),
        },
        {
          title: "Waited for others",
          width: "140px",
          key: (it) => it.comm_wait_ms,
          cell: (it) => heat(millis(it.comm_wait_ms), it.comm_wait_ms / most),
        },
        {
          title: "Made others wait",
          width: "140px",
          key: (it) => it.comm_caused_ms,
          cell: (it) => heat(millis(it.comm_caused_ms), it.comm_caused_ms / most, "exposed"),
        },
      ],
      ranks,
      { limit: 16, isCurrent: (it) => it === current },
    ),
  );
}

/**
 * @param {Run["steps"][number]} steps
 * @param {TraceDigest | Rank} digest
 * @param {string} suffix
 */
function stepsCard(steps, { frame_ms: lengths }, suffix) {
  const [{ ms, numbers, per_bar: perBar }, linked] = [steps, stepLinks(steps)];
  const [width, height, peak] = [560, 100, largest(ms) || 1];
  const pitch = Math.min(70, width / ms.length);
  const bars = ms.flatMap((length, at) => {
    const [x, y] = [at * pitch, height - ((height - 16) * length) / peak];
    return [
      linked(
        at,
        svg(
          "rect",
          { class: "step", x, y, width: pitch > 3 ? 0.85 * pitch : pitch, height: height - y },
          svg("title", "", `Step ${numbers[at] ?? "?"}: ${millis(length)}`),
        ),
      ),
      pitch > 50 &&
        svg("text", { x: x + 0.425 * pitch, y: y - 4, "text-anchor": "middle" }, millis(length)),
      at % Math.ceil(50 / pitch) === 0 &&
        svg(
          "text",
          {
            class: "step-number",
            x: x + 0.425 * pitch,
            y: height + 13,
            "text-anchor": pitch > 30 ? "middle" : "start",
          },
          String(numbers[at] ?? "?"),
        ),
    ];
  });
  return (
    lengths &&
    card(
      `Steps${suffix}`,
      svg(
        "svg",
        {
          class: "chart",
          viewBox: `0 0 ${width} ${height + 16}`,
          role: "img",
          "aria-label": "The length of each step",
        },
        bars,
      ),
      hint(
        `Median ${millis(lengths.p50)}, p90 ${millis(lengths.p90)}, longest ${millis(lengths.max)}.`,
        perBar > 1 && ` Each bar is the longest of ${perBar} steps.`,
      ),
    )
  );
}

/**
 * A table of names with their times.
 * @template Row
 * @param {string} title
 * @param {string} heading
 * @param {Row[] | undefined} rows
 * @param {(row: Row) => [name: string, ms: number]} of
 * @param {import("page/widgets.js").Column<Row>[]} more
 */
function timesCard(title, heading, rows, of, more = []) {
  const most = largest(rows?.map((row) => of(row)[1]) ?? []);
  return (
    !!rows?.length &&
    card(
      title,
      table(
        [
          { title: heading, cell: (row) => clipped(plainName(of(row)[0]), of(row)[0]) },
          ...more,
          {
            title: "Time",
            width: "100px",
            key: (row) => of(row)[1],
            cell: (row) => heat(millis(of(row)[1]), of(row)[1] / most),
          },
        ],
        rows,
      ),
    )
  );
}

/**
 * @param {TraceDigest | Rank} digest
 * @param {string} suffix
 */
function traceCards(digest, suffix) {
  const timed = (
    /** @type {string} */ title,
    /** @type {string} */ heading,
    /** @type {string} */ count,
    /** @type {{name: string, calls: number, total_ms: number}[] | undefined} */ rows,
  ) =>
    timesCard(title + suffix, heading, rows, (it) => [it.name, it.total_ms], [
      { title: count, width: "84px", key: (it) => it.calls, cell: (it) => number(it.calls) },
    ]);
  const threads = (digest.threads ?? []).toSorted((a, b) => b.busy_pct - a.busy_pct);
  return [
    threads.length > 0 &&
      card(
        `Host threads${suffix}`,
        table(
          [
            { title: "Thread", cell: (it) => clipped(it.thread) },
            {
              title: "Busy",
              width: "100px",
              key: (it) => it.busy_pct,
              cell: (it) => heat(percent(it.busy_pct), it.busy_pct / 100),
            },
            {
              title: "Waiting",
              width: "100px",
              key: (it) => it.wait_pct,
              cell: (it) => heat(percent(it.wait_pct), it.wait_pct / 100, "stall"),
            },
          ],
          threads,
          { limit: 6 },
        ),
      ),
    timed("GPU time by operator", "Operator", "Operations", digest.gpu?.ops),
    timesCard(
      `Own host time${digest.frame_ms ? " per step" : ""}${suffix}`,
      "Slice",
      digest.top_self_ms_per_frame,
      (it) => [it.name, it.ms],
    ),
    timed("Copies", "Copy", "Calls", digest.gpu?.copies),
  ];
}

/** @returns {import("page/place.js").View} */
export function runView() {
  const { run } = report;
  if (!run) return emptyView("The capture has no timeline.");
  const element = h("div", "sheet stack");
  const { gpu, ranks } = run;
  const show = (/** @type {import("page/place.js").Place} */ place) => {
    const at = Math.max(
      0,
      ranks.findIndex((it) => it.rank === (place.rank ?? run.straggler)),
    );
    const rank = ranks.at(at);
    const [trace, suffix] = [rank ?? run.trace, rank ? `, rank ${rank.rank}` : ""];
    fill(
      element,
      gpu && card("GPU time", timeSplit(gpu), runFindings()),
      rank && ranksCard(ranks, run, rank),
      stepCards(trace && run.steps[at] && stepsCard(run.steps[at], trace, suffix)),
      gapsCard(),
      h("div", "halves", trace && traceCards(trace, suffix)),
    );
  };
  return { element, show };
}
