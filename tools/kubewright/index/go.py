"""Reads the heads of Go files: the package clause, the imports and the build constraint."""

import os
import re
from typing import Any

from kubewright.index.tree import Index
from kubewright.repo.text import read_bytes

# These are plain tuples because there are tens of thousands, and they are cached.
GoFile = tuple[str, str, list[str], str, dict[str, Any] | None]
"""A file's name, package, imports, build constraint in `//go:build` syntax, and rare facts (see go_extras).

A C or assembly file has only a name and a constraint. A file that cannot be read has no package.
"""

NATIVE_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".m", ".mm", ".h", ".hh", ".hpp", ".hxx", ".s", ".S")
MAX_SOURCE_BYTES = 256 << 20

# The imports of 99 files in 100 end within this many bytes.
_HEAD_BYTES = 4096
_LONG_HEAD_BYTES = 32768

COMMENT = rb"//[^\n]*+|/\*[^*]*+\*++(?:[^/*][^*]*+\*++)*+/"
IMPORT_PATH = rb'"[^"\n]*+"|`[^`]*+`'
_GAP = rb"[\s;]*+(?:(?:%b)[\s;]*+)*+" % COMMENT
_NAME = rb"[\w\x80-\xff]++"
_IMPORT = rb"import\b%b(?:\((?:[\w\s.;\x80-\xff]++|%b|%b)*+\)|(?:%b|\.)?+%b(?:%b))()%b" % (
    *(_GAP, IMPORT_PATH, COMMENT),
    *(_NAME, _GAP, IMPORT_PATH, _GAP),
)
LEAD = rb"(?:\xef\xbb\xbf)?+%b" % _GAP
HEAD = re.compile(rb"%b(package)\b%b(%b)%b((?:%b)*+)" % (LEAD, _GAP, _NAME, _GAP, _IMPORT))
"""Its groups are the keyword `package`, the package's name, the import declarations with the comments after
them, and an empty one where the last declaration ends.
"""

_SUFFIXES = (".go", *NATIVE_SUFFIXES)
_DECLARATIONS = (b"func", b"type", b"var", b"const")
_SPECIAL_IMPORTS = frozenset(("embed", "C"))
_COMMENT_OR_PATH = re.compile(rb'%b|["`]([^"`\n]*+)["`]' % COMMENT)
_GO_BUILD = re.compile(rb"(?:\s++|(?!//go:build\s)(?:%b))*+//go:build(.*)" % COMMENT)
# The older form counts only in the opening run of line comments, and only where a blank line follows.
_OPENING = re.compile(rb"(?:(?:[ \t]*//.*\n)*+[ \t\r]*\n)*+")
_PLUS_BUILD = re.compile(rb"(?m)^[ \t]*//[ \t]*\+build(\s.*|)$")


def go_files(index: Index, directory: str) -> list[GoFile]:
    """The Go, C and assembly files of a directory that the go command would look at, by name."""
    files: list[GoFile] = index.memo("go").get(directory, lambda _: _scan_directory(index, directory))
    return files


def import_lines(data: bytes) -> dict[str, int]:
    """The line of each import in a file's content."""
    lines: dict[str, int] = {}
    line, counted = 1, 0
    if head := HEAD.match(data):
        for match in _COMMENT_OR_PATH.finditer(data, *head.span(3)):
            if match[1]:
                line, counted = line + data.count(b"\n", counted, match.start()), match.start()
                lines.setdefault(os.fsdecode(match[1]), line)
    return lines


def _scan_directory(index: Index, directory: str) -> list[GoFile]:
    listing = index.listing(directory)
    prefix = index.workspace.path(directory) + "/"
    names = listing.files
    if listing.links:
        names = sorted(names + [name for name in listing.links if os.path.isfile(prefix + name)])
    return [_scan_file(prefix + name, name) for name in names if name.endswith(_SUFFIXES) and name[0] not in "._"]


def _scan_file(path: str, name: str, size: int = _HEAD_BYTES) -> GoFile:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        data = os.read(descriptor, size)
    finally:
        os.close(descriptor)
    head = HEAD.match(data) if name[-3:] == ".go" else None
    # Anything but a declaration after the head means that the head is cut short or wrong.
    if head and (data.startswith(_DECLARATIONS, head.end()) or len(data) == head.end() < size):
        file = _read_head(name, data, head)
        if file[1] != "main" and _SPECIAL_IMPORTS.isdisjoint(file[2]):
            return file
    elif len(data) == size == _HEAD_BYTES:
        # Generated files have long comments after their imports, and megabytes after those.
        return _scan_file(path, name, _LONG_HEAD_BYTES)
    return scan_content(name, data if len(data) < size else read_bytes(path, path, MAX_SOURCE_BYTES))


def _read_head(name: str, data: bytes, head: re.Match[bytes]) -> GoFile:
    _, (keyword, _), _, (start, _), (end, _) = head.regs
    text = data[start:end].decode("utf-8", "replace") if end > 0 else ""
    if "`" in text or "*" in text or "//" in text:
        imports = [path.decode("utf-8", "replace") for path in _COMMENT_OR_PATH.findall(data, start, end) if path]
    else:
        imports = text.split('"')[1::2]
    constraint = _constraint(data[:keyword]) if data.find(b"build", 0, keyword) >= 0 else ""
    return name, head[2].decode("utf-8", "replace"), imports, constraint, None


def scan_content(name: str, data: bytes) -> GoFile:
    """The facts of a file, from all of its bytes."""
    head = HEAD.match(data) if name.endswith(".go") else None
    if head and not re.match(rb"import\b", data[head.end() : head.end() + 7]):
        file = _read_head(name, data, head)
        if file[1] != "main" and _SPECIAL_IMPORTS.isdisjoint(file[2]):
            return file

        from kubewright.index.go_extras import find_extras

        return name, file[1], [path for path in file[2] if path != "C"], file[3], find_extras(data, head, file[2])
    lead = re.match(LEAD, data)[0]  # type: ignore[index]
    if not name.endswith(".go"):
        return name, "", [], _constraint(lead), None
    position, problem = (head.end(), "this import is malformed") if head else (len(lead), "a package clause is missing")
    return name, "", [], "", {"problems": [(data.count(b"\n", 0, position) + 1, problem)]}


def _constraint(lead: bytes) -> str:
    """The `//go:build` line among the comments before the package clause, or else the older `// +build` lines."""
    if modern := _GO_BUILD.match(lead := lead.removeprefix(b"\xef\xbb\xbf")):
        return modern[1].decode(errors="replace").strip()
    lines = _PLUS_BUILD.findall(_OPENING.match(lead)[0])  # type: ignore[index]
    return " && ".join(from_plus_build(line.decode(errors="replace").split()) for line in lines)


def from_plus_build(options: list[str]) -> str:
    """The `//go:build` form of the older syntax, where a space is "or" and a comma is "and"."""
    alternatives = [" && ".join(map(_plus_build_tag, option.split(","))) for option in options]
    return f"({' || '.join(alternatives) or 'ignore'})"


def _plus_build_tag(text: str) -> str:
    """The go command reads a misspelt tag as one that is never set."""
    if re.fullmatch(r"!?[\w.]+", text):
        return text
    return "!ignore" if re.match(r"![^!]", text) else "ignore"
