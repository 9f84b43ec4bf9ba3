"""String literals: what one means, and how to write one."""

import re

_NAMED = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "\\": "\\", '"': '"'}
_MEANINGS = {**_NAMED, "'": "'", "\n": ""}
_SPELLINGS = {meaning: f"\\{letter}" for letter, meaning in _NAMED.items()}

# Patterns are compiled on first use, since most files have no escapes.
_ESCAPE = r"(?s)\\([0-7]{1,3}|x.{0,2}|u.{0,4}|U.{0,8}|.)"
_ONLY_KNOWN_ESCAPES = r"""(?:[^\\]++|\\[\nabfnrtuUvx'"\\0-9])*+"""
_NEEDS_ESCAPE = r"[^ !#-\[\]-\x7f]"
# Inside triple quotes, a line break stands as it is, and so do one or two quotes before any other character.
_NEEDS_ESCAPE_IN_TRIPLE = r'(""?(?=[^"]))|[^ !#-\[\]-\x7f\n]'


def meaning(literal: str) -> str:
    """The value of a literal. Raises ValueError for an escape that has none."""
    if literal[0] != "r" and literal[1] != literal[0] and "\\" not in literal:
        return literal[1:-1]
    raw = literal[0] == "r"
    quotes = 3 if is_triple(literal) else 1
    body = literal[raw + quotes : -quotes]
    if raw or "\\" not in body:
        return body
    # An escape names a byte, and several bytes may make up one character.
    return _bytes(re.sub(_ESCAPE, _unescape, body)).decode(errors="surrogateescape")


def is_triple(literal: str) -> bool:
    return literal.startswith(('"""', "'''", 'r"""', "r'''"))


def is_simple(value: str) -> bool:
    """Whether a value can stand between double quotes as it is."""
    return value.isascii() and value.isprintable() and '"' not in value and "\\" not in value


def quote(value: str, triple: bool = False) -> str:
    """A literal in double quotes, with every byte outside printable ASCII escaped."""
    if triple:
        return '"""' + re.sub(_NEEDS_ESCAPE_IN_TRIPLE, lambda match: match[1] or _escape(match), value) + '"""'
    if is_simple(value):
        return f'"{value}"'
    return '"' + re.sub(_NEEDS_ESCAPE, _escape, value) + '"'


def respell(literal: str, value: str) -> str:
    """The literal to print for a value: its author's, where that is sound and needs no change of quotes."""
    if literal == f'"{value}"' and "\\" not in value:
        return literal
    if not literal or meaning(literal) != value:
        return quote(value, is_triple(literal))
    settled = literal[-1] == '"' or '"' in value
    if literal[0] == "r":
        marks = '"""' if is_triple(literal) else '"'
        return literal if settled else f"r{marks}{value}{marks}"
    if settled and ("\\" not in literal or re.fullmatch(_ONLY_KNOWN_ESCAPES, literal)):
        return literal
    return quote(value, is_triple(literal))


def reindent(literal: str, shift: int) -> str:
    """A docstring with its later lines moved sideways and their trailing spaces removed."""
    first, *rows = literal.split("\n")
    rows = [" " * shift + row if shift > 0 else row[:-shift].lstrip(" ") + row[-shift:] for row in rows]
    return "\n".join([first, *(row.rstrip(" ") for row in rows)])


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _escape(match: re.Match[str]) -> str:
    return _SPELLINGS.get(match[0]) or "".join(f"\\{byte:03o}" for byte in _bytes(match[0]))


def _unescape(match: re.Match[str]) -> str:
    code = match[1]
    if code[0] not in "01234567xuU":
        return _MEANINGS.get(code, match[0])
    if code[0].isdigit():
        number = int(code, 8)
    else:
        number = int(code[1:], 16) if re.fullmatch(r"(?:x(?=..$)|u(?=.{4}$)|U(?=.{8}$))[0-9a-fA-F]+", code) else -1
    if code[0] in "uU" and 0 <= number <= 0x10FFFF and not 0xD800 <= number <= 0xDFFF:
        return chr(number)
    if code[0] not in "uU" and 0 <= number < 256:
        return bytes([number]).decode(errors="surrogateescape")
    raise ValueError(match[0])
