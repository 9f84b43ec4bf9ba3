"""Tells Go's code from its strings and comments."""

import re

from kubewright.index.go import COMMENT

IDENTIFIER = rb"[\w\x80-\xff]++"
NOT_CODE = re.compile(rb'%b|"(?:[^"\\\n]++|\\.)*+"|`[^`]*+`|\'(?:[^\'\\\n]++|\\.)++\'' % COMMENT)

_AS_COMMENT = bytes(byte if byte in b"\r\n" else ord("#") for byte in range(256))
_AS_STRING = _AS_COMMENT.replace(b"#", b'"')


def masked(data: bytes) -> bytes:
    """Source of the same length and lines, in which a comment is all `#` and a string is all quotes."""
    return NOT_CODE.sub(lambda match: match[0].translate(_AS_COMMENT if match[0][0] == ord("/") else _AS_STRING), data)


def width(text: bytes) -> int:
    """gofmt counts characters, however wide they look."""
    return len(text.decode(errors="replace"))
