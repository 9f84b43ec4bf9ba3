"""Adds a name to a list in a YAML text, or takes one out, and leaves every other byte alone.

Removing undoes adding, so each way of listing nobody has its own way of listing somebody: a missing key becomes a
key with `- name` below it, `key: []` becomes `key: [name]`, and a bare `key:` becomes `key: [ name ]`.

ruamel.yaml cannot do this job: it prints the whole document again, which loses CRLF, trailing spaces and uneven
indentation, and it refuses `- @login`.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Set

from kubewright.owners.names import normal
from kubewright.repo import yamlfile
from kubewright.repo.yamlfile import Mapping, Node, Scalar, Sequence, YamlError

Keys = tuple[str, ...]
"""The way to a list, such as ("filters", ".*", "approvers")."""

Step = tuple[Mapping, Scalar, Node]
"""A key on that way, between the mapping that holds it and its value."""

_LINE_END = re.compile(r"\r\n|\r|\n|\Z")
_BARE = re.compile(r"(?!(?:y|n|yes|no|on|off|true|false|null)$)[a-z][\w-]*", re.IGNORECASE)
_DASH = re.compile(r" *- +")


class Document:
    """A YAML text as it is edited."""

    def __init__(self, text: str, path: str) -> None:
        self.path = path
        first_end = _LINE_END.search(text)
        self._newline = (first_end and first_end[0]) or "\n"
        self._load(text)
        # Taken now, since a removal may take the only list that shows it.
        self._list_indent = self._usual_indent()

    def names(self) -> set[tuple[Keys, str]]:
        """Every name in every list, in its normal spelling."""
        return {(keys, normal(item.text)) for keys, node in _lists(self._root, ()) for item in _items(node)}

    def add(self, keys: Keys, name: str) -> None:
        """Put a name in a list, making the keys that are missing."""
        trail = self._trail(keys)
        if len(trail) < len(keys):
            self._add_keys(trail, keys[len(trail) :], name)
            return
        _, key, node = trail[-1]
        items = _items(node)
        if any(normal(item.text) == normal(name) for item in items):
            return
        if isinstance(node, Scalar):
            self._add_first(trail, name)
        elif node.flow:
            position = items[-1].end if items else node.end - 1
            self._splice(position, position, f"{', ' if items else ''}{_spelled(name)}")
        elif items and (dash := _DASH.match(self.text, self._line_start(items[-1].start))):
            self._add_lines(self._place_for(name, key, items), [dash[0] + _spelled(name)])
        else:
            raise self.refusal(key.line)

    def remove(self, unwanted: Set[tuple[Keys, str]]) -> None:
        """Take names, in their normal spelling, out of lists."""
        # Whole lines go in one pass, which saves parsing the text again for each. A list's last item needs more care.
        spans: set[tuple[int, int]] = set()
        for keys, node in _lists(self._root, ()):
            if isinstance(node, Sequence) and not node.flow:
                going = [item for item in _items(node) if (keys, normal(item.text)) in unwanted]
                spans.update(self._lines(item.start, item.end) for item in going[len(going) == len(node.items) :])
        bounds = [0, *(position for span in sorted(spans) for position in span), len(self.text)]
        if spans:
            self._splice(
                0,
                len(self.text),
                "".join(self.text[slice(*kept)] for kept in zip(bounds[::2], bounds[1::2], strict=True)),
            )
        for keys, name in sorted(unwanted & self.names()):
            self._remove(keys, name)

    def _remove(self, keys: Keys, name: str) -> None:
        while len(trail := self._trail(keys)) == len(keys):
            node = trail[-1][2]
            items = _items(node)
            place = next((place for place, item in enumerate(items) if normal(item.text) == name), None)
            if place is None or isinstance(node, Scalar):
                return
            item = items[place]
            if not node.flow:
                first = self._first_to_go(trail, item) if len(items) == 1 else item
                self._splice(*self._lines(first.start, item.end), "")
            elif self.text[node.start - 2 : item.start] == ": [ " and self.text[item.end : node.end] == " ]":
                self._splice(node.start - 1, node.end, "")
            else:
                self._remove_from_flow(items, place)

    def refusal(self, line: int) -> YamlError:
        problem = "this is written in a way that cannot be edited safely, such as a shared anchor; edit it by hand"
        return YamlError(self.path, line, problem)

    def _load(self, text: str) -> None:
        self.text, self._root = text, yamlfile.parse(text, self.path, bare_at=True)

    def _splice(self, start: int, end: int, replacement: str) -> None:
        try:
            self._load(self.text[:start] + replacement + self.text[end:])
        except YamlError as error:
            raise self.refusal(error.line) from None

    def _trail(self, keys: Keys) -> list[Step]:
        """The way to a list, as far as it exists."""
        trail: list[Step] = []
        node = self._root
        for depth, wanted in enumerate(keys):
            if not isinstance(node, Mapping):
                break
            pairs = [pair for pair in node.pairs if _key(pair[0], keys[:depth]) == wanted]
            if not pairs:
                break
            trail.append((node, *pairs[-1]))
            node = pairs[-1][1]
        return trail

    def _add_keys(self, trail: list[Step], missing: Keys, name: str) -> None:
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
        if self.text:
            self._add_lines(position, lines)
        else:
            self._splice(0, 0, self._newline.join([*lines, ""]))

    def _past_comments(self, position: int, column: int) -> int:
        """Comments indented beyond a column belong to the list above them, so a new key goes below."""
        comments = re.compile(rf"(?:(?:\r\n?|\n) {{{column + 1},}}#[^\r\n]*)+")
        found = comments.match(self.text, self._line_end(position))
        return found.end() if found else position

    def _add_first(self, trail: list[Step], name: str) -> None:
        holder, key, node = trail[-1]
        if not (isinstance(node, Scalar) and node.is_null):
            raise self.refusal(node.line)
        if node.text or holder.flow:
            self._splice(node.start, node.end, f"[{_spelled(name)}]")
        elif self._goes_with_items(trail, key):
            self._splice(node.end, node.end, f" [ {_spelled(name)} ]")
        else:
            self._add_lines(node.end, [f"{' ' * (self._column(key) + self._list_indent)}- {_spelled(name)}"])

    def _place_for(self, name: str, key: Scalar, items: list[Scalar]) -> int:
        """The position whose line the name follows: a sorted list stays sorted, unless comments divide it."""
        names = [normal(item.text) for item in items]
        if len(names) < 2 or names != sorted(names) or items[-1].line - key.line != len(items):
            return items[-1].end
        return [key, *items][sum(other < normal(name) for other in names)].end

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

    def _remove_from_flow(self, items: list[Scalar], place: int) -> None:
        item = items[place]
        before = self.text[self._line_start(item.start) : item.start]
        after = self.text[item.end : self._line_end(item.end)]
        comma = re.compile(r"[ \t]*,[ \t]*|").match(self.text, item.end)
        if not before.strip() and re.fullmatch(r"\s*,?\s*(#.*)?", after):
            self._splice(*self._lines(item.start, item.end), "")
        elif place and self.text[items[place - 1].end : item.start].strip(" \t") == ",":
            self._splice(items[place - 1].end, item.end, "")
        else:
            self._splice(item.start, comma.end() if comma else item.end, "")

    def _add_lines(self, position: int, lines: list[str]) -> None:
        end = self._line_end(position)
        self._splice(end, end, "".join(self._newline + line for line in lines))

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
