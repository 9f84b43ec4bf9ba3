"""Finds the Python files that belong to a Bazel package, and sorts them by their role."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.globs import matcher
from kubewright.buildfiles.python.names import CONFTEST, MAIN, TEST_MAIN
from kubewright.buildfiles.python.settings import PySettings
from kubewright.index.python import python_files
from kubewright.index.python_source import PythonFile
from kubewright.repo import paths


class Package(NamedTuple):
    """Every path in it is from the package's directory."""

    files: dict[str, PythonFile]
    libraries: list[str]
    tests: list[str]
    """Like `libraries`, without the package's own entry points and conftest.py."""
    stubs: set[str]


def read_package(directory: Directory, settings: PySettings) -> Package:
    names = [name for name in directory.files if name.endswith((".py", ".pyi"))]
    if settings.mode == "project":
        names = sorted({*names, *_files_below(directory)})
    files, scanned = {}, {}
    for name in names:
        folder, _, base = name.rpartition("/")
        if folder not in scanned:
            scanned[folder] = python_files(directory.index, paths.join(directory.path, folder))
        if base in scanned[folder] and base not in settings.ignored_files:
            files[name] = scanned[folder][base]
    tests = list(map(matcher, settings.test_patterns))
    package = Package(files, [], [], {name for name in names if name[-1] == "i"})
    for name in files:
        if name not in (MAIN, TEST_MAIN, CONFTEST):
            is_test = any(match(paths.base(name)) for match in tests)
            (package.tests if is_test else package.libraries).append(name)
    return package


def _files_below(directory: Directory) -> Iterator[str]:
    """The sources in the directories below that are not packages, nor about to become ones."""
    excludes, build_names = directory.scope.excludes, directory.scope.common.build_names
    packages = set(directory.packages_below)
    pending = [name for name in directory.subdirs if "/" not in name]
    for folder in pending:
        path = directory.join(folder)
        files, subdirs, links = directory.inputs.listing(path)
        files = files + links
        if path not in packages and not any(name in files for name in build_names):
            sources = [name for name in files if name.endswith((".py", ".pyi"))]
            yield from (f"{folder}/{name}" for name in excludes.without_matches(path, sources))
            pending += [f"{folder}/{name}" for name in excludes.without_matches(path, subdirs) if name != ".git"]
