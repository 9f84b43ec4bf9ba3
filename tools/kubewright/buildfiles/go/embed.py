"""Finds the files that a //go:embed pattern names."""

import re
from collections.abc import Iterator

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.globs import translate

# The names that cannot be in a module's zip file, and so cannot be embedded.
_UNFIT = re.compile(
    r"\.(bzr|git|hg|svn)$|.*\.$|.*[^\w!#$%&()+,\-.=@\[\]^{}~ ]|(?i:con|prn|aux|nul|com[1-9]|lpt[1-9])(\.|$)", re.DOTALL
).match


def embedded_files(directory: Directory, pattern: str) -> list[str]:
    """The files of this Bazel package that match. Raises ValueError if the pattern is invalid or matches none."""
    glob = pattern.removeprefix("all:")
    if any(part in ("", ".", "..") for part in glob.split("/")):
        raise ValueError(f'//go:embed "{pattern}" is not a valid pattern')
    segments = [re.compile(translate(part, deep=False), re.DOTALL).fullmatch for part in glob.split("/")]
    if "embeddable" not in directory.shared:
        directory.shared["embeddable"] = [path.split("/") for path in dict.fromkeys(_embeddable(directory))]
    found = [
        "/".join(parts)
        for parts in directory.shared["embeddable"]
        if len(parts) >= len(segments) and all(matches(part) for matches, part in zip(segments, parts, strict=False))
        # Inside a directory that matches, hidden files need `all:`.
        if glob != pattern or not any(part[0] in "._" for part in parts[len(segments) :])
    ]
    if not found:
        raise ValueError(f'//go:embed "{pattern}" matches no file in this Bazel package')
    return found


def _embeddable(directory: Directory) -> Iterator[str]:
    yield from (name for name in directory.files + directory.generated_files() if not _UNFIT(name))
    pending = [name for name in directory.subdirs if "/" not in name]
    for relative in pending:
        path = directory.join(relative)
        if _UNFIT(relative.rpartition("/")[2]) or path in directory.packages_below:
            continue
        listing = directory.inputs.listing(path)
        names = listing.files + listing.links
        if not any(name in names for name in directory.scope.common.build_names):
            yield from (f"{relative}/{name}" for name in names if not _UNFIT(name))
            pending += [f"{relative}/{name}" for name in listing.subdirs]
