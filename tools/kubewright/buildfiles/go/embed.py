"""Finds the files that a //go:embed pattern names."""

import re
from collections.abc import Iterable, Iterator

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.globs import is_pattern, matcher

# The names that cannot be in a module's zip file, and so cannot be embedded.
_UNFIT = re.compile(
    r"\.(bzr|git|hg|svn)$|.*\.$|.*[^\w!#$%&()+,\-.=@\[\]^{}~ ]|(?i:con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|$)", re.DOTALL
).match

_Tree = dict[str, "_Tree"]
"""A directory's entries. A file has none."""


def embedded_files(directory: Directory, pattern: str) -> list[str]:
    """The files of this Bazel package that match. Raises ValueError if the pattern is invalid or matches none."""
    glob = pattern.removeprefix("all:")
    if any(part in ("", ".", "..") for part in glob.split("/")):
        raise ValueError(f'//go:embed "{pattern}" is not a valid pattern')
    if "embeddable" not in directory.shared:
        directory.shared["embeddable"] = _as_tree(_embeddable(directory))
    matched: list[tuple[str, _Tree]] = [("", directory.shared["embeddable"])]
    for part in glob.split("/"):
        matched = [(f"{path}/{name}", tree[name]) for path, tree in matched for name in _matching(part, tree)]
    # Inside a directory that matches, hidden files need `all:`.
    for path, tree in matched:
        matched += [(f"{path}/{name}", tree[name]) for name in tree if glob != pattern or name[0] not in "._"]
    found = [path[1:] for path, tree in matched if not tree]
    if not found:
        raise ValueError(f'//go:embed "{pattern}" matches no file in this Bazel package')
    return found


def _matching(part: str, tree: _Tree) -> Iterable[str]:
    if not is_pattern(part):
        return [part] if part in tree else []
    return filter(matcher(part, deep=False), tree)


def _as_tree(files: Iterable[str]) -> _Tree:
    root: _Tree = {}
    for path in files:
        tree = root
        for name in filter(None, path.split("/")):
            tree = tree.setdefault(name, {})
    return root


def _embeddable(directory: Directory) -> Iterator[str]:
    yield from (name for name in directory.files + directory.generated_files() if not _UNFIT(name))
    pending = [name for name in directory.subdirs if "/" not in name]
    packages = set(directory.packages_below)
    for relative in pending:
        path = directory.join(relative)
        if _UNFIT(relative.rpartition("/")[2]) or path in packages:
            continue
        listing = directory.inputs.listing(path)
        names = listing.files + listing.links
        if not any(name in names for name in directory.scope.common.build_names):
            yield from (f"{relative}/{name}" for name in names if not _UNFIT(name))
            pending += [f"{relative}/{name}" for name in listing.subdirs]
