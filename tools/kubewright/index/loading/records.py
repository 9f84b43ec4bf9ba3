"""What is remembered of a package."""

from typing import NamedTuple

from kubewright.index.loading.globs import Glob

TEST = 1
"""It is a test, or may declare some."""
MANUAL = 2
"""Wildcards such as `//...` leave it out."""
HIDDEN = 4
"""It is nothing to build, such as a package group."""
UNNAMED = 8
"""It stands for targets whose names are not known."""
ANY_OUTPUT = 16
"""It may make files or targets that it does not list."""
BLIND = 32
"""It may depend on anything."""
GOVERNS = 64
"""What reaches it reaches the whole package, as `default_visibility` does."""
TOOLCHAIN = 128
"""It is a toolchain or a platform, or may declare one."""
CONSTRAINED = 256
"""It has a `target_compatible_with`."""
ALL_TESTS = 512
"""It is a suite that lists no tests, and so holds all those of its package."""


class Rule(NamedTuple):
    name: str
    flags: int
    local: list[str]
    """The files and targets of its own package that it depends on."""
    remote: list[tuple[str, str]]
    """Those of other packages, as package and name."""
    outputs: list[str]


class GlobUse(NamedTuple):
    """A glob, with the start and end of the slice of its package's rules that its result may have shaped."""

    glob: Glob
    start: int
    end: int


class Package(NamedTuple):
    rules: list[Rule]
    globs: list[GlobUse]
    notes: list[str]
    """Where and why the package could not be seen through."""
