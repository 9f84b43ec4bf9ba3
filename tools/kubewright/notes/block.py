"""The one reading of a description: its release note, its documentation links, and its lines of prose."""

import re
import textwrap
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache
from typing import NamedTuple

from kubewright.notes.fences import NOTE_NAME, Span, normalized, spans
from kubewright.notes.markdown import fenced


class Answer(Enum):
    """What a description says when asked for a release note."""

    NOTE = "note"
    NONE = "none"
    UNANSWERED = "unanswered"


class Link(NamedTuple):
    description: str
    url: str


class Reading(NamedTuple):
    """How a description is read."""

    answer: Answer
    notes: tuple[str, ...] = ()
    """The text of each block that holds a note, without repeats."""
    action_required: bool = False
    docs: tuple[Link, ...] = ()
    line: int = 0
    """Where the deciding block opens, counted from 1; 0 when there is no block."""
    problem: str = ""
    """For an unanswered description, what is wrong and how to fix it."""

    @property
    def text(self) -> str:
        return "\n\n".join(self.notes)


_NO_BLOCK = Reading(
    Answer.UNANSWERED, problem="there is no release-note block; add one that holds a sentence for users, or NONE"
)
_SAID_NONE = Reading(Answer.NONE)
_STRENGTH = {Answer.UNANSWERED: 0, Answer.NONE: 1, Answer.NOTE: 2}
_EMPTY = "the release-note block is empty; write a sentence for users in it, or NONE"
_PLACEHOLDER = "the release-note block holds a placeholder; write a sentence for users in it, or NONE"

_NAME = re.compile(
    rf"{NOTE_NAME}(?:-(?:(?P<urgent>action-required)|(?:label-)?needed|experimental|breaking-change))?[-:\\]*\s*",
    re.IGNORECASE,
)
_HEADING = re.compile(
    r"[#*_ \t]*(?:release[- ]?notes?|does this (?:pr|pull request|change) introduce an? (?:user[- ]facing )?change)"
    r"(?:[*_ \t]*[:?][*_:? \t]*|[*_ \t]*$)",
    re.IGNORECASE,
)
_CODE = frozenset(("go", "golang", "python", "py", "yaml", "yml", "json", "diff", "proto", "protobuf"))
_SENTENCE_HEADING = re.compile(r"[* ]*Release [Nn]ote[* ]*:[* ]*")
_PARAGRAPH_END = re.compile(r"\n[ \t]*(?:\n|[/@#*]|cc |[\w-]+-by: )")
_HEADING_WORD = re.compile(r"release[- ]?note|introduce an? ")
_NONE = re.compile(
    r"[\W_]*+(?:(?:release[- _]?notes?|action[- ]required)[\W_]*+)?(?:none(?:\s+none)*|no|n[/.]?a|nil|nothing"
    r"|not? (?:applicable|needed|required|action required|user[- ]facing)"
    r"|no (?:release[- ]?notes?|user[- ]facing changes?)(?: (?:is |are )?(?:needed|required|necessary))?)[\W_]*+",
    re.IGNORECASE,
)
# "None" is also a value in many APIs, so a remark counts only after punctuation that cannot go on with a sentence.
_NONE_WITH_REMARK = re.compile(r"(?i:none|n/a) *(?:\([^\n()]*\)\.?|(?:\.| [-\u2013\u2014]+) .*)|(?:NONE|N/A)[,:;] .*")
_NOT_WRITTEN = re.compile(
    r"[\W_]*+(?:tb[ad]|todo|wip|fixme|xxx+|pending|notes?|(?:your )?release[- _]?notes?(?:[- ][a-z]+){0,2}"
    r"|action[- ]required)?[\W_]*+",
    re.IGNORECASE,
)
_TEMPLATE_LINE = re.compile(
    r"^[ \t]*(?:\* (?:Use the release-note-\* labels|Clear this block to use|Enter your extended release note).*"
    r"|-OR-|/(?:kind|sig|area)(?: [a-z0-9/-]+){1,4}[ \t]*|/?release-note(?:-[a-z-]+)?[ \t]*)$\n?|^/release-note "
    r"|^[#* \t]*(?:Special notes for your reviewer|Additional documentation e\.g\.|What this PR does /)(?s:.*)",
    re.MULTILINE,
)
_ACTION = re.compile(
    r"(\b(?:no|not|without)\b(?: [\w-]+){0,3} )?\baction[- _]required\b(\W*+(?:none|no|n/a)\W*+$)?", re.I
)
_ACTION_MARK = re.compile(
    r"\A(?:[-*] )?(?:\[action required\]:?|(\**)action required(?:\1 ?[:!.-]|:\1|\1$))\s*", re.I | re.M
)
_OWN_LINE = re.compile(r"^(?![^\S\n]*>| {0,3}\t| {4}).*\S", re.MULTILINE)
_LINK = re.compile(r"https?://[^\s<>()\[\]]+")


def read_description(description: str) -> Reading:
    """The release note of a pull request's description or a commit's message."""
    # Most descriptions have no fence and none of a heading's words, and need not be parsed.
    if "```" not in description and "~~~" not in description and not _may_have_heading(description):
        return _NO_BLOCK
    text = normalized(description)
    found = list(spans(text))
    blocks = _named_blocks(found) or _blocks_under_heading(text, found)
    if not blocks:
        return _NO_BLOCK
    start, content, urgent = blocks[0]
    reading = _read_block(content, urgent)
    for later, content, urgent in blocks[1:]:
        other = _read_block(content, urgent)
        if _STRENGTH[other.answer] > _STRENGTH[reading.answer]:
            start, reading = later, other
        elif other.notes:
            reading = joined([reading, other])
    docs = tuple([link for span in found if span.name == "docs" for link in _links(span.content)])
    line = text.count("\n", 0, start) + 1
    return Reading(reading.answer, reading.notes, reading.action_required, docs, line, reading.problem)


def joined(readings: Sequence[Reading]) -> Reading:
    """The notes of several readings as one, without repeats."""
    return Reading(
        Answer.NOTE,
        tuple(dict.fromkeys(note for reading in readings for note in reading.notes)),
        any(reading.action_required for reading in readings),
        tuple(link for reading in readings for link in reading.docs),
    )


def prose_lines(description: str) -> list[str]:
    """The lines that the author says in their own voice: outside code, quotes and HTML comments. None is blank."""
    text = normalized(description)
    return _OWN_LINE.findall(_prose(text, list(spans(text))))


def sealed(description: str) -> str:
    """A description with whatever it left open closed, so that it cannot swallow text that is put after it."""
    text = normalized(description).rstrip()
    for span in reversed(list(spans(text))):
        if span.closer:
            text = f"{text[: span.end].rstrip()}\n{span.closer}\n{text[span.end :]}"
    return text.rstrip()


def write_block(text: str, *, action_required: bool = False) -> str:
    """The block that is read back as this note, or as NONE if there is no text."""
    if action_required and not _asks_for_action(text):
        text = f"Action required: {text}"
    return fenced(text or "NONE", "release-note")


def _may_have_heading(text: str) -> bool:
    lowered = text.lower()
    return "note" in lowered or "introduce" in lowered


def _prose(text: str, found: list[Span]) -> str:
    pieces, position = [], 0
    for span in found:
        pieces.append(text[position : span.start])
        position = span.end
    return "".join([*pieces, text[position:]])


def _named_blocks(found: list[Span]) -> list[tuple[int, str, bool]]:
    """The start, the text and the urgency of each block whose fence says that it is a release note."""
    blocks = []
    for span in found:
        if span.name and (name := _NAME.match(span.name)):
            opening = span.name[name.end() :]
            content = opening if opening.lower() == "none" else f"{opening}\n{span.content}"
            blocks.append((span.start, content, bool(name["urgent"])))
        elif span.name and span.name.lower() == "none" and not span.content.strip():
            blocks.append((span.start, span.name, False))
    return blocks


def _blocks_under_heading(text: str, found: list[Span]) -> list[tuple[int, str, bool]]:
    """The answer that comes straight after the template's heading: a bare block, NONE, or a sentence on its line."""
    if not _may_have_heading(text):
        return []
    heading_at = None
    position = 0
    for span in [*found, Span(len(text), len(text), None, "")]:
        prose = text[position : span.start]
        for line in prose.split("\n") if heading_at is not None or _HEADING_WORD.search(prose.lower()) else ():
            heading = _HEADING.match(line)
            heading_at, rest = (position, line[heading.end() :]) if heading else (heading_at, line)
            if heading_at is not None and rest.strip():
                if answer := _plain_answer(rest.strip(), heading, text, position, span.start):
                    return [(heading_at, answer, False)]
                heading_at = None
            position += len(line) + 1
        if heading_at is not None and span.name is not None and span.name != "docs":
            if span.name.lower() in _CODE:
                return []
            is_language = span.content.strip() and " " not in span.name
            return [(span.start, span.content if is_language else f"{span.name}\n{span.content}", False)]
        position = span.end
    return []


def _plain_answer(rest: str, heading: re.Match[str] | None, text: str, line_start: int, end: int) -> str:
    """Other prose below the heading is as often a remark to reviewers as a note, so it is not taken for one."""
    if _NONE.fullmatch(rest):
        return rest
    if rest.count(" ") < 3 or _HEADING_WORD.search(rest.lower()):
        return ""
    if rest[0] == rest[-1] == "`" and "`" not in rest.strip("`"):
        return rest.strip("`")
    if heading and _SENTENCE_HEADING.fullmatch(heading[0]) and rest[0] != "(" and rest[-1] not in ":?":
        return _PARAGRAPH_END.split(text[line_start + heading.end() : end], maxsplit=1)[0]
    return ""


@lru_cache(maxsize=256)  # Most blocks say NONE, in one of a few ways.
def _read_block(content: str, urgent: bool) -> Reading:
    if "<!--" in content:
        content = _prose(content, [span for span in spans(content) if span.name is None and not span.closer])
    if _NONE.fullmatch(content):
        return _SAID_NONE
    text = _tidy(_TEMPLATE_LINE.sub("", content))
    if _NONE.fullmatch(text) or _NONE_WITH_REMARK.fullmatch(text):
        return _SAID_NONE
    if _NOT_WRITTEN.fullmatch(text):
        return Reading(Answer.UNANSWERED, problem=_PLACEHOLDER if content.strip() else _EMPTY)
    urgent = urgent or "release-note-action-required" in content or _asks_for_action(text)
    return Reading(Answer.NOTE, (_tidy(_ACTION_MARK.sub("", text)) if urgent else text,), urgent)


def _tidy(content: str) -> str:
    """A note without its margins, and without the bullet of a list that has one item."""
    text = "\n".join([line.rstrip() for line in content.split("\n")]).strip("\n")
    if text.startswith((" ", "\t")):
        text = textwrap.dedent(text)
    if text.startswith(("* ", "- ")) and "\n* " not in text and "\n- " not in text:
        first, _, rest = text[2:].partition("\n")
        text = f"{first}\n{textwrap.dedent(rest)}"
    return text.strip()


def _asks_for_action(text: str) -> bool:
    return "required" in text.lower() and any(not found[1] and not found[2] for found in _ACTION.finditer(text))


def _links(content: str) -> list[Link]:
    links = []
    for line in content.split("\n"):
        if url := _LINK.search(line):
            links.append(Link(line[: url.start()].strip(" \t-*:[](<"), url[0].rstrip(".,")))
    return links
