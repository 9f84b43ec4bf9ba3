"""Reads what is installed in a Python environment, without running anything in it."""

import csv
import glob
import json
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from urllib.parse import unquote, urlsplit

from kubewright.buildfiles.python.names import normalized
from kubewright.repo import paths
from kubewright.repo.errors import UserError


@dataclass(frozen=True)
class Distribution:
    name: str
    """In snake case."""
    modules: frozenset[str]
    """Its regular packages and its modules, at every depth. A namespace package is not among them."""
    requires: frozenset[str]
    may_require: frozenset[str]
    """What it requires only on some platforms or versions of Python."""


def search_path(root: str) -> list[str]:
    """The active virtual environment; failing that the repository's .venv, conda's, and then kubewright's own."""
    local = os.path.join(root, ".venv")
    prefix = os.environ.get("VIRTUAL_ENV") or (local if os.path.isdir(local) else os.environ.get("CONDA_PREFIX"))
    if not prefix:
        return [path for path in sys.path if os.path.realpath(path) != root]
    layouts = ("lib*/*/site-packages", "Lib/site-packages")
    found = {os.path.realpath(path) for layout in layouts for path in glob.glob(f"{glob.escape(prefix)}/{layout}")}
    if not found:
        raise UserError(f"{prefix}: this environment has no site-packages; activate the one with your dependencies")
    return sorted(found)


def installed(search: list[str], root: str) -> list[Distribution]:
    """The distributions by name, less those that were installed from the repository's own sources."""
    found: dict[str, Distribution] = {}
    for each in metadata.distributions(path=search):
        name = normalized(next(iter(each.metadata.get_all("Name") or ()), ""))
        if name and name not in found and not _is_from(each, root):
            needs = [text.partition(";") for text in each.requires or () if not re.search(r";.*\bextra\b", text)]
            names = [(normalized(re.split(r"[^\w.-]", text)[0]), marker) for text, marker, _ in needs]
            always = frozenset(needed for needed, marker in names if not marker)
            sometimes = frozenset(needed for needed, marker in names if marker)
            found[name] = Distribution(name, frozenset(_modules(each)), always, sometimes)
    return [found[name] for name in sorted(found)]


def _is_from(distribution: metadata.Distribution, root: str) -> bool:
    try:
        origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    except ValueError:
        return False
    return "dir_info" in origin and paths.within(os.path.realpath(unquote(urlsplit(origin["url"]).path)), root)


def _modules(distribution: metadata.Distribution) -> list[str]:
    """Editable installs and Debian's packages list no modules in a RECORD, but may name them in top_level.txt."""
    recorded = list(_recorded_modules(distribution.read_text("RECORD") or ""))
    return recorded or list(filter(str.isidentifier, (distribution.read_text("top_level.txt") or "").split()))


def _recorded_modules(record: str) -> Iterator[str]:
    for path, *_ in filter(None, csv.reader(record.splitlines())):
        *folders, file = path.replace("\\", "/").split("/")
        module = file.partition(".")[0]
        # The private helpers of compiled code come and go with the platform.
        compiled = file.endswith((".so", ".pyd")) and not module.endswith("__mypyc") and (folders or module[:1] != "_")
        if (compiled or file == f"{module}.py") and not module.startswith("__editable__"):
            parts = folders if module == "__init__" else [*folders, module]
            if parts and all(map(str.isidentifier, parts)):
                yield ".".join(parts)
