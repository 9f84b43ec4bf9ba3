"""Hands a moved package's entry from one `all-srcs` filegroup to another, as kazel would."""

from __future__ import annotations

import os
import re

from kubewright.repo import paths
from kubewright.starlark import labels

_ALL_SRCS = re.compile(r'(?m)^    name = "all-srcs",\r?\n    srcs = (\[(?:\s*"[^"\n]*",?)*\s*\]),')


def handed_over(giver: bytes, taker: bytes, moved_to: str) -> tuple[bytes, bytes]:
    """The BUILD files above the old and the new place. The giver's labels have been rewritten already."""
    given, taken = (_ALL_SRCS.search(os.fsdecode(data)) for data in (giver, taker))
    if not given or not taken:
        return giver, taker
    entries, others = (match[1].split('"')[1::2] for match in (given, taken))
    leaving = [entry for entry in entries if paths.within(labels.parse(entry).package, moved_to)]
    if not leaving:
        return giver, taker
    return _listing(given, [entry for entry in entries if entry not in leaving]), _listing(taken, others + leaving)


def _listing(match: re.Match[str], entries: list[str]) -> bytes:
    ending = "\r\n" if "\r\n" in match[0] else "\n"
    quoted = [f'"{entry}"' for entry in sorted(set(entries), key=labels.sort_key)]
    body = "".join(f"{ending}        {entry}," for entry in quoted) + f"{ending}    " if quoted[1:] else "".join(quoted)
    return os.fsencode(f"{match.string[: match.start(1)]}[{body}]{match.string[match.end(1) :]}")
