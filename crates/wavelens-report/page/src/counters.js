// Hardware counters: speed of light, the roofline, the memory hierarchy and every table.

import { fill, h } from "page/dom.js";
import { counted, duration, matches, number, percent } from "page/format.js";
import { memoryCard } from "page/memory.js";
import { report } from "page/model.js";
import { go, link } from "page/place.js";
import { rooflineCard } from "page/roofline.js";
import { unpackJson } from "page/unpack.js";
import {
  card,
  clearSearch,
  clipped,
  facts,
  hint,
  kernelHeading,
  meter,
  noteList,
  otherKernels,
  searchBox,
} from "page/widgets.js";

/** @typedef {import("page/types.js").Metric & import("page/types.js").Reading & {at: number}} Row */

const IMPOSSIBLE = "The counters behind it cannot be right; the notes at the top say why.";

/**
 * Which kernel this is, its time as the counters have it, and all warnings on them.
 * @param {number} kernel
 * @param {import("page/types.js").KernelCounters} counters
 */
function headCard(kernel, { workload, dispatches, mean_ns: mean, time_pct: time, notes }) {
  const { calls, mean_ns: otherMean } = report.kernels[kernel];
  const isTimedTwice = calls !== dispatches || otherMean !== mean;
  return h(
    "section",
    "card",
    kernelHeading(kernel),
    facts([
      ["Calls", number(dispatches), "counted"],
      mean !== null && ["Mean duration", duration(mean), "while counted"],
      time !== null && ["Share", percent(time), "of counted kernel time"],
      isTimedTwice && ["In the timeline", duration(otherMean), counted(calls ?? 0, "call")],
    ]),
    noteList([...notes, ...report.workloads[workload].notes], 6),
  );
}

/**
 * The metrics that a search names, or else those that it describes.
 * @param {Row[]} rows
 * @param {string} query
 */
function search(rows, query) {
  /** @type {((row: Row) => string)[]} */
  const texts = [
    (row) => `${row.id} ${row.key ?? ""} ${row.name}`,
    (row) => `${row.name} ${row.table} ${row.panel} ${row.description}`,
  ];
  const [named, described] = texts.map((text) => rows.filter((row) => matches(text(row), query)));
  return named.length > 0 ? named : described;
}

/**
 * @param {Row[]} rows
 * @param {(row: Row) => string} name
 */
function grouped(rows, name) {
  /** @type {Map<string, Row[]>} */
  const groups = new Map();
  for (const row of rows) groups.set(name(row), [...(groups.get(name(row)) ?? []), row]);
  return [...groups];
}

/**
 * @param {Row[]} rows
 * @param {number} kernel
 */
function speedOfLight(rows, kernel) {
  const bars = rows.filter((row) => row.is_speed_of_light && row.peak_pct !== null);
  const bar = (/** @type {Row} */ row) =>
    h(
      "a",
      {
        class: `bar-row wide ${row.is_impossible ? "warning" : ""}`,
        href: link({ view: "counters", kernel, metric: row.at }),
        title: row.description,
      },
      clipped(row.name, row.description),
      meter((row.peak_pct ?? 0) / 100, row.is_impossible ? "idle" : "accent"),
      percent(row.peak_pct),
      h(
        "small",
        "",
        row.is_impossible
          ? clipped("⚠ Not reliable", IMPOSSIBLE)
          : !row.unit.startsWith("Percent") && clipped(`${number(row.headline)} ${row.unit}`),
      ),
    );
  const unused = bars.filter((row) => row.peak_pct === 0);
  return card(
    "Speed of light",
    hint(bars.length ? "Each as a share of its peak." : "The counters for it were not collected."),
    bars.filter((row) => row.peak_pct !== 0).map(bar),
    unused.length > 0 &&
      h("details", "", h("summary", "", `${unused.length} more are 0`), unused.map(bar)),
  );
}

/**
 * @param {Row[]} rows
 * @param {number} kernel
 * @param {number | undefined} current
 */
function metricTable(rows, kernel, current) {
  const columns = [...new Set(rows.flatMap((row) => row.values.map(({ name }) => name)))];
  const cells = (/** @type {Row} */ { values }) => {
    if (values.every(({ value }) => typeof value === "string"))
      return h("td", { class: "absent", colspan: columns.length }, String(values[0]?.value ?? ""));
    return columns.map((column) => {
      const value = values.find(({ name }) => name === column)?.value;
      return typeof value === "string"
        ? h("td", { class: "number", title: value }, number(null))
        : h("td", "number", value !== undefined && number(value));
    });
  };
  return h(
    "table",
    "metrics",
    h(
      "thead",
      "",
      h(
        "tr",
        "",
        h("th", "", rows[0].table),
        columns.map((name) => h("th", "number", name)),
        h("th", "unit", "Unit"),
      ),
    ),
    h(
      "tbody",
      "",
      rows.map((row, at) =>
        h(
          "tr",
          { "aria-current": row.at === current, "data-sought": row.at === current },
          h(
            "td",
            "",
            h(
              "a",
              {
                href: link({ view: "counters", kernel, metric: row.at }),
                title: row.key ?? row.id,
              },
              row.name,
            ),
            row.is_impossible && h("small", "warning", `⚠ ${IMPOSSIBLE}`),
            row.description !== rows[at - 1]?.description && h("small", "", row.description),
          ),
          cells(row),
          h("td", "unit", row.unit),
        ),
      ),
    ),
  );
}

/**
 * A panel's tables are built when it is first opened.
 * @param {string} title
 * @param {string} remark
 * @param {() => Node[]} build
 * @param {boolean} isOpen
 */
function panel(title, remark, build, isOpen) {
  const element = h(
    "details",
    { class: "panel", open: isOpen },
    h("summary", "", title, h("small", "", remark)),
    isOpen && build(),
  );
  element.addEventListener(
    "toggle",
    () => element.children.length === 1 && element.append(...build()),
  );
  return element;
}

/**
 * @param {number} kernel
 * @returns {Promise<import("page/place.js").View>}
 */
export async function countersView(kernel) {
  const { counters } = report.kernels.at(kernel) ?? {};
  if (!counters)
    return otherKernels(
      "This kernel has no counters.",
      "counters",
      (at) => report.kernels[at].counters,
    );
  const { metrics, system } = report.workloads[counters.workload];
  const roofline = rooflineCard(counters.workload, kernel);
  if (!counters.has_tables) {
    return {
      element: h(
        "div",
        "sheet stack",
        headCard(kernel, counters),
        h(
          "div",
          "halves",
          card(
            "Metrics",
            hint("This kernel's tables are not in the page; choose it with --kernel."),
          ),
          roofline,
        ),
      ),
    };
  }

  /** @type {import("page/types.js").Reading[]} */
  const readings = await unpackJson(`tables-${kernel}`);
  const rows = readings.map((reading, at) => ({ ...metrics[at], ...reading, at }));
  /** @type {import("page/memory.js").Lookup} */
  const lookup = (key) => {
    const same = rows.filter((row) => row.key === key);
    return (
      same[0] && {
        value: same[0].headline,
        isImpossible: same.some((row) => row.is_impossible),
        peakPct: same.find((row) => row.peak_pct !== null)?.peak_pct ?? null,
      }
    );
  };
  const panels = h("div");
  const properties = () => [
    h(
      "table",
      "",
      Object.entries(system).map(([name, value]) =>
        h("tr", "", h("td", "", name), h("td", "", String(value))),
      ),
    ),
  ];
  let query = "";
  /** @type {number | undefined} */
  let current;
  const draw = () => {
    const found = search(rows, query);
    fill(
      panels,
      grouped(found, (row) => row.panel).map(([title, own]) =>
        panel(
          title,
          `${own.filter((row) => row.headline !== null).length} of ${counted(own.length, "metric")} have values`,
          () =>
            grouped(own, (row) => row.id.replace(/\.\d+$/, "")).map(([, table]) =>
              metricTable(table, kernel, current),
            ),
          query.length > 1 || own.some((row) => row.at === current),
        ),
      ),
      query
        ? found.length === 0 && hint("No metric matches.")
        : panel("System", String(system.gpu_model ?? ""), properties, false),
    );
  };
  const box = searchBox(
    "Find a metric",
    (text) => {
      query = text;
      draw();
    },
    () => query && go({ metric: search(rows, query)[0]?.at }),
  );
  const show = (/** @type {import("page/place.js").Place} */ { metric }) => {
    if (metric === current) return;
    current = metric;
    if (metric !== undefined && !search(rows, query).includes(rows[metric])) clearSearch(box);
    draw();
    panels.querySelector("[data-sought]")?.scrollIntoView({ block: "center" });
  };
  draw();
  return {
    element: h(
      "div",
      "sheet stack",
      headCard(kernel, counters),
      h("div", "halves", speedOfLight(rows, kernel), roofline),
      memoryCard(lookup),
      card("All metrics", box, panels),
    ),
    show,
  };
}
