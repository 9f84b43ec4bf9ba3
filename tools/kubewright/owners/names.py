"""What things are called in OWNERS files."""

import re

OWNERS = "OWNERS"
ALIASES = "OWNERS_ALIASES"

APPROVERS, REVIEWERS, REQUIRED_REVIEWERS, LABELS = ROLES = ("approvers", "reviewers", "required_reviewers", "labels")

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
    return f"{directory}/{OWNERS}" if directory else OWNERS


def parent(path: str) -> str:
    """The directory that holds a path. The root is the empty string."""
    return path.rpartition("/")[0]


def quoted(text: str) -> str:
    """A file's text for a message: short, and on one line."""
    shown = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text[:80])
    return f'"{shown}{"..." if len(text) > 80 else ""}"'
