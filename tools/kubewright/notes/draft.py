"""Collects everything that the notes of a range are made of."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from kubewright.forge.github.site import has_credentials, web_url
from kubewright.notes.dependencies import Dependency, changed_dependencies
from kubewright.notes.entry import Entry, Status
from kubewright.notes.history import Change, find_changes, read_commits
from kubewright.notes.relations import settle
from kubewright.notes.sources import Messages, Progress, Source
from kubewright.notes.versions import Range
from kubewright.repo.errors import UserError
from kubewright.repo.findings import Finding
from kubewright.repo.git import Git
from kubewright.repo.settings.notes import NotesSettings
from kubewright.repo.workspace import Workspace


class Draft(NamedTuple):
    range: Range
    entries: list[Entry]
    """One for every change in the range, oldest first. A pick of several pull requests brings several changes."""
    dependencies: list[Dependency]
    url: str | None
    """The repository's page, if it has one."""
    asked_github: bool
    warnings: list[Finding]

    def having(self, status: Status) -> list[Entry]:
        return [entry for entry in self.entries if entry.status is status]


def collect(workspace: Workspace, span: Range, progress: Progress, *, offline: bool, maps: Sequence[str] = ()) -> Draft:
    """The draft of a range. `maps` are directories, as the user typed them, that apply after the configured ones."""
    git, settings = workspace.git, workspace.config.get(NotesSettings)
    url = web_url(workspace)
    asks_github = not offline and has_credentials() and url is not None
    source: Source = (messages := Messages(git, span.start))
    if asks_github:
        from kubewright.forge.github.repository import connect
        from kubewright.notes.pulls import PullRequests

        source = PullRequests(connect(workspace), workspace.cache, messages, progress)
    entries = settle(source.complete(_credited(_changes(git, span), url)), source, url)
    warnings: list[Finding] = []
    if directories := {name: workspace.path(name) for name in settings.maps} | {name: name for name in maps}:
        from kubewright.notes.maps import apply_maps, load_maps

        apply_maps(entries, load_maps(directories, warnings), warnings)
    dependencies = changed_dependencies(git, span.start, span.end, settings.dependency_files) if span.start else []
    return Draft(span, entries, dependencies, url, asks_github, warnings)


def _credited(changes: list[Change], url: str | None) -> list[Change]:
    """The merge of a branch in the repository itself names its owner, who need not be the author."""
    owner = url.split("/")[-2] if url else None
    return [each._replace(login="") if each.login == owner and each.labels is None else each for each in changes]


def _changes(git: Git, span: Range) -> list[Change]:
    commits = list(read_commits(git, span.end, *([f"^{span.start}"] if span.start else [])))
    if not commits and span.start != span.end:
        old, new = span.end_name, span.start_name
        raise UserError(f"{new} already has everything in {old}; put the older one first, as in {old}..{new}")
    if os.path.exists(shallow := os.path.join(git.repo.common_dir, "shallow")):
        with open(shallow, encoding="ascii") as file:
            edge = set(file.read().split())
        # The first commit of all is listed there too when the depth reaches it, but nothing is missing behind it.
        if any(commit.id in edge and "\nparent " in git.run("cat-file", "commit", commit.id) for commit in commits):
            raise UserError("this clone is shallow and lacks part of the range; run `git fetch --unshallow --tags`")
    return find_changes(commits, span.end)
