#!/usr/bin/env python3
"""Installs the pinned nox and hands it the arguments. Needs only Python's standard library."""

import os
import shutil
import subprocess
import sys

sys.path[0] = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))


def main() -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("hack/dev.py: this needs Python 3.11 or later")
    from hack.store import PINS, ROOT, shared

    pins = PINS / "tasks.txt"

    def install(directory: "os.PathLike[str]") -> None:
        subprocess.run([sys.executable, "-m", "venv", directory], stdout=sys.stderr, check=True)
        pip = [os.path.join(directory, "bin/python"), "-I", "-m", "pip", "--disable-pip-version-check"]
        subprocess.run([*pip, "install", "-q", "--require-hashes", "-r", pins], stdout=sys.stderr, check=True)

    try:
        inputs = [pins.read_text(), sys.implementation.cache_tag]
        tasks = shared("nox", inputs, install)
        if not (tasks / "bin/python").exists():  # The Python that it was made from has been removed.
            shutil.rmtree(tasks)
            shared("nox", inputs, install)
    except (OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"hack/dev.py: nox could not be installed: {error}")
    python = str(tasks / "bin/python")
    os.execv(python, [python, "-I", "-m", "nox", "--noxfile", str(ROOT / "noxfile.py"), *sys.argv[1:]])


if __name__ == "__main__":
    main()
