"""Protocol buffers, as the generator sees them."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.language import Language
from kubewright.buildfiles.model.loads import Source
from kubewright.buildfiles.model.providers import Export, Providers
from kubewright.buildfiles.model.remarks import WARNING
from kubewright.buildfiles.model.rule import Kind, Rule, Value
from kubewright.buildfiles.model.twins import ClashError, Twins
from kubewright.buildfiles.proto.package import ProtoPackage, import_text, read_packages, rule_name
from kubewright.buildfiles.proto.resolve import WELL_KNOWN, set_deps
from kubewright.buildfiles.proto.settings import DIRECTIVES, GENERATING_MODES, ProtoSettings, inferred_mode
from kubewright.repo import paths
from kubewright.starlark.labels import Label
from kubewright.starlark.syntax import Load

KINDS = {
    "proto_library": Kind(
        needs=frozenset(["srcs"]),
        managed=frozenset(("srcs", "import_prefix", "strip_import_prefix")),
        resolved=frozenset(["deps"]),
        pairs_by=("srcs",),
    )
}

# Where protobuf's own repository keeps what rules_proto used to offer.
_MOVED_SYMBOLS = {
    "proto_library": "bazel:proto_library.bzl",
    "proto_descriptor_set": "bazel:proto_descriptor_set.bzl",
    "proto_lang_toolchain": "bazel/toolchains:proto_lang_toolchain.bzl",
    "proto_toolchain": "bazel/toolchains:proto_toolchain.bzl",
    "ProtoInfo": "bazel/common:proto_info.bzl",
    "proto_common": "bazel/common:proto_common.bzl",
}


class Proto(Language):
    """It leaves each generated rule's ProtoPackage in `directory.shared["proto"]`, by the rule's name."""

    name = "proto"
    kinds = KINDS
    directives = DIRECTIVES
    settings_type = ProtoSettings

    @property
    def _protobuf(self) -> str:
        return self.project.repository("protobuf", "com_google_protobuf")

    def sources(self) -> Sequence[Source]:
        return [Source(f"@{self._protobuf}//{_MOVED_SYMBOLS['proto_library']}", ("proto_library",))]

    def initial_settings(self) -> ProtoSettings:
        options = self.options
        # The well-known types' own Go code cannot be built by rules that depend on it.
        legacy = options.proto == "default" and options.go_prefix == "github.com/golang/protobuf"
        mode = "legacy" if legacy else options.proto
        return ProtoSettings(mode, group=options.proto_group, import_prefix=options.proto_import_prefix)

    def configure(self, settings: Any, directory: Directory) -> Any:
        if directory.build and directory.build.directives:
            settings = directory.apply_directives(settings, DIRECTIVES)
        if settings.mode != "default" or settings.mode_stated:
            return settings
        rules_go = self.project.repository("rules_go", "io_bazel_rules_go")
        mode = inferred_mode(directory, rules_go, fixing=self.options.command == "fix")
        return settings if mode == "default" else settings._replace(mode=mode)

    def migrate(self, directory: Directory) -> None:
        build = directory.build
        if build and "protobuf" in self.project.apparent_names:
            old = f"@{self.project.repository('rules_proto', 'rules_proto')}//proto:defs.bzl"
            for load in [load for load in build.loads if load.module == old]:
                for symbol in [symbol for symbol in load.symbols if symbol.original in _MOVED_SYMBOLS]:
                    moved = Load(f"@{self._protobuf}//{_MOVED_SYMBOLS[symbol.original]}", [symbol])
                    moved.before, load.before = load.before, []
                    build.insert(moved, build.statements.index(load))
                    load.symbols.remove(symbol)
                if not load.symbols:
                    build.delete(load)

    def generate(self, directory: Directory) -> None:
        settings: ProtoSettings = directory.scope.settings["proto"]
        if settings.mode not in GENERATING_MODES:
            return
        names = [name for name in directory.files if name[-6:] == ".proto"]
        if not names and "proto_library" not in directory.kinds:
            return
        outputs = [name for name in directory.generated_files() if name.endswith(".proto")]
        present = {*names, *outputs}
        packages = read_packages(directory, names, settings)
        if packages and settings.mode == "default":
            packages[0].files += sorted(present.difference(names))
        twins = directory.scope.merger.twins(directory.rules)
        rules = [(self._rule(package, directory, settings, twins), package) for package in packages]
        for rule, package in sorted(rules, key=lambda pair: pair[0].name):
            directory.add(rule)
            directory.shared.setdefault("proto", {})[rule.name] = package
        for rule in directory.rules_of("proto_library"):
            sources = rule.strings("srcs")
            if (sources or "srcs" not in rule.attrs) and present.isdisjoint(sources):
                directory.retire("proto_library", rule.name)

    def export(self, rule: Rule, kind: str, directory: Directory) -> Export:
        prefixes = rule.string("strip_import_prefix"), rule.string("import_prefix")
        texts = [import_text(directory.path, name, *prefixes) for name in rule.strings("srcs")]
        return rule.name, "proto", tuple(("proto", text) for text in texts if text), ()

    def resolve(self, rule: Rule, kind: str, directory: Directory, providers: Providers) -> None:
        def fixed(text: str) -> Label | None:
            return Label(self._protobuf, "", WELL_KNOWN[text]) if text in WELL_KNOWN else None

        def fallback(text: str) -> Label:
            label = Label("", paths.parent(text), rule_name(paths.parent(text)))
            if self.options.indexing == "all":
                message = f'no proto_library provides "{text}", so {label} is a guess; use `# gazelle:resolve`'
                path, line = rule.imports[text]
                directory.report(path, line, message, WARNING)
            return label

        set_deps(
            rule, rule.imports, directory, providers, self.project, language="proto", fallback=fallback, fixed=fixed
        )

    def _rule(self, package: ProtoPackage, directory: Directory, settings: ProtoSettings, twins: Twins) -> Rule:
        if settings.mode == "default":
            name = rule_name(package.go_name(), self.options.go_prefix or "", directory.path)
        else:
            name = rule_name(package.key, package.name, directory.path)
        attrs: dict[str, Value] = {"name": name, "srcs": sorted(package.files)}
        if not directory.has_default_visibility():
            root = paths.internal_root(directory.path)
            attrs["visibility"] = ["//visibility:public" if root is None else f"//{root}:__subpackages__"]
        attrs |= {key: value for key in ("strip_import_prefix", "import_prefix") if (value := getattr(settings, key))}
        for file in package.files:
            package.imports.pop(
                import_text(directory.path, file, settings.strip_import_prefix, settings.import_prefix) or "", None
            )
        found = [import_text("", text, *search) for text in package.imports for search in settings.search]
        directory.wanted += [paths.parent(path) for path in found if path]
        rule = Rule("proto_library", attrs, package.imports)
        # Other languages build on this rule by name, so it takes its twin's name now.
        with suppress(ClashError):
            if twin := twins.find(rule):
                attrs["name"] = twin.name
        return rule
