"""The changes that buildifier makes to a statement beyond its white space."""

from kubewright.starlark import lists
from kubewright.starlark.attributes import LEAVE_ALONE, policy
from kubewright.starlark.syntax import (
    Assign,
    Binary,
    Call,
    Comprehension,
    Dict,
    Ident,
    KeyValue,
    List,
    Node,
    Number,
    Paren,
    Set,
    String,
    Unary,
    children,
)


def rewrite(statement: Node, kind: str) -> Node:
    """Rewrite a top-level statement in place. In a .bzl file, lists are sorted only where a comment asks."""
    declarative = kind != "bzl"
    if declarative:
        statement = _without_parentheses(statement)
    sums: list[Binary] = []
    pending = [(statement, declarative)]
    while pending:
        node, open_to_change = pending.pop()
        open_to_change = open_to_change and not node.mentions(LEAVE_ALONE)
        if isinstance(node, Call):
            _rewrite_call(node, kind, open_to_change)
        elif isinstance(node, Binary) and node.op == "+" and declarative:
            sums.append(node)
        else:
            _sort_on_request(node)
        pending += [(child, open_to_change) for child in children(node) if child.FIELDS]
    _join_sums(sums)
    return statement


def _without_parentheses(node: Node) -> Node:
    while isinstance(node, Paren) and _is_needless(node):
        node = node.value
    for field in node.FIELDS:
        value = getattr(node, field)
        if isinstance(value, list):
            value[:] = [item and _without_parentheses(item) for item in value]
        elif value and value.FIELDS:
            setattr(node, field, _without_parentheses(value))
    return node


def _is_needless(paren: Paren) -> bool:
    if paren.multiline or paren.before or paren.suffix or paren.after:
        return False
    if isinstance(paren.value, Call):
        return paren.value.function.line == paren.value.function.end_line
    return isinstance(paren.value, Comprehension | Dict | Ident | List | Number | Paren | Set | String)


def _rewrite_call(call: Call, file_kind: str, open_to_change: bool) -> None:
    kind = call.kind
    if open_to_change:
        keywords: list[Assign] = []
        while call.args and isinstance(last := call.args[-1], Assign):
            keywords.append(last)
            call.args.pop()
        keywords.reverse()
        keywords.sort(key=lambda arg: policy(kind, arg.key))
        call.args += keywords
        for arg in call.args:
            if isinstance(arg, Assign) and not arg.mentions(LEAVE_ALONE):
                _rewrite_attribute(kind, arg)
    if file_kind == "module" and kind == "use_repo" and len(call.args) > 2:
        fixed = any(node.mentions(lists.DO_NOT_SORT) for node in (call, *call.args[:2]))
        call.args = lists.unique(call.args) if fixed else lists.sorted_runs(call.args)
    call.args.sort(key=_argument_group)


def _rewrite_attribute(kind: str, arg: Assign) -> None:
    rules = policy(kind, arg.key)
    if rules.labels and not arg.right.mentions(LEAVE_ALONE):
        arg.right = lists.edit_parts(arg.right, lists.shorten_labels)
    if rules.sorted and not arg.mentions(lists.DO_NOT_SORT):
        lists.edit_parts(arg.right, lists.sort_list)
    elif rules.sorted and isinstance(arg.right, List):
        arg.right.items = lists.unique(arg.right.items)


def _argument_group(arg: Node) -> int:
    """Positional arguments, keyword arguments, `*args`, `**kwargs`."""
    return 1 + len(arg.op) if isinstance(arg, Unary) and arg.op[0] == "*" else isinstance(arg, Assign)


def _sort_on_request(node: Node) -> None:
    if isinstance(node, Assign | KeyValue) and node.mentions(lists.KEEP_SORTED):
        lists.edit_parts(node.right if isinstance(node, Assign) else node.value, lists.sort_list)
    elif isinstance(node, List) and any(holder.mentions(lists.KEEP_SORTED) for holder in (node, *node.items[:1])):
        lists.sort_list(node)


def _join_sums(sums: list[Binary]) -> None:
    """Where a line ends after a `+` among lists, break a list open instead. Outer sums come first."""
    inner = {id(node.left) for node in sums}
    for node in sums:
        if id(node) in inner:
            continue
        links = [node]
        while isinstance(left := links[-1].left, Binary) and left.op == "+":
            links.append(left)
        links.reverse()
        addends = [links[0].left, *(link.right for link in links)]
        if any(isinstance(_unwrapped(addend), List) for addend in addends):
            for link, previous in zip(links, addends, strict=False):
                link.broken = link.broken and not _break_open(link.right) and not _is_open(previous)


def _unwrapped(node: Node) -> Node:
    """A call of one argument, such as `glob([...])`, counts as that argument."""
    while isinstance(node, Call) and len(node.args) == 1:
        node = node.args[0]
    return node


def _break_open(node: Node) -> bool:
    node = _unwrapped(node)
    if isinstance(node, List) and not node.multiline:
        node.multiline = len(node.items) != 1 or not _break_open(node.items[0])
    return isinstance(node, List)


def _is_open(node: Node) -> bool:
    if isinstance(node, Call):
        if len(node.args) == 1:
            return node.multiline or _is_open(node.args[0])
        return node.multiline or (len(node.args) > 1 and not node.compact)
    return isinstance(node, List) and (node.multiline or len(node.items) > 1)
