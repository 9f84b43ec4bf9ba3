"""Turns imports into dependencies: by directive, manifest, the repository's own rules, then the standard library."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.providers import Providers, spell
from kubewright.buildfiles.model.remarks import ERROR, FATAL, NOTE
from kubewright.buildfiles.model.rule import Rule
from kubewright.buildfiles.model.scope import Scope
from kubewright.buildfiles.python.manifest import Manifest
from kubewright.buildfiles.python.names import INIT, module_of, normalized, stub_names
from kubewright.buildfiles.python.needs import RELATIVE, Stated, Wanted
from kubewright.buildfiles.python.settings import PySettings
from kubewright.buildfiles.python.standard import STANDARD
from kubewright.index.python_source import OPTIONAL, TYPE_CHECKING_ONLY
from kubewright.repo import paths
from kubewright.starlark import labels
from kubewright.starlark.labels import Label

# The tables of providers: modules of libraries, of programs and tests, and of protos; and conftest.py files by path.
LIBRARY, PROGRAM, PROTO, FIXTURES = "py", "py-program", "py-proto", "py-conftest"
# What `from . import name` falls back on, in a file that lies in the root itself.
_ROOT_INIT = module_of(INIT, "")


class Request(NamedTuple):
    """What a generated rule needs."""

    imports: list[Wanted]
    labels: list[Stated]
    conftests: list[str]
    """The paths at which a conftest.py would apply."""


class _Answer(NamedTuple):
    """What is known of a dotted name, whichever rule of a scope imports it."""

    asked: Sequence[str]
    """The name and its parents, down to the one that settled it."""
    choices: Sequence[Label] = ()
    """The dependency. Several, if nothing tells which."""
    holders: Sequence[Label] = ()
    """Every rule of the repository that has the module."""
    stubs: Sequence[Label] = ()
    found: bool = True


class Resolver:
    """Serves all the directories of one scope."""

    def __init__(self, scope: Scope, providers: Providers, manifests: Sequence[Manifest], workspace_name: str) -> None:
        self._scope, self._providers, self._workspace_name = scope, providers, workspace_name
        self._settings: PySettings = scope.settings["py"]
        self._manifests = list(zip(manifests, self._settings.manifests or (), strict=True))
        self._answers: dict[tuple[str, int], _Answer] = {}

    def resolve(self, rule: Rule, directory: Directory) -> None:
        request: Request = rule.imports
        own = Label("", directory.path, (rule.twin or rule).name)
        # Each dependency with the path, line and text of what asks for it, and whether only type checkers need it.
        found: list[tuple[Label, str, int, str, int]] = []
        for wanted in request.imports:
            name, _, flags, path, line = wanted
            answer = self._answer(name, flags & RELATIVE)
            directory.lookups.update(answer.asked)
            if answer.choices or not answer.found:
                found += [(stub, path, line, name, True) for stub in answer.stubs]
                if label := self._choose(answer, wanted, own, directory):
                    found.append((label, path, line, name, flags & TYPE_CHECKING_ONLY))
        for path in request.conftests:
            found += [(label, path, 0, "its fixtures", False) for label in self._conftest(path, directory)]
        spelt = {label: spell(label, directory.path, "") for label in {each[0] for each in found}}
        uses = [(spelt[each[0]], *each[1:]) for each in found if spelt[each[0]] != f":{own.name}"]
        uses += [(label, path, line, label, False) for label, path, line in request.labels]
        deps = {use[0] for use in uses if not (use[4] and self._settings.pyi_deps)}
        for key, listed in (("deps", deps), ("pyi_deps", {use[0] for use in uses} - deps)):
            if listed:
                rule.set(key, sorted(listed, key=labels.sort_key))
        if directory.reasons is not None:
            directory.reasons += dict.fromkeys((own.name, *use[:4]) for use in uses)

    def _answer(self, name: str, relative: int) -> _Answer:
        """`from a.b import c` may mean the module a.b.c or a name in a.b, and a distribution may claim just a."""
        if (name, relative) not in self._answers:
            parent = name.rpartition(".")[0] or (_ROOT_INIT if relative and name != _ROOT_INIT else "")
            answer = self._look_up(name, relative)
            if not answer and parent:
                above = self._answer(parent, relative)
                answer = _Answer([name, *above.asked], *above[1:])
            self._answers[name, relative] = answer or _Answer([name], found=not relative and name in STANDARD)
        return self._answers[name, relative]

    def _look_up(self, module: str, relative: int) -> _Answer | None:
        if label := self._override(module):
            return _Answer([module], [label])
        if not relative and (installed := self._distribution(module)):
            stubs = [stub[1] for name in stub_names(installed[0]) if (stub := self._distribution(name))]
            return _Answer([module], [installed[1]], stubs=stubs)
        libraries = self._find(LIBRARY, module)
        holders = libraries + self._find(PROGRAM, module)
        if not holders:
            return None
        near = [label for label in holders if paths.within(label.package, self._settings.root)]
        choices = near if near or relative else holders
        return (
            _Answer([module], [label for label in choices if label in libraries] or choices, holders)
            if choices
            else None
        )

    def _choose(self, answer: _Answer, wanted: Wanted, own: Label, directory: Directory) -> Label | None:
        name, module, _, path, line = wanted
        settled_by_parent = answer.holders and len(answer.asked[-1]) < len(module)
        if not answer.found or (answer.holders and (settled_by_parent or name.endswith("_pb2"))):
            for text in answer.asked:
                if generated := self._find(PROTO, text):
                    return generated[0]
        if not answer.found:
            advice = "add its distribution to gazelle_python.yaml, or use `# gazelle:resolve` or `# gazelle:ignore`"
            self._report(wanted, f'nothing provides "{module or name}"; {advice}', FATAL, directory)
            return None
        if settled_by_parent and _is_absent(module, answer, directory):
            message = f'"{answer.asked[-1]}" has no module "{module}"; mend the import, or use `# gazelle:resolve`'
            self._report(wanted, message, ERROR, directory)
        if own in answer.holders:
            return None
        if len(answer.choices) == 1:
            return answer.choices[0]
        # The package around the module may still tell which rule is meant.
        around = self._answer(answer.asked[-1].rpartition(".")[0], 0)
        directory.lookups.update(around.asked)
        if len(around.choices) == 1 and around.choices[0] in answer.choices:
            return around.choices[0]
        rivals = " and ".join(map(str, answer.choices))
        message = f'{rivals} each provide "{answer.asked[-1]}"; list it in one, or choose with `# gazelle:resolve`'
        directory.report(path, line, message, FATAL)
        return None

    def _report(self, wanted: Wanted, message: str, level: int, directory: Directory) -> None:
        _, _, flags, path, line = wanted
        if flags & OPTIONAL or not self._settings.validate:
            level = NOTE
        elif flags & RELATIVE and not self._settings.relative_imports:
            level = min(level, ERROR)
        directory.report(path, line, message, level)

    def _conftest(self, path: str, directory: Directory) -> list[Label]:
        """They are found by path, since each Python root may have a module of the same name."""
        directory.lookups.add(path)
        holders = self._find(FIXTURES, path)[:1]
        if holders or (self._scope.common.overrides and directory.inputs.stamp(path)):
            stated = self._override(module_of(path, self._settings.root))
            return [stated] if stated else holders
        return []

    def _override(self, module: str) -> Label | None:
        label = self._scope.override("py", module, "py")
        return label._replace(repo="") if label and label.repo == self._workspace_name else label

    def _find(self, table: str, text: str) -> list[Label]:
        found = self._providers.find("py", table, text)
        return [Label("", package, name) for package, name, _ in found] if found else []

    def _distribution(self, module: str) -> tuple[str, Label] | None:
        for manifest, (_, _, convention, style) in self._manifests:
            if distribution := manifest.distributions.get(module):
                name = normalized(convention.replace("$distribution_name$", distribution), style)
                return distribution, Label(manifest.repository, name, name)
        return None


def _is_absent(module: str, answer: _Answer, directory: Directory) -> bool:
    """Whether a package has nothing on disk, not even a compiled or excluded file, that could be a module below it."""
    parent = answer.asked[-1]
    child = module[len(parent) + 1 :].partition(".")[0]
    for root in paths.upwards(answer.choices[0].package):
        files, subdirs, links = directory.inputs.listing(paths.join(root, parent.replace(".", "/")))
        if INIT in files:
            return all(name.partition(".")[0] != child for name in files + subdirs + links)
    return False
