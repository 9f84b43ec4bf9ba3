"""Runs each test in a work tree of ours, under a supervisor that outlives the queue's own process.

A supervisor holds locks on its work tree and on its run's directory. So any process can tell what is still running,
and no process id is ever stored.
"""

import fcntl
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from itertools import count
from typing import Any, TextIO

import msgspec

from kubewright.forge.gitdir import GIT_LOCATIONS
from kubewright.forge.submodules import Project
from kubewright.forge.worktree import check_out
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git
from kubewright.submitqueue.runner import Abilities, Outcome, Request
from kubewright.submitqueue.runners.command import end_strays
from kubewright.submitqueue.runners.storage import SUBMODULES, Storage, try_lock
from kubewright.submitqueue.runners.supervisor import ALIVE, CANCEL, LOG, ORDER, OUTCOME, leave_outcome

_MAX_SUMMARY = 400
# Isolated, so that nothing in a candidate or in its environment is imported. Collecting garbage and tidying up at the
# end would add a fifth to its cost.
_SUPERVISOR = (
    "import gc, os, sys; gc.disable(); sys.path[:] = sys.argv[2:]; "
    "from kubewright.submitqueue.runners import supervisor; supervisor.main(sys.argv[1]); os._exit(0)"
)


class ProcessRunner:
    """`order` says what the supervisor is to do."""

    def __init__(
        self,
        git: Git,
        abilities: Abilities,
        order: Mapping[str, Any],
        storage: Storage,
        environment: Mapping[str, str] | None,
    ) -> None:
        self.abilities = abilities
        self._git, self._order, self._storage = git, order, storage
        given = os.environ if environment is None else environment
        self._environment = {name: value for name, value in given.items() if name not in GIT_LOCATIONS}
        self._children: list[subprocess.Popen[bytes]] = []

    def start(self, request: Request) -> str:
        directory = self._storage.run_directory(request.id)
        os.makedirs(directory, exist_ok=True)
        alive = try_lock(os.path.join(directory, ALIVE))
        if not alive:
            return request.id
        with alive:
            self._storage.trim()
            if not os.path.exists(os.path.join(directory, OUTCOME)):
                self._launch(request, directory, alive)
        return request.id

    def poll(self, handle: str) -> Outcome | None:
        self._children = [child for child in self._children if child.poll() is None]
        directory = self._storage.run_directory(handle)
        try:
            if not (alive := try_lock(os.path.join(directory, ALIVE))):
                return None
            with alive, open(os.path.join(directory, OUTCOME), encoding="ascii") as file:
                return msgspec.convert(json.load(file), Outcome)
        except FileNotFoundError:
            end_strays(handle)
            return Outcome(False, summary="it ended without a result", log=os.path.join(directory, LOG), lost=True)

    def cancel(self, handle: str) -> None:
        """Waits until the run has ended, so that the next one gets its warm work tree."""
        directory = self._storage.run_directory(handle)
        if os.path.isdir(directory):
            with open(os.path.join(directory, CANCEL), "w"), open(os.path.join(directory, ALIVE), "a") as alive:
                fcntl.flock(alive, fcntl.LOCK_EX)

    def _launch(self, request: Request, directory: str, alive: TextIO) -> None:
        scratch = self._storage.scratch
        os.makedirs(scratch, exist_ok=True)
        trees = (os.path.join(scratch, str(number)) for number in count(1))
        tree, claim = next((tree, claim) for tree in trees if (claim := try_lock(f"{tree}.lock")))
        with claim, open(os.path.join(directory, LOG), "ab") as log:
            try:
                check_out(Project.top(self._git, request.base, os.path.join(scratch, SUBMODULES)), request.commit, tree)
            except UserError as error:
                # As a failed run, it is traced to the change that causes it, or to the base.
                log.write(os.fsencode(f"kubewright: {error}\n"))
                leave_outcome(
                    directory, Outcome(False, summary=" ".join(str(error).split())[:_MAX_SUMMARY], log=log.name)
                )
                return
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
