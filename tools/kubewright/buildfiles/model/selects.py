"""Attribute values of the shape `[...] + select({by system}) + select({by architecture}) + select({by both})`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from kubewright.buildfiles.model.platforms import ARCHITECTURES, SYSTEMS
from kubewright.buildfiles.model.rule import Rule, has_keep, is_keep
from kubewright.starlark import labels
from kubewright.starlark.literals import lift
from kubewright.starlark.syntax import DEFAULT_CASE, Binary, Call, Dict, Ident, KeyValue, List, Node, String, walk

# The selects of a value, in the order in which they are written.
BY_SYSTEM, BY_ARCHITECTURE, BY_PLATFORM = range(3)

Cases = dict[str, KeyValue]
Parts = tuple[List | None, dict[int, Cases]]


class ShapeError(Exception):
    """The value is something that a person wrote, such as a glob or a select on their own conditions."""


def merge(new: Node | None, old: Node, *, drop_idle_keeps: bool) -> Node | None:
    """The new items, and the old ones that are kept. An old item that stays keeps its comments."""
    new_list, new_selects = _split(new)
    old_list, old_selects = _split(old)
    selects = {}
    for part in new_selects.keys() | old_selects.keys():
        if cases := _merge_cases(new_selects.get(part, {}), old_selects.get(part, {}), drop_idle_keeps):
            selects[part] = cases
    return _join(_merge_lists(new_list, old_list, drop_idle_keeps), selects)


def unite(first: Node, second: Node) -> Node | None:
    """Every item of both values."""
    first_list, selects = _split(first)
    second_list, second_selects = _split(second)
    for part, cases in second_selects.items():
        for condition, case in cases.items():
            united = selects.setdefault(part, {}).setdefault(condition, case)
            if united is not case:
                united.value = _unite_lists([_items(united), _items(case)])
    return _join(
        _unite_lists([first_list, second_list]) if first_list and second_list else first_list or second_list, selects
    )


def flatten(value: Node) -> List:
    """One list of every item, whatever its conditions."""
    everywhere, selects = _split(value)
    lists = [_items(case) for _, cases in sorted(selects.items()) for case in cases.values()]
    return _unite_lists([everywhere, *lists] if everywhere else lists)


def is_set_by_hand(rule: Rule, key: str) -> bool:
    """Whether an attribute has anything that merging must leave, and that may supply what we cannot find."""
    if rule.kept or key not in rule.attrs:
        return rule.kept
    value = lift(rule.attrs[key])
    try:
        _split(value)
    except ShapeError:
        return True
    return rule.keeps(key) or any(map(has_keep, walk(value)))


def drop_keep(node: Node) -> None:
    node.before = [comment for comment in node.before if not is_keep(comment)]
    node.suffix = [comment for comment in node.suffix if not is_keep(comment)]


def _split(value: Node | None) -> Parts:
    everywhere, selects = None, {}
    while value is not None:
        term, value = (value.right, value.left) if type(value) is Binary else (value, None)
        if type(term) is List and everywhere is None:
            everywhere = term
        elif type(term) is List:
            raise ShapeError
        elif type(term) is Call:
            part, cases = _read_select(term)
            if part in selects:
                raise ShapeError
            selects[part] = cases
    return everywhere, selects


def _read_select(call: Call) -> tuple[int, Cases]:
    if call.kind != "select" or len(call.args) != 1 or type(choices := call.args[0]) is not Dict:
        raise ShapeError
    cases = {case.key.value: case for case in choices.items if type(case.key) is String and type(case.value) is List}
    if len(cases) != len(choices.items):
        raise ShapeError
    name = next((labels.parse(condition).name for condition in cases if condition != DEFAULT_CASE), None)
    if name in SYSTEMS:
        return BY_SYSTEM, cases
    if name in ARCHITECTURES:
        return BY_ARCHITECTURE, cases
    if name is not None:
        system, _, architecture = name.partition("_")
        if system not in SYSTEMS or architecture not in ARCHITECTURES:
            raise ShapeError
    return BY_PLATFORM, cases


def _join(everywhere: List | None, selects: Mapping[int, Cases]) -> Node | None:
    value: Node | None = everywhere
    if everywhere and selects:
        everywhere.multiline = True
    for _, cases in sorted(selects.items()):
        ordered = [cases[condition] for condition in sorted(cases, key=lambda name: (name == DEFAULT_CASE, name))]
        select = Call(Ident("select"), [Dict(ordered, multiline=True)])
        value = Binary(value, "+", select) if value else select
    return value


def _merge_cases(new: Cases, old: Cases, drop_idle_keeps: bool) -> Cases:
    merged = dict(new)
    for condition, case in old.items():
        items = _merge_lists(_items(new[condition]) if condition in new else None, _items(case), drop_idle_keeps)
        if items or condition == DEFAULT_CASE:
            case.value = items or List([])
            merged[condition] = case
    return merged if any(_items(case).items for case in merged.values()) else {}


def _merge_lists(new: List | None, old: List | None, drop_idle_keeps: bool) -> List | None:
    if old is None:
        return new
    wanted = {item.value: item for item in new.items if type(item) is String} if new else {}
    items, present = [], set()
    for item in old.items:
        text = item.value if type(item) is String else None
        if text in wanted and drop_idle_keeps:
            drop_keep(item)
        if text in wanted or has_keep(item):
            items.append(item)
            present.add(text)
            old.multiline |= has_keep(item)
    old.items = items + [item for text, item in wanted.items() if text not in present]
    old.multiline |= bool(new and new.multiline)
    return old if old.items else None


def _unite_lists(lists: Iterable[List]) -> List:
    united: dict[str, String] = {}
    result = List([])
    for source in lists:
        result.closing += source.closing
        for item in source.items:
            if type(item) is not String:
                raise ShapeError
            first = united.setdefault(item.value, item)
            first.before += [comment for comment in item.before if comment not in first.before]
            first.suffix += [comment for comment in item.suffix if comment not in first.suffix]
    result.items = [united[text] for text in sorted(united)]
    return result


def _items(case: KeyValue) -> List:
    assert isinstance(case.value, List)
    return case.value
