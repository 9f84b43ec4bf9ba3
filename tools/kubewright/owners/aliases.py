"""Reads OWNERS_ALIASES."""

from __future__ import annotations

import re
from typing import NamedTuple

from kubewright.owners.names import ALIASES, normal, quoted
from kubewright.owners.ownersfile import Entry, document, is_blank
from kubewright.repo import yamlfile
from kubewright.repo.findings import Finding
from kubewright.repo.yamlfile import Mapping, Node, Scalar, Sequence, YamlError


class Alias(NamedTuple):
    line: int
    members: tuple[Entry, ...] = ()
    fault: str = ""
    """Why the alias grants nothing."""


class Aliases(NamedTuple):
    groups: dict[str, Alias]
    findings: tuple[Finding, ...] = ()
    broken: Finding | None = None
    """Why the file cannot be read. `groups` then holds whatever looks like an alias in it, without members."""
    opaque: bool = False
    """Not even the names can be made out, so any name may be an alias."""

    def get(self, name: str) -> Alias | None:
        return _UNREADABLE if self.opaque else self.groups.get(name)


_UNREADABLE = Alias(0, fault=f"{ALIASES} cannot be read")


def parse(data: bytes) -> Aliases:
    """An OWNERS_ALIASES file. Whatever it holds, this does not raise."""
    try:
        table, findings = _table(document(data, ALIASES))
    except YamlError as error:
        return refused(error, data if len(data) <= yamlfile.MAX_BYTES and b"\0" not in data else None)
    groups: dict[str, Alias] = {}
    for key, value in table:
        name = normal(key.text)
        if name in groups:
            groups[name] = Alias(key.line, fault=f"the alias {quoted(name)} is defined twice; join the two")
        elif (items := members_of(value)) is None:
            fault = f"the alias {quoted(name)} is not a list of logins; put each on a line of its own, after `- `"
            groups[name] = Alias(key.line, fault=fault)
        else:
            groups[name] = Alias(key.line, tuple(Entry(normal(item.text), item.line) for item in items))
    return Aliases(groups, tuple(findings))


def refused(error: YamlError, data: bytes | None) -> Aliases:
    """An alias must never pass for a login, which a stranger could register, so its name outlives a broken file."""
    finding = Finding(ALIASES, error.line, error.problem)
    text = (data or b"").decode(errors="replace")
    outside_items = re.sub(r"""(?m)#.*|^[ \t]*-[ \t]+[\w@"'-]+[ \t]*(?:#.*)?\r?$""", "", text)
    names = re.findall(r"[a-z0-9][a-z0-9_-]*", outside_items.lower())
    return Aliases(dict.fromkeys(names, _UNREADABLE), (finding,), finding, opaque=data is None)


def members_of(node: Node) -> list[Scalar] | None:
    """The logins of an alias, written as a list or as `{one, other}`. None if it is neither."""
    if isinstance(node, Mapping):
        bare = all(isinstance(value, Scalar) and value.is_null for _, value in node.pairs)
        return [key for key, _ in node.pairs] if bare else None
    if isinstance(node, Sequence):
        scalars = [item for item in node.items if isinstance(item, Scalar)]
        return [item for item in scalars if not is_blank(item)] if len(scalars) == len(node.items) else None
    return [] if node.is_null else None


def _table(root: Node | None) -> tuple[list[tuple[Scalar, Node]], list[Finding]]:
    if root is not None and not isinstance(root, Mapping):
        raise YamlError(ALIASES, root.line, "the file must hold keys with values; start it with `aliases:`")
    table: list[tuple[Scalar, Node]] | None = None
    findings = []
    for key, value in root.pairs if root else ():
        if key.text.lower() != "aliases":
            problem = f'{quoted(key.text)} is not a key; aliases belong indented under "aliases"'
            # A list or a table here is an alias that slipped out of place, whose name would be read as a login.
            if not isinstance(value, Scalar):
                raise YamlError(ALIASES, key.line, problem)
            findings.append(Finding(ALIASES, key.line, problem, warning=True))
        elif table is not None:
            raise YamlError(ALIASES, key.line, '"aliases" is given twice; join the two')
        elif isinstance(value, Mapping):
            table = value.pairs
        elif members_of(value) == []:
            table = []
        else:
            raise YamlError(ALIASES, value.line, '"aliases" must hold names with lists; write `name:` lines')
    return table or [], findings
