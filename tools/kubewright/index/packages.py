"""Where a work tree's Bazel packages are, under each name that symbolic links give them."""

import os
from functools import cache

from kubewright.index.loading.globs import Glob
from kubewright.index.outline import Outline
from kubewright.index.tree import Index
from kubewright.repo.errors import UserError
from kubewright.repo.paths import BUILD_NAMES, ancestors, below, child, upwards, within

MAX_LINKED_DIRECTORIES = 200_000


def _is_package_name(directory: str) -> bool:
    """Bazel passes over a directory with any other name, BUILD file or not."""
    return directory.isascii() and directory.isprintable() and ":" not in directory and "\\" not in directory


class Packages:
    """`foreign` are the directories of other repositories; `deleted` are those whose BUILD files do not count."""

    def __init__(self, index: Index, foreign: list[str], deleted: list[str]) -> None:
        self._index = index
        self.outline = Outline(index)
        self._skipped = index.bazel_ignored().union(foreign)
        self.build_files: dict[str, str] = {}
        """The path of each package's BUILD file."""
        # Links by their target, links by each directory above their target, and links to a directory above themselves.
        self._links_to: dict[str, list[str]] = {}
        self._links_into: dict[str, list[str]] = {}
        self._loops: set[str] = set()
        self._followed: set[str] = set()
        self._entries = cache(self._read_entries)
        self._find({*deleted})
        self.outline.save()

    def aliases(self, path: str) -> list[str]:
        """A path, and the others under which links show it. For a link's target within the path, that is the link."""
        found, pending = {path}, [(path, frozenset[str]())]
        while pending and len(found) < MAX_LINKED_DIRECTORIES:
            path, used = pending.pop()
            steps = [(link, link) for link in self._links_into.get(path, ())]
            for target in upwards(path):
                steps += [(link, child(link, below(path, target))) for link in self._links_to.get(target, ())]
            for link, alias in steps:
                if link not in used and alias not in found:
                    found.add(alias)
                    pending.append((alias, used | (self._loops if link in self._loops else {link})))
        return sorted(found)

    def expand(self, package: str, glob: Glob, visited: set[str]) -> list[str]:
        """What a glob matches, as Bazel sorts it. The directories that decided it are added to `visited`."""
        found, pending, roots = [], [""], glob.roots()
        visited.add(package)
        while pending:
            relative = pending.pop()
            directory = child(package, relative)
            files, subdirs = self._entries(directory)
            if roots.isdisjoint(upwards(relative)):
                # A package may have a glob for each of its directories, and none of them need try the others.
                names = {below(root, relative).partition("/")[0] for root in roots if within(root, relative)}
                files, subdirs = files & names, subdirs & names
            found += [path for name in files if glob.matches(path := child(relative, name))]
            for path in (child(relative, name) for name in subdirs if name != ".git"):
                matches, full = glob.directories and glob.matches(path), child(package, path)
                if (matches or glob.reaches_into(path)) and full not in self._skipped:
                    visited.add(full)
                    if full not in self.build_files:
                        pending.append(path)
                        found += [path] if matches else []
        return sorted(found)

    def _read_entries(self, directory: str) -> tuple[set[str], set[str]]:
        """A directory's files and subdirectories, with each link counted as what it leads to."""
        files, subdirs, links = self._index.listing(directory)
        files += [name for name in links if self._is_file(directory, name)]
        subdirs += [name for name in links if child(directory, name) in self._followed]
        return {*files}, {*subdirs}

    def _is_file(self, directory: str, name: str) -> bool:
        return os.path.isfile(self._index.workspace.path(child(directory, name)))

    def _find(self, deleted: set[str]) -> None:
        # With each directory go the real ones of the links that led to it: a link to above one would never end.
        pending: list[tuple[str, tuple[str, ...]]] = [("", ())]
        linked = 0
        while pending:
            directory, route = pending.pop()
            _, build_names, subdirs, links = self.outline.sketch(directory)
            if links:
                build_names = [
                    name for name in BUILD_NAMES if name in build_names + links and self._is_file(directory, name)
                ]
            if build_names and directory not in deleted and _is_package_name(directory):
                self.build_files[directory] = child(directory, build_names[0])
            for name in links:
                if (step := self._note_link(directory, name, route)) is not None:
                    pending.append((child(directory, name), (*route, step)))
            for name in subdirs:
                if name != ".git" and (path := child(directory, name)) not in self._skipped:
                    pending.append((path, route))
            if (linked := linked + bool(route)) > MAX_LINKED_DIRECTORIES:
                limit = f"the limit of {MAX_LINKED_DIRECTORIES:,} directories"
                raise UserError(f"{directory}: links lead to more than {limit}")

    def _note_link(self, directory: str, name: str, route: tuple[str, ...]) -> str | None:
        """Remember where a link points. If it leads to a directory to search, give the real one that it stands in."""
        workspace, link = self._index.workspace, child(directory, name)
        real = os.path.realpath(workspace.path(directory))
        target = os.path.normpath(os.path.join(real, os.readlink(workspace.path(link))))
        if link in self._skipped or not within(target, workspace.root):
            return None
        if not route:
            self._remember_link(link, target[len(workspace.root) + 1 :])
        end = os.path.realpath(target)
        if not os.path.isdir(end) or not within(end, workspace.root):
            return None
        if any(within(step, end) for step in (*route, real)):
            return None
        self._followed.add(link)
        return real

    def _remember_link(self, link: str, target: str) -> None:
        self._links_to.setdefault(target, []).append(link)
        for directory in ancestors(target):
            self._links_into.setdefault(directory, []).append(link)
        if within(link, target):
            self._loops.add(link)
