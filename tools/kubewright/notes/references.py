"""Reads which other changes a change says that it picks or reverts, and which issues it fixes."""

import re
from typing import NamedTuple

from kubewright.notes.block import prose_lines
from kubewright.notes.history import Change

_NUMBER = re.compile(r"(?:#|/pull/)(\d{1,9})\b")
_NUMBERS = r"((?:(?:[\w.:/-]*#|\S+/pull/)\d{1,9}\b(?:[ ,&]|and\b)*)+)"
_PICK = re.compile(
    r"^(?:\[[^\]\n]*\] *)?(?:this is an? )?(?:automated |manual(?:ly)? )?"
    rf"cherry[- ]?pick(?:ing)?(?: of|:)?(?: pr)? *{_NUMBERS}",
    re.I | re.M,
)
_PICK_BRANCH = re.compile(r"cherry-pick-(?:of-((?:#\d{1,9}-)+)|(\d{1,9})-to-)")
_PICKED_COMMIT = re.compile(r"^\(cherry picked from commit ([0-9a-f]{40,64})\)", re.MULTILINE)
_SQUASH_NUMBER = re.compile(r" \(#(\d{1,9})\)$")
_REVERT_TITLE = re.compile(r"(?:\[[^\]]*\] *)?(?:revert(?:s|ed|ing)?\b|reapply \")", re.IGNORECASE)
_REVERTED_TITLE = re.compile(r'Revert "(.+)"')
_REVERTED_NUMBERS = re.compile(rf"^(?:this (?:pr )?)?reverts?:? (?:pr |pull request )?{_NUMBERS}[.\s]*$", re.I | re.M)
_REVERTED_MERGE = re.compile(r'Revert "Merge pull request #(\d{1,9}) ')
_REVERT_BRANCH = re.compile(r"/revert-(\d{1,9})-")
_REVERTED_COMMIT = re.compile(r"This reverts commit\s+([0-9a-f]{7,64})\b")
_ISSUE = re.compile(r"#\d|/issues/")
_FIXES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? *(?:([\w.-]+/[\w.-]+)?#|https://[^/\s]+/([\w.-]+/[\w.-]+)/issues/)(\d{1,9})\b",
    re.IGNORECASE,
)


class References(NamedTuple):
    numbers: tuple[int, ...] = ()
    commits: tuple[str, ...] = ()
    """Ids, perhaps shortened."""
    title: str = ""
    certain: bool = True
    """False when a number may as well be an issue's."""


class Issue(NamedTuple):
    repository: str
    """OWNER/NAME, or empty for this repository."""
    number: int


def picked(change: Change) -> References | None:
    """The parents of a cherry-pick."""
    if "herry" not in change.description and "herry" not in change.title and "herry" not in change.source:
        return _squashed_twice(change) if change.number and not change.source else None
    if _REVERT_TITLE.match(change.title):
        return None
    numbers = _numbers(_PICK, f"{change.title}\n{change.description}")
    if not numbers and (branch := _PICK_BRANCH.search(change.source)):
        numbers = [int(number) for number in re.findall(r"\d+", branch[0])]
    commits = () if numbers else tuple(_PICKED_COMMIT.findall(change.description)[-1:])
    return References(tuple(dict.fromkeys(numbers)), commits) if numbers or commits else None


def _squashed_twice(change: Change) -> References | None:
    """A squashed pick of a squash has both numbers in its subject."""
    inner = _SQUASH_NUMBER.search(change.title)
    return References((int(inner[1]),), certain=False) if inner and not _REVERT_TITLE.match(change.title) else None


def reverted(change: Change) -> References | None:
    """What a revert undoes. A change that only has a revert among its commits does more, so it is not one."""
    if not _REVERT_TITLE.match(change.title):
        return None
    numbers = _numbers(_REVERTED_NUMBERS, f"{change.title}\n{change.description}")
    if not numbers and (named := _REVERT_BRANCH.search(change.source) or _REVERTED_MERGE.match(change.title)):
        numbers = [int(named[1])]
    messages = "\n".join([change.description, *(member.message for member in change.members)])
    title = _REVERTED_TITLE.fullmatch(change.title)
    commits = _REVERTED_COMMIT.findall(messages)
    if title and not numbers and not commits:
        numbers = [int(number) for number in _SQUASH_NUMBER.findall(title[1])]
    return References(tuple(dict.fromkeys(numbers)), tuple(dict.fromkeys(commits)), title[1] if title else "")


def fixed_issues(description: str) -> tuple[Issue, ...]:
    """The issues that GitHub's closing keywords name."""
    if not _ISSUE.search(description):
        return ()
    found = [each for line in filter(_ISSUE.search, prose_lines(description)) for each in _FIXES.findall(line)]
    return tuple(dict.fromkeys(Issue(short or long, int(number)) for short, long, number in found))


def _numbers(pattern: re.Pattern[str], text: str) -> list[int]:
    return [int(number) for listed in pattern.findall(text) for number in _NUMBER.findall(listed)]
