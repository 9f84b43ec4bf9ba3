"""Checks the two directories of a move, and lists what is in the first."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kubewright.imports.outsiders import git_ignored, is_repository
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.repo.paths import directories_of
from kubewright.repo.workspace import Workspace


def directories(workspace: Workspace, old_argument: str, new_argument: str) -> tuple[str, str]:
    """Both from the root. A path through a link, as in vendor/k8s.io/api/core, means where the link leads."""
    if not os.path.isdir(old_argument):
        problem = "this is a file; move its directory" if os.path.exists(old_argument) else "there is no such directory"
        raise UserError(f"{old_argument}: {problem}")
    asked = "config", "--bool", "--default=false", "core.sparseCheckout"
    if is_repository(workspace) and workspace.git.run(*asked) == "true":
        raise UserError("importers outside this sparse checkout would be missed; run `git sparse-checkout disable`")
    old, new = (_inside(workspace, argument) for argument in (old_argument, new_argument))
    if old == new:
        raise UserError(f"{new_argument}: the directory is there already")
    # To mv this means "into", and here it would spill the files into the parent that was meant.
    if new_argument.endswith("/") and os.path.isdir(new_argument) and os.listdir(new_argument):
        raise UserError(
            f"{new_argument}: NEW_DIR is the directory's whole new path; "
            f"write {new_argument}{paths.base(old)}, or leave out the last slash to move only the contents there"
        )
    return old, new


def _inside(workspace: Workspace, argument: str) -> str:
    path = os.path.relpath(os.path.realpath(argument), workspace.root)
    parts = path.split("/")
    if parts[0] == "..":
        raise UserError(f"{argument}: this is outside the repository at {workspace.root}")
    if path == ".":
        raise UserError(f"{argument}: this is the repository's root; name a directory inside it")
    if "vendor" in parts or ".git" in parts:
        raise UserError(f"{argument}: another program keeps what is in vendor/ and .git/; name a directory outside")
    for above in paths.upwards(path):
        if above and is_repository(workspace, above):
            raise UserError(f"{argument}: {above} is a repository of its own; move things within one repository")
    return path


def moved_files(workspace: Workspace, old: str, new: str) -> dict[str, str]:
    """The new path of each file and link. A destination that would mix with existing files is refused."""
    moved = {path: new + path[len(old) :] for path in _files(workspace, old)}
    if not moved:
        raise UserError(f"{old}: there are no files in it")
    filled = {paths.parent(path) for path in moved.values()}
    passed = directories_of(moved.values())
    others = (
        [path for path in _files(workspace, new) if path not in moved] if os.path.isdir(workspace.path(new)) else []
    )
    clashes = [path for path in others if paths.parent(path) in filled]
    for path in sorted([*passed, *moved.values()]):
        is_directory = os.path.isdir(workspace.path(path)) and not os.path.islink(workspace.path(path))
        if os.path.lexists(workspace.path(path)) and not paths.within(path, old) and is_directory != (path in passed):
            clashes.append(path)
    if clashes:
        raise UserError(f"{clashes[0]}: this is in the way; NEW_DIR is the directory's whole new path, not its parent")
    if is_repository(workspace):
        _check_ignored(workspace, old, new, moved)
    return moved


def _check_ignored(workspace: Workspace, old: str, new: str, moved: dict[str, str]) -> None:
    """The `git add -A` after a move must neither drop the tree nor take in what was kept out, such as a key."""
    first = next(iter(moved))
    ignored = git_ignored(workspace, [first, moved[first]])
    if ignored == {moved[first]}:
        raise UserError(f"{new}: git would ignore the files there; choose another place, or change .gitignore first")
    kept_out = workspace.git.paths("ls-files", "-zoi", "--exclude-standard", "--", f":(literal){old}")
    if not kept_out or len(kept_out) == len(moved):
        return
    listed = os.fsencode("\0".join(kept_out))
    fields = workspace.git.run("check-ignore", "-zv", "--no-index", "--stdin", stdin=listed).split("\0")
    # Each record is a rule's file, line and pattern, and the path. A .gitignore in the tree moves with it.
    by_others = [path for source, path in zip(fields[::4], fields[3::4], strict=False) if source not in moved]
    still = git_ignored(workspace, map(moved.__getitem__, by_others))
    if exposed := next((path for path in by_others if moved[path] not in still), None):
        raise UserError(
            f"{exposed}: git ignores this, but would not as {moved[exposed]}; add that to .gitignore, or delete it"
        )


def _files(workspace: Workspace, top: str) -> Iterator[str]:
    pending = [top]
    for directory in pending:
        for entry in sorted(os.scandir(workspace.path(directory)), key=lambda entry: entry.name):
            if entry.name == ".git":
                raise UserError(f"{directory}: this is a repository of its own; move it with `git mv` first")
            if entry.is_dir(follow_symlinks=False):
                pending.append(f"{directory}/{entry.name}")
            else:
                yield f"{directory}/{entry.name}"
