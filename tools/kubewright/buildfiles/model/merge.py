"""Merges generated rules into a BUILD file, and leaves what people wrote."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.rule import Kind, Rule, Value
from kubewright.starlark.syntax import Ident, Node, Number, String, lift


class ClashError(Exception):
    """No single existing rule can be a generated rule's twin, and the generated rule cannot be added beside them."""


class Merger:
    """The merge policy of one scope."""

    def __init__(self, kinds: Mapping[str, Kind], aliases: Mapping[str, str], *, drop_idle_keeps: bool) -> None:
        self._kinds, self._aliases, self._drop_idle_keeps = kinds, aliases, drop_idle_keeps

    def find_twin(self, rule: Rule, existing: Sequence[Rule]) -> Rule | None:
        """The existing rule that stands for a generated one: by name, else by what identifies rules of its kind."""
        name, kind = rule.name, rule.kind
        named = [other for other in existing if other.name == name]
        if len(named) == 1 and (named[0].kind == kind or self._aliases.get(named[0].kind) == kind):
            return named[0]
        if named and name:
            raise ClashError(f'{named[0].kind} "{name}" already has the name of the {kind} that would be generated')
        policy = self._kinds[kind]
        alike = [other for other in existing if other.kind == kind or self._aliases.get(other.kind) == kind]
        groups = [[other for other in alike if _agree(rule, other, key)] for key in policy.pairs_by] if alike else []
        for group in [*groups, alike] if policy.pairs_with_any else groups:
            if len(group) > 1:
                raise ClashError(f'"{group[0].name}" and "{group[1].name}" could both be the {kind} "{name}"')
            if group:
                return group[0]
        return None

    def merge_generated(
        self, build: BuildFile, generated: Sequence[Rule], retired: Sequence[Rule], on_clash: Callable[[str], object]
    ) -> None:
        """Pair each rule with its twin and merge what is known before imports are resolved."""
        for rule in retired:
            self._pair(rule, build, lambda _: None)
            if rule.twin:
                self._retire(rule, build, self._kinds[rule.kind].managed)
        addable = [rule for rule in generated if self._pair(rule, build, on_clash)]
        if renamed := {f":{r.name}": f":{r.twin.name}" for r in generated if r.twin and r.twin.name != r.name}:
            for rule in generated:
                _follow_renames(rule, self._kinds[rule.kind].references, renamed)
        for rule in addable:
            if rule.twin:
                self.merge_attributes(rule, rule.twin, self._kinds[rule.kind].managed)
            else:
                _add(rule, build)

    def merge_resolved(self, build: BuildFile, generated: Sequence[Rule], retired: Sequence[Rule]) -> None:
        """Merge the attributes that resolving imports has set."""
        for rule in retired:
            if rule.twin and not any(other.twin is rule.twin for other in generated):
                self._retire(rule, build, self._kinds[rule.kind].resolved)
        for rule in generated:
            # The rule that had its name may have been deleted just now.
            if not rule.twin and self._pair(rule, build, lambda _: None) and not rule.twin:
                _add(rule, build)
            if rule.twin and rule.twin is not rule:
                self.merge_attributes(rule, rule.twin, self._kinds[rule.kind].resolved)

    def merge_attributes(self, new: Rule, old: Rule, managed: frozenset[str]) -> None:
        """Replace the managed attributes of `old`, and add any other that it lacks."""
        attrs = old.attrs
        if attrs == new.attrs or old.kept:
            return
        for key in managed.intersection(attrs):
            value = new.attrs.get(key)
            if value != attrs[key]:
                merged = self._merge_value(value, old, key)
                if merged is None:
                    old.remove(key)
                else:
                    old.set(key, merged)
        for key in new.attrs.keys() - attrs.keys():
            old.set(key, new.attrs[key])

    def _merge_value(self, new: Value | None, rule: Rule, key: str) -> Value | None:
        old = rule.attrs[key]
        if isinstance(old, str | bool | list) and isinstance(new, str | bool | list | None):
            if type(old) is list and type(new) is list:
                wanted, present = set(new), set(old)
                return [item for item in old if item in wanted] + [item for item in new if item not in present]
            return new

        from kubewright.buildfiles.model import selects

        new_node, old_node = None if new is None else lift(new), lift(old)
        if rule.keeps(key):
            if self._drop_idle_keeps and new_node and _scalar(new_node) and _scalar(new_node) == _scalar(old_node):
                selects.drop_keep((rule.assignments or {})[key])
            return old
        if _scalar(new_node or old_node):
            return new
        try:
            return selects.merge(new_node, old_node, drop_idle_keeps=self._drop_idle_keeps)
        except selects.ShapeError:
            return old

    def _pair(self, rule: Rule, build: BuildFile, on_clash: Callable[[str], object]) -> bool:
        try:
            rule.twin = self.find_twin(rule, build.rules) if build.rules else None
        except ClashError as clash:
            on_clash(str(clash))
            return False
        return True

    def _retire(self, rule: Rule, build: BuildFile, managed: frozenset[str]) -> None:
        twin, needs = rule.twin, self._kinds[rule.kind].needs
        if twin and not twin.kept:
            self.merge_attributes(rule, twin, managed)
            if needs and needs.isdisjoint(twin.attrs):
                build.delete(twin)


def _add(rule: Rule, build: BuildFile) -> None:
    rule.twin = rule
    # Bazel wants package() ahead of every rule.
    first = build.statements.index(build.rules[0]) if rule.kind == "package" and build.rules else None
    build.insert(rule, first)


def _agree(first: Rule, second: Rule, key: str) -> bool:
    if text := first.string(key):
        return text == second.string(key)
    return bool(items := first.strings(key)) and sorted(items) == sorted(second.strings(key))


def _follow_renames(rule: Rule, keys: Sequence[str], renamed: Mapping[str, str]) -> None:
    for key in keys:
        value = rule.attrs.get(key)
        if isinstance(value, str):
            rule.set(key, renamed.get(value, value))
        elif isinstance(value, list):
            rule.set(key, [renamed.get(item, item) for item in value])


def _scalar(node: Node) -> str | None:
    """A text that tells one string, name or number from another; None for any other node."""
    if isinstance(node, String):
        return f'"{node.value}'
    return node.name if isinstance(node, Ident) else node.text if isinstance(node, Number) else None
