"""Works out everything that a move changes, without touching the tree."""

from __future__ import annotations

import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import NamedTuple

from kubewright.buildfiles.model.inputs import Inputs
from kubewright.imports.discovery import discover
from kubewright.imports.graph import Graph
from kubewright.imports.labels import is_starlark
from kubewright.imports.layout import is_foreign
from kubewright.imports.move import go_mods, places, refusals, rule_files
from kubewright.imports.move.build_files import LabelRewriter, enclosing_package
from kubewright.imports.move.go_sources import GoRewriter, rewrite_proto
from kubewright.imports.move.links import declared_links, relinks
from kubewright.imports.move.mentions import left_behind
from kubewright.imports.move.relocation import Relocation
from kubewright.imports.move.search import Search
from kubewright.imports.move.source_groups import handed_over
from kubewright.imports.move.workspaces import changes_workspace
from kubewright.imports.preview import behind_links, preview
from kubewright.imports.regeneration import regenerated
from kubewright.imports.restrictions import BOSS_FILE, TREES_FILE
from kubewright.index.tree import Index
from kubewright.repo import config, paths
from kubewright.repo.errors import UserError
from kubewright.repo.findings import Finding
from kubewright.repo.moves import Move
from kubewright.repo.writes import Edit

_SHOWN_REFUSALS = 20


class Planned(NamedTuple):
    move: Move
    left: list[Finding]
    """What is left for a person to look at."""


def plan_move(index: Index, old_argument: str, new_argument: str) -> Planned:
    """Raises UserError, with status 1 if the move is well formed but would break something."""
    old, new = places.directories(index.workspace, old_argument, new_argument)
    files, inputs = places.moved_files(index.workspace, old, new), Inputs(index)
    with ThreadPoolExecutor(max_workers=1) as pool:
        search = Search(index, old, files, pool)
        relocation = Relocation(Graph(index, discover(inputs)), old, new, files)
        refusals.check_names(relocation)
        links = relinks(relocation)
        draft = _Draft(relocation, inputs, search.mentioning(relocation))
    with draft.preview() as after:
        graph = Graph(after, relocation.after)
        if broken := refusals.newly_broken(relocation, graph, draft.changed()):
            raise _refusal(relocation, broken)
        required = go_mods.requirements(relocation, graph, draft.read) if refusals.crosses_modules(relocation) else {}
        edits = [] if required else regenerated(index, after, draft.edits(), files)
    if required:
        draft.update(required)
        with draft.preview() as after:
            edits = regenerated(index, after, draft.edits(), files)
    draft.update({edit.path: edit.after or b"" for edit in edits})
    left = [*_advice(relocation, edits), *left_behind(relocation, draft.contents)]
    return Planned(Move(old, new, files, sorted(edits), links), left)


class _Draft:
    """The files that may change, by their old paths."""

    def __init__(self, relocation: Relocation, inputs: Inputs, found: Iterable[tuple[str, bytes]]) -> None:
        self._relocation, self._inputs = relocation, inputs
        self._go, self._labels = GoRewriter(relocation), LabelRewriter(relocation, inputs)
        self._origins = {new: old for old, new in relocation.files.items()}
        self._originals: dict[str, bytes | None] = {}
        self.contents: dict[str, bytes] = {}
        for path, data in found:
            self._originals[path], self.contents[path] = data, self._rewritten(path, data)
        self._created: dict[str, bytes] = {}
        self.update(go_mods.new_module(relocation, self.read))
        self._hand_over_sources()

    def read(self, new_path: str) -> bytes | None:
        path = self._origins.get(new_path, new_path)
        if new_path not in self._origins and path in self._relocation.files:
            return self._created.get(new_path)
        return self._created.get(new_path) or self.contents.get(path) or self._inputs.read(path)

    def update(self, contents: dict[str, bytes]) -> None:
        """Take in files that are given by their new paths."""
        for new_path, data in contents.items():
            if new_path in self._created or self.read(new_path) is None:
                self._created[new_path] = data
            else:
                path = self._origins.get(new_path, new_path)
                self._originals.setdefault(path, self._inputs.read(path))
                self.contents[path] = data

    def changed(self) -> list[str]:
        return [path for path, data in self.contents.items() if data != self._originals[path]]

    def edits(self) -> list[Edit]:
        edits = [
            Edit(self._relocation.path(path), self._originals[path], self.contents[path]) for path in self.changed()
        ]
        return edits + [Edit(path, None, data) for path, data in self._created.items()]

    def preview(self) -> AbstractContextManager[Index]:
        work = declared_links(self._relocation, self.read("go.work"))
        edits = [*self.edits(), *([Edit("go.work", None, work)] if work else [])]
        return preview(self._inputs.index, edits, self._relocation.files)

    def _rewritten(self, path: str, data: bytes) -> bytes:
        relocation, (directory, _, name) = self._relocation, path.rpartition("/")
        if name in ("go.mod", "go.work") or path.endswith("vendor/modules.txt"):
            return (
                data
                if is_foreign(directory.removesuffix("vendor"))
                else go_mods.rewrite_mod_file(relocation, path, data)
            )
        if is_starlark(name):
            return self._labels.rewrite(path, data)
        if is_foreign(f"/{directory}".replace("/.", "/")):
            return data
        if name.endswith(".go"):
            return self._go.rewrite(path, data)
        if name.endswith((".py", ".pyi")):
            return _rewrite_python(relocation, path, data)
        if name.endswith(".proto"):
            return rewrite_proto(relocation, path, data)
        if name.endswith((BOSS_FILE, TREES_FILE)):
            return rule_files.rewrite_restrictions(relocation, path, data)
        return rule_files.rewrite_settings(relocation, data) if path == config.FILE_NAME else data

    def _hand_over_sources(self) -> None:
        relocation = self._relocation
        packages = [enclosing_package(relocation, place) for place in (relocation.old, relocation.new)]
        builds = [build for package in packages if package is not None and (build := self._labels.build_file(package))]
        if len(set(builds)) == 2:
            resolved = [behind_links(self._inputs.index.workspace, path) for path in builds]
            giver, taker = (self.read(path) or b"" for path in resolved)
            self.update(dict(zip(resolved, handed_over(giver, taker, relocation.new), strict=True)))


def _rewrite_python(relocation: Relocation, path: str, data: bytes) -> bytes:
    if not relocation.has_python or b"import" not in data:
        return data

    from kubewright.imports.python.statements import Renaming, rewrite

    def rename(name: str) -> str:
        renamed = relocation.python(name, path)
        return name if renamed == name else refusals.check_dotted(renamed, relocation.new)

    packages = relocation.before.python_package(path), relocation.after.python_package(relocation.path(path))
    return rewrite(data, path, Renaming(rename, *packages))


def _refusal(relocation: Relocation, broken: list[Finding]) -> UserError:
    lines = [f"{finding}\n{finding.detail}".rstrip("\n") for finding in broken[:_SHOWN_REFUSALS]]
    lines += [f"and {len(broken) - _SHOWN_REFUSALS} more"] if broken[_SHOWN_REFUSALS:] else []
    opening = f"{relocation.old}: nothing was moved, because this would be so after a move to {relocation.new}:"
    return UserError("\n".join([opening, *lines]), status=1)


def _advice(relocation: Relocation, edits: list[Edit]) -> list[Finding]:
    """What only the go command or a person can finish."""
    index = relocation.graph.index
    sums = [edit.path for edit in edits if paths.base(edit.path) == "go.sum"]
    advice = [(path, "checksums were copied here; run `go mod tidy` in this module") for path in sums]
    copy = index.workspace.path(f"vendor/{relocation.before.go_name(relocation.old)}")
    is_copied = os.path.isdir(copy) and os.path.realpath(copy) == copy
    if "modules.txt" in index.listing("vendor").files and (is_copied or any(e.path.endswith("go.mod") for e in edits)):
        advice.append(("vendor/modules.txt", "this is now out of date; run `go mod vendor` or `go work vendor`"))
    if changes_workspace(relocation):
        advice.append((relocation.new, "this is in another Bazel workspace now; labels were left, so mend those"))
    return [Finding(path, 0, message, warning=True) for path, message in advice]
