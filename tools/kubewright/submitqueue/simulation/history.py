"""Turns a repository's history into a workload: which test groups each merged change would have affected."""

import os
from bisect import bisect
from collections.abc import Iterable
from typing import NamedTuple

from kubewright.index.affected import affected
from kubewright.index.targets import target_graph
from kubewright.index.tree import Index
from kubewright.repo.errors import UserError
from kubewright.repo.workspace import BAZEL_ROOT_FILES, Workspace


class Replay(NamedTuple):
    groups: tuple[str, ...]
    footprints: tuple[frozenset[str], ...]
    per_hour: float
    """How fast the changes really landed."""
    from_graph: bool
    """False if only the changed directories count, and not what depends on them."""


def replay(workspace: Workspace, commits: int, groups: int) -> Replay:
    """The last first-parent commits of HEAD. Neighbouring directories form groups of equal size."""
    git = workspace.git
    log = git.run("rev-list", "--first-parent", "--timestamp", "--parents", f"-{commits}", git.commit("HEAD"))
    steps = [words[:3] for line in reversed(log.split("\n")) if len(words := line.split()) > 2]
    if not steps:
        raise UserError("there is no history to replay here; run `git fetch --unshallow` if the clone is shallow")
    index = Index(workspace)
    from_graph = any(os.path.isfile(workspace.path(name)) for name in BAZEL_ROOT_FILES)
    graph = target_graph(index) if from_graph else None
    known = graph.packages if graph else map(os.path.dirname, git.paths("ls-files", "-z"))
    directories = sorted({"", *known})
    starts = sorted({directories[number * len(directories) // groups] for number in range(groups)})

    def reached(paths: list[str]) -> Iterable[str]:
        if not from_graph:
            return map(os.path.dirname, paths)
        # Today's graph cannot place a file that has since gone, and would take it to affect everything.
        answer = affected(index, [path for path in paths if os.path.lexists(workspace.path(path))], graph)
        return starts if answer.everything else (label[2:].partition(":")[0] for label in answer.labels)

    footprints = tuple(
        frozenset(f"/{starts[bisect(starts, directory) - 1]}" for directory in reached(git.changed_between(old, new)))
        for _, new, old in steps
    )
    index.save()
    if not any(footprints):
        raise UserError(f"none of the last {len(steps)} commits affects a target; replay more of them")
    hours = (int(steps[-1][0]) - int(steps[0][0])) / 3600
    return Replay(
        tuple(f"/{start}" for start in starts), footprints, len(steps) / hours if hours > 0 else 0, from_graph
    )
