"""Keeps values between runs. Whatever is missing, damaged or from another build of kubewright reads as absent."""

import marshal
import os
import sys
import time
import zlib
from functools import cache
from typing import Any

from kubewright.repo.writes import write_file

# The hook, pre-commit and a checkout may each have a kubewright of their own, and take turns in one work tree.
_BUILDS_KEPT = 4
_DAYS_KEPT = 30


class Cache:
    """Named values of plain built-in types, for one work tree."""

    def __init__(self, root: str, shelf: str = "") -> None:
        """Each `shelf` of a work tree has values of its own."""
        user_caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        base = os.environ.get("KUBEWRIGHT_CACHE_DIR") or os.path.join(user_caches, "kubewright")
        self._root = os.fsencode(root)
        self.directory = os.path.join(os.path.abspath(base), f"{os.path.basename(root)}-{zlib.crc32(self._root):08x}")
        self._prefix = shelf and f"{shelf}-"

    def load(self, name: str) -> Any:
        """The value last stored under a name, or None."""
        try:
            with open(f"{self._values}/{self._prefix}{name}", "rb", buffering=0) as file:
                seal, payload = file.read(4), file.read()
        except OSError:
            return None
        return marshal.loads(payload) if seal == self._seal(payload) else None

    def store(self, name: str, value: Any) -> None:
        """Replace a value in one step. A cache that cannot be written only costs time, so that is no error."""
        payload = marshal.dumps(value)
        try:
            if not os.path.isdir(self._values):
                _sweep(self.make_directory())
                os.makedirs(self._values, exist_ok=True)
            write_file(f"{self._values}/{self._prefix}{name}", self._seal(payload), payload)
        except OSError:
            return

    def make_directory(self) -> str:
        """The cache's directory, created so that git ignores it even inside a work tree."""
        ignore_file = os.path.join(self.directory, ".gitignore")
        if not os.path.exists(ignore_file):
            os.makedirs(self.directory, mode=0o700, exist_ok=True)
            write_file(ignore_file, b"*\n")
        return self.directory

    @property
    def _values(self) -> str:
        return f"{self.directory}/values-{_program_checksum():08x}"

    def _seal(self, payload: bytes) -> bytes:
        return zlib.crc32(payload, zlib.crc32(self._root, _program_checksum())).to_bytes(4)


def _sweep(directory: str) -> None:
    """Make room for one more build's values here, and drop those of any work tree that has long been left alone."""
    import glob

    checksum = "[0-9a-f]" * 8
    found = glob.glob(f"{glob.escape(os.path.dirname(directory))}/*-{checksum}/values-{checksum}", include_hidden=True)
    written = {path: os.stat(path).st_mtime for path in found}
    own = sorted((path for path in found if os.path.dirname(path) == directory), key=written.__getitem__, reverse=True)
    old = [path for path in found if written[path] < time.time() - _DAYS_KEPT * 86_400]
    for path in old + own[_BUILDS_KEPT - 1 :]:
        import shutil

        shutil.rmtree(path, ignore_errors=True)


@cache
def _program_checksum() -> int:
    """Changes with any source file of kubewright, so that builds with one version number share nothing."""
    stamps: list[object] = [sys.version]
    pending = [os.path.dirname(os.path.dirname(__file__))]
    while pending:
        for entry in os.scandir(pending.pop()):
            if entry.name.endswith(".py"):
                status = entry.stat()
                stamps.append((entry.name, status.st_size, status.st_mtime_ns))
            elif entry.name != "__pycache__" and entry.is_dir():
                pending.append(entry.path)
    return zlib.crc32(repr(stamps).encode())
