"""Rewrites a file's import declarations."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

from kubewright.imports.go.lexemes import IDENTIFIER, width
from kubewright.index.go import COMMENT, HEAD, IMPORT_PATH
from kubewright.repo.errors import UserError
from kubewright.repo.splices import Change, spliced

# Each merge changes what the names in the file mean, so the file is parsed again for the next.
_MOST_REPEATS = 100
_TOKEN = re.compile(rb"%b|%b|%b|[().]" % (COMMENT, IMPORT_PATH, IDENTIFIER))
_COMMENT_GAP = re.compile(rb" +(?=/[/*])")
_SPEC_LINE = re.compile(
    rb"[ \t]*(?P<lead>/\*.*?\*/[ \t]*)?(?P<name>%b|\.)?[ \t]*(?P<path>%b)[ \t]*;?[ \t]*" % (IDENTIFIER, IMPORT_PATH)
    + rb"(?P<comment>(?:[ \t]*/\*(?:(?!\*/).)*\*/)*+(?:[ \t]*//.*?)?)\s*"
)


class Spec(NamedTuple):
    name: str
    """Empty without an alias."""
    path: str
    start: int
    """With `end`, the slice that holds the alias and the path."""
    end: int
    path_start: int
    declaration: int
    """Where its keyword `import` starts."""
    grouped: bool


def specs(data: bytes) -> tuple[Spec, ...]:
    head = HEAD.match(data)
    return _specs(data[: head.end()], head.start(3)) if head else ()


# A file's body is often rewritten between two looks at one head.
@lru_cache(maxsize=1)
def _specs(head: bytes, first: int) -> tuple[Spec, ...]:
    found, keyword, grouped, name = [], 0, False, None
    for token in _TOKEN.finditer(head, first):
        text = token[0]
        if text == b"import" and not grouped:
            keyword = token.start()
        elif text in (b"(", b")"):
            grouped = text == b"("
        elif text[:1] in b'"`':
            alias, start = (os.fsdecode(name[0]), name.start()) if name else ("", token.start())
            found.append(Spec(alias, os.fsdecode(text[1:-1]), start, token.end(), token.start(), keyword, grouped))
            name = None
        elif text[:1] != b"/":
            name = token
    return tuple(found)


def refuse_repeats(file: str, imports: Collection[object]) -> None:
    """`imports` are equal where they are to be merged."""
    if (repeats := len(imports) - len({*imports})) > _MOST_REPEATS:
        raise UserError(
            f"{file}: {repeats} imports repeat another, and at most {_MOST_REPEATS} are merged; remove some first"
        )


def rewrite(data: bytes, change: Callable[[Spec], tuple[str, str]], package_name: Callable[[str], str]) -> bytes:
    """Give each import the alias and path that `change` says, and tidy the declarations that this touches."""
    old = specs(data)
    new = [change(spec) for spec in old]
    changed = [number for number, spec in enumerate(old) if new[number] != spec[:2]]
    if not changed:
        return data
    data = spliced(data, (_respelt(data, old[number], *new[number]) for number in changed))
    paths = {new[number][1] for number in changed}
    while repeated := _repeated(found := specs(data), paths, package_name):
        # A comment above an import would be left standing above another, or become the preamble of "C".
        data = _without(data, *sorted(repeated, key=partial(_has_comment_above, data)))
    touched = {spec.declaration for spec in found if spec.grouped and spec.path in paths}
    return spliced(data, [*(_tidied(data, start) for start in touched), *_aligned_singles(data, found)])


def _aligned_singles(data: bytes, found: Iterable[Spec]) -> Iterator[Change]:
    """The gaps before the comments of `import "a" // comment` on adjacent lines, which form a column too."""
    runs: list[list[tuple[int, re.Match[bytes]]]] = []
    for spec in found:
        if not spec.grouped and (gap := _COMMENT_GAP.match(data, spec.end)):
            if not runs or data.count(b"\n", runs[-1][-1][1].end(), spec.declaration) != 1:
                runs.append([])
            runs[-1].append((width(data[spec.declaration : spec.end]), gap))
    for run in runs:
        column = max(size for size, _ in run) + 1
        yield from ((*gap.span(), b" " * (column - size)) for size, gap in run)


def _respelt(data: bytes, spec: Spec, name: str, path: str) -> Change:
    quoted = b'"%b"' % os.fsencode(path)
    if name == spec.name:
        return spec.path_start, spec.end, quoted
    between = data[spec.start + len(os.fsencode(spec.name)) : spec.path_start].strip()
    return spec.start, spec.end, b" ".join(filter(None, (os.fsencode(name), between, quoted)))


def _repeated(found: Iterable[Spec], paths: set[str], package_name: Callable[[str], str]) -> tuple[Spec, Spec] | None:
    """An import that binds the same package to the same name as another, and that other."""
    seen: dict[tuple[str, str], Spec] = {}
    for spec in found:
        if spec.path in paths:
            first = seen.setdefault((spec.path, spec.name or package_name(spec.path)), spec)
            if first is not spec:
                return spec, first
    return None


def _has_comment_above(data: bytes, spec: Spec) -> bool:
    end = data.rfind(b"\n", 0, spec.start)
    return end > 0 and data[data.rfind(b"\n", 0, end) + 1 : end].lstrip().startswith((b"//", b"/*"))


def _without(data: bytes, spec: Spec, kept: Spec) -> bytes:
    """Remove an import. A comment after it passes to its twin."""
    alone = re.compile(rb"import\s*\(\s*%b\s*\)" % re.escape(data[spec.start : spec.end])).match(data, spec.declaration)
    if alone:
        spec = spec._replace(end=alone.end(), grouped=False)
    start = spec.start if spec.grouped else spec.declaration
    line_start, line_end = data.rfind(b"\n", 0, start) + 1, data.find(b"\n", spec.end) + 1 or len(data)
    rest = data[spec.end : line_end].strip().removeprefix(b";").strip()
    if data[line_start:start].strip() or (rest and not re.fullmatch(COMMENT, rest)):
        return data[:start] + re.sub(rb"^[ \t]*;?[ \t]*", b"", data[spec.end :], count=1)
    between_blanks = data.endswith((b"\n\n", b"\n\r\n"), 0, line_start) and data[line_end : line_end + 1] in b"\r\n"
    if between_blanks and not spec.grouped:
        line_start = data.rfind(b"\n", 0, line_start - 1) + 1
    kept_end = kept.end + len(data[kept.end : data.find(b"\n", kept.end)].rstrip())
    passed = b" " + rest if rest and rest not in data[kept.end : kept_end] else b""
    data = spliced(data, [(kept_end, kept_end, passed), (line_start, line_end, b"")])
    keyword = spec.declaration + (len(passed) if kept_end < spec.declaration else 0)
    return spliced(data, [_tidied(data, keyword)]) if spec.grouped else data


def _tidied(data: bytes, keyword: int) -> Change:
    """The inside of a declaration's parentheses, with each run of imports sorted and its comments aligned."""
    start = end = 0
    inside_comments: set[int] = set()
    for token in _TOKEN.finditer(data, keyword):
        if token[0] == b"(":
            start = token.end()
        elif token[0] == b")":
            end = token.start()
            break
        elif start and token[0].startswith(b"/*") and b"\n" in token[0]:
            first = data.count(b"\n", start, token.start())
            inside_comments.update(range(first, first + token[0].count(b"\n") + 1))
    body = data[start:end]
    ending = b"\r\n" if b"\r\n" in data[: end + 3] else b"\n"
    if not body.strip():
        return start, end, b""
    if not re.search(rb"//|/\*", body):
        body = b"\n%b\n" % re.sub(rb";(?![ \t\r]*\n)", b"\n", body).strip()
    opening, *lines = body.split(b"\n")
    if not lines:
        return start, end, body
    closing = lines.pop()
    rows = [(line, number not in inside_comments) for number, line in enumerate(lines, 1)]
    return start, end, ending.join([opening.removesuffix(b"\r"), *_tidy_lines(rows), closing])


def _tidy_lines(rows: list[tuple[bytes, bool]]) -> list[bytes]:
    tidy: list[bytes] = []
    matched = [(line, is_code, _SPEC_LINE.fullmatch(line) if is_code else None) for line, is_code in rows]
    # gofmt does not indent the comments of a declaration that has nothing else.
    outdent = b"\t" if all(line.strip()[:2] in (b"", b"//") for line, _ in rows) else b""
    for is_run, group in groupby(matched, lambda row: row[2] is not None):
        if is_run:
            tidy += _sorted_run([match for _, _, match in group if match])
            continue
        for line, is_code, _ in group:
            if line.strip() or not is_code:
                tidy.append(line.removesuffix(b"\r").removeprefix(outdent))
            elif tidy and tidy[-1]:
                tidy.append(b"")
    return tidy[:-1] if tidy and not tidy[-1] else tidy


def _sorted_run(run: list[re.Match[bytes]]) -> Iterator[bytes]:
    run.sort(key=lambda match: (match["path"][1:-1], match["name"] or b"", match["comment"]))
    for commented, group in groupby(run, lambda match: bool(match["comment"])):
        rows = [(_code_of(match), match["comment"]) for match in group]
        column = max(width(code) for code, _ in rows) + 1
        for code, comment in rows:
            yield b"\t%b%b%b" % (code, b" " * (column - width(code)), comment) if commented else b"\t" + code


def _code_of(match: re.Match[bytes]) -> bytes:
    return b" ".join(filter(None, ((match["lead"] or b"").rstrip(), match["name"], b'"%b"' % match["path"][1:-1])))
