"""Reads .import-restrictions and import-restrictions.yaml files, and says what is wrong with them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kubewright.buildfiles.model.inputs import Inputs
from kubewright.imports.layout import is_foreign
from kubewright.imports.restrictions import BOSS_FILE, TREES_FILE, Restrictions, Rule, Tree
from kubewright.repo import paths
from kubewright.repo.errors import UserError, did_you_mean
from kubewright.repo.settings.imports import ImportsSettings

if TYPE_CHECKING:
    from kubewright.repo.yamlfile import Node

_VENDORED_BOSS = "vendor/k8s.io/gengo/examples/import-boss/generators/import_restrict.go"


def read_restrictions(inputs: Inputs) -> Restrictions:
    """All the restrictions in a tree. A file that cannot be understood gives a problem instead of rules."""
    index = inputs.index
    dialect = index.workspace.config.get(ImportsSettings).dialect
    vendored = inputs.read(_VENDORED_BOSS) if dialect == "auto" else None
    found = Restrictions({}, [], [], dialect == "2017" or bool(vendored and b"InverseRules" not in vendored))
    for path in index.find(BOSS_FILE) + index.find(TREES_FILE):
        if is_foreign(paths.parent(path)):
            continue
        inputs.stamp(path)
        try:
            file = _File(index.workspace.path(path), path)
            if path.endswith(BOSS_FILE):
                found.rules[paths.parent(path)] = list(file.rules(found.old))
            else:
                found.trees.extend(list(file.trees(index.workspace.root)))
        except UserError as error:
            found.problems.append(error.place())
    return found


class _File:
    def __init__(self, absolute: str, path: str) -> None:
        from kubewright.repo import yamlfile

        self._path, self._yaml = path, yamlfile
        data = yamlfile.read(absolute, path)
        # JSON may be indented with tabs, where YAML may not.
        is_json = data.removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"{", b"["))
        self._top = yamlfile.parse(data.replace(b"\t", b" ") if is_json else data, path)

    def rules(self, old: bool) -> Iterator[Rule]:
        from kubewright.repo.patterns import PatternError, compiled

        *lists, _ = self._fields(self._top, "rules", "inverseRules", "currentImports")
        for inverse, listed in enumerate(lists):
            for node in self._items(listed):
                keys = "selectorRegexp", "allowedPrefixes", "forbiddenPrefixes", "transitive"
                selector, allowed, forbidden, transitive = self._fields(node, *keys)
                try:
                    compiled(pattern := self._text(selector))
                except PatternError as error:
                    raise self._error(selector or node, f"this selector is not a valid pattern: {error}") from None
                prefixes = self._texts(allowed), self._texts(forbidden)
                yield Rule(self._path, node.line, pattern, *prefixes, old or self._flag(transitive), bool(inverse))

    def trees(self, root: str) -> Iterator[Tree]:
        def resolve(path: str) -> str:
            return paths.join(os.path.relpath(os.path.realpath(os.path.join(root, path)), root))

        for node in self._items(self._top):
            keys = "baseImportPath", "ignoredSubTrees", "allowedImports", "excludeTests"
            base, ignored, allowed, exclude_tests = self._fields(node, *keys)
            if not self._text(base):
                raise self._error(node, "this entry has no baseImportPath; name the directory that it restricts")
            directories = resolve(self._text(base)), [*map(resolve, self._texts(ignored))]
            yield Tree(self._path, node.line, *directories, self._texts(allowed), not self._flag(exclude_tests))

    def _fields(self, node: Node | None, *keys: str) -> list[Node | None]:
        """The values of some keys. Go matches keys whatever their case."""
        values: dict[str, Node | None] = dict.fromkeys(key.lower() for key in keys)
        if node is not None and not isinstance(node, self._yaml.Mapping):
            raise self._error(node, f"a mapping must stand here; its keys are {', '.join(keys)}")
        for key, value in node.pairs if node is not None else ():
            if key.text.lower() not in values:
                advice = did_you_mean(key.text, keys) or f"; the keys here are {', '.join(keys)}"
                raise self._error(key, f'"{key.text}" is not a key{advice}')
            values[key.text.lower()] = None if isinstance(value, self._yaml.Scalar) and value.is_null else value
        return list(values.values())

    def _items(self, node: Node | None) -> list[Node]:
        if node is not None and not isinstance(node, self._yaml.Sequence):
            raise self._error(node, "a list must stand here; start each item with a dash")
        return node.items if node is not None else []

    def _texts(self, node: Node | None) -> list[str]:
        return [*map(self._text, self._items(node))]

    def _text(self, node: Node | None) -> str:
        if node is not None and not isinstance(node, self._yaml.Scalar):
            raise self._error(node, "text must stand here; put it in quotes")
        return node.text.strip() if node is not None else ""

    def _flag(self, node: Node | None) -> bool:
        flag = node.flag if isinstance(node, self._yaml.Scalar) else None
        if node is not None and flag is None:
            raise self._error(node, "true or false must stand here, without quotes")
        return bool(flag)

    def _error(self, node: Node, problem: str) -> UserError:
        return UserError(f"{self._path}:{node.line}: {problem}")
