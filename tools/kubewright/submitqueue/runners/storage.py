"""Where local runs keep their logs, work trees and caches, and how those are kept from filling the disk.

Only what is named as we name it is ever deleted, and nothing whose lock is held. A link in place of a directory of
logs or of a disk cache leads to somebody else's.
"""

import contextlib
import fcntl
import glob
import hashlib
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, TextIO

from kubewright.forge.worktree import remove
from kubewright.repo.cache import Cache
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git
from kubewright.submitqueue.journal import queues_directory
from kubewright.submitqueue.runners.supervisor import ALIVE, OUTPUTS_SUFFIX

RUNS, GRAPH, SUBMODULES, DISK_CACHE = "runs", "graph", "submodules", "bazel-cache"

_KEPT_SECONDS = 14 * 24 * 3600
_TRIMMING_SECONDS = 600
_LOG_BYTES = 2 << 30
_RUN = re.compile(r"[0-9a-f]{12}")
_TREE = re.compile(rf"\d+|{GRAPH}")
_DOWNLOAD = re.compile(r"[0-9a-f]{16}")
_BLOB = re.compile(r"[0-9a-f]{32,}")


class _Item(NamedTuple):
    used: float
    size: int
    path: str


def scratch_directory(git: Git, state: str) -> str:
    """The place in the cache for the work trees of a queue. All work trees of a repository share it."""
    cache = _cache(git)
    with contextlib.suppress(OSError):
        if os.access(cache.make_directory(), os.W_OK):
            return os.path.join(cache.directory, "queue", os.path.basename(state))
    raise UserError(f"{cache.directory}: the queue's work trees cannot be written here; set KUBEWRIGHT_CACHE_DIR")


def try_lock(path: str) -> TextIO | None:
    """The file, locked until every copy of its descriptor is closed; None if another holds it."""
    file = open(path, "a")  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file


class Storage:
    """One queue's directories. `stop_server` ends the Bazel server of a work tree."""

    def __init__(
        self, git: Git, state: str, scratch: str, cache_bytes: float, stop_server: Callable[[str], None]
    ) -> None:
        self.state, self.scratch = os.path.abspath(state), os.path.abspath(scratch)
        self._git, self._cache_bytes, self._stop_server = git, cache_bytes, stop_server

    def run_directory(self, run: str) -> str:
        return os.path.join(self.state, RUNS, os.path.basename(run))

    def work_trees(self) -> list[str]:
        """Those that runs have used."""
        return _named([self.scratch], re.compile(r"\d+"))

    def trim(self) -> None:
        """Now and then, trim for every queue of the repository, since the base of one may be gone for good."""
        stamp, now = Path(self.state, "trimmed"), time.time()
        if stamp.exists() and 0 <= now - stamp.stat().st_mtime < _TRIMMING_SECONDS:
            return
        stamp.touch()
        states = {self.state, *_inside(queues_directory(self._git))}
        scratches = {self.scratch, *_inside(os.path.join(_cache(self._git).directory, "queue"))}
        scratches |= {os.path.join(state, "scratch") for state in states}
        oldest = now - _KEPT_SECONDS
        runs = _named(_own(states, RUNS), _RUN)
        for run in _surplus(_measured(runs), oldest, _LOG_BYTES):
            _unless_in_use(run, os.path.join(run, ALIVE), remove)
        for tree in _named(scratches, _TREE):
            _unless_in_use(tree, f"{tree}.lock", self._retire, oldest)
        for download in _named(_own(scratches, SUBMODULES), _DOWNLOAD):
            _unless_in_use(download, f"{download}.lock", remove, oldest)
        # Bazel dates an entry anew at each hit. Its own collector needs version 7.4, and a server that sits idle.
        blobs = (blob for cache in _own(scratches, DISK_CACHE) for blob in _files(cache, _BLOB))
        for blob in _surplus(blobs, oldest, self._cache_bytes):
            with contextlib.suppress(OSError):
                os.unlink(blob)

    def _retire(self, tree: str) -> None:
        """A tree's lock is as old as the tree. One in steady use goes too, for Bazel never deletes stale outputs."""
        note = Path(f"{tree}{OUTPUTS_SUFFIX}")
        outputs = os.fsdecode(note.read_bytes()).strip() if note.exists() else ""
        # Bazel names an output base after its workspace. Any other is the user's choice, and may hold their builds.
        digest = hashlib.md5(os.fsencode(os.path.realpath(tree)), usedforsecurity=False).hexdigest()
        if os.path.basename(outputs) == digest:
            if os.path.exists(os.path.join(outputs, "server", "server.pid.txt")):
                self._stop_server(tree)
            remove(outputs)
        remove(Cache(os.path.realpath(tree)).directory)
        remove(tree)
        note.unlink(missing_ok=True)
        os.utime(f"{tree}.lock")


def _cache(git: Git) -> Cache:
    return Cache(os.path.realpath(git.repo.common_dir).removesuffix("/.git"))


def _unless_in_use(path: str, lock: str, delete: Callable[[str], None], older_than: float | None = None) -> None:
    """What cannot be deleted is left for the next time, and must not stop a run."""
    with contextlib.suppress(OSError):
        if (older_than is None or os.path.getmtime(lock) < older_than) and (claim := try_lock(lock)):
            with claim:
                delete(path)


def _surplus(items: Iterable[_Item], oldest: float, limit: float) -> Iterator[str]:
    """Those that are too old, or that no longer fit once the newer ones are counted."""
    for item in sorted(items, reverse=True):
        limit -= item.size
        if limit < 0 or item.used < oldest:
            yield item.path


def _inside(directory: str) -> list[str]:
    return glob.glob(os.path.join(glob.escape(directory), "*"))


def _own(parents: Iterable[str], name: str) -> list[str]:
    return [path for parent in parents if not os.path.islink(path := os.path.join(parent, name))]


def _named(directories: Iterable[str], name: re.Pattern[str]) -> list[str]:
    paths = (path for directory in directories for path in _inside(directory))
    return sorted(path for path in paths if name.fullmatch(os.path.basename(path)) and not os.path.islink(path))


def _measured(directories: Iterable[str]) -> Iterator[_Item]:
    for directory in directories:
        with contextlib.suppress(OSError):
            yield _Item(os.path.getmtime(directory), sum(file.size for file in _files(directory)), directory)


def _files(directory: str, name: re.Pattern[str] | None = None) -> Iterator[_Item]:
    for parent, _, files in os.walk(directory):
        for path in (f"{parent}/{file}" for file in files if not name or name.fullmatch(file)):
            with contextlib.suppress(OSError):
                status = os.lstat(path)
                # A small file takes a whole block.
                yield _Item(status.st_mtime, max(status.st_size, status.st_blocks * 512), path)
