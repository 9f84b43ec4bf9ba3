"""Writes the BUILD files of @pip, in the current directory, for the distributions installed in site/."""

import sys
from collections.abc import Mapping
from importlib.metadata import Distribution, distributions
from pathlib import Path

# They record how and where a distribution was installed, so artifacts would differ by them.
INSTALLERS_FILES = {"INSTALLER", "RECORD", "REQUESTED", "direct_url.json", "uv_cache.json"}


def target_name(distribution: str) -> str:
    return distribution.lower().replace("-", "_").replace(".", "_")


def needed_by(name: str, installed: Mapping[str, Distribution]) -> list[str]:
    """A distribution and all that it requires, with the extras that they ask for. Requirements may form cycles."""
    from packaging.requirements import Requirement

    reached = [(name, "")]
    for current, extra in reached:
        for requirement in map(Requirement, installed[current].requires or ()):
            if not requirement.marker or requirement.marker.evaluate({"extra": extra}):
                wanted = [(target_name(requirement.name), choice) for choice in ("", *requirement.extras)]
                reached += [item for item in wanted if item not in reached]
    return sorted({found for found, _ in reached})


def files_of(distribution: Distribution) -> list[str]:
    return sorted(
        f"site/{path}"
        for path in distribution.files or ()
        if path.parts[0] not in ("..", "bin") and path.name not in INSTALLERS_FILES and path.suffix != ".pyc"
    )


def write_build_files(installed: Mapping[str, Distribution]) -> None:
    header = 'load("@//tools/bazel:defs.bzl", "py_library")\npackage(default_visibility = ["//visibility:public"])\n'
    rules = []
    for name, distribution in sorted(installed.items()):
        files = files_of(distribution)
        srcs, data = ([file for file in files if file.endswith(".py") is wanted] for wanted in (True, False))
        rules.append(f'py_library(name = "{name}_files", imports = ["site"], srcs = {srcs}, data = {data})\n')
        deps = [f"//:{other}_files" for other in needed_by(name, installed)]
        Path(name).mkdir()
        Path(name, "BUILD.bazel").write_text(f'{header}py_library(name = "{name}", deps = {deps})\n', "utf-8")
    Path("BUILD.bazel").write_text(header + "".join(rules), "utf-8")


if __name__ == "__main__":
    sys.path.append("site")  # For packaging, which pytest brings.
    write_build_files({target_name(found.name): found for found in distributions(path=["site"])})
