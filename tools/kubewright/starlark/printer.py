"""Prints a file as buildifier does. Plain calls and simple loads go straight to text; the rest is laid out."""

from functools import cache

from kubewright.starlark import labels, loads
from kubewright.starlark.attributes import LEAVE_ALONE, Policy, policy
from kubewright.starlark.literals import expand
from kubewright.starlark.spacing import adjacent
from kubewright.starlark.strings import is_simple, quote
from kubewright.starlark.syntax import DEFAULT_CASE, Choice, CommentBlock, File, Glob, Load, Node, PlainCall

_quoted = cache(quote)


def format_file(file: File) -> str:
    """The file's text. buildifier's rewrites are applied to its nodes in place, though never to a `PlainCall`."""
    parts = [_comment_lines(file.before)]
    kind, previous = file.kind, None
    for node in loads.arrange(file):
        if previous and not adjacent(previous, node, kind):
            parts.append("\n")
        parts.append(format_statement(node, kind))
        previous = node
    parts.append(_comment_lines(file.after))
    return "".join(parts)


def format_statement(node: Node, kind: str = "build") -> str:
    """A top-level statement with its comments and its last line break."""
    if isinstance(node, PlainCall):
        if kind in ("build", "workspace") and not node.suffix and not node.mentions(LEAVE_ALONE):
            return _with_comments(node, _plain_call(node))
        node = expand(node)
    elif isinstance(node, CommentBlock):
        return _with_comments(node, "")
    elif isinstance(node, Load) and (text := _simple_load(node)):
        return _with_comments(node, text)
    return _laid_out(node, kind)


def _laid_out(node: Node, kind: str) -> str:
    from kubewright.starlark.layout import lay_out
    from kubewright.starlark.rewrites import rewrite

    return lay_out(rewrite(node, kind), kind)


def _with_comments(node: Node, text: str) -> str:
    return f"{_comment_lines(node.before)}{text}{_comment_lines(node.after)}" if node.before or node.after else text


def _comment_lines(comments: list[str]) -> str:
    return "\n".join(comments) + "\n" if comments else ""


def _simple_load(load: Load) -> str | None:
    if load.suffix or load.closing or load.module_before or load.module_suffix or not load.module.isascii():
        return None
    items = [_quoted(load.module)]
    for symbol in loads.sorted_symbols(load):
        if symbol.before or symbol.suffix or symbol.local != symbol.original:
            return None
        items.append(_quoted(symbol.local))
    return "load(\n    " + ",\n    ".join(items) + ",\n)\n" if load.multiline else f"load({', '.join(items)})\n"


def _plain_call(call: PlainCall) -> str:
    attrs = call.attrs
    if not attrs:
        return f"{call.kind}()\n"
    rows = [f"{call.kind}(\n"]
    for _, name, has_labels, is_sorted in _policies(call.kind, *attrs):
        value = attrs[name]
        if isinstance(value, str):
            text = _quoted(labels.shorten(value) if has_labels else value)
        elif isinstance(value, list):
            text = _plain_list(value, has_labels, is_sorted)
        elif isinstance(value, Choice):
            text = _choice(value, has_labels, is_sorted)
        else:
            text = f"glob([{_quoted(value.pattern)}])" if isinstance(value, Glob) else str(value)
        rows.append(f"    {name} = {text},\n")
    if len(attrs) == 1 and not call.multiline:
        return f"{call.kind}({name} = {text})\n".replace("\n    ", "\n")
    rows.append(")\n")
    return "".join(rows)


@cache
def _policies(kind: str, *names: str) -> list[Policy]:
    return sorted(policy(kind, name) for name in names)


def _choice(choice: Choice, has_labels: bool, is_sorted: bool) -> str:
    terms = [_plain_list(choice.always, has_labels, is_sorted, multiline=True)] if choice.always else []
    for cases in choice.selects:
        rows = [
            f"{_quoted(key)}: {_plain_list(items, has_labels, is_sorted, multiline=True)},"
            for key, items in cases.items()
        ]
        body = "\n    ".join([*rows, f'"{DEFAULT_CASE}": [],']).replace("\n", "\n    ")
        terms.append(f"select({{\n        {body}\n    }})")
    return " + ".join(terms)


def _plain_list(values: list[str], has_labels: bool, is_sorted: bool, multiline: bool = False) -> str:
    items = [*map(labels.shorten, values)] if has_labels else values
    if is_sorted and len(items) > 1:
        items = sorted(dict.fromkeys(items), key=labels.sort_key)
    if len(items) < 2 and not multiline:
        return f"[{_quoted(items[0])}]" if items else "[]"
    # One look at all the items costs less than one at each of them.
    if is_simple("".join(items)):
        return '[\n        "' + '",\n        "'.join(items) + '",\n    ]'
    return "[\n        " + ",\n        ".join(map(quote, items)) + ",\n    ]"
