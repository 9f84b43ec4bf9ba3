"""What every target stands on: the files and labels that WORKSPACE, MODULE.bazel and .bazelrc name."""

from typing import NamedTuple

from kubewright.index.tree import Index
from kubewright.repo.settings.bazel import BazelSettings
from kubewright.repo.workspace import BAZEL_ROOT_FILES

ROOT_FILES = (*BAZEL_ROOT_FILES, "WORKSPACE.bzlmod")


class Foundations(NamedTuple):
    files: dict[str, str]
    """The paths that they name, each with the file that names it."""
    directories: dict[str, str]
    """Likewise, the directories in which any file may matter."""
    labels: dict[tuple[str, str], str]
    """Likewise their labels and target patterns, as package and name."""
    repos: dict[str, str]
    """The usual name of each repository that has another here; for the main repository, the empty string."""
    local_repos: list[str]
    deleted_packages: list[str]
    notes: list[str]
    """Where and why one of the files could not be read."""


def foundations(index: Index) -> Foundations:
    workspace = index.workspace
    settings = workspace.config.get(BazelSettings)
    options = " ".join(("build", *settings.command, *settings.startup_flags, *settings.flags))
    cached = workspace.cache.load("foundations")
    if cached and cached[0] == options and all(index.file_stamp(path) == stamp for path, stamp in cached[1].items()):
        return Foundations(*cached[2])

    from kubewright.index.survey import Survey

    survey = Survey(index, options)
    workspace.cache.store("foundations", (options, survey.stamps, tuple(survey.found)))
    return survey.found
