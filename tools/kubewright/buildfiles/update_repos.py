"""Keeps go_repository rules in step with go.mod and go.sum, without the go command or the network."""

from __future__ import annotations

import os
import posixpath

from kubewright.buildfiles.go.requirements import repository_rules
from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.model.remarks import Remark
from kubewright.buildfiles.model.rule import Rule
from kubewright.buildfiles.model.scope import Scope
from kubewright.buildfiles.repositories import Declarations, Macro, declared_repositories, macro_of, read_workspace
from kubewright.buildfiles.scopes import Scopes
from kubewright.buildfiles.survey import survey
from kubewright.index.tree import Index
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.repo.writes import Edit
from kubewright.starlark import labels
from kubewright.starlark.syntax import Load, PlainCall, Symbol


def update_repos(index: Index, options: Options) -> tuple[list[Edit], list[Remark]]:
    if options.directories or not options.from_file:
        raise UserError(
            "update-repos: looking modules up needs the network; use `go get`, then -from_file=go.mod", status=1
        )
    inputs, scope = Inputs(index), _scope(index, options)
    workspace = read_workspace(inputs)
    if not workspace and not (options.bzlmod and options.to_macro):
        raise UserError("update-repos: there is no WORKSPACE; with MODULE.bazel, go_deps reads go.mod itself", status=1)
    workspace = workspace or BuildFile("WORKSPACE", None, "workspace")
    files = {workspace.path: workspace}
    declared = declared_repositories(workspace, inputs, files)
    remarks: list[Remark] = []
    rules, needed = repository_rules(inputs, os.path.relpath(options.from_file, index.workspace.root), options, remarks)
    home = _macro(options.to_macro, declared, files, inputs) if options.to_macro else workspace
    work: dict[BuildFile | Macro, tuple[list[Rule], list[Rule]]] = {home: ([], [])}
    for rule in rules:
        if place := declared[rule.name][1] if rule.name in declared else home:
            work.setdefault(place, ([], []))[0].append(rule)
    for name, (rule, place) in declared.items():
        if options.prune and place and rule.kind == "go_repository" and name not in needed:
            work.setdefault(place, ([], []))[1].append(Rule(rule.kind, {"name": name}))
    position = _place_for_repositories(workspace)
    for place, (generated, retired) in work.items():
        _merge(place, generated, retired, scope, position)
    changed = {place.file if isinstance(place, Macro) else place for place in work}
    if isinstance(home, Macro) and not options.bzlmod and _call_macro(workspace, home, position):
        changed.add(workspace)
    return _edits(sorted(changed, key=lambda file: file.path), workspace, scope, check=not options.bzlmod), remarks


def repair_workspace(index: Index, options: Options) -> list[Edit]:
    """What `fix` does to the files that declare repositories: it repairs their loads."""
    inputs = Inputs(index)
    if not (workspace := read_workspace(inputs)):
        return []
    places = [place for _, place in declared_repositories(workspace, inputs).values() if place]
    files = dict.fromkeys(place.file if isinstance(place, Macro) else place for place in places)
    return _edits(sorted(files, key=lambda file: file.path), workspace, _scope(index, options), check=True)


def _scope(index: Index, options: Options) -> Scope:
    return Scopes(options, index.workspace.config, survey(Inputs(index), options)).initial()


def _macro(text: str, declared: Declarations, files: dict[str, BuildFile], inputs: Inputs) -> Macro:
    path, _, name = text.partition("%")
    path = posixpath.normpath(path)
    if not name.isidentifier() or path.startswith(("..", "/")):
        raise UserError("update-repos: -to_macro is written FILE%FUNCTION, with FILE in the workspace", status=1)
    for _, place in declared.values():
        if isinstance(place, Macro) and (place.file.path, place.name) == (path, name):
            return place
    if path not in files:
        files[path] = BuildFile(path, inputs.read(path), "bzl")
    return Macro(files[path], name)


def _merge(
    place: BuildFile | Macro, generated: list[Rule], retired: list[Rule], scope: Scope, position: Rule | None
) -> None:
    build = place.body if isinstance(place, Macro) else place
    scope.merger.merge_generated(build, generated, retired, lambda _: None)
    if isinstance(place, Macro):
        ordered = iter(sorted(build.rules, key=lambda rule: (rule.kind, rule.name)))
        build.statements = [next(ordered) if isinstance(item, Rule) else item for item in build.statements]
        place.sync()
    elif position:
        for rule in [rule for rule in generated if rule.twin is rule]:
            build.delete(rule)
            build.insert(rule, build.statements.index(position))


def _place_for_repositories(workspace: BuildFile) -> Rule | None:
    """The first macro call after Gazelle is set up. Macros skip what is already declared, so ours go before it."""
    tools = ("io_bazel_rules_go", "bazel_gazelle", "com_google_protobuf")
    modules = ("@io_bazel_rules_go//go:def.bzl", "@io_bazel_rules_go//proto:def.bzl", "@bazel_gazelle//:deps.bzl")
    setup = [
        position
        for position, item in enumerate(workspace.statements)
        if (isinstance(item, Rule) and item.name in tools) or (isinstance(item, Load) and item.module in modules)
    ]
    later = workspace.statements[max(setup, default=0) + 1 :]
    return next((item for item in later if isinstance(item, Rule) and not item.name), None)


def _call_macro(workspace: BuildFile, macro: Macro, before: Rule | None) -> bool:
    """Make the WORKSPACE call a macro and point to it by directive. False if it already does."""
    path, name = macro.file.path, macro.name
    if any(each.key == "repository_macro" and macro_of(each)[:2] == (path, name) for each in workspace.directives):
        return False
    load = next((load for load in workspace.loads if paths.join(*labels.parse(load.module)) == path), None)
    local = next((symbol.local for symbol in load.symbols if symbol.original == name), None) if load else None
    call = next((rule for rule in workspace.rules if rule.kind == local), None)
    if not call:
        call = Rule.of(PlainCall(local or name, {}))
        position = workspace.statements.index(before) if before else len(workspace.statements)
        workspace.insert(call, position)
        if not load:
            workspace.insert(Load(f"//:{path}", [Symbol(name)]), position)
        elif not local:
            load.symbols.append(Symbol(name))
    assert call.node
    call.node.before.append(f"# gazelle:repository_macro {path}%{name}")
    return True


def _edits(files: list[BuildFile], workspace: BuildFile, scope: Scope, *, check: bool) -> list[Edit]:
    for file in files:
        scope.load_repairer.repair(file)
    if check and workspace in files and any(load.module.startswith("@bazel_gazelle//") for load in workspace.loads):
        stated = [each.value.split()[:1] for each in workspace.directives if each.key == "repo"]
        if ["bazel_gazelle"] not in stated and all(rule.name != "bazel_gazelle" for rule in workspace.rules):
            advice = "declare it, or add `# gazelle:repo bazel_gazelle` if a macro does"
            raise UserError(f"{workspace.path}: it needs the repository bazel_gazelle; {advice}", status=1)
    edits = [Edit(file.path, file.content, file.format()) for file in files]
    return [edit for edit in edits if edit.before != edit.after]
