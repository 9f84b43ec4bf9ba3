"""Where installed things live, and how each is installed once. Needs only Python's standard library."""

import fcntl
import hashlib
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).parent.parent
PINS = ROOT / "hack/pins"
LOCAL = ROOT / ".dev"
"""What belongs to this checkout alone."""
STORE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "kubewright-dev"
"""What every checkout with the same pins shares."""


class SetupError(SystemExit):
    """Ends the task with one line. For any other exception, nox prints a traceback."""

    def __init__(self, problem: str) -> None:
        super().__init__(f"hack/dev.py: {problem}")


def shared(name: str, inputs: Sequence[str], install: Callable[[Path], object], needs: str = "") -> Path:
    """A directory in the store, named after the inputs that decide its content."""
    return ensure(STORE / f"{name}-{_digest(inputs)}", inputs, install, needs)


def ensure(directory: Path, inputs: Sequence[str], install: Callable[[Path], object], needs: str = "") -> Path:
    """Have `install` fill the directory afresh, unless it has done so for these inputs and what it `needs` is there."""
    stamp, digest = directory / ".installed", _digest([*inputs, str(directory)])
    try:
        directory.parent.mkdir(parents=True, exist_ok=True)
        with open(f"{directory}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (stamp.exists() and stamp.read_text() == digest and (directory / needs).exists()):
                import shutil

                print(f"Installing {directory}", file=sys.stderr)
                shutil.rmtree(directory, ignore_errors=True)
                directory.mkdir()
                install(directory)
                stamp.write_text(digest)
    except OSError as error:
        raise SetupError(f"{directory} could not be installed: {error}") from None
    return directory


def run_installer(
    command: Sequence[str | os.PathLike[str]], directory: Path = ROOT, environment: Mapping[str, str] | None = None
) -> None:
    """Run a command with all its output on standard error, where it says for itself why it fails."""
    import subprocess

    if status := subprocess.run(command, cwd=directory, env=environment, stdout=sys.stderr).returncode:
        raise SetupError(f"the set-up failed with status {status}; mend what is reported above, and run it again")


def _digest(inputs: Sequence[str]) -> str:
    return hashlib.sha256(repr(list(inputs)).encode()).hexdigest()[:12]
