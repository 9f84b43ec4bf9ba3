"""Work trees of our own, which borrow a repository's objects and leave no trace in it."""

import contextlib
import os
import shutil
import stat
from collections.abc import Callable, Mapping
from pathlib import Path

from kubewright.forge import submodules
from kubewright.forge.gitdir import GitDir
from kubewright.forge.submodules import Project, SubmoduleError, real_directory
from kubewright.repo.git import GitError
from kubewright.repo.writes import write_file

_WHOLE_TREE = ("core.bare=false", "core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false")


def check_out(project: Project, commit: str, directory: str) -> None:
    """Make a directory a repository that holds exactly a commit, with its submodules. Right files are not touched.

    The caller must have the directory to itself. Raises SubmoduleError, and GitError if git refuses the tree.
    """
    _again_from_nothing(lambda: _check_out(project, commit, directory, {}), directory)


def export(project: Project, commit: str, directory: str, records: str, env: Mapping[str, str]) -> None:
    """As `check_out`, but just the files. What git knows of them is kept in `records`, and its filters see `env`."""
    _again_from_nothing(
        lambda: _write_files(project, project.holder(commit), commit, directory, records, env), directory, records
    )


def remove(directory: str) -> None:
    """Delete a directory, if it is there, with any read-only ones inside it. No link is followed."""
    if os.path.islink(directory):
        os.unlink(directory)
    with contextlib.suppress(FileNotFoundError):
        os.chmod(directory, stat.S_IRWXU)
    for parent, folders, _ in os.walk(directory):
        for folder in (os.path.join(parent, name) for name in folders):
            if not os.path.islink(folder):
                os.chmod(folder, stat.S_IRWXU)
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(directory)


def _again_from_nothing(attempt: Callable[[], None], *directories: str) -> None:
    try:
        attempt()
    except (GitError, OSError):
        # A test or a crash may have left anything behind, such as read-only directories or a locked index.
        for directory in directories:
            remove(directory)
        attempt()


def _check_out(project: Project, commit: str, directory: str, env: Mapping[str, str]) -> None:
    source, own = project.holder(commit), os.path.join(directory, ".git")
    alternates = os.path.join(own, "objects", "info", "alternates")
    if not os.path.exists(alternates):
        remove(directory)
        GitDir(source.git, own).create()
        GitDir(source.git, own).run("config", "submodule.active", ".")
    write_file(alternates, os.fsencode(f"{source.path}/objects\n"))
    Path(own, "shallow").unlink(missing_ok=True)
    with contextlib.suppress(FileNotFoundError):
        shutil.copyfile(os.path.join(source.path, "shallow"), os.path.join(own, "shallow"))
    # Builds often ask `git describe`, or compare with a branch.
    refs = source.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
    write_file(os.path.join(own, "packed-refs"), os.fsencode(refs and f"{refs}\n"))
    write_file(os.path.join(own, "HEAD"), f"{commit}\n".encode())
    _write_files(project, source, commit, directory, own, env)


def _write_files(
    project: Project, source: GitDir, commit: str, directory: str, records: str, env: Mapping[str, str]
) -> None:
    for place in (directory, records):
        os.makedirs(place, exist_ok=True)
    _reset(source, commit, directory, records, env)
    pins = project.pins(commit) if os.path.lexists(os.path.join(directory, submodules.FILE_NAME)) else []
    wanted = {pin.path: (inner, pin.commit) for pin in pins if pin.commit and (inner := project.submodule(pin))}
    # Git clears out neither a submodule that is to stay empty nor one that has become a plain directory.
    note = Path(records, "filled-submodules")
    filled = set(os.fsdecode(note.read_bytes()).split("\0")) - {""} if note.exists() else set()
    if stale := [place for path in filled - wanted.keys() if (place := real_directory(directory, path))]:
        for place in stale:
            remove(place)
        _reset(source, commit, directory, records, env)
    if filled != wanted.keys():
        write_file(str(note), os.fsencode("\0".join(wanted)))
    for path, (inner, pinned) in wanted.items():
        if not (place := real_directory(directory, path)):
            raise SubmoduleError(f"{inner.path}: a link or a file is in the way of this submodule; move one of them")
        _check_out(inner, pinned, place, env)


def _reset(source: GitDir, commit: str, directory: str, records: str, env: Mapping[str, str]) -> None:
    """The repository itself writes the files, so that its filters apply and a partial clone fetches what it lacks."""
    places = {**env, "GIT_WORK_TREE": directory, "GIT_INDEX_FILE": os.path.join(records, "index")}
    options = ["-C", directory, *(word for setting in _WHOLE_TREE for word in ("-c", setting))]
    source.run(*options, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit, env=places)
    source.run(*options, "clean", "-ffdxq", env=places)
