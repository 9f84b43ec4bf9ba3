"""Starlark's operators, methods and universal functions. They lean on Python's, through a list of what is allowed."""

import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from kubewright.index.loading.budget import Budget
from kubewright.index.loading.values import Builtin, Foreign, Function, OpaqueError, Struct, Target, Trust
from kubewright.starlark import labels

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "|": operator.or_,
    "&": operator.and_,
    "^": operator.xor,
    "/": operator.truediv,
}
_STRING_METHODS = """
    capitalize count endswith find index isalnum isalpha isdigit islower isspace istitle isupper join lower lstrip
    partition removeprefix removesuffix replace rfind rindex rpartition rsplit rstrip split splitlines startswith strip
    title upper
"""
_METHODS: dict[type, set[str]] = {
    str: set(_STRING_METHODS.split()),
    list: {"append", "clear", "extend", "index", "insert", "pop", "remove"},
    dict: {"clear", "get", "items", "keys", "pop", "setdefault", "update", "values"},
}
_TYPE_NAMES = {str: "string", Target: "Label", Struct: "struct", Function: "function"}


def binary(budget: Budget, op: str, left: Any, right: Any) -> Any:
    if op in ("+", "|") and (isinstance(left, Foreign) or isinstance(right, Foreign)):
        return _combine(left, right)
    if op in ("in", "not in"):
        budget.weigh(left, None if isinstance(right, dict) else right)
        return (left in right) == (op == "in")
    budget.weigh(left, right)
    if op == "%" and isinstance(left, str):
        return _interpolate(budget, left, right)
    if op == "*" and isinstance(left, int) != isinstance(right, int):
        budget.spend(max(0, left * len(right) if isinstance(left, int) else right * len(left)))
    return _OPERATORS[op](left, right)


def attribute(budget: Budget, value: Any, name: str, *default: Any) -> Any:
    """`value.name`, or else the default if there is one."""
    if isinstance(value, Foreign):
        trust = Trust.BLIND if value.trust is Trust.RULE else value.trust
        return Foreign(f"{value.kind}.{name}", trust, value.parts, value.repo)
    if name in _METHODS.get(type(value), ()):
        return Builtin(partial(_call_method, budget, value, name))
    if isinstance(value, str) and name in ("format", "elems"):
        return Builtin(partial(_format, budget, value) if name == "format" else partial(_listed, budget, list, value))
    fields = value.fields if isinstance(value, Struct) else _label_fields(value) if isinstance(value, Target) else {}
    if name in fields or (default and isinstance(value, Struct)):
        return fields.get(name, *default)
    raise OpaqueError(f'"{name}" is not a field or method that can be followed here')


def text(value: Any) -> str:
    """What `str` makes of a value that has one spelling in every version of Bazel."""
    if isinstance(value, Target):
        return value.label.absolute() if value.label.repo else f"@{value.label.absolute()}"
    if isinstance(value, list) and not any(isinstance(item, list) for item in value):
        return "[" + ", ".join(f'"{item}"' if isinstance(item, str) else text(item) for item in value) + "]"
    if isinstance(value, str | int) or value is None:
        return str(value)
    raise OpaqueError(f"only Bazel knows how {value.kind if isinstance(value, Foreign) else 'this'} reads as text")


def functions(budget: Budget) -> dict[str, Any]:
    """The names that every file has."""
    makers: list[Callable[..., Any]] = [enumerate, list, reversed, zip]
    others: list[Callable[..., Any]] = [abs, all, any, dict, int, max, min, sorted, tuple]
    runs: dict[str, Callable[..., Any]] = {
        **{run.__name__: partial(_listed, budget, run) for run in makers},
        **{run.__name__: partial(_weighed, budget, run) for run in others},
        "bool": bool,
        "fail": _fail,
        "getattr": partial(attribute, budget),
        "hasattr": _has_attribute,
        "len": len,
        "print": lambda *_, **__: None,
        "range": partial(_range, budget),
        "select": lambda branches, **_: Foreign("select", Trust.INERT, (branches,)),
        "str": partial(_weighed, budget, text),
        "struct": lambda **fields: Struct(fields),
        "type": _type_name,
    }
    return {"True": True, "False": False, "None": None, **{name: Builtin(run) for name, run in runs.items()}}


def _combine(left: Any, right: Any) -> Foreign:
    """A sum keeps its addends, except that text joined to unknown text could spell any label."""
    foreign = left if isinstance(left, Foreign) else right
    if any(isinstance(side, Foreign) and side.kind == "select" for side in (left, right)):
        return Foreign("select", Trust.INERT, ([left, right],))
    spelled = isinstance(left, str) or isinstance(right, str)
    return Foreign(foreign.kind, Trust.BLIND if spelled else Trust.INERT, (left, right))


def _weighed(budget: Budget, run: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    budget.weigh(args, kwargs)
    return run(*args, **kwargs)


def _listed(budget: Budget, run: Callable[..., Any], /, *args: Any) -> list[Any]:
    budget.spend(sum(len(arg) for arg in args if not isinstance(arg, int)))
    return list(run(*args))


def _range(budget: Budget, *bounds: int) -> list[int]:
    return _listed(budget, list, range(*bounds))


def _has_attribute(value: Any, name: str) -> bool:
    if not isinstance(value, Struct):
        raise OpaqueError(f'only Bazel knows whether this has "{name}"')
    return name in value.fields


def _fail(*args: Any, **kwargs: Any) -> None:
    raise OpaqueError("this calls fail()")


def _type_name(value: Any) -> str:
    if isinstance(value, Foreign) and value:
        return value.kind
    return _TYPE_NAMES.get(type(value), type(value).__name__)


def _call_method(budget: Budget, value: Any, name: str, /, *args: Any, **kwargs: Any) -> Any:
    budget.weigh(args, kwargs, None if name in ("append", "extend", "get", "pop", "setdefault", "update") else value)
    if name == "join":
        budget.spend_on_text(len(value) * len(args[0]))
    elif name == "replace":
        budget.spend_on_text((value.count(args[0]) + 1) * len(args[1]))
    result = getattr(value, name)(*args, **kwargs)
    if isinstance(value, str) and isinstance(result, list):
        budget.spend(len(result))
    return list(result) if name in ("items", "keys", "values") else result


def _piece(budget: Budget, value: Any, quoted: bool) -> str:
    budget.weigh(value)
    return f'"{value}"' if quoted and isinstance(value, str) else text(value)


def _interpolate(budget: Budget, template: str, value: Any) -> str:
    values = list(reversed(value)) if type(value) is tuple else [value]

    def fill(match: re.Match[str]) -> str:
        if match[1] not in "%sdr":
            raise OpaqueError(f"{match[0]} is not a conversion that can be followed here")
        return "%" if match[1] == "%" else _piece(budget, values.pop(), match[1] == "r")

    return re.sub(r"%(.)", fill, template)


def _format(budget: Budget, template: str, /, *args: Any, **kwargs: Any) -> str:
    """Python's own `format` would let a template read attributes."""
    unnamed = iter(args)

    def fill(match: re.Match[str]) -> str:
        if match[1] is None:
            return match[0][0]
        value = args[int(match[1])] if match[1].isdigit() else kwargs[match[1]] if match[1] else next(unnamed)
        return _piece(budget, value, match[2] == "!r")

    return re.sub(r"\{\{|\}\}|\{(\w*)(![rs])?\}", fill, template)


def _label_fields(target: Target) -> dict[str, Any]:
    repo, package, name = target.label
    fields: dict[str, Any] = {"name": name, "package": package}
    if not repo:
        sibling = Builtin(lambda other: Target(labels.parse(other, package)))
        fields |= {"relative": sibling, "same_package_label": sibling}
        fields |= dict.fromkeys(("repo_name", "workspace_name", "workspace_root"), "")
    return fields
