"""Cuts and corrupts one real file of each kind, and runs wavelens on the result.

Usage: damage.py WAVELENS CORPUS [PLACES] [KIND]

A run fails if it panics, dies by a signal, or needs more than 2 GB or 10 s of CPU time. A cut file
also fails if it changes the result without a word, unless its format cannot show the cut.
"""

import itertools
import random
import re
import resource
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

MEMORY_BYTES = 2 << 30
CPU_SECONDS = 10
# Only a process that sleeps reaches this, however busy the machine is.
WALL_SECONDS = 120

# Each damaged file goes to its kind's own command, and to the next of these.
ANY_INPUT = [
    "summary in",
    "export in -o out.db",
    "report in -o out.html",
    "export in -o dataset --format parquet",
    "diff whole in",
    "whatif in",
    "ops in",
    "isa in",
]

# A case of the corpus, the largest file in it that matches, and the command.
KINDS = [
    ("att/gfx942-loads_x1_w1/input", "*.att", "att in -o decoded"),
    ("att/gfx950-tg_gemm_2/input", "*.att", "hotspots in"),
    ("att/gfx1100-tg_gemm/input", "*.att", "hotspots in"),
    ("att/gfx1151-tg_add/input", "*.att", "hotspots in"),
    ("att/gfx1201-tg_lds_sync/input", "*.att", "att in -o decoded"),
    ("att/gfx942-edited_shaderdata/input", "*.att", "markers in"),
    ("att/gfx1201-tg_gemm/input", "*.out", "hotspots in"),
    ("att/gfx942-loads_x1_w1/input", "*.out", "isa FILE"),
    ("att/gfx950-fp4gemm_bn128_ns2_orig/input", "code.json*", "hotspots in"),
    ("viewer/gfx950-wave_gemm_perf", "code.json", "hotspots in"),
    ("viewer/gfx950-wave_gemm_perf", "se*_wv*.json", "hotspots in"),
    ("viewer/gfx950-wave_gemm_perf", "occupancy.json", "hotspots in"),
    ("viewer/gfx950-wave_gemm_perf", "filenames.json", "hotspots in"),
    ("counters/gfx908-vcopy/input", "pmc_perf.csv*", "counters in"),
    ("counters/gfx942-vcopy-long/input", "pmc_perf.csv*", "counters in"),
    ("counters/gfx942-lds-bank-conflict/input", "sysinfo.csv", "counters in"),
    ("counters/gfx942-lds-bank-conflict/input", "roofline.csv", "counters in --roofline"),
    ("counters/gfx950-rocprofv3-gemm/input", "*counter_collection*", "counters in"),
    ("counters/gfx950-rocprofv3-gemm/input", "*agent_info*", "counters in"),
    ("samples/real-stochastic-csv/input", "*.csv", "samples in"),
    ("samples/excerpt-mi300x-json/input", "*.json", "samples in"),
    ("samples/real-viewer-gemm/input", "code.json", "samples in"),
    ("traces/torch-mi250-train/input", "*", "digest in"),
    ("traces/torch-mi210-gpu-only/input", "*", "digest in"),
    ("traces/rocprofv3-json-mi350/input", "*", "digest in"),
    ("traces/rocprofv3-csv-decode/input", "*kernel_trace*", "digest in"),
    ("traces/rpd-matmul/input", "*", "digest in"),
    ("traces/rebuilt-rocpd-decode/input", "*", "digest in"),
    ("traces/rebuilt-pftrace-decode/input", "*", "digest in"),
    ("traces/frame-basic/input", "*.json.gz", "digest in"),
    ("traces/torch-mi300-bert/input", "*", "ops in"),
    ("att/gfx950-fp4gemm_bn64_ns2_orig/input", "*.att", "whatif in"),
    # `compiled/run` makes these, and gives their folder as the corpus.
    ("built", "host.o", "isa FILE"),
    ("built", "gfx942.s", "isa FILE"),
    ("built", "*.amdgcn", "isa in"),
    ("built", "matmul.json", "isa in"),
]


class Run(NamedTuple):
    """A status below 0 is a signal; None is a hang."""

    status: int | None
    result: bytes
    remarks: set[bytes]


def set_limits() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))


def run(command: list[str], folder: Path) -> Run:
    try:
        done = subprocess.run(
            command, cwd=folder, capture_output=True, timeout=WALL_SECONDS, preexec_fn=set_limits
        )
    except subprocess.TimeoutExpired:
        return Run(None, b"", set())
    # A digest has its remarks in the page, as lists.
    listed = re.findall(rb"^- .*", done.stdout, re.MULTILINE)
    return Run(done.returncode, done.stdout, {*done.stderr.splitlines(), *listed})


def damaged(whole: bytes, places: int) -> Iterator[tuple[str, bytes]]:
    chance = random.Random(1)
    for _ in range(places):
        end = chance.randrange(len(whole))
        yield f"cut at {end}", whole[:end]
    for _ in range(places):
        changed = bytearray(whole)
        offsets = [chance.randrange(len(whole)) for _ in range(chance.choice([1, 1, 3, 10]))]
        for offset in offsets:
            changed[offset] ^= chance.choice([1 << chance.randrange(8), chance.randrange(1, 256)])
        yield f"changed at {offsets}", bytes(changed)


def can_show_cut(file: Path, whole: bytes, end: int) -> bool:
    """A CSV may end in a row's last cell, a thread trace wherever no wave runs, and assembly at any
    line."""
    if file.suffix == ".csv":
        return b"," in whole[end:].split(b"\n", 1)[0] and whole[end - 1 : end] != b"\n"
    return file.suffix not in (".att", ".s", ".amdgcn")


def faults(wavelens: Path, folder: Path, file: Path, own: str, places: int) -> Iterator[str]:
    def command(line: str) -> list[str]:
        return [str(wavelens), *(str(file) if word == "FILE" else word for word in line.split())]

    whole, before = file.read_bytes(), run(command(own), folder)
    if before.status != 0:
        yield f"whole: {own}: status {before.status}"
    for (how, content), other in zip(damaged(whole, places), itertools.cycle(ANY_INPUT)):
        file.write_bytes(content)
        runs = {line: run(command(line), folder) for line in (own, other)}
        for line, done in runs.items():
            if done.status not in (0, 2):
                yield f"{how}: {line}: status {done.status} {sorted(done.remarks)[-3:]}"
        done = runs[own]
        is_silent = done.result != before.result and done.remarks <= before.remarks
        if how.startswith("cut") and is_silent and can_show_cut(file, whole, len(content)):
            yield f"{how}: {own}: taken for whole"


def main(wavelens: str, corpus: str, places: str = "100", only: str = "") -> int:
    count = 0
    for case, pattern, command in KINDS:
        if only not in f"{case}/{pattern}" or (case == "built") != (only == "built"):
            continue
        with tempfile.TemporaryDirectory() as name:
            folder, source = Path(name), Path(corpus, case).resolve()
            (folder / "whole").symlink_to(source)
            shutil.copytree(source, folder / "in", copy_function=shutil.copyfile)
            files = [path for path in sorted((folder / "in").rglob(pattern)) if path.is_file()]
            file = max(files, key=lambda path: path.stat().st_size)
            for fault in faults(Path(wavelens).resolve(), folder, file, command, int(places)):
                print(f"{case}: {file.name}: {fault}", flush=True)
                count += 1
    print(f"damage: {count} faults at {places} cuts and {places} changes of each kind")
    return 1 if count else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
