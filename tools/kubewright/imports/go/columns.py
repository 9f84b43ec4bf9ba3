"""Keeps gofmt's columns straight when words in them change their width.

The columns are read off the file as it is: cells that start at one offset on adjacent lines belong together.
"""

from __future__ import annotations

import re
from itertools import groupby, pairwise

from kubewright.imports.go.lexemes import IDENTIFIER, width
from kubewright.repo.splices import Change, spliced

# gofmt aligns the values after keys of up to this size. Past it, alignment depends on the ratios of the sizes.
_SMALL_KEY = 40
# It breaks open a function that is written on one line, once that is longer than this.
_ONE_LINE_FUNCTION = 100

_NAMES = re.compile(rb"\t+%b(?:, %b)* +" % (IDENTIFIER, IDENTIFIER))
_EMBEDDED = re.compile(rb"\t+\*?[\w.\x80-\xff]++(?:\[.*?\])?(?= +/)")
_KEYWORD = re.compile(rb"\t*(?:return|if|for|go|defer|case|switch|var|const|type|func|goto|\})[ (]")
_PUNCTUATION = re.compile(rb'[(\[{]|[)\]}]|: +| +(?:= |"+(?= +#|\r?$))')


def realigned(data: bytes, mask: bytes, changes: list[Change]) -> bytes | None:
    """The data with changes made within lines. None where gofmt might lay the lines out in another way."""
    lines, masks = data.split(b"\n"), _Masks(mask)
    by_line: dict[int, list[Change]] = {}
    number = line_start = 0
    for start, end, text in sorted(changes):
        number += data.count(b"\n", line_start, start)
        line_start = data.rfind(b"\n", 0, start) + 1
        by_line.setdefault(number, []).append((start - line_start, end - line_start, text))
    done: set[int] = set()
    result = lines[:]
    for number, edits in by_line.items():
        if _may_break_open(masks.lines[number], edits):
            return None
        cuts = masks.cuts(number)
        if not cuts or edits[0][0] > cuts[-1]:
            if number not in done:
                result[number] = spliced(lines[number], edits)
        elif number not in done:
            block = masks.block(number)
            if _has_long_keys(masks, block, by_line):
                return None
            done.update(block)
            rows = [_Row(lines[each], masks.cuts(each), by_line.get(each, [])) for each in block]
            _align(rows)
            result[block.start : block.stop] = [row.text() for row in rows]
    return b"\n".join(result)


class _Row:
    """A line as cells. `columns` has the offset at which each but the first started, and `gaps` the space before it."""

    def __init__(self, line: bytes, cuts: list[int], edits: list[Change]) -> None:
        bounds = list(zip([0, *cuts], [*cuts, len(line)], strict=True))
        padded = [
            spliced(line[left:right], [(a - left, b - left, text) for a, b, text in edits if left <= a < right])
            for left, right in bounds
        ]
        self.cells = [*(cell.rstrip(b" ") for cell in padded[:-1]), padded[-1]]
        self.gaps = [len(cell) - len(cell.rstrip(b" ")) for cell in padded[:-1]]
        self.columns = [width(line[:cut]) for cut in cuts]
        embedded = _EMBEDDED.match(line) if len(cuts) == 1 else None
        self._embedded_end = width(embedded[0]) if embedded else None

    def skip_column(self, column: int) -> None:
        """An embedded field with a comment has an empty cell where the fields around it have their types."""
        if self._embedded_end is not None and self._embedded_end < column < self.columns[0]:
            self.gaps = [column - self._embedded_end, self.columns[0] - column]
            self.cells.insert(1, b"")
            self.columns.insert(0, column)

    def end_of(self, cell: int) -> int:
        return sum(map(width, self.cells[: cell + 1])) + sum(self.gaps[:cell])

    def text(self) -> bytes:
        return b"".join(cell + b" " * gap for cell, gap in zip(self.cells, [*self.gaps, 0], strict=True))


def _align(rows: list[_Row]) -> None:
    for above, below in (*pairwise(rows), *pairwise(reversed(rows))):
        if above.columns:
            below.skip_column(above.columns[0])
    for column in sorted({column for row in rows for column in row.columns}):
        for has_column, group in groupby(rows, lambda row: column in row.columns):  # noqa: B023
            cells = [(row, row.columns.index(column)) for row in group] if has_column else []
            # A column that is wider than its content was not made by gofmt, and stays.
            if cells and min(row.gaps[cell] for row, cell in cells) == 1:
                target = max(row.end_of(cell) for row, cell in cells) + 1
                for row, cell in cells:
                    row.gaps[cell] = target - row.end_of(cell)


def _indent(line: bytes) -> int:
    return len(line) - len(line.lstrip(b"\t"))


class _Masks:
    """The masked lines of a file."""

    def __init__(self, mask: bytes) -> None:
        self.lines = mask.split(b"\n")
        self._openers: dict[int, bytes] = {}

    def block(self, number: int) -> range:
        """The lines around a line that have its indentation."""
        lines, depth, first, last = self.lines, _indent(self.lines[number]), number, number

        def belongs(other: int) -> bool:
            return 0 <= other < len(lines) and bool(lines[other].strip()) and _indent(lines[other]) == depth

        while belongs(first - 1):
            first -= 1
        while belongs(last + 1):
            last += 1
        return range(first, last + 1)

    def cuts(self, number: int) -> list[int]:
        """Where the cells of a line start, other than the first."""
        line = self.lines[number]
        code = line.rstrip(b"# \r")
        cuts = [line.index(b"#", len(code))] if code.strip() and b"#" in line[len(code) :] else []
        if code.startswith(b"func ") and code.endswith(b"}"):
            return [*_body_start(code), *cuts]
        if _KEYWORD.match(line):
            return cuts
        depth, marks = 0, []
        for match in _PUNCTUATION.finditer(line):
            depth += (match[0] in b"([{") - (match[0] in b")]}")
            if not depth and len(match[0]) > 1:
                marks.append(match)
        if marks and marks[0][0].startswith(b":"):
            return [marks[0].end(), *cuts] if marks[0].end() < len(code) else cuts
        names = _NAMES.match(code)
        if (names or marks) and self._opener(number).endswith((b"struct {", b"var (", b"const (", b"type (")):
            cuts += [names.end()] if names else []
            cuts += [mark.start() + len(mark[0]) - len(mark[0].lstrip()) for mark in marks[:1]]
        return sorted(set(cuts))

    def _opener(self, number: int) -> bytes:
        """The code of the line that a line is indented under."""
        depth, opener = _indent(self.lines[number]), b""
        for other in range(number - 1, -1, -1) if depth else ():
            line = self.lines[other]
            # A sibling's answer saves going up through a long block again for each of its lines.
            if other in self._openers and _indent(line) == depth:
                opener = self._openers[other]
                break
            if _indent(line) < depth and line.strip(b'"# \t\r'):
                opener = line.rstrip(b"# \r")
                break
        self._openers[number] = opener
        return opener


def _body_start(code: bytes) -> list[int]:
    depth = 0
    for position in range(len(code) - 1, 0, -1):
        depth += (code[position] == ord("}")) - (code[position] == ord("{"))
        if not depth:
            return [position] if code[position - 1] == ord(" ") else []
    return []


def _growth(edits: list[Change], before: int) -> int:
    return max(0, sum(len(text) - (end - start) for start, end, text in edits if start < before))


def _may_break_open(mask: bytes, edits: list[Change]) -> bool:
    code = mask.rstrip(b"# \r")
    match = re.search(rb"\bfunc\b.* \{(?: .* )?\}", code)
    if not match or not any(match.start() <= start < match.end() for start, _, _ in edits):
        return False
    return len(re.sub(rb" +", b" ", match[0])) + _growth(edits, match.end()) > _ONE_LINE_FUNCTION


def _has_long_keys(masks: _Masks, block: range, by_line: dict[int, list[Change]]) -> bool:
    """Whether sizes that decide the alignment of a list change, in a list that has an element past the small size."""
    sizes, changing = [], False
    for number in block:
        code = masks.lines[number].rstrip(b"# \r")
        cuts = [cut for cut in masks.cuts(number) if cut < len(code)]
        if code.endswith(b",") or (cuts and code[: cuts[0]].rstrip().endswith(b":")):
            end = len((code[: cuts[0]] if cuts else code).rstrip(b":, "))
            edits = [edit for edit in by_line.get(number, []) if edit[0] < end]
            size = end - _indent(code)
            sizes += [size, size + sum(len(text) - (stop - start) for start, stop, text in edits)]
            changing |= bool(edits)
    # No size is further from a mean of them than from the furthest of the others.
    return changing and len(sizes) > 2 and max(sizes) > _SMALL_KEY and max(sizes) >= 2.5 * min(sizes)
