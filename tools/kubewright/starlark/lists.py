"""Shortens the labels in a value and sorts its lists, keeping each comment with its item."""

from collections.abc import Callable

from kubewright.starlark import labels
from kubewright.starlark.attributes import LEAVE_ALONE
from kubewright.starlark.syntax import Binary, Call, Dict, List, Node, Set, String

KEEP_SORTED = "keep sorted"
DO_NOT_SORT = "do not sort"


def edit_parts(value: Node, edit: Callable[[Node], Node]) -> Node:
    """Replace a value, then each of its addends and each branch of its `select`, by what `edit` makes of it."""
    value = edit(value)
    if isinstance(value, Binary) and value.op == "+":
        value.left, value.right = edit_parts(value.left, edit), edit_parts(value.right, edit)
    elif isinstance(value, Call) and value.kind == "select" and value.args and isinstance(value.args[0], Dict):
        for branch in value.args[0].items:
            branch.value = edit_parts(branch.value, edit)
    return value


def shorten_labels(value: Node) -> Node:
    if isinstance(value, List | Set):
        value.items = [item if item.mentions(LEAVE_ALONE) else _short_label(item) for item in value.items]
        return value
    return _short_label(value)


def sort_list(value: Node) -> Node:
    """Sort a list of strings, unless a comment line in it may be explaining its order."""
    if isinstance(value, List) and len(value.items) > 1:
        first = value.items[0]
        commented = value.before or value.after or value.closing or any(item.before for item in value.items)
        wanted = not commented or value.mentions(KEEP_SORTED) or first.mentions(KEEP_SORTED)
        value.items = sorted_runs(value.items) if wanted and not first.mentions(DO_NOT_SORT) else unique(value.items)
    return value


def unique(items: list[Node]) -> list[Node]:
    """The items without repeated strings, whose comment lines pass to the next string."""
    kept: list[Node] = []
    seen: set[str] = set()
    passed: list[str] = []
    for item in items:
        if isinstance(item, String):
            if item.value in seen:
                passed += item.before + item.after
                continue
            seen.add(item.value)
            item.before, passed = passed + item.before, []
        kept.append(item)
    return kept


def sorted_runs(items: list[Node]) -> list[Node]:
    """Sort each run of strings, without repeats. A comment line starts a new run, and stays at its top."""
    result: list[Node] = []
    run: list[String] = []
    for item in items:
        if run and (item.before or not isinstance(item, String)):
            result += _sorted_run(run)
            run = []
        if isinstance(item, String):
            run.append(item)
        else:
            result.append(item)
    return [*result, *_sorted_run(run)] if run else result


def _sorted_run(run: list[String]) -> list[String]:
    heading, run[0].before = run[0].before, []
    firsts = {item.value: item for item in reversed(run)}
    ordered = [firsts[value] for value in sorted(firsts, key=labels.sort_key)]
    ordered[0].before = heading
    return ordered


def _short_label(node: Node) -> Node:
    match node:
        case Binary(op="+", left=String() as head, right=String() as tail):
            if head.value.startswith("//") and " " not in head.value + tail.value:
                head.value += tail.value
                head.before = node.before + head.before + tail.before
                head.suffix = node.suffix + head.suffix + tail.suffix
                node = head
    if isinstance(node, String):
        node.value = labels.shorten(node.value)
    return node
