"""Reads gazelle_python.yaml, which says what distribution each third-party module comes from."""

from __future__ import annotations

import os
import re
import zlib
from typing import TYPE_CHECKING, NamedTuple

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.python.settings import MANIFEST_DIRECTIVE, ManifestPlace, PySettings
from kubewright.repo import paths
from kubewright.repo.errors import UserError, did_you_mean
from kubewright.repo.workspace import Workspace

if TYPE_CHECKING:
    from kubewright.repo import yamlfile

FILE_NAME = "gazelle_python.yaml"
SCALE = 16
"""Times the usual limits on YAML, since older manifests list every submodule of every distribution."""


class Manifest(NamedTuple):
    repository: str
    distributions: dict[str, str]
    """By module."""


def file_name(build: BuildFile | None) -> str:
    """What the manifest beside a BUILD file is called."""
    named = [directive.value for directive in build.directives if directive.key == MANIFEST_DIRECTIVE] if build else []
    return named[-1] if named and named[-1] else FILE_NAME


def with_manifests(settings: PySettings, directory: Directory) -> PySettings:
    """The settings with a directory's manifest added. Its stamp is among them, so a change reaches all below."""
    name = file_name(directory.build)
    candidates = [paths.join(directory.path, name)] if name != FILE_NAME or name in directory.files else []
    if settings.manifests is None:
        # A directive may have turned Python on only here, well below the manifest.
        candidates += [paths.join(above, FILE_NAME) for above in paths.upwards(directory.path)[1:]]
    elif not candidates:
        return settings
    style = settings.label_convention, settings.label_normalization
    found = [(path, stamp, *style) for path in candidates if (stamp := directory.inputs.stamp(path))]
    return settings._replace(manifests=(*found, *(settings.manifests or ())))


def load(workspace: Workspace, place: ManifestPlace) -> Manifest:
    """It is cached, since importing the YAML parser takes longer than bringing one package up to date."""
    path, stamp = place[:2]
    key = f"python-manifest-{zlib.crc32(os.fsencode(path)):08x}"
    cached = workspace.cache.load(key)
    if cached and cached[:2] == (path, stamp):
        return Manifest(*cached[2:])

    from kubewright.repo import yamlfile

    content = yamlfile.read(workspace.path(path), path, scale=SCALE)
    manifest = read(yamlfile.parse(content, path, scale=SCALE), path)
    workspace.cache.store(key, (path, stamp, *manifest))
    return manifest


def read(document: yamlfile.Node | None, path: str) -> Manifest:
    top = _entries(document, path, ("manifest", "integrity"))
    body = _entries(top.get("manifest"), path, ("modules_mapping", "pip_repository", "pip_deps_repository_name"))
    named = body.get("pip_deps_repository_name") or _entries(body.get("pip_repository"), path).get("name")
    modules = _entries(body.get("modules_mapping"), path)
    if modules and not named:
        raise UserError(
            f"{path}:{top['manifest'].line}: no pip repository is named; add `pip_repository: {{name: pip}}`"
        )
    return Manifest(
        _name(named, path) if named else "", {module: _name(node, path) for module, node in modules.items()}
    )


def _entries(node: yamlfile.Node | None, path: str, known: tuple[str, ...] = ()) -> dict[str, yamlfile.Node]:
    from kubewright.repo import yamlfile

    if node is None or (isinstance(node, yamlfile.Scalar) and node.is_null):
        return {}
    if not isinstance(node, yamlfile.Mapping):
        raise UserError(f"{path}:{node.line}: this must be a mapping; write `key: value` on each line")
    for key, _ in node.pairs if known else ():
        if key.text not in known and (advice := did_you_mean(key.text, known, cutoff=0.7)):
            raise UserError(f'{path}:{key.line}: "{key.text}" is not a key{advice}')
    return {key.text: value for key, value in node.pairs}


def _name(node: yamlfile.Node, path: str) -> str:
    text = getattr(node, "text", "")
    if not text:
        raise UserError(f"{path}:{node.line}: a name is missing; write one after the colon")
    if not re.fullmatch(r"[\w.+~@-]+", text, re.ASCII):
        raise UserError(f'{path}:{node.line}: "{text}" cannot be part of a label; use ASCII letters, digits and ._-')
    return text
