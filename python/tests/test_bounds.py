"""Holds the least cycles that `isa` reads from code against real traces of that code."""

import polars as pl
import wavelens


def iterations(executed, loop):
    """The cycles from each issue of the loop's first instruction to the next, within the loop."""
    address = pl.col("address").fill_null(-1)
    is_outside = ~address.is_between(loop.begin, loop.end) | (pl.col("wave_uuid").diff() != 0)
    return (
        executed.with_columns(visit=is_outside.fill_null(True).cum_sum())
        .filter(address == loop.begin)
        .select((pl.col("time_cycles") + pl.col("stall_cycles")).diff().over("visit"))
        .to_series()
        .drop_nulls()
    )


def traced_loops(folder):
    capture = wavelens.open(folder)
    executed = pl.DataFrame(capture.table("wavelens_instruction")).sort(
        "wave_uuid", maintain_order=True
    )
    for (name,), own in executed.drop_nulls("address").group_by("kernel_name"):
        for function in capture.isa(kernel=name, no_listing=True).functions:
            for loop in function.loops if function.name == name else []:
                if len(cycles := iterations(own, loop)):
                    yield loop, cycles


def test_no_traced_iteration_is_faster_than_its_bound(real_traces):
    checked = 0
    for case, folder in real_traces.items():
        for loop, cycles in traced_loops(folder):
            assert cycles.min() >= loop.min_cycles, f"{case} at {loop.begin:#x}"
            checked += 1
    assert checked > 30


def test_a_tuned_gemm_runs_near_the_bound_for_its_two_waves(real_traces):
    loops = traced_loops(real_traces["gfx942-gemm_tuned"])
    loop, cycles = max(loops, key=lambda it: it[1].sum())
    assert 0.9 * cycles.median() <= 2 * loop.min_cycles <= cycles.median()
