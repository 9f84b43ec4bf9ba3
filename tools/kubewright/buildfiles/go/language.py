"""Go, as the generator sees it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

from kubewright.buildfiles.go import names
from kubewright.buildfiles.go.generate import Generator
from kubewright.buildfiles.go.kinds import KINDS, sources
from kubewright.buildfiles.go.migrate import migrate
from kubewright.buildfiles.go.protos import Protos, resolve_proto_imports
from kubewright.buildfiles.go.resolve import Resolver
from kubewright.buildfiles.go.settings import DIRECTIVES, GoSettings, configure, initial
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.language import Language
from kubewright.buildfiles.model.loads import Source
from kubewright.buildfiles.model.providers import Export, Providers
from kubewright.buildfiles.model.rule import Rule
from kubewright.index.go import go_files
from kubewright.repo import paths
from kubewright.repo.settings.build_files import BuildFilesSettings
from kubewright.starlark import labels


class Go(Language):
    name = "go"
    kinds = KINDS
    directives = DIRECTIVES
    settings_type = GoSettings

    def sources(self) -> Sequence[Source]:
        return sources(self.project)

    def initial_settings(self) -> GoSettings:
        return initial(self.options)

    def configure(self, settings: Any, directory: Directory) -> GoSettings:
        return configure(settings, directory, self.options, self.project)

    def migrate(self, directory: Directory) -> None:
        assert directory.build
        fixing = self.options.command == "fix"
        migrate(
            directory.build, directory, self.project, fixing=fixing, default_protos=_proto_mode(directory) == "default"
        )

    def generate(self, directory: Directory) -> None:
        files = go_files(directory.index, directory.path)
        if not files and not directory.build and not directory.generated and _proto_mode(directory) != "legacy":
            return
        generator = Generator(directory, self.options, self.project)
        protos = Protos(generator, _proto_mode(directory))
        skipped = protos.pregenerated() | (self._listed_tests(generator) if self._keep_listed_tests else set())
        reader = generator.reader()
        packages = reader.read(files, skipped)
        if packages:
            package, import_path = reader.choose(packages), generator.import_path
        else:
            package, import_path = protos.sole_package() or (generator.empty_package(), generator.import_path)
        embeds = protos.add_rules(package, import_path)
        if package:
            outputs = [name for name in directory.generated_files() if name not in skipped]
            if outputs or reader.loose:
                reader.add_loose_files(package, sorted(set(outputs).difference(directory.files)))
            generator.add_package(package, import_path, embeds)
        if self.options.indexing == "lazy":
            _want_imported_directories(directory, generator.settings)

    def export(self, rule: Rule, kind: str, directory: Directory) -> Export | None:
        if kind != "go_library" and kind != "go_proto_library":
            return None
        import_path = rule.string("importpath")
        if import_path.startswith("github.com/golang/protobuf/") and rule.name.endswith("_gen"):
            return None
        embedded = rule.strings("embed")
        if kind == "go_proto_library":
            embedded = [*embedded, *filter(None, [rule.string("proto")]), *rule.strings("protos")]
        parsed = [labels.parse(text, directory.path) for text in embedded]
        embeds = tuple([label[1:] for label in parsed if label.repo in ("", self.project.name)]) if parsed else ()
        return rule.name, "go", (("go", import_path),) if import_path else (), embeds

    def resolve(self, rule: Rule, kind: str, directory: Directory, providers: Providers) -> None:
        if kind == "go_proto_library":
            resolve_proto_imports(rule, directory, providers, self.project)
        else:
            self._resolver.resolve(rule, directory, providers)

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver(self.options, self.project)

    @cached_property
    def _keep_listed_tests(self) -> bool:
        return self.config.get(BuildFilesSettings).keep_listed_tests

    def _listed_tests(self, generator: Generator) -> set[str]:
        """The test files that hand-made go_test rules list."""
        ours = {names.test_name(naming, generator.import_path) for naming in ("import", names.DEFAULT_LIBRARY)}
        ours.add("go_default_xtest")
        return {
            name
            for rule in generator.directory.rules_of("go_test")
            for name in rule.strings("srcs")
            if name.endswith("_test.go") and rule.name not in ours and rule.name != name[:-3]
        }


def _proto_mode(directory: Directory) -> str:
    scope = directory.scope.settings
    return str(scope["proto"].mode) if scope["go"].generate_proto else "disable"


def _want_imported_directories(directory: Directory, go: GoSettings) -> None:
    for rule in directory.generated:
        if rule.kind in ("go_library", "go_test"):
            directory.wanted += [
                paths.join(root, paths.below(text, prefix))
                for text in (*rule.imports.everywhere, *rule.imports.somewhere)
                for root, prefix in go.search
                if paths.within(text, prefix)
            ]
