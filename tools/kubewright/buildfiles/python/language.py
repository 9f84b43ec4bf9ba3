"""Python, as the generator sees it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar

from kubewright.buildfiles.model.directives import comma_list
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.language import DirectiveHandler, Language
from kubewright.buildfiles.model.loads import Source
from kubewright.buildfiles.model.providers import Export, Providers
from kubewright.buildfiles.model.remarks import FATAL
from kubewright.buildfiles.model.rule import Rule
from kubewright.buildfiles.python import manifest
from kubewright.buildfiles.python.generate import Generator
from kubewright.buildfiles.python.kinds import KINDS
from kubewright.buildfiles.python.names import CONFTEST, INIT, module_of
from kubewright.buildfiles.python.protos import generate_protos, proto_modules
from kubewright.buildfiles.python.resolve import FIXTURES, LIBRARY, PROGRAM, PROTO, Request, Resolver
from kubewright.buildfiles.python.settings import LENIENT_DIRECTIVES, STRICT_DIRECTIVES, ManifestPlace, PySettings
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.repo.settings.python import PythonSettings


class Python(Language):
    name = "py"
    kinds = KINDS
    directives: ClassVar[Mapping[str, DirectiveHandler]] = {**STRICT_DIRECTIVES, **LENIENT_DIRECTIVES}
    settings_type = PySettings

    def sources(self) -> Sequence[Source]:
        rules_python = self.project.repository("rules_python", "rules_python")
        protobuf = self.project.repository("protobuf", "com_google_protobuf")
        return [
            Source(f"@{rules_python}//python:defs.bzl", ("py_binary", "py_library", "py_test")),
            Source(f"@{protobuf}//bazel:py_proto_library.bzl", ("py_proto_library",)),
        ]

    def initial_settings(self) -> PySettings:
        return PySettings(enabled=self.config.get(PythonSettings).enabled or "py" in comma_list(self.options.lang))

    def configure(self, settings: Any, directory: Directory) -> Any:
        if directory.build and directory.build.directives:
            settings = directory.apply_directives(settings, STRICT_DIRECTIVES, FATAL)
            settings = directory.apply_directives(settings, LENIENT_DIRECTIVES)
        own = manifest.with_manifests(settings, directory)
        if own is not settings:
            for place in set(own.manifests or ()).difference(settings.manifests or ()):
                if isinstance(error := self._manifest(place, directory), UserError):
                    directory.report(*error.place(), FATAL)
        return own

    def generate(self, directory: Directory) -> None:
        settings: PySettings = directory.scope.settings["py"]
        is_package = directory.build or directory.generated
        if not settings.enabled or (settings.mode == "project" and not is_package):
            return
        if settings.protos:
            generate_protos(directory, settings)
        has_rules = not directory.kinds.isdisjoint(KINDS)
        if has_rules or settings.mode == "project" or any(name[-3:] == ".py" for name in directory.files):
            Generator(directory, settings, pytest=self.config.get(PythonSettings).pytest).run()
        if self.options.indexing == "lazy":
            roots = {"", settings.root, *self.config.get(PythonSettings).search}
            requests = [rule.imports for rule in directory.generated if isinstance(rule.imports, Request)]
            folders = {wanted[0].replace(".", "/") for request in requests for wanted in request.imports}
            directory.wanted += [paths.join(root, folder) for root in roots for folder in folders]

    def export(self, rule: Rule, kind: str, directory: Directory) -> Export | None:
        if kind == "py_proto_library":
            return rule.name, "py", tuple((PROTO, module) for module in proto_modules(rule, directory)), ()
        settings: PySettings = directory.scope.settings["py"]
        sources = rule.strings("srcs")
        if settings.mode == "file" and len(sources) > 1:
            sources = [name for name in sources if name != INIT]
        files = [directory.join(name.removeprefix(":")) for name in sources if name[-3:] == ".py" and "//" not in name]
        table = LIBRARY if kind == "py_library" else PROGRAM
        provided = [(table, module_of(path, settings.root)) for path in files]
        provided += [(FIXTURES, path) for path in files if table == LIBRARY and paths.base(path) == CONFTEST]
        return (rule.name, "py", tuple(provided), ()) if provided else None

    def resolve(self, rule: Rule, kind: str, directory: Directory, providers: Providers) -> None:
        scope = directory.scope
        if ("py", providers) not in scope.memo:
            loaded = [self._manifest(place, directory) for place in scope.settings["py"].manifests or ()]
            manifests = [each for each in loaded if not isinstance(each, UserError)]
            # The directory of a broken manifest has stopped the run, and each import here would only echo that.
            if len(manifests) < len(loaded):
                return
            scope.memo["py", providers] = Resolver(scope, providers, manifests, self.project.name)
        scope.memo["py", providers].resolve(rule, directory)

    def _manifest(self, place: ManifestPlace, directory: Directory) -> manifest.Manifest | UserError:
        if place not in self._manifests:
            try:
                self._manifests[place] = manifest.load(directory.index.workspace, place)
            except UserError as error:
                self._manifests[place] = error
        return self._manifests[place]

    @cached_property
    def _manifests(self) -> dict[ManifestPlace, manifest.Manifest | UserError]:
        return {}
