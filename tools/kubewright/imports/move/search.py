"""Finds the files that speak of a moving directory. Git searches on another core while the first are rewritten."""

from __future__ import annotations

import os
import stat
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor

from kubewright.imports.move.relocation import Relocation
from kubewright.imports.outsiders import git_ignored, is_repository
from kubewright.index.tree import Index
from kubewright.repo import paths
from kubewright.repo.git import GitError
from kubewright.repo.text import read_bytes

MAX_FILE_BYTES = 64 << 20

_SNIFFED_BYTES = 8000


class Search:
    def __init__(self, index: Index, old: str, files: Iterable[str], pool: Executor) -> None:
        self._index, self._workspace = index, index.workspace
        # One of these is in each file that speaks of the directory, unless that is beside it or knows only a module's
        # name. The colon is that of a label such as //parent:directory/file.
        is_python, name = any(path.endswith(".py") for path in files), paths.base(old)
        self._texts = [name] if is_python or "/" not in old else [f"/{name}", f":{name}/"]
        self._batches = []
        if is_repository(self._workspace):
            # Go files come first, since they take longest to rewrite.
            self._batches = [pool.submit(self._grep, self._texts[:1], "*.go")]
            self._batches.append(pool.submit(self._grep, self._texts, ":!*.go"))
            self._batches.append(pool.submit(self._untracked))

    def mentioning(self, relocation: Relocation) -> Iterator[tuple[str, bytes]]:
        """The text files that move, and those that may speak of the directory, each with its content."""
        modules = [name for name in relocation.renamed_modules() if self._texts[0] not in name]
        names, seen = [*map(os.fsencode, (paths.base(relocation.old), *modules))], set()
        for path in self._candidates(relocation, modules):
            data = None if path in seen else _text(self._workspace.path(path))
            seen.add(path)
            if data is not None and (path in relocation.files or any(name in data for name in names)):
                yield path, data

    def _candidates(self, relocation: Relocation, modules: list[str]) -> Iterator[str]:
        index, above = self._index, paths.parent(relocation.old)
        yield from relocation.files
        if not self._batches:
            yield from (paths.child(place, file) for place in index.walk() for file in index.listing(place).files)
        for batch in self._batches:
            yield from batch.result()
        if self._batches and modules:
            yield from self._grep(modules, ".")
        beside = {paths.child(above, name) for name in index.listing(above).files}
        yield from sorted(beside - git_ignored(self._workspace, beside))

    def _grep(self, texts: list[str], pathspec: str) -> list[str]:
        options = "-lzFa", "--no-color", "--no-recurse-submodules", *(f"-e{text}" for text in texts), "--", pathspec
        try:
            return self._workspace.git.run("grep", *options, env={"GIT_LITERAL_PATHSPECS": "0"}).split("\0")[:-1]
        except GitError as error:
            if error.exit_status != 1:
                raise
            return []

    def _untracked(self) -> list[str]:
        """Of what git ignores, only Go files count, outside ignored directories: they are generated, and compiled."""
        return self._workspace.git.paths("ls-files", "-z", "--others", "--exclude-standard", "--exclude=!*.go")


def _text(path: str) -> bytes | None:
    """None for a link, a submodule, a deleted file, and what is not text."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
        return None
    data = read_bytes(path, path, MAX_FILE_BYTES)
    return None if b"\0" in data[:_SNIFFED_BYTES] else data
