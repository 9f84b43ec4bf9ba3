"""Sorts a directory's files into the Go package that it holds."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any

from kubewright.buildfiles.go.constraints import EVERYWHERE, Platforms, implied_by_name, platforms_of
from kubewright.buildfiles.go.settings import GoSettings
from kubewright.buildfiles.go.target import Target
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.remarks import ERROR, NOTE, WARNING
from kubewright.index.go import NATIVE_SUFFIXES, GoFile
from kubewright.repo import paths

_BUILT_WITHOUT_CGO = (".go", ".s", ".h", ".hh", ".hpp", ".hxx")


class Package:
    __slots__ = ("has_main", "library", "name", "tests")

    def __init__(self, name: str) -> None:
        self.name = name
        self.library = Target()
        self.tests: list[Target] = []
        self.has_main = False

    def first_file(self) -> str:
        """The name of one of its Go files; empty if constraints leave none."""
        return next((target.sources[0] for target in (self.library, *self.tests) if target.has_go), "")


class PackageReader:
    """Reads one directory."""

    __slots__ = ("_directory", "_old_rules_go", "_settings", "_srcdir", "loose")

    def __init__(self, directory: Directory, settings: GoSettings, srcdir: str, old_rules_go: bool) -> None:
        self._directory, self._settings, self._srcdir, self._old_rules_go = directory, settings, srcdir, old_rules_go
        self.loose: list[GoFile] = []
        """The files that name no package, and so join whichever is chosen."""

    def read(self, files: list[GoFile], skipped: Collection[str]) -> list[Package]:
        """Each package that has a Go file to build."""
        directory = self._directory
        packages: dict[str, Package] = {}
        present = set(directory.files).difference(skipped)
        for file in files:
            name, package, _, _, _ = file
            if name not in present or package == "documentation":
                continue
            if not package:
                self.loose.append(file)
                continue
            if package.endswith("_test") and name.endswith("_test.go"):
                package = package[:-5]
            if package not in packages:
                packages[package] = Package(package)
            self._add(packages[package], file)
        return [package for package in packages.values() if package.first_file()]

    def choose(self, packages: list[Package]) -> Package | None:
        """The only package, or the one named after the directory. Any other is reported."""
        if len(packages) == 1:
            return packages[0]
        directory = self._directory
        named = paths.base(directory.index.workspace.path(directory.path))
        chosen = next((package for package in packages if package.name == named), None)
        first = chosen or packages[0]
        level = NOTE if self._are_built_apart(packages) else WARNING if chosen else ERROR
        for other in packages:
            if other is not first:
                directory.report(
                    directory.join(other.first_file()),
                    0,
                    f"this is package {other.name}, but {directory.join(first.first_file())} is package {first.name}, "
                    f"so {'this file is left out' if chosen else 'no rules are generated'}; "
                    "move one of them, give it a build constraint, or exclude it",
                    level,
                )
        return chosen

    def _are_built_apart(self, packages: list[Package]) -> bool:
        """Whether somebody has given each package a rule of its own."""
        rules = [rule for rule in self._directory.rules if rule.kind != "filegroup"]
        homes = {name.removeprefix(":"): rule for rule in rules for name in rule.strings("srcs")}
        return len({homes.get(package.first_file()) for package in packages} - {None}) == len(packages)

    def _embeds_by_hand(self, name: str) -> bool:
        """Whether a file's rule may get what it embeds from elsewhere, as from another package's rule."""
        from kubewright.buildfiles.model.selects import is_set_by_hand

        rules = self._directory.rules_of("go_test" if name.endswith("_test.go") else "go_library")
        return any(is_set_by_hand(rule, "embedsrcs") for rule in rules)

    def add_loose_files(self, package: Package, generated: list[str]) -> None:
        """Add C, assembly, unreadable and generated files."""
        cgo = package.library.cgo or any(test.cgo for test in package.tests)
        sources = [name for name in generated if name.endswith((".go", *NATIVE_SUFFIXES))]
        outputs: list[GoFile] = [(name, "", [], "", None) for name in map(paths.base, sources) if name[0] not in "._"]
        for file in self.loose + outputs:
            if cgo or file[0].endswith(_BUILT_WITHOUT_CGO):
                self._add(package, file)

    def _add(self, package: Package, file: GoFile) -> None:
        name, declared, imports, constraint, extras = file
        if not name.endswith("_test.go"):
            target = package.library
        else:
            if not package.tests or self._settings.test_per_file:
                package.tests.append(Target())
            target = package.tests[-1]
            target.internal |= not declared.endswith("_test")
        implied = implied_by_name(name) if "_" in name.removesuffix("_test.go") else ()
        platforms = self._platforms(name, constraint, implied) if constraint or implied else EVERYWHERE
        if platforms:
            target.sources.append(name)
            target.has_go |= name[-3:] == ".go"
            target.imports.add(imports, platforms)
        if extras:
            package.has_main |= "main" in extras and target is package.library
            self._add_extras(target, file, extras, platforms)

    def _platforms(self, name: str, constraint: str, implied: tuple[str, ...], *, quiet: bool = False) -> Platforms:
        directory = self._directory
        try:
            platforms = platforms_of(constraint, implied, self._settings.tags, self._old_rules_go)
        except ValueError as error:
            directory.report(directory.join(name), 0, f"{error}: {constraint[:80]}")
            return platforms_of("", implied, self._settings.tags, self._old_rules_go)
        if not platforms and not quiet:
            wanted = " && ".join([*implied, constraint] if constraint else implied)
            message = f"left out, as no platform satisfies `{wanted}`; to build it, add its tag to gazelle:build_tags"
            directory.report(directory.join(name), 0, message, NOTE)
        return platforms

    def _add_extras(self, target: Target, file: GoFile, extras: dict[str, Any], platforms: Platforms) -> None:
        name, constraint = file[0], file[3]
        directory = self._directory
        problems = [(line, message, ERROR) for line, message in extras.get("problems", ())]
        if "embeds" in extras:
            from kubewright.buildfiles.go.embed import embedded_files

            for line, pattern in extras["embeds"]:
                try:
                    target.add_extra("embedsrcs", embedded_files(directory, pattern), platforms)
                except ValueError as error:
                    problems.append((line, str(error), NOTE if self._embeds_by_hand(name) else ERROR))
        if "cgo" in extras:
            from kubewright.buildfiles.go.cgo import read_cgo_line

            target.cgo = True
            for line, text in extras["cgo"]:
                try:
                    attribute, condition, options = read_cgo_line(text, self._srcdir)
                except ValueError as error:
                    directory.report(
                        directory.join(name), line, f"{error}; set the options by hand, with # keep", WARNING
                    )
                    break
                both = " && ".join(f"({part})" for part in (constraint, condition) if part)
                if attribute:
                    target.add_extra(
                        attribute, [options], self._platforms(name, both, implied_by_name(name), quiet=True)
                    )
        for line, message, level in problems if platforms else ():
            directory.report(directory.join(name), line, message, level)
