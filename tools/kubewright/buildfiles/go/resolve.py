"""Turns a Go rule's imports into its deps."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from kubewright.buildfiles.go import names
from kubewright.buildfiles.go.kinds import rules_go
from kubewright.buildfiles.go.settings import GoSettings
from kubewright.buildfiles.go.standard import looks_standard
from kubewright.buildfiles.go.target import Settled
from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.options import Options
from kubewright.buildfiles.model.project import Project
from kubewright.buildfiles.model.providers import Provider, Providers, spell
from kubewright.buildfiles.model.remarks import ERROR, NOTE, WARNING
from kubewright.buildfiles.model.rule import Rule
from kubewright.index.go import import_lines
from kubewright.repo import paths
from kubewright.repo.errors import UserError
from kubewright.starlark import labels
from kubewright.starlark.labels import Label

if TYPE_CHECKING:
    from kubewright.buildfiles.go.external import Externals

_BUILD_TOOLS = {
    "github.com/bazelbuild/rules_go": "io_bazel_rules_go",
    "github.com/bazelbuild/bazel-gazelle": "bazel_gazelle",
}

# By import: the packages to which it means something else, and its dependency as all others write it.
_Known = dict[str, tuple[tuple[str, ...], str]]


class UnresolvedError(Exception):
    """Says what is wrong with an import. `guess` is written all the same."""

    def __init__(self, problem: str, guess: Label | None = None) -> None:
        super().__init__(problem)
        self.guess = guess


class Resolver:
    def __init__(self, options: Options, project: Project) -> None:
        self._options, self._project = options, project
        self._rules_go = rules_go(project)

    @cached_property
    def _externals(self) -> Externals:
        from kubewright.buildfiles.go.external import Externals

        return Externals(self._options, self._project)

    def resolve(self, rule: Rule, directory: Directory, providers: Providers) -> None:
        imports: Settled = rule.imports
        texts = (*imports.everywhere, *imports.somewhere)
        if not texts:
            return
        directory.lookups.update(texts)
        known: _Known = directory.scope.memo.setdefault(("go", providers), {})
        package, found = directory.path, {}
        for text in texts:
            entry = known.get(text)
            usual = entry and package not in entry[0]
            found[text] = entry[1] if entry and usual else self._dependency(text, rule, directory, providers, known)
        if imports.somewhere:
            deps = imports.value(self._rules_go, found.get, _in_label_order)
        else:
            deps = _in_label_order(filter(None, found.values()))
        if deps:
            rule.set("deps", deps)
        if directory.reasons is not None:
            for text, dependency in sorted(found.items()):
                places = _places(text, rule, directory) if dependency else ()
                directory.reasons += [((rule.twin or rule).name, dependency, *place, text) for place in places]

    def _dependency(self, text: str, rule: Rule, directory: Directory, providers: Providers, known: _Known) -> str:
        """What to write in deps for an import; empty for nothing."""
        package, import_path = directory.path, text
        settings: GoSettings = directory.scope.settings["go"]
        if text.partition("/")[0] in (".", ".."):
            import_path = paths.join(settings.prefix, paths.below(paths.join(package, text), settings.prefix_root))
            directory.lookups.add(import_path)
        candidates = providers.find("go", "go", import_path)
        shareable = import_path == text and all("/vendor/" not in f"{place}/" for place, _, _ in candidates)
        embeds: tuple[tuple[str, str], ...] = ()
        try:
            label = directory.scope.override("go", import_path, "go")
            if not label and (provider := self._choose(candidates, package)):
                label, embeds = Label("", provider[0], provider[1]), provider[2]
            # Each importer has to look into vendor/ itself, for its record to depend on what is there.
            shareable &= bool(label) or self._options.external != "vendored"
            # The same goes for the BUILD file that may have a macro, whether or not it has one today.
            if not label and (home := self._macro_home(import_path, settings)) is not None:
                label, shareable = self._from_macro(import_path, home, directory), False
            label = label or self._outside_index(import_path, settings, directory)
        except UnresolvedError as error:
            _report(text, str(error), rule, directory)
            label, shareable = error.guess, False
        if not label:
            return ""
        if shareable:
            known[text] = (label.package, *(place for place, _ in embeds)), spell(label, None, self._project.name)
        dependency = spell(label, package, self._project.name)
        is_itself = dependency == f":{rule.name}" or (package, rule.name) in embeds
        return "" if is_itself or dependency in rule.strings("embed") else dependency

    def _choose(self, candidates: list[Provider], package: str) -> Provider | None:
        """The library that the go command would take: the one in the nearest vendor directory above the importer."""
        if len(candidates) == 1 and "/vendor/" not in f"{candidates[0][0]}/":
            return candidates[0]
        ranked: dict[tuple[int, bool], list[Provider]] = {}
        for candidate in candidates:
            root, vendored, _ = f"/{candidate[0]}/".rpartition("/vendor/")
            if paths.within(package, root[1:]):
                has_protos = self._options.go_repository_mode and any(n.endswith("_go_proto") for _, n in candidate[2])
                ranked.setdefault((len(root + vendored), has_protos), []).append(candidate)
        best = ranked[max(ranked)] if ranked else []
        if len(best) > 1:
            first, second = (Label("", *provider[:2]) for provider in best[:2])
            raise UnresolvedError(f"is provided by both {first} and {second}; choose one with `# gazelle:resolve`")
        return best[0] if best else None

    def _macro_home(self, import_path: str, settings: GoSettings) -> str | None:
        """The directory in which a macro's target may stand for an import."""
        options = self._options
        if not settings.prefix or options.indexing == "none" or (options.external == "static" and not options.bzlmod):
            return None
        return self._home(import_path, settings)

    def _from_macro(self, import_path: str, home: str, directory: Directory) -> Label | None:
        """The target that a macro declares in the import's own directory, under the name that its library would have.

        Gazelle arrives at it by taking this repository for an external one, so bzlmod's label names the repository.
        """
        options, project = self._options, self._project
        name = names.library_name(directory.scope.settings["go"].naming, import_path)
        if name not in _macro_targets(home, directory):
            return None
        return Label(project.apparent_names.get(project.name, "") if options.bzlmod else "", home, name)

    def _outside_index(self, import_path: str, settings: GoSettings, directory: Directory) -> Label | None:
        options = self._options
        for module, repository in () if options.bzlmod else _BUILD_TOOLS.items():
            if paths.within(import_path, module):
                return Label(repository, paths.below(import_path, module), names.DEFAULT_LIBRARY)
        name = names.library_name(settings.naming, import_path)
        home = self._home(import_path, settings)
        if options.indexing == "none" and home is not None:
            return Label("", home, name)
        if options.external != "vendored" and (label := self._externals.declared(import_path, settings)):
            return label
        if looks_standard(import_path):
            return None
        if options.external == "vendored":
            label = Label("", paths.join("vendor", import_path), name)
            # What is missing from the index may still be there: excluded, or not searched.
            if directory.inputs.listing(label.package).files:
                return label
            raise UnresolvedError(
                "is not in this repository or in vendor/; run `go mod vendor`, or mend the import", label
            )
        if home is not None and settings.prefix:
            raise UnresolvedError(f"should be in {home or 'the root'}, which has no go_library for it; mend the import")
        guess = self._externals.guessed(import_path, settings)
        if guess and guess.repo in self._project.repositories:
            return guess
        advice = "require its module in go.mod, or give its label with `# gazelle:resolve`"
        raise UnresolvedError(f"is not in this repository or in a known module; {advice}", guess)

    def _home(self, import_path: str, settings: GoSettings) -> str | None:
        """The directory in which this repository would have the package."""
        roots = [(module, root) for root, module in self._project.go_roots.items() if root]
        fitting = [
            pair for pair in [(settings.prefix, settings.prefix_root), *roots] if paths.within(import_path, pair[0])
        ]
        if not fitting:
            return None
        prefix, root = max(fitting, key=lambda pair: len(pair[0]))
        return paths.join(root, paths.below(import_path, prefix))


def _macro_targets(package: str, directory: Directory) -> set[str]:
    """The names of a package's aliases, and of its calls to loaded rules that no language here understands."""
    for path in (paths.child(package, name) for name in directory.scope.common.build_names):
        if (content := directory.inputs.read(path)) is not None:
            # If the file cannot be parsed, its own directory says so.
            with suppress(UserError):
                build = BuildFile(path, content)
                kinds = {"alias", *(symbol.local for load in build.loads for symbol in load.symbols)}
                return {rule.name for rule in build.rules if rule.kind in kinds - directory.scope.owners.keys()}
    return set()


def _in_label_order(deps: Iterable[str]) -> list[str]:
    """As they will be printed, so that deps which have not changed compare equal and need no merging."""
    return sorted(set(deps), key=labels.sort_key)


def _report(text: str, problem: str, rule: Rule, directory: Directory) -> None:
    """It is no error where someone has set dependencies by hand, or on platforms that may never be built for."""
    from kubewright.buildfiles.model.selects import is_set_by_hand

    verdicts: dict[Rule, bool] = directory.shared.setdefault("deps by hand", {})
    if rule not in verdicts:
        verdicts[rule] = not rule.twin or is_set_by_hand(rule.twin, "deps")
    level = NOTE if verdicts[rule] else ERROR if text in rule.imports.everywhere else WARNING
    for path, line in _places(text, rule, directory):
        directory.report(path, line, f'the import "{text}" {problem}', level)


def _places(text: str, rule: Rule, directory: Directory) -> list[tuple[str, int]]:
    """The path and line of each of a rule's sources that has an import."""
    by_rule: dict[Rule, dict[str, list[tuple[str, int]]]] = directory.shared.setdefault("import places", {})
    if rule not in by_rule:
        places = by_rule[rule] = {}
        for path in map(directory.join, rule.strings("srcs")):
            for imported, line in import_lines(directory.inputs.read(path) or b"").items():
                places.setdefault(imported, []).append((path, line))
    return by_rule[rule].get(text, [])
