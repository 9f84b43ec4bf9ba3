"""Runs each test in a work tree of ours, under a supervisor that outlives the queue's own process.

A supervisor holds locks on its work tree and on its run's directory. So any process can tell what is still running,
and no process id is ever stored.
"""

import fcntl
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from itertools import count
from typing import Any, TextIO

import msgspec

from kubewright.forge.worktree import check_out
from kubewright.repo.git import Git
from kubewright.submitqueue.runner import Abilities, Outcome, Request
from kubewright.submitqueue.runners.command import end_strays
from kubewright.submitqueue.runners.supervisor import CANCEL, ORDER, OUTCOME

_KEPT_SECONDS = 14 * 24 * 3600
# Isolated, so that nothing in a candidate or in its environment is imported.
_SUPERVISOR = (
    "import sys; sys.path[:] = sys.argv[2:]; from kubewright.submitqueue.runners import supervisor; "
    "supervisor.main(sys.argv[1])"
)
# These would point a test's git commands at the user's repository.
_GIT_LOCATIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")


class ProcessRunner:
    """`order` says what the supervisor is to do. Logs go below `state`, and work trees below `scratch`."""

    def __init__(
        self,
        git: Git,
        abilities: Abilities,
        order: Mapping[str, Any],
        state: str,
        scratch: str,
        environment: Mapping[str, str] | None,
    ) -> None:
        self.abilities = abilities
        self._git, self._order = git, order
        self._runs, self._scratch = os.path.join(os.path.abspath(state), "runs"), os.path.abspath(scratch)
        given = os.environ if environment is None else environment
        self._environment = {name: value for name, value in given.items() if name not in _GIT_LOCATIONS}
        self._children: list[subprocess.Popen[bytes]] = []

    def start(self, request: Request) -> str:
        directory = os.path.join(self._runs, request.id)
        os.makedirs(directory, exist_ok=True)
        self._prune()
        alive = _try_lock(os.path.join(directory, "alive"))
        if not alive:
            return request.id
        with alive:
            if not os.path.exists(os.path.join(directory, OUTCOME)):
                self._launch(request, directory, alive)
        return request.id

    def poll(self, handle: str) -> Outcome | None:
        self._children = [child for child in self._children if child.poll() is None]
        directory = os.path.join(self._runs, os.path.basename(handle))
        try:
            if not (alive := _try_lock(os.path.join(directory, "alive"))):
                return None
            with alive, open(os.path.join(directory, OUTCOME), encoding="ascii") as file:
                return msgspec.convert(json.load(file), Outcome)
        except FileNotFoundError:
            end_strays(handle)
            return Outcome(False, summary="it ended without a result", log=os.path.join(directory, "log"), lost=True)

    def cancel(self, handle: str) -> None:
        """Waits until the run has ended, so that the next one gets its warm work tree."""
        directory = os.path.join(self._runs, os.path.basename(handle))
        if os.path.isdir(directory):
            with open(os.path.join(directory, CANCEL), "w"), open(os.path.join(directory, "alive"), "a") as alive:
                fcntl.flock(alive, fcntl.LOCK_EX)

    def work_trees(self) -> list[str]:
        """Those that runs have used."""
        names = os.listdir(self._scratch) if os.path.isdir(self._scratch) else []
        return [os.path.join(self._scratch, name) for name in sorted(names) if name.isdigit()]

    def _launch(self, request: Request, directory: str, alive: TextIO) -> None:
        os.makedirs(self._scratch, exist_ok=True)
        trees = (os.path.join(self._scratch, str(number)) for number in count(1))
        tree, claim = next((tree, claim) for tree in trees if (claim := _try_lock(f"{tree}.lock")))
        with claim, open(os.path.join(directory, "log"), "ab") as log:
            check_out(self._git, request.commit, tree)
            order = {**self._order, "tree": tree, "request": msgspec.to_builtins(request)}
            with open(os.path.join(directory, ORDER), "w", encoding="ascii") as file:
                json.dump(order, file)
            command = [sys.executable, "-I", "-S", "-c", _SUPERVISOR, directory, *map(os.path.abspath, sys.path)]
            child = subprocess.Popen(
                command,
                cwd=directory,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=(alive.fileno(), claim.fileno()),
                start_new_session=True,
            )
        self._children.append(child)

    def _prune(self) -> None:
        oldest = time.time() - _KEPT_SECONDS
        for entry in list(os.scandir(self._runs)):
            if entry.stat().st_mtime < oldest:
                shutil.rmtree(entry.path, ignore_errors=True)


def _try_lock(path: str) -> TextIO | None:
    """The file, locked until every copy of its descriptor is closed; None if another holds it."""
    file = open(path, "a")  # noqa: SIM115
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        file.close()
        return None
    return file
