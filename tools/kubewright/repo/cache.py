"""Keeps values between runs. Whatever is missing, damaged or from another build of kubewright reads as absent."""

import marshal
import os
import sys
import zlib
from functools import cache
from typing import Any

from kubewright.repo.writes import write_file


class Cache:
    """Named values of plain built-in types, for one work tree."""

    def __init__(self, root: str, shelf: str = "") -> None:
        """Each `shelf` of a work tree has values of its own."""
        user_caches = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
        base = os.environ.get("KUBEWRIGHT_CACHE_DIR") or os.path.join(user_caches, "kubewright")
        self._root = os.fsencode(root + (shelf and f"\0{shelf}"))
        self.directory = os.path.join(os.path.abspath(base), f"{os.path.basename(root)}-{zlib.crc32(self._root):08x}")

    def load(self, name: str) -> Any:
        """The value last stored under a name, or None."""
        try:
            with open(os.path.join(self.directory, name), "rb") as file:
                seal, payload = file.read(4), file.read()
        except OSError:
            return None
        return marshal.loads(payload) if seal == self._seal(payload) else None

    def store(self, name: str, value: Any) -> None:
        """Replace a value in one step. A cache that cannot be written only costs time, so that is no error."""
        payload = marshal.dumps(value)
        try:
            write_file(os.path.join(self.make_directory(), name), self._seal(payload) + payload)
        except OSError:
            return

    def make_directory(self) -> str:
        """The cache's directory, created so that git ignores it even inside a work tree."""
        ignore_file = os.path.join(self.directory, ".gitignore")
        if not os.path.exists(ignore_file):
            os.makedirs(self.directory, mode=0o700, exist_ok=True)
            write_file(ignore_file, b"*\n")
        return self.directory

    def _seal(self, payload: bytes) -> bytes:
        return zlib.crc32(payload, zlib.crc32(self._root, _program_checksum())).to_bytes(4)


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
