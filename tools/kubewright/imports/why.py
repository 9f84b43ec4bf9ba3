"""Finds the shortest chain of imports from one package to another."""

from __future__ import annotations

import os

from kubewright.imports.graph import Chain, Graph, Import, chain_to
from kubewright.repo import paths
from kubewright.repo.errors import UserError


def why(graph: Graph, importer: str, imported: str, *, tests: bool) -> Chain:
    """Empty if there is none. Each is a directory, a file, an import path or a dotted name; `/...` adds all below."""
    top, below = _place(graph, importer)
    if top is None:
        raise UserError(f"{importer}: there is no such package here; give a directory, an import path or a dotted name")
    if graph.is_python(top):
        nodes = [top]
    else:
        directories = graph.index.walk(top) if below else [top]
        nodes = [node for directory in directories for node in graph.nodes(directory)] or [top]
    goal, under_goal = _place(graph, imported)
    name = imported.removesuffix("/...")

    def is_goal(step: Import) -> bool:
        target = graph.target(step)
        if goal is None or target is None:
            return paths.within(step.name, name) if under_goal else f"{step.name}.".startswith(f"{name}.")
        return paths.within(target, goal) if under_goal else goal in (target, graph.directory_of(target))

    starts = [places[0] for node in reversed(nodes) for places in graph.imports(node, tests=tests).values()]
    reached = graph.reach(starts)
    return next((chain_to(found, reached) for found, (step, _) in reached.items() if is_goal(step)), [])


def _place(graph: Graph, argument: str) -> tuple[str | None, bool]:
    """The directory or Python file that an argument names, and whether it takes in what is below."""
    name = argument.removesuffix("/...")
    below = name != argument
    if os.path.exists(name):
        path = graph.index.workspace.relative(os.path.realpath(name))
        return (path if os.path.isdir(name) or path.endswith(".py") else paths.parent(path)), below
    if "/" not in name and (module := graph.python.module(name, "")):
        return module.removesuffix("/__init__.py"), below
    directories = [graph.go_directory(name), *graph.go_places(name)]
    return next((each for each in directories if each is not None and graph.index.stamp(each)), None), below
