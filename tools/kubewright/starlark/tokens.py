"""Cuts one logical line, which runs on while a bracket is open, into tokens."""

import re
from typing import NamedTuple

from kubewright.starlark.errors import StarlarkError

END = "\n"
MAX_BRACKETS = 50

_DIGITS = r"[0-9](?:\w|(?<=[eE])[+-])*+"
_TOKEN = re.compile(
    r"[ \t\r]*+(?:"
    r"""(r?(?:"(?!"")(?:[^"\\\n]++|\\.)*+"|'(?!'')(?:[^'\\\n]++|\\.)*+'"""
    r'|"""(?:[^"\\]++|\\.|"(?!""))*+"""'
    r"|'''(?:[^'\\]++|\\.|'(?!''))*+'''))"
    rf"|([^\W0-9]\w*+|{_DIGITS}(?:\.(?:{_DIGITS})?)?|\.{_DIGITS}|[,.:;~]|\*\*|->|(?://|<<|>>|[-+*/%|&^<>=])=?|!=)"
    r"|([(\[{])|([)\]}])|(\n)|(#[^\n]*+)|(\\\n)|(.))",
    re.DOTALL,
)
_STRING, _OTHER, _OPEN, _CLOSE, _NEWLINE, _COMMENT, _CONTINUATION = range(1, 8)


class Comment(NamedTuple):
    """A comment that comes before the token at `position`. Empty text stands for a blank line above a comment."""

    position: int
    text: str
    suffix: bool


class Line(NamedTuple):
    """The tokens, the last being END, with the line that each starts on; `end` is where the next line starts."""

    tokens: list[str]
    lines: list[int]
    comments: list[Comment]
    end: int


def tokenize(text: str, position: int, line: int, path: str) -> Line:
    """The logical line that starts at a position. The text ends with a line break."""
    tokens: list[str] = []
    lines: list[int] = []
    comments: list[Comment] = []
    opened: list[int] = []
    comment_line = 0
    for match in _TOKEN.finditer(text, position):
        group = match.lastindex or 0
        token = match[group]
        if group <= _CLOSE:
            if group == _OPEN:
                opened.append(len(tokens))
                if len(opened) > MAX_BRACKETS:
                    raise StarlarkError(path, line, f"brackets are nested deeper than the limit of {MAX_BRACKETS}")
            elif group == _CLOSE:
                del opened[-1:]
            tokens.append(token)
            lines.append(line)
            if group == _STRING:
                line += token.count("\n")
        elif group == _NEWLINE and not opened:
            return Line([*tokens, END], [*lines, line], comments, match.end())
        elif group in (_NEWLINE, _CONTINUATION):
            line += 1
        elif group == _COMMENT:
            if tokens and line - max(comment_line, lines[-1] + tokens[-1].count("\n")) > 1:
                comments.append(Comment(len(tokens), "", False))
            comments.append(Comment(len(tokens), token.strip(), _is_suffix(text, match.start(group))))
            comment_line = line
        else:
            raise StarlarkError(path, line, _describe_stray(token))
    if opened:
        raise StarlarkError(path, lines[opened[-1]], f'this "{tokens[opened[-1]]}" is never closed')
    return Line([*tokens, END], [*lines, line], comments, len(text))


def _is_suffix(text: str, start: int) -> bool:
    """A comment after an opening bracket, or after the `):` that ends a long header, speaks of what follows."""
    code = text[text.rfind("\n", 0, start) + 1 : start].strip().replace(" ", "")
    return code not in ("", "):") and code[-1] not in "([{"


def _describe_stray(character: str) -> str:
    if character in "\"'":
        return "this string is never closed"
    if character in "\u201c\u201d\u2018\u2019":
        return f"{character} is a typographic quote; use a straight one"
    shown = f'"{character}"' if character.isprintable() else f"the character U+{ord(character):04X}"
    return f"{shown} has no meaning outside a string"
