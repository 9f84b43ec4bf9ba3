"""Reads what a .proto file declares: its package, imports, options, and whether it has a service."""

import re
from typing import NamedTuple

from kubewright.index.tree import Index

_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
# A comment or a string that is never closed is skipped whole, so that it is not searched again from each opener in it.
_SKIPPED = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
# One match skips to the next statement of interest, past comments and strings.
_NEXT_STATEMENT = re.compile(
    rf"""(?:\s++|//[^\n]*+|/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|{_SKIPPED}|(?!(?:import|package|option|service)\b)\w++|[^\w])*+
    (?: import \s* (?:public|weak)? \s* (?P<import>{_STRING}) \s*;
      | package \s+ (?P<package>[\w.]+) \s*;
      | option \s+ (?P<option>[\w.]+) \s*=\s* (?P<value>{_STRING}) \s*;
      | (?P<service>service) \s+ \w+ \s*\{{
      | \w++ )""",
    re.VERBOSE,
)


class ProtoFile(NamedTuple):
    package: str
    imports: dict[str, int]
    """The line of each."""
    options: dict[str, str]
    has_service: bool


def proto_files(index: Index, directory: str) -> dict[str, ProtoFile]:
    """What each file of a directory declares, by name."""
    scanned = index.memo("proto").get(directory, lambda _: _scan_directory(index, directory))
    return {name: ProtoFile(*fields) for name, fields in scanned.items()}


def _scan_directory(index: Index, directory: str) -> dict[str, tuple[object, ...]]:
    listing = index.listing(directory)
    found = {}
    for name in listing.files + listing.links:
        if name.endswith(".proto"):
            try:
                with open(f"{index.workspace.path(directory)}/{name}", encoding="utf-8-sig", errors="replace") as file:
                    found[name] = tuple(_scan(file.read()))
            except (FileNotFoundError, IsADirectoryError):
                continue
    return found


def _scan(text: str) -> ProtoFile:
    package, imports, options, has_service = "", {}, {}, False
    position, line, counted = 0, 1, 0
    while match := _NEXT_STATEMENT.match(text, position):
        position = match.end()
        if match["import"]:
            line, counted = line + text.count("\n", counted, position), position
            imports[_unquote(match["import"])] = line
        elif match["option"]:
            options[match["option"]] = _unquote(match["value"])
        package = package or match["package"] or ""
        has_service |= bool(match["service"])
    return ProtoFile(package, imports, options, has_service)


def _unquote(literal: str) -> str:
    text = literal[1:-1]
    return text.encode("latin-1", "backslashreplace").decode("unicode_escape", "replace") if "\\" in text else text
