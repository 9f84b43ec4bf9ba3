"""Decides which libraries, programs and tests a package has."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.remarks import FATAL, WARNING
from kubewright.buildfiles.model.rule import Rule, Value
from kubewright.buildfiles.python.names import CONFTEST, INIT, MAIN, TEST_MAIN, stem
from kubewright.buildfiles.python.needs import Needs, needs_of
from kubewright.buildfiles.python.package import read_package
from kubewright.buildfiles.python.resolve import Request
from kubewright.buildfiles.python.runner import settle_runner
from kubewright.buildfiles.python.settings import PySettings
from kubewright.buildfiles.python.stale import drop, drop_stale_rules
from kubewright.repo import paths

# A rule of this name generates the __test__.py that starts the package's tests.
_TEST_MAIN_RULE = "__test__"


def common_attributes(directory: Directory, settings: PySettings) -> dict[str, Value]:
    """The visibility, and the path to the Python root where that is neither here nor the repository's."""
    attrs: dict[str, Value] = {"visibility": settings.visibility} if settings.visibility else {}
    if settings.root not in ("", directory.path):
        attrs["imports"] = [posixpath.relpath(f"/{settings.root}", f"/{directory.path}")]
    return attrs


class Generator:
    """Adds one directory's rules."""

    def __init__(self, directory: Directory, settings: PySettings, *, pytest: bool) -> None:
        self._directory, self._settings, self._pytest = directory, settings, pytest
        self._package = read_package(directory, settings)
        self._needs = {name: needs_of(name, self._package, directory, settings) for name in self._package.files}
        self._library, self._binary, self._test = (
            convention.replace("$package_name$", paths.base(directory.path or directory.index.workspace.root))
            for convention in (settings.library_name, settings.binary_name, settings.test_name)
        )
        self._rules: list[Rule] = []
        self._scripts: list[Rule] = []

    def run(self) -> None:
        directory, files = self._directory, self._package.files
        if self._settings.mode == "file":
            self._add_library_for_each_file()
        else:
            self._add_library(self._library, self._package.libraries)
        if MAIN in files:
            self._add("py_binary", self._binary, [MAIN]).set("main", MAIN)
        if CONFTEST in files:
            self._add("py_library", stem(CONFTEST), [CONFTEST]).set("testonly", True)
        self._add_tests()
        if directory.build:
            usual = {"py_library": self._library, "py_binary": self._binary, "py_test": self._test}
            drop_stale_rules(directory, self._package, self._rules, usual, self._settings.visibility)
        self._commit()

    def _add_library_for_each_file(self) -> None:
        init = self._package.files.get(INIT)
        shared = [INIT] if init and not init.empty and self._settings.include_init else []
        existing = {rule.name: rule for rule in self._directory.rules_of("py_library")}
        for name in self._package.libraries:
            if name == INIT and self._package.files[name].empty:
                continue
            if self._is_script(name):
                if stem(name) in existing:
                    drop(existing[stem(name)], "py_library", self._directory)
                self._scripts.append(self._add("py_binary", stem(name), {name, *shared}))
            else:
                self._add("py_library", stem(name), {name, *shared})

    def _add_library(self, name: str, sources: list[str]) -> None:
        stated = [label for source in sources for label in self._needs[source].labels]
        for source in filter(self._is_script, sources):
            self._scripts.append(script := self._add("py_binary", stem(source), [source]))
            script.imports.labels[:] = stated
        if sources:
            self._add("py_library", name, sources)
            return
        for rule in self._directory.rules_of("py_library"):
            if rule.name == name and ("srcs" in rule.attrs or "imports" not in rule.attrs):
                drop(rule, "py_library", self._directory)

    def _is_script(self, name: str) -> bool:
        files = self._package.files
        return files[name].has_main and MAIN not in files and stem(name) != _TEST_MAIN_RULE

    def _add_tests(self) -> None:
        settings, tests = self._settings, self._package.tests
        written = [TEST_MAIN] if TEST_MAIN in self._package.files else []
        generated = not written and any(rule.name == _TEST_MAIN_RULE for rule in self._directory.rules)
        together = written or generated or settings.mode == "project" or not settings.require_test_entry_point
        if settings.mode == "file" or not together:
            groups = [(stem(test), [test, *written]) for test in tests]
        else:
            groups = [(self._test, tests + written)] if tests or written or generated else []
        existing = {rule.name: rule for rule in self._directory.rules_of("py_test")}
        for name, sources in groups:
            rule = self._add("py_test", name, sources)
            rule.attrs.pop("visibility", None)
            if generated:
                rule.set("srcs", [f":{_TEST_MAIN_RULE}", *rule.strings("srcs")])
                rule.set("main", f":{TEST_MAIN}")
                rule.imports.labels.append((f":{_TEST_MAIN_RULE}", self._build_path, 0))
            elif written:
                rule.set("main", TEST_MAIN)
            else:
                settle_runner(rule, existing.get(name), self._package, self._directory, pytest=self._pytest)
            stated = [wish for source in sources if (wish := self._needs[source].conftest) is not None]
            if not stated or stated[-1]:
                folders = paths.upwards(self._directory.path)[: None if settings.ancestor_conftest else 1]
                rule.imports.conftests.extend(paths.join(folder, CONFTEST) for folder in folders)

    def _add(self, kind: str, name: str, sources: Iterable[str]) -> Rule:
        sources = sorted(sources)
        attrs: dict[str, Value] = {"name": name, "srcs": sources, **common_attributes(self._directory, self._settings)}
        if self._settings.pyi_srcs and (stubs := [f"{each}i" for each in sources if f"{each}i" in self._package.stubs]):
            attrs["pyi_srcs"] = stubs
        needs: list[Needs] = [self._needs[source] for source in sources]
        imports = [wanted for need in needs for wanted in need.imports]
        self._rules.append(Rule(kind, attrs, Request(imports, [label for need in needs for label in need.labels], [])))
        return self._rules[-1]

    def _commit(self) -> None:
        """Hand over the rules whose names are free. A script gives way; any other clash stops the run."""
        directory = self._directory
        existing = {rule.name: rule for rule in directory.rules}
        taken = {rule.name: rule for rule in directory.generated}
        scripts = set(self._scripts)
        for rule in sorted(self._rules, key=scripts.__contains__):
            other = taken.get(rule.name) or self._obstacle(existing.get(rule.name), rule.kind)
            if not other:
                taken[rule.name] = rule
            elif rule in scripts:
                message = f'this program gets no py_binary, as a {other.kind} is named "{rule.name}"; rename one'
                directory.report(directory.join(rule.strings("srcs")[-1]), 0, message, WARNING)
            else:
                advice = f"rename one, or set gazelle:python_{rule.kind[3:]}_naming_convention"
                message = f'a {other.kind} has the name of the {rule.kind} "{rule.name}"; {advice}'
                directory.report(self._build_path, other.line, message, FATAL)
        for rule in self._rules:
            if taken.get(rule.name) is rule:
                directory.add(rule)

    def _obstacle(self, namesake: Rule | None, kind: str) -> Rule | None:
        """The existing rule, unless it can be the generated one. map_kind converts only a rule that has sources."""
        scope = self._directory.scope
        if namesake and namesake.kind in scope.owners and scope.owners[namesake.kind][1] == kind:
            return (
                namesake if namesake.kind != scope.mapped_kind(namesake.kind) and "srcs" not in namesake.attrs else None
            )
        return namesake

    @property
    def _build_path(self) -> str:
        directory = self._directory
        return directory.build.path if directory.build else directory.join(directory.scope.common.build_names[0])
