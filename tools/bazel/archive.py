"""Writes a runnable zip archive that holds no time, owner or mode of its inputs."""

import hashlib
import json
import sys
import zipfile
from collections.abc import Mapping
from pathlib import Path


def write_archive(output: str, files: Mapping[str, str], name: str, python: str, start: str) -> None:
    contents = {path: Path(source).read_bytes() for path, source in sorted(files.items())}
    digest = hashlib.sha256(repr([(path, hashlib.sha256(data).digest()) for path, data in contents.items()]).encode())
    description = {"directory": f"{name}-{digest.hexdigest()[:16]}", "python": python, "start": start}
    contents["archive.json"] = json.dumps(description).encode()
    with open(output, "wb") as file:
        file.write(f"#!/usr/bin/env python{python}\n".encode())
        with zipfile.ZipFile(file, "w") as archive:
            for path, data in contents.items():
                entry = zipfile.ZipInfo(path)
                entry.external_attr = 0o100644 << 16
                archive.writestr(entry, data, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    write_archive(**json.loads(Path(sys.argv[1]).read_bytes()))
