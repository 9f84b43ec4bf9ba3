"""Brings a file's imports of one package under one name, so that they can be merged."""

from __future__ import annotations

import os
from collections.abc import Callable

from kubewright.imports.go import declarations, qualifiers

# Each try may parse the file once for every other name. Imports that find no common name keep their own.
_MOST_TRIES = 4


def republished(data: bytes, file: str, published: Callable[[str], str], package_name: Callable[[str], str]) -> bytes:
    """The file with each import under its published path. One that was right already lends the others its name."""
    groups: dict[str, list[declarations.Spec]] = {}
    for spec in declarations.specs(data):
        groups.setdefault(published(spec.path), []).append(spec)
    groups = {path: group for path, group in groups.items() if any(spec.path != path for spec in group)}
    declarations.refuse_repeats(file, [path for path, group in groups.items() for _ in group])
    aliases: dict[tuple[str, str], str] = {}
    for path, group in groups.items():
        if len(group) == 1:
            continue
        names = {spec[:2]: spec.name or package_name(path) for spec in group}
        for kept in sorted(group, key=lambda spec: spec.path != path)[:_MOST_TRIES]:
            if (merged := _under_one_name(data, set(names.values()), names[kept[:2]])) is not None:
                data = merged
                aliases |= {key: kept.name for key, name in names.items() if name != names[kept[:2]]}
                break
    return declarations.rewrite(
        data, lambda spec: (aliases.get(spec[:2], spec.name), published(spec.path)), package_name
    )


def _under_one_name(data: bytes, names: set[str], kept: str) -> bytes | None:
    """None where `kept` cannot stand for the other names. The empty name is that of a package outside the tree."""
    others = sorted(names - {kept, "_"})
    if others and (kept == "_" or not {"", "."}.isdisjoint(names)):
        return None
    for other in others:
        if (merged := qualifiers.merged(data, os.fsencode(other), os.fsencode(kept))) is None:
            return None
        data = merged
    return data
