"""Brings rules written for older versions of rules_go up to date. Only `fix` does what may break their users."""

from collections.abc import Callable

from kubewright.buildfiles.go import names
from kubewright.buildfiles.go.kinds import grpc_compilers
from kubewright.buildfiles.go.settings import GoSettings
from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.project import Project
from kubewright.buildfiles.model.remarks import WARNING
from kubewright.buildfiles.model.rule import Rule
from kubewright.starlark.literals import lift
from kubewright.starlark.syntax import Choice, List, Load, Node

_COMPILED_KINDS = frozenset(("go_library", "go_binary", "go_test", "go_proto_library", "go_grpc_library"))
_OLD_PROTO_RULES = "@io_bazel_rules_go//proto:go_proto_library.bzl"
_OLD_NAMES = frozenset(("cgo_default_library", "cgo_codegen", "go_default_xtest", "go_default_library_protos"))


def migrate(build: BuildFile, directory: Directory, project: Project, *, fixing: bool, default_protos: bool) -> None:
    present = set()
    for rule in build.rules:
        present.add(rule.name)
        if rule.kind in _COMPILED_KINDS:
            _update_attributes(rule, project, fixing)
    for load in build.loads[:]:
        if load.module == "@io_bazel_rules_go//go:def.bzl" and any(
            symbol.local == "gazelle" for symbol in load.symbols
        ):
            load.symbols = [symbol for symbol in load.symbols if symbol.local != "gazelle"]
        present.add(load.module)
    if _OLD_PROTO_RULES in present or not present.isdisjoint(_OLD_NAMES):
        steps = [
            _cgo_library(build),
            _cgo_genrule(build),
            _xtest(build),
            _old_protos(build) if default_protos else None,
        ]
        for statement, what, change in filter(None, steps):
            if fixing:
                change()
            else:
                message = f"{what} is obsolete; run `kubewright build-files fix`"
                directory.report(build.path, statement.line, message, WARNING)
        present = {rule.name for rule in build.rules}
    _follow_naming_convention(build, directory, present)


_Step = tuple[Rule | Load, str, Callable[[], None]] | None


def _update_attributes(rule: Rule, project: Project, fixing: bool) -> None:
    attrs = rule.attrs
    if "library" in attrs and "embed" not in attrs and not rule.keeps("library"):
        rule.set("embed", List([lift(attrs["library"])]))
        rule.remove("library")
    if rule.kind == "go_grpc_library" and "compilers" not in attrs and not rule.kept:
        rule.rename_kind("go_proto_library")
        rule.set("compilers", grpc_compilers(project))
    if fixing and "automanaged" in rule.strings("tags") and not rule.keeps("tags") and not rule.kept:
        _drop_item(rule, "tags", "automanaged")
    sources = attrs.get("srcs")
    if type(sources) is not list and isinstance(sources, Node | Choice) and not rule.keeps("srcs") and not rule.kept:
        from kubewright.buildfiles.model import selects

        try:
            rule.set("srcs", selects.flatten(lift(sources)))
        except selects.ShapeError:
            return


def _drop_item(rule: Rule, key: str, text: str) -> None:
    value = lift(rule.attrs[key])
    assert isinstance(value, List)
    value.items = [item for item in value.items if getattr(item, "value", None) != text]
    if value.items:
        rule.set(key, value)
    else:
        rule.remove(key)


def _find(build: BuildFile, kind: str, name: str) -> Rule | None:
    return next((rule for rule in build.rules if rule.kind == kind and rule.name == name), None)


def _cgo_library(build: BuildFile) -> _Step:
    return _fold_into_library(build, _find(build, "cgo_library", "cgo_default_library"))


def _cgo_genrule(build: BuildFile) -> _Step:
    return _fold_into_library(build, _find(build, "cgo_genrule", "cgo_codegen"))


def _fold_into_library(build: BuildFile, old: Rule | None) -> _Step:
    library = _find(build, "go_library", names.DEFAULT_LIBRARY)
    if not old or old.kept or (library and library.kept):
        return None

    def change() -> None:
        if not library:
            old.rename_kind("go_library")
            old.set("name", names.DEFAULT_LIBRARY)
            old.set("cgo", True)
        elif _absorb(build, library, old):
            library.remove("embed")
            library.set("cgo", True)

    return old, old.kind, change


def _xtest(build: BuildFile) -> _Step:
    old, test = _find(build, "go_test", "go_default_xtest"), _find(build, "go_test", names.DEFAULT_TEST)
    if not old or old.kept or (test and test.kept):
        return None

    def change() -> None:
        if test:
            _absorb(build, test, old)
        else:
            old.set("name", names.DEFAULT_TEST)

    return old, "a separate go_default_xtest", change


def _old_protos(build: BuildFile) -> _Step:
    loads = [load for load in build.loads if load.module == _OLD_PROTO_RULES]
    doomed: list[Rule | Load] = [*loads, *filter(None, [_find(build, "filegroup", "go_default_library_protos")])]
    doomed += [rule for rule in build.rules if loads and rule.kind == "go_proto_library"]

    def change() -> None:
        for statement in doomed:
            build.delete(statement)

    return (doomed[0], "this way of building protos", change) if doomed else None


def _absorb(build: BuildFile, rule: Rule, other: Rule) -> bool:
    """Give a rule everything that another has, and delete the other. False if their attributes cannot be united."""
    from kubewright.buildfiles.model import selects

    united = {key: value for key, value in other.attrs.items() if key not in rule.attrs}
    for key in other.attrs.keys() & rule.attrs.keys():
        value = lift(rule.attrs[key])
        if value.FIELDS and not rule.keeps(key):
            try:
                united[key] = selects.unite(value, lift(other.attrs[key])) or value
            except selects.ShapeError:
                return False
    for key, item in united.items():
        rule.set(key, item)
    assert rule.node and other.node
    rule.node.before += other.node.before
    rule.node.suffix += other.node.suffix
    rule.node.after += other.node.after
    build.delete(other)
    return True


def _follow_naming_convention(build: BuildFile, directory: Directory, present: set[str]) -> None:
    """Rename the library and its test when they have the names of the other convention."""
    settings: GoSettings = directory.scope.settings["go"]
    other = "import" if settings.naming == names.DEFAULT_LIBRARY else names.DEFAULT_LIBRARY
    if (settings.naming in present and names.DEFAULT_TEST in present) or (other != "import" and other not in present):
        return
    import_path = settings.import_path(directory.path)
    package = "main" if "go_binary" in directory.kinds else ""
    old_library, new_library = (names.library_name(naming, import_path, package) for naming in (other, settings.naming))
    old_test, new_test = (names.test_name(naming, import_path) for naming in (other, settings.naming))
    if not import_path or (old_library not in present and old_test not in present):
        return
    test = _find(build, "go_test", old_test)
    if test and f":{old_library}" in test.strings("embed") and new_test not in present:
        test.set("name", new_test)
    library = _find(build, "go_library", old_library)
    if library and library.string("importpath") == import_path and new_library not in present:
        library.set("name", new_library)
        for rule in build.rules:
            if rule.kind in ("go_binary", "go_test") and f":{old_library}" in (embeds := rule.strings("embed")):
                rule.set("embed", [f":{new_library}" if embed == f":{old_library}" else embed for embed in embeds])
