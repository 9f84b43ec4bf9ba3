"""Brings the BUILD files that were up to date before a change up to date after it."""

from __future__ import annotations

from collections.abc import Mapping

from kubewright.buildfiles.model import paths
from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.plan import configured_options, is_bazel_workspace, plan
from kubewright.imports.discovery import BUILD_NAMES
from kubewright.imports.preview import behind_links
from kubewright.index.tree import Index
from kubewright.repo.errors import UserError
from kubewright.repo.settings.build_files import BuildFilesSettings
from kubewright.repo.writes import Edit

_SAMPLE = 20


def regenerated(before: Index, after: Index, edits: list[Edit], moved: Mapping[str, str]) -> list[Edit]:
    """The edits, with what the generator makes of them. A BUILD file that it would have changed anyway is left."""
    workspace = before.workspace
    if not workspace.config.get(BuildFilesSettings).enabled or not is_bazel_workspace(before):
        return edits
    origins = {new: old for old, new in moved.items()}
    if _is_kept_by_others(before, [origins.get(edit.path, edit.path) for edit in edits]):
        return edits
    options = configured_options(workspace)
    tops = options.directories or [""]
    earlier = plan(before, options, tops)
    if earlier.blocked:
        return edits
    places = {paths.parent(old): paths.parent(new) for old, new in moved.items()}
    stale = {paths.parent(edit.path) for edit in earlier.edits}
    stale |= {places[directory] for directory in stale if directory in places}
    merged = {edit.path: edit for edit in edits}
    for edit in plan(after, options, tops).edits:
        if paths.parent(edit.path) not in stale:
            path = real if (real := behind_links(workspace, edit.path)) in merged else edit.path
            merged[path] = merged.get(path, edit)._replace(after=edit.after)
    return [edit for edit in merged.values() if edit.before != edit.after]


def _is_kept_by_others(index: Index, files: list[str]) -> bool:
    """Whether most BUILD files near a change are in a form that the generator would never leave. This saves its run."""
    inputs = Inputs(index)
    builds = (paths.join(directory, name) for directory in sorted({*map(paths.parent, files)}) for name in BUILD_NAMES)
    sample = [path for path in builds if paths.base(path) in index.listing(paths.parent(path)).files][:_SAMPLE]
    odd = [paths.parent(path) for path in sample if not _is_formatted(path, inputs.read(path))]
    if len(odd) * 2 <= len(sample):
        return False
    result = plan(index, configured_options(index.workspace)._replace(r=False, indexing="none"), odd[:3])
    return result.blocked or bool(result.edits)


def _is_formatted(path: str, content: bytes | None) -> bool:
    try:
        return BuildFile(path, content).format() == content
    except UserError:
        return False
