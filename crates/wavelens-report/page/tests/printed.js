// What the commands print, in the form in which the page's tests compare it.

import { wavelens } from "./captures.js";

export const json = (...words) => JSON.parse(wavelens(...words, "--json"));

export const oneLine = (text) => text.replace(/\s+/g, " ").trim();

/** A command's Markdown as its lines of prose and the rows of its tables, all as plain text. */
export function printed(...words) {
  const plain = (text) => oneLine(text.replace(/\\(.)|\*\*|^#+ |^- /g, "$1"));
  const lines = wavelens(...words, "--format", "markdown").split("\n");
  const rows = lines.filter((line) => line.startsWith("| "));
  return {
    prose: lines.filter((line) => line && !line.startsWith("|")).map(plain),
    rows: rows.map((line) => line.slice(2, -2).split(" | ").map(plain)),
  };
}

/** The same of the element that `locator` finds in a page. */
export const shown = (locator) =>
  locator.evaluate((element) => {
    const text = (it) => it.textContent.replace(/\s+/g, " ").trim();
    const line = (it) => (it.matches(".field") ? [...it.children].map(text).join(": ") : text(it));
    return {
      prose: [...element.querySelectorAll("h3, p")].map(line),
      rows: [...element.querySelectorAll("tr")].map((row) => [...row.cells].map(text)),
    };
  });

export const cardOf = (page, heading) =>
  page.locator(".card").filter({ has: page.locator("> :is(h2, h3)", { hasText: heading }) });

export const grouped = (value) => Math.round(value).toLocaleString("en-US");
