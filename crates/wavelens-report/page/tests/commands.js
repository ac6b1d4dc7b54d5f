// Reads what the commands print and what the page shows into one form, to compare them.

import assert from "node:assert/strict";

import { wavelens } from "./captures.js";

export const json = (...words) => JSON.parse(wavelens(...words, "--json"));

const unescaped = (markdown) => markdown.replace(/\\(\W)/g, "$1").trim();

/** The headings, labelled lines and tables of a command. A table is rows of cells, its head first. */
export function printed(...words) {
  const text = wavelens(...words, "--format", "markdown");
  const all = (pattern) => [...text.matchAll(pattern)];
  const cells = (line) =>
    line
      .split(/(?<!\\)\|/)
      .slice(1, -1)
      .map(unescaped);
  return {
    headings: all(/^### (.*)/gm).map(([, heading]) => unescaped(heading)),
    fields: all(/^- \*\*(.*?):\*\* (.*)/gm).map(([, label, rest]) => [label, unescaped(rest)]),
    tables: all(/(^\|.*\n)+/gm).map(([lines]) =>
      lines.trim().split("\n").toSpliced(1, 1).map(cells),
    ),
  };
}

/** The same of the view on show. */
export const shown = (page) =>
  page.$eval("main", (main) => {
    const all = (selector) => [...main.querySelectorAll(selector)];
    const parts = (element) => [...element.children].map((it) => it.textContent.trim());
    return {
      headings: all("h3").map((it) => it.textContent),
      fields: all(".field").map(parts),
      tables: all("table").map((table) => [...table.rows].map(parts)),
    };
  });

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
