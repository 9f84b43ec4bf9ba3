"""Reads which other changes a change says that it picks or reverts, and which issues it fixes."""

import re
from typing import NamedTuple

from kubewright.notes.block import prose_lines
from kubewright.notes.history import Change

_MENTION = re.compile(r"(?:(https?://[^\s/]+/[\w.-]+/[\w.-]+|[\w./-]*)/pull/|([\w./-]*)#)([0-9]{1,9})\b")
_LINK_LABEL = re.compile(r"\[[^\[\]]*\]\(")
_MENTIONS = r"((?:(?:[\w./-]{0,200}#|\S{1,400}?/pull/)[0-9]{1,9}\b(?:[ ,&)>]|and\b)*+)++)"
_PICK = re.compile(
    r"^(?:\[[^\]\n]*\] *)?(?:this is an? )?(?:automated |manual(?:ly)? )?"
    rf"cherry[- ]?pick(?:ing)?(?: of|:)?(?: pr)? *+{_MENTIONS}",
    re.I | re.M,
)
_PICK_BRANCH = re.compile(r"cherry-pick-(?:of-((?:#[0-9]{1,9}-)+)|([0-9]{1,9})-to-)")
_PICKED_COMMIT = re.compile(r"^\(cherry picked from commit ([0-9a-f]{40,64})\)", re.MULTILINE)
_SQUASH_NUMBER = re.compile(r" \(#([0-9]{1,9})\)$")
_REVERT_TITLE = re.compile(r"(?:\[[^\]]*\] *)?(?:revert(?:s|ed|ing)?\b|reapply \")", re.IGNORECASE)
_REVERTED_TITLE = re.compile(r'Revert "(.+)"')
_REVERT = re.compile(rf"^(?:this (?:pr )?)?reverts?:? (?:pr |pull request )?{_MENTIONS}[. \t\r]*+$", re.I | re.M)
_REVERTED_MERGE = re.compile(r'Revert "Merge pull request #([0-9]{1,9}) ')
_REVERT_BRANCH = re.compile(r"/revert-([0-9]{1,9})-")
_REVERTED_COMMIT = re.compile(r"This reverts commit\s+([0-9a-f]{7,64})\b")
_ISSUE = re.compile(r"#\d|/issues/")
_FIXES = re.compile(
    r"\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? *"
    r"(?:([\w.-]+/[\w.-]+)?#|(https://[^/\s]+/[\w.-]+/[\w.-]+)/issues/)([0-9]{1,9})\b",
    re.IGNORECASE,
)


class Mention(NamedTuple):
    """A pull request or an issue, as somebody wrote it."""

    repository: str
    """An address, OWNER/NAME, the OWNER of a fork, or nothing."""
    number: int

    def is_in(self, url: str | None) -> bool:
        """Whether it is known to be in the repository whose page is at `url`."""
        written = _bare(self.repository)
        if written in ("", "pr", "pull"):
            return True
        if not url:
            return False
        server, owner, name = _bare(url).rsplit("/", 2)
        return written in (f"{server}/{owner}/{name}", f"{owner}/{name}", owner)


class References(NamedTuple):
    numbers: tuple[int, ...] = ()
    commits: tuple[str, ...] = ()
    """Ids, perhaps shortened."""
    title: str = ""
    certain: bool = True
    """False when a number may as well be an issue's, or another repository's."""
    quoting: str = ""
    """All that the change says, if the numbers came with a name that is not known to be this repository's."""

    def admits(self, change: Change) -> bool:
        """Whether a change with one of the numbers is meant. Its title tells a former name from another repository."""
        return not self.quoting or (bool(change.title) and change.title in self.quoting)


def picked(change: Change, url: str | None) -> References | None:
    """The parents of a cherry-pick."""
    if "herry" not in change.description and "herry" not in change.title and "herry" not in change.source:
        return _squashed_twice(change) if change.number and not change.source else None
    if _REVERT_TITLE.match(change.title):
        return None
    branch = _PICK_BRANCH.search(change.source)
    parents = _numbered(_PICK, change, url, [int(number) for number in re.findall(r"\d+", branch[0])] if branch else [])
    if not (parents.numbers and parents.certain):
        parents = parents._replace(commits=tuple(_PICKED_COMMIT.findall(change.description)[-1:]))
    return parents if parents.numbers or parents.commits else None


def _squashed_twice(change: Change) -> References | None:
    """A squashed pick of a squash has both numbers in its subject."""
    inner = _SQUASH_NUMBER.search(change.title)
    return References((int(inner[1]),), certain=False) if inner and not _REVERT_TITLE.match(change.title) else None


def reverted(change: Change, url: str | None) -> References | None:
    """What a revert undoes. A change that only has a revert among its commits does more, so it is not one."""
    if not _REVERT_TITLE.match(change.title):
        return None
    named = _REVERT_BRANCH.search(change.source) or _REVERTED_MERGE.match(change.title)
    undone = _numbered(_REVERT, change, url, [int(named[1])] if named else [])
    commits = tuple(dict.fromkeys(_REVERTED_COMMIT.findall(_all_text(change))))
    title = _REVERTED_TITLE.fullmatch(change.title)
    if title and not undone.numbers and not commits:
        undone = References(tuple(map(int, _SQUASH_NUMBER.findall(title[1]))))
    return undone._replace(commits=commits, title=title[1] if title else "")


def fixed_issues(description: str) -> tuple[Mention, ...]:
    """The issues that GitHub's closing keywords name."""
    if not _ISSUE.search(description):
        return ()
    found = [each for line in filter(_ISSUE.search, prose_lines(description)) for each in _FIXES.findall(line)]
    return tuple(dict.fromkeys(map(_mention, found)))


def pull_mention(text: str) -> Mention | None:
    """The pull request in "#12", "OWNER/NAME#12" or the address of one of its pages."""
    found = _MENTION.match(text)
    return _mention(found.groups("")) if found and text[found.end() :][:1] in "/#?" else None


def _numbered(statement: re.Pattern[str], change: Change, url: str | None, implied: list[int]) -> References:
    """The pull requests that a change's statements name, or else those that its branch or title implies."""
    lists = statement.findall(f"{change.title}\n{change.description}")
    mentions = [_mention(found) for listed in lists for found in _MENTION.findall(_LINK_LABEL.sub(" ", listed))]
    own = dict.fromkeys(each.number for each in mentions if each.is_in(url))
    others = dict.fromkeys(each.number for each in mentions if not each.is_in(url))
    if numbers := own or dict.fromkeys(number for number in implied if number not in others):
        return References(tuple(numbers))
    return References(tuple(others), certain=False, quoting=_all_text(change)) if others else References()


def _mention(groups: tuple[str, ...]) -> Mention:
    return Mention(groups[0] or groups[1], int(groups[2]))


def _all_text(change: Change) -> str:
    return "\n".join([change.title, change.description, *(member.message for member in change.members)])


def _bare(address: str) -> str:
    return address.lower().rpartition("://")[2].removeprefix("www.")
