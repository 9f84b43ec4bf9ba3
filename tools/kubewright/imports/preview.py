"""An index of the tree as it would be after a change, so that checks and the generator can run before it is made."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from kubewright.index.go import GoFile, go_files, scan_content
from kubewright.index.tree import Index, Listing, Memo
from kubewright.repo import paths
from kubewright.repo.cache import Cache
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import Edit


@contextmanager
def preview(index: Index, edits: Iterable[Edit], moved: Mapping[str, str]) -> Iterator[Index]:
    """`moved` has the new path of each file that moves, and the edits are given by such new paths."""
    with tempfile.TemporaryDirectory(prefix="kubewright-") as scratch:
        yield _Preview(index, _Changed(index, scratch, {edit.path: edit.after or b"" for edit in edits}, moved))


def behind_links(workspace: Workspace, path: str) -> str:
    """The path of the file that is written when a path is. Kubernetes' root BUILD file, for one, is a link."""
    return os.path.relpath(os.path.realpath(f"{workspace.root}/{path}"), workspace.root)


class _ReadOnlyCache(Cache):
    def load(self, name: str) -> Any:
        """The tree is in memory already."""
        return None if name == "tree" else super().load(name)

    def store(self, name: str, value: Any) -> None:
        """What is learned about a tree that does not exist is not kept."""


class _Changed(Workspace):
    """Leads each path to what would be there. The disk is slow, so scratch files are made only when asked for."""

    def __init__(self, real: Index, scratch: str, contents: dict[str, bytes], moved: Mapping[str, str]) -> None:
        super().__init__(real.workspace.root)
        self.config, self.cache = real.workspace.config, _ReadOnlyCache(self.root)
        self._scratch, self._contents, self._moved = scratch, contents, moved
        self._origins = {new: old for old, new in moved.items()}
        self.listings = _listings(real, contents, moved)
        # A stand-in has the name of its directory, after which rules are named.
        self._stand_ins = {
            directory: f"{scratch}/{number}/{paths.base(directory or self.root)}"
            for number, directory in enumerate(self.listings)
        }
        self._written: dict[str, str] = {}

    def path(self, relative: str) -> str:
        if relative in self._stand_ins:
            return self._stand_ins[relative]
        if relative not in self._written and (content := self.content(relative)) is not None:
            self._written[relative] = f"{self._scratch}/file-{len(self._written)}"
            with open(self._written[relative], "wb") as file:
                file.write(content)
        if relative in self._written:
            return self._written[relative]
        is_gone = relative in self._moved and relative not in self._origins
        return f"{self._scratch}/gone" if is_gone else super().path(self.origin(relative))

    def origin(self, path: str) -> str:
        return self._origins.get(path, path)

    def content(self, path: str) -> bytes | None:
        """What an edited file, or a link to one, would hold."""
        directory, _, name = path.rpartition("/")
        if path not in self._contents and directory in self.listings and name in self.listings[directory].links:
            path = behind_links(self, path)
        return self._contents.get(path)

    def fill(self, directory: str) -> None:
        """Make a directory's stand-in, for a scanner that opens files through it."""
        files, _, links = self.listings[directory]
        if not os.path.exists(stand_in := self._stand_ins[directory]):
            os.makedirs(stand_in)
            for name in files + links:
                os.symlink(self.path(paths.child(directory, name)), f"{stand_in}/{name}")


class _Preview(Index):
    def __init__(self, real: Index, changed: _Changed) -> None:
        super().__init__(changed)
        self._records, self._stamps = dict(real._records), dict(real._stamps)
        self._real, self._changed = real, changed
        for directory, listing in changed.listings.items():
            stamp = int.from_bytes(os.urandom(8)) if any(listing) else 0
            files, subdirs, links = map("\0".join, listing)
            self._stamps[directory], self._records[directory] = stamp, (stamp, "", files, subdirs, links)

    def memo(self, name: str) -> Memo:
        if name not in self._memos:
            self._memos[name] = _Scans(self._real, self._changed, name)
        return self._memos[name]

    def save(self) -> None:
        """What holds for the real tree too is in the real index."""


class _Scans(Memo):
    """What one scanner finds in each directory. The real index answers for those that stay as they are."""

    def __init__(self, real: Index, changed: _Changed, name: str) -> None:
        self._real, self._changed, self._scanner = real, changed, name
        self._found: dict[str, Any] = {}

    def get(self, directory: str, compute: Callable[[str], Any]) -> Any:
        if directory not in self._changed.listings:
            return self._real.memo(self._scanner).get(directory, compute)
        if directory not in self._found:
            if self._scanner == "go":
                self._found[directory] = list(self._go_files(directory))
            else:
                self._changed.fill(directory)
                self._found[directory] = compute(directory)
        return self._found[directory]

    def _go_files(self, directory: str) -> Iterator[GoFile]:
        """A change touches hundreds of Go packages, so these are scanned in memory, and only their edited files."""
        scanned = cache(lambda place: {file[0]: file for file in go_files(self._real, place)})
        files, _, links = self._changed.listings[directory]
        for name in sorted(files + links):
            path = paths.child(directory, name)
            if earlier := scanned(paths.parent(self._changed.origin(path))).get(name):
                content = self._changed.content(path)
                yield earlier if content is None else scan_content(name, content)


def _listings(index: Index, contents: Iterable[str], moved: Mapping[str, str]) -> dict[str, Listing]:
    """The entries that each changed directory will have."""
    changed: dict[str, tuple[set[str], set[str], set[str]]] = {}

    def entries(directory: str) -> tuple[set[str], set[str], set[str]]:
        if directory not in changed:
            files, subdirs, links = index.listing(directory)
            changed[directory] = set(files), set(subdirs), set(links)
        return changed[directory]

    links = {new for old, new in moved.items() if paths.base(old) in entries(paths.parent(old))[2]}
    for path in moved:
        for names in entries(paths.parent(path)):
            names.discard(paths.base(path))
        while (path := paths.parent(path)) and not any(entries(path)):
            entries(paths.parent(path))[1].discard(paths.base(path))
    for path in (*moved.values(), *contents):
        files, _, linked = entries(paths.parent(path))
        (linked if path in links or paths.base(path) in linked else files).add(paths.base(path))
        while path := paths.parent(path):
            above = paths.parent(path)
            if paths.base(path) in (changed[above][1] if above in changed else index.listing(above).subdirs):
                break
            entries(above)[1].add(paths.base(path))
    return {directory: Listing(*map(sorted, parts)) for directory, parts in changed.items()}
