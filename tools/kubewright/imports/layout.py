"""The names under which the directories of a work tree are imported."""

from __future__ import annotations

from collections.abc import Container
from typing import NamedTuple

from kubewright.repo import paths

STAGING = "staging/src"

# On these hosts a module's path has an owner as well as a name.
_HOSTS_WITH_OWNERS = ("github.com", "gitlab.com", "bitbucket.org", "golang.org")


class Layout(NamedTuple):
    """It holds only plain values, because it is cached. The root directory is the empty string."""

    modules: dict[str, str]
    """By directory: the import path of each Go module or staged library. Earlier ones outrank later namesakes."""
    declared: list[str]
    """The directories of the modules that the root's go.mod, go.work, vendor/ or staging/src point to."""
    libraries: list[str]
    """The directories that are published apart, in either language."""
    linked: list[str]
    """The directories that vendor/ has a symbolic link to."""
    python_roots: dict[str, bool]
    """Each source root, and whether it is wrong to import through it from a root above."""

    def module_of(self, directory: str) -> str:
        """The directory of the module that holds a directory."""
        return nearest(directory, self.modules) or ""

    def library_of(self, path: str) -> str | None:
        return nearest(path, self.libraries)

    def go_name(self, directory: str) -> str:
        """A directory's import path."""
        module = self.module_of(directory)
        _, vendored, name = f"/{paths.below(directory, module)}".rpartition("/vendor/")
        return name if vendored else paths.join(self.modules.get(module, ""), name[1:])

    def python_root_of(self, path: str) -> str:
        return nearest(paths.parent(path), self.python_roots) or ""

    def python_name(self, path: str) -> str:
        """The dotted name of a directory or a .py file."""
        name = paths.below(path, self.python_root_of(path)).removesuffix(".py")
        return f"/{name}".removesuffix("/__init__")[1:].replace("/", ".")

    def python_package(self, file: str) -> str:
        """The dotted name that a file's relative imports start from."""
        return self.python_name(paths.join(paths.parent(file), "__init__.py"))

    def published_go(self, name: str) -> str:
        """The right spelling of an import path, which is itself unless it leads through staging/ or vendor/."""
        main = self.modules.get("")
        inside = name[len(main) + 1 :] if main and name.startswith(f"{main}/") else name
        if inside.startswith("vendor/"):
            return inside.rpartition("vendor/")[2] if "/vendor/" in inside else inside.removeprefix("vendor/")
        if inside is not name or STAGING in name:
            module = nearest(inside, self.declared)
            if module and not paths.within(name, self.modules[module]):
                return paths.join(self.modules[module], paths.below(inside, module))
        return self._beyond_inner_module(name) if STAGING in name or "/vendor/" in name else name

    def _beyond_inner_module(self, name: str) -> str:
        """The same for a path through the staging/ or vendor/ of a module that is not at the root."""
        for home, module in self.modules.items():
            if home and paths.within(name, f"{module}/vendor") and "/vendor/" in name:
                return name.rpartition("/vendor/")[2]
            if home and paths.within(name, f"{module}/{STAGING}"):
                place = paths.join(home, paths.below(name, module))
                return self.go_name(place) if nearest(place, self.declared) else name
        return name


def nearest(path: str, among: Container[str]) -> str | None:
    """The closest of some directories at or above a path."""
    while path not in among:
        if not path:
            return None
        path = path.rpartition("/")[0]
    return path


def staged_module(directory: str) -> tuple[str, str] | None:
    """The directory and import path of the Go library that a place such as staging/src/k8s.io/api/core belongs to."""
    above, found, inside = f"/{directory}".partition(f"/{STAGING}/")
    parts = inside.split("/")
    length = 3 if parts[0] in _HOSTS_WITH_OWNERS else 2
    if not found or "." not in parts[0] or len(parts) < length:
        return None
    name = "/".join(parts[:length])
    return paths.join(above[1:], STAGING, name), name


def is_staged(path: str) -> bool:
    return "/staging/" in f"/{path}"


def python_library(directory: str, roots: Container[str]) -> str | None:
    """The directory of the staged Python library that a directory belongs to."""
    root = nearest(directory, roots) or ""
    if not f"/{root}".endswith(f"/{STAGING}"):
        return root if is_staged(root) else None
    name = paths.below(directory, root).partition("/")[0]
    return f"{root}/{name}" if name and "." not in name else None


def is_foreign(directory: str) -> bool:
    """Whether a directory holds other people's code, or data that only looks like code."""
    path = f"/{directory}/"
    return any(part in path for part in ("/vendor/", "/testdata/", "/.", "/node_modules/", "/site-packages/"))


def go_skips(directory: str) -> bool:
    """Whether `./...` leaves a directory out."""
    return is_foreign(directory) or "/_" in f"/{directory}"
