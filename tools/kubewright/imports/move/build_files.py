"""Rewrites labels, import paths, rule names and directives in Starlark files for a move."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable
from functools import cache, cached_property, partial

from kubewright.buildfiles.go.names import library_name
from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.imports import labels
from kubewright.imports.layout import is_foreign
from kubewright.imports.move.relocation import Relocation
from kubewright.imports.move.workspaces import repository_names, workspace_of
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.repo.paths import BUILD_NAMES
from kubewright.starlark.labels import shorten

_LABEL = re.compile(r"(?<![\w/:.+~@])(@{1,2}[\w.+~-]*)?//([\w./+~@-]*)(?::([\w./+~=,@*-]+))?")
_DIRECTIVE = re.compile(r"(#\s*gazelle:(\w+)\s+)(.*)")
_KEY = re.compile(r"(\w+)\s*=\s*\[?[^=\]]*$")
_GENERATED_KINDS = ("_library", "_binary", "_test")
_NAME_ENDINGS = ("", "_lib", "_test", "_bin", "_proto", "_go_proto")


class LabelRewriter:
    def __init__(self, relocation: Relocation, inputs: Inputs) -> None:
        self._relocation, self._inputs, self._index = relocation, inputs, inputs.index
        self._home = workspace_of(self._index, paths.parent(relocation.old))
        self._names_of_home = cache(partial(repository_names, relocation, inputs))
        self._new_names = cache(self._find_new_names)
        spellings = f"{paths.base(relocation.old)}/", f"//{paths.below(relocation.old, self._home)}", "gazelle:"
        self._needles = [*map(os.fsencode, (*relocation.go_prefixes, *spellings))]
        self._changing = re.compile(
            "|".join(map(re.escape, (paths.base(relocation.old), *relocation.renamed_modules())))
        )
        self._sources: list[bytes] = []

    def rewrite(self, path: str, data: bytes) -> bytes:
        if path not in self._relocation.files and not any(needle in data for needle in self._needles):
            return data
        directory, is_build = paths.parent(path), paths.base(path) in BUILD_NAMES
        workspace = workspace_of(self._index, directory)
        if workspace and is_foreign(workspace):
            return data
        moves, repositories = path in self._relocation.files, self._names_of_home(workspace)
        self._sources = [data]

        def relabel(text: str) -> str:
            return _LABEL.sub(lambda label: self._label(label, repositories), text)

        def change(match: re.Match[str]) -> str:
            if not moves and not self._changing.search(match[0]):
                return match[0]
            if match[0].startswith("#"):
                return self._comment(match[0], directory, relabel)
            text = self._relocation.words(relabel(match[0]))
            return self._local(match, directory) if is_build and "" in repositories and text == match[0] else text

        return labels.edit(data, change)

    def _comment(self, text: str, directory: str, relabel: Callable[[str], str]) -> str:
        directive = _DIRECTIVE.match(text)
        if not directive:
            return text
        opening, key, value = directive.groups()
        if key in ("exclude", "follow") and paths.within(paths.join(directory, value.strip()), self._relocation.old):
            moved = self._relocation.relative(value.strip(), directory)
            return text if moved.startswith("..") else opening + value.replace(value.strip(), moved)
        if key == "resolve" and value.startswith("py ") and (module := value.split()[-2:][0]):
            value = value.replace(f" {module} ", f" {self._relocation.python(module, paths.join(directory, '_'))} ")
        return opening + self._relocation.words(relabel(value))

    def _label(self, match: re.Match[str], repositories: set[str]) -> str:
        repository, written, name = match[1] or "", paths.child(self._home, match[2]), match[3]
        relocation = self._relocation
        if repository.lstrip("@") not in repositories:
            return match[0]
        wildcard = "/..." if written.endswith("/...") else ""
        package = self._behind_link(written.removesuffix(wildcard))
        if not paths.within(package, relocation.old):
            inner = self._within_package(name, package) if name else None
            return f"{repository}//{match[2]}:{inner}" if inner else match[0]
        spelt = paths.below(
            self._spelling(package, through_link=not written.startswith(package), name=name), self._home
        )
        if wildcard:
            return f"{repository}//{spelt}{wildcard}{f':{name}' if name else ''}"
        target = name or paths.base(package)
        label = f"//{spelt}:{self._new_names(package).get(target, target)}"
        return repository + (label if name == paths.base(package) else shorten(label))

    def _behind_link(self, package: str) -> str:
        layout = self._relocation.before
        places = self._relocation.graph.go_places(package[7:]) if package.startswith("vendor/") else []
        return places[0] if places and layout.module_of(places[0]) in layout.linked else package

    def _spelling(self, package: str, *, through_link: bool, name: str | None) -> str:
        """A staged package's label goes through vendor/ if that is the repository's habit."""
        before, after, moved = self._relocation.before, self._relocation.after, self._relocation.path(package)
        if after.module_of(moved) not in after.linked:
            return moved
        if before.module_of(package) not in before.linked:
            through_link = name == "go_default_library" and self._prefers_vendor
        return f"vendor/{after.go_name(moved)}" if through_link else moved

    def _local(self, match: re.Match[str], package: str) -> str:
        """A string that names a rule of its own package, or a path from there."""
        relocation, quote, text = self._relocation, match[0][0], match[0][1:-1]
        new_names = self._new_names(package)
        if text.removeprefix(":") in new_names or text.startswith("."):
            key = _KEY.search(match.string, max(0, match.start() - 200), match.start())
            if (
                key
                and key[1] == "imports"
                and paths.join(package, text) == relocation.before.python_root_of(f"{package}/_")
            ):
                root = relocation.after.python_root_of(f"{relocation.path(package)}/_")
                return quote + posixpath.relpath(f"/{root}", f"/{relocation.path(package)}") + quote
            if key and key[1] in ("name", "embed", "deps", "library", "actual", "proto") and text in new_names:
                return quote + new_names[text] + quote
        if new_names and ":" in text:
            rule = r"(?<![\w/]):([\w.+-]+)(?=[\"')])"
            return re.sub(rule, lambda name: f":{new_names.get(name[1], name[1])}", match[0])
        inner = self._within_package(text, package) if "/" in text else None
        return quote + inner + quote if inner else match[0]

    def _within_package(self, name: str, package: str) -> str | None:
        """The new name of a file that moves while its package stays, if it is still in that package."""
        relocation = self._relocation
        if paths.within(package, relocation.old) or not paths.within(f"{package}/{name}".lstrip("/"), relocation.old):
            return None
        if enclosing_package(relocation, relocation.new) != package or self.build_file(relocation.old):
            return None
        return paths.below(relocation.path(f"{package}/{name}".lstrip("/")), package)

    def build_file(self, directory: str) -> str | None:
        files, _, links = self._index.listing(directory)
        return next((paths.join(directory, name) for name in BUILD_NAMES if name in files + links), None)

    def _find_new_names(self, package: str) -> dict[str, str]:
        """Rules that are named after their directory, as generated ones are, take the new directory's name."""
        relocation = self._relocation
        moved = relocation.path(package)
        stems = (
            library_name("import", relocation.before.go_name(package)),
            library_name("import", relocation.after.go_name(moved)),
        )
        bases = paths.base(package), paths.base(moved)
        if moved == package or (len({*stems}) == len({*bases}) == 1) or not (path := self.build_file(package)):
            return {}
        try:
            rules = BuildFile(path, self._inputs.read(path)).rules
        except UserError:
            return {}
        names, taken = {}, {rule.name for rule in rules}
        for rule in rules:
            old, new = stems if "go_" in rule.kind and not rule.kind.endswith("_binary") else bases
            ending = rule.name.removeprefix(old)
            follows = rule.kind.endswith(_GENERATED_KINDS) and rule.name.startswith(old) and ending in _NAME_ENDINGS
            if follows and new + ending not in taken:
                names[rule.name] = new + ending
        return names

    @cached_property
    def _prefers_vendor(self) -> bool:
        return labels.prefers_vendor(self._relocation.before, self._index, self._sources)


def enclosing_package(relocation: Relocation, directory: str) -> str | None:
    """The nearest Bazel package above a directory that is not itself moving."""
    for above in paths.ancestors(directory):
        files, _, links = relocation.graph.index.listing(above)
        if not paths.within(above, relocation.old) and any(name in files + links for name in BUILD_NAMES):
            return above
    return None
