// Real captures, which are not part of the repository. WAVELENS_CORPUS names their folder.

import { resolve } from "node:path";

import { report } from "./captures.js";

const corpus = process.env.WAVELENS_CORPUS;
const input = (name) => resolve(corpus ?? "", name, "input");

export const real = {
  skinnyBefore: input("att/gfx950-fp4gemm_skinny_m128_hack0"),
  skinnyAfter: input("att/gfx950-fp4gemm_skinny_m128_hack5"),
  gemm: input("att/gfx950-fp4gemm_bn64_ns2_orig"),
  widerGemm: input("att/gfx950-fp4gemm_bn128_ns2_orig"),
  deeperGemm: input("att/gfx950-fp4gemm_bn64_ns3_hack1"),
  copy: input("att/gfx950-torch_copy"),
  cut: input("att/gfx942-edited_truncated"),
  ranks: input("traces/torch-rocm-4-ranks"),
  bert: input("traces/torch-mi300-bert"),
  mixbench: input("counters/gfx90a-mixbench"),
  impossible: input("counters/gfx90a-multikernel"),
  radeon: resolve(corpus ?? "", "counters/samples/rdna-llm-decode_counter_collection.csv"),
  stochastic: input("samples/real-stochastic-csv"),
};

const written = new Map();

/** The address of this `place` in the report of these arguments; nothing without the captures. */
export function realPage(place, ...words) {
  if (!corpus) return undefined;
  const key = words.join(" ");
  if (!written.has(key)) written.set(key, report(`real-${written.size}`, ...words));
  return `${written.get(key)}#${place}`;
}
