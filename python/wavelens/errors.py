"""What the program would say on standard error."""

from __future__ import annotations


class Error(Exception):
    """There is no answer. The message is the command's, and `notes` say what was skipped."""

    def __init__(self, message: str, notes: list[str]) -> None:
        super().__init__(message, notes)
        self.message = message
        self.notes = notes

    def __str__(self) -> str:
        return "\n".join([self.message, *(f"note: {note}" for note in self.notes)])


class Note(UserWarning):
    """Something was lost, skipped or repaired, and the result's text does not say so itself."""
