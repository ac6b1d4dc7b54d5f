// Where the reader is. It lives in the URL's fragment, so every place has a link.
//
// All views share one place. A link names only what it changes, and the rest stays.

/**
 * @typedef {object} Spot
 * @property {string} [view]
 * @property {number} [kernel]
 * @property {number} [line] An index into the kernel's listing.
 * @property {number} [file] With `row`, a line of source.
 * @property {number} [row]
 * @property {string} [cost] The cost that ranks source lines and instructions.
 * @property {string} [sort] The cost by which the listing is sorted.
 * @property {number} [engine]
 * @property {number} [from] With `to`, the cycles that the wave timeline shows.
 * @property {number} [to]
 * @property {number} [execution] An index into the engine's executed instructions, or -1 to find one of `line`.
 * @property {number} [metric] An index into the workload's metrics.
 * @property {number} [rank]
 * @property {number} [step] A row of the table of steps.
 * @property {number} [operator] A row of the table by shape.
 * @property {string} [level] The roofline's level of memory.
 * @property {string} [theme]
 */

/** @typedef {`${"find" | "zoom" | "pane"}-${string}`} OwnKey The key of a search box, flame graph or divider. */
/** @typedef {Spot & {[key: OwnKey]: string | undefined}} Place In a change, `undefined` drops a key. */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(place: Place) => void} [show] Moves to a place within it, once it is in the page.
 * @property {(key: string) => boolean} [onKey] Gets keys wherever the focus is, and tells if it used one.
 */

/** The keys whose values are text. The others are whole numbers. */
const TEXT = /^(view|cost|sort|level|theme|(find|zoom|pane)-.*)$/;
/** The keys that going back and forth leaves alone. */
const SETTING = /^(theme|pane-.*)$/;
/** Browsers limit how often the address may change. */
const WRITE_EVERY_MS = 150;

/** By key, the keys that lose their meaning when it changes. */
const OUTDATES = new Map([
  ["kernel", ["line", "file", "row", "engine", "from", "to", "execution", "metric"]],
  ["line", ["file", "row", "execution"]],
  ["row", ["line", "execution"]],
  ["engine", ["from", "to", "execution"]],
]);

/**
 * @param {string} fragment
 * @returns {Place}
 */
function parse(fragment) {
  const entries = [...new URLSearchParams(fragment.slice(1))].map(([key, text]) => [
    key,
    TEXT.test(key) ? text : parseInt(text, 10),
  ]);
  return Object.fromEntries(entries.filter(([, value]) => !Number.isNaN(value)));
}

/** The address of a link that makes this `change`. @param {Place} change */
export function link(change) {
  const entries = Object.entries(change).filter(([, value]) => value !== undefined && value !== "");
  return `#${new URLSearchParams(entries.map(([key, value]) => [key, String(value)]))}`;
}

/** @type {Place} */
let place = { kernel: 0, ...parse(location.hash) };
let [timer, onMove] = [0, () => {}];

export const here = () => place;

/** @param {Place} change */
function after(change) {
  const old = new Map(Object.entries(place));
  const changed = Object.entries(change).filter(([key, value]) => value !== old.get(key));
  const outdated = changed.flatMap(([key]) => OUTDATES.get(key) ?? []);
  return { ...place, ...Object.fromEntries(outdated.map((key) => [key, undefined])), ...change };
}

/** Brings the address up to date: at once, or soon if it has only just been written. */
function write() {
  if (timer || link(place) === location.hash) return;
  history.replaceState(null, "", link(place));
  timer = setTimeout(() => {
    timer = 0;
    write();
  }, WRITE_EVERY_MS);
}

/** Notes a move that a view has made itself, with no step in the history. @param {Place} change */
export function remember(change) {
  place = after(change);
  write();
}

/** Shows a small move, such as that of an arrow key, with no step in the history. @param {Place} change */
export function nudge(change) {
  remember(change);
  onMove();
}

/** Makes this `change`, as a click on its link does. Back undoes it. @param {Place} change */
export function go(change) {
  const [left, reached] = [link(place), link((place = after(change)))];
  if (left !== reached) {
    history.replaceState(null, "", left);
    history.pushState(null, "", reached);
  }
  onMove();
}

/** @type {WeakMap<Element, (place: Place) => void>} */
const followers = new WeakMap();

/**
 * Lets a part of a view keep its state in the place: `update` is called after each move.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {(place: Place) => void} update
 */
export function following(element, update) {
  followers.set(element, update);
  element.dataset.follows = "";
  return element;
}

export function updateFollowers() {
  document.querySelectorAll("[data-follows]").forEach((it) => followers.get(it)?.(place));
}

/** Calls `listener` after each move by a link, by the history or in the address bar. @param {() => void} listener */
export function watchMoves(listener) {
  onMove = listener;
  addEventListener("popstate", () => {
    const settings = Object.entries(place).filter(([key]) => SETTING.test(key));
    place = { kernel: 0, ...parse(location.hash), ...Object.fromEntries(settings) };
    write();
    onMove();
  });
  addEventListener("click", (event) => {
    const anchor = event.target instanceof Element ? event.target.closest("a[href]") : null;
    if (!anchor || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(parse(anchor.getAttribute("href") ?? ""));
  });
}
