"""The one error that users see."""

from __future__ import annotations

from collections.abc import Iterable


class UserError(Exception):
    """Something the user can mend. The message says where, what and what next; the command line prints it alone."""

    def __init__(self, message: str, *, status: int = 2) -> None:
        super().__init__(message)
        self.status = status


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A clause that names the nearest known word, to end a message with. Empty when nothing is near."""
    import difflib

    nearest = difflib.get_close_matches(word, list(known), n=1, cutoff=0.5)
    return f'; did you mean "{nearest[0]}"?' if nearest else ""
