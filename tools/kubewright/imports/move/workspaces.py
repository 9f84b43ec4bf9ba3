"""Says which labels are about a moving directory, where one repository holds several Bazel workspaces."""

from __future__ import annotations

import os
import re

from kubewright.buildfiles.model.inputs import Inputs
from kubewright.imports.move.relocation import Relocation
from kubewright.index.tree import Index
from kubewright.repo import paths
from kubewright.repo.workspace import BAZEL_ROOT_FILES

_OWN_NAME = re.compile(rb"""(?m)^(?:workspace|module)\(\s*name\s*=\s*["']([^"']+)""")
_LOCAL_NAME = re.compile(rb"""(?m)^local_(?:path_override|repository)\([^)]*?name\s*=\s*["']([^"']+)""")


def workspace_of(index: Index, directory: str) -> str:
    """The root of the nearest workspace at or above a directory; failing that, the repository's."""
    roots = (above for above in paths.upwards(directory) if {*index.listing(above).files} & {*BAZEL_ROOT_FILES})
    return next(roots, "")


def changes_workspace(relocation: Relocation) -> bool:
    """Whether the directory leaves one workspace for another. A workspace that moves whole stays itself."""
    index, old = relocation.graph.index, relocation.old
    home, target = (workspace_of(index, paths.parent(place)) for place in (old, relocation.new))
    return home != target and workspace_of(index, old) != old


def repository_names(relocation: Relocation, inputs: Inputs, workspace: str) -> set[str]:
    """What labels in a workspace call the one that holds the moving directory. The empty name is that of `//a`."""

    def stated(root: str, pattern: re.Pattern[bytes]) -> set[str]:
        contents = (inputs.read(paths.child(root, name)) or b"" for name in BAZEL_ROOT_FILES)
        return {os.fsdecode(name) for content in contents for name in pattern.findall(content)}

    if changes_workspace(relocation):
        return set()
    home = workspace_of(inputs.index, paths.parent(relocation.old))
    own = stated(home, _OWN_NAME)
    # Without a local override, the name is that of a release, in which nothing has moved.
    return {"", *own} if workspace == home else own & stated(workspace, _LOCAL_NAME)
