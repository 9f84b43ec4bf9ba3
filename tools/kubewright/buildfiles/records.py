"""What is remembered of each directory between runs, and which directories that no longer describes."""

from __future__ import annotations

from typing import Any

from kubewright.buildfiles.model.inputs import Stamps, unchanged
from kubewright.buildfiles.model.options import Options
from kubewright.index.tree import Index

# A record is a list, which loads much faster than any named type would. These are its positions.
STAMP = 0
"""The directory's stamp; None while its BUILD file is out of date, so that it is worked out again."""
INPUTS = 1
UPDATED = 2
"""Whether it was among the directories to update, and not only searched for libraries."""
REMARKS = 3
SCOPE = 4
"""The plain form of the scope that it inherited."""
CHILDREN = 5
EXPORTS = 6
OUTCOME = 7
"""What its parent needs to know: the nearest packages in or below it, and whether this run manages any."""
LOOKUPS = 8

Record = list[Any]


class Selection:
    """The directories to update."""

    def __init__(self, tops: list[str], recursive: bool) -> None:
        self.tops = frozenset(tops)
        self.is_everything = recursive and "" in tops
        self._prefixes = tuple(f"{top}/" for top in tops) if recursive else ()

    def __contains__(self, path: str) -> bool:
        return self.is_everything or path in self.tops or path.startswith(self._prefixes)


class Records:
    """Runs on the whole tree and runs on parts of it keep separate records, so that neither undoes the other's."""

    def __init__(self, index: Index, options: Options, selection: Selection, *, reusable: bool) -> None:
        self._index, self._selection, self._reusable = index, selection, reusable
        self._name = "build-files" if selection.is_everything else "build-files-part"
        self._key = (options.command, options.decisive_flags(), repr(index.workspace.config))
        cached = index.workspace.cache.load(self._name)
        if not cached or cached[0] != self._key:
            cached = (None, {}, (), {})
        self.project_inputs: Stamps = cached[1]
        self.project: tuple[Any, ...] = cached[2]
        self.directories: dict[str, Record] = cached[3] if reusable else {}

    def project_is_current(self) -> bool:
        return bool(self.project) and unchanged(self.project_inputs, self._index)

    def stale(self) -> set[str]:
        """The directories to work out again. The root stands for all of them when nothing is known."""
        index, stamp, selection = self._index, self._index.stamp, self._selection
        stale = {
            path
            for path, record in self.directories.items()
            if record[STAMP] != stamp(path) or (record[INPUTS] and not unchanged(record[INPUTS], index))
        }
        if not selection.is_everything:
            stale |= {path for path, record in self.directories.items() if record[UPDATED] != (path in selection)}
        return stale if self.directories else {""}

    def forget(self, path: str) -> None:
        """Drop a directory and all below it."""
        for child in self.directories.pop(path)[CHILDREN] if path in self.directories else ():
            self.forget(child)

    def save(self) -> None:
        if self._reusable or not self.directories:
            self._index.workspace.cache.store(
                self._name, (self._key, self.project_inputs, self.project, self.directories)
            )
