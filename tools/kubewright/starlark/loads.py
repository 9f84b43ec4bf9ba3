"""Gathers a file's loads at its top, merges those of one module, and sorts them."""

from collections.abc import Iterator
from functools import cache
from itertools import chain, groupby

from kubewright.starlark import labels
from kubewright.starlark.syntax import Call, CommentBlock, File, Load, Node, PlainCall, String, Symbol, walk


def arrange(file: File) -> list[Node]:
    """The file's statements in the order that they are printed. Merged loads are changed in place."""
    statements = file.statements
    places = [index for index, node in enumerate(statements) if isinstance(node, Load)]
    if places and places[-1] >= len(places) and file.kind != "workspace":
        statements = _unless_disabled("load-on-top", statements, _on_top(statements))
    if len(places) > 1:
        statements = _merged(statements)
        statements = _unless_disabled("out-of-order-load", statements, _sorted(statements))
    return statements


def sorted_symbols(load: Load) -> list[Symbol]:
    """Plain names, then renamed ones. Of two that bind one name in the same way, the later stays."""
    if len(load.symbols) < 2:
        return load.symbols
    ordered = sorted(load.symbols, key=lambda symbol: (symbol.local != symbol.original, symbol.local))
    return [[*same][-1] for _, same in groupby(ordered, lambda symbol: symbol.local)]


def _unless_disabled(rewrite: str, old: list[Node], new: list[Node]) -> list[Node]:
    return old if old == new or f"disable={rewrite}" in "\n".join(_comments(old)).lower() else new


def _comments(statements: list[Node]) -> Iterator[str]:
    for node in chain.from_iterable(map(walk, statements)):
        yield from node.before + node.suffix + node.after
        if isinstance(node, Load):
            yield from node.module_before + node.module_suffix
        elif isinstance(node, Symbol):
            yield from chain(*node.inner or ())


def _on_top(statements: list[Node]) -> list[Node]:
    for start, node in enumerate(statements):
        if not isinstance(node, Load | CommentBlock | String) and not _is_workspace_call(node):
            return statements[:start] + sorted(statements[start:], key=lambda node: not isinstance(node, Load))
    return statements


def _is_workspace_call(node: Node) -> bool:
    return isinstance(node, PlainCall | Call) and node.kind == "workspace"


def _merged(statements: list[Node]) -> list[Node]:
    firsts: dict[str, Load] = {}
    kept = []
    for node in statements:
        if isinstance(node, Load):
            first = firsts.setdefault(node.module, node)
            if first is not node and not any(load.mentions("disable=same-origin-load") for load in (first, node)):
                first.symbols += node.symbols
                continue
        kept.append(node)
    return kept


def _sorted(statements: list[Node]) -> list[Node]:
    ordered: list[Node] = []
    for _, run in groupby(statements, lambda node: isinstance(node, Load)):
        ordered += sorted(run, key=lambda node: _module_key(node.module) if isinstance(node, Load) else ())
    return ordered


@cache
def _module_key(module: str) -> tuple[object, ...]:
    """Other repositories, then this one, then this package; paths compare by segment, at first ignoring case."""
    repo, package, name = labels.parse(module, "\x7f")
    paths = [(path.lower().split("/"), path) for path in (package, name)]
    return (not module.startswith("@"), repo.lstrip("@"), *paths)
