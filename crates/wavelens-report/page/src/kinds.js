// The kinds of instruction that have a colour, which is the CSS variable of the same name.

/** @type {[name: string, label: string][]} */
export const KINDS = [
  ["matrix", "Matrix"],
  ["valu", "Vector"],
  ["scalar", "Scalar, branch"],
  ["vector_memory", "Vector memory"],
  ["lds", "LDS"],
  ["scalar_memory", "Scalar memory"],
  ["barrier", "Barrier"],
  ["wait", "Wait, other"],
];

/** By the trace's number for a category. */
const OF_CATEGORY = [
  "wait",
  "scalar_memory",
  "scalar",
  "vector_memory",
  "vector_memory",
  "lds",
  "valu",
  "scalar",
  "scalar",
  "wait",
  "wait",
  "wait",
  "vector_memory",
];

/** The index in `KINDS` of a listing's kind. @param {string} kind */
export function kindIndex(kind) {
  const at = KINDS.findIndex(([name]) => name === (kind === "branch" ? "scalar" : kind));
  return at < 0 ? KINDS.length - 1 : at;
}

/** The same for each category, for instructions whose code is not known. */
export const CATEGORY_KINDS = OF_CATEGORY.map(kindIndex);
