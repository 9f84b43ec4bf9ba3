"""Finds what a dotted name means under a tree's source roots, without trying each of hundreds in turn."""

from __future__ import annotations

import sys
from functools import cache
from itertools import chain

from kubewright.imports.layout import Layout, nearest
from kubewright.index.tree import Index
from kubewright.repo import paths


class PythonPath:
    def __init__(self, index: Index, layout: Layout) -> None:
        self._index, self._layout = index, layout
        self._entries = cache(self._find_entries)
        self._files = cache(lambda directory: {*index.listing(directory).files})
        self.module = cache(self._module)
        self.published = cache(self._published)

    def is_module(self, path: str) -> bool:
        return path.endswith(".py") and paths.base(path) in self._files(paths.parent(path))

    def is_importable(self, name: str, directory: str) -> bool:
        """A directory without __init__.py counts too, though it is no module."""
        if self.module(name, directory):
            return True
        above, _, last = (path := name.replace(".", "/")).rpartition("/")
        return any(last in self._index.listing(paths.child(root, above)).subdirs for root in self._holders(path))

    def roots_near(self, path: str, directory: str) -> list[str]:
        """The roots that have a path, as a directory tries them: its own, then those that part from it latest."""
        own, above = nearest(directory, self._layout.python_roots), {*paths.upwards(directory)}
        return sorted(self._holders(path), key=lambda root: (root != own, -len(nearest(root, above) or "")))

    def _module(self, name: str, directory: str) -> str | None:
        """The file of a module, looked for near the importer's directory first."""
        path = name.replace(".", "/")
        if path.partition("/")[0] in sys.stdlib_module_names or not self._holders(path):
            return None

        def under(roots: list[str]) -> str | None:
            files = (paths.child(root, path + ending) for root in roots for ending in ("/__init__.py", ".py"))
            return next(filter(self.is_module, files), None)

        # Every project may have a tests.conftest, so the others are sorted only if its own has none.
        return under([nearest(directory, self._layout.python_roots) or ""]) or under(self.roots_near(path, directory))

    def _published(self, name: str) -> str:
        """The right spelling of a dotted name, which is itself unless it leads through a source root."""
        for outer in self._holders(name.partition(".")[0]):
            path = paths.join(outer, name.replace(".", "/"))
            inner = self._layout.python_root_of(path)
            if len(inner) > len(outer) and self._layout.python_roots[inner]:
                return self._layout.python_name(path)
        return name

    def _holders(self, path: str) -> list[str]:
        """The roots under which a path exists, as it is or with .py."""
        return self._entries(paths.parent(path)).get(paths.base(path), []) if path else [*self._layout.python_roots]

    def _find_entries(self, path: str) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for root in self._holders(path):
            for name in {entry.removesuffix(".py") for entry in chain(*self._index.listing(paths.child(root, path)))}:
                found.setdefault(name, []).append(root)
        return found
