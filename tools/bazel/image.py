"""Writes an OCI image layout as a tar file: https://github.com/opencontainers/image-spec/blob/v1.1.0/image-layout.md."""

import gzip
import hashlib
import io
import json
import sys
import tarfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

MEDIA_TYPE = "application/vnd.oci.image."
PLATFORM = {"architecture": "amd64", "os": "linux"}


def layout(layers: Sequence[bytes], entrypoint: Sequence[str], reference: str) -> dict[str, bytes]:
    """The files of the layout, by path."""
    files: dict[str, bytes] = {}

    def blob(kind: str, data: bytes) -> dict[str, Any]:
        descriptor = {"mediaType": MEDIA_TYPE + kind, "digest": _digest(data), "size": len(data)}
        files[_path(descriptor)] = data
        return descriptor

    config = PLATFORM | {
        "config": {"Entrypoint": entrypoint, "Env": ["PATH=/usr/local/bin"], "User": "65532:65532", "WorkingDir": "/"},
        "rootfs": {"type": "layers", "diff_ids": [_digest(gzip.decompress(layer)) for layer in layers]},
    }
    manifest: dict[str, Any] = {
        "schemaVersion": 2,
        "mediaType": MEDIA_TYPE + "manifest.v1+json",
        "config": blob("config.v1+json", _json(config)),
        "layers": [blob("layer.v1.tar+gzip", layer) for layer in layers],
    }
    named = {"annotations": {"org.opencontainers.image.ref.name": reference}, "platform": PLATFORM}
    manifests = [blob("manifest.v1+json", _json(manifest)) | named]
    # `docker load` reads manifest.json, and other tools ignore it.
    docker = {"Config": _path(manifest["config"]), "Layers": [*map(_path, manifest["layers"])], "RepoTags": [reference]}
    return files | {
        "index.json": _json({"schemaVersion": 2, "mediaType": MEDIA_TYPE + "index.v1+json", "manifests": manifests}),
        "manifest.json": _json([docker]),
        "oci-layout": _json({"imageLayoutVersion": "1.0.0"}),
    }


def write_image(output: str, layers: Sequence[str], entrypoint: Sequence[str], reference: str) -> None:
    with tarfile.open(output, "w") as image:
        for path, data in sorted(layout([Path(layer).read_bytes() for layer in layers], entrypoint, reference).items()):
            entry = tarfile.TarInfo(path)
            entry.size = len(data)
            image.addfile(entry, io.BytesIO(data))


def _digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def _path(descriptor: dict[str, Any]) -> str:
    return f"blobs/{descriptor['digest'].replace(':', '/')}"


def _json(value: object) -> bytes:
    return json.dumps(value, sort_keys=True, separators=(",", ":")).encode()


if __name__ == "__main__":
    write_image(**json.loads(Path(sys.argv[1]).read_bytes()))
