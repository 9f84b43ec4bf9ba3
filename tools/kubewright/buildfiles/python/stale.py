"""Removes the rules that have lost their sources."""

from collections.abc import Mapping, Sequence

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.orphans import has_no_source
from kubewright.buildfiles.model.remarks import WARNING
from kubewright.buildfiles.model.rule import Rule
from kubewright.buildfiles.python.kinds import KINDS
from kubewright.buildfiles.python.names import MAIN, TEST_MAIN, stem
from kubewright.buildfiles.python.package import Package

_GENERATED_ATTRIBUTES = frozenset(
    ("name", "srcs", "pyi_srcs", "deps", "pyi_deps", "imports", "main", "main_module", "testonly", "visibility")
)


def drop(rule: Rule, kind: str, directory: Directory) -> None:
    """Delete a rule, or if it is guarded or its sources are more than a list, as much of it as merging allows."""
    assert directory.build
    if rule.guarded or ("srcs" in rule.attrs and not rule.strings("srcs")):
        directory.retire(kind, rule.name)
    elif rule.kind not in dict(directory.scope.common.aliases):
        # Merging would leave `imports` or `main` behind, and with them a rule that cannot be built.
        directory.build.delete(rule)
    elif "srcs" in rule.attrs:
        for key in KINDS[kind].managed | KINDS[kind].resolved:
            rule.remove(key)
        message = f'"{rule.name}" has no sources left; delete it, unless its macro has another job'
        directory.report(directory.build.path, rule.line, message, WARNING)


def drop_stale_rules(
    directory: Directory, package: Package, generated: Sequence[Rule], usual: Mapping[str, str], visibility: list[str]
) -> None:
    """A rule whose files are still there, though they no longer call for it, goes only if nobody has added to it.

    `usual` has the name that the conventions give each kind.
    """
    wanted = {(rule.kind, rule.name) for rule in generated}
    outputs = set(directory.generated_files())
    programs = {name for name, file in package.files.items() if file.has_main}
    for kind, usual_name in usual.items():
        fitting = outputs | (programs if kind == "py_binary" else {*package.files, *directory.files})
        for rule in directory.rules_of(kind):
            sources = rule.strings("srcs")
            if not sources or fitting.issuperset(sources):
                continue
            untouched = (
                rule.name in (usual_name, *map(stem, sources))
                and _GENERATED_ATTRIBUTES.issuperset(rule.attrs)
                and rule.strings("visibility") == ([] if kind == "py_test" else visibility)
                and all(name.endswith(".py") and ":" not in name for name in sources)
            )
            if (kind, rule.name) not in wanted:
                lost_main = rule.string("main") == TEST_MAIN and TEST_MAIN not in fitting
                stale = (untouched and (lost_main or fitting.isdisjoint(sources))) or has_no_source(rule, directory)
            else:
                # Without `main` it never built, so it is written afresh.
                stale = untouched and sources == [MAIN] and rule.attrs.keys().isdisjoint(("main", "deps"))
            if stale:
                drop(rule, kind, directory)
