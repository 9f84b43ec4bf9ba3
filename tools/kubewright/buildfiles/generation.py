"""Generates rules for the directories that have changed, and for those that depend on what changed in them."""

from __future__ import annotations

import os

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.model.project import Project
from kubewright.buildfiles.model.providers import Providers
from kubewright.buildfiles.model.remarks import FATAL, Reason, Remark
from kubewright.buildfiles.records import EXPORTS, INPUTS, LOOKUPS, REMARKS, STAMP, Records, Selection
from kubewright.buildfiles.walk import Walker
from kubewright.index.tree import Index
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.repo.writes import Edit


def generate(
    index: Index,
    options: Options,
    selection: Selection,
    records: Records,
    stale: set[str],
    *,
    survey_again: bool,
    prune: bool,
) -> tuple[list[Edit], list[Remark], list[Reason]]:
    """The edits, any remark that belongs to no directory, and the reasons for dependencies. Updates the records."""
    try:
        if survey_again and _survey(index, options, records):
            stale = {""}
    except UserError as error:
        records.project, records.directories = (), {}
        return [], [(FATAL, *error.place())], []
    before = {path: record[EXPORTS] for path, record in records.directories.items()}
    walker = Walker(index, options, Project(*records.project), selection, records, prune=prune)
    walker.revisit(stale)
    after = {path: record[EXPORTS] for path, record in records.directories.items()}
    providers = Providers(after.items())
    if before and before != after:
        moved = providers.differences(Providers(before.items()))
        users = {
            path for path, record in records.directories.items() if not moved.isdisjoint(record[LOOKUPS].split("\n"))
        }
        walker.revisit(users - walker.pending.keys())
    edits: list[Edit] = []
    reasons: list[Reason] = []
    for path in list(walker.pending):
        directory = walker.pending.pop(path)
        changes = _finish(directory, walker, providers, options)
        edits += changes
        reasons += directory.reasons or ()
        record = records.directories[path]
        record[INPUTS], record[REMARKS] = directory.inputs.stamps or None, [*directory.remarks] or None
        record[LOOKUPS] = "\n".join(directory.lookups)
        if changes:
            record[STAMP] = None
    return edits, [], reasons


def _survey(index: Index, options: Options, records: Records) -> bool:
    """Read the root's files again. True if what they say has changed, which voids every record."""
    from kubewright.buildfiles.survey import survey

    inputs = Inputs(index)
    project = tuple(survey(inputs, options))
    changed = project != records.project
    records.project, records.project_inputs = project, inputs.stamps
    if changed:
        records.directories = {}
    return changed


def _finish(directory: Directory, walker: Walker, providers: Providers, options: Options) -> list[Edit]:
    """Resolve a directory's imports, and format its BUILD file."""
    build, scope = directory.build, directory.scope
    edits = []
    if build and directory.managed:
        for rule in directory.generated:
            if rule.imports is not None:
                language, kind = scope.owners[rule.kind]
                language.resolve(rule, kind, directory, providers)
        scope.merger.merge_resolved(build, directory.generated, directory.retired)
        scope.load_repairer.repair(build)
    touched = directory.managed
    if walker.kazel:
        touched |= walker.kazel.update_rules(directory, providers)
        edits += walker.kazel.tag_index(directory, providers)
    if build and touched:
        content = build.format()
        if content != build.content or options.mode == "print":
            edits.append(_redirected(directory, Edit(build.path, build.content, content), options))
    return edits


def _redirected(directory: Directory, edit: Edit, options: Options) -> Edit:
    """An edit, moved to the tree that BUILD files are written to when that is not where they are read."""
    if not options.experimental_read_build_files_dir and not options.experimental_write_build_files_dir:
        return edit
    tree = options.experimental_write_build_files_dir
    candidates = [os.path.join(tree, paths.join(directory.path, name)) for name in directory.scope.common.build_names]
    path = next((path for path in candidates if directory.inputs.stamp(path)), candidates[0])
    return Edit(path, directory.inputs.read(path), edit.after)
