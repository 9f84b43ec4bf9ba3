"""Pins Python libraries, and installs them for the pinned interpreter with uv."""

import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from hack import programs
from hack.store import LOCAL, PINS, ROOT, ensure, run_installer, shared

# Each file of pins, and the parts of pyproject.toml that it holds.
PIN_FILES = {
    "libraries": ["pyproject.toml", "--all-extras", "--group=build", "--group=components", "--group=tests"],
    **{group: [f"--group={group}"] for group in ("bench", "browser", "installs", "lint", "schemas", "tasks")},
}

# uv would choose wheels by this machine's glibc, and images would then differ from machine to machine.
_PLATFORM = ["--python-platform=x86_64-manylinux_2_28"] if programs.ON_PINNED_PLATFORM else []


def environment(name: str = "default", groups: Sequence[str] = (), *, editable: bool = True) -> Path:
    """The bin directory of a virtual environment with kubewright, its libraries and further groups.

    If it is not editable, kubewright is installed anew from its wheel and compiled, as users get it.
    """
    files = [PINS / f"{group}.txt" for group in ("libraries", *groups)]
    python = _interpreter()

    def install_kubewright(directory: Path, *how: str) -> None:
        _uv("pip", "install", "--python", directory, "--no-deps", "--no-build-isolation", *how, ROOT)

    def install(directory: Path) -> None:
        _uv("venv", "--python", python, directory)
        _uv("pip", "sync", "--python", directory, "--require-hashes", *files)
        if editable:
            install_kubewright(directory, "--editable")

    described_by = [*files, ROOT / "pyproject.toml", ROOT / "tools/kubewright/version.py"]
    directory = ensure(LOCAL / "venvs" / name, [str(python), *(file.read_text() for file in described_by)], install)
    if not editable:
        install_kubewright(directory, "--reinstall", "--no-cache", "--compile-bytecode")
    return directory / "bin"


def for_bazel() -> Path:
    """A directory with the libraries that Bazel offers as @pip in site/, and a copy of their pins."""
    pins, python = PINS / "libraries.txt", _interpreter()

    def install(directory: Path) -> None:
        _uv("pip", "sync", "--python", python, "--target", directory / "site", "--require-hashes", *_PLATFORM, pins)
        shutil.copyfile(pins, directory / pins.name)

    return shared("libraries", [str(python), pins.read_text()], install)


def lock(flags: Sequence[str]) -> None:
    """Rewrite the pins. They are resolved together, so that any of the files can share an environment."""
    compile_pins = ["pip", "compile", "--universal", "--no-header", "--no-annotate", "--python", str(_interpreter())]
    with tempfile.TemporaryDirectory() as scratch:
        # uv keeps the versions that it finds in its output file.
        everything = Path(scratch, "everything.txt")
        everything.write_text("".join(file.read_text() for file in PINS.glob("*.txt")))
        _uv(*compile_pins, *flags, *(part for parts in PIN_FILES.values() for part in parts), "-o", everything)
        for name, parts in PIN_FILES.items():
            _uv(*compile_pins, *parts, "--generate-hashes", "--constraints", everything, "-o", PINS / f"{name}.txt")


def _interpreter() -> Path:
    return programs.prefix(programs.PYTHON) / f"bin/python{programs.PYTHON_VERSION}"


def _uv(*arguments: str | Path) -> None:
    mirror = {"UV_DEFAULT_INDEX": index} if (index := os.environ.get("PIP_INDEX_URL")) else {}
    run_installer([sys.executable, "-I", "-m", "uv", "--quiet", *arguments], environment=mirror | os.environ)
