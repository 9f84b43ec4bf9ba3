"""Finds the imports in Python source without parsing the rest, so any version's syntax will do.

Words of interest are found by plain search. A pattern then skips the strings and comments before each, to learn
whether it is code. Nothing after the last such word is looked at.
"""

import re
from functools import lru_cache
from typing import NamedTuple

TYPE_CHECKING_ONLY = 1
"""The import stands in the body of `if TYPE_CHECKING:`."""
OPTIONAL = 2
"""The code around the import expects that it may fail, or it is the fallback for one that did."""

# This is a plain tuple because there are tens of thousands, and they are cached.
Import = tuple[int, int, str, tuple[str, ...], int]
"""A statement's first line, its count of leading dots, the module, the names after `from ... import`, and flags.

`import a.b, c` gives one for each module, with no names. `from . import d` has an empty module.
"""


class PythonFile(NamedTuple):
    imports: list[Import]
    has_main: bool
    """Whether `if __name__ == "__main__":` stands at the top level."""
    annotations: list[tuple[int, str, str]]
    """The line, key and value of each `# gazelle:key value` comment."""
    problems: list[tuple[int, str]]
    """The line and message of whatever may have hidden an import."""
    empty: bool
    """Whether the file has no bytes at all."""


_MAX_PROBLEMS = 10
_MAX_DOTS = 100

_STRING = (
    rb'"""[^"\\]*+(?:(?:\\.|"(?!""))[^"\\]*+)*+"""|"(?!"")[^"\\\n]*+(?:\\.[^"\\\n]*+)*+"|'
    rb"'''[^'\\]*+(?:(?:\\.|'(?!''))[^'\\]*+)*+'''|'(?!'')[^'\\\n]*+(?:\\.[^'\\\n]*+)*+'"
)
_CODE = re.compile(rb"[^\"'#]*+(?:(?:%b|#[^\n]*+\n)[^\"'#]*+)*+" % _STRING, re.DOTALL)
# A lone quote ends with its line. Since Python 3.12, valid f-strings can seem to hold one.
_STRING_OR_COMMENT = re.compile(rb"%b|(?!\"{3}|'{3})[^\n]*+" % _STRING, re.DOTALL)

_KEYWORD = re.compile(rb"import(?<![\w\x80-\xff]import)(?![\w\x80-\xff])")
_WORDS = rb"(?:[\w.,* \t\f\x80-\xff]++|\\\n)*+"
_STATEMENT = re.compile(
    rb"(?:from\b((?:[. \t\f]++|\\\n|(?!import\b)[\w\x80-\xff]++)++))?import"
    rb"(?:(?:[ \t\f]|\\\n)*+\(((?:[\w,\s\\\x80-\xff]++|#[^\n]*+)*+)\)[ \t\f]*+|(%b))(?=[\n;#])" % _WORDS
)
_NAME = r"[^\s,.*]++"
_ITEM = re.compile(rf"\s*+(\*|{_NAME}(?:\s*+\.\s*+{_NAME}){{0,{_MAX_DOTS}}}+)(?:\s++as\s++{_NAME})?\s*+")

_GAP = rb"(?:[ \t\f]|\\\n)*+"
_MAIN = rb"\nif\b%b(?:__name__%b==%b([\"'])__main__\1|([\"'])__main__\2%b==%b__name__)%b:" % ((_GAP,) * 6)
_ANNOTATION = rb"[# ]+gazelle:(\S*)([^\n]*)"
_CODING = rb"(?:[ \t\f]*(?:#[^\n]*)?\n)??[ \t\f]*#[^\n]*?coding[:=][ \t]*([-\w.]+)"

# The rest of a statement, then each line that is deeper than group 1, blank, a comment, or closes a bracket.
_LINE = rb"(?:[^\"'#\\\n]++|%b|#[^\n]*+|\\.|[\"'])*+" % _STRING
_BODY = rb"%b(?:\n(?=\1[ \t]|[ \t\f]*+[\n#)\]}])%b)*+" % (_LINE, _LINE)
_TYPING_BLOCK = rb"(?s)([ \t]*+)(?:el)?if[ \t(]++(?:\w++\.)?TYPE_CHECKING[ \t)]*+(?::|and\b(?![^\n]*\bor\b))%b" % _BODY
_FAILURE = rb"[^:]{0,1000}?\b(?:ImportError|ModuleNotFoundError)\b"
_OPTIONAL_BLOCK = (
    rb"(?s)([ \t]*+)(?:with[ \t]++(?:\w++\.)?suppress\(%b|try[ \t]*+:(?:%b\n\1except\b)+?(?=[ \t]*+:|%b))%b"
    % (_FAILURE, _BODY, _FAILURE, _BODY)
)
_BLOCKS = (
    (b"TYPE_CHECKING", _TYPING_BLOCK, TYPE_CHECKING_ONLY),
    (b"try:", _OPTIONAL_BLOCK, OPTIONAL),
    (b"suppress(", _OPTIONAL_BLOCK, OPTIONAL),
)


def scan(content: bytes) -> PythonFile:
    """What a file's content imports and declares."""
    problems: list[tuple[int, str]] = []
    # With a line end on either side, every line has one before it, and their count is its number.
    data = b"\n%b\n" % _as_utf8(content, problems)
    keywords = [match.start() for match in _KEYWORD.finditer(data)]
    mains = [match.start() + 1 for match in re.finditer(_MAIN, data)] if b"__main__" in data else []
    marks = _occurrences(data, b"gazelle:", len(data))
    nested = next((at for at in reversed(keywords) if not _starts_line(data, at)), 0)
    blocks = _blocks(data, nested) if nested else []
    code, comments = _classify(data, sorted(keywords + mains + marks + [block[0] for block in blocks]), problems)
    imports = _imports(data, [at for at in keywords if at in code], [b for b in blocks if b[0] in code], problems)
    annotations = _annotations(data, comments) if marks else []
    return PythonFile(imports, not code.isdisjoint(mains), annotations, problems, not content)


def _as_utf8(data: bytes, problems: list[tuple[int, str]]) -> bytes:
    """The source as Python reads it: without a byte-order mark, in the encoding it declares, with plain line ends."""
    data = data.removeprefix(b"\xef\xbb\xbf")
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if b"\0" in data:
        problems.append((1, "this is not Python source, as it has null bytes; save the file as UTF-8"))
        return b""
    declared = re.match(_CODING, data)
    if declared or not data.isascii():
        encoding = (
            re.sub(r"(?i)^(utf.8|latin.1|iso.8859.1)[-_].*", r"\1", declared[1].decode()) if declared else "UTF-8"
        )
        try:
            return data.decode(encoding).encode()
        except LookupError:
            problems.append((1, f'the declared encoding "{encoding}" is unknown; save the file as UTF-8'))
        except UnicodeError as error:
            line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
            problems.append((line, f"this is not {encoding} text; save the file as UTF-8"))
    return data


def _occurrences(data: bytes, word: bytes, end: int) -> list[int]:
    """The position of the last one in each line that has any."""
    found, at = [], 0
    while (at := data.find(word, at, end)) >= 0:
        start, at = at, data.find(b"\n", at)
        found.append(data.rfind(word, start, at))
    return found


def _starts_line(data: bytes, keyword: int) -> bool:
    """Whether an import is surely outside every block."""
    start = data.rfind(b"\n", max(keyword - 200, 0), keyword) + 1
    return data.startswith((b"import", b"from "), start)


def _blocks(data: bytes, end: int) -> list[tuple[int, int, int]]:
    """The start, end and flag of what look like the blocks that change the meaning of imports."""
    blocks = []
    for word, pattern, flag in _BLOCKS:
        for at in _occurrences(data, word, end):
            start = data.rfind(b"\n", 0, at) + 1
            if not _is_continuation(data, start) and (match := re.compile(pattern).match(data, start)):
                blocks.append((start, match.end(), flag))
    return sorted(blocks)


def _classify(data: bytes, positions: list[int], problems: list[tuple[int, str]]) -> tuple[set[int], list[int]]:
    """Those of the ascending positions that are in code, and the start of each comment that holds another."""
    code: set[int] = set()
    comments: list[int] = []
    reached = 0
    for position in positions:
        while reached <= position:
            reached = _CODE.match(data, reached, position).end()  # type: ignore[union-attr]
            if reached == position:
                code.add(position)
                break
            if not (token := _STRING_OR_COMMENT.match(data, reached)):
                problems.append((data.count(b"\n", 0, reached), "this string is never closed"))
                return code, comments
            if data.startswith(b"#", reached):
                comments.append(reached)
            reached = token.end()
    return code, comments


def _annotations(data: bytes, comments: list[int]) -> list[tuple[int, str, str]]:
    found, line, counted = [], 0, 0
    for start in comments:
        if match := re.compile(_ANNOTATION).match(data, start):
            line, counted = line + data.count(b"\n", counted, start), start
            found.append((line, match[1].decode(errors="replace"), match[2].decode(errors="replace").strip()))
    return found


def _imports(
    data: bytes, keywords: list[int], blocks: list[tuple[int, int, int]], problems: list[tuple[int, str]]
) -> list[Import]:
    imports: list[Import] = []
    line = counted = 0
    ends = {TYPE_CHECKING_ONLY: 0, OPTIONAL: 0}
    blocks.reverse()
    for keyword in keywords:
        start = _statement_start(data, counted, keyword)
        line, counted = line + data.count(b"\n", counted, start), start
        while blocks and blocks[-1][0] <= start:
            _, end, flag = blocks.pop()
            ends[flag] = max(ends[flag], end)
        flags = (start < ends[TYPE_CHECKING_ONLY]) * TYPE_CHECKING_ONLY | (start < ends[OPTIONAL]) * OPTIONAL
        match = _STATEMENT.match(data, start)
        if match and (found := _read(*match.groups())):
            for level, module, names in found:
                imports.append((line, level, module, names, flags))
        else:
            problems.append((line, "this import is malformed"))
            if len(problems) >= _MAX_PROBLEMS:
                break
    return imports


def _is_continuation(data: bytes, start: int) -> bool:
    """Whether the line before ends with a backslash, and surely not in a comment."""
    return data.endswith(b"\\\n", 0, start) and data.find(b"#", data.rfind(b"\n", 0, start - 1), start) < 0


def _statement_start(data: bytes, floor: int, keyword: int) -> int:
    start = max(data.rfind(b"\n", floor, keyword) + 1, floor)
    while start > floor and _is_continuation(data, start):
        start = max(data.rfind(b"\n", floor, start - 1) + 1, floor)
    before = data[start:keyword].rpartition(b";")[2].rpartition(b":")[2].lstrip(b" \t\f\\\n")
    return keyword - len(before.removeprefix(b"lazy").lstrip(b" \t"))


# The same statements recur throughout a repository.
@lru_cache(maxsize=4096)
def _read(origin: bytes | None, bracketed: bytes | None, bare: bytes | None) -> list[tuple[int, str, tuple[str, ...]]]:
    """The level, module and names that a statement's parts give; nothing if they are malformed."""
    listed = bare if bare is not None else re.sub(rb"#[^\n]*", b"", bracketed or b"").rstrip().removesuffix(b",")
    items = [_ITEM.fullmatch(item) for item in _text(listed).split(",")]
    names = ["".join(item[1].split()) for item in items if item]
    if len(names) < len(items):
        return []
    if origin is None:
        return [(0, name, ()) for name in names] if bare and "*" not in names else []
    source = _text(origin)
    module = source.lstrip(". \t\f\n")
    level = source.count(".", 0, len(source) - len(module))
    if not (_ITEM.fullmatch(module) if module else level):
        return []
    return [(level, "".join(module.split()), tuple(names))]


def _text(data: bytes) -> str:
    text = data.decode(errors="replace").replace("\\", " ")
    if text.isascii():
        return text

    import unicodedata

    return unicodedata.normalize("NFKC", text)
