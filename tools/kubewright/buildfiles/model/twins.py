"""Finds the rule in a BUILD file that stands for a generated one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from kubewright.buildfiles.model.rule import Kind, Rule

# Up to this many rules, comparing with each costs less than indexing them.
_FEW = 12

_Identity = str | tuple[str, ...]


class ClashError(Exception):
    """No single existing rule can be a generated rule's twin, and the generated rule cannot be added beside them."""


class Twins:
    """A file's rules as they stand. Make another once they have changed."""

    __slots__ = ("_aliases", "_indexes", "_kinds", "_rules")

    def __init__(self, rules: Sequence[Rule], kinds: Mapping[str, Kind], aliases: Mapping[str, str]) -> None:
        self._rules, self._kinds, self._aliases = rules, kinds, aliases
        self._indexes: dict[str, dict[_Identity, list[Rule]]] = {}

    def find(self, rule: Rule) -> Rule | None:
        """The twin by name, else by what identifies rules of its kind."""
        name, kind = rule.name, rule.kind
        few = len(self._rules) <= _FEW
        named = [other for other in self._rules if other.name == name] if few else self._having("name", name)
        if len(named) == 1 and (named[0].kind == kind or self._aliases.get(named[0].kind) == kind):
            return named[0]
        if named and name:
            raise ClashError(f'{named[0].kind} "{name}" already has the name of the {kind} that would be generated')
        policy = self._kinds[kind]
        groups = [self._having(key, identity) for key in policy.pairs_by if (identity := _identity(rule, key))]
        for group in [*groups, self._rules] if policy.pairs_with_any else groups:
            alike = [other for other in group if other.kind == kind or self._aliases.get(other.kind) == kind]
            if len(alike) > 1:
                raise ClashError(f'"{alike[0].name}" and "{alike[1].name}" could both be the {kind} "{name}"')
            if alike:
                return alike[0]
        return None

    def _having(self, key: str, identity: _Identity) -> Sequence[Rule]:
        if key not in self._indexes:
            index = self._indexes[key] = {}
            for rule in self._rules:
                index.setdefault(_identity(rule, key), []).append(rule)
        return self._indexes[key].get(identity, ())


def _identity(rule: Rule, key: str) -> _Identity:
    return rule.string(key) or tuple(sorted(rule.strings(key))) or ""
