"""An index of the tree as it would be after a change, so that checks and the generator can run before it is made."""

from __future__ import annotations

import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from kubewright.index.tree import Index, Listing
from kubewright.repo import paths
from kubewright.repo.cache import Cache
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import Edit


@contextmanager
def preview(index: Index, edits: Iterable[Edit], moved: Mapping[str, str]) -> Iterator[Index]:
    """`moved` has the new path of each file that moves, and the edits are given by such new paths."""
    index.save()
    with tempfile.TemporaryDirectory(prefix="kubewright-") as scratch:
        yield _Preview(index, scratch, {edit.path: edit.after or b"" for edit in edits}, moved)


def behind_links(workspace: Workspace, path: str) -> str:
    """The path of the file that is written when a path is. Kubernetes' root BUILD file, for one, is a link."""
    return os.path.relpath(os.path.realpath(f"{workspace.root}/{path}"), workspace.root)


class _ReadOnlyCache(Cache):
    def store(self, name: str, value: Any) -> None:
        """What is learned about a tree that does not exist is not kept."""


class _Redirected(Workspace):
    """Each directory that changes has a stand-in, in which whatever stays the same is a link to the real thing."""

    def __init__(self, real: Workspace) -> None:
        super().__init__(real.root)
        self.config, self.cache = real.config, _ReadOnlyCache(real.root)
        self.stand_ins: dict[str, str] = {}

    def path(self, relative: str) -> str:
        if stand_in := self.stand_ins.get(relative):
            return stand_in
        directory, _, name = relative.rpartition("/")
        return f"{self.stand_ins[directory]}/{name}" if directory in self.stand_ins else super().path(relative)


class _Preview(Index):
    def __init__(self, real: Index, scratch: str, contents: dict[str, bytes], moved: Mapping[str, str]) -> None:
        workspace = _Redirected(real.workspace)
        super().__init__(workspace)
        self._records, self._stamps = dict(real._records), dict(real._stamps)
        self._real, self._contents = real, contents
        self._origins = {new: old for old, new in moved.items()}
        listings = _listings(real, contents, moved)
        # Stand-ins share a parent unless they share a name: directories are the dearest thing to make and remove.
        namesakes: Counter[str] = Counter()
        for directory in listings:
            name = paths.base(real.workspace.path(directory))
            namesakes[name.casefold()] += 1
            workspace.stand_ins[directory] = f"{scratch}/{namesakes[name.casefold()]}/{name}"
        for directory, listing in listings.items():
            stamp = 0
            if any(listing):
                stamp = int.from_bytes(os.urandom(8))
                self._fill(directory, listing, workspace.stand_ins)
            files, subdirs, links = map("\0".join, listing)
            self._stamps[directory], self._records[directory] = stamp, (stamp, "", files, subdirs, links)

    def file_stamp(self, path: str) -> int:
        return super().file_stamp(path if os.path.isabs(path) else self.workspace.path(path))

    def _fill(self, directory: str, listing: Listing, stand_ins: dict[str, str]) -> None:
        os.makedirs(stand_in := stand_ins[directory])
        for name in listing.files + listing.subdirs + listing.links:
            path = f"{directory}/{name}" if directory else name
            content = self._contents.get(behind_links(self.workspace, path) if name in listing.links else path)
            if (content := self._contents.get(path, content)) is not None:
                with open(f"{stand_in}/{name}", "wb") as file:
                    file.write(content)
            else:
                source = stand_ins.get(path) or self._real.workspace.path(self._origins.get(path, path))
                os.symlink(source, f"{stand_in}/{name}")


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
