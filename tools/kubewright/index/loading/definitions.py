"""The functions with which a .bzl file defines rules: `rule`, `attr`, `aspect` and their like."""

from collections.abc import Callable
from functools import partial
from typing import Any

from kubewright.index.loading.budget import Budget
from kubewright.index.loading.declarations import leaves
from kubewright.index.loading.values import Attribute, Builtin, Foreign, Function, RuleClass, Struct, Target, Trust
from kubewright.starlark.labels import Label
from kubewright.starlark.syntax import Ident, String, walk

_ATTRIBUTE_KINDS = """
    bool int int_list label label_keyed_string_dict label_list label_list_dict output output_list string string_dict
    string_keyed_label_dict string_list string_list_dict
"""
_TOOL_ARGUMENTS = ("aspects", "cfg", "exec_compatible_with", "exec_groups", "requires", "subrules", "toolchains")


class Definitions:
    """`resolve` reads a string as a label of the .bzl file that is running."""

    def __init__(self, resolve: Callable[[str], Label], budget: Budget) -> None:
        self._resolve, self._budget = resolve, budget

    def names(self) -> dict[str, Any]:
        return {
            "Label": Builtin(lambda text: text if isinstance(text, Target) else Target(self._resolve(text))),
            "aspect": Builtin(self._rule),
            "attr": Struct({kind: Builtin(partial(self._attribute, kind)) for kind in _ATTRIBUTE_KINDS.split()}),
            "macro": Foreign("a symbolic macro", Trust.BLIND),
            "provider": Builtin(self._provider),
            "rule": Builtin(self._rule),
            "subrule": Builtin(self._rule),
            "transition": Builtin(self._transition),
        }

    def _absolute(self, *values: Any) -> list[Any]:
        found = leaves(values, self._budget)
        return [Target(self._resolve(leaf)) if isinstance(leaf, str) else leaf for leaf in found]

    def _tools(self, arguments: dict[str, Any]) -> list[Any]:
        # A `cfg` that is a string names a configuration.
        values = [arguments.get(key) for key in _TOOL_ARGUMENTS]
        return self._absolute(*(value for value in values if not isinstance(value, str)))

    def _attribute(self, kind: str, default: Any = None, **arguments: Any) -> Attribute:
        if "label" not in kind:
            return Attribute(kind, None, [])
        if isinstance(default, Function) or "materializer" in arguments:
            default = Foreign("a computed default", Trust.BLIND)
        return Attribute(kind, self._absolute(default), self._tools(arguments))

    def _rule(self, implementation: Any = None, **arguments: Any) -> RuleClass:
        attributes, tools = arguments.get("attrs", {}), self._tools(arguments)
        has_outputs = "outputs" in arguments
        if not isinstance(attributes, dict):
            tools += [leaf for leaf in leaves([attributes], self._budget) if not isinstance(leaf, str)]
            attributes, has_outputs = {}, True
        if "initializer" in arguments or "parent" in arguments:
            tools.append(Foreign("a rule's initializer or parent", Trust.BLIND))
        is_test = arguments.get("test") or arguments.get("analysis_test")
        return RuleClass(attributes, tools, bool(is_test), has_outputs)

    def _transition(self, *, implementation: Any, inputs: Any, outputs: Any) -> Foreign:
        """It depends on the settings that it reads and writes, and may set one to any label that its code can reach."""
        spelled = [word for word in _reachable_words(implementation, self._budget) if "//" in word]
        return Foreign("transition", Trust.INERT, (self._absolute(inputs, outputs, spelled),))

    def _provider(self, *_: Any, **arguments: Any) -> Any:
        provider = Foreign("a provider", Trust.INERT)
        return (provider, provider) if "init" in arguments else provider


def _reachable_words(function: Any, budget: Budget) -> list[str]:
    """The strings in a function's code, in the functions that it names and in the values that it names."""
    words: list[str] = []
    pending, seen = [function], set()
    while pending:
        value = pending.pop()
        if not isinstance(value, Function):
            found = (leaf for leaf in leaves([value], budget) if not isinstance(leaf, Foreign))
            words += [leaf if isinstance(leaf, str) else leaf.label.absolute() for leaf in found]
        elif id(value) not in seen:
            seen.add(id(value))
            for node in walk(value.node):
                if isinstance(node, String | Ident):
                    pending.append(node.value if isinstance(node, String) else value.scope.names.get(node.name))
    return words
