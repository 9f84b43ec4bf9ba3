"""Lists the Go and Python dependencies that differ between two commits."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from kubewright.repo.errors import UserError
from kubewright.repo.git import Git
from kubewright.repo.text import decode

_REQUIREMENT = re.compile(
    r"[ \t]*([A-Za-z0-9][\w.-]*) *(?:\[[^\]]*\])? *(?:\(?([<>=!~][^;#\\)]*?)\)?|(@ *\S+))? *(?:[;#\\].*|--.*)?"
)


class Dependency(NamedTuple):
    name: str
    old: str
    """Empty if it was added."""
    new: str
    """Empty if it was removed."""


def changed_dependencies(git: Git, start: str, end: str, paths: Sequence[str]) -> list[Dependency]:
    """What the files say differently at `end`, by name."""
    if not paths:
        return []
    before, after = (_blobs(git, commit, paths) for commit in (start, end))
    if before == after:
        return []
    old, new = _versions(git, start, before), _versions(git, end, after)
    names = sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name))
    return [Dependency(name, old.get(name, ""), new.get(name, "")) for name in names]


def _blobs(git: Git, commit: str, paths: Sequence[str]) -> dict[str, str]:
    rows = (row.split(maxsplit=3) for row in git.paths("ls-tree", "-z", commit, "--", *paths))
    found = {path: blob for mode, _, blob, path in rows if mode.startswith("100")}
    return {path: found[path] for path in paths if path in found}


def _versions(git: Git, commit: str, blobs: dict[str, str]) -> dict[str, str]:
    versions: dict[str, str] = {}
    for path, blob in blobs.items():
        place = f"{commit[:10]}:{path}"
        data = git.run_bytes("cat-file", "blob", blob)
        if path.endswith("go.mod"):
            versions |= _go_modules(data, place)
        elif path.endswith((".toml", ".lock")):
            versions |= _toml_packages(decode(data, place), place)
        else:
            versions |= _requirements(decode(data, place).splitlines())
    return versions


def _go_modules(data: bytes, place: str) -> dict[str, str]:
    """A module that is replaced by a directory, as staging modules are, is the repository's own."""
    from kubewright.index.go_modules import parse_mod_file

    file = parse_mod_file(data, place)
    versions = dict(file.requires)
    for module, only, new_path, new_version in file.replacements:
        if module in file.requires and only in ("", file.requires[module]):
            versions[module] = f"{new_path} {new_version}" if new_version and new_path != module else new_version
    return {module: version for module, version in versions.items() if version}


def _toml_packages(text: str, place: str) -> dict[str, str]:
    import tomllib

    try:
        document: dict[str, Any] = tomllib.loads(text)
        locked = document.get("package") or document.get("packages") or ()
        return _requirements(document.get("project", {}).get("dependencies", ())) | {
            _python_name(package["name"]): str(package["version"])
            for package in locked
            if "version" in package and not {"editable", "virtual"} & set(package.get("source", ()))
        }
    except (ValueError, RecursionError, AttributeError, KeyError, TypeError):
        advice = "take it out of notes.dependency-files in kubewright.toml"
        raise UserError(
            f"{place}: this is neither a pyproject.toml nor a lock file that can be read; {advice}"
        ) from None


def _requirements(lines: Sequence[str]) -> dict[str, str]:
    found = filter(None, (_REQUIREMENT.fullmatch(" ".join(line.split())) for line in lines))
    return {_python_name(each[1]): (each[2] or each[3] or "any").replace(" ", "").removeprefix("==") for each in found}


def _python_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
