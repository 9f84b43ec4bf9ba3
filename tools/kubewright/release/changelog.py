"""Adds a release's section to a changelog, and reads it back."""

import re
from typing import NamedTuple

_HEADING = re.compile(r"^(#{1,6})[ \t]+([^\r\n]*)", re.MULTILINE)
_ANY_HEADING = re.compile(rf"{_HEADING.pattern}|^([\w\[][^\r\n]*+)\r?\n(==+|--+)[ \t]*(?=\r?$)", re.MULTILINE)
_VERSION = re.compile(r"(?<![\d.])\d+\.\d+\.\d+(?:[-+][0-9A-Za-z.+-]*[0-9A-Za-z])?")
_NAMES_A_RELEASE = re.compile(r"(?:(?:version|release)\s+)?\S*?(?<![\d.])\d+\.\d+\.\d+", re.IGNORECASE)


class _Heading(NamedTuple):
    start: int
    end: int
    level: int
    version: str | None
    """The number of the release that it opens, if it opens one."""


def with_section(changelog: str, tag: str, notes: str) -> str:
    """The changelog with the notes above its newest release, in its own heading levels and line ends."""
    first = _HEADING.match(notes)
    if not (first and _release_in(first[2]) == _number(tag)):
        notes = f"# {tag}\n\n{notes}"
    headings = _headings(changelog)
    newest = next((heading for heading in headings if heading.version), None)
    level = newest.level if newest else 1 + bool(headings)
    shift = level - (len(notes) - len(notes.lstrip("#")))
    section = _HEADING.sub(lambda found: f"{'#' * min(6, max(1, len(found[1]) + shift))} {found[2]}", notes.rstrip())
    line_end = "\r\n" if "\r\n" in changelog else "\n"
    section = f"{section}\n".replace("\r\n", "\n").replace("\n", line_end)
    if newest:
        return f"{changelog[: newest.start]}{section}{line_end}{changelog[newest.start :]}"
    return f"{changelog.rstrip()}{line_end * 2}{section}" if changelog.strip() else section


def section_of(changelog: str, tag: str) -> str | None:
    """The text below a release's heading, up to the next release. None if the changelog has no such heading."""
    releases, wanted = [heading for heading in _headings(changelog) if heading.version], _number(tag)
    for index, heading in enumerate(releases):
        if heading.version == wanted:
            end = next((later.start for later in releases[index + 1 :] if later.level <= heading.level), None)
            return changelog[heading.end : end].replace("\r\n", "\n").strip()
    return None


def _headings(changelog: str) -> list[_Heading]:
    """Those that start with `#`, and those that are underlined."""
    headings = []
    for found in _ANY_HEADING.finditer(changelog):
        marks, title, underlined, line = found.groups("")
        headings.append(_Heading(*found.span(), len(marks) or 1 + (line[0] == "-"), _release_in(title or underlined)))
    return headings


def _release_in(title: str) -> str | None:
    return _number(title) if _NAMES_A_RELEASE.match(title.replace("\\", "")) else None


def _number(text: str) -> str | None:
    found = _VERSION.search(text)
    return found[0] if found else None
