// Reads what the commands print and what the page shows into one form, to compare them.
//
// `prose` is the headings and paragraphs, and `fields` the labelled ones among them. A table is rows
// of cells, its head first, and `rows` are those of all tables.

import assert from "node:assert/strict";

import { wavelens } from "./captures.js";

export const json = (...words) => JSON.parse(wavelens(...words, "--json"));

export const oneLine = (text) => text.replace(/\s+/g, " ").trim();

export const grouped = (value) => Math.round(value).toLocaleString("en-US");

const plain = (markdown) => oneLine(markdown.replace(/\\(.)|\*\*|^#+ |^- /g, "$1"));

/** A command's Markdown, as plain text. */
export function printed(...words) {
  const text = wavelens(...words, "--format", "markdown");
  const all = (pattern) => [...text.matchAll(pattern)];
  const cells = (line) =>
    line
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map(plain);
  const tables = all(/(^\|.*\n)+/gm).map(([lines]) =>
    lines.trim().split("\n").toSpliced(1, 1).map(cells),
  );
  return {
    headings: all(/^### .*/gm).map(([heading]) => plain(heading)),
    prose: all(/^[^|\n].*/gm).map(([line]) => plain(line)),
    fields: all(/^- \*\*(.*?):\*\* (.*)/gm).map(([, label, rest]) => [label, plain(rest)]),
    tables,
    rows: tables.flat(),
  };
}

/** The same of the element that `locator` finds. */
export const shownIn = (locator) =>
  locator.evaluate((element) => {
    const all = (selector) => [...element.querySelectorAll(selector)];
    const text = (it) => it.textContent.replace(/\s+/g, " ").trim();
    const parts = (it) => [...it.children].map(text);
    return {
      headings: all("h3").map(text),
      prose: all("h3, p").map((it) => (it.matches(".field") ? parts(it).join(": ") : text(it))),
      fields: all(".field").map(parts),
      tables: all("table").map((table) => [...table.rows].map(parts)),
      rows: all("tr").map(parts),
    };
  });

/** The same of the view on show. */
export const shown = (page) => shownIn(page.locator("main"));

export const cardOf = (page, heading) =>
  page.locator(".card").filter({ has: page.locator("> :is(h2, h3)", { hasText: heading }) });

/** The rows of `hotspots`, the most blamed first. */
export const mostBlamed = (capture) =>
  json("hotspots", capture).profiles[0].rows.toSorted((a, b) => b.blamed - a.blamed);

/** The rows of the table whose head has `heading`, each as an object. */
export function rowsOf({ tables }, heading) {
  const [head, ...rows] = tables.find(([head]) => head.includes(heading));
  return rows.map((row) => Object.fromEntries(row.map((cell, at) => [head[at], cell])));
}

/** Each of the command's `tables` is on the page, and the two begin with the same rows. */
export function assertTables(view, tables) {
  assert.ok(tables.length > 0);
  for (const table of tables) {
    const own = view.tables.find(([head]) => head.join() === table[0].join());
    assert.ok(own?.length > 1, `no table of ${table[0]}`);
    assert.deepEqual(own.slice(0, table.length), table.slice(0, own.length));
  }
}
