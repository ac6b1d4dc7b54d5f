// The frame of the page: tabs, the choice of kernel, and the way from a place to its view.

import { codeView } from "page/code.js";
import { comparisonView } from "page/comparison.js";
import { countersView } from "page/counters.js";
import { fill, h } from "page/dom.js";
import { flameView, hasFlames } from "page/flame.js";
import { glossaryView } from "page/glossary.js";
import { report, words } from "page/model.js";
import { operatorsView } from "page/operators.js";
import { overview } from "page/overview.js";
import { go, here, link, nudge, remember, updateFollowers, watchMoves } from "page/place.js";
import { runView } from "page/run.js";
import { wavesView } from "page/waves.js";
import { button, chooser } from "page/widgets.js";

/** @typedef {import("page/place.js").View} View */

/** @type {[name: string, label: string, isThere: unknown, build: (kernel: number) => View | Promise<View>][]} */
const ALL_TABS = [
  ["overview", "Overview", true, overview],
  ["comparison", "Comparison", words.comparison, comparisonView],
  ["code", "Code", report.kernels.some((kernel) => kernel.listing), codeView],
  ["waves", "Waves", report.engines.length, wavesView],
  ["counters", "Counters", report.workloads.length, countersView],
  ["flames", "Flame graphs", hasFlames(), flameView],
  ["run", "Timeline", report.run, runView],
  ["operators", "Operators", words.operators, operatorsView],
  ["glossary", "Glossary", true, glossaryView],
];
const TABS = ALL_TABS.filter(([, , isThere]) => isThere);

/** The keys that work a menu while it has the focus. */
const MENU_KEY = /^(Arrow|Page|Home|End)/;

const tabs = TABS.map(([view, label], at) =>
  h("a", { href: link({ view }), title: `Key ${at + 1}` }, label),
);
const main = h("main");
const kernels = chooser("Kernel", words.kernels, 0, (kernel) => go({ kernel }));
/** How far each view was scrolled when the reader left it. @type {Map<string | undefined, number>} */
const scrolls = new Map();
/** @type {{key: string, view: View} | undefined} */
let current;
let moves = 0;

async function show() {
  if (here().kernel !== 0 && !report.kernels[here().kernel ?? -1]) remember({ kernel: 0 });
  const [{ kernel = 0, view: wanted, theme }, move] = [here(), ++moves];
  const tab = TABS.find(([name]) => name === wanted) ?? TABS[0];
  const [view, , , build] = tab;
  document.documentElement.style.colorScheme = theme === "dark" || theme === "light" ? theme : "";
  kernels.selectedIndex = kernel;
  kernels.title = report.kernels[kernel]?.name ?? "";
  tabs.forEach((it, at) => (it.ariaCurrent = TABS[at] === tab ? "page" : null));
  const key = `${view} ${kernel}`;
  const isNew = current?.key !== key;
  if (isNew) {
    const built = await build(kernel);
    if (move !== moves) return;
    current = { key, view: built };
    scrolls.set(main.dataset.view, main.scrollTop);
    fill(main, built.element).dataset.view = view;
  }
  current?.view.show?.(here());
  updateFollowers();
  if (isNew) main.scrollTop = scrolls.get(view) ?? 0;
  if (isNew) main.querySelector("[data-sought]")?.scrollIntoView({ block: "center" });
}

const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

function switchTheme() {
  const isDark = here().theme ? here().theme === "dark" : systemIsDark.matches;
  nudge({ theme: isDark ? "light" : "dark" });
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  const isTaken =
    target instanceof HTMLInputElement ||
    (target instanceof HTMLSelectElement && MENU_KEY.test(key));
  if (isTaken || event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
  const tab = TABS[Number(key) - 1];
  if (tab) go({ view: tab[0] });
  else if (key === "/") main.querySelector("input")?.focus();
  else if (!current?.view.onKey?.(key)) return;
  event.preventDefault();
}

document.title = `${report.title} · wavelens`;
document.body.append(
  h(
    "header",
    "",
    h("strong", "brand", "wavelens"),
    h("h1", { title: report.title }, report.title),
    h("nav", { "aria-label": "Views" }, tabs),
    words.kernels.length > 1 && kernels,
    button("◐", switchTheme, "Switch between light and dark"),
  ),
  main,
);
watchMoves(show);
addEventListener("keydown", onKey);
// Canvases do not follow the theme by themselves.
systemIsDark.addEventListener("change", show);
show();
