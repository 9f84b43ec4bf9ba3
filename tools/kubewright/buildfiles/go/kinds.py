"""How Go's rules merge, and where they are loaded from."""

from kubewright.buildfiles.model.loads import Source
from kubewright.buildfiles.model.project import Project
from kubewright.buildfiles.model.rule import Kind

_COMPILED = frozenset(("srcs", "embed", "cgo", "copts", "cppopts", "cxxopts", "clinkopts"))
_IMPORTABLE = _COMPILED | {"importpath", "importmap"}
_LINKED = _COMPILED | {"embedsrcs", "gc_goopts", "gc_linkopts"}
_RULE = Kind(needs=frozenset(("srcs", "embed", "deps")), resolved=frozenset(["deps"]))
_LIBRARY = _RULE._replace(managed=_IMPORTABLE, pairs_by=("importpath",), references=("embed",))
_VERSIONED = ("commit", "tag", "remote", "vcs", "urls", "sha256", "strip_prefix", "type", "version", "sum", "replace")

KINDS = {
    "go_binary": _RULE._replace(managed=_LINKED | {"pgoprofile"}, pairs_with_any=True, references=("embed",)),
    "go_library": _LIBRARY._replace(managed=_IMPORTABLE | {"embedsrcs", "gc_goopts"}),
    "go_proto_library": _LIBRARY._replace(
        needs=_RULE.needs | {"proto", "protos"},
        managed=_IMPORTABLE | {"proto", "protos", "compilers"},
        references=("proto", "protos"),
    ),
    "go_repository": Kind(
        needs=frozenset(["importpath"]),
        managed=frozenset((*_VERSIONED, "importpath", "build_tags")),
        pairs_by=("importpath",),
    ),
    "go_test": _RULE._replace(managed=_LINKED, references=("embed",)),
    "go_tool_library": _LIBRARY,
}


def rules_go(project: Project) -> str:
    return project.repository("rules_go", "io_bazel_rules_go")


def sources(project: Project) -> list[Source]:
    return [
        Source(
            f"@{rules_go(project)}//go:def.bzl",
            ("cgo_genrule", "cgo_library", "go_binary", "go_library", "go_prefix", "go_test", "go_tool_library"),
        ),
        Source(f"@{rules_go(project)}//proto:def.bzl", ("go_grpc_library", "go_proto_library")),
        Source(
            f"@{project.repository('gazelle', 'bazel_gazelle')}//:deps.bzl",
            ("go_repository",),
            after=("go_rules_dependencies", "go_register_toolchains", "gazelle_dependencies"),
        ),
    ]


def grpc_compilers(project: Project) -> list[str]:
    return [f"@{rules_go(project)}//proto:{name}" for name in ("go_proto", "go_grpc_v2")]
