"""Slash-separated paths within a repository, in which the root is the empty string."""

from collections.abc import Container, Iterable, Iterator


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def base(path: str) -> str:
    return path.rpartition("/")[2]


def child(directory: str, name: str) -> str:
    """A name in a directory. Neither is cleaned, and either may be empty."""
    return f"{directory}/{name}" if directory and name else directory or name


def within(path: str, directory: str) -> bool:
    """Whether a path is a directory or lies below it, by whole segments."""
    return not directory or path == directory or path.startswith(f"{directory}/")


def ancestors(path: str) -> Iterator[str]:
    """The directories above a path, from the nearest to the root."""
    while path:
        yield (path := parent(path))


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
