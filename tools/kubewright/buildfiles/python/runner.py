"""Makes a py_test run its tests. rules_python only executes the file, which passes if it just defines some."""

from kubewright.buildfiles.model.directory import Directory
from kubewright.buildfiles.model.remarks import WARNING
from kubewright.buildfiles.model.rule import Rule
from kubewright.buildfiles.python.names import TEST_MAIN
from kubewright.buildfiles.python.package import Package
from kubewright.starlark.literals import lift
from kubewright.starlark.syntax import List, String

_FILE_ARGUMENT = "$(rootpath :"


def settle_runner(test: Rule, existing: Rule | None, package: Package, directory: Directory, *, pytest: bool) -> None:
    """Hand a test that has no main block to pytest or, without `pytest`, warn of it."""
    lost_main = existing and existing.string("main") == TEST_MAIN and TEST_MAIN not in directory.generated_files()
    if existing and lost_main and not existing.guarded:
        existing.remove("main")
    if _is_macro(existing, directory) or (existing and (existing.kept or "main" in existing.attrs)):
        return
    sources = test.strings("srcs")
    idle = [name for name in sources if not package.files[name].has_main]
    if existing and "main_module" in existing.attrs:
        if pytest and existing.string("main_module") == "pytest":
            _run_pytest(test, existing, directory)
    elif pytest and (idle or len(sources) > 1):
        _run_pytest(test, existing, directory)
    elif idle:
        advice = "set `pytest = true` under [python] in kubewright.toml"
        directory.report(directory.join(idle[0]), 0, f"with no main block, its py_test runs no test; {advice}", WARNING)


def _is_macro(existing: Rule | None, directory: Directory) -> bool:
    """Whether py_test is somebody else's than rules_python's, and so has its own way to run tests."""
    if "py_test" in directory.scope.mapped or (existing and existing.kind != "py_test"):
        return True
    loads = directory.build.loads if directory.build else []
    modules = [load.module for load in loads if any(symbol.local == "py_test" for symbol in load.symbols)]
    return not all(module.endswith(("//python:defs.bzl", "//python:py_test.bzl")) for module in modules)


def _run_pytest(test: Rule, existing: Rule | None, directory: Directory) -> None:
    """pytest fails when it collects nothing. Arguments that people added stay."""
    sources = test.strings("srcs")
    arguments = [f"{_FILE_ARGUMENT}{name})" for name in sources]
    test.set("main_module", "pytest")
    test.set("args", arguments)
    test.imports.imports.append(("pytest", "pytest", 0, directory.join(sources[0]), 0))
    if existing and "args" in existing.attrs and not existing.keeps("args"):
        listed, present = lift(existing.attrs["args"]), existing.strings("args")
        known = {f"{_FILE_ARGUMENT}{name})" for name in existing.strings("srcs")}
        gone = known.difference(arguments).intersection(present)
        added = [String(argument) for argument in arguments if argument not in present]
        if isinstance(listed, List) and (gone or added):
            listed.items = [item for item in listed.items if not (isinstance(item, String) and item.value in gone)]
            listed.items += added
            existing.set("args", listed)
