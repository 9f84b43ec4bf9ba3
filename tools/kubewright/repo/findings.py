"""What a check reports."""

from typing import NamedTuple


class Finding(NamedTuple):
    """One thing that is wrong. The message reads "what is wrong; how to fix it"."""

    path: str
    """From the repository's root, with forward slashes."""
    line: int
    """Counted from 1; 0 when the finding is about the whole file."""
    message: str
    warning: bool = False
    """A warning is shown but does not fail the run."""
    detail: str = ""
    """Lines to show below the message, such as a diff or a chain of imports."""

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {'warning: ' if self.warning else ''}{self.message}"
