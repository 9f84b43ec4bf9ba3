"""Renames the qualifier by which a file refers to an imported package."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import accumulate, pairwise

from kubewright.imports.go.columns import realigned
from kubewright.imports.go.lexemes import masked
from kubewright.index.go import HEAD

_KEYWORDS = """
break case chan const continue default defer else fallthrough for func go goto if import interface map package range
return select struct switch type var
"""
_PREDECLARED = """
any append bool byte cap clear close comparable complex complex128 complex64 copy delete error false float32 float64
imag int int16 int32 int64 int8 iota len make max min new nil panic print println real recover rune string true uint
uint16 uint32 uint64 uint8 uintptr
"""


def is_package_name(word: str) -> bool:
    """Whether a package of that name could be imported and used."""
    return word.isidentifier() and word not in ("main", "init", "_", *_KEYWORDS.split()) and not word.endswith("_test")


def renamed(data: bytes, old: bytes, new: bytes, in_package: Callable[[bytes], bool]) -> bytes | None:
    """The file with `new.X` for each `old.X` that means the package; None if `new` cannot stand for it here.

    `in_package` says whether the file's package declares a name.
    """
    head, mask = HEAD.match(data), masked(data)
    if head is None or in_package(new):
        return None
    rivals, declared = _occurrences(mask, new, head.start(3))
    if declared and (declared[0] < head.end() or new.decode() in _PREDECLARED.split()):
        return None
    return _replaced(data, mask, head.end(), old, new, rivals, shadowed=bool(declared))


def merged(data: bytes, old: bytes, new: bytes) -> bytes | None:
    """As `renamed`, for a file that imports the package under both names."""
    head = HEAD.match(data)
    return head and _replaced(data, masked(data), head.end(), old, new, [], shadowed=True)


def _replaced(
    data: bytes, mask: bytes, start: int, old: bytes, new: bytes, rivals: list[int], *, shadowed: bool
) -> bytes | None:
    """`rivals` are where `new` may mean another package, and `shadowed` is whether a function may declare it."""
    uses, others = _occurrences(mask, old, start)
    if others or shadowed:
        from kubewright.imports.go.scopes import Scopes

        scopes = Scopes(data)
        uses, rivals = scopes.free(old, uses), scopes.free(new, rivals)
        if not scopes.is_sound or scopes.free(new, uses) != uses:
            return None
    return None if rivals else realigned(data, mask, [(use, use + len(old), new) for use in uses])


def declares(data: bytes, name: bytes) -> bool:
    """Whether a file declares a name outside every function."""
    # Such a name is near the start of its line or of its statement, which spares parsing most files.
    opening = rb"(?:^|[;(]\s*)[ \t]*(?:(?:func|type|var|const)\s+)?(?:[\w\x80-\xff]+\s*,\s*)*"
    if name not in data or not (head := HEAD.match(data)):
        return False
    mask = masked(data)
    starts = _occurrences(mask, name, head.end())[1]
    lines = (mask[mask.rfind(b"\n", 0, start) + 1 : start] for start in starts)
    if not any(re.search(opening + b"$", line) for line in lines) or not _may_be_top_level(mask, starts):
        return False

    from kubewright.imports.go.scopes import Scopes

    return name in Scopes(data).top_level()


def _may_be_top_level(mask: bytes, starts: list[int]) -> bool:
    steps = (mask.count(b"{", *span) - mask.count(b"}", *span) for span in pairwise([0, *starts]))
    return 0 in accumulate(steps)


def _occurrences(mask: bytes, name: bytes, start: int) -> tuple[list[int], list[int]]:
    """Where a name stands before a selector, and where it stands otherwise. As a selector it does not count."""
    selecting: list[int] = []
    others: list[int] = []
    pattern = rb"%b(?![\w\x80-\xff])(?<![\w\x80-\xff]%b)([\s#]*\.(?!\.))?" % (name, name)
    for match in re.compile(pattern).finditer(mask, start):
        before = match.start()
        while before and mask[before - 1] in b" \t\r\n#":
            before -= 1
        if not mask.endswith(b".", 0, before) or mask.endswith(b"...", 0, before):
            (selecting if match[1] else others).append(match.start())
    return selecting, others
