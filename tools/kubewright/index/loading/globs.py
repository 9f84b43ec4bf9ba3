"""Bazel's glob patterns."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from kubewright.repo.paths import parent


class Glob(NamedTuple):
    """Patterns, from a package's directory. With `directories`, these match as well as files."""

    include: Sequence[str]
    exclude: Sequence[str] = ()
    directories: bool = False

    def matches(self, path: str) -> bool:
        parts = path.split("/")
        return _any_matches(self.include, parts, whole=True) and not _any_matches(self.exclude, parts, whole=True)

    def reaches_into(self, directory: str) -> bool:
        """Whether something in a directory could match."""
        return _any_matches(self.include, directory.split("/"), whole=False)

    def roots(self) -> set[str]:
        """Each pattern up to its first segment with a wildcard. Whatever matches lies at or below one of these."""
        return {parent(pattern.partition("*")[0]) if "*" in pattern else pattern for pattern in self.include}


def _any_matches(patterns: Sequence[str], parts: list[str], whole: bool) -> bool:
    return any(_matches(pattern.split("/"), parts, whole) for pattern in patterns)


def _matches(segments: list[str], parts: list[str], whole: bool) -> bool:
    """Follows every way through the pattern at once, so that many `**` take no longer than one."""
    if whole and segments[-1] != "**" and not _fits(segments[-1], parts[-1]):
        return False
    taken = {0}
    for segment in segments:
        if not whole and len(parts) in taken:
            return True
        if segment == "**":
            taken = set(range(min(taken), len(parts) + 1))
        else:
            taken = {count + 1 for count in taken if count < len(parts) and _fits(segment, parts[count])}
        if not taken:
            return False
    return len(parts) in taken and (whole or segments[-1] == "**")


def _fits(segment: str, name: str) -> bool:
    # The ending rules out most names, and so saves compiling a pattern for each of the many in our own lists.
    return name.endswith(segment.rpartition("*")[2]) and bool(_segment(segment).fullmatch(name))


@cache
def _segment(pattern: str) -> re.Pattern[str]:
    """A lone `*` matches hidden files; any other pattern has to begin with the dot."""
    first, *others = map(re.escape, pattern.split("*"))
    hidden = r"(?!\.)" if pattern != "*" and not pattern.startswith(".") else ""
    rest = "".join(f"(?>.*?{piece})" for piece in others[:-1]) + (f".*{others[-1]}" if others else "")
    return re.compile(hidden + first + rest, re.DOTALL)
