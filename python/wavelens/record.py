"""JSON whose keys are attributes."""

from __future__ import annotations

from collections.abc import Iterator

# Importing `typing` would add to the start of the program, which loads this package too.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def _wrapped(value: Any) -> Any:
    if isinstance(value, dict):
        return Record(value)
    return [_wrapped(item) for item in value] if isinstance(value, list) else value


class Record:
    """A part of a result. `record.name` and `record["name"]` both give the JSON key `name`."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        self._given: dict[str, Any] = {}

    def _parsed(self) -> dict[str, Any]:
        return self._fields

    def to_dict(self) -> dict[str, Any]:
        """A copy as plain dictionaries and lists, equal to the command's JSON."""
        import copy

        return copy.deepcopy(self._fields)

    def __getitem__(self, key: str) -> Any:
        if key not in self._given:
            self._given[key] = _wrapped(self._parsed()[key])
        return self._given[key]

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_"):
                raise AttributeError(name)
            if name not in self:
                raise AttributeError(f"there is no {name!r} here, only {', '.join(self)}")
            return self[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._parsed())

    def __contains__(self, key: object) -> bool:
        return key in self._parsed()

    def __len__(self) -> int:
        return len(self._parsed())

    def __dir__(self) -> list[str]:
        return [*self, "to_dict"]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Record) and self._parsed() == other._parsed()

    def __repr__(self) -> str:
        def short(value: object) -> str:
            if isinstance(value, list) and value:
                return f"[{len(value)} items]"
            return "Record(...)" if isinstance(value, dict) else repr(value)

        return f"Record({', '.join(f'{key}={short(it)}' for key, it in self._parsed().items())})"


class Result(Record):
    """What a command gives. It prints as the command does, and has the keys of its JSON."""

    def __init__(self, json: bytes, text: str) -> None:
        super().__init__({})
        self._json = json
        self._text = text

    def _parsed(self) -> dict[str, Any]:
        self._fields = self._fields or self.to_dict()
        return self._fields

    def to_dict(self) -> dict[str, Any]:
        """A copy as plain dictionaries and lists, equal to the command's JSON."""
        import json

        fields: dict[str, Any] = json.loads(self._json)
        return fields

    def __repr__(self) -> str:
        return self._text.removesuffix("\n")

    def _repr_html_(self) -> str:
        import html

        return f'<pre style="white-space: pre; overflow-x: auto">{html.escape(repr(self))}</pre>'
