"""What each path and name becomes when a directory moves."""

from __future__ import annotations

import os
import posixpath
import re
import sys
from functools import cache

from kubewright.imports.go.qualifiers import is_package_name
from kubewright.imports.graph import Graph
from kubewright.imports.layout import STAGING, Layout, is_staged, python_library, staged_module
from kubewright.repo import paths

# A path inside a tag, a flag or an option.
_WORD = re.compile(r"[\w.~][\w.~/-]*")


class Relocation:
    def __init__(self, graph: Graph, old: str, new: str, files: dict[str, str]) -> None:
        self.graph, self.old, self.new, self.files = graph, old, new, files
        self.has_go = any(path.endswith(".go") for path in files)
        self.has_python = any(path.endswith(".py") for path in files)
        self.before = graph.layout
        self.after = self._predict()
        self.go = cache(self._go)
        self.old_package = graph.package_name(old)
        # A package that is not named after its directory has its name for a reason.
        renames = self.old_package == paths.base(old) != "main" and is_package_name(paths.base(new))
        self.new_package = paths.base(new) if renames else self.old_package
        self.go_prefixes = sorted({self.before.go_name(old), old, *self.renamed_modules()})
        """Whatever import path changes has one of these in it."""

    def path(self, path: str) -> str:
        return self.new + path[len(self.old) :] if paths.within(path, self.old) else path

    def renamed_modules(self) -> dict[str, str]:
        pairs = ((name, self.after.modules[self.path(directory)]) for directory, name in self.before.modules.items())
        return {old: new for old, new in pairs if old != new}

    def new_library(self) -> str | None:
        """The directory of the staged Go library that the move starts, if it starts one."""
        started = self.after.modules.keys() - map(self.path, self.before.modules)
        return started.pop() if started else None

    def python(self, name: str, file: str) -> str:
        """The new dotted name of a module, or of a member of one, that a file imports."""
        relative = name.replace(".", "/")
        top = relative.partition("/")[0]
        if top in sys.stdlib_module_names:
            return name
        for root in self._python_roots(top, paths.parent(file)):
            path = paths.join(root, relative)
            if paths.within(path, self.old) and self._holds_module(path, root):
                direct = root == self.before.python_root_of(path)
                moved = self.path(path)
                if direct or is_staged(moved) or not paths.within(moved, self.path(root)):
                    return self.after.python_name(moved)
                return paths.below(moved, self.path(root)).replace("/", ".")
            # A package hides its namesakes under the later roots.
            if self._provides(root, top):
                break
        return name

    def relative(self, written: str, directory: str) -> str:
        """A path that is relative to a directory, once either end has moved."""
        target = posixpath.normpath(posixpath.join(directory, written))
        if posixpath.normpath(posixpath.join(self.path(directory), written)) == self.path(target):
            return written
        path = posixpath.relpath(f"/root/{self.path(target)}", f"/root/{self.path(directory)}")
        return f"./{path}" if written.startswith(".") and not path.startswith(".") else path

    def words(self, text: str, directory: str | None = None) -> str:
        """Text with each import path in it renamed, and, given its directory, each path that starts with dots."""

        def rename(match: re.Match[str]) -> str:
            word = match[0]
            if word.startswith(("./", "../")) and directory is not None:
                exists = os.path.lexists(self.graph.index.workspace.path(paths.join(directory, word)))
                return self._relative_word(word, directory) if exists else word
            if "/" not in word or text.endswith("/", 0, match.start()):
                return word
            # A type or a symbol may follow the path, as in k8s.io/api/core/v1.Pod.
            head, _, last = word.rpartition("/")
            stem, dot, member = last.partition(".")
            if stem and dot and self.go(word) == word and self.graph.go_directory(word) is None:
                return f"{self.go(f'{head}/{stem}')}.{member}"
            return self.go(word.removesuffix("/...")) + "/..." if last == "..." else self.go(word)

        return _WORD.sub(rename, text)

    def _relative_word(self, word: str, directory: str) -> str:
        """A path into a link in vendor/ follows the package behind the link."""
        target = paths.join(directory, word)
        name = target.removeprefix("vendor/")
        if name == target or self.go(name) == name:
            return self.relative(word, directory)
        place = self.path(self.graph.go_places(name)[0])
        linked = self.after.module_of(place) in self.after.linked
        return posixpath.relpath(f"/vendor/{self.go(name)}" if linked else f"/{place}", f"/{self.path(directory)}")

    def _go(self, name: str) -> str:
        """The new import path."""
        places = self.graph.go_places(name)
        if not places or not paths.within(places[0], self.old):
            return name
        moved = self.after.go_name(self.path(places[0]))
        return moved + "/" * name.endswith("/")

    def _python_roots(self, top: str, directory: str) -> list[str]:
        """A script also finds what lies beside it. That changes only if the script stays."""
        is_script = not self.graph.is_python(f"{directory}/__init__.py") and not paths.within(directory, self.old)
        return self.graph.python.roots_near(top, directory) + [directory] * is_script

    def _provides(self, root: str, top: str) -> bool:
        return any(self.graph.is_python(paths.join(root, top + ending)) for ending in ("/__init__.py", ".py"))

    def _holds_module(self, path: str, root: str) -> bool:
        """A bare directory at the top proves nothing: `import yaml` does not mean a folder of manifests."""
        for above in paths.upwards(path):
            if not paths.within(above, self.old) or above == root:
                break
            if self.graph.is_python(f"{above}.py") or self.graph.is_python(f"{above}/__init__.py"):
                return True
            if paths.parent(above) != root and self.graph.index.stamp(above):
                return True
        return False

    def _predict(self) -> Layout:
        before = self.before
        modules = {self.path(place): name for place, name in before.modules.items()}
        # A module that is named after its place is named after the new one. Any other keeps its name.
        for place in sorted(before.modules, key=len):
            if paths.within(place, self.old) and before.modules[place] == _implied_name(place, before.modules):
                modules[self.path(place)] = _implied_name(self.path(place), modules) or before.modules[place]
        declared, linked = ([*map(self.path, each)] for each in (before.declared, before.linked))
        # A library that takes a name inside the main module needs no link to be found.
        linked = [place for place in linked if modules[place] != paths.join(modules.get("", ""), place)]
        staged = staged_module(self.new)
        if self.has_go and staged and not any(paths.within(self.new, place) for place in modules if STAGING in place):
            modules[staged[0]] = staged[1]
            declared.append(staged[0])
            linked += [staged[0]] if linked else []
        roots = {self.path(root): strict for root, strict in before.python_roots.items()}
        for above in paths.ancestors(self.new) if self.has_python else ():
            if paths.base(above) == "src" and not self.graph.is_python(f"{above}/__init__.py"):
                roots.setdefault(above, is_staged(above))
        # What is a library only by being in staging stops being one outside.
        libraries = {self.path(each) for each in before.libraries if is_staged(self.path(each)) or not is_staged(each)}
        libraries |= {*linked, *filter(is_staged, declared), *filter(None, [python_library(self.new, roots)])}
        return Layout(modules, declared, sorted(libraries), linked, roots)


def _implied_name(directory: str, modules: dict[str, str]) -> str:
    if (staged := staged_module(directory)) and staged[0] == directory:
        return staged[1]
    outer = next((above for above in paths.ancestors(directory) if above in modules), None)
    return "" if outer is None else paths.join(modules[outer], paths.below(directory, outer))
