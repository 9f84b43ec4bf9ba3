"""Keeps symbolic links pointing at the same things through a move."""

from __future__ import annotations

import os
import posixpath

from kubewright.imports.move.relocation import Relocation
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.repo.moves import Relink


def relinks(relocation: Relocation) -> list[Relink]:
    index, before, after = relocation.graph.index, relocation.before, relocation.after
    old_vendor, new_vendor = (
        {f"vendor/{layout.modules[place]}": place for place in layout.linked} for layout in (before, after)
    )
    changes = []
    for directory in index.walk():
        for name in index.listing(directory).links:
            path = paths.join(directory, name)
            target = os.readlink(index.workspace.path(path))
            if path in old_vendor and path not in new_vendor:
                changes.append(Relink(path, target, None))
            elif not target.startswith("/") and (moved := _retargeted(relocation, target, directory)) != target:
                changes.append(Relink(relocation.path(path), target, moved))
    for path in sorted(new_vendor.keys() - old_vendor.keys()):
        if os.path.lexists(index.workspace.path(path)):
            raise UserError(
                f"{path}: this is in the way of a link to {new_vendor[path]}; remove the vendored copy first"
            )
        changes.append(Relink(path, None, posixpath.relpath(new_vendor[path], paths.parent(path))))
    return changes


def declared_links(relocation: Relocation, work: bytes | None) -> bytes | None:
    """A go.work for previews alone, which says what new links in vendor/ will: links are read from the real tree."""
    before, after = relocation.before, relocation.after
    lines = [f'\nreplace {after.modules[place]} => "./{place}"' for place in after.linked if place not in before.linked]
    return (work or b"") + os.fsencode("".join(lines)) if lines else None


def _retargeted(relocation: Relocation, target: str, directory: str) -> str:
    moved = relocation.relative(target, directory)
    return moved if moved == target else moved.removeprefix("./")
