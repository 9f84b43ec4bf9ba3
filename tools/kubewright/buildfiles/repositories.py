"""Finds where repositories are declared: in MODULE.bazel, or in WORKSPACE, its macros and its directives."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from kubewright.buildfiles.model.buildfile import BuildFile, Directive, find_directives
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.rule import Rule
from kubewright.repo.errors import UserError
from kubewright.starlark import labels
from kubewright.starlark.syntax import Def, Ident, String


class Macro:
    """A function in a .bzl file. `body` holds its rules, and `sync` puts them back."""

    def __init__(self, file: BuildFile, name: str) -> None:
        self.file, self.name = file, name
        found = [node for node in file.statements if isinstance(node, Def) and node.name == name]
        self._definition = found[0] if found else Def(name, [], [])
        self.body = BuildFile(file.path, None, file.kind)
        self.body.adopt(node for node in self._definition.body if not (isinstance(node, Ident) and node.name == "pass"))
        text = (file.content or b"").decode(errors="replace")
        self.body.directives = find_directives(self._definition.body, file.path, text)

    def sync(self) -> None:
        self._definition.body = self.body.nodes(plain=False) or [Ident("pass")]
        if self._definition not in self.file.statements:
            self.file.statements.append(self._definition)


Declarations = dict[str, tuple[Rule, BuildFile | Macro | None]]
"""By name: each repository's rule and where it stands, which is None for one declared by a directive."""


def read_workspace(inputs: Inputs, path: str = "") -> BuildFile | None:
    for candidate in [path] if path else ["WORKSPACE.bazel", "WORKSPACE"]:
        if (content := inputs.read(candidate)) is not None:
            return BuildFile(candidate, content, "workspace")
    return None


def read_module_files(inputs: Inputs) -> Iterator[BuildFile]:
    """MODULE.bazel, even if it is absent, and the files that it includes."""
    pending = ["MODULE.bazel"]
    for path in pending:
        content = inputs.read(path)
        if content is None and path != pending[0]:
            raise UserError(f"MODULE.bazel: it includes {path}, which does not exist")
        yield (file := BuildFile(path, content, "module"))
        for rule in file.rules:
            if rule.kind == "include" and rule.args and isinstance(argument := rule.args[0], String):
                included = "/".join(filter(None, labels.parse(argument.value)[1:]))
                pending += [included] if included not in pending else []


def declared_repositories(
    workspace: BuildFile, inputs: Inputs, files: dict[str, BuildFile] | None = None
) -> Declarations:
    """`files` gathers the macros' files by path, each parsed once."""
    files = {} if files is None else files
    declared: Declarations = {rule.name: (rule, workspace) for rule in workspace.rules if rule.name}
    directives = list(workspace.directives)
    pending = [(directive, *macro_of(directive)) for directive in directives if directive.key == "repository_macro"]
    seen = set()
    for directive, relative, name, deep in pending:
        path = posixpath.normpath(posixpath.join(posixpath.dirname(workspace.path), relative))
        if (path, name) in seen:
            continue
        seen.add((path, name))
        if path not in files:
            if (content := inputs.read(path)) is None:
                raise UserError(f"{directive.path}:{directive.line}: the macro's file {path} does not exist")
            files[path] = BuildFile(path, content, "bzl")
        macro = Macro(files[path], name)
        declared |= {rule.name: (rule, macro) for rule in macro.body.rules if rule.name}
        directives += macro.body.directives
        pending += [(directive, *called, False) for called in _called_macros(macro)] if deep else []
    stated = [_rule_of(directive) for directive in directives if directive.key == "repository"]
    return declared | {rule.name: (rule, None) for rule in stated}


def macro_of(directive: Directive) -> tuple[str, str, bool]:
    """A repository_macro directive's file and function, and whether the macros which that calls count too."""
    path, _, name = directive.value.partition("%")
    if not name or "%" in name or path.startswith(".."):
        raise UserError(
            f"{directive.path}:{directive.line}: a macro is written FILE%FUNCTION, with FILE in the workspace"
        )
    return path.removeprefix("+"), name, path.startswith("+")


def _called_macros(macro: Macro) -> list[tuple[str, str]]:
    called = {rule.kind for rule in macro.body.rules if not rule.name}
    return [
        (posixpath.join(*label[1:]), symbol.original)
        for load in macro.file.loads
        if not (label := labels.parse(load.module, posixpath.dirname(macro.file.path))).repo
        for symbol in load.symbols
        if symbol.local in called
    ]


def _rule_of(directive: Directive) -> Rule:
    kind, *settings = directive.value.split() or [""]
    rule = Rule(kind, {key: value for key, _, value in (setting.partition("=") for setting in settings)})
    if not rule.name or not all("=" in setting for setting in settings):
        raise UserError(
            f"{directive.path}:{directive.line}: gazelle:repository takes a kind, name=NAME and KEY=VALUE pairs"
        )
    return rule
