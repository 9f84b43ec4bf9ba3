"""The files of a release, for the downloads table."""

import hashlib
import os
from typing import NamedTuple

CHECKSUM_FILES = {"SHA256SUMS": "sha256", "SHA512SUMS": "sha512"}


class Artifact(NamedTuple):
    name: str
    sha512: str


def artifacts_in(directory: str) -> list[Artifact]:
    """The files directly in a directory, by name, less hidden ones and lists of checksums."""
    names = sorted(entry.name for entry in os.scandir(directory) if entry.is_file())
    shown = (name for name in names if not name.startswith(".") and name not in CHECKSUM_FILES)
    return [Artifact(name, digest(os.path.join(directory, name), "sha512")) for name in shown]


def digest(path: str, algorithm: str) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()
