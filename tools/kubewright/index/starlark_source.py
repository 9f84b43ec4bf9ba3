"""Reads a Starlark file of the work tree."""

from kubewright.index.tree import Index
from kubewright.repo.errors import UserError
from kubewright.repo.text import read_text
from kubewright.starlark import syntax
from kubewright.starlark.parser import MAX_CHARACTERS, parse


def read_starlark(index: Index, path: str) -> syntax.File:
    try:
        return parse(read_text(index.workspace.path(path), path, MAX_CHARACTERS), path)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
