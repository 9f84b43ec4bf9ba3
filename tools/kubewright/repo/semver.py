"""Orders versions as Semantic Versioning does, for release tags and Go modules alike."""

import re
from typing import NamedTuple

_NUMBER = r"(?:0|[1-9][0-9]{0,17})"
_PART = rf"(?:{_NUMBER}|[0-9]*[A-Za-z-][0-9A-Za-z-]*)"
_VERSION = re.compile(
    rf"({_NUMBER})\.({_NUMBER})\.({_NUMBER})(?:-({_PART}(?:\.{_PART})*))?(?:\+[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)?"
)


class Version(NamedTuple):
    """Compares in semantic order."""

    major: int
    minor: int
    patch: int
    final: bool
    prerelease: tuple[tuple[bool, int, str], ...]


def parse_version(name: str, prefix: str) -> Version | None:
    """The version in a tag's name. The usual prefix "v" may be left out."""
    if not (name.startswith(prefix) or prefix == "v") or not (found := _VERSION.fullmatch(name.removeprefix(prefix))):
        return None
    parts = found[4].split(".") if found[4] else []
    prerelease = tuple((False, int(part), "") if part.isdigit() else (True, 0, part) for part in parts)
    return Version(int(found[1]), int(found[2]), int(found[3]), not parts, prerelease)
