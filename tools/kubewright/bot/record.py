"""What the bot must remember about a pull request, kept in the first line of its status comment."""

import base64
import json
import re
import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, get_args, get_origin

from kubewright.forge.github.conversations import Remark

MARK = "<!-- kubewright:"
_LINE = re.compile(rf"{MARK}1 ([A-Za-z0-9+/=]+) \w+ -->")
_MOST_BYTES = 1 << 20


class Content(NamedTuple):
    """What a reviewer is shown: a tree, against the commit where it leaves a base branch."""

    commit: str
    tree: str
    fork: str
    base: str

    def matches(self, other: "Content") -> bool:
        # The same tree on a newer parent is another change: it reverts whatever came in between.
        same = self.commit == other.commit or (self.tree, self.fork) == (other.tree, other.fork)
        return same and self.base == other.base


class Vote(NamedTuple):
    login: str
    source: str
    """The key of the remark that gave it. It goes when that is deleted or dismissed."""
    content: Content


class Sighting(NamedTuple):
    """When we first saw the pull request as it is."""

    head: str
    base: str
    moved: float
    """Its latest force push, reopening or change of base at the time."""
    seen: float


class Notice(NamedTuple):
    """Why a command was not carried out."""

    login: str
    typed: str
    reason: str
    """A key of the table in templates/notices.md.j2."""
    detail: str = ""


class Ejection(NamedTuple):
    content: Content
    reason: str
    checks: tuple[tuple[str, ...], ...] = ()
    """The name and the URL of each failing check or target."""
    log: str = ""


class Pick(NamedTuple):
    branch: str
    login: str
    number: int = 0
    problem: str = ""


class Record(NamedTuple):
    sighting: Sighting | None = None
    read: tuple[str, ...] = ()
    """The keys of the remarks whose commands have been dealt with."""
    read_before: float = 0
    """Remarks older than this have been too."""
    described: tuple[str, ...] = ()
    """The commands of the description that have been."""
    lgtms: tuple[Vote, ...] = ()
    approvals: tuple[Vote, ...] = ()
    self_approval_withdrawn: bool = False
    held_by: tuple[str, ...] = ()
    """An empty login stands for whoever added the label by hand."""
    no_note: bool = False
    labels: tuple[str, ...] = ()
    """The labels that we derived last, which tells a label that somebody removed from one that is yet to be added."""
    reviewers_asked: bool = False
    notices: tuple[Notice, ...] = ()
    ready_since: float = 0
    joined_at: int = 0
    """Its place when it entered the queue."""
    paused: bool = False
    ejection: Ejection | None = None
    landed_as: str = ""
    landed_at: float = 0
    issues_closed: bool = False
    picks: tuple[Pick, ...] = ()

    def without_lgtms(self, outdated: Sequence[Vote]) -> "Record":
        """The first of those who gave them is asked to look again."""
        asked = (Notice(vote.login, "/lgtm", "outdated") for vote in outdated[:1])
        return self._replace(
            lgtms=tuple(vote for vote in self.lgtms if vote not in outdated), notices=(*self.notices, *asked)
        )


def encode(record: Record, number: int, text: str = "") -> str:
    """A line that GitHub does not show. It names its pull request, so that it is worth nothing on another.

    It ends in a checksum of the text below it. So this line alone tells whether a comment is up to date, however
    GitHub may have tidied the text.
    """
    packed = zlib.compress(json.dumps([number, record._asdict()], separators=(",", ":")).encode())
    return f"{MARK}1 {base64.b64encode(packed).decode()} {zlib.crc32(text.encode()):08x} -->"


def find(remarks: Iterable[Remark], login: str, number: int) -> tuple[Remark | None, Record | None]:
    """Our status comment, and its record unless somebody else has edited it."""
    for remark in remarks:
        if is_status(remark, login):
            return remark, _decode(remark.body, number) if remark.authentic else None
    return None, None


def is_status(remark: Remark, login: str) -> bool:
    return remark.author == login and not remark.verdict and remark.body.startswith(MARK)


def still_needed(remarks: Iterable[Remark], record: Record) -> tuple[Remark, ...]:
    """What judging again takes of remarks that have been heard: that they exist, and what an edit has left of them."""
    keys = {*record.read, *(vote.source for vote in (*record.lgtms, *record.approvals))}
    return tuple(remark if remark.editor else remark._replace(body="") for remark in remarks if remark.key in keys)


def _decode(body: str, number: int) -> Record | None:
    if not (line := _LINE.match(body)):
        return None
    try:
        owner, fields = json.loads(zlib.decompressobj().decompress(base64.b64decode(line[1]), _MOST_BYTES))
        kinds = Record.__annotations__
        record = Record(**{name: restored(value, kinds[name]) for name, value in fields.items() if name in kinds})
    except (ValueError, TypeError, AttributeError, zlib.error):
        return None
    return record if owner == number else None


def restored(value: Any, kind: Any) -> Any:
    """Named tuples, from the lists that JSON made of them."""
    if not isinstance(value, list):
        return value
    if hasattr(kind, "_fields"):
        return kind(*map(restored, value, kind.__annotations__.values()))
    inner, *_ = get_args(kind)
    if (container := get_origin(kind)) in (tuple, frozenset):
        return container(restored(item, inner) for item in value)
    return restored(value, inner)
