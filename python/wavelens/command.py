"""Runs a command of the program in this process, with keywords as its flags."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping

from . import _native
from .errors import Note


def _word(value: object) -> str:
    return os.fspath(value) if isinstance(value, os.PathLike) else str(value)


def flags(keywords: Mapping[str, object]) -> Iterator[str]:
    """`top=3` as `--top=3`, `all=True` as `--all`, and a list as its flag again and again."""
    for keyword, value in keywords.items():
        flag = "--" + keyword.replace("_", "-")
        if value is None or isinstance(value, bool):
            yield from [flag] if value else []
        elif isinstance(value, Iterable) and not isinstance(value, str):
            yield from (f"{flag}={_word(item)}" for item in value)
        else:
            yield f"{flag}={_word(value)}"


def warn(notes: Iterable[str], depth: int) -> None:
    """Gives the notes to the user's own line, which is `depth` calls above the caller."""
    for note in notes:
        warnings.warn(note, Note, stacklevel=depth + 2)


def run(
    command: str, paths: list[str], keywords: Mapping[str, object], threads: int | None
) -> tuple[bytes, list[str]]:
    """What the command prints, and its notes."""
    return _native.run([[command, *flags(keywords), "--", *paths]], threads)[0]


def ask(
    command: str, paths: list[str], keywords: Mapping[str, object], threads: int | None
) -> tuple[bytes, str, list[str]]:
    """The command's JSON, its text, and the notes that it prints beside that."""
    forms = [{**keywords, "format": "json"}, keywords]
    calls = [[command, *flags(form), "--", *paths] for form in forms]
    (json, _), (text, notes) = _native.run(calls, threads)
    return json, text.decode(), notes
