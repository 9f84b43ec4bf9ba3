"""Finds the slash commands in a comment, a review or a description."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from kubewright.forge.github.conversations import Remark
from kubewright.notes.block import prose_lines

MOST_COMMANDS = 30
MOST_ARGUMENTS = 10

_LINE = re.compile(r"/([a-zA-Z][\w-]{0,40})(?:\s+(.*))?")
_CODE_SPAN = re.compile(r"(?<!`)(``?)(?!`)(?:(?!\n[ \t\r]*\n|```|~~~|<!--|-->).)+?(?<!`)\1(?!`)", re.DOTALL)
_QUOTING_TAG = re.compile(r"<(/?)(pre|code|samp|kbd|tt|blockquote|q)(?:>|(?=\s))", re.IGNORECASE)
_SPELLINGS = {
    **{name: (name, False) for name in ("lgtm", "approve", "hold", "assign", "cc", "retest", "release-note-none")},
    **{f"remove-{name}": (name, True) for name in ("lgtm", "approve", "hold")},
    **{f"un{name}": (name, True) for name in ("hold", "assign", "cc")},
    "retest-required": ("retest", False),
    "cherry-pick": ("cherry-pick", False),
    "cherrypick": ("cherry-pick", False),
}
# Reviewing takes a comment of its own, since the description can be rewritten at any time.
_NOT_IN_DESCRIPTIONS = ("lgtm", "approve", "retest")


class Command(NamedTuple):
    name: str
    """The handler; /kind, /sig and the like are all "label", with whole labels for arguments."""
    arguments: tuple[str, ...] = ()
    undo: bool = False
    typed: str = ""
    """The line as it was written; empty for what a review's verdict implies."""


def parse(text: str, label_commands: Collection[str]) -> list[Command]:
    """The commands that a text gives. Other tools' commands are passed over."""
    if "/" not in text:
        return []
    # A release note is read leniently, but a command must not come from a span over several lines or from HTML.
    text = _CODE_SPAN.sub(lambda span: re.sub(r"[\r\n<]", " ", span[0]), text)
    lines = "…".join(_outside_html_quotes("\n".join(prose_lines(text)))).split("\n")
    found = (_command(line.strip(), label_commands) for line in lines if line.startswith("/"))
    return [command for command in found if command][:MOST_COMMANDS]


def in_description(body: str, label_commands: Collection[str]) -> list[Command]:
    return [command for command in parse(body, label_commands) if command.name not in _NOT_IN_DESCRIPTIONS]


def in_remark(remark: Remark, label_commands: Collection[str], *, review_acts_as_lgtm: bool) -> list[Command]:
    """What a review's verdict implies, then what is written, which so has the last word."""
    written = parse(remark.body, label_commands)
    if not remark.authentic:
        written = [command for command in written if _only_restrains(command)]
    if remark.verdict == "DISMISSED":
        return [command for command in written if command.name not in ("lgtm", "approve")]
    if remark.verdict not in ("APPROVED", "CHANGES_REQUESTED"):
        return written
    implied = ("approve", "lgtm") if review_acts_as_lgtm else ("approve",)
    return [*(Command(name, undo=remark.verdict != "APPROVED") for name in implied), *written]


def ends_in_vote(given: Iterable[Command], name: str) -> bool:
    """Whether the last word on "lgtm" or "approve" is a plain yes."""
    words = [not command.undo for command in given if command.name == name and not command.arguments]
    return words[-1:] == [True]


def _outside_html_quotes(text: str) -> Iterator[str]:
    """Quotes nest, as when a dependency's update quotes a changelog."""
    depths, start = Counter[str](), 0
    for tag in _QUOTING_TAG.finditer(text):
        if not depths.total():
            yield text[start : tag.start()]
        name, start = tag[2].lower(), tag.end()
        depths[name] = max(depths[name] + (-1 if tag[1] else 1), 0)
    yield "" if depths.total() else text[start:]


def _command(line: str, label_commands: Collection[str]) -> Command | None:
    if not (found := _LINE.fullmatch(line)):
        return None
    word, words, typed = found[1].lower(), (found[2] or "").replace(",", " ").split()[:MOST_ARGUMENTS], line[:100]
    if (family := word.removeprefix("remove-")) in label_commands:
        labels = (f"{family}/{name.lower().removeprefix(f'{family}/')}" for name in words)
        return Command("label", tuple(labels), family != word, typed)
    if word not in _SPELLINGS:
        return None
    name, undo = _SPELLINGS[word]
    if name in ("lgtm", "approve", "hold") and words and words[0].lower().rstrip(".!:") == "cancel":
        return Command(name, (), True, typed)
    if name in ("assign", "cc"):
        words = [login.lower().removeprefix("@") for login in words]
    elif name == "hold" or undo or [word.lower() for word in words] == ["no-issue"]:
        words = []
    return Command(name, tuple(words), undo, typed)


def _only_restrains(command: Command) -> bool:
    return (command.name, command.undo) in (("hold", False), ("lgtm", True), ("approve", True))
