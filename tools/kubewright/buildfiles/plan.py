"""Works out the changes that BUILD files need. When nothing has changed, it answers without loading the generator."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from kubewright.buildfiles.model.options import Options, parse
from kubewright.buildfiles.model.remarks import FATAL, NOTE, WARNING, Reason, Remark
from kubewright.buildfiles.records import REMARKS, Records, Selection
from kubewright.index.tree import Index
from kubewright.repo.findings import Finding
from kubewright.repo.paths import BUILD_NAMES
from kubewright.repo.settings.build_files import BuildFilesSettings
from kubewright.repo.workspace import BAZEL_ROOT_FILES, Workspace, nearest
from kubewright.repo.writes import Edit


class Plan(NamedTuple):
    edits: list[Edit]
    """Empty if the plan is blocked. With `-mode=print`, unchanged files are here too."""
    remarks: list[Remark]
    reasons: list[Reason]

    @property
    def blocked(self) -> bool:
        return any(remark[0] == FATAL for remark in self.remarks)

    def findings(self, *, verbose: bool = False) -> list[Finding]:
        shown = [remark for remark in self.remarks if verbose or remark[0] != NOTE]
        return sorted(Finding(path, line, message, warning=level <= WARNING) for level, path, line, message in shown)


def configured_options(workspace: Workspace) -> Options:
    """The options that kubewright.toml gives every run."""
    return parse(workspace.config.get(BuildFilesSettings).flags, source="kubewright.toml: build-files.flags")


def bazel_roots(index: Index) -> list[str]:
    """The root if it is a Bazel workspace; else the outermost ones below it; else the root if it has BUILD files."""
    files, _, links = index.listing("")
    if any(name in files or name in links for name in BAZEL_ROOT_FILES):
        return [""]
    found = index.find(*BAZEL_ROOT_FILES, *BUILD_NAMES)
    places = [path.rpartition("/") for path in found if "/testdata/" not in f"/{path}" and "/vendor/" not in f"/{path}"]
    if places and os.path.exists(index.workspace.path(".git")):
        ignored = index.workspace.git.ignored(found)
        places = [place for place in places if "".join(place) not in ignored]
    roots = {directory for directory, _, name in places if name in BAZEL_ROOT_FILES}
    outermost = sorted(root for root in roots if not any(root.startswith(f"{other}/") for other in roots))
    return outermost or ([""] if places else [])


def is_bazel_workspace(index: Index) -> bool:
    return bazel_roots(index) == [""]


def plan(index: Index, options: Options, directories: Sequence[str] = ("",), *, prune: bool = False) -> Plan:
    """The changes in some directories, given from the root. With `prune`, rules whose sources are all gone go too."""
    selection = Selection(list(directories), options.r)
    # Which directories a lazy run visits depends on what it finds, so its records would have gaps.
    complete = options.indexing == "all" or selection.is_everything
    reusable = complete and options.mode != "print" and not options.explain
    records = Records(index, options, selection, reusable=reusable)
    stale, current = records.stale(), records.project_is_current()
    result = Plan([], [], [])
    if stale or not current:
        from kubewright.buildfiles.generation import generate

        result = Plan(*generate(index, options, selection, records, stale, survey_again=not current, prune=prune))
        records.save()
    index.save()
    result.remarks.extend(
        remark for record in records.directories.values() if record[REMARKS] for remark in record[REMARKS]
    )
    return result._replace(edits=[]) if result.blocked else result


def workspace_around(start: str) -> Workspace:
    """The nearest Bazel workspace at or above a directory, within its repository; failing that, the repository."""
    repository = Workspace.find(start)
    found = nearest(start, BAZEL_ROOT_FILES)
    return repository.nested(found) if found and found.startswith(f"{repository.root}/") else repository
