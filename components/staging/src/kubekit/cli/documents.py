"""Reads Kubernetes objects from files: YAML or JSON, several documents, or a List."""

import json
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar

import msgspec

from kubekit.api.meta import Json, Object
from kubekit.cli.errors import InputError
from kubekit.cli.syntax import parse

T = TypeVar("T")
Kind = TypeVar("Kind", bound=Object)

LARGEST = 512 * 1024 * 1024


@dataclass(frozen=True)
class Document:
    place: str
    """`FILE:LINE`, and the item's number inside a List."""
    body: Json

    @property
    def kind(self) -> Any:
        return self.body.get("kind")

    def decode(self, shape: type[T]) -> T:
        try:
            return msgspec.convert(self.body, shape)
        except msgspec.ValidationError as error:
            quote = "; put the value in quotes" if str(error).startswith("Expected `str`, got `") else ""
            raise self.error(f"{error}{quote}") from None

    def error(self, problem: str) -> InputError:
        """An error that names this document."""
        metadata = self.body.get("metadata")
        name = metadata.get("name") if isinstance(metadata, dict) else None
        title = " ".join(str(word) for word in (self.kind, name) if word)
        return InputError(": ".join(filter(None, (self.place, title, problem))))


def read_documents(path: str) -> list[Document]:
    """The mappings in one file, whether or not they have a kind."""
    name = "standard input" if path == "-" else path
    if path == "-":
        data = sys.stdin.buffer.read(LARGEST + 1)
    else:
        with open(path, "rb") as file:
            data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise InputError(f"{name}: larger than {LARGEST >> 20} MiB")
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}:{line}: not {error.encoding.upper()} text; save the file as UTF-8") from None
    return [document for line, value in parse(text, name) for document in _unpack(f"{name}:{line}", value, "")]


def read_settings(path: str) -> Document:
    """The one document of a configuration file."""
    documents = read_documents(path)
    if len(documents) != 1:
        raise InputError(f"{path}: holds {len(documents)} documents, and should hold one")
    return documents[0]


def read_manifests(paths: Iterable[str]) -> list[Document]:
    """Every object in the files, in order."""
    documents = []
    for path in paths:
        if not (found := read_documents(path)) and path == "-":
            raise InputError("standard input: holds no objects")
        documents += found
    for document in documents:
        if not isinstance(document.kind, str):
            raise document.error('has no "kind", so it is not a Kubernetes object')
        if not re.fullmatch(r"[A-Za-z][-A-Za-z0-9]*", document.kind):
            raise document.error(f'"{document.kind}" cannot be a kind, which is one word of ASCII letters and digits')
    return documents


def objects(documents: Iterable[Document], kind: type[Kind]) -> dict[str, Kind]:
    """The objects of one kind, by key. Other kinds are passed over, as are their namesakes in other API groups."""
    found: dict[str, Kind] = {}
    for document in documents:
        if str(document.kind).lower() not in (kind.kind.lower(), kind.plural) or not _in_group(document, kind):
            continue
        if document.kind != kind.kind:
            raise document.error(f'the kind is spelled "{kind.kind}"')
        decoded = document.decode(kind)
        if not decoded.metadata.name:
            raise document.error("has no metadata.name")
        if found.setdefault(decoded.key, decoded) != decoded:
            raise document.error("differs from an earlier object of the same name; keep one of them")
    return found


def _in_group(document: Document, kind: type[Object]) -> bool:
    group = str(document.body.get("apiVersion", "")).rpartition("/")[0]
    return "." not in group or group.endswith(".k8s.io") or kind.api_version.startswith(f"{group}/")


def _unpack(place: str, value: Any, item_kind: str) -> Iterator[Document]:
    if isinstance(value, dict):
        kind = str(value.get("kind", ""))
        if kind != "List" and not (kind.endswith("List") and "items" in value):
            # The API server leaves the kind out of the items of a PodList.
            yield Document(place, {"kind": item_kind} | value if item_kind else value)
            return
        value, item_kind = value.get("items", []), kind.removesuffix("List")
    if not isinstance(value, list):
        raise InputError(f"{place}: expected a Kubernetes object, found {json.dumps(value)[:60]}")
    for number, item in enumerate(value, 1):
        yield from _unpack(f"{place}: item {number}", item, item_kind)
