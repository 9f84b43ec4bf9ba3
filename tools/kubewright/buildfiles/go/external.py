"""Finds the external repository that holds a Go import, from the workspace's own files alone."""

import re

from kubewright.buildfiles.go import names
from kubewright.buildfiles.go.settings import GoSettings
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.model.project import Project
from kubewright.repo import paths
from kubewright.starlark.labels import Label

# Hosts at which an import path shows where its repository begins.
_CONVENTIONAL_ROOT = (
    r"(?:(?:github\.com/[^/]+|golang\.org/x|google\.golang\.org|cloud\.google\.com|k8s\.io|sigs\.k8s\.io)/[^/]+%s"
    r"|gopkg\.in/(?:[^/]+/)?[^/]+\.v\d+)(?=/|$)"
)
_MAJOR_VERSION = r"(?:/v(?:[2-9]|[1-9]\d+))?"


class Externals:
    def __init__(self, options: Options, project: Project) -> None:
        self._guessing = options.external != "static"
        declared = {path: (names.repository_name(path), "") for path in options.known_import} | project.go_repositories
        self._roots = {module: (module, name, convention) for module, (name, convention) in declared.items()}
        # Code that is not in a module may import example.com/m/v2 as example.com/m.
        for module in declared:
            short = names.without_major_version(module)
            if short and not self._find_root(short):
                self._roots[short] = self._roots[module]
        for module in project.go_requirements:
            self._roots.setdefault(module, (module, "", ""))

    def declared(self, import_path: str, settings: GoSettings) -> Label | None:
        """The label in a repository that WORKSPACE, go.mod or -known_import names."""
        nested = (module for module in paths.upwards(import_path) if module in settings.requires)
        root = self._find_root(import_path) or next(((module, "", "") for module in nested), None)
        return _label(import_path, *root, settings) if root else None

    def guessed(self, import_path: str, settings: GoSettings) -> Label | None:
        """The label that an undeclared repository would have, where its host's conventions tell."""
        versioned = settings.in_module or names.without_major_version(import_path)
        match = self._guessing and re.match(_CONVENTIONAL_ROOT % (_MAJOR_VERSION if versioned else ""), import_path)
        return _label(import_path, match[0], "", "", settings) if match else None

    def _find_root(self, path: str) -> tuple[str, str, str] | None:
        while path and path not in self._roots:
            path = paths.parent(path)
        return self._roots.get(path)


def _label(import_path: str, module: str, repository: str, convention: str, settings: GoSettings) -> Label:
    if convention == "import_alias":
        convention = settings.naming_external or settings.naming
    convention = convention or settings.naming_external or names.DEFAULT_LIBRARY
    inside = next(
        (path for path in (import_path, names.without_major_version(import_path)) if paths.within(path, module)), module
    )
    repository = repository or names.repository_name(module)
    return Label(repository, paths.below(inside, module), names.library_name(convention, import_path))
