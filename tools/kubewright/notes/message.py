"""Writes and reads the messages of the submit queue's merges, which carry all that release notes need."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kubewright.notes.block import sealed
from kubewright.notes.fences import normalized

BANNER = "Automatic merge from submit-queue"

# One match finds where each part starts, which saves copying the rest of the message for each.
_OPENING = re.compile(
    r"(?P<subject>(?:Merge pull request #(?P<number>[0-9]{1,9}) from (?P<source>\S+))?.*)[\r\n]*"
    rf"(?P<banner>{BANNER}.*)?"
)
_BRANCH_MERGE = re.compile(r"Merge branch '(.+)'")
_SQUASH = re.compile(r"(.*) \(#(\d{1,9})\)")
_KEYS = "Merged-from|Merged-head|Authored-by|Label|Approved-by"
_TRAILER = re.compile(rf"^({_KEYS}): ?(.*)", re.MULTILINE)
# Git stops looking for trailers at a patch divider or a scissors line, and takes no indented line for either.
_FORGERY = re.compile(rf"^(?=(?:{_KEYS})[ \t]*:|---(?:\s|$)|. -+ >8 -+$)", re.MULTILINE | re.IGNORECASE)


class Landing(NamedTuple):
    """What a merge or a squash records of the change that it lands."""

    number: int | None
    """The pull request; None for a local branch."""
    source: str
    """USER/BRANCH for a pull request, or the name of a local branch."""
    title: str
    description: str
    author: str = ""
    """A login for a pull request; for a local branch, the name on its commits."""
    labels: tuple[str, ...] = ()
    approvers: tuple[str, ...] = ()
    head: str = ""
    """The commit that was tested and landed, which is how a squash is recognised later."""
    batch: tuple[str, ...] = ()
    """The numbers or branch names of all the changes tested together, this one included. Written for people only."""


class Recorded(NamedTuple):
    """A message, read back."""

    landing: Landing
    by_queue: bool
    """Whether it has the queue's banner, and so the whole description."""
    has_trailers: bool
    """Whether the author, labels and approvers were recorded."""


def merge_message(landing: Landing) -> str:
    """The message of the merge commit that lands a change."""
    source = _one_line(landing.source)
    subject = f"Merge pull request #{landing.number} from {source}" if landing.number else f"Merge branch '{source}'"
    return _paragraphs(subject, _banner(landing), _title(landing), _description(landing), _trailers(landing))


def squash_message(landing: Landing) -> str:
    """The message of the single commit that lands a change."""
    subject = f"{_title(landing)} (#{landing.number})" if landing.number else _title(landing)
    return _paragraphs(subject, _banner(landing), _description(landing), _trailers(landing))


def describe_commits(messages: Sequence[str]) -> tuple[str, str]:
    """The title and the description of a local branch, from its commit messages, oldest first."""
    texts = [sealed(message).strip() for message in messages]
    title, _, body = (texts[0] if texts else "").partition("\n")
    return title, body.strip("\n") if len(texts) == 1 else "\n\n".join(texts)


def read_message(message: str, *, is_merge: bool) -> Recorded | None:
    """What a commit's message says of the change that it landed; None if it is neither the queue's nor GitHub's."""
    opening = _OPENING.match(message)
    assert opening
    subject, digits, source, banner = opening.groups("")
    number, title = None, None
    if digits:
        number = int(digits)
    elif is_merge and banner and (branch := _BRANCH_MERGE.fullmatch(subject)):
        source = branch[1]
    elif squash := _SQUASH.fullmatch(subject.rstrip()):
        title, number = squash[1], int(squash[2])
    elif banner:
        title = subject
    else:
        return None
    # Only the last paragraph that opens with our first key holds trailers, and the queue always writes one.
    trailers_at = message.rfind("\n\nMerged-from:", opening.end()) if banner else -1
    body = message[opening.end() : trailers_at if trailers_at >= 0 else None]
    if title is None:
        title, body = _split_title(body)
    landing = Landing(number, source, title, body.strip("\r\n"))
    if trailers_at < 0:
        return Recorded(landing, bool(banner), False)
    return Recorded(_with_trailers(landing, message[trailers_at + 2 :].partition("\n\n")[0]), True, True)


def _with_trailers(landing: Landing, paragraph: str) -> Landing:
    trailers: dict[str, list[str]] = {}
    for key, value in _TRAILER.findall(paragraph):
        trailers.setdefault(key, []).append(value)
    source = trailers["Merged-from"][0]
    if not landing.source and not source.startswith("#"):
        # The title of a squashed local branch may end like a pull request's.
        title = f"{landing.title} (#{landing.number})" if landing.number else landing.title
        landing = landing._replace(number=None, title=title)
    return landing._replace(
        source=source.rpartition(" ")[2],
        author=trailers.get("Authored-by", [""])[0],
        labels=tuple(trailers.get("Label", ())),
        approvers=tuple(trailers.get("Approved-by", ())),
        head=trailers.get("Merged-head", [""])[0],
    )


def _split_title(body: str) -> tuple[str, str]:
    """GitHub cuts a long title with an ellipsis and goes on with it at the start of the description."""
    title, _, description = body.lstrip("\r\n").partition("\n")
    title = title.strip()
    if title.endswith("…") and description.lstrip().startswith("…"):
        continuation, _, description = description.lstrip().partition("\n")
        title = title[:-1] + continuation[1:].rstrip()
    return title, description


def _banner(landing: Landing) -> str:
    batch = ", ".join(map(_one_line, landing.batch))
    return f"{BANNER} (batch tested with PRs {batch})" if len(landing.batch) > 1 else BANNER


def _title(landing: Landing) -> str:
    return _FORGERY.sub(" ", _one_line(landing.title)) or "(no title)"


def _description(landing: Landing) -> str:
    return _FORGERY.sub(" ", normalized(landing.description.replace("\0", ""))).strip("\n").rstrip()


def _trailers(landing: Landing) -> str:
    pairs = [
        ("Merged-head", landing.head),
        ("Authored-by", landing.author),
        *(("Label", label) for label in landing.labels),
        *(("Approved-by", approver) for approver in landing.approvers),
    ]
    source = f"#{landing.number} {landing.source}" if landing.number else f"branch {landing.source}"
    return "\n".join(f"{key}: {_one_line(value)}" for key, value in [("Merged-from", source), *pairs] if value.strip())


def _one_line(text: str) -> str:
    return " ".join(text.replace("\0", "").split())


def _paragraphs(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs)) + "\n"
