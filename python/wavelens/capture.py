"""A capture, with a method for each command."""

from __future__ import annotations

import builtins
import os

from . import _native, command, results
from .errors import Error
from .report import Report
from .table import Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence
    from typing import Any, Literal, TypeVar

    from typing_extensions import Unpack

    from .keywords import Numbers, PageFormat, Path, Paths, Selection, TableFormat, Texts

    R = TypeVar("R")


_SELECTION = {"kernel", "dispatch", "trace_counters", "trace_counter_period"}
_SELECTION |= {"specs_correction", "as_recorded", "communication"}


def _checked(selection: Mapping[str, object]) -> Mapping[str, object]:
    for name in selection.keys() - _SELECTION:
        raise TypeError(f"unexpected keyword argument {name!r}")
    return selection


def _keywords(arguments: dict[str, Any], *others: str) -> dict[str, object]:
    """The keywords among a function's `locals()`, with those of `**selection`."""
    given = {**arguments, **_checked(arguments.get("selection", {}))}
    return {name: it for name, it in given.items() if name not in ("self", "selection", *others)}


class Capture:
    """The profiles under some paths. Make one with `wavelens.open`.

    Each method is the command of its name, and its keywords are that command's flags: see
    `wavelens COMMAND --help`. `format` changes only how the result prints. Most methods also take
    `kernel`, `dispatch` and the other keywords that choose from a capture.

    What has been read is kept until its files change. A method raises `wavelens.Error` where the
    command would fail, and gives the command's notes as `wavelens.Note` warnings.
    """

    def __init__(self, paths: Sequence[Path], threads: int | None = None) -> None:
        self._given = [os.fsdecode(path) for path in paths]
        self._folder = os.getcwd()
        self._threads = threads
        _native.open(self._given, threads)

    @property
    def paths(self) -> list[str]:
        """Its paths. They still lead to the same files after the current folder has changed."""
        folder = "" if os.getcwd() == self._folder else self._folder
        return [os.path.join(folder, path) for path in self._given]

    def __repr__(self) -> str:
        return f"wavelens.open({', '.join(map(repr, self.paths))})"

    def _ask(self, kind: Callable[[bytes, str], R], name: str, arguments: dict[str, Any]) -> R:
        json, text, notes = command.ask(name, self.paths, _keywords(arguments), self._threads)
        command.warn(notes, 2)
        return kind(json, text)

    def summary(
        self,
        *,
        top: int | None = None,
        all: bool = False,
        format: PageFormat = None,
        **selection: Unpack[Selection],
    ) -> results.Summary:
        """What bounds each kernel and what to try first, from whatever the capture holds."""
        return self._ask(results.Summary, "summary", locals())

    def hotspots(
        self,
        *,
        by: Literal["instruction", "line", "function", "loop", "phase"] | None = None,
        around: str | int | None = None,
        top: int | None = None,
        format: TableFormat = None,
        **selection: Unpack[Selection],
    ) -> results.Hotspots:
        """Instructions, lines, functions, loops or phases, by the time that nothing hides.

        `around` lists the code at an address, or at a source line such as "gemm.hip:41".
        """
        around = hex(around) if isinstance(around, int) else around
        return self._ask(results.Hotspots, "hotspots", locals())

    def whatif(
        self,
        edit: Texts = None,
        *,
        top: int | None = None,
        format: TableFormat = None,
        **selection: Unpack[Selection],
    ) -> results.WhatIf:
        """What edits such as "add-stage" would gain. With no `edit`, it ranks all that can help."""
        return self._ask(results.WhatIf, "whatif", locals())

    def ops(
        self,
        *,
        by: Literal["shape", "operator", "module", "line", "step", "phase", "collective"]
        | None = None,
        top: int | None = None,
        all: bool = False,
        gpu: str | None = None,
        step: str | None = None,
        communication: Texts = None,
        format: TableFormat | Literal["svg", "folded"] = None,
    ) -> results.Ops:
        """A model's GPU time by operator and shape against the roof, or grouped `by` another."""
        return self._ask(results.Ops, "ops", locals())

    def digest(
        self,
        *,
        top: int | None = None,
        frames: int | None = None,
        thread: Texts = None,
        step: str | None = None,
        python: bool = False,
        summary: Path | None = None,
        stacks: Path | None = None,
        communication: Texts = None,
    ) -> results.Digest:
        """A timeline on one page: the top kernels, the gaps and their causes, and late ranks."""
        return self._ask(results.Digest, "digest", locals())

    def counters(
        self,
        *,
        block: Texts = None,
        all: bool = False,
        per_kernel: bool = False,
        per_dispatch: bool = False,
        roofline: bool = False,
        roofline_svg: Path | None = None,
        explain: Texts = None,
        list_stats: bool = False,
        kernel: Texts | Numbers = None,
        dispatch: Texts | Numbers = None,
        gpu_id: Numbers = None,
        normal_unit: Literal["per_kernel", "per_wave", "per_cycle", "per_second"] | None = None,
        metric: Texts = None,
        config_dir: Path | None = None,
        specs_correction: Texts = None,
        as_recorded: bool = False,
        time_unit: Literal["s", "ms", "us", "ns"] | None = None,
        decimal: int | None = None,
        max_stat_num: int | None = None,
        top: int | None = None,
        format: TableFormat = None,
    ) -> results.Counters:
        """Hardware counters as metrics and a roofline. Of several paths, the first is the baseline.

        `block` names panels ("l2"), metrics ("l2.hit_rate") or counters ("SQ_WAVES").
        """
        return self._ask(results.Counters, "counters", locals())

    def list_metrics(
        self,
        *,
        block: Texts = None,
        config_dir: Path | None = None,
        top: int | None = None,
        format: TableFormat = None,
    ) -> results.MetricList:
        """The catalogue of metrics for the counted GPU, as `counters --list-metrics` gives it."""
        return self._ask(results.MetricList, "counters", {**locals(), "list_metrics": True})

    def samples(
        self,
        *,
        by: Literal["instruction", "line", "kernel"] | None = None,
        kernel: Texts = None,
        listing: bool = False,
        top: int | None = None,
        format: TableFormat = None,
    ) -> results.Samples:
        """PC samples by instruction, source line or kernel, with the reasons for stalls."""
        return self._ask(results.Samples, "samples", locals())

    def markers(
        self,
        *,
        top: int | None = None,
        dispatch: Numbers = None,
        se: Numbers = None,
        cu: Numbers = None,
        simd: Numbers = None,
        wave: Numbers = None,
        clock_mhz: float | None = None,
        format: Literal["text", "csv", "folded", "svg", "speedscope", "perfetto", "addresses"]
        | None = None,
    ) -> results.Marked:
        """The time in a kernel's marked scopes."""
        return self._ask(results.Marked, "markers", locals())

    def isa(
        self,
        *,
        kernel: str | None = None,
        gpu: str | None = None,
        table: bool = False,
        top: int | None = None,
        all: bool = False,
        no_listing: bool = False,
        workgroup_size: int | None = None,
        lds_bytes: int | None = None,
        format: Literal["text", "csv"] | None = None,
    ) -> results.Isa:
        """Compiled code: registers, LDS, occupancy limit, loops, findings and listing."""
        return self._ask(results.Isa, "isa", locals())

    def att(
        self,
        out: Path | None = None,
        *,
        formats: Texts = None,
        base_name: str | None = None,
        no_decode_markers: bool = False,
        source_root: Paths = None,
        dry_run: bool = False,
        top: int | None = None,
    ) -> results.Decoded:
        """Decodes thread traces into the viewer's folders and stats CSVs, in the folder `out`."""
        return self._ask(results.Decoded, "att", locals())

    def report(
        self,
        out: Path | None = None,
        *,
        baseline: Capture | Path | None = None,
        series: Sequence[Capture | Path] = (),
        source_root: Paths = None,
        wave_instructions: int | None = None,
        gpu: str | None = None,
        **selection: Unpack[Selection],
    ) -> Report:
        """Everything as one HTML page, which is also saved if `out` names a file."""
        keywords = _keywords(locals())
        keywords["out"] = out or "-"
        keywords["baseline"] = baseline.paths if isinstance(baseline, Capture) else baseline
        keywords["series"] = [_only_path(version) for version in series]
        page, notes = command.run("report", self.paths, keywords, self._threads)
        command.warn(notes, 1)
        if keywords["out"] != "-" and out:
            with builtins.open(out, "rb") as file:
                page = file.read()
        return Report(page.decode())

    def export(
        self,
        out: Path,
        *,
        format: Literal["sqlite", "parquet"] | None = None,
        partition: str | None = None,
        **selection: Unpack[Selection],
    ) -> None:
        """Writes all tables as a SQLite database or a Parquet dataset. `table` needs no file."""
        _, notes = command.run("export", self.paths, _keywords(locals()), self._threads)
        command.warn(notes, 1)

    def table(self, name: str, **selection: Unpack[Selection]) -> Table:
        """One table of `export`, such as "wavelens_instruction". See `wavelens.table_names()`."""
        if name not in _native.table_names():
            known = ", ".join(_native.table_names())
            raise Error(f"no table is called {name!r}; there are {known}", [])
        arguments = [*command.flags(_checked(selection)), "--", *self.paths]
        rows, notes = _native.rows(name, arguments, self._threads)
        command.warn(notes, 1)
        return Table(name, rows)


def open(path: Path, *more_paths: Path, threads: int | None = None) -> Capture:
    """Opens files, folders or archives as one capture, to be read with at most `threads`."""
    return Capture([path, *more_paths], threads)


def _only_path(version: Capture | Path) -> str:
    path, *others = version.paths if isinstance(version, Capture) else [os.fsdecode(version)]
    if others:
        raise Error("a version to compare has one path; open the folder that holds them all", [])
    return path


def _compare(
    kind: Callable[[bytes, str], R], versions: Sequence[Capture | Path], keywords: dict[str, object]
) -> R:
    limits = [it._threads for it in versions if isinstance(it, Capture) and it._threads]
    paths = [_only_path(version) for version in versions]
    json, text, notes = command.ask("diff", paths, keywords, min(limits, default=None))
    command.warn(notes, 2)
    return kind(json, text)


def diff(
    before: Capture | Path,
    after: Capture | Path,
    *,
    after_kernel: str | None = None,
    after_dispatch: int | None = None,
    fail_below: float | None = None,
    fail_if_worse: bool = False,
    top: int | None = None,
    all: bool = False,
    format: PageFormat = None,
    **selection: Unpack[Selection],
) -> results.Comparison:
    """What changed between two captures, and where. A failed `fail_...` raises `Error`."""
    return _compare(results.Comparison, [before, after], _keywords(locals(), "before", "after"))


def series(
    first: Capture | Path,
    second: Capture | Path,
    third: Capture | Path,
    *later: Capture | Path,
    after_kernel: str | None = None,
    after_dispatch: int | None = None,
    fail_below: float | None = None,
    top: int | None = None,
    all: bool = False,
    format: PageFormat = None,
    **selection: Unpack[Selection],
) -> results.Series:
    """Each kernel's time through a series of versions, as `diff` gives it for three or more."""
    keywords = _keywords(locals(), "first", "second", "third", "later")
    return _compare(results.Series, [first, second, third, *later], keywords)
