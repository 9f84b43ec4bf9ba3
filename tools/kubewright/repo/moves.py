"""Moves a directory and changes files and links with it, completely or not at all."""

from __future__ import annotations

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from typing import NamedTuple

from kubewright.repo.writes import Edit, apply_edits, unified_diff


class Relink(NamedTuple):
    """The change of a symbolic link's target. None stands for a link that does not exist."""

    path: str
    before: str | None
    after: str | None


class Move(NamedTuple):
    """Edits and links are given by the paths that they have once the directory has moved."""

    old: str
    new: str
    files: dict[str, str]
    """The new path of each file and link that moves."""
    edits: list[Edit]
    links: list[Relink]


def apply_move(root: str, move: Move) -> None:
    """Signals wait until it is done, and a failure undoes each step that was taken."""
    held = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM, signal.SIGHUP))
    try:
        with ExitStack() as undo:
            source, target = f"{root}/{move.old}", f"{root}/{move.new}"
            if f"{target}/".startswith(f"{source}/") or source.startswith(f"{target}/"):
                _rename(source, source := f"{root}/.moving-{os.urandom(4).hex()}", undo)
                _remove_emptied(root, move.old, undo)
            _rename(source, target, undo)
            _remove_emptied(root, move.old, undo)
            for link in move.links:
                _set_link(f"{root}/{link.path}", link.after, undo)
                undo.callback(_set_link, f"{root}/{link.path}", link.before, ExitStack())
            apply_edits(root, move.edits)
            undo.pop_all()
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, held)


def _rename(source: str, target: str, undo: ExitStack) -> None:
    """A directory that exists at the target takes in the source's entries."""
    if os.path.isdir(target) and os.path.isdir(source) and not os.path.islink(source):
        for name in os.listdir(source):
            _rename(f"{source}/{name}", f"{target}/{name}", undo)
        _remove_directory(source, undo)
    elif os.path.lexists(target):
        raise FileExistsError(0, "it appeared while kubewright was running; run the command again", target)
    else:
        _make_directory(os.path.dirname(target), undo)
        os.rename(source, target)
        undo.callback(os.rename, target, source)


def _make_directory(path: str, undo: ExitStack) -> None:
    if not os.path.isdir(path):
        _make_directory(os.path.dirname(path), undo)
        os.mkdir(path)
        undo.callback(os.rmdir, path)


def _remove_directory(path: str, undo: ExitStack) -> None:
    mode = os.stat(path).st_mode
    os.rmdir(path)
    undo.callback(os.chmod, path, mode)
    undo.callback(os.mkdir, path)


def _remove_emptied(root: str, directory: str, undo: ExitStack) -> None:
    with suppress(OSError):
        while directory := os.path.dirname(directory):
            _remove_directory(f"{root}/{directory}", undo)


def _set_link(path: str, target: str | None, undo: ExitStack) -> None:
    if target is None:
        os.unlink(path)
        return
    _make_directory(os.path.dirname(path), undo)
    os.symlink(target, temporary := f"{path}.{os.urandom(4).hex()}.tmp")
    os.replace(temporary, path)


def move_diff(move: Move) -> Iterator[str]:
    """The move as a patch that `git apply` takes, a file at a time."""
    edits, relinked = {edit.path: edit for edit in move.edits}, {link.path for link in move.links}
    origins = {new: old for old, new in move.files.items()}
    for path in sorted({*origins, *edits} - relinked):
        old, edit = origins.get(path, path), edits.get(path)
        header = f"diff --git a/{old} b/{path}\n"
        if old != path:
            header += f"rename from {old}\nrename to {path}\n"
        elif edit and edit.before is None:
            header += "new file mode 100644\n"
        yield header + (unified_diff(edit).replace(f"--- a/{path}", f"--- a/{old}", 1) if edit else "")
    for path, before, after in move.links:
        if before is not None:
            old = origins.get(path, path)
            yield f"diff --git a/{old} b/{old}\ndeleted file mode 120000\n"
            yield unified_diff(Edit(old, os.fsencode(before), None))
        if after is not None:
            yield f"diff --git a/{path} b/{path}\nnew file mode 120000\n"
            yield unified_diff(Edit(path, None, os.fsencode(after)))
