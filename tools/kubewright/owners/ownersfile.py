"""Reads one OWNERS file, or a Markdown file's front matter, and notes what is wrong in it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from kubewright.owners.names import APPROVERS, LABELS, ROLES, normal, quoted
from kubewright.repo import patterns, yamlfile
from kubewright.repo.findings import Finding
from kubewright.repo.yamlfile import Mapping, Node, Scalar, Sequence, YamlError

MAX_FILTERS = 200
MAX_FINDINGS = 100

_LIST_KEYS = (*ROLES, "emeritus_approvers", "emeritus_reviewers")
_TOP_KEYS = (*_LIST_KEYS, "options", "filters")
_OPTIONS = ("no_parent_owners", "auto_approve_unowned_subfolders")
# After a mistake in one of these, nobody can say who was meant to approve.
_DECISIVE = (APPROVERS, "options", "filters", "no_parent_owners")

_FRONT_MATTER = re.compile(rb"(?:\xef\xbb\xbf)?---[ \t]*\r?\n.*?(?=^---[ \t]*\r?$)", re.DOTALL | re.MULTILINE)
_OWNERS_KEY = re.compile(rf"^(?:{'|'.join(ROLES)})[ \t]*:".encode(), re.MULTILINE | re.IGNORECASE)
_SLIPS = (
    (re.compile(rb"(?m)^<{7} "), "a merge conflict starts here; resolve it"),
    (
        re.compile(rb"(?m)^ *+(?:-|[\w-]++:)?(?:\xc2\xa0)++ *+[^\s#]"),
        "this line has a no-break space, as text copied from a web page does; replace it with an ordinary space",
    ),
)


class Entry(NamedTuple):
    """An item of a list: a login or an alias in its normal spelling, or a label."""

    name: str
    line: int


class Rule(NamedTuple):
    """The lists at the top of a file, or those under one filter."""

    pattern: str | None
    """None for every path."""
    line: int
    lists: dict[str, tuple[Entry, ...]]
    filtered: bool = False
    """Written under `filters`."""


class OwnersFile(NamedTuple):
    path: str
    rules: tuple[Rule, ...] = ()
    no_parent_owners: bool = False
    auto_approve_unowned_subfolders: bool = False
    findings: tuple[Finding, ...] = ()
    broken: Finding | None = None
    """The finding that keeps the file from being used."""
    disabled: tuple[Rule, ...] = ()
    """The filters that a top-level list switches off. They grant nothing until it goes."""

    @property
    def is_selective(self) -> bool:
        """Whether a file's name can make a difference."""
        return len(self.rules) > 1 or bool(self.rules and self.rules[0].pattern)


def parse(data: bytes, path: str) -> OwnersFile:
    """An OWNERS file. Whatever it holds, this does not raise."""
    reader = _Reader(path)
    try:
        return reader.file(document(data, path))
    except YamlError as error:
        return refused(error, reader.findings)


def parse_front_matter(data: bytes, path: str) -> OwnersFile | None:
    """The owners that a Markdown file names for itself, if it names any."""
    header = _FRONT_MATTER.match(data)
    if not header or not _OWNERS_KEY.search(header[0]):
        return None
    try:
        node = document(header[0], path)
        if isinstance(node, Mapping):
            node = node._replace(pairs=[pair for pair in node.pairs if pair[0].text.lower() in (*ROLES, "options")])
        return _Reader(path).file(node)
    except YamlError as error:
        return refused(error, [])


def document(data: bytes, path: str) -> Node | None:
    """A file's YAML, unless it holds a slip that YAML would misread or blame on something else."""
    for slip, problem in _SLIPS:
        if found := slip.search(data):
            raise YamlError(path, data.count(b"\n", 0, found.start()) + 1, problem)
    return yamlfile.parse(data, path, bare_at=True)


def refused(error: YamlError, earlier: list[Finding]) -> OwnersFile:
    finding = Finding(error.path, error.line, error.problem)
    return OwnersFile(error.path, findings=(*earlier, finding), broken=finding)


def is_blank(node: Node) -> bool:
    """Whether a list's item is only a dash. `null` is somebody's login."""
    return isinstance(node, Scalar) and node.text.strip() in ("", "~")


class _Reader:
    def __init__(self, path: str) -> None:
        self._path = path
        self.findings: list[Finding] = []
        self._broken: Finding | None = None

    def file(self, root: Node | None) -> OwnersFile:
        keys = self._keys(root, _TOP_KEYS, "the file")
        options = self._keys(keys.get("options"), _OPTIONS, '"options"')
        flags = [self._flag(name, options.get(name)) for name in _OPTIONS]
        top = Rule(None, 1, self._lists(keys))
        filters = tuple(self._filters(keys.get("filters")))
        rules, disabled = ((top,), filters) if top.lists else (filters, ())
        if disabled:
            self._note_disabled(disabled, top)
        if self._broken:
            return OwnersFile(self._path, findings=tuple(self.findings), broken=self._broken)
        return OwnersFile(self._path, rules, flags[0], flags[1], tuple(self.findings), disabled=disabled)

    def _note(self, line: int, message: str, *, breaks: bool = False, fails: bool = False) -> None:
        if len(self.findings) == MAX_FINDINGS:
            raise YamlError(self._path, line, f"the file has more than {MAX_FINDINGS} problems; mend these first")
        self.findings.append(Finding(self._path, line, message, warning=not (breaks or fails)))
        if breaks and not self._broken:
            self._broken = self.findings[-1]

    def _pairs(self, node: Node | None, what: str) -> list[tuple[Scalar, Node]]:
        if isinstance(node, Mapping):
            return node.pairs
        if node and not _is_empty(node):
            self._note(node.line, f"{what} must hold keys with values; write `key:` lines", breaks=True)
        return []

    def _keys(self, node: Node | None, known: tuple[str, ...], what: str) -> dict[str, Node]:
        values: dict[str, Node] = {}
        for key, value in self._pairs(node, what):
            name = key.text.lower()  # Go's decoder ignores the case of keys.
            if name in values:
                self._note(key.line, f'"{name}" is given twice; join the two', breaks=name in _DECISIVE)
            if name in known:
                values[name] = value
            elif not name.startswith("emeritus_"):
                self._note_unknown(key, known)
        return values

    def _note_unknown(self, key: Scalar, known: tuple[str, ...]) -> None:
        from difflib import get_close_matches

        name = key.text.lower()[:80]
        meant = next(iter(get_close_matches(name, (*_TOP_KEYS, *_OPTIONS), n=1, cutoff=0.75)), None)
        if name == "assignees":
            problem = 'is an old key that grants nothing; rename it to "approvers"'
        elif meant in known:
            problem = f'is not a key; did you mean "{meant}"?'
        elif meant:
            home = 'under "options"' if meant in _OPTIONS else "at the top of the file"
            problem = f'is not a key here; "{meant}" belongs {home}'
        else:
            problem = f"is not a key and grants nothing; the keys here are {', '.join(known)}"
        self._note(key.line, f"{quoted(key.text)} {problem}", breaks=meant in _DECISIVE)

    def _flag(self, name: str, node: Node | None) -> bool:
        if isinstance(node, Scalar) and node.flag is not None:
            return node.flag
        if node and not _is_empty(node):
            self._note(node.line, f'"{name}" is neither true nor false; write one of them, unquoted', breaks=True)
        elif node:
            self._note(node.line, f'"{name}" has no value, so it is off; write true or false')
        return False

    def _lists(self, keys: dict[str, Node]) -> dict[str, tuple[Entry, ...]]:
        lists = {role: tuple(self._entries(role, keys[role])) for role in ROLES if role in keys}
        return {role: entries for role, entries in lists.items() if entries}

    def _entries(self, role: str, node: Node) -> Iterator[Entry]:
        if not isinstance(node, Sequence):
            if not _is_empty(node):
                message = f'"{role}" is not a list; put each name on a line of its own, after `- `'
                self._note(node.line, message, breaks=role == APPROVERS)
            return
        seen = set()
        for item in node.items:
            if not isinstance(item, Scalar):
                self._note(item.line, f'this item of "{role}" is not a name; write `- name`', breaks=role == APPROVERS)
            elif not is_blank(item):
                name = item.text.strip() if role == LABELS else normal(item.text)
                if name not in seen:
                    seen.add(name)
                    yield Entry(name, item.line)

    def _filters(self, node: Node | None) -> Iterator[Rule]:
        rules: dict[str, Rule] = {}
        instructions = 0
        for count, (key, value) in enumerate(self._pairs(node, '"filters"')):
            if count == MAX_FILTERS:
                raise YamlError(self._path, key.line, f"there are more than {MAX_FILTERS} filters; split the file")
            name = f"the filter {quoted(key.text)}"
            lists = self._lists(self._keys(value, _LIST_KEYS, name))
            if earlier := rules.get(key.text):
                decisive = APPROVERS in lists or APPROVERS in earlier.lists
                self._note(key.line, f"{name} is given twice; join the two", breaks=decisive)
            pattern = None if key.text == ".*" else key.text
            try:
                instructions += patterns.compiled(pattern).programsize if pattern else 0
            except patterns.PatternError as error:
                message = f"{name} is not a Go regular expression that can be used: {error}; mend the pattern"
                self._note(key.line, message, breaks=APPROVERS in lists)
                continue
            if instructions > patterns.MAX_INSTRUCTIONS:
                raise YamlError(self._path, key.line, "the filters are too costly to match; use fewer repetitions")
            rules[key.text] = Rule(pattern, key.line, lists, filtered=True)
        return iter(rules.values())

    def _note_disabled(self, filters: tuple[Rule, ...], top: Rule) -> None:
        role, entries = next(iter(top.lists.items()))
        message = f'the top-level "{role}" on line {entries[0].line} disables every filter; move it under a filter ".*"'
        loses_approvers = any(APPROVERS in rule.lists for rule in filters)
        # With no approver of its own left, the directory would fall to its parents even under no_parent_owners.
        breaks = loses_approvers and APPROVERS not in top.lists
        self._note(filters[0].line, message, breaks=breaks, fails=loses_approvers)


def _is_empty(node: Node) -> bool:
    if isinstance(node, Scalar):
        return node.is_null
    return not (node.items if isinstance(node, Sequence) else node.pairs)
