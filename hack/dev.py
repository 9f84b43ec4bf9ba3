#!/usr/bin/env python3
"""Installs the pinned nox and hands it the arguments. Needs only Python's standard library."""

import os
import sys

sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("hack/dev.py: this needs Python 3.11 or later")
    from hack.store import PINS, ROOT, run_installer, shared

    pins = PINS / "tasks.txt"

    def install(directory: "os.PathLike[str]") -> None:
        run_installer([sys.executable, "-m", "venv", directory])
        pip = [os.path.join(directory, "bin/python"), "-I", "-m", "pip", "--disable-pip-version-check"]
        run_installer([*pip, "install", "-q", "--require-hashes", "-r", pins])

    # Its bin/python is a link, which breaks if the Python that it was made from is removed.
    tasks = shared("nox", [pins.read_text(), sys.implementation.cache_tag], install, needs="bin/python")
    python = str(tasks / "bin/python")
    os.execv(python, [python, "-I", "-m", "nox", "--noxfile", str(ROOT / "noxfile.py"), *sys.argv[1:]])


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
