"""The directories of a work tree, each with a stamp that changes whenever its listing or one of its sources does."""

import marshal
import os
import time
from collections.abc import Callable, Container, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from kubewright.repo.workspace import Workspace

# The files whose content some scanner reads. Of any other file the index knows only the name.
WATCHED_SUFFIXES = (
    *(".go", ".proto", ".py", ".pyi"),
    *(".c", ".cc", ".cpp", ".cxx", ".m", ".mm", ".h", ".hh", ".hpp", ".hxx", ".s", ".S"),
    *("BUILD", ".bazel", ".bzl", "WORKSPACE", ".bazelignore", "go.mod", "go.work"),
    *("OWNERS", "OWNERS_ALIASES", ".import-restrictions", "import-restrictions.yaml"),
)

# A file can change again within one tick of its file system's clock without its times changing.
_FINE_TICK_NS = 20_000_000
_COARSE_TICK_NS = 2_000_000_000

# This version of the marshal format does not look for shared objects, which halves the time to write it.
_WITHOUT_SHARING = 2

_identity = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size", "st_ino")

# A directory's stamp, the paths that the stamp covers, then the three parts of its listing. Each is one NUL-joined
# string, which loads several times faster than 30,000 separate names.
_Record = tuple[int, str, str, str, str]


class Listing(NamedTuple):
    """A directory's entries, sorted by name. A symbolic link is in `links` alone, whatever it points to."""

    files: list[str]
    subdirs: list[str]
    links: list[str]


class Index:
    """A view of the work tree as it was when first asked about. After changing files, call `forget`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._records: dict[str, _Record] = workspace.cache.load("tree") or {}
        self._stamps: dict[str, int] = {}
        self._everything: list[str] = []
        self._memos: dict[str, Memo] = {}
        self._changes = 0

    def stamp(self, directory: str) -> int:
        """A number that differs once the listing or a watched file has changed. The root is the empty string."""
        stamp = self._stamps.get(directory)
        if stamp is None:
            record = self._records.get(directory)
            try:
                stamp = record and hash(tuple(map(_identity, map(os.stat, record[1].split("\0")))))
            except OSError:
                stamp = None
            if record is None or stamp != record[0]:
                known, record = record, _scan(self.workspace.path(directory))
                self._records[directory] = record
                self._changes += record != known
            stamp = self._stamps[directory] = record[0]
        return stamp

    def file_stamp(self, path: str) -> int:
        """The like of `stamp` for one file, watched or not, present or not."""
        now = time.time_ns()
        try:
            return _stamp_of([_identity(os.stat(self.workspace.path(path)))], now)
        except OSError:
            return 0

    def listing(self, directory: str) -> Listing:
        """A directory's entries; none if it does not exist."""
        self.stamp(directory)
        _, _, files, subdirs, links = self._records[directory]
        return Listing(_split(files), _split(subdirs), _split(links))

    def walk(self, top: str = "", prune: Callable[[str], bool] | None = None) -> Iterator[str]:
        """Every directory from `top` down, parents first, less .git, those in .bazelignore, and symbolic links."""
        if top or prune:
            return self._walk(top, prune)
        # Every check of `verify` asks for the whole tree.
        self._everything = self._everything or list(self._walk("", None))
        return iter(self._everything)

    def _walk(self, top: str, prune: Callable[[str], bool] | None) -> Iterator[str]:
        skipped = self.bazel_ignored()
        pending = [top]
        while pending:
            directory = pending.pop()
            self.stamp(directory)
            yield directory
            if subdirs := self._records[directory][3]:
                prefix = f"{directory}/" if directory else ""
                for name in reversed(subdirs.split("\0")):
                    path = prefix + name
                    if name != ".git" and path not in skipped and not (prune and prune(path)):
                        pending.append(path)

    def find(self, *names: str) -> list[str]:
        """The paths of all files with one of the names, symbolic links included."""
        found = []
        for directory in self.walk():
            _, _, files, _, links = self._records[directory]
            for name in names:
                if (name in files and name in files.split("\0")) or (name in links and name in links.split("\0")):
                    found.append(f"{directory}/{name}" if directory else name)
        return found

    def bazel_ignored(self) -> frozenset[str]:
        """The paths that the root's .bazelignore lists."""
        try:
            with open(self.workspace.path(".bazelignore"), encoding="utf-8-sig", errors="surrogateescape") as file:
                lines = [line.strip() for line in file]
        except FileNotFoundError:
            return frozenset()
        return frozenset(os.path.normpath(line) for line in lines if line and not line.startswith("#"))

    def memo(self, name: str) -> "Memo":
        """The named table of values, one for each directory, that outlives this run."""
        if name not in self._memos:
            self._memos[name] = Memo(self, name)
        return self._memos[name]

    def forget(self) -> None:
        """Look at the disk afresh from here on."""
        self._stamps.clear()
        self._everything = []

    def save(self) -> None:
        """Keep what this run learned for the next."""
        if _worth_saving(self._changes, len(self._records)):
            # After a walk of the whole tree, what has not been looked at is gone.
            if self._everything:
                self._records = {directory: self._records[directory] for directory in self._stamps}
            self.workspace.cache.store("tree", self._records)
            self._changes = 0
        for memo in self._memos.values():
            memo.save(self._records)


class Memo:
    """Values computed from one directory's listing and watched files, kept until its stamp changes."""

    def __init__(self, index: Index, name: str) -> None:
        self._index, self._name = index, f"memo-{name}"
        self._entries: dict[str, tuple[int, bytes]] = index.workspace.cache.load(self._name) or {}
        self._changes = 0

    def get(self, directory: str, compute: Callable[[str], Any]) -> Any:
        """`compute(directory)`, which must return plain built-in values, or what it returned in an earlier run."""
        stamp = self._index.stamp(directory)
        entry = self._entries.get(directory)
        if entry and entry[0] == stamp:
            return marshal.loads(entry[1])
        value = compute(directory)
        self._entries[directory] = (stamp, marshal.dumps(value, _WITHOUT_SHARING))
        self._changes += 1
        return value

    def save(self, directories: Container[str]) -> None:
        if _worth_saving(self._changes, len(self._entries)):
            entries = {directory: entry for directory, entry in self._entries.items() if directory in directories}
            self._index.workspace.cache.store(self._name, entries)
            self._changes = 0


def _worth_saving(changes: int, entries: int) -> bool:
    """Scanning a few directories again costs the next run less than writing the whole table costs this one."""
    return changes * 300 > entries


def _scan(path: str) -> _Record:
    now = time.time_ns()
    files, subdirs, links = [], [], []
    try:
        # The directory's own times are taken first, so that an entry added during the scan shows next time.
        identities = [_identity(os.stat(path))]
        for entry in os.scandir(path):
            if entry.is_file(follow_symlinks=False):
                files.append(entry.name)
            elif entry.is_symlink():
                links.append(entry.name)
            elif entry.is_dir():
                subdirs.append(entry.name)
        watched = [f"{path}/{name}" for name in files if name.endswith(WATCHED_SUFFIXES)]
        identities += map(_identity, map(os.stat, watched))
    except FileNotFoundError:
        # Either the directory is gone, or a file went while it was being listed.
        return _scan(path) if os.path.isdir(path) else (0, path, "", "", "")
    except (NotADirectoryError, PermissionError):
        # Builds in containers leave directories that only root can read.
        return 0, path, "", "", ""
    for name in links:
        # A broken link fails every later look, so its directory is scanned on each run until it heals.
        exists = os.path.exists(link := f"{path}/{name}")
        if not (exists and name.startswith("bazel-") and os.path.isdir(link)):
            watched.append(link)
            identities += [_identity(os.stat(link))] if exists else []
    join = "\0".join
    return (
        _stamp_of(identities, now),
        join([path, *watched]),
        join(sorted(files)),
        join(sorted(subdirs)),
        join(sorted(links)),
    )


def _stamp_of(identities: list[tuple[int, int, int, int]], now: int) -> int:
    """Times too recent to prove anything give a stamp that no later look will match."""
    newest = max(identities)[0]
    tick = _FINE_TICK_NS if newest % 1_000_000_000 else _COARSE_TICK_NS
    return hash(tuple(identities)) if newest < now - tick else int.from_bytes(os.urandom(8))


def _split(names: str) -> list[str]:
    return names.split("\0") if names else []
