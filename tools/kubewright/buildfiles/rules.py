"""Asks the languages for one directory's rules, and merges them into its BUILD file."""

from __future__ import annotations

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.providers import Export
from kubewright.buildfiles.model.remarks import FATAL, NOTE
from kubewright.buildfiles.model.rule import Rule, has_keep
from kubewright.repo.errors import UserError
from kubewright.starlark.syntax import Ident, walk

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
    twins = [rule.twin for rule in directory.generated + directory.retired]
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
    sources = rule.strings("srcs")
    if not sources or not all(name.endswith(_SOURCE_SUFFIXES) and ":" not in name for name in sources):
        return False
    if rule.node and any(map(has_keep, walk(rule.node))):
        return False
    # Any other rule that mentions a source may be what generates it.
    others = [other for other in directory.rules if other.kind not in directory.scope.owners]
    mentioned = {text for other in others for key in other.attrs for text in [other.string(key), *other.strings(key)]}
    return mentioned.isdisjoint(sources) and not any(directory.inputs.stamp(directory.join(name)) for name in sources)
