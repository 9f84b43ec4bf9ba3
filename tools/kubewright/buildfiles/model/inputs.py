"""Reads the work tree and remembers what was read, so that a cached result knows when it is out of date."""

import os

from kubewright.index.tree import Index, Listing
from kubewright.repo.text import read_bytes

MAX_FILE_BYTES = 32 << 20

# A directory's entry ends with a slash.
Stamps = dict[str, int]


class Inputs:
    __slots__ = ("index", "stamps")

    def __init__(self, index: Index) -> None:
        self.index = index
        self.stamps: Stamps = {}

    def listing(self, directory: str) -> Listing:
        """A directory's entries. The result then depends on them, and on the sources among them."""
        self.stamps[f"{directory}/"] = self.index.stamp(directory)
        return self.index.listing(directory)

    def stamp(self, path: str) -> int:
        """A file's stamp, which is 0 if it is absent. The result then depends on the file."""
        stamp = self.stamps[path] = self.index.file_stamp(path)
        return stamp

    def read(self, path: str) -> bytes | None:
        """A file's content, or None if there is no such file. The path is absolute or from the root."""
        self.stamp(path)
        absolute = self.index.workspace.path(path)
        # Opening a named pipe would wait for ever.
        return read_bytes(absolute, path, MAX_FILE_BYTES) if os.path.isfile(absolute) else None


def unchanged(stamps: Stamps, index: Index) -> bool:
    return all(
        stamp == (index.stamp(path[:-1]) if path.endswith("/") else index.file_stamp(path))
        for path, stamp in stamps.items()
    )
