"""Bazel labels: their parts, their short forms and their order in a list."""

import re
from functools import cache
from typing import NamedTuple


class Label(NamedTuple):
    """`repo` is empty for the main repository. A canonical name, written `@@name`, keeps one `@`."""

    repo: str
    package: str
    name: str

    def __str__(self) -> str:
        """The absolute form, without a name that repeats the package's: `@repo//pkg` or `//pkg:name`."""
        path = f"@{self.repo}//{self.package}" if self.repo else f"//{self.package}"
        return path if self.name == self.package.rpartition("/")[2] else f"{path}:{self.name}"

    def absolute(self) -> str:
        """The form that `bazel query` prints, which always has the name."""
        return f"{'@' if self.repo else ''}{self.repo}//{self.package}:{self.name}"


def parse(text: str, package: str = "") -> Label:
    """The label that a string means in a package of the main repository. Nothing is validated."""
    if text.startswith(("//", "@")):
        return _parse_absolute(text)
    return Label("", package, text.removeprefix(":"))


@cache
def _parse_absolute(text: str) -> Label:
    repo, slashes, rest = text.partition("//")
    if not slashes:
        return Label(repo[1:], "", repo.lstrip("@"))
    package, _, name = rest.partition(":")
    return Label("" if repo == "@@" else repo[1:], package, name or package.rpartition("/")[2])


@cache
def shorten(text: str) -> str:
    """`//pkg:pkg` as `//pkg`, and `@repo//:repo` as `@repo`. Any other string stays as it is."""
    path, _, name = text.rpartition(":")
    if not name or not path.endswith((f"/{name}", "/")) or "\n" in text:
        return text
    repo, slashes, package = path.partition("//")
    if not slashes or (repo and not re.fullmatch(r"@\w+", repo, re.ASCII)):
        return text
    if package.rpartition("/")[2] == name:
        return path
    return repo if not package and repo[1:] == name else text


@cache
def sort_key(text: str) -> str:
    """Orders files, then `:local`, `//absolute` and `@external` labels; within each, by the parts between . and :"""
    group = "1" if text.startswith(":") else "2" if text.startswith("//") else "3" if text.startswith("@") else "0"
    # One string compares several times faster than a tuple of parts. Its separators sort below all text.
    return group + text.replace(":", "\1").replace(".", "\1") + "\0" + text
