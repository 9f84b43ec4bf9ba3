"""What the files at the root say about the whole workspace."""

from __future__ import annotations

from typing import Any, NamedTuple


class Project(NamedTuple):
    """It holds only plain values, because it is cached."""

    name: str
    """What the workspace calls itself in labels."""
    apparent_names: dict[str, str]
    """The repository name under which MODULE.bazel knows each module."""
    go_repositories: dict[str, tuple[str, str]]
    """By import path: the repository's name and its naming convention, which is empty where it is not declared."""
    repositories: frozenset[str]
    """The names of the repositories that WORKSPACE or a `bazel_dep` declares, of whatever kind."""
    go_requirements: list[str]
    """The modules that go.mod files require."""
    go_roots: dict[str, str]
    """By directory: the import path of the root's module and of each staging module."""
    rules_go_version: tuple[int, ...]
    ignored: list[str]
    """Patterns from .bazelignore and REPO.bazel."""
    kazel: dict[str, Any]
    """The content of .kazelcfg.json; empty if there is none."""

    def repository(self, module: str, workspace_name: str) -> str:
        """The name for a module in labels, which is its traditional one unless MODULE.bazel has it."""
        return self.apparent_names.get(module) or workspace_name
