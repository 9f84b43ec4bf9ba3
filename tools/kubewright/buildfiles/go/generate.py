"""Generates the go_library, go_binary and go_test rules of one directory."""

from __future__ import annotations

from functools import partial

from kubewright.buildfiles.go import names
from kubewright.buildfiles.go.constraints import EVERYWHERE
from kubewright.buildfiles.go.kinds import rules_go
from kubewright.buildfiles.go.package import Package, PackageReader
from kubewright.buildfiles.go.settings import C_OPTIONS, GoSettings
from kubewright.buildfiles.go.standard import STANDARD
from kubewright.buildfiles.go.target import Target
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.model.project import Project
from kubewright.buildfiles.model.rule import Rule, Value
from kubewright.repo import paths
from kubewright.starlark import labels
from kubewright.starlark.syntax import Glob

PUBLIC = "//visibility:public"

# rules_go's own analysis driver and proto rules reach into these packages of other modules.
_OPENED_TO_RULES_GO = ("golang.org/x/tools/go/analysis/internal/facts", "golang.org/x/tools/internal/facts")
_PROTOBUF = "github.com/golang/protobuf"
_PROTOBUF_ALIASED = tuple(
    f"{_PROTOBUF}/{name}" for name in ("descriptor", "jsonpb", "protoc-gen-go/generator", "ptypes")
)


class Generator:
    """Adds one directory's rules to it."""

    __slots__ = ("_states_visibility", "directory", "import_path", "options", "project", "settings")

    def __init__(self, directory: Directory, options: Options, project: Project) -> None:
        self.directory, self.options, self.project = directory, options, project
        self.settings: GoSettings = directory.scope.settings["go"]
        self.import_path = self.settings.import_path(directory.path) if self.settings.prefix_origin else ""
        self._states_visibility = directory.needs_visibility()

    def reader(self) -> PackageReader:
        srcdir = self.directory.path
        if self.options.go_repository_mode:
            parent, name = self.directory.index.workspace.root.split("/")[-2:]
            srcdir = paths.join("external" if parent == "external" else "..", name, srcdir)
        return PackageReader(self.directory, self.settings, srcdir, () < self.project.rules_go_version < (0, 23))

    def empty_package(self) -> Package:
        """The package of a directory that has no Go file, named so that its leftover rules are found."""
        default = paths.base(self.directory.index.workspace.path(self.directory.path))
        return Package("main" if "go_binary" in self.directory.kinds else default)

    def add_package(self, package: Package, import_path: str, embeds: list[str]) -> None:
        """Add the package's rules, and retire those that it no longer needs."""
        directory = self.directory
        if not self.settings.prefix_origin and (first := package.first_file()):
            message = "its import path is unknown; add a go.mod, a `# gazelle:prefix` directive or -go_prefix"
            directory.report(directory.join(first), 0, message)
        is_command = package.name == "main" and package.has_main
        library = self._add_library(package, import_path, embeds, is_command)
        if library and not is_command and self.settings.naming != names.DEFAULT_LIBRARY:
            if self.settings.naming == "import_alias":
                self._add_alias(names.DEFAULT_LIBRARY, library, self._library_visibility(import_path))
            else:
                directory.retire("alias", names.DEFAULT_LIBRARY)
        if is_command and library:
            self._add_binary(library, import_path)
        elif "go_binary" in directory.kinds and not self._binary_is_hand_made():
            directory.retire("go_binary", self._binary_name())
        self._add_tests(package, import_path, library)

    def visibility(self, import_path: str) -> list[str]:
        """Who may use a package, which is everyone unless it is internal."""
        if "internal" not in import_path and "internal" not in self.directory.path:
            return [PUBLIC]
        by_place, by_path = paths.internal_root(self.directory.path), paths.internal_root(import_path)
        if by_place is None and by_path is None:
            return [PUBLIC]
        allowed = [*self.settings.visibility, f"//{by_place or ''}:__subpackages__"]
        if by_path is not None:
            memo, key = self.directory.scope.memo, ("go submodules", by_path, by_place is None)
            if key not in memo:
                memo[key] = self._repositories_below(by_path, any_module=by_place is None)
            allowed += memo[key]
        return allowed

    def _repositories_below(self, import_path: str, *, any_module: bool) -> list[str]:
        """The external repositories that may use the internal packages below an import path."""
        return [
            f"@{name}//:__subpackages__"
            for module, (name, _) in self.project.go_repositories.items()
            if (module.startswith(f"{self.options.go_prefix or ''}/") and module.startswith(import_path))
            or (any_module and paths.within(module, import_path))
        ]

    def set_visibility(self, attrs: dict[str, Value], visibility: list[str]) -> None:
        if self._states_visibility:
            attrs["visibility"] = visibility

    def set_import_path(self, attrs: dict[str, Value], import_path: str) -> None:
        settings = self.settings
        attrs["importpath"] = import_path
        if self.options.go_repository_mode and settings.in_module and not settings.prefix_root:
            alias = names.without_major_version(import_path)
            if alias and paths.within(import_path, settings.prefix):
                attrs["importpath_aliases"] = [alias]
        if settings.importmap_prefix:
            importmap = paths.join(settings.importmap_prefix, paths.below(self.directory.path, settings.importmap_root))
            if importmap != import_path:
                attrs["importmap"] = importmap

    def _add_library(self, package: Package, import_path: str, embeds: list[str], is_command: bool) -> str:
        settings = self.settings
        name = names.library_name(settings.naming, import_path, package.name)
        if not package.library.has_go and not embeds:
            self.directory.retire("go_library", name)
            return ""
        rule = self._rule("go_library", name, package.library, embeds)
        if is_command:
            self.set_visibility(rule.attrs, [*settings.visibility] or ["//visibility:private"])
        else:
            self.set_visibility(rule.attrs, self._library_visibility(import_path))
        self.set_import_path(rule.attrs, import_path)
        if import_path in _PROTOBUF_ALIASED and settings.prefix == _PROTOBUF and not settings.prefix_root:
            self._add_alias(f"{names.DEFAULT_LIBRARY}_gen", names.DEFAULT_LIBRARY, [PUBLIC])
        return name

    def _library_visibility(self, import_path: str) -> list[str]:
        return [PUBLIC] if import_path in _OPENED_TO_RULES_GO else self.visibility(import_path)

    def _add_alias(self, name: str, actual: str, visibility: list[str]) -> None:
        self.directory.add(Rule("alias", {"name": name, "actual": f":{actual}", "visibility": visibility}))

    def _binary_name(self) -> str:
        directory = self.directory
        return paths.base(directory.path or self.settings.prefix or directory.index.workspace.root) or "root"

    def _binary_is_hand_made(self) -> bool:
        """Whether the binary that would pass for a leftover embeds another package, which no generated one does."""
        directory, owners = self.directory, self.directory.scope.owners
        rules = directory.build.rules if directory.build else ()
        binaries = [rule for rule in rules if rule.kind in owners and owners[rule.kind][1] == "go_binary"]
        twins = [rule for rule in binaries if rule.name == self._binary_name()] or binaries
        embeds = (labels.parse(embed, directory.path) for rule in twins for embed in rule.strings("embed"))
        return any(label.repo or label.package != directory.path for label in embeds)

    def _add_binary(self, library: str, import_path: str) -> None:
        rule = self._rule("go_binary", self._binary_name(), Target(), [library])
        self.set_visibility(rule.attrs, self.visibility(import_path))
        if "default.pgo" in self.directory.files:
            rule.attrs["pgoprofile"] = "default.pgo"

    def _add_tests(self, package: Package, import_path: str, library: str) -> None:
        directory, per_file = self.directory, self.settings.test_per_file
        default_name = names.test_name(self.settings.naming, import_path)
        if not (package.tests[0].has_go if package.tests else per_file):
            directory.retire("go_test", default_name)
        for test in package.tests:
            if test.has_go:
                name = test.sources[0].removesuffix(".go") if per_file else default_name
                rule = self._rule("go_test", name, test, [library] if library and test.internal else [])
                if "testdata" in directory.subdirs and _has_testdata(directory):
                    rule.attrs["data"] = Glob("testdata/**")

    def _rule(self, kind: str, name: str, target: Target, embeds: list[str]) -> Rule:
        settings = self.settings
        attrs: dict[str, Value] = {"name": name}
        if target.sources:
            attrs["srcs"] = sorted(target.sources)
            if settings.gc_goopts:
                attrs["gc_goopts"] = list(settings.gc_goopts)
        if embeds:
            attrs["embed"] = [f":{embed}" for embed in embeds]
        if settings.gc_linkopts and kind != "go_library":
            attrs["gc_linkopts"] = list(settings.gc_linkopts)
        if target.cgo or target.extra:
            self._set_extras(attrs, target)
        rule = Rule(kind, attrs, target.imports.without(STANDARD))
        self.directory.add(rule)
        return rule

    def _set_extras(self, attrs: dict[str, Value], target: Target) -> None:
        from kubewright.buildfiles.go.cgo import spell_options

        if target.cgo:
            attrs["cgo"] = True
            for attribute in C_OPTIONS:
                target.add_extra(attribute, getattr(self.settings, attribute), EVERYWHERE)
        for attribute, strings in target.extra.items():
            convert = partial(spell_options, package=self.directory.path) if attribute in C_OPTIONS else str
            if value := strings.without().value(rules_go(self.project), convert):
                attrs[attribute] = value


def _has_testdata(directory: Directory) -> bool:
    """Whether testdata/ has anything in it, and no Bazel package that a glob would stop at."""
    path = directory.join("testdata")
    names = [name for entries in directory.inputs.listing(path) for name in entries]
    return path not in directory.managed_below and bool(directory.scope.excludes.without_matches(path, names))
