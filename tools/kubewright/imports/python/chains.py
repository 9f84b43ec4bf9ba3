"""Rewrites `import a.b` together with the dotted names that rely on it."""

import ast
import re
from collections.abc import Callable, Iterator

from kubewright.imports.python.source import Source
from kubewright.repo.errors import UserError
from kubewright.repo.splices import Change

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


def plain_imports(source: Source, items: list[ast.alias], rename: Callable[[str], str]) -> Iterator[Change]:
    """`import a.b` binds `a`, so each `a.b.x` in the file changes with it."""
    moved = {item: name for item in items if (name := rename(item.name)) != item.name}
    dotted = {item: name for item, name in moved.items() if "." in item.name}
    # A lone name stays bound as it was, since other modules may import it from this one.
    yield from (
        (*source.span(item), f"{name} as {item.name}".encode()) for item, name in moved.items() if item not in dotted
    )
    if not dotted:
        return
    if source.tree is None:
        line = next(iter(dotted)).lineno
        raise UserError(
            f"{source.path}:{line}: the file cannot be parsed to find the uses of this import; add `as NAME`"
        )
    roots = {item.name.partition(".")[0] for item in dotted}
    bound = {item.name.partition(".")[0] for item in items if item not in dotted}
    new_roots = {name.partition(".")[0] for name in dotted.values()}
    taken = _bound_names(source.tree, {*items}) | (bound & {item.name for item in moved})
    aliases = {name: _alias(name, source) for name in dotted.values() if name.partition(".")[0] in taken - roots}
    needed = set()
    for node, chain in _chains(source.tree, roots):
        name = rename(chain)
        if name == chain or name.partition(".")[0] not in new_roots | bound:
            needed.add(chain.partition(".")[0])
            continue
        for module in sorted(aliases, key=len, reverse=True):
            name = aliases[module] + name[len(module) :] if f"{name}.".startswith(f"{module}.") else name
        yield _renamed_chain(source, node, chain, name)
    needed -= bound | new_roots
    for item, name in dotted.items():
        root = item.name.partition(".")[0]
        text = f"{root}, " * (root in needed) + (f"{name} as {aliases[name]}" if name in aliases else name)
        needed.discard(root)
        yield *source.span(item), text.encode()


def _renamed_chain(source: Source, node: ast.expr, chain: str, name: str) -> Change:
    """Only the part that differs is replaced, so that line breaks and comments further on stay."""
    old, new = chain.split("."), name.split(".")
    while isinstance(node, ast.Attribute) and len(new) > 1 and old[-1] == new[-1]:
        node, old, new = node.value, old[:-1], new[:-1]
    start, end = source.span(node)
    if re.sub(rb"[\s\\]", b"", source.data[start:end]) != ".".join(old).encode():
        raise UserError(
            f"{source.path}:{node.lineno}: {chain} cannot be rewritten as it is written; import it with `as`"
        )
    return start, end, ".".join(new).encode()


def _alias(module: str, source: Source) -> str:
    alias = module.replace(".", "_")
    while re.search(rb"\b%b\b" % alias.encode(), source.data):
        alias += "_"
    return alias


def _chains(tree: ast.AST, roots: set[str]) -> Iterator[tuple[ast.expr, str]]:
    """Each longest dotted name that starts with one of the roots, except where a function has its own of that name."""
    pending = [(tree, roots)]
    while pending:
        node, visible = pending.pop()
        parts, inner = [], node
        while isinstance(inner, ast.Attribute):
            parts.append(inner.attr)
            inner = inner.value
        if isinstance(node, ast.expr) and isinstance(inner, ast.Name):
            if inner.id in visible:
                yield node, ".".join([inner.id, *reversed(parts)])
            continue
        inside = visible - _locals(node) if isinstance(node, _FUNCTIONS + _COMPREHENSIONS) else visible
        # Defaults, annotations and decorators are evaluated outside the function that they belong to.
        outer = (node.args, *getattr(node, "decorator_list", ())) if isinstance(node, _FUNCTIONS) else ()
        outer += (getattr(node, "returns", None),)
        pending += [(child, visible if child in outer else inside) for child in ast.iter_child_nodes(node)]


def _locals(scope: ast.AST) -> set[str]:
    names, pending = set(), list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        names.add(_binding(node))
        if not isinstance(node, (*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef)):
            pending += ast.iter_child_nodes(node)
    return names


def _bound_names(tree: ast.AST, plain: set[ast.alias]) -> set[str]:
    """The names that anything but a plain import binds, anywhere in a file."""
    aliases = [node for node in ast.walk(tree) if isinstance(node, ast.alias) and node not in plain]
    return {*map(_binding, ast.walk(tree)), *(alias.asname or alias.name for alias in aliases)}


def _binding(node: ast.AST) -> str:
    if isinstance(node, ast.Name):
        return "" if isinstance(node.ctx, ast.Load) else node.id
    if isinstance(node, ast.arg):
        return node.arg
    return "" if isinstance(node, ast.alias) else getattr(node, "name", None) or ""
