"""Brings the BUILD files that were up to date before a change up to date after it."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.plan import configured_options, is_bazel_workspace, plan
from kubewright.imports.layout import nearest
from kubewright.imports.preview import behind_links
from kubewright.index.tree import Index
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.repo.paths import BUILD_NAMES
from kubewright.repo.settings.build_files import BuildFilesSettings
from kubewright.repo.writes import Edit

_SAMPLE = 20
_LIMITING = re.compile(r"gazelle:(exclude|ignore|build_file_name)\b[ \t]*(.*?)[ \t\r]*$", re.MULTILINE)


def regenerated(before: Index, after: Index, edits: list[Edit], moved: Mapping[str, str]) -> list[Edit]:
    """The edits, with what the generator makes of them. A BUILD file that it would have changed anyway is left."""
    workspace = before.workspace
    if not workspace.config.get(BuildFilesSettings).enabled or not is_bazel_workspace(before):
        return edits
    origins = {new: old for old, new in moved.items()}
    options = configured_options(workspace)
    if _is_kept_by_others(before, options, [origins.get(edit.path, edit.path) for edit in edits]):
        return edits
    tops = options.directories or [""]
    earlier = plan(before, options, tops)
    if earlier.blocked:
        return edits
    places = {paths.parent(old): paths.parent(new) for old, new in moved.items()}
    stale = {paths.parent(edit.path) for edit in earlier.edits}
    if not moved and stale <= {paths.parent(edit.path) for edit in edits}:
        # The generator agrees with every other file, so these are behind only by the imports that were just written.
        stale.clear()
    stale |= {places[directory] for directory in stale if directory in places}
    merged = {edit.path: edit for edit in edits}
    for edit in plan(after, options, tops).edits:
        if paths.parent(edit.path) not in stale:
            path = real if (real := behind_links(workspace, edit.path)) in merged else edit.path
            merged[path] = merged.get(path, edit)._replace(after=edit.after)
    return [edit for edit in merged.values() if edit.before != edit.after]


def _is_kept_by_others(index: Index, options: Options, files: list[str]) -> bool:
    """Whether most BUILD files near a change are in a form that the generator would never leave. This saves its run."""
    inputs = Inputs(index)
    if options.exclude or options.directories or options.build_file_name != Options().build_file_name:
        return False
    sample = [directory for directory in sorted({*map(paths.parent, files)}) if _build_file(inputs, directory)][
        :_SAMPLE
    ]
    return sum(_is_surely_stale(inputs, directory) for directory in sample) * 2 > len(sample)


def _is_surely_stale(inputs: Inputs, directory: str) -> bool:
    """Whether a BUILD file is not formatted, and nothing could be keeping the generator away from it."""
    if nearest(directory, inputs.index.bazel_ignored()) or b"ignore_directories" in (inputs.read("REPO.bazel") or b""):
        return False
    for above in paths.upwards(directory):
        for key, value in _LIMITING.findall(os.fsdecode(_build_file(inputs, above))):
            if key != "exclude" or re.search(r"[*?\[{]", value) or paths.within(directory, paths.join(above, value)):
                return False
    content = _build_file(inputs, directory)
    try:
        return BuildFile(paths.join(directory, BUILD_NAMES[0]), content).format() != content
    except UserError:
        return True


def _build_file(inputs: Inputs, directory: str) -> bytes:
    return next(filter(None, (inputs.read(paths.join(directory, name)) for name in BUILD_NAMES)), b"")
