"""The instructions with the longest stalls in a thread trace: duckdb_stalls.py DATASET"""

import sys

import duckdb

instructions = duckdb.read_parquet(f"{sys.argv[1]}/*/wavelens_instruction.parquet")
top = duckdb.sql("""
    SELECT kernel_name, address, instruction, count(*) AS hits,
        sum(stall_cycles) AS stalled, quantile_disc(stall_cycles, 0.99) AS p99
    FROM instructions GROUP BY ALL ORDER BY stalled DESC LIMIT 10
""")
print(top)
