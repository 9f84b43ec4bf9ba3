"""Adds a release's section to a changelog, and reads it back."""

import re

_HEADING = re.compile(r"^(#{1,6})[ \t]+([^\r\n]*)", re.MULTILINE)
_VERSION = re.compile(r"(?<![\d.])\d+\.\d+\.\d+(?:[-+][0-9A-Za-z.+-]*[0-9A-Za-z])?")
_NAMES_A_RELEASE = re.compile(r"(?:(?:version|release)\s+)?\S*?(?<![\d.])\d+\.\d+\.\d+", re.IGNORECASE)


def with_section(changelog: str, tag: str, notes: str) -> str:
    """The changelog with the notes above its newest release, in its own heading levels and line ends."""
    first = _HEADING.match(notes)
    if not (first and _is_release(first) and _number(first[2]) == _number(tag)):
        notes = f"# {tag}\n\n{notes}"
    headings = list(_HEADING.finditer(changelog))
    newest = next(filter(_is_release, headings), None)
    level = len(newest[1]) if newest else 1 + bool(headings)
    shift = level - (len(notes) - len(notes.lstrip("#")))
    section = _HEADING.sub(lambda found: f"{'#' * min(6, max(1, len(found[1]) + shift))} {found[2]}", notes.rstrip())
    line_end = "\r\n" if "\r\n" in changelog else "\n"
    section = f"{section}\n".replace("\r\n", "\n").replace("\n", line_end)
    if newest:
        return f"{changelog[: newest.start(1)]}{section}{line_end}{changelog[newest.start(1) :]}"
    return f"{changelog.rstrip()}{line_end * 2}{section}" if changelog.strip() else section


def section_of(changelog: str, tag: str) -> str | None:
    """The text below a release's heading, up to the next release. None if the changelog has no such heading."""
    releases = list(filter(_is_release, _HEADING.finditer(changelog)))
    for index, heading in enumerate(releases):
        if _number(heading[2]) == _number(tag):
            end = next((later.start() for later in releases[index + 1 :] if later[1] <= heading[1]), None)
            return changelog[heading.end() : end].replace("\r\n", "\n").strip()
    return None


def _is_release(heading: re.Match[str]) -> bool:
    return bool(_NAMES_A_RELEASE.match(heading[2].replace("\\", "")))


def _number(text: str) -> str | None:
    found = _VERSION.search(text)
    return found[0] if found else None
