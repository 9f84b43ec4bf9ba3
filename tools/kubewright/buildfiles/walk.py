"""Visits directories: settings go down the tree, and rules are generated on the way back up."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kubewright.buildfiles.listing import list_entries, read_build_file
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.model.project import Project
from kubewright.buildfiles.model.remarks import FATAL
from kubewright.buildfiles.model.scope import Scope
from kubewright.buildfiles.records import CHILDREN, OUTCOME, SCOPE, Record, Records, Selection
from kubewright.buildfiles.rules import exports_of, generate_rules
from kubewright.buildfiles.scopes import Scopes
from kubewright.index.tree import Index
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.starlark import labels

if TYPE_CHECKING:
    from kubewright.buildfiles.kazel.rules import Kazel

MAX_DEPTH = 200


class Walker:
    def __init__(
        self, index: Index, options: Options, project: Project, selection: Selection, records: Records, *, prune: bool
    ) -> None:
        self._index, self._options, self._selection, self._records, self._prune = (
            index,
            options,
            selection,
            records,
            prune,
        )
        self._scopes = Scopes(options, index.workspace.config, project)
        self._stale: set[str] = set()
        self.pending: dict[str, Directory] = {}
        """The visited directories that are to be updated, children first."""
        self.kazel: Kazel | None = None
        if project.kazel:
            from kubewright.buildfiles.kazel.rules import Kazel

            self.kazel = Kazel(project.kazel, project.ignored)
        everywhere = options.indexing == "all" or selection.is_everything or self.kazel
        # Without a full index: the directories to visit besides those to update.
        self._searched = None if everywhere else {above for top in selection.tops for above in paths.upwards(top)}
        self._explained = labels.parse(options.explain).package if options.explain else None

    def revisit(self, stale: set[str]) -> None:
        """Visit these directories, those below whose settings have changed, and those above that are affected."""
        known = self._records.directories
        self._stale = set(stale)
        while self._stale:
            affected: set[str] = set()
            for path in sorted(self._stale):
                old = known.get(path)
                if path in self._stale and (old or not path):
                    new = self._visit(
                        path, self._scopes.restore(old[SCOPE]) if old and path else self._scopes.initial()
                    )
                    if old and old[OUTCOME] != new[OUTCOME]:
                        affected.update(paths.ancestors(path))
            self._stale = (affected | self._search_further()) & known.keys()
        self.pending = {path: directory for path, directory in self.pending.items() if path in known}

    def _search_further(self) -> set[str]:
        """For `-index=lazy`, add the directories that imports point to. Returns their parents."""
        if self._searched is None or self._options.indexing != "lazy":
            return set()
        wanted = {above for each in self.pending.values() for path in each.wanted for above in paths.upwards(path)}
        added = wanted - self._searched
        self._searched |= added
        return {paths.parent(path) for path in added}

    def _visit(self, path: str, inherited: Scope) -> Record:
        index, known = self._index, self._records.directories
        self._stale.discard(path)
        stamp, directory = index.stamp(path), Directory(path, inherited, index)
        selected = path in self._selection
        try:
            children = self._enter(directory)
        except UserError as error:
            directory.report(*error.place(), FATAL)
            directory.build, directory.scope, children = None, self._scopes.excluded(inherited), []
        if path in known:
            for gone in set(known[path][CHILDREN]).difference(child for child, _ in children):
                self._records.forget(gone)
        for child, scope in children:
            record = known.get(child)
            if record is None or child in self._stale or record[SCOPE] != scope.values:
                record = self._visit(child, scope)
            packages, managed = record[OUTCOME]
            directory.packages_below += packages
            if managed:
                directory.managed_below.append(child)
        if path == self._explained:
            directory.reasons = []
        settled = generate_rules(directory, prune=self._prune) if selected else True
        exports = exports_of(directory) if directory.build and self._options.indexing != "none" else []
        if self.kazel:
            exports += self.kazel.exports(directory)
        packages = [path] if directory.build else directory.packages_below
        outcome = (packages, bool(directory.build and directory.managed) or bool(directory.managed_below))
        remarks = [remark for remark in directory.remarks if selected or remark[0] == FATAL]
        record = known[path] = [
            *(stamp if settled else None, directory.inputs.stamps or None, selected, remarks or None),
            *(inherited.values, [child for child, _ in children], exports, outcome, ""),
        ]
        self.pending.pop(path, None)
        if selected and (directory.build or not path):
            directory.files = []
            self.pending[path] = directory
        return record

    def _enter(self, directory: Directory) -> list[tuple[str, Scope]]:
        """Read a directory and settle its scope. Returns the children to visit, each with its inherited scope."""
        path = directory.path
        if path.count("/") >= MAX_DEPTH:
            raise UserError(f"{path}: directories are nested deeper than the limit of {MAX_DEPTH}")
        listing = self._index.listing(path)
        directory.files = sorted(listing.files + listing.links) if listing.links else listing.files
        directory.build = read_build_file(directory, self._options)
        if not directory.scope.common.excluded:
            self._scopes.enter(directory)
            if directory.build and directory.build.directives and path and directory.scope.excludes.matches(path):
                directory.scope = self._scopes.excluded(directory.scope)
        scope = directory.scope
        children = [(child, scope) for child in list_entries(directory, listing)]
        if self.kazel:
            left_out = {directory.join(name) for name in listing.subdirs if name not in directory.subdirs}
            children += [
                (child, self._scopes.excluded(scope)) for child in sorted(left_out) if self.kazel.covers(child)
            ]
        if self._searched is not None:
            return [pair for pair in children if pair[0] in self._searched or pair[0] in self._selection]
        return children
