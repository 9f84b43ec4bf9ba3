"""One directory, as the languages see it while its rules are generated."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.remarks import ERROR, FATAL, NOTE, WARNING, Reason, Remark
from kubewright.buildfiles.model.rule import Rule

if TYPE_CHECKING:
    from kubewright.buildfiles.model.buildfile import BuildFile
    from kubewright.buildfiles.model.language import DirectiveHandler
    from kubewright.buildfiles.model.scope import Scope
    from kubewright.index.tree import Index

Settings = TypeVar("Settings")


class Directory:
    __slots__ = (
        *("build", "files", "generated", "index", "inputs", "kinds", "lookups", "managed", "managed_below"),
        *("packages_below", "path", "reasons", "remarks", "retired", "scope", "shared", "subdirs", "wanted"),
    )

    def __init__(self, path: str, scope: Scope, index: Index) -> None:
        self.path, self.scope, self.index = path, scope, index
        self.inputs = Inputs(index)
        """Read anything but this directory's own listing and sources through it."""
        self.build: BuildFile | None = None
        self.managed = False
        """Whether the languages generate here, as they do unless it is ignored, excluded or only searched."""
        self.kinds: set[str] = set()
        """The kinds of the existing rules, both as written and before map_kind and alias_kind."""
        self.files: list[str] = []
        """Sorted, without excluded ones, and emptied before imports are resolved. In update_only mode it has the
        files of subdirectories that have no BUILD file too.
        """
        self.subdirs: list[str] = []
        self.packages_below: list[str] = []
        """The nearest directories below that have a BUILD file or are about to get one."""
        self.managed_below: list[str] = []
        """The subdirectories, from the root, in or below which this run manages a BUILD file."""
        self.generated: list[Rule] = []
        self.retired: list[Rule] = []
        self.shared: dict[str, Any] = {}
        """What a language leaves for the later ones, under its name."""
        self.lookups: set[str] = set()
        """The imports whose providers the result depends on."""
        self.wanted: list[str] = []
        """Directories that `-index=lazy` should search."""
        self.remarks: dict[Remark, None] = {}
        """In order, each once."""
        self.reasons: list[Reason] | None = None
        """A list only under `--explain`."""

    def join(self, name: str) -> str:
        """The path from the root of something in this directory."""
        return f"{self.path}/{name}" if self.path else name

    @property
    def rules(self) -> list[Rule]:
        """The rules in the BUILD file."""
        return self.build.rules if self.build else []

    def rules_of(self, kind: str) -> list[Rule]:
        """The rules in the BUILD file that are of a language's kind, or stand for it."""
        if kind not in self.kinds:
            return []
        owners = self.scope.owners
        return [rule for rule in self.rules if rule.kind in owners and owners[rule.kind][1] == kind]

    def generated_files(self) -> list[str]:
        """The files that rules in the BUILD file declare as their outputs."""
        names = []
        for rule in self.rules:
            if "outs" in rule.attrs or "out" in rule.attrs:
                for key in ("out", "outs"):
                    names += [rule.string(key)] if rule.string(key) else rule.strings(key)
        return self.scope.excludes.without_matches(self.path, names)

    def has_default_visibility(self) -> bool:
        """Whether the BUILD file's own package() sets one."""
        return "package" in self.kinds and any(
            rule.kind == "package" and "default_visibility" in rule.attrs for rule in self.rules
        )

    def needs_visibility(self) -> bool:
        """Whether rules must state their visibility, as no package() sets a default."""
        if self.has_default_visibility():
            return False
        first = self.generated[0] if self.generated else None
        return not (first and first.kind == "package" and "default_visibility" in first.attrs)

    def add(self, rule: Rule) -> None:
        """This rule should exist."""
        self.generated.append(rule)

    def retire(self, kind: str, name: str) -> None:
        """No such rule should exist. One that does loses its managed attributes, and goes if that empties it."""
        if kind in self.kinds:
            self.retired.append(Rule(kind, {"name": name}))

    def report(self, path: str, line: int, message: str, level: int = ERROR) -> None:
        """Record a finding. Faults in vendored sources and in test data are not this repository's to mend."""
        if level != FATAL and not (self.build and path == self.build.path):
            segments = self.path.split("/")
            level = NOTE if "vendor" in segments else min(level, WARNING) if "testdata" in segments else level
        self.remarks[level, path, line, message] = None

    def apply_directives(
        self, settings: Settings, handlers: Mapping[str, DirectiveHandler], level: int = ERROR
    ) -> Settings:
        """The settings after this directory's directives. An invalid one is reported at `level` and skipped."""
        for directive in self.build.directives if self.build else ():
            if handler := handlers.get(directive.key):
                try:
                    settings = handler(settings, directive.value, self)
                except ValueError as error:
                    self.report(directive.path, directive.line, f"gazelle:{directive.key}: {error}", level)
        return settings
