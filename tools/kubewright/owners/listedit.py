"""Adds a name to a list in a YAML text, or takes one out, and leaves every other byte alone.

Removing undoes adding, so each way of listing nobody has its own way of listing somebody: a missing key becomes a
key with `- name` below it, `key: []` becomes `key: [name]`, and a bare `key:` becomes `key: [ name ]`.

ruamel.yaml cannot do this job: it prints the whole document again, which loses CRLF, trailing spaces and uneven
indentation, and it refuses `- @login`.
"""

from __future__ import annotations

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Set
from itertools import takewhile
from operator import itemgetter

from kubewright.owners.names import normal
from kubewright.repo import yamlfile
from kubewright.repo.yamlfile import Mapping, Node, Scalar, Sequence, YamlError

Keys = tuple[str, ...]
"""The way to a list, such as ("filters", ".*", "approvers")."""

Listed = tuple[Keys, str]
Change = tuple[int, int, str]

Step = tuple[Mapping, Scalar, Node]
"""A key on that way, between the mapping that holds it and its value."""

_LINE_END = re.compile(r"\r\n|\r|\n|\Z")
_BARE = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w-]*", re.IGNORECASE)
_DASH = re.compile(r" *- +")
_COMMA = re.compile(r"[ \t]*,[ \t]*")
_REST_OF_LINE = re.compile(r"[ \t]*+,?[ \t]*+(?:[#\r\n]|\Z)")


class Document:
    """A YAML text as it is edited."""

    def __init__(self, text: str, path: str) -> None:
        self.path = path
        first_end = _LINE_END.search(text)
        self._newline = (first_end and first_end[0]) or "\n"
        self._load(text)
        # Taken now, since a removal may take the only list that shows it.
        self._list_indent = self._usual_indent()

    def names(self) -> set[Listed]:
        """Every name in every list, in its normal spelling."""
        return {(keys, normal(item.text)) for keys, node in _lists(self._root, ()) for item in _items(node)}

    def add(self, wanted: Iterable[Listed]) -> None:
        """Put names in lists, making the keys that are missing."""
        self._in_rounds(wanted, self._additions)

    def remove(self, unwanted: Set[Listed]) -> None:
        """Take names, in their normal spelling, out of lists."""
        # Whole lines go at once. A list's last item needs more care.
        spans: set[tuple[int, int]] = set()
        for keys, node in _lists(self._root, ()):
            if isinstance(node, Sequence) and not node.flow:
                going = [item for item in _items(node) if (keys, normal(item.text)) in unwanted]
                spans.update(self._lines(item.start, item.end) for item in going[len(going) == len(node.items) :])
        self._apply([(*span, "") for span in spans])
        self._in_rounds(sorted(unwanted & self.names()), self._removals)

    def refusal(self, line: int) -> YamlError:
        problem = "this is written in a way that cannot be edited safely, such as a shared anchor; edit it by hand"
        return YamlError(self.path, line, problem)

    def _load(self, text: str) -> None:
        self.text, self._root = text, yamlfile.parse(text, self.path, bare_at=True)
        self._steps = dict(_steps(self._root, ()))

    def _apply(self, changes: list[Change]) -> None:
        """Changes at one position are made in their order, and twins, which come of a shared anchor, once."""
        parts, position = [], 0
        for start, end, replacement in sorted(dict.fromkeys(changes), key=itemgetter(0)):
            parts += [self.text[position:start], replacement]
            position = end
        try:
            if changes:
                self._load("".join([*parts, self.text[position:]]))
        except YamlError as error:
            raise self.refusal(error.line) from None

    def _in_rounds(self, listed: Iterable[Listed], step: Callable[[Keys, list[str]], list[Change]]) -> None:
        """Take each list's steps until it has none, parsing the text again after each round."""
        lists: dict[Keys, list[str]] = {}
        for keys, name in listed:
            lists.setdefault(keys, []).append(name)
        while lists:
            # Aliases stand apart, but the lists of an OWNERS file may share keys that come or go.
            turn = [keys for keys in lists if keys[0] == "aliases"] or [next(iter(lists))]
            steps = {keys: step(keys, lists[keys]) for keys in turn}
            self._apply([change for changes in steps.values() for change in changes])
            lists = {keys: names for keys, names in lists.items() if steps.get(keys) != []}

    def _additions(self, keys: Keys, names: list[str]) -> list[Change]:
        """Uses up the names that it has dealt with: the first of a new list, or all."""
        trail = self._trail(keys)
        if not names:
            return []
        if len(trail) < len(keys):
            return [self._add_keys(trail, keys[len(trail) :], names.pop(0))]
        _, key, node = trail[-1]
        if isinstance(node, Scalar):
            return [self._add_first(trail, names.pop(0))]
        items = _items(node)
        spellings = {normal(item.text): "" for item in items}
        for name in names:
            spellings.setdefault(normal(name), name)
        names.clear()
        if not (new := [*filter(None, spellings.values())]):
            return []
        if node.flow:
            position = items[-1].end if items else node.end - 1
            return [(position, position, ", ".join([""] * bool(items) + [*map(_spelled, new)]))]
        if not items or not (dash := _DASH.match(self.text, self._line_start(items[-1].start))):
            raise self.refusal(key.line)
        return [self._add_lines(position, [dash[0] + _spelled(name)]) for position, name in _places(new, key, items)]

    def _removals(self, keys: Keys, names: list[str]) -> list[Change]:
        """The removal of the items that are among the names. Neighbours share a comma or a line, so they take turns."""
        if len(trail := self._trail(keys)) < len(keys) or isinstance(node := trail[-1][2], Scalar):
            return []
        items, unwanted, places = _items(node), {*names}, list[int]()
        for place, item in enumerate(items):
            if normal(item.text) in unwanted and places[-1:] != [place - 1]:
                places.append(place)
        if not places or len(items) > 1:
            return [(*self._span(node, items, place), "") for place in places]
        (item,) = items
        if not node.flow:
            return [(*self._lines(self._first_to_go(trail, item).start, item.end), "")]
        if self.text[node.start - 2 : item.start] == ": [ " and self.text[item.end : node.end] == " ]":
            return [(node.start - 1, node.end, "")]
        return [(*self._span(node, items, 0), "")]

    def _trail(self, keys: Keys) -> list[Step]:
        """The way to a list, as far as it exists."""
        ways = takewhile(self._steps.__contains__, (keys[: depth + 1] for depth in range(len(keys))))
        return [self._steps[way] for way in ways]

    def _add_keys(self, trail: list[Step], missing: Keys, name: str) -> Change:
        holder = trail[-1][2] if trail else self._root
        if isinstance(holder, Mapping) and not holder.flow:
            column = self._column(holder.pairs[-1][0])
            position = self._past_comments(_content_end(holder), column)
        elif holder is None:
            column, position = 0, len(self.text.removesuffix("\n").removesuffix("\r"))
        elif isinstance(holder, Scalar) and not holder.text:
            column, position = self._column(trail[-1][1]) + 2, holder.end
        else:
            raise self.refusal(holder.line)
        lines = [f"{' ' * (column + 2 * depth)}{_spelled(key)}:" for depth, key in enumerate(missing)]
        lines.append(f"{' ' * (column + 2 * (len(missing) - 1) + self._list_indent)}- {_spelled(name)}")
        return self._add_lines(position, lines) if self.text else (0, 0, self._newline.join([*lines, ""]))

    def _past_comments(self, position: int, column: int) -> int:
        """Comments indented beyond a column belong to the list above them, so a new key goes below."""
        comments = re.compile(rf"(?:(?:\r\n?|\n) {{{column + 1},}}#[^\r\n]*)+")
        found = comments.match(self.text, self._line_end(position))
        return found.end() if found else position

    def _add_first(self, trail: list[Step], name: str) -> Change:
        holder, key, node = trail[-1]
        if not (isinstance(node, Scalar) and node.is_null):
            raise self.refusal(node.line)
        if node.text or holder.flow:
            return node.start, node.end, f"[{_spelled(name)}]"
        if self._goes_with_items(trail, key):
            return node.end, node.end, f" [ {_spelled(name)} ]"
        return self._add_lines(node.end, [f"{' ' * (self._column(key) + self._list_indent)}- {_spelled(name)}"])

    def _first_to_go(self, trail: list[Step], item: Scalar) -> Scalar:
        """A list's only item, or the outermost key that stands for nothing else."""
        first = item
        for holder, key, _ in reversed(trail):
            if not self._goes_with_items(trail, key) or first.line != key.line + 1:
                break
            first = key
            if len(holder.pairs) > 1:
                break
        return first

    def _goes_with_items(self, trail: list[Step], key: Scalar) -> bool:
        # Without its key, an alias's name would be read as a login wherever it is used.
        is_alias = trail[0][1].text.lower() == "aliases"
        return not is_alias and self.text[key.end : self._line_end(key.end)] == ":"

    def _usual_indent(self) -> int:
        """How far the file's first list is indented from its key."""
        for keys, node in _lists(self._root, ()):
            if isinstance(node, Sequence) and not node.flow and _items(node) and (trail := self._trail(keys)):
                return max(self._indent(trail[-1][1], _items(node)[0]), 0)
        return 2

    def _indent(self, key: Scalar, item: Scalar) -> int:
        before = self.text[self._line_start(item.start) : item.start]
        return len(before) - len(before.lstrip(" ")) - self._column(key)

    def _span(self, node: Mapping | Sequence, items: list[Scalar], place: int) -> tuple[int, int]:
        """An item with its whole line or, if it shares one between brackets, with its comma."""
        item = items[place]
        gap = self.text[items[place - 1].end if place else node.start : item.start]
        _, line_end, indent = gap.rpartition(self._newline[-1])
        if not node.flow or (line_end and not indent.strip() and _REST_OF_LINE.match(self.text, item.end)):
            return self._lines(item.start, item.end)
        if place and gap.strip(" \t") == ",":
            return items[place - 1].end, item.end
        comma = _COMMA.match(self.text, item.end)
        return item.start, comma.end() if comma else item.end

    def _add_lines(self, position: int, lines: list[str]) -> Change:
        end = self._line_end(position)
        return end, end, "".join(self._newline + line for line in lines)

    def _lines(self, start: int, end: int) -> tuple[int, int]:
        """The whole lines around a span. As in `_add_lines`, each goes with the line end before it."""
        start, end = self._line_start(start), self._line_end(end)
        if start:
            return start - (2 if self.text.endswith("\r\n", 0, start) else 1), end
        return 0, end + len(self._newline)

    def _column(self, key: Scalar) -> int:
        return key.start - self._line_start(key.start)

    def _line_start(self, position: int) -> int:
        return self.text.rfind(self._newline[-1], 0, position) + 1

    def _line_end(self, position: int) -> int:
        found = _LINE_END.search(self.text, position)
        return found.start() if found else len(self.text)


def _key(key: Scalar, above: Keys) -> str:
    return key.text if above == ("filters",) else normal(key.text)


def _steps(node: Node | None, keys: Keys) -> Iterator[tuple[Keys, Step]]:
    """Every key below a node, by the way to it. Of a repeated key only the last counts."""
    if isinstance(node, Mapping):
        for name, (key, value) in {_key(pair[0], keys): pair for pair in node.pairs}.items():
            yield (*keys, name), (node, key, value)
            yield from _steps(value, (*keys, name))


def _places(names: list[str], key: Scalar, items: list[Scalar]) -> list[tuple[int, str]]:
    """The position whose line each name follows: a sorted list stays sorted, unless comments divide it."""
    present = [normal(item.text) for item in items]
    if len(present) < 2 or present != sorted(present) or items[-1].line - key.line != len(items):
        return [(items[-1].end, name) for name in names]
    ends = [key.end, *(item.end for item in items)]
    return [(ends[bisect_left(present, normal(name))], name) for name in sorted(names, key=normal)]


def _lists(node: Node | None, keys: Keys) -> Iterator[tuple[Keys, Node]]:
    if isinstance(node, Sequence) or (isinstance(node, Mapping) and len(keys) == 2 and keys[0] == "aliases"):
        yield keys, node
    elif isinstance(node, Mapping):
        for key, value in node.pairs:
            yield from _lists(value, (*keys, _key(key, keys)))


def _items(node: Node) -> list[Scalar]:
    if isinstance(node, Mapping):
        return [key for key, _ in node.pairs]
    return [item for item in node.items if isinstance(item, Scalar)] if isinstance(node, Sequence) else []


def _content_end(node: Node) -> int:
    """Where a node's last value ends. The parser's own end of a block lies after the comments that follow it."""
    if isinstance(node, Scalar) or node.flow:
        return node.end
    if isinstance(node, Sequence):
        return _content_end(node.items[-1])
    return max(node.pairs[-1][0].end, _content_end(node.pairs[-1][1]))


def _spelled(name: str) -> str:
    """In quotes wherever another YAML reader might see a number or a boolean."""
    return name if _BARE.fullmatch(name) else json.dumps(name, ensure_ascii=False)
