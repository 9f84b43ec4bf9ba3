"""What things are called in OWNERS files."""

import re
from collections.abc import Sequence

from kubewright.repo.paths import child

OWNERS = "OWNERS"
ALIASES = "OWNERS_ALIASES"

APPROVERS, REVIEWERS, REQUIRED_REVIEWERS, LABELS = ROLES = ("approvers", "reviewers", "required_reviewers", "labels")
PEOPLE_ROLES = ROLES[:3]

# The underscore is for GitHub's managed users.
_LOGIN = re.compile(r"[a-z0-9][a-z0-9_-]*(\[bot\])?")


def normal(name: str) -> str:
    """The one spelling of a login or an alias."""
    return name.strip().lower().removeprefix("@")


def is_login(name: str) -> bool:
    """Whether a GitHub account could have this normal name."""
    return _LOGIN.fullmatch(name) is not None


def is_emeritus(name: str) -> bool:
    """Whether a key or an alias lists people who have stepped down."""
    return "emeritus" in name


def owners_path(directory: str) -> str:
    return child(directory, OWNERS)


def unnamed_file(directory: str) -> str:
    """Stands for a file yet to be made in a directory: only a filter that matches any name matches it."""
    return child(directory, "\0")


def quoted(text: str) -> str:
    """A file's text for a message: short, and on one line."""
    return f'"{printable(text[:80])}{"..." if len(text) > 80 else ""}"'


def listed(items: Sequence[str]) -> str:
    """The first few of some paths or names, for a message."""
    return ", ".join(map(printable, items[:4])) + (f" and {len(items) - 4:,} more" if len(items) > 4 else "")


def printable(text: str) -> str:
    """Text that cannot start a line or steer a terminal."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)
