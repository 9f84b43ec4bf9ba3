"""What each Python file of a directory imports, kept between runs."""

import os
from typing import Any

from kubewright.index.python_source import PythonFile, scan
from kubewright.index.tree import Index

MAX_SOURCE_BYTES = 64 << 20


def python_files(index: Index, directory: str) -> dict[str, PythonFile]:
    """The .py files of a directory, in order of their names."""
    found = index.memo("python").get(directory, lambda _: _scan_directory(index, directory))
    return {name: PythonFile(*fields) for name, fields in found.items()}


def _scan_directory(index: Index, directory: str) -> dict[str, tuple[Any, ...]]:
    listing = index.listing(directory)
    prefix = index.workspace.path(directory) + "/"
    found: dict[str, tuple[Any, ...]] = {}
    for name in sorted(listing.files + [name for name in listing.links if os.path.isfile(prefix + name)]):
        if name.endswith(".py"):
            try:
                with open(prefix + name, "rb", buffering=0) as file:
                    if os.fstat(file.fileno()).st_size > MAX_SOURCE_BYTES:
                        raise OSError(0, f"it is larger than the limit of {MAX_SOURCE_BYTES:,} bytes")
                    found[name] = tuple(scan(file.read()))
            except OSError as error:
                found[name] = ([], False, [], [(0, f"this file cannot be read: {error.strerror}")], False)
    return found
