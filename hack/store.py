"""Where installed things live, and how each is installed once. Needs only Python's standard library."""

import fcntl
import hashlib
import os
import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

ROOT = Path(__file__).parent.parent
PINS = ROOT / "hack/pins"
LOCAL = ROOT / ".dev"
"""What belongs to this checkout alone."""
STORE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache").absolute() / "kubewright-dev"
"""What every checkout with the same pins shares."""


def shared(name: str, inputs: Sequence[str], install: Callable[[Path], object]) -> Path:
    """A directory in the store, named after the inputs that decide its content."""
    return ensure(STORE / f"{name}-{_digest(inputs)}", inputs, install)


def ensure(directory: Path, inputs: Sequence[str], install: Callable[[Path], object]) -> Path:
    """Have `install` fill the directory afresh, unless it has already finished doing so for these inputs."""
    stamp, digest = directory / ".installed", _digest([*inputs, str(directory)])
    directory.parent.mkdir(parents=True, exist_ok=True)
    with open(f"{directory}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists() or stamp.read_text() != digest:
            print(f"Installing {directory}", file=sys.stderr)
            shutil.rmtree(directory, ignore_errors=True)
            directory.mkdir()
            install(directory)
            stamp.write_text(digest)
    return directory


def _digest(inputs: Sequence[str]) -> str:
    return hashlib.sha256(repr(list(inputs)).encode()).hexdigest()[:12]
