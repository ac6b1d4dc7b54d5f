// Made-up captures for the tests, and their reports.

import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";

export const HOSTILE = "</script><img src=x onerror=alert(1)>";

export const DEMO = "wavelens-demo/simulated-capture";
const program = resolve(process.env.WAVELENS ?? "../../../target/release/wavelens");
const folder = mkdtempSync(join(tmpdir(), "wavelens-page-"));
process.on("exit", () => rmSync(folder, { recursive: true }));

/** What a command prints. */
export const wavelens = (...words) =>
  execFileSync(program, words, { cwd: folder, stdio: "pipe", encoding: "utf8", maxBuffer: 1e8 });

export const read = (name) => readFileSync(join(folder, name), "utf8");

export function write(name, text) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), text);
}

/** Writes a page, and returns its address. */
export function report(name, ...words) {
  wavelens("report", ...words, "-o", `${name}.html`);
  return pathToFileURL(join(folder, `${name}.html`)).href;
}

function writeCounters(name, kernel, nanoseconds) {
  const flops = ["ADD", "MUL", "TRANS", "FMA"].flatMap((op) =>
    [16, 32, 64].map((bits) => `SQ_INSTS_VALU_${op}_F${bits}`),
  );
  const traffic = ["RDREQ", "RDREQ_32B", "WRREQ", "WRREQ_64B"].map((kind) => `TCC_EA0_${kind}_sum`);
  const others = [...flops, ...traffic, "TCC_BUBBLE_sum"];
  write(
    `${name}/sysinfo.csv`,
    "gpu_arch,cu_per_gpu,max_sclk,max_mclk,num_hbm_channels\ngfx942,304,2100,1300,128\n",
  );
  write(
    `${name}/pmc_perf.csv`,
    [
      `Kernel_Name,Start_Timestamp,End_Timestamp,TCC_HIT_sum,TCC_MISS_sum,${others}`,
      `${kernel},0,${nanoseconds},75,25,${others.map(() => 9000)}`,
      `small,200000,201000,10,90,${others.map((_, at) => 40 + (at % 2))}`,
    ].join("\n"),
  );
}

/** Two ranks of three steps. Rank 1 is late for each collective. */
function writeRanks(name, kernel) {
  for (const rank of [0, 1]) {
    const onGpu = (name, ts, dur) => ({
      ph: "X",
      cat: "kernel",
      name,
      pid: 0,
      tid: 7,
      ts,
      dur,
      args: { device: 0, stream: 7 },
    });
    const traceEvents = [0, 1000, 2000].flatMap((ts, step) => [
      {
        ph: "X",
        cat: "user_annotation",
        name: `ProfilerStep#${step}`,
        pid: 9,
        tid: 9,
        ts,
        dur: 1000,
      },
      { ph: "X", cat: "cpu_op", name: kernel, pid: 9, tid: 9, ts: ts + 1, dur: 50 },
      onGpu(kernel, ts + 10, 300 + 200 * rank),
      onGpu("ncclDevKernel_Generic", ts + 310 + 200 * rank, 400 - 200 * rank),
    ]);
    write(
      `${name}/rank${rank}.json`,
      JSON.stringify({ schemaVersion: 1, distributedInfo: { rank, world_size: 2 }, traceEvents }),
    );
  }
}

function writeSamples(name, file, waits) {
  const rows =
    `1,s_waitcnt vmcnt(0) ; ${HOSTILE},${file}:2\n`.repeat(waits) +
    `1,v_mov_b32 v0,${file}:1\n`.repeat(50);
  write(
    `${name}/pc_sampling_host_trap.csv`,
    `Dispatch_Id,Instruction,Instruction_Comment\n${rows}`,
  );
}

/** The demo's trace, in which the kernel, an instruction and the source are all markup. */
function writeHostileTrace(name) {
  const bytes = (file) => readFileSync(join(folder, DEMO, file));
  const listing = JSON.parse(bytes("code.json"));
  listing.code[0][0] = `; ${HOSTILE}`;
  listing.code[1][0] += ` ; ${HOSTILE}`;
  write(`${name}/code.json`, JSON.stringify(listing));
  write(`${name}/simulated_1_shader_engine_0_1.att`, bytes("simulated_1_shader_engine_0_1.att"));
  write(`${name}/gemm.hip`, `// ${HOSTILE}\n`.repeat(200));
}

wavelens("demo");
writeHostileTrace("trace");
writeCounters("counters", HOSTILE, 50000);
writeCounters("slow-counters", HOSTILE, 100000);
writeRanks("ranks", HOSTILE);
writeSamples("samples", "copy.hip", 200);
writeSamples("slow-samples", "copy.hip", 400);

const PAGES = {
  demo: [DEMO, "--source-root", DEMO],
  part: [DEMO, "--wave-instructions", "2000", "--baseline", DEMO],
  mixed: [DEMO, "ranks"],
  trace: ["trace", "--source-root", "trace"],
  counters: ["counters", "--baseline", "slow-counters"],
  ranks: ["ranks", "--baseline", "ranks"],
  samples: ["samples", "--baseline", "slow-samples"],
};

/** The address of each report, which is written when it is first asked for. */
export const pages = new Proxy(
  {},
  { get: (written, name) => (written[name] ??= report(name, ...PAGES[name])) },
);
