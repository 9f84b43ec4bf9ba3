"""Reads go.mod and go.work, and finds the staging modules: those that are published apart but live in this tree."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kubewright.index.tree import Listing
from kubewright.repo.text import decode

# A module's path has a host and rarely more than two names after it, so links in vendor/ lie no deeper.
_VENDOR_LINK_DEPTH = 3

_WORD = re.compile(r'//.*|"((?:[^"\\]|\\.)*)"|`([^`]*)`|([()]|=>|(?:(?!//|=>)[^\s()"`])+)')


class Replacement(NamedTuple):
    module: str
    version: str
    """Empty when every version is replaced."""
    new_path: str
    new_version: str
    """Empty when the new path is a directory."""


class ModFile(NamedTuple):
    """A go.mod or a go.work. Lines that it does not understand are left to the go command."""

    module: str
    requires: dict[str, str]
    replacements: list[Replacement]
    uses: list[str]


class Modules(NamedTuple):
    roots: dict[str, str]
    """By directory, where the root is the empty string: the import path of the main and of each staging module."""
    files: dict[str, ModFile]
    """By directory: the go.mod of each of those that has one."""


def parse_mod_file(data: bytes, path: str) -> ModFile:
    module, requires, replacements, uses = "", {}, [], []
    for verb, *words in _statements(decode(data, path)):
        if verb == "module" and words:
            module = words[0]
        elif verb == "require" and len(words) == 2:
            requires[words[0]] = words[1]
        elif verb == "use":
            uses += words
        elif verb == "replace" and "=>" in words[1:-1]:
            old, new = words[: words.index("=>")], words[words.index("=>") + 1 :]
            replacements.append(Replacement(old[0], "".join(old[1:]), new[0], "".join(new[1:])))
    return ModFile(module, requires, replacements, uses)


def find_modules(root: str, read: Callable[[str], bytes | None], listing: Callable[[str], Listing]) -> Modules:
    """The main module, and those that go.work uses, that a `replace` points to, or that vendor/ links to."""

    def load(path: str) -> ModFile | None:
        data = read(path)
        return None if data is None else parse_mod_file(data, path)

    roots = dict(_vendor_links(root, listing))
    declaring = [file for file in (load("go.mod"), load("go.work")) if file]
    for file in declaring:
        for replacement in file.replacements:
            if not replacement.new_version and (directory := _inside(replacement.new_path)):
                roots[directory] = replacement.module
    used = [directory for file in declaring for directory in map(_inside, file.uses) if directory]
    files = {directory: mod for directory in ("", *used, *roots) if (mod := load(posixpath.join(directory, "go.mod")))}
    return Modules({directory: file.module for directory, file in files.items() if file.module} | roots, files)


def _statements(text: str) -> Iterator[list[str]]:
    """Each statement's words, with those in a block given the block's verb."""
    block: list[str] = []
    for line in text.split("\n"):
        words = [word for parts in _WORD.findall(line) if (word := "".join(parts))]
        if words[1:] == ["("]:
            block = words[:1]
        elif words == [")"]:
            block = []
        elif words:
            yield block + words


def _vendor_links(root: str, listing: Callable[[str], Listing]) -> Iterator[tuple[str, str]]:
    pending = ["vendor"]
    for directory in pending:
        entries = listing(directory)
        if directory.count("/") < _VENDOR_LINK_DEPTH - 1:
            pending += [f"{directory}/{name}" for name in entries.subdirs]
        for name in entries.links:
            target = os.path.realpath(f"{root}/{directory}/{name}")
            inside = _inside(os.path.relpath(target, root))
            if inside and not inside.startswith("vendor/") and os.path.isdir(target):
                yield inside, f"{directory}/{name}".removeprefix("vendor/")


def _inside(path: str) -> str:
    """A relative path in its clean form; empty for the root and for anything outside it."""
    path = posixpath.normpath(path)
    return "" if path in (".", "..") or path.startswith(("../", "/")) else path
