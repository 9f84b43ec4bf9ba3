"""What Python's own parser says that a file imports, in the form that the scanner gives."""

import ast
import warnings

from kubewright.index.python_source import OPTIONAL, TYPE_CHECKING_ONLY


def parsed_imports(content):
    with warnings.catch_warnings(action="ignore"):
        return sorted(_imports(ast.parse(content), 0))


def _imports(node, flags):
    if isinstance(node, ast.Import):
        yield from ((node.lineno, 0, alias.name, (), flags) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield node.lineno, node.level, node.module or "", tuple(alias.name for alias in node.names), flags
    else:
        flagged, flag = _flagged_children(node)
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                yield from _imports(child, flags | flag if child in flagged else flags)


def _flagged_children(node):
    if isinstance(node, ast.If):
        conjunction = isinstance(node.test, ast.BoolOp) and isinstance(node.test.op, ast.And)
        if _last_name(node.test.values[0] if conjunction else node.test) == "TYPE_CHECKING":
            return node.body, TYPE_CHECKING_ONLY
    if isinstance(node, ast.Try):
        for count, handler in enumerate(node.handlers, 1):
            if handler.type is None or _names_import_error(handler.type):
                return node.body + node.handlers[:count], OPTIONAL
    if isinstance(node, ast.With) and isinstance(call := node.items[0].context_expr, ast.Call):
        return node.body if _last_name(call.func) == "suppress" and _names_import_error(call) else [], OPTIONAL
    return [], 0


def _names_import_error(node):
    return any(_last_name(inner) in ("ImportError", "ModuleNotFoundError") for inner in ast.walk(node))


def _last_name(node):
    return getattr(node, "id", None) or getattr(node, "attr", None)
