"""The names of Go rules and of external repositories."""

import re

DEFAULT_LIBRARY = "go_default_library"
DEFAULT_TEST = "go_default_test"


def library_name(convention: str, import_path: str, package: str = "") -> str:
    if convention == DEFAULT_LIBRARY:
        return DEFAULT_LIBRARY
    stem = _stem(import_path)
    if package == "main":
        return f"{stem}_lib" if stem else "lib"
    return stem or package


def test_name(convention: str, import_path: str) -> str:
    return DEFAULT_TEST if convention == DEFAULT_LIBRARY else f"{_stem(import_path) or 'lib'}_test"


def repository_name(module: str) -> str:
    """`com_github_a_b` for `github.com/a/b`."""
    host, *rest = module.lower().split("/")
    return re.sub(r"\W+", "_", ".".join([*reversed(host.split(".")), *rest]), flags=re.ASCII)


def without_major_version(import_path: str) -> str:
    """The path without its first /vN segment; empty unless that is v2 or later."""
    match = re.search(r"/v(\d+)(?=/|$)", import_path)
    if not match or match[1] == "1" or match[1].startswith("0"):
        return ""
    return import_path[: match.start()] + import_path[match.end() :]


def _stem(import_path: str) -> str:
    """The last segment, or the one before a version, so that `core/v1` is `core`."""
    head, slash, name = import_path.rpartition("/")
    if not slash:
        return name
    if name[:1] == "v" and name[1:].isdigit() and "/" in head:
        name = head.rpartition("/")[2]
    return name.replace(".", "_")
