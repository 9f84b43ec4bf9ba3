"""Writes and reads the messages of the submit queue's merges, which carry all that release notes need."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kubewright.notes.block import sealed
from kubewright.notes.fences import normalized

BANNER = "Automatic merge from submit-queue"

_PULL_MERGE = re.compile(r"Merge pull request #(\d{1,9}) from (\S+)")
_BRANCH_MERGE = re.compile(r"Merge branch '(.+)'")
_SQUASH = re.compile(r"(.*) \(#(\d{1,9})\)")
_BATCH = re.compile(r" \(batch tested with PRs (.*?)\)(?:\. |\.?$)")
_KEYS = "Merged-from|Merged-head|Authored-by|Label|Approved-by"
_TRAILER = re.compile(rf"({_KEYS}): ?(.*)")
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
    """The numbers or branch names of all the changes tested together, this one included."""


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
    subject, _, rest = message.partition("\n")
    rest = rest.lstrip("\r\n")
    by_queue = rest.startswith(BANNER)
    number, source, title = None, "", None
    if pull := _PULL_MERGE.match(subject):
        number, source = int(pull[1]), pull[2]
    elif is_merge and by_queue and (branch := _BRANCH_MERGE.fullmatch(subject)):
        source = branch[1]
    elif squash := _SQUASH.fullmatch(subject.rstrip()):
        title, number = squash[1], int(squash[2])
    elif by_queue:
        title = subject
    else:
        return None
    batch: tuple[str, ...] = ()
    trailers: dict[str, list[str]] = {}
    if by_queue:
        banner, _, rest = rest.partition("\n")
        if tested := _BATCH.match(banner, len(BANNER)):
            batch = tuple(tested[1].split(", "))
        rest, trailers = _split_trailers(rest)
    if title is None:
        title, rest = _split_title(rest)
    landing = Landing(number, source, title, rest.strip("\r\n"), "", (), (), "", batch)
    return Recorded(_with_trailers(landing, trailers) if trailers else landing, by_queue, bool(trailers))


def _with_trailers(landing: Landing, trailers: dict[str, list[str]]) -> Landing:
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


def _split_trailers(body: str) -> tuple[str, dict[str, list[str]]]:
    """Only the last paragraph that opens with our first key counts, and the queue always writes one."""
    description, found, last = f"\n{body}".rpartition("\n\nMerged-from:")
    if not found:
        return body, {}
    trailers: dict[str, list[str]] = {}
    for line in f"Merged-from:{last}".split("\n\n")[0].split("\n"):
        if trailer := _TRAILER.fullmatch(line):
            trailers.setdefault(trailer[1], []).append(trailer[2])
    return description, trailers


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
