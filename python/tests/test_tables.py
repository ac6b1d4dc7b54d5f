"""Tables as Arrow streams."""

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import wavelens


def test_every_table_has_the_rows_of_an_export(demo, tmp_path):
    capture = wavelens.open(demo)
    capture.export(tmp_path, format="parquet")
    filled = 0
    for name in wavelens.table_names():
        exported = pq.read_table(tmp_path / "tables" / f"{name}.parquet")
        assert pa.table(capture.table(name)).cast(exported.schema).equals(exported), name
        filled += exported.num_rows > 0
    assert filled > 25


def test_each_library_takes_a_table_as_often_as_it_likes(trace):
    capture = wavelens.open(trace)
    table = capture.table("wavelens_instruction")
    hits = pl.DataFrame(capture.table("wavelens_trace_line"))["hits"].sum()
    assert len(pl.DataFrame(table)) == len(pd.DataFrame.from_arrow(table)) == hits
    assert duckdb.sql('SELECT count(*) FROM "table"').fetchall() == [(hits,)]


def test_launches_hold_every_wave_traced_or_not(real_traces):
    capture = wavelens.open(real_traces["gfx950-fp4gemm_bn64_ns3_orig"])
    launches, waves, traces = (
        pl.DataFrame(capture.table(f"wavelens_{name}")) for name in ["wave_launch", "wave", "trace"]
    )
    assert len(launches) == traces["launched_waves"].sum() > len(waves)
    place = ["shader_engine", "compute_unit", "simd", "wave_slot", "begin_cycles", "end_cycles"]
    assert len(waves.join(launches, on=place)) == len(waves)


def test_a_wave_that_outlives_the_trace_has_no_end(trace, tmp_path):
    (raw,) = trace.glob("*.att")
    (tmp_path / raw.name).write_bytes(raw.read_bytes()[:40_000])
    launches = pl.DataFrame(wavelens.open(tmp_path).table("wavelens_wave_launch"))
    assert launches["end_cycles"].null_count() == 12
    assert launches["begin_cycles"].null_count() == 0


def test_a_file_that_has_gone_is_an_error_and_no_short_table(trace, tmp_path):
    (raw,) = trace.glob("*.att")
    (tmp_path / raw.name).write_bytes(raw.read_bytes())
    table = wavelens.open(tmp_path).table("wavelens_instruction")
    (tmp_path / raw.name).unlink()
    with pytest.raises(Exception, match="No such file"):
        pa.table(table)
