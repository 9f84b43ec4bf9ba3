"""Merges generated rules into a BUILD file, and leaves what people wrote."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.rule import Kind, Rule, Value
from kubewright.buildfiles.model.twins import ClashError, Twins
from kubewright.starlark.literals import lift
from kubewright.starlark.syntax import Ident, Node, Number, String


class Merger:
    """The merge policy of one scope."""

    def __init__(self, kinds: Mapping[str, Kind], aliases: Mapping[str, str], *, drop_idle_keeps: bool) -> None:
        self._kinds, self._aliases, self._drop_idle_keeps = kinds, aliases, drop_idle_keeps

    def twins(self, existing: Sequence[Rule]) -> Twins:
        return Twins(existing, self._kinds, self._aliases)

    def merge_generated(
        self, build: BuildFile, generated: Sequence[Rule], retired: Sequence[Rule], on_clash: Callable[[str], object]
    ) -> None:
        """Pair each rule with its twin and merge what is known before imports are resolved."""
        for rule in self._pair(retired, build) if retired else ():
            self._retire(rule, build, self._kinds[rule.kind].managed)
        addable = self._pair(generated, build, on_clash)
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
        if retired:
            wanted = {rule.twin for rule in generated}
            for rule in retired:
                if rule.twin not in wanted:
                    self._retire(rule, build, self._kinds[rule.kind].resolved)
        for rule in generated:
            # The rule that had its name may have been deleted just now.
            if not rule.twin and self._pair([rule], build) and not rule.twin:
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

    def _pair(self, rules: Sequence[Rule], build: BuildFile, on_clash: Callable[[str], object] = str) -> Sequence[Rule]:
        """Give each rule its twin, if it has one. Returns those that do not clash."""
        if not build.rules:
            return rules
        twins, paired = self.twins(build.rules), []
        for rule in rules:
            try:
                rule.twin = twins.find(rule)
                paired.append(rule)
            except ClashError as clash:
                on_clash(str(clash))
        return paired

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
