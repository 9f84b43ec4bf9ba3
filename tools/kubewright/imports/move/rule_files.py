"""Rewrites the entries of restriction files, and the paths in kubewright.toml, for a move."""

from __future__ import annotations

import os
import re

from kubewright.imports.move.relocation import Relocation

# A path or a dotted name, whose dots a selector may have escaped.
_NAME = re.compile(r"(?<!\S)#.*|(?:[\w~/-]|\[\.\]|\\{0,2}\.(?![*+]))+")
_DOT = re.compile(r"\[\.\]|\\{0,2}\.")


def rewrite_restrictions(relocation: Relocation, path: str, data: bytes) -> bytes:
    def rename(match: re.Match[str]) -> str:
        dot = _DOT.search(match[0])
        name = _DOT.sub(".", match[0])
        is_key = match.string.startswith(":", match.end())
        renamed = name if is_key or name.startswith("#") else _renamed(relocation, path, name)
        return match[0] if renamed == name else renamed.replace(".", dot[0] if dot else ".")

    return os.fsencode(_NAME.sub(rename, os.fsdecode(data)))


def _renamed(relocation: Relocation, file: str, name: str) -> str:
    if name.startswith("./"):
        ending = "/" * name.endswith("/")
        return relocation.words(name.removesuffix("/"), "") + ending
    if relocation.go(name) != name or not relocation.has_python:
        return relocation.go(name)
    stem = name.rstrip("./")
    if "/" in stem:
        renamed = stem if "." in stem else relocation.python(stem.replace("/", "."), file).replace(".", "/")
    else:
        renamed = relocation.python(stem, file)
    return renamed + name[len(stem) :]


def rewrite_settings(relocation: Relocation, data: bytes) -> bytes:
    """The directories that the [imports] table lists."""

    def rename_all(setting: re.Match[str]) -> str:
        return re.sub(r"""(?<=["'])[^"'\n]+(?=["'])""", lambda match: relocation.path(match[0]), setting[0])

    settings = r"(?m)^\s*(?:imports\.)?(?:python-roots|libraries|exclude)\s*=\s*\[[^\]]*\]"
    return os.fsencode(re.sub(settings, rename_all, os.fsdecode(data)))
