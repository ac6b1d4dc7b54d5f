// Where the reader is. It lives in the URL's fragment, so every place has a link.

/**
 * @typedef {object} Place
 * @property {string} [view]
 * @property {number} [kernel]
 * @property {number} [line] An index into the kernel's listing.
 * @property {number} [file] With `row`, a line of source.
 * @property {number} [row]
 * @property {number} [engine]
 * @property {number} [from] With `to`, the cycles that the wave timeline shows.
 * @property {number} [to]
 * @property {number} [metric] An index into the workload's metrics.
 * @property {number} [rank]
 */

/**
 * @typedef {object} View
 * @property {HTMLElement} element
 * @property {(place: Place) => void} [show] Moves to a place within it, once it is in the page.
 */

/** @returns {Place} */
export function here() {
  const entries = [...new URLSearchParams(location.hash.slice(1))];
  const numbers = entries.map(([name, text]) => [
    name,
    name === "view" ? text : parseInt(text, 10),
  ]);
  return Object.fromEntries(numbers.filter(([, value]) => !Number.isNaN(value)));
}

/** @param {Place} place */
export function link(place) {
  const parts = Object.entries(place).filter(([, value]) => value !== undefined);
  return `#${parts.map(([name, value]) => `${name}=${value}`).join("&")}`;
}

/** Goes to `place`, as a click on its link does. @param {Place} place */
export function go(place) {
  location.hash = link(place);
}

/** Notes a move that a view has made itself, with no step in the history. @param {Place} change */
export function remember(change) {
  history.replaceState(null, "", link({ ...here(), ...change }));
}
