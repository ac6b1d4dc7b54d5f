"""The waves that stalled longest in a thread trace: polars_waves.py DATASET"""

import sys

import polars as pl

tables = f"{sys.argv[1]}/tables"
waves = pl.scan_parquet(f"{tables}/wavelens_wave.parquet")
instructions = pl.scan_parquet(f"{tables}/wavelens_instruction.parquet")
print(
    instructions.group_by("wave_uuid")
    .agg(pl.col("stall_cycles").sum())
    .join(waves, on="wave_uuid")
    .with_columns(life=pl.col("end_cycles") - pl.col("begin_cycles"))
    .select("kernel_name", "simd", "wave_slot", "life", "stall_cycles")
    .sort("stall_cycles", descending=True)
    .head(10)
    .collect()
)
