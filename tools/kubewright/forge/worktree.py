"""Work trees of our own, which borrow a repository's objects and leave no trace in it."""

import contextlib
import os
import shutil
import stat

from kubewright.repo.git import Git, GitError
from kubewright.repo.writes import write_file

_WHOLE_TREE = ("core.bare=false", "core.sparseCheckout=false", "core.splitIndex=false", "core.fsmonitor=false")


def check_out(git: Git, commit: str, directory: str) -> None:
    """Make a directory hold exactly a commit. Files that are already right are not touched.

    The caller must have the directory to itself.
    """
    try:
        _check_out(git, commit, directory)
    except (GitError, OSError):
        # A test may have left anything behind, such as read-only directories or a damaged index.
        _remove(directory)
        _check_out(git, commit, directory)


def _check_out(git: Git, commit: str, directory: str) -> None:
    own, shared = os.path.join(directory, ".git"), os.path.abspath(git.repo.common_dir)
    alternates = os.path.join(own, "objects", "info", "alternates")
    if not os.path.exists(alternates):
        object_format = git.run("rev-parse", "--show-object-format")
        git.run("init", "--quiet", "--template=", f"--object-format={object_format}", directory)
        write_file(alternates, os.fsencode(f"{shared}/objects\n"))
    with contextlib.suppress(FileNotFoundError):
        shutil.copyfile(os.path.join(shared, "shallow"), os.path.join(own, "shallow"))
    # Builds often ask `git describe`, or compare with a branch.
    refs = git.run_bytes("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes", "refs/tags")
    write_file(os.path.join(own, "packed-refs"), refs)
    write_file(os.path.join(own, "HEAD"), f"{commit}\n".encode())
    # The repository itself writes the files, so that its filters apply and a partial clone fetches what it lacks.
    environment = {"GIT_DIR": shared, "GIT_WORK_TREE": directory, "GIT_INDEX_FILE": os.path.join(own, "index")}
    options = ["-C", directory, *(word for setting in _WHOLE_TREE for word in ("-c", setting))]
    git.run(*options, "read-tree", "--reset", "-u", "--no-recurse-submodules", commit, env=environment)
    git.run(*options, "clean", "-ffdxq", env=environment)


def _remove(directory: str) -> None:
    for parent, folders, _ in os.walk(directory):
        for folder in (os.path.join(parent, name) for name in folders):
            if not os.path.islink(folder):
                os.chmod(folder, stat.S_IRWXU)
    with contextlib.suppress(FileNotFoundError):
        shutil.rmtree(directory)
