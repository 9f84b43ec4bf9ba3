"""Asks the languages for one directory's rules, and merges them into its BUILD file."""

from __future__ import annotations

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.orphans import has_no_source
from kubewright.buildfiles.model.providers import Export
from kubewright.buildfiles.model.remarks import FATAL, NOTE
from kubewright.buildfiles.model.rule import Rule
from kubewright.repo.errors import UserError
from kubewright.starlark.syntax import Ident

_SOURCE_SUFFIXES = (".go", ".py")


def generate_rules(directory: Directory, *, prune: bool) -> bool:
    """Merge everything that does not need other directories. False if `prune` would make a difference."""
    build, scope = directory.build, directory.scope
    if scope.common.excluded or (build and build.directives and any(each.key == "ignore" for each in build.directives)):
        return True
    directory.managed = True
    if build:
        _check_names(build, directory)
        directory.kinds = _kinds(build, directory)
        for language in scope.active:
            language.migrate(directory)
        directory.kinds = _kinds(build, directory)
    try:
        for language in scope.active:
            language.generate(directory)
    except UserError as error:
        directory.report(*error.place(), FATAL)
    if not build:
        if not directory.generated:
            return True
        build = directory.build = BuildFile(directory.join(scope.common.build_names[0]), None)
    if scope.mapped:
        _map_kinds(build.rules + directory.generated + directory.retired, directory)
    path = build.path
    scope.merger.merge_generated(
        build, directory.generated, directory.retired, lambda clash: directory.report(path, 0, clash, NOTE)
    )
    if "proto" in directory.shared:
        _check_new_names(build, directory)
    return len(build.rules) == len(directory.generated) or _settle_orphans(build, directory, prune)


def exports_of(directory: Directory) -> list[Export]:
    """What can be imported from the rules that the BUILD file now has."""
    owners = directory.scope.owners
    return [
        export
        for rule in directory.rules
        if (owner := owners.get(rule.kind)) and (export := owner[0].export(rule, owner[1], directory))
    ]


def _kinds(build: BuildFile, directory: Directory) -> set[str]:
    kinds, scope = {rule.kind for rule in build.rules}, directory.scope
    if scope.mapped or scope.common.aliases:
        kinds |= {scope.owners[kind][1] for kind in kinds if kind in scope.owners}
        kinds |= {kind for kind in scope.mapped if scope.mapped_kind(kind) in kinds}
    return kinds


def _check_names(build: BuildFile, directory: Directory) -> None:
    """Two different macros may share a name, since what they declare is up to them. Two rules may not."""
    seen: dict[str, Rule] = {}
    for rule in build.rules:
        first = seen.setdefault(rule.name, rule)
        if first is not rule and rule.name:
            owners = directory.scope.owners
            if first.kind == rule.kind or (first.kind in owners and rule.kind in owners):
                message = f'the name "{rule.name}" is already used at line {first.line}; rename or remove one'
                directory.report(build.path, rule.line, message, FATAL)


def _check_new_names(build: BuildFile, directory: Directory) -> None:
    """Languages name their rules apart, so the Go library of a directory `x_proto` can meet its proto_library."""
    seen: dict[str, Rule] = {}
    for rule in directory.generated:
        if rule.twin is rule and (first := seen.setdefault(rule.name, rule)) is not rule:
            message = f'a {first.kind} and a {rule.kind} are both named "{rule.name}"; rename one in this file'
            directory.report(build.path, 0, message)


def _map_kinds(rules: list[Rule], directory: Directory) -> None:
    scope = directory.scope
    for rule in rules:
        if rule.kind in scope.mapped:
            rule.rename_kind(scope.mapped_kind(rule.kind))
        # A kind may be handed to a macro, as in maybe(go_library, ...).
        if rule.args and isinstance(first := rule.args[0], Ident) and first.name in scope.owners:
            first.name = scope.mapped_kind(first.name)


def _settle_orphans(build: BuildFile, directory: Directory, prune: bool) -> bool:
    """Report or delete the rules that nothing generated stands for, and whose every source is gone."""
    twins = {rule.twin for rule in directory.generated + directory.retired}
    owners = directory.scope.owners
    orphans = [
        rule for rule in build.rules if rule.kind in owners and rule not in twins and _is_orphan(rule, directory)
    ]
    for rule in orphans:
        if prune:
            build.delete(rule)
        else:
            message = f'every source of "{rule.name}" is gone; run `kubewright verify --fix`, or mark the rule `# keep`'
            directory.report(build.path, rule.line, message)
    return not orphans


def _is_orphan(rule: Rule, directory: Directory) -> bool:
    is_code = all(name.endswith(_SOURCE_SUFFIXES) for name in rule.strings("srcs"))
    return is_code and has_no_source(rule, directory) and not rule.guarded
