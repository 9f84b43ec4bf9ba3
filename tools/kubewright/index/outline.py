"""What each directory adds to the layout of packages. Unlike the index, it is checked without a look at the sources."""

from kubewright.index.tree import Index
from kubewright.repo.paths import BUILD_NAMES

# This is a plain tuple because there are thousands, and they are cached.
Sketch = tuple[int, list[str], list[str], list[str]]
"""A directory's own stamp, the BUILD files among its files, its subdirectories and its symbolic links."""


class Outline:
    def __init__(self, index: Index) -> None:
        # A listing from before its directory's stamp was taken would pass for current in every later run.
        index.forget()
        self._index = index
        self._kept: dict[str, Sketch] = index.workspace.cache.load("outline") or {}
        self._seen: dict[str, Sketch] = {}

    def sketch(self, directory: str) -> Sketch:
        if not (sketch := self._seen.get(directory)):
            stamp, sketch = self._index.file_stamp(directory), self._kept.get(directory)
            if not sketch or sketch[0] != stamp:
                files, subdirs, links = self._index.listing(directory)
                sketch = stamp, [name for name in BUILD_NAMES if name in files], subdirs, links
            self._seen[directory] = sketch
        return sketch

    def stamp(self, directory: str) -> int:
        """A number that differs once the listing has changed, or what one of its links points to."""
        stamp, _, _, links = self.sketch(directory)
        return self._index.stamp(directory) if links else stamp

    def save(self) -> None:
        if self._seen != self._kept:
            self._index.workspace.cache.store("outline", self._seen)
