// The data that the Rust side puts into the page.

import { unpackJson } from "page/unpack.js";

/**
 * @typedef {object} Report
 * @property {string} version
 * @property {string} title
 * @property {string[]} holds What the capture holds.
 * @property {Note[]} notes
 * @property {string[]} contents What of the capture is in the page.
 * @property {Kernel[]} kernels
 * @property {{path: string, text: ?string}[]} files
 * @property {Engine[]} engines
 * @property {Marked[]} markers
 * @property {Workload[]} workloads
 * @property {?Run} run
 * @property {?import("page/comparison.js").Comparison} comparison
 */

/** @typedef {{code: string, message: string}} Note */

/**
 * @typedef {object} Kernel
 * @property {string} name
 * @property {?string} gpu
 * @property {?number} time_pct
 * @property {?number} calls
 * @property {?number} mean_ns
 * @property {?number} samples
 * @property {?number} waves_per_simd
 * @property {?Code} code
 * @property {string[]} limiters
 * @property {?{cycles: number, is_whole: boolean, waves: number, instructions: number,
 *   resident_cycles: number, exposed_cycles: number}} trace
 * @property {[string, number][]} causes
 * @property {Assessment} assessment
 * @property {?Listing} listing
 * @property {?{workload: number, roofline: ?KernelRoofline, has_tables: boolean}} counters
 */

/**
 * @typedef {object} Code
 * @property {?{scratch_bytes: number}} resources
 * @property {?{vgprs: number, sgprs: ?number, lds_bytes: number, workgroup_size: number}} demand
 * @property {?{waves_per_simd: number, max_waves_per_simd: number}} occupancy
 * @property {boolean} is_launch_known
 */

/**
 * @typedef {object} Assessment
 * @property {string} verdict
 * @property {?string} reason
 * @property {?string} low_confidence
 * @property {Finding[]} findings
 * @property {{rule: string, needs: string}[]} not_evaluated
 */

/**
 * @typedef {object} Finding
 * @property {string} rule
 * @property {string} message
 * @property {string} advice
 * @property {{what: string, value: number, unit: string, threshold: ?number, input: string}[]} evidence
 * @property {?number} max_speedup
 * @property {?string} method
 * @property {?number} line
 */

/**
 * @typedef {object} Listing
 * @property {"exposed_cycles" | "samples"} basis
 * @property {number} whole What a cost is a share of.
 * @property {Line[]} lines
 * @property {[first: number, name: string][]} functions
 * @property {Loop[]} loops
 * @property {?number} main_loop
 */

/** @typedef {[file: number, line: number, inside: ?string]} Frame */

/**
 * @typedef {object} Line
 * @property {?string} address
 * @property {string} text
 * @property {string} kind
 * @property {Frame[]} stack Innermost first.
 * @property {number} cost
 * @property {Traced} [traced]
 * @property {{stalled: ?number, reasons: [string, number][]}} [sampled]
 */

/**
 * @typedef {object} Traced
 * @property {number} hits
 * @property {number} latency
 * @property {number} stall
 * @property {number} idle
 * @property {?number} hidden
 * @property {number} blamed
 * @property {[line: number, exposed: number, lead: ?number][]} waited_for
 * @property {[line: ?number, cycles: number][]} held_by
 * @property {?{mean_cycles: number, error_cycles: number}} memory_latency
 */

/**
 * @typedef {object} Loop
 * @property {number} first
 * @property {number} last
 * @property {number} depth
 * @property {?number} iterations
 * @property {?number} cycles_p50
 * @property {?number} cycles_p90
 * @property {number} time
 * @property {number} cost
 * @property {?number} matrix_pct
 */

/**
 * @typedef {object} Engine
 * @property {string} title
 * @property {"CU" | "WGP"} unit
 * @property {number[]} kernels
 * @property {number} traced_waves
 * @property {Wave[]} waves
 * @property {(?[kernel: number, line: number])[]} lines
 * @property {Series[]} series
 */

/**
 * @typedef {object} Wave
 * @property {[cu: number, simd: number, index: number]} slot
 * @property {number} begin
 * @property {number} end
 * @property {number} instructions
 * @property {boolean} is_cut
 */

/** @typedef {{name: string, begin: number, step: number, values: (?number)[]}} Series */

/**
 * @typedef {{name: string, calls: number, total_cycles: number, children: Scope[]}} Scope
 * @typedef {{title: string, kernel: ?number, waves: number, scopes: Scope[],
 *   points: {name: string, hits: number}[]}} Marked
 */

/**
 * @typedef {{system: Record<string, string | number>, ceilings: Ceiling[], metrics: Metric[]}} Workload
 * @typedef {{name: string, resource: string, peak: ?number, is_measured: boolean}} Ceiling
 * @typedef {{id: string, key: ?string, panel: string, is_speed_of_light: boolean, table: string,
 *   name: string, unit: string, description: string}} Metric
 * @typedef {{headline: ?number, peak_pct: ?number, values: [string, number | string][]}} Reading
 * @typedef {{level: string, gb_per_s: number, flops_per_byte: ?number, percent_of_roof: ?number}} Point
 * @typedef {{gflops: ?number, compute_ceiling: ?string, points: Point[], limiter: ?string,
 *   percent_of_roof: ?number}} KernelRoofline
 */

/**
 * @typedef {object} Run
 * @property {Digest & {ranks?: Rank[], straggler?: ?number}} digest
 * @property {{per_bar: number, ms: number[]}[]} steps
 * @property {Assessment} assessment
 */

/**
 * @typedef {Digest & {rank: number, comm_wait_ms: number, comm_caused_ms: number}} Rank
 * @typedef {{name: string, calls: number, total_ms: number}} Timed
 * @typedef {object} Digest
 * @property {?Gpu} [gpu]
 * @property {?{p50: number, p90: number, max: number}} [frame_ms]
 * @property {{thread: string, busy_pct: number, wait_pct: number}[]} [threads]
 * @property {{name: string, ms: number}[]} [top_self_ms_per_frame]
 */

/**
 * @typedef {object} Gpu
 * @property {number} span_ms
 * @property {number} idle_ms
 * @property {number} compute_ms
 * @property {number} exposed_comm_ms
 * @property {number} exposed_memcpy_ms
 * @property {number} busy_pct
 * @property {?number} [comm_overlap_pct]
 * @property {Timed[]} copies
 * @property {Timed[]} [ops]
 * @property {{ms: number, at_ms: number, before: string, device: string}[]} [longest_gaps]
 */

/** @type {Report} */
export const report = await unpackJson("data");
