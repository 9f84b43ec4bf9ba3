"""What one file needs: its imports by their absolute names, after the annotations in its comments."""

from __future__ import annotations

from typing import NamedTuple

from kubewright.buildfiles.model.directives import comma_list
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.options import BOOLEANS
from kubewright.buildfiles.model.remarks import FATAL, WARNING
from kubewright.buildfiles.python.names import INIT, module_of
from kubewright.buildfiles.python.package import Package
from kubewright.buildfiles.python.settings import PySettings
from kubewright.repo import paths
from kubewright.repo.errors import did_you_mean

RELATIVE = 4
"""A flag beside those of the scanner."""

# These are plain tuples because there are tens of thousands.
Wanted = tuple[str, str, int, str, int]
"""The dotted name that is imported, the part of it that must be a module, flags, and the import's path and line."""
Stated = tuple[str, str, int]
"""A dependency's label, and the path and line that ask for it."""

_ANNOTATIONS = ("ignore", "include_dep", "include_pytest_conftest")


class Needs(NamedTuple):
    imports: list[Wanted]
    labels: list[Stated]
    conftest: bool | None = None
    """Whether a test wants the conftest.py files around it, if it says."""


def needs_of(name: str, package: Package, directory: Directory, settings: PySettings) -> Needs:
    """A file's needs. What is wrong with the file is reported."""
    path, file = directory.join(name), package.files[name]
    for line, problem in file.problems:
        directory.report(path, line, problem)
    ignored = set(settings.ignored_imports)
    labels: list[Stated] = []
    conftest = None
    for line, key, value in file.annotations:
        if not value:
            directory.report(path, line, f"gazelle:{key} needs a value", FATAL)
        elif key == "ignore":
            ignored.update(comma_list(value))
        elif key == "include_dep":
            labels += [(label, path, line) for label in comma_list(value) if label]
        elif key not in _ANNOTATIONS:
            advice = did_you_mean(key, _ANNOTATIONS, cutoff=0.7) or "; directives belong in a BUILD file"
            directory.report(path, line, f"gazelle:{key} is not an annotation{advice}", WARNING)
        elif value in BOOLEANS:
            conftest = BOOLEANS[value]
        else:
            directory.report(path, line, f'gazelle:{key} cannot be "{value}"; choose true or false', WARNING)
    return Needs(_imports(name, ignored, package, directory, settings), labels, conftest)


def _imports(
    name: str, ignored: set[str], package: Package, directory: Directory, settings: PySettings
) -> list[Wanted]:
    path = directory.join(name)
    wanted: list[Wanted] = []
    follows_dots = settings.relative_imports
    if follows_dots is None:
        # This __init__.py is in each sibling's target, so its imports of two siblings would make them a cycle.
        follows_dots = not (name == INIT and settings.mode == "file" and settings.include_init)
    for line, level, module, names, flags in package.files[name].imports:
        if ignored:
            written = "." * level + module
            kept = tuple(each for each in names if f"{written}{'.' if module else ''}{each}" not in ignored)
            if written in ignored or (names and not kept):
                continue
            names = kept
        if level:
            if not follows_dots:
                continue
            folders = paths.below(path, settings.root).split("/")
            if level > len(folders):
                directory.report(
                    path, line, "this import climbs out of the Python root; take a dot away, or move the root"
                )
                continue
            module, flags = ".".join(folders[:-level] + ([module] if module else [])), flags | RELATIVE
        elif settings.sibling_imports and f"{module}.py" in package.files and f"{module}.py" != paths.base(name):
            module, names = module_of(directory.join(f"{module}.py"), settings.root), ()
        if names:
            prefix = f"{module}." if module else ""
            wanted += [(prefix + each, module, flags, path, line) for each in names]
        else:
            wanted.append((module, module, flags, path, line))
    return wanted
