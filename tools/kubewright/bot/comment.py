"""Writes the status comment. Whatever people typed goes into it as code, where Markdown and mentions are inert."""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import jinja2

from kubewright.bot import record as records
from kubewright.bot.record import Record
from kubewright.bot.standing import Standing
from kubewright.forge.github.conversations import PullRequest
from kubewright.forge.github.pulls import MAX_BODY
from kubewright.notes import markdown
from kubewright.repo import templates

EXACT_PLACES = 5
"""Further back, a comment keeps the place at which it joined. Else each landing would edit every comment."""


class Place(NamedTuple):
    """Where the queue has a pull request."""

    position: int = 0
    testing: bool = False
    paused: tuple[str, ...] = ()
    """Why the queue is not moving."""


def render(pull: PullRequest, record: Record, standing: Standing | None, place: Place, ask: Sequence[str]) -> str:
    """`ask` are the approvers to suggest. A closed pull request has no standing."""
    text = (
        _environment()
        .get_template("status.md.j2")
        .render(pull=pull, record=record, standing=standing, place=place, ask=ask, exact_places=EXACT_PLACES)
    )
    return f"{records.encode(record, pull.number, text)}\n{text}"[:MAX_BODY].rstrip()


@cache
def title(blocker: str) -> str:
    """A kind of blocker in a few words of plain text."""
    return str(_environment().get_template("blockers.md.j2").module.titles[blocker])  # type: ignore[attr-defined]


def headline(text: str, standing: Standing | None) -> str:
    """A rendered comment in one line, for the log."""
    blockers = ", ".join(title(blocker.kind) for blocker in standing.blockers) if standing else ""
    return (blockers or text.partition("### ")[2].partition("\n")[0]).lower()


def code(text: str) -> str:
    """Text as a code span, on one line."""
    text = " ".join(_cut(text, 300).split())
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"


def block(text: str) -> str:
    """Text as a fenced block."""
    return markdown.fenced(_cut(text, 4000).strip("\n"), "text")


def codes(texts: Sequence[str], most: int = 5) -> str:
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(map(code, texts[:most])) + more


def link(name: str, url: str) -> str:
    """A name that CI chose, linked to the address that it gave if that is a web page."""
    if not url.startswith(("https://", "http://")) or len(url) > 1000:
        return code(name)
    return f"{code(name)} ({markdown.link('log', url)})"


@cache
def _environment() -> jinja2.Environment:
    environment = templates.environment("bot/templates")
    environment.filters.update(code=code, block=block, codes=codes)
    environment.globals.update(link=link)
    return environment


def _cut(text: str, length: int) -> str:
    # A path that is not UTF-8 reaches us with surrogates, which GitHub would not give back as it got them.
    text = text[: length + 1].encode(errors="replace").decode().replace("\r", "").replace("\0", "")
    return text if len(text) <= length else f"{text[:length]}…"
