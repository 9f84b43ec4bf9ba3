"""The kinds of Python rule, and how each merges."""

from kubewright.buildfiles.model.rule import Kind

_SOURCES = frozenset(["srcs"])
_DEPS = frozenset(["deps"])
_RESOLVED = frozenset(("deps", "pyi_deps", "pyi_srcs"))
_CONTENT = frozenset(("deps", "imports", "srcs"))

KINDS = {
    "py_binary": Kind(
        needs=_CONTENT | {"main"}, managed=_SOURCES | {"imports"}, resolved=_RESOLVED, pairs_by=("srcs",)
    ),
    "py_library": Kind(needs=_CONTENT, managed=_SOURCES, resolved=_RESOLVED, pairs_by=("srcs",)),
    "py_proto_library": Kind(needs=_DEPS, resolved=_DEPS),
    "py_test": Kind(needs=_CONTENT | {"main"}, managed=_SOURCES, resolved=_RESOLVED),
}
