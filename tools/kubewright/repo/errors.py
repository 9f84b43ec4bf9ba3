"""The one error that users see."""

from __future__ import annotations

from collections.abc import Iterable


class UserError(Exception):
    """Something the user can mend. The message says where, what and what next; the command line prints it alone."""

    def __init__(self, message: str, *, status: int = 2) -> None:
        super().__init__(message)
        self.status = status

    def place(self) -> tuple[str, int, str]:
        """The path, line and problem in a message that reads `path:line: problem` or `path: problem`."""
        where, _, problem = str(self).partition(": ")
        path, _, line = where.rpartition(":")
        return (path, int(line), problem) if line.isdecimal() else (where, 0, problem)


def did_you_mean(word: str, known: Iterable[str], cutoff: float = 0.5) -> str:
    """A clause that names the nearest known word, to end a message with. Empty when nothing is near."""
    import difflib

    nearest = difflib.get_close_matches(word, list(known), n=1, cutoff=cutoff)
    return f'; did you mean "{nearest[0]}"?' if nearest else ""
