"""Loads packages: runs a BUILD file with the .bzl files that it loads, and records what it declares."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any, NamedTuple

from kubewright.index.loading import operations, records, rule_sets
from kubewright.index.loading.budget import MAX_STEPS
from kubewright.index.loading.declarations import Declaration
from kubewright.index.loading.definitions import Definitions
from kubewright.index.loading.globs import Glob
from kubewright.index.loading.interpreter import Interpreter
from kubewright.index.loading.records import GlobUse, Package, Rule
from kubewright.index.loading.values import Builtin, Foreign, OpaqueError, RuleClass, Scope, Target, Trust
from kubewright.repo.errors import UserError
from kubewright.repo.paths import child, parent
from kubewright.starlark import labels, syntax
from kubewright.starlark.labels import Label

_MAX_LOAD_DEPTH = 50
_UNKNOWABLE = (
    *("dir", "float", "hash", "json", "proto", "repr", "set", "testing"),
    *("existing_rule", "existing_rules", "module_name", "module_version", "subpackages"),
)
_OPAQUE = records.UNNAMED | records.ANY_OUTPUT | records.BLIND | records.TEST | records.TOOLCHAIN


class Tree(NamedTuple):
    """The work tree, as far as loading needs it."""

    parse: Callable[[str], syntax.File]
    expand: Callable[[str, Glob], list[str]]
    """What a glob matches in a package."""
    repos: Mapping[str, str]
    """The usual name of each repository that has another here; for the main repository, the empty string."""
    trusted: tuple[str, ...]
    has_prelude: bool


class Loader(Interpreter):
    def __init__(self, tree: Tree) -> None:
        super().__init__()
        self._tree = tree
        self._modules: dict[str, tuple[dict[str, Any] | Exception, set[str]]] = {}
        self._loading: list[str] = []
        self._sources: set[str] = set()
        self._directory = ""
        self._package = Package([], [], [])
        self._globs: list[Glob] = []
        self._place = ""
        self._absolute = cache(partial(self._label, ""))
        self._native = {
            "depset": Foreign("depset", Trust.INERT),
            "exports_files": Builtin(self._exports_files),
            "glob": Builtin(self._glob),
            "licenses": Builtin(lambda _: None),
            "package_name": Builtin(lambda: self._directory),
            "package_relative_label": Builtin(
                lambda it: it if isinstance(it, Target) else Target(self._in_package(it))
            ),
            "repo_name": Builtin(lambda: ""),
            "repository_name": Builtin(lambda: "@"),
        }
        in_file = Definitions(lambda text: self._label(self._package_of.get(self.path, ""), text), self.budget)
        self._package_of: dict[str, str] = {}
        self._universe = Scope(operations.functions(self.budget), None, "")
        self._bzl = Scope({**in_file.names(), "native": Foreign("native", Trust.INERT)}, self._universe, "")

    def load(self, path: str) -> tuple[Package, set[str]]:
        """The package of a BUILD file, and the paths of all the files that were read for it."""
        self._directory, self._package, self._sources = parent(path), Package([], [], []), {path}
        self.budget.left = MAX_STEPS
        try:
            scope = Scope({}, self._universe, path)
            for statement in self._tree.parse(path).statements:
                self._run_in_package(statement, scope)
        except (OpaqueError, UserError) as error:
            self._package.rules.append(Rule("", _OPAQUE, [], [], []))
            self._package.notes.append(f"{error.place}: {error}" if isinstance(error, OpaqueError) else str(error))
        return self._package, self._sources

    def undefined(self, name: str, path: str) -> Any:
        """In a BUILD file, such a name is a native rule; in a .bzl file, one of Bazel's providers or modules."""
        if name in _UNKNOWABLE or (self._tree.has_prelude and name not in self._native):
            return Foreign(name, Trust.BLIND)
        return Foreign(name, Trust.INERT) if path in self._package_of else self._native_name(name)

    def call_other(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if not isinstance(function, Foreign | RuleClass):
            raise OpaqueError("this is not a function")
        if isinstance(function, Foreign):
            if function.kind.startswith("native."):
                return self.call(self._native_name(function.kind.removeprefix("native.")), args, kwargs)
            if function.kind == "selects.with_or" and function.trust is Trust.MACRO:
                return Foreign("select", Trust.INERT, (args[0],))
            if rule_sets.passes_through(function):
                return Foreign(function.kind, Trust.INERT, (function.parts, args, list(kwargs.values())))
        if not self._loading:
            self._declare(function, args, kwargs)
        if isinstance(function, RuleClass) or function.trust is Trust.RULE:
            return None
        return Foreign(function.kind, Trust.BLIND)

    def _native_name(self, name: str) -> Any:
        return self._native.get(name) or Foreign(name, Trust.BLIND if name in _UNKNOWABLE else Trust.RULE)

    def _label(self, package: str, text: str) -> Label:
        label = labels.parse(text, package)
        return label._replace(repo=self._tree.repos[label.repo]) if label.repo in self._tree.repos else label

    def _in_package(self, text: str) -> Label:
        return self._absolute(text) if text.startswith(("//", "@")) else labels.parse(text, self._directory)

    def _run_in_package(self, statement: syntax.Node, scope: Scope) -> None:
        if isinstance(statement, syntax.Load):
            self._bind_load(statement, scope, self._directory)
            return
        rules, self._globs, self._place = self._package.rules, [], f"{scope.path}:{statement.line}"
        first = len(rules)
        self.run([statement], scope)
        # An assignment, or a call such as `srcs.extend(...)`, leaves its globs' results to any statement that follows.
        contained = not isinstance(statement, syntax.Assign) and (len(rules) > first or _is_export(statement))
        end = len(rules) if contained else MAX_STEPS
        self._package.globs.extend(GlobUse(glob, first, end) for glob in self._globs)

    def _declare(self, function: Foreign | RuleClass, args: list[Any], attrs: dict[str, Any]) -> None:
        declaration = Declaration(self._directory, self._in_package, self.budget)
        if isinstance(function, RuleClass):
            rule = declaration.of_rule_class(function, attrs)
        elif function.trust is Trust.RULE:
            rule = declaration.of_known_rule(function.kind, attrs | {"": args} if args else attrs)
            if function.kind == "test_suite" and not attrs.get("tests"):
                rule = rule._replace(flags=rule.flags | records.ALL_TESTS)
        else:
            rule = declaration.of_macro(function, args, attrs)
        self._package.rules.append(rule)
        if declaration.blind_spot:
            self._package.notes.append(f"{self._place}: {declaration.blind_spot} cannot be seen through")

    def _glob(self, include: Any = (), exclude: Any = (), exclude_directories: int = 1, **_: Any) -> list[str]:
        if not all(isinstance(pattern, str) for pattern in (*include, *exclude)):
            raise OpaqueError("only Bazel knows this glob's patterns")
        glob = Glob(list(include), list(exclude), not exclude_directories)
        self._globs.append(glob)
        found = self._tree.expand(self._directory, glob)
        self.budget.spend(100 + len(found))
        return found

    def _exports_files(self, srcs: Any, visibility: Any = None, **_: Any) -> None:
        """Who may use the files depends on the groups in their visibility, so those govern the package."""
        if visibility:
            declaration = Declaration(self._directory, self._in_package, self.budget)
            self._package.rules.append(declaration.of_known_rule("package", {"visibility": visibility}))

    def _bind_load(self, load: syntax.Load, scope: Scope, package: str) -> None:
        module = self._label(package, load.module)
        names = {} if module.repo else self._module(module, f"{scope.path}:{load.line}")
        for symbol in load.symbols:
            if module.repo:
                scope.names[symbol.local] = rule_sets.symbol(module, symbol.original, self._tree.trusted)
            else:
                scope.names[symbol.local] = names.get(symbol.original, Foreign(symbol.original, Trust.BLIND))

    def _module(self, module: Label, place: str) -> dict[str, Any]:
        """The names that a .bzl file of this repository defines."""
        path = child(module.package, module.name)
        if path in self._loading or len(self._loading) > _MAX_LOAD_DEPTH:
            raise UserError(f"{place}: the loads form a cycle, or a chain of more than {_MAX_LOAD_DEPTH} files")
        if path not in self._modules:
            self._package_of[path] = module.package
            outer, self._sources = self._sources, {path}
            self._loading.append(path)
            try:
                self._modules[path] = self._run_module(path, module.package), self._sources
            except (OpaqueError, UserError) as error:
                self._modules[path] = error, self._sources
            self._loading.pop()
            self._sources = outer
        outcome, sources = self._modules[path]
        self._sources |= sources
        if isinstance(outcome, Exception):
            raise outcome.with_traceback(None)
        return outcome

    def _run_module(self, path: str, package: str) -> dict[str, Any]:
        scope = Scope({}, self._bzl, path)
        for statement in self._tree.parse(path).statements:
            if isinstance(statement, syntax.Load):
                self._bind_load(statement, scope, package)
                continue
            try:
                self.run([statement], scope)
            except OpaqueError:
                # One definition that cannot be followed need not spoil the others.
                if not isinstance(statement, syntax.Assign) or not statement.key or self.budget.left < 0:
                    raise
                scope.names[statement.key] = Foreign(statement.key, Trust.BLIND)
        return scope.names


def _is_export(statement: syntax.Node) -> bool:
    return isinstance(statement, syntax.Call) and statement.kind == "exports_files"
