"""Copies of this repository, for tests of its own build."""

import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]


def copy_checkout(destination, *paths):
    """Copy the files that git tracks or would track, or those below `paths`. Modes follow the umask."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *paths]
    for name in subprocess.check_output(command, cwd=ROOT, text=True).split("\0"):
        source, copy = ROOT / name, destination / name
        if source.is_file():
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.touch(0o777 if source.stat().st_mode & 0o100 else 0o666)
            shutil.copyfile(source, copy)
    return destination
