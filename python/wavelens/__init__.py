"""Reads what AMD's GPU profilers leave on disk and says why a kernel is slow.

>>> import wavelens
>>> capture = wavelens.open("profile")
>>> print(capture.summary())
>>> capture.summary().kernels[0].findings[0].speedup
>>> polars.DataFrame(capture.table("wavelens_trace_line"))
"""

from . import results
from ._native import VERSION as __version__
from ._native import clear_cache, table_names
from .capture import Capture, diff, open, series
from .errors import Error, Note
from .record import Record, Result
from .report import Report
from .table import Table

__all__ = [
    "Capture",
    "Error",
    "Note",
    "Record",
    "Report",
    "Result",
    "Table",
    "__version__",
    "clear_cache",
    "diff",
    "open",
    "results",
    "series",
    "table_names",
]
