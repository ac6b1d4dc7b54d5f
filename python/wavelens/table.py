"""A table of `wavelens export`, with no file."""

from __future__ import annotations

from . import _native


class Table:
    """Rows that Polars, pandas, PyArrow and DuckDB take as an Arrow stream, as often as they like.

    >>> waves = capture.table("wavelens_wave")
    >>> polars.DataFrame(waves)
    >>> pandas.DataFrame.from_arrow(waves)
    >>> duckdb.sql("SELECT count(*) FROM waves")
    """

    def __init__(self, name: str, rows: _native.Rows) -> None:
        self.name = name
        self._rows = rows

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self._rows.stream()

    def __repr__(self) -> str:
        return f"<wavelens.Table {self.name}: {', '.join(self._rows.columns())}>"
