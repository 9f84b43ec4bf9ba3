"""Reads a directory as the generator sees it: its BUILD file, and the entries that directives leave in."""

from __future__ import annotations

import os

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.inputs import MAX_FILE_BYTES
from kubewright.buildfiles.model.options import Options
from kubewright.index.tree import WATCHED_SUFFIXES, Listing
from kubewright.repo import paths
from kubewright.repo.text import read_bytes


def read_build_file(directory: Directory, options: Options) -> BuildFile | None:
    elsewhere = options.experimental_read_build_files_dir
    for name in directory.scope.common.build_names:
        if elsewhere or name in directory.files:
            path = os.path.join(elsewhere, directory.join(name)) if elsewhere else directory.join(name)
            if elsewhere or not name.endswith(WATCHED_SUFFIXES):
                directory.inputs.stamp(path)
            try:
                return BuildFile(path, read_bytes(directory.index.workspace.path(path), path, MAX_FILE_BYTES))
            except (FileNotFoundError, IsADirectoryError):
                continue
    return None


def list_entries(directory: Directory, listing: Listing) -> list[str]:
    """Set a directory's files and subdirectories. Returns the directories below that are visited in their own right."""
    common = directory.scope.common
    if common.excluded:
        directory.files = []
        return []
    directory.files, directory.subdirs = _entries(directory, directory.path, listing)
    if not common.update_only:
        return [directory.join(name) for name in directory.subdirs]
    children, directory.files = [], directory.files[:]
    for name in (subdirs := directory.subdirs[:]):
        path = directory.join(name)
        inner = directory.inputs.listing(path)
        if any(build_name in inner.files + inner.links for build_name in common.build_names):
            children.append(path)
        else:
            files, below = _entries(directory, path, inner)
            directory.files += [f"{name}/{file}" for file in files]
            subdirs += [f"{name}/{subdir}" for subdir in below]
    directory.subdirs = subdirs
    return children


def _entries(directory: Directory, path: str, listing: Listing) -> tuple[list[str], list[str]]:
    files, subdirs, links = listing
    if links:
        followed = [name for name in links if _is_followed(directory, paths.join(path, name))]
        files, subdirs = sorted({*files, *links}.difference(followed)), sorted(subdirs + followed)
    if ".git" in subdirs:
        subdirs = [name for name in subdirs if name != ".git"]
    excludes = directory.scope.excludes
    return excludes.without_matches(path, files), excludes.without_matches(path, subdirs)


def _is_followed(directory: Directory, link: str) -> bool:
    """Whether a directive asks to follow a link to a directory that does not lead back to where the walk is."""
    absolute = directory.index.workspace.path
    if not directory.scope.follows.matches(link) or not os.path.isdir(absolute(link)):
        return False
    target, above = os.path.realpath(absolute(link)), link
    while above:
        above = paths.parent(above)
        if paths.within(os.path.realpath(absolute(above)), target):
            return False
    return True
