"""Checks that SQLite and DuckDB read from an export what the other commands print.

Usage: read_back.py WAVELENS CORPUS
"""

import csv
import io
import json
import sqlite3
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import duckdb

WAVELENS, CORPUS = sys.argv[1], Path(sys.argv[2])
Rows = Iterable[Sequence[Any]]


def wavelens(*arguments: str | Path) -> str:
    run = subprocess.run([WAVELENS, *arguments], capture_output=True, text=True)
    if run.returncode != 0:
        raise ValueError(run.stderr.strip())
    return run.stdout


def printed(columns: str, *arguments: str | Path) -> list[list[str]]:
    rows = csv.DictReader(io.StringIO(wavelens(*arguments, "--format", "csv")))
    return [[row[column].removeprefix("'") for column in columns.split()] for row in rows]


def number(text: str) -> float | None:
    return float(text) if text else None


class Export:
    """One case in both formats."""

    def __init__(self, case: Path, folder: Path) -> None:
        wavelens("export", case, "-o", folder / "export.db")
        wavelens("export", case, "-o", folder, "--format", "parquet")
        self.sqlite = sqlite3.connect(folder / "export.db")
        self.tables = folder / "tables"
        self.compared = 0
        if self.sqlite.execute("PRAGMA foreign_key_check").fetchall():
            raise ValueError("a key refers to no row")

    def parquet(self, query: str) -> Rows:
        for file in self.tables.iterdir():
            query = query.replace(f"[{file.stem}]", f"'{file}'")
        return duckdb.execute(query).fetchall()

    def expect(self, expected: Rows, query: str, in_sqlite: bool = True) -> None:
        """Compares rows in any order. Tables are named [thus], which SQLite reads as it is."""
        wanted = Counter(map(tuple, expected))
        for rows in [self.parquet(query), *([self.sqlite.execute(query)] if in_sqlite else [])]:
            found = Counter(map(tuple, rows))
            if found != wanted:
                missing, extra = list(wanted - found)[:1], list(found - wanted)[:1]
                raise ValueError(f"{query}\nlacks {missing}\nhas {extra}")
            self.compared += found.total()


def counters(case: Path, export: Export) -> None:
    def values(columns: str, *flags: str) -> Rows:
        rows = printed(f"metric_id value {columns}", "counters", case, *flags)
        return ([id, number(value), *rest] for id, value, *rest in rows if id[:4] != "4.2.")

    export.expect(
        values("value_name unit"),
        "SELECT metric_id, value, value_name, unit FROM [compute_workload_metric_value] "
        "JOIN [compute_metric_definition] USING (metric_uuid)",
    )
    export.expect(
        values("value_name kernel", "--per-kernel"),
        "SELECT metric_id, value, value_name, kernel_name FROM [compute_kernel_metric_value] "
        "JOIN [compute_metric_definition] USING (metric_uuid) "
        "JOIN [compute_kernel] USING (kernel_uuid)",
    )
    points = printed("kernel level gflops flops_per_byte", "counters", case, "--roofline")
    for level in {point[1] for point in points} & {"L1", "L2", "HBM", "LDS"}:
        export.expect(
            ([name, number(a), number(b)] for name, at, a, b in points if at == level and b),
            f"SELECT kernel_name, total_flops, {level}_cache_data "
            "FROM [compute_kernel_roofline_data] JOIN [compute_kernel] USING (kernel_uuid) "
            f"WHERE {level}_cache_data IS NOT NULL",
        )


def samples(case: Path, export: Export) -> None:
    rows = printed("kernel offset instruction samples stalled", "samples", case)
    expected = [[name, number(at), text, int(n), number(st)] for name, at, text, n, st in rows]
    name = "replace(kernel_name, '(unknown kernel)', '')"
    export.expect(
        expected,
        f"SELECT {name}, code_object_offset, coalesce(instruction, ''), "
        "sum(total_count), sum(stall_count) "
        "FROM [compute_pc_sample_state] JOIN [compute_instruction_line] USING (instruction_uuid) "
        "JOIN [compute_kernel] USING (kernel_uuid) "
        "LEFT JOIN [compute_code_object_store] USING (code_object_uuid) "
        "GROUP BY kernel_name, code_object_id, code_object_offset, instruction, comment",
    )
    if not any(case.rglob("code.json")):
        export.expect(
            expected,
            f"SELECT {name}, address, coalesce(instruction, ''), count(*), "
            "sum((NOT is_issued)::int) FROM [wavelens_sample] "
            "GROUP BY kernel_name, code_object_id, address, instruction, source",
            in_sqlite=False,
        )


def listing(case: Path, export: Export) -> None:
    if not (file := case.parent / "expected/listing.json").exists():
        return
    expected = json.loads(file.read_text())
    ran = {name for (name,) in export.parquet("SELECT kernel_name FROM [compute_kernel]")}
    if not ran.issuperset(expected["kernels_kept"]):
        return  # Only `samples` can be asked for a kernel that never ran.
    export.expect(
        ([it["pid"], it["code_object_id"], it["load_base"]] for it in expected["code_objects"]),
        "SELECT pid, code_object_id, load_base FROM [compute_code_object_store]",
    )
    kept = ", ".join(f"'{name}'" for name in expected["kernels_kept"]) or "NULL"
    keys = ["kernel", "code_object_id", "offset", "instruction", "sampled"]
    export.expect(
        ([line[key] for key in keys] for line in expected["lines"]),
        "SELECT kernel_name, code_object_id, code_object_offset, instruction, "
        "total_count IS NOT NULL FROM [compute_instruction_line] "
        "JOIN [compute_kernel] USING (kernel_uuid) "
        "JOIN [compute_code_object_store] USING (code_object_uuid) "
        "LEFT JOIN [compute_pc_sample_state] USING (instruction_uuid) "
        f"WHERE kernel_name IN ({kept})",
    )


def hotspots(case: Path, export: Export) -> None:
    export.expect(
        export.parquet("SELECT coalesce(sum(instructions), 0) FROM [wavelens_trace]"),
        "SELECT count(*) FROM [wavelens_instruction]",
        in_sqlite=False,
    )
    if not export.sqlite.execute("SELECT 1 FROM wavelens_trace_line").fetchone():
        return
    columns = "instruction dispatch address hits latency stall idle exposed blamed"
    rows = [[text, *map(float, rest)] for text, *rest in printed(columns, "hotspots", case)]
    export.expect(
        rows,
        "SELECT instruction, dispatch_id, address, hits, latency_cycles, stall_cycles, "
        "idle_cycles, round(1000 * line.exposed_cycles) / 1000, round(1000 * blamed_cycles) / 1000 "
        "FROM [wavelens_trace_line] line JOIN [wavelens_trace] USING (trace_uuid) WHERE hits > 0",
    )
    export.expect(
        (row[:7] for row in rows),
        "SELECT instruction, dispatch_id, address, count(*), sum(latency_cycles), "
        "sum(stall_cycles), sum(idle_cycles) FROM [wavelens_instruction] "
        "JOIN [wavelens_wave] USING (wave_uuid) JOIN [wavelens_trace] USING (trace_uuid) "
        "WHERE address IS NOT NULL GROUP BY trace_uuid, dispatch_id, address, instruction",
        in_sqlite=False,
    )


def digest(case: Path, export: Export) -> None:
    gpu = json.loads(wavelens("digest", case, "--json"))["gpu"]
    expected = [[gpu["kernel_calls"], round(gpu["kernel_ms"] * 1e6)]]
    export.expect(expected, "SELECT sum(calls), sum(total_ns) FROM [wavelens_timeline_kernel]")
    events = "SELECT count(kernel_uuid), sum(duration_ns) FROM [wavelens_gpu_event]"
    export.expect(expected, f"{events} WHERE kind != 'copy'", in_sqlite=False)


CHECKS: list[tuple[Callable[[Path, Export], None], list[str]]] = [
    (counters, ["counters/gfx*/input"]),
    (samples, ["samples/real-*/input", "samples/excerpt-*/input", "samples/*-two-*/input"]),
    (listing, ["samples/synthetic-*/input"]),
    (hotspots, ["att/*/input", "viewer/gfx*"]),
    (digest, [f"traces/{start}-*/input" for start in ("torch", "rocprofv3", "rebuilt", "jax")]),
]


def main() -> int:
    failures = 0
    for check, patterns in CHECKS:
        cases, compared = sorted(case for it in patterns for case in CORPUS.glob(it)), 0
        for case in cases:
            with tempfile.TemporaryDirectory() as folder:
                try:
                    check(case, export := Export(case, Path(folder)))
                    compared += export.compared
                except ValueError as error:
                    failures += 1
                    print(f"{case}: {error}")
        print(f"{check.__name__}: {compared:,} rows of {len(cases)} cases read back")
        failures += compared == 0
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
