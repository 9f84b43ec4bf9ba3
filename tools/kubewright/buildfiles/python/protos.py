"""A py_proto_library for each proto_library."""

from collections.abc import Container, Iterator

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.loads import used_names
from kubewright.buildfiles.model.orphans import has_no_source
from kubewright.buildfiles.model.rule import Rule, Value
from kubewright.buildfiles.proto.package import import_text
from kubewright.buildfiles.python.generate import common_attributes
from kubewright.buildfiles.python.resolve import Request
from kubewright.buildfiles.python.settings import PySettings


def generate_protos(directory: Directory, settings: PySettings) -> None:
    existing = directory.rules_of("py_proto_library")
    names = {dependency.removeprefix(":"): rule.name for rule in existing for dependency in rule.strings("deps")}
    made = set()
    for proto in sorted(_proto_libraries(directory, names)):
        name = names.get(proto) or settings.proto_name.replace("$proto_name$", proto.removesuffix("_proto"))
        attrs: dict[str, Value] = {"name": name, "deps": [f":{proto}"], **common_attributes(directory, settings)}
        directory.add(Rule("py_proto_library", attrs, Request([], [(f":{proto}", directory.path, 0)], [])))
        made.add(name)
    for rule in existing:
        if rule.name not in made:
            directory.retire("py_proto_library", rule.name)


def _proto_libraries(directory: Directory, wrapped: Container[str]) -> Iterator[str]:
    """Those being generated or, where `-lang` leaves protos out, those in the file. One that is spent goes too."""
    if "proto_library" in directory.scope.owners:
        yield from (rule.name for rule in directory.generated if rule.kind == "proto_library")
    elif build := directory.build:
        kind = directory.scope.mapped_kind("proto_library")
        for rule in [rule for rule in build.rules if rule.kind == kind]:
            if not has_no_source(rule, directory):
                yield rule.name
            elif rule.name in wrapped and not rule.guarded:
                build.delete(rule)
                _unload(kind, build)


def _unload(kind: str, build: BuildFile) -> None:
    for load in [] if kind in used_names(build.statements) else build.loads[:]:
        load.symbols = [symbol for symbol in load.symbols if symbol.local != kind]
        if not load.symbols:
            build.delete(load)


def proto_modules(rule: Rule, directory: Directory) -> list[str]:
    """The modules that a py_proto_library generates from the proto_library rules beside it."""
    if "rules by label" not in directory.shared:
        directory.shared["rules by label"] = {f":{each.name}": each for each in directory.rules}
    texts = [
        import_text(directory.path, name, proto.string("strip_import_prefix"), proto.string("import_prefix"))
        for proto in filter(None, map(directory.shared["rules by label"].get, rule.strings("deps")))
        for name in proto.strings("srcs")
    ]
    return [text.removesuffix(".proto").replace("-", "_").replace("/", ".") + "_pb2" for text in texts if text]
