// The frame of the page: tabs, the choice of kernel, and the way from a place to its view.

import { codeView } from "page/code.js";
import { comparisonView } from "page/comparison.js";
import { countersView } from "page/counters.js";
import { fill, h } from "page/dom.js";
import { flameView, hasFlames } from "page/flame.js";
import { plainName } from "page/format.js";
import { report } from "page/model.js";
import { overview } from "page/overview.js";
import { go, here, link } from "page/place.js";
import { runView } from "page/run.js";
import { wavesView } from "page/waves.js";
import { button, chooser } from "page/widgets.js";

/** @typedef {import("page/place.js").View} View */

/** @type {[name: string, label: string, isThere: unknown, build: (kernel: number) => View | Promise<View>][]} */
const ALL_TABS = [
  ["overview", "Overview", true, overview],
  ["comparison", "Comparison", report.comparison, comparisonView],
  ["code", "Code", report.kernels.some((kernel) => kernel.listing), codeView],
  ["waves", "Waves", report.engines.length, wavesView],
  ["counters", "Counters", report.workloads.length, countersView],
  ["flames", "Flame graphs", hasFlames(), flameView],
  ["run", "Timeline", report.run, runView],
];
const TABS = ALL_TABS.filter(([, , isThere]) => isThere);

const tabs = h("nav", { "aria-label": "Views" });
const main = h("main");
const names = report.kernels.map((kernel) => plainName(kernel.name).slice(0, 120));
const kernels = chooser("Kernel", names, 0, (kernel) => go({ view: here().view, kernel }));
/** @type {{key: string, view: View} | undefined} */
let current;

async function show() {
  const [place, address] = [here(), location.hash];
  const kernel = report.kernels[place.kernel ?? 0] ? (place.kernel ?? 0) : 0;
  const [view, , , build] = TABS.find(([name]) => name === place.view) ?? TABS[0];
  kernels.selectedIndex = kernel;
  const key = `${view} ${kernel}`;
  if (current?.key !== key) {
    fill(
      tabs,
      TABS.map(([name, label], at) =>
        h(
          "a",
          {
            href: link({ view: name, kernel }),
            title: `Key ${at + 1}`,
            "aria-current": name === view && "page",
          },
          label,
        ),
      ),
    );
    current = undefined;
    const built = await build(kernel);
    if (location.hash !== address) return;
    current = { key, view: built };
    fill(main, current.view.element).dataset.view = view;
  }
  current.view.show?.(place);
}

function switchTheme() {
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.style.colorScheme = (root.style.colorScheme || system) === "dark" ? "light" : "dark";
  redraw();
}

/** Canvases do not follow the theme by themselves. */
function redraw() {
  current?.view.show?.(here());
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const isTyping =
    event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey) return;
  const tab = TABS[Number(event.key) - 1];
  if (tab) go({ view: tab[0], kernel: kernels.selectedIndex, line: here().line });
  else if (event.key === "/") main.querySelector("input")?.focus();
  else return;
  event.preventDefault();
}

document.title = `${report.title} · wavelens`;
document.body.append(
  h(
    "header",
    "",
    h("strong", "brand", "wavelens"),
    h("h1", { title: report.title }, report.title),
    tabs,
    names.length > 1 && kernels,
    button("◐", switchTheme, "Switch between light and dark"),
  ),
  main,
);
addEventListener("hashchange", show);
addEventListener("keydown", onKey);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
show();
