"""The directives for protos, and the mode that follows from where a directory lies."""

from collections.abc import Mapping
from typing import NamedTuple

from kubewright.buildfiles.model.directives import one_of, words
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.language import DirectiveHandler
from kubewright.buildfiles.model.options import PROTO_MODES

GENERATING_MODES = ("default", "package", "file")


class ProtoSettings(NamedTuple):
    mode: str = "default"
    mode_stated: bool = False
    group: str = ""
    strip_import_prefix: str = ""
    import_prefix: str = ""
    search: tuple[tuple[str, ...], ...] = ()
    """For `-index=lazy`: a prefix to take off an import, and one to put on, to get its file."""


def inferred_mode(directory: Directory, rules_go: str, *, fixing: bool) -> str:
    """Vendored code keeps its generated Go, and a file that loads other proto rules keeps those."""
    if directory.path == "vendor" or directory.path.endswith("/vendor"):
        return "disable"
    for load in directory.build.loads if directory.build else ():
        if load.module == f"@{rules_go}//proto:def.bzl":
            break
        if load.module == f"@{rules_go}//proto:go_proto_library.bzl":
            return "default" if fixing else "legacy"
        for symbol in load.symbols:
            if symbol.local == "go_proto_library":
                return "disable"
    return "default"


def _add_search(settings: ProtoSettings, value: str, _: Directory) -> ProtoSettings:
    search = (*settings.search, tuple(words(value, "a prefix to strip and a prefix to add", 2))) if value else ()
    return settings._replace(search=search)


DIRECTIVES: Mapping[str, DirectiveHandler] = {
    "proto": lambda proto, value, _: proto._replace(mode=one_of(value, PROTO_MODES), mode_stated=True),
    "proto_group": lambda proto, value, _: proto._replace(group=value),
    "proto_import_prefix": lambda proto, value, _: proto._replace(import_prefix=value),
    "proto_search": _add_search,
    "proto_strip_import_prefix": lambda proto, value, _: proto._replace(strip_import_prefix=value),
}
