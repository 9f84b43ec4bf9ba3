"""Generates and resolves the go_proto_library rules that go with a directory's proto_library rules."""

from __future__ import annotations

from kubewright.buildfiles.go import names
from kubewright.buildfiles.go.generate import Generator
from kubewright.buildfiles.go.kinds import grpc_compilers
from kubewright.buildfiles.go.package import Package
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.project import Project
from kubewright.buildfiles.model.providers import Providers
from kubewright.buildfiles.model.rule import Rule, Value
from kubewright.buildfiles.proto.package import ProtoPackage, rule_name
from kubewright.buildfiles.proto.resolve import WELL_KNOWN, set_deps
from kubewright.buildfiles.proto.settings import GENERATING_MODES
from kubewright.repo import paths
from kubewright.starlark.labels import Label

_LEGACY_FILEGROUP = "go_default_library_protos"
_GO_FEATURES = "google/protobuf/go_features.proto"


class Protos:
    """The proto packages of one directory, from Go's side."""

    __slots__ = ("_generator", "_mode", "_packages")

    def __init__(self, generator: Generator, mode: str) -> None:
        self._generator, self._mode = generator, mode
        self._packages: dict[str, ProtoPackage] = generator.directory.shared.get("proto", {})

    def pregenerated(self) -> set[str]:
        """The checked-in Go files that the proto rules generate anew."""
        if not self._packages or self._mode not in GENERATING_MODES:
            return set()
        stems = [name.removesuffix(".proto") for package in self._packages.values() for name in package.files]
        return {stem + suffix for stem in stems for suffix in (".pb.go", "_grpc.pb.go")}

    def sole_package(self) -> tuple[Package, str] | None:
        """The Go package and import path of a directory that has only one proto package."""
        if len(self._packages) != 1:
            return None
        [package] = self._packages.values()
        option = package.options.get("go_package", package.name.replace(".", "_"))
        return Package(paths.base(option).rpartition(";")[2] if "/" in option else option), self._import_path(package)

    def add_rules(self, package: Package | None, import_path: str) -> list[str]:
        """Add and retire rules. Returns the names of those that the Go package's library embeds."""
        directory = self._generator.directory
        for rule in [rule for rule in directory.retired if rule.kind == "proto_library"]:
            directory.retire("go_proto_library", _go_name(rule.name))
        if package and self._mode == "legacy":
            self._add_legacy_filegroup(import_path)
        if self._mode not in GENERATING_MODES:
            return []
        added = [(path, self._add_library(path, group)) for path, group in self._groups()] if self._packages else []
        embeds = [name for path, name in added if path == import_path][:1]
        if package and not embeds and ("filegroup" in directory.kinds or "go_proto_library" in directory.kinds):
            name = _go_name(rule_name(import_path or self._generator.settings.import_path(directory.path)))
            if all(name != other for _, other in added):
                directory.retire("filegroup", _LEGACY_FILEGROUP)
                directory.retire("go_proto_library", name)
        return embeds if package and (self._mode == "default" or package.first_file()) else []

    def _groups(self) -> list[tuple[str, list[str]]]:
        """The import path of each go_proto_library, and its proto_library rules."""
        alone = [(self._import_path(package), name) for name, package in sorted(self._packages.items())]
        if self._mode != "file":
            return [(path, [name]) for path, name in alone]
        groups: dict[str, list[str]] = {}
        for path, name in alone:
            groups.setdefault(path, []).append(name)
        return sorted(groups.items())

    def _import_path(self, package: ProtoPackage) -> str:
        option = package.options.get("go_package", "")
        if "/" not in option:
            return self._generator.settings.import_path(self._generator.directory.path)
        return option.rpartition(";")[0] or option

    def _add_library(self, import_path: str, group: list[str]) -> str:
        generator = self._generator
        directory, settings = generator.directory, generator.settings
        packages = [self._packages[name] for name in group]
        name = _go_name(group[0] if len(group) == 1 else rule_name(import_path))
        attrs: dict[str, Value] = {"name": name}
        attrs |= {"proto": f":{group[0]}"} if len(group) == 1 else {"protos": [f":{member}" for member in group]}
        generator.set_import_path(attrs, import_path)
        generator.set_visibility(attrs, generator.visibility(import_path))
        if any(package.has_service for package in packages):
            attrs["compilers"] = list(settings.grpc_compilers) or grpc_compilers(generator.project)
        elif settings.proto_compilers:
            attrs["compilers"] = list(settings.proto_compilers)
        own = {directory.join(file) for package in packages for file in package.files} if len(group) > 1 else set()
        imports = {text: place for package in packages for text, place in package.imports.items() if text not in own}
        directory.add(Rule("go_proto_library", attrs, imports))
        return name

    def _add_legacy_filegroup(self, import_path: str) -> None:
        generator, directory = self._generator, self._generator.directory
        if sources := [name for name in directory.files if name.endswith(".proto") and name[0] not in "._"]:
            attrs: dict[str, Value] = {"name": _LEGACY_FILEGROUP, "srcs": sources}
            generator.set_visibility(attrs, generator.visibility(import_path))
            directory.add(Rule("filegroup", attrs))
        else:
            directory.retire("filegroup", _LEGACY_FILEGROUP)


def resolve_proto_imports(rule: Rule, directory: Directory, providers: Providers, project: Project) -> None:
    """Set a go_proto_library's deps. rules_go supplies the well-known types by itself."""
    settings = directory.scope.settings

    def fallback(text: str) -> Label:
        if text == _GO_FEATURES and settings["proto"].mode != "disable_global":
            return Label("org_golang_google_protobuf", "types/gofeaturespb", "gofeaturespb")
        package = paths.join("vendor" if paths.within(directory.path, "vendor") else "", paths.parent(text))
        return Label("", package, names.library_name(settings["go"].naming, text))

    imports = {text: place for text, place in rule.imports.items() if text not in WELL_KNOWN or text == _GO_FEATURES}
    set_deps(rule, imports, directory, providers, project, language="go", fallback=fallback)


def _go_name(proto_rule: str) -> str:
    return f"{proto_rule.removesuffix('_proto')}_go_proto"
