"""The [imports] table."""

from typing import Literal, NamedTuple


class ImportsSettings(NamedTuple):
    """What cannot be learned from the tree itself."""

    go_prefix: str = ""
    """The import path of the root, where there is no go.mod and it is not found by itself."""
    python_roots: tuple[str, ...] = ()
    """Source roots besides those that are found."""
    libraries: tuple[str, ...] = ()
    """Directories outside staging/ that are published apart too, and so may not import the main repository."""
    exclude: tuple[str, ...] = ()
    """Directories whose imports are neither checked nor fixed."""
    dialect: Literal["auto", "current", "2017"] = "auto"
    """Which import-boss .import-restrictions files are written for. `auto` follows a vendored copy, if there is one."""
    restricted_prefix: str = ""
    """The imports that import-restrictions.yaml governs. By default, those that share a host with the entry's base."""
