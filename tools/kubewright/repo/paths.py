"""Slash-separated paths within a repository, and import paths, in which the root is the empty string."""

import posixpath
from collections.abc import Container, Iterable, Iterator

BUILD_NAMES = ("BUILD.bazel", "BUILD")
"""In Bazel's order of preference."""


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def base(path: str) -> str:
    return path.rpartition("/")[2]


def child(directory: str, name: str) -> str:
    """A name in a directory. Neither is cleaned, and either may be empty."""
    return f"{directory}/{name}" if directory and name else directory or name


def join(*parts: str) -> str:
    """The parts joined and cleaned. Empty parts vanish."""
    path = "/".join(filter(None, parts))
    if "." in path or "//" in path or path.endswith("/"):
        path = posixpath.normpath(path)
    return "" if path == "." else path


def within(path: str, prefix: str) -> bool:
    """Whether a path is the prefix or lies below it, by whole segments."""
    prefix = prefix.rstrip("/")
    return not prefix or path == prefix or path.startswith(prefix + "/")


def below(path: str, prefix: str) -> str:
    """The part of a path below a prefix; all of it if it lies elsewhere."""
    return path[len(prefix.rstrip("/")) :].lstrip("/") if within(path, prefix) else path


def internal_root(path: str) -> str | None:
    """The directory above a path's last `internal` segment, whose code alone may import it."""
    head, found, _ = f"/{path}/".rpartition("/internal/")
    return head[1:] if found else None


def ancestors(path: str) -> Iterator[str]:
    """The directories above a path, from the nearest to the root."""
    while path:
        yield (path := parent(path))


def upwards(path: str) -> list[str]:
    """A path, then each directory above it, the root last."""
    return [path, *ancestors(path)]


def directories_of(paths: Iterable[str]) -> set[str]:
    """The directories above some paths, the root included."""
    found: set[str] = set()
    for path in paths:
        found.update(steps_down_to(parent(path), found))
    return found


def steps_down_to(directory: str, known: Container[str]) -> list[str]:
    """A directory and those above it, from the top down, as far as they are not known yet."""
    steps = []
    while directory not in known:
        steps.append(directory)
        if not directory:
            break
        directory = parent(directory)
    return steps[::-1]
