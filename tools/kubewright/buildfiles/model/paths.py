"""Slash-separated paths and import paths, in which the root is the empty string."""

import posixpath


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


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def base(path: str) -> str:
    return path.rpartition("/")[2]


def internal_root(path: str) -> str | None:
    """The directory above a path's last `internal` segment, whose code alone may import it."""
    head, found, _ = f"/{path}/".rpartition("/internal/")
    return head[1:] if found else None
