"""Finds the layout of a work tree from its go.mod files, vendor links, directives and pyproject.toml files."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from kubewright.buildfiles.model.inputs import Inputs
from kubewright.imports.layout import (
    STAGING,
    Layout,
    go_skips,
    is_foreign,
    is_staged,
    python_library,
    staged_module,
)
from kubewright.index.go import go_files
from kubewright.index.go_modules import find_modules, parse_mod_file
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.repo.paths import BUILD_NAMES
from kubewright.repo.settings.imports import ImportsSettings
from kubewright.repo.text import decode

_PREFIX = rb"""(?m)^[ \t]*(?:#\s*gazelle:prefix[ \t]+|go_prefix\(\s*["'])([^\s"']+)"""
_PYTHON_ROOT = rb"(?m)^[ \t]*#\s*gazelle:python_root\b"
_DECLARED_IN_JSON = {".kazelcfg.json": "GoPrefix", "Godeps/Godeps.json": "ImportPath"}


def discover(inputs: Inputs) -> Layout:
    """The layout. Besides `inputs`, it depends only on which directories and files exist."""
    index = inputs.index
    settings = index.workspace.config.get(ImportsSettings)
    directories = [directory for directory in index.walk() if not is_foreign(directory)]
    modules = dict(find_modules(index.workspace.root, inputs.read, inputs.listing).roots)
    modules = {directory: name for directory, name in modules.items() if index.stamp(directory)}
    linked = [
        directory
        for directory, name in modules.items()
        if directory and paths.base(name) in index.listing(paths.parent(f"vendor/{name}")).links
    ]
    nested = _nested_modules(inputs)
    for directory in directories:
        if STAGING in directory and (staged := staged_module(directory)) and staged[0] == directory:
            holds_modules = any(other != directory and paths.within(other, directory) for other in modules)
            if not holds_modules or directory in nested:
                modules.setdefault(directory, nested.get(directory, staged[1]))
    declared = sorted(filter(None, modules))
    modules |= {directory: name for directory, name in nested.items() if directory not in modules}
    if main := settings.go_prefix or modules.get("") or _stated_prefix(inputs) or _likely_prefix(inputs, modules):
        modules = {"": main} | modules | {"": main}
    roots = _python_roots(inputs, directories, settings)
    libraries = {*linked, *map(paths.join, settings.libraries)}
    libraries |= {*filter(is_staged, declared)}
    libraries |= {library for place in filter(is_staged, directories) if (library := python_library(place, roots))}
    return Layout(modules, declared, sorted(libraries), linked, roots)


def _nested_modules(inputs: Inputs) -> dict[str, str]:
    found = {}
    for path in sorted(inputs.index.find("go.mod"), key=len):
        directory = paths.parent(path)
        if directory and not go_skips(directory) and (name := parse_mod_file(inputs.read(path) or b"", path).module):
            found[directory] = name
    return found


def _stated_prefix(inputs: Inputs) -> str:
    for name in BUILD_NAMES:
        if match := re.search(_PREFIX, inputs.read(name) or b""):
            return os.fsdecode(match[1])
    for path, key in _DECLARED_IN_JSON.items():
        if match := re.search(rf'"{key}"\s*:\s*"([^"]+)"'.encode(), inputs.read(path) or b""):
            return os.fsdecode(match[1])
    return ""


def _likely_prefix(inputs: Inputs, modules: dict[str, str]) -> str:
    """What most often stands before the path of one of this tree's packages in an import."""
    index = inputs.index
    packages = {
        directory: files
        for directory in index.walk()
        if not go_skips(directory) and (files := go_files(index, directory))
    }
    for directory in packages:
        inputs.listing(directory)
    known = tuple(f"{name}/" for name in modules.values())
    names = {name for files in packages.values() for file in files for name in file[2]}
    votes: Counter[str] = Counter()
    for name in sorted(names):
        if "." in name.partition("/")[0] and not f"{name}/".startswith(known) and not index.stamp(f"vendor/{name}"):
            prefixes = [prefix for prefix in paths.ancestors(name) if prefix]
            votes.update(prefix for prefix in prefixes if paths.below(name, prefix) in packages)
    return max(votes, key=lambda prefix: (votes[prefix], -len(prefix)), default="")


def _python_roots(inputs: Inputs, directories: list[str], settings: ImportsSettings) -> dict[str, bool]:
    index = inputs.index
    holders = [directory for directory in directories if ".py\0" in "\0".join([*index.listing(directory).files, ""])]
    roots = {"": False}
    for directory in sorted({above for holder in holders for above in paths.upwards(holder)}):
        files = index.listing(directory).files
        if "pyproject.toml" in files:
            for root in _project_roots(inputs, directory):
                roots.setdefault(root, False)
        if paths.base(directory) == "src" and ("__init__.py" not in files or directory.endswith(STAGING)):
            roots.setdefault(directory, False)
        builds = (inputs.read(paths.join(directory, name)) or b"" for name in BUILD_NAMES if name in files)
        if any(re.search(_PYTHON_ROOT, content) for content in builds):
            roots[directory] = True
    roots |= {root: True for root in roots if is_staged(root)}
    return roots | dict.fromkeys(map(paths.join, settings.python_roots), True)


def _project_roots(inputs: Inputs, directory: str) -> Iterator[str]:
    """A project's own directory, and those that its build backend or pytest is told to look in."""
    import tomllib

    yield directory
    path = paths.join(directory, "pyproject.toml")
    try:
        tools = tomllib.loads(decode(inputs.read(path) or b"", path)).get("tool")
    except (tomllib.TOMLDecodeError, RecursionError, UserError):
        # Project templates have such files, and whatever builds a real project reports them better.
        return
    stated = [
        *_strings(tools, "setuptools", "packages", "find", "where"),
        *_strings(tools, "setuptools", "package-dir", ""),
        *_strings(tools, "poetry", "packages", "from"),
        *_strings(tools, "pdm", "build", "package-dir"),
        *_strings(tools, "uv", "build-backend", "module-root"),
        *_strings(tools, "pytest", "ini_options", "pythonpath"),
        *_strings(tools, "pytest", "pythonpath"),
        *(paths.parent(paths.join(each)) for each in _strings(tools, "hatch", "build", "targets", "wheel", "packages")),
    ]
    yield from (root for each in stated if not (root := paths.join(directory, each)).startswith(("..", "/")))


def _strings(value: Any, *keys: str) -> list[str]:
    if isinstance(value, list):
        return [text for item in value for text in _strings(item, *keys)]
    if keys:
        return _strings(value.get(keys[0]), *keys[1:]) if isinstance(value, dict) else []
    return [value] if isinstance(value, str) else []
