"""Reads the files that describe the whole workspace: WORKSPACE, MODULE.bazel, go.mod and the ignore lists."""

from __future__ import annotations

import re
from typing import Any

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.globs import is_pattern
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.model.project import Project
from kubewright.buildfiles.model.rule import Rule
from kubewright.buildfiles.repositories import declared_repositories, read_module_files, read_workspace
from kubewright.index.go_modules import find_modules
from kubewright.repo.errors import UserError
from kubewright.repo.settings.build_files import BuildFilesSettings
from kubewright.starlark.syntax import String, walk


def survey(inputs: Inputs, options: Options) -> Project:
    module_rules = [rule for file in read_module_files(inputs) for rule in file.rules]
    apparent_names = {
        rule.name: rule.string("repo_name") or rule.name
        for rule in module_rules
        if rule.kind in ("module", "bazel_dep")
    }
    workspace = read_workspace(inputs)
    declaring = read_workspace(inputs, options.repo_config) if options.repo_config else workspace
    repositories = [rule for rule, _ in declared_repositories(declaring, inputs).values()] if declaring else []
    named = [
        rule
        for rule in [*module_rules, *(workspace.rules if workspace else [])]
        if rule.kind in ("module", "workspace")
    ]
    modules = find_modules(inputs.index.workspace.root, inputs.read, inputs.listing)
    required = {module for file in modules.files.values() for module in file.requires}
    from_extension = {}
    # Gazelle's own rule passes -bzlmod along with the extension's repositories. Without them, `static` knows none.
    if module_rules and not options.repo_config and (options.bzlmod or options.external == "external"):
        from kubewright.buildfiles.go import extension

        extra = extension.required_modules(module_rules, inputs)
        required |= extra
        from_extension = extension.repositories(extra, module_rules, apparent_names) if options.bzlmod else {}
    return Project(
        name=next(filter(None, (rule.name for rule in named)), ""),
        apparent_names=apparent_names,
        go_repositories={
            rule.string("importpath"): (
                apparent_names.get(rule.string("module_name")) or rule.name,
                rule.string("build_naming_convention") or "import_alias",
            )
            for rule in repositories
            if rule.kind == "go_repository"
        }
        | from_extension,
        repositories=frozenset([*(rule.name for rule in repositories), *apparent_names.values()]),
        go_requirements=sorted(required),
        go_roots=modules.roots,
        rules_go_version=_rules_go_version(repositories),
        ignored=_ignored(inputs),
        kazel=_kazel(inputs),
    )


def _rules_go_version(repositories: list[Rule]) -> tuple[int, ...]:
    urls = [url for rule in repositories if rule.name == "io_bazel_rules_go" for url in rule.strings("urls")]
    match = re.search(r"bazelbuild/rules_go/releases/download/v(\d+(?:\.\d+)*)/", " ".join(urls))
    return tuple(map(int, match[1].split("."))) if match else ()


def _ignored(inputs: Inputs) -> list[str]:
    inputs.stamp(".bazelignore")
    patterns = [path for path in sorted(inputs.index.bazel_ignored()) if not is_pattern(path)]
    for rule in BuildFile("REPO.bazel", inputs.read("REPO.bazel"), "bzl").rules:
        if rule.kind == "ignore_directories" and rule.node:
            patterns += [node.value for node in walk(rule.node) if isinstance(node, String)]
    return patterns


def _kazel(inputs: Inputs) -> dict[str, Any]:
    path = inputs.index.workspace.config.get(BuildFilesSettings).kazel_config
    if (content := inputs.read(path)) is None:
        if path != BuildFilesSettings().kazel_config:
            raise UserError(f"kubewright.toml: build-files.kazel-config names {path}, which does not exist")
        return {}

    from kubewright.buildfiles.kazel.settings import parse_settings

    return parse_settings(content, path)._asdict()
