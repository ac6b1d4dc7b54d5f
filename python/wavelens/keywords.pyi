"""The keywords that several methods share."""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

from typing_extensions import TypeAlias

Path: TypeAlias = str | PathLike[str]
Texts: TypeAlias = str | Sequence[str] | None
Numbers: TypeAlias = int | Sequence[int] | None
Paths: TypeAlias = Path | Sequence[Path] | None
PageFormat: TypeAlias = Literal["text", "markdown"] | None
TableFormat: TypeAlias = Literal["text", "markdown", "csv"] | None

class Selection(TypedDict, total=False):
    kernel: str | None
    """Only kernels whose name holds this text; * stands for any text."""
    dispatch: int | None
    """Only the dispatch with this number, in thread traces and counters."""
    trace_counters: Texts
    """The counters that were sampled into a raw trace, as given to --att-perfcounters."""
    trace_counter_period: int | None
    """The cycles between their samples."""
    specs_correction: Texts
    """Properties of the counted GPU to override, as in "num_xcd:8"."""
    as_recorded: bool
    """Do not repair its impossible properties."""
    communication: Texts
    """In a timeline, count kernels whose name holds this text as communication too."""
