"""Turns a call of a rule or of an external macro into the record of its target."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from kubewright.index.loading import records, rule_sets
from kubewright.index.loading.budget import Budget
from kubewright.index.loading.records import Rule
from kubewright.index.loading.values import Attribute, Foreign, RuleClass, Target, Trust
from kubewright.starlark.labels import Label

_KIND_FLAGS = {
    "package": records.HIDDEN | records.GOVERNS,
    "package_group": records.HIDDEN,
    "platform": records.TOOLCHAIN,
    "test_suite": records.TEST,
    "toolchain": records.TOOLCHAIN,
}
_OUTPUT_NAMES = ("out", "outs")
_NOT_TARGETS = ("__pkg__", "__subpackages__")
_NOT_PACKAGES = ("visibility", "conditions")


def leaves(values: Iterable[Any], budget: Budget, *, words: bool = True) -> Iterator[str | Target | Foreign]:
    """The strings, labels and blind values within values. Without `words`, only the conditions among the strings."""
    pending = [(value, words) for value in values]
    seen: set[tuple[int, bool]] = set()
    while pending:
        value, wanted = pending.pop()
        if isinstance(value, str):
            if wanted:
                yield value
        elif isinstance(value, Target) or (isinstance(value, Foreign) and value.trust is Trust.BLIND):
            yield value
        elif (id(value), wanted) not in seen and (inside := _inside(value)):
            seen.add((id(value), wanted))
            budget.spend(len(inside))
            pending += [(item, wanted) for item in inside]
            if isinstance(value, Foreign) and value.kind == "select" and isinstance(value.parts[0], dict):
                pending += [(condition, True) for condition in value.parts[0]]


def _inside(value: Any) -> list[Any] | tuple[Any, ...]:
    if isinstance(value, list | tuple):
        return value
    if isinstance(value, dict):
        return [*value, *value.values()]
    if isinstance(value, Attribute):
        return [value.default, value.tools]
    if isinstance(value, RuleClass):
        return [value.attributes, value.tools]
    return value.parts if isinstance(value, Foreign) else ()


class Declaration:
    """One call, on its way to being a `Rule`. `resolve` reads a string as a label, in the calling package."""

    def __init__(self, package: str, resolve: Callable[[str], Label], budget: Budget) -> None:
        self._package, self._resolve, self._budget = package, resolve, budget
        self._flags = 0
        self._local: list[str] = []
        self._remote: list[tuple[str, str]] = []
        self._outputs: list[str] = []
        self.blind_spot = ""
        """The kind of the first value that could not be seen through."""

    def of_rule_class(self, rule: RuleClass, attrs: dict[str, Any]) -> Rule:
        self._flags = records.TEST * rule.is_test | records.ANY_OUTPUT * rule.has_outputs
        self._depend(rule.tools)
        for key, attribute in rule.attributes.items():
            if isinstance(attribute, Attribute):
                self._depend([*attribute.tools, attribute.default if attrs.get(key) is None else None])
            else:
                self._depend([attribute])
        for key, value in attrs.items():
            attribute = rule.attributes.get(key)
            if not isinstance(attribute, Attribute):
                self._take(value, is_output=False, words=not rule.attributes or key not in ("name", "tags", "args"))
            else:
                self._take(value, attribute.kind.startswith("output"), words="label" in attribute.kind)
        return self._finish(attrs)

    def of_known_rule(self, kind: str, attrs: dict[str, Any]) -> Rule:
        self._flags = _KIND_FLAGS.get(kind, records.TEST * kind.endswith("_test"))
        for key, value in attrs.items():
            words = key not in rule_sets.NEVER_LABELS or (kind, key) == ("package_group", "includes")
            self._take(value, key in _OUTPUT_NAMES, words)
        return self._finish(attrs)

    def of_macro(self, macro: Foreign, args: list[Any], attrs: dict[str, Any]) -> Rule:
        self._flags = records.UNNAMED | records.TOOLCHAIN | records.TEST * ("test" in macro.kind)
        if macro.trust is not Trust.MACRO or macro.repo not in rule_sets.PACKAGING:
            self._flags |= records.ANY_OUTPUT | records.TEST
        self._depend([macro, args, rule_sets.DEFAULT_FILES.get((macro.repo, macro.kind))])
        for key, value in attrs.items():
            self._take(value, key in _OUTPUT_NAMES, words=key not in ("name", "tags"))
        return self._finish({"name": attrs.get("name")})

    def _take(self, value: Any, is_output: bool, words: bool) -> None:
        if is_output:
            for leaf in leaves([value], self._budget):
                if isinstance(leaf, Foreign):
                    self._flags |= records.ANY_OUTPUT
                else:
                    self._outputs.append((leaf.label if isinstance(leaf, Target) else self._resolve(leaf)).name)
        elif words or not isinstance(value, str | bool):
            self._depend(value if isinstance(value, list) else [value], words)

    def _depend(self, values: list[Any], words: bool = True) -> None:
        plain = words and all(type(value) is str for value in values)
        self._budget.spend(len(values))
        for leaf in values if plain else leaves(values, self._budget, words=words):
            if isinstance(leaf, Foreign):
                self._flags |= records.BLIND
                self.blind_spot = self.blind_spot or leaf.kind
                continue
            repo, package, name = self._resolve(leaf) if isinstance(leaf, str) else leaf.label
            if repo or name in _NOT_TARGETS or not name or name[0] == "/" or "\n" in name:
                continue
            if package == self._package:
                self._local.append(name)
            elif package not in _NOT_PACKAGES or name not in ("public", "private", "default"):
                self._remote.append((package, name))

    def _finish(self, attrs: dict[str, Any]) -> Rule:
        name, tags = attrs.get("name"), attrs.get("tags")
        if isinstance(tags, list | tuple) and any(isinstance(tag, str) and tag == "manual" for tag in tags):
            self._flags |= records.MANUAL
        if attrs.get("target_compatible_with") is not None:
            self._flags |= records.CONSTRAINED
        if not isinstance(name, str) or not name.isprintable() or ":" in name or not name:
            name = ""
            if not self._flags & records.HIDDEN:
                self._flags |= records.UNNAMED | records.ANY_OUTPUT
        return Rule(name, self._flags, self._local, self._remote, self._outputs)
