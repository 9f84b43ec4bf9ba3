"""The facts that few Go files have, and that take the whole file to find.

- "main": True if it declares the function main.
- "embeds": the line and text of each //go:embed pattern.
- "cgo": for a file that imports "C", the line and text of each #cgo line in that import's comment.
- "problems": the line and cause of whatever could not be read.
"""

import re
from typing import Any

from kubewright.index.go import COMMENT

_LITERAL = rb""""(?:[^"\\\n]++|\\.)*+"|`[^`]*+`|'(?:[^'\\\n]++|\\.)*+\'"""
_MAIN = rb"func\s+main\s*\("
# Skips to the next function main or //go:embed that is not inside a comment or a literal.
_NEXT_MARK = re.compile(
    rb"""(?:[^"'`/f]++|%b|(?!//go:embed\s)(?:%b)|/(?![/*])|(?!%b)f)*+(?:(%b)|//go:embed([^\n]*+))"""
    % (_LITERAL, COMMENT, _MAIN, _MAIN)
)
_EMBED_PATTERN = re.compile(r"""\s*(?:"((?:[^"\\]|\\.)*)"|`([^`]*)`|([^\s"`]\S*))(?=\s|$)""")
# A run of comments, and the import of "C" if that is what follows it.
_C_IMPORT = rb'((?:(?:%b)[ \t\r]*+\n?[ \t]*+)++)((?:import\s*+(?:\(\s*+(?="C"\s*+\)))?)?"C")?' % COMMENT


def find_extras(data: bytes, head: re.Match[bytes], imports: list[str]) -> dict[str, Any]:
    extras: dict[str, Any] = {}
    if "C" in imports:
        extras["cgo"] = _cgo_lines(data, head) if data.find(b"#cgo", 0, head.end()) > 0 else []
    if (head[2] == b"main" or "embed" in imports) and (b"//go:embed" in data or re.search(_MAIN, data)):
        position = head.end(2)
        while mark := _NEXT_MARK.match(data, position):
            position = mark.end()
            if mark[1]:
                extras["main"] = True
            else:
                _add_embeds(extras, data.count(b"\n", 0, position) + 1, mark[2].decode(errors="replace").rstrip())
            if data.find(b"//go:embed", position) < 0 and ("main" in extras or head[2] != b"main"):
                break
    return extras


def _add_embeds(extras: dict[str, Any], line: int, arguments: str) -> None:
    patterns, position = [], 0
    while match := _EMBED_PATTERN.match(arguments, position):
        patterns.append((line, match[2] or match[3] or re.sub(r"\\(.)", r"\1", match[1] or "")))
        position = match.end()
    if position < len(arguments):
        extras.setdefault("problems", []).append((line, "a quote in this //go:embed line is not closed"))
    else:
        extras.setdefault("embeds", []).extend(patterns)


def _cgo_lines(data: bytes, head: re.Match[bytes]) -> list[tuple[int, str]]:
    lines = []
    for preamble in re.compile(_C_IMPORT).finditer(data, head.end(2), head.end()):
        if preamble[2]:
            first = data.count(b"\n", 0, preamble.start()) + 1
            for offset, text in enumerate(preamble[1].decode(errors="replace").split("\n")):
                if "#cgo" in text and (match := re.match(r"\s*+(?://|/\*)?\s*+#cgo[ \t]++(.*)", text)):
                    lines.append((first + offset, match[1].rstrip().removesuffix("*/").rstrip()))
    return lines
