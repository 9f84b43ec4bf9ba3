"""Finds the fenced blocks and HTML comments of a description, as people really type them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# "release-note" and its misspellings, with the suffix of a label if there is one.
NOTE_NAME = r"/?(?:dev-)?(?:re[la][a-z]{2,6}[-_ ]?note?s?|release(?![^\n]*\w))"

_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_MARK = re.compile(r"```+|~~~+|<!--")
_NOTE_NAME = re.compile(rf"[ \t]*{NOTE_NAME}", re.IGNORECASE)
_LINE_OPENING = re.compile(r"[ \t]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)?")
_INLINE_CODE = re.compile(r"(?<!`)(`{1,2})(?!`).+?(?<!`)\1(?!`)")
_LOOK_BACK = 400
_NEXT_PART = re.compile(
    r"^[ \t]*(?:\*\*[^*\n]+(?:\*\*[^\n:]{0,200}:|:\*\*)|#{1,6} [^\n]*|<!--.*|/(?:kind|sig|area|cc|assign) .*"
    r"|(?:Signed-off|Co-authored)-by: .*|\(cherry picked from commit .*)[ \t]*$",
    re.MULTILINE | re.IGNORECASE,
)


class Span(NamedTuple):
    """A stretch of a description that is not prose. Positions count characters."""

    start: int
    end: int
    name: str | None
    """What follows the opening fence on its line; None for a comment."""
    content: str
    closer: str = ""
    """What would have to be added to end it, if the author left it open."""


def normalized(text: str) -> str:
    """Text with plain line ends and spaces, and no terminal colours, as the rest of this package expects it."""
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ").removeprefix("\ufeff")


def spans(text: str) -> Iterator[Span]:
    """The blocks and comments of a normalized text, in order."""
    position = 0
    last_comment_end = text.rfind("-->")
    while mark := _MARK.search(text, position):
        start, position = mark.span()
        # Only the nearby text decides, which keeps one long line of marks from taking quadratic time.
        before = text[max(0, start - _LOOK_BACK) : start].rpartition("\n")[2]
        if mark[0] == "<!--":
            span = _comment(text, start, before, closed=last_comment_end >= start + 2)
        else:
            span = _block(text, mark, before)
        if span:
            yield span
            position = span.end


def _comment(text: str, start: int, before: str, *, closed: bool) -> Span | None:
    if "`" in before and "`" in _INLINE_CODE.sub("", before) and "`" in text[start : start + _LOOK_BACK].split("\n")[0]:
        return None
    if closed:
        return Span(start, text.index("-->", start + 2) + 3, None, "")
    return None if before.strip() else Span(start, len(text), None, "", "-->")


def _block(text: str, mark: re.Match[str], before: str) -> Span | None:
    start, after = mark.span()
    fence = mark[0]
    is_note = _NOTE_NAME.match(text, after)
    if before and not _LINE_OPENING.fullmatch(before):
        follows_heading = before.rstrip(" *").endswith((":", "?")) or before.rstrip().endswith("-->")
        if not (is_note and follows_heading) or before.lstrip().startswith(">"):
            return None
    line_end = text.find("\n", after)
    name = text[after:line_end] if line_end >= 0 else text[after:]
    if fence in name:
        name = name[: name.index(fence)]
        return Span(start, after + len(name) + len(fence), name.strip(), "")
    if not is_note and fence[0] == "`" and "`" in name:
        return None
    content_start = after + len(name)
    content_end, end, closed = _close(text, content_start, fence, lenient=bool(is_note))
    if not closed and is_note and (next_part := _NEXT_PART.search(text, content_start, content_end)):
        content_end = end = next_part.start()
    return Span(start, end, name.strip(), text[content_start + 1 : content_end], "" if closed else fence)


def _close(text: str, position: int, fence: str, *, lenient: bool) -> tuple[int, int, bool]:
    """Where a block's content ends, where the block ends, and whether a fence ended it.

    A note is read leniently: it may hold a code sample, and its closing fence may be glued to its last word.
    """
    samples = 0
    while (found := text.find(fence, position)) >= 0:
        line_start = text.rfind("\n", 0, found) + 1
        position = line_end if (line_end := text.find("\n", found)) >= 0 else len(text)
        line = text[line_start:position].strip()
        name = line.lstrip(fence[0])
        if not name and samples:
            samples -= 1
        elif not name:
            return line_start, position, True
        elif len(line) - len(name) == len(fence):
            # Fences of one length cannot nest, so the block before the template's next block was never closed.
            if _NOTE_NAME.match(name) or (lenient and name.strip() == "docs"):
                return line_start, line_start, False
            if lenient and name.isalnum():
                samples += 1
            elif lenient and fence not in name:
                return line_start, text.index(fence, line_start) + len(fence), True
        elif lenient and not samples and line.endswith(fence) and line.count(fence) == 1:
            return found, position, True
    return len(text), len(text), False
