"""Works out the changes that BUILD files need. When nothing has changed, it answers without loading the generator."""

from __future__ import annotations

import gc
import os
from collections.abc import Sequence
from typing import NamedTuple

from kubewright.buildfiles.model.options import Options, parse
from kubewright.buildfiles.model.remarks import FATAL, NOTE, WARNING, Reason, Remark
from kubewright.buildfiles.records import REMARKS, Records, Selection
from kubewright.index.tree import Index
from kubewright.repo.findings import Finding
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


def is_bazel_workspace(index: Index) -> bool:
    """Whether the repository has BUILD files, or is meant to."""
    files, _, links = index.listing("")
    return any(name in files or name in links for name in BAZEL_ROOT_FILES) or bool(
        index.find("BUILD.bazel") or index.find("BUILD")
    )


def plan(index: Index, options: Options, directories: Sequence[str] = ("",), *, prune: bool = False) -> Plan:
    """The changes in some directories, given from the root. With `prune`, rules whose sources are all gone go too."""
    collecting = gc.isenabled()
    # Generation makes no garbage cycles worth finding, and looking for them would take a fifth of its time.
    gc.disable()
    try:
        return _plan(index, options, Selection(list(directories), options.r), prune)
    finally:
        if collecting:
            gc.enable()


def _plan(index: Index, options: Options, selection: Selection, prune: bool) -> Plan:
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


def bazel_root(workspace: Workspace, start: str) -> str:
    """The nearest Bazel workspace at or above a directory, within the repository; failing that, the repository."""
    found = nearest(start, BAZEL_ROOT_FILES)
    inside = found and (os.path.commonpath([found, workspace.root]) == workspace.root)
    return found if found and inside else workspace.root
