"""Ranks the builds in Triton's cache, with no GPU. Usage: triton_autotuning.py CACHE"""

import json
import sys
from pathlib import Path

import polars as pl
import wavelens

rows = []
for build in wavelens.open(sys.argv[1]).isa(no_listing=True).functions:
    if build.kernel is None or build.occupancy is None or build.main_loop is None:
        continue
    options = json.loads(Path(build.file).with_suffix(".json").read_text())
    loop = build.loops[build.main_loop]
    rows.append(
        {
            "gpu": build.gpu,
            "stages": options["num_stages"],
            "vgprs": build.kernel.vgprs,
            "spills": build.kernel.vgpr_spills,
            "waves": build.occupancy.waves_per_simd,
            "matrix_per_kb": round(1024 * loop.matrix_instructions / max(loop.global_bytes, 1), 1),
            "findings": " ".join(finding.rule for finding in build.findings),
        }
    )
print(pl.DataFrame(rows).sort("gpu", "spills", -pl.col("matrix_per_kb")))
