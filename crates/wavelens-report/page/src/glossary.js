// The manual's glossary. Its Markdown has only headings, and paragraphs with bold terms and code.

import { h } from "page/dom.js";
import { words } from "page/model.js";
import { card } from "page/widgets.js";

/** @param {string} text */
function paragraph(text) {
  const pieces = text.split(/(\*\*[^*]+\*\*|`[^`]+`)/).map((piece) => {
    if (piece.startsWith("**")) return h("dfn", "", piece.slice(2, -2));
    return piece.startsWith("`") ? h("code", "", piece.slice(1, -1)) : piece;
  });
  return h("p", "", pieces);
}

/** @returns {import("page/place.js").View} */
export function glossaryView() {
  const [, ...sections] = words.glossary.split(/^## /m).map((it) => it.trim().split(/\n\s*\n/));
  const cards = sections.map(([title, ...entries]) => card(title, entries.map(paragraph)));
  return { element: h("div", "sheet glossary", cards) };
}
