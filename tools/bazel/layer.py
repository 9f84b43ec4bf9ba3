"""Writes a layer of an image that holds no time, owner or mode of its inputs."""

import gzip
import json
import os
import sys
import tarfile
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath


def write_layer(
    output: str, files: Mapping[str, str], executable: Collection[str] = (), shared: Collection[str] = ()
) -> None:
    """`files` maps paths in the image to their sources. `shared` names directories that every user may write to."""
    parents = {str(parent) for path in files for parent in PurePosixPath(path).parents[:-1]}
    with (
        open(output, "wb") as file,
        gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as compressed,
        tarfile.open(fileobj=compressed, mode="w") as layer,
    ):
        for path in sorted({*parents, *shared}):
            entry = tarfile.TarInfo(path)
            entry.type, entry.mode = tarfile.DIRTYPE, 0o1777 if path in shared else 0o755
            layer.addfile(entry)
        for path, source in sorted(files.items()):
            entry = tarfile.TarInfo(path)
            entry.size, entry.mode = os.path.getsize(source), 0o755 if path in executable else 0o644
            with open(source, "rb") as content:
                layer.addfile(entry, content)


if __name__ == "__main__":
    write_layer(**json.loads(Path(sys.argv[1]).read_bytes()))
