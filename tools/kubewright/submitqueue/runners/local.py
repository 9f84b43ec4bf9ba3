"""Sets up testing on this machine from the settings."""

import contextlib
import os
from collections.abc import Mapping

from kubewright.bazel.client import Bazel, find_command
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git
from kubewright.repo.settings.bazel import BazelSettings
from kubewright.repo.settings.queue import QueueSettings
from kubewright.submitqueue.runner import Abilities, Affected
from kubewright.submitqueue.runners import bazel, command
from kubewright.submitqueue.runners.processes import ProcessRunner
from kubewright.submitqueue.runners.storage import DISK_CACHE, Storage


class LocalTests:
    """The `runner` and `affected` for an engine: the command `settings.test` if there is one, or else Bazel.

    Logs go below `state`, which is the engine's directory. Work trees and the disk cache go below `scratch`, which
    belongs to this queue alone and may be deleted between runs. Tests see `environment`, or by default our own.
    """

    def __init__(
        self,
        git: Git,
        settings: QueueSettings,
        bazel_settings: BazelSettings,
        state: str,
        scratch: str,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        self._bazel_settings, self._environment = bazel_settings, environment
        self.affected: Affected | None = None
        scratch = os.path.abspath(scratch)
        options: dict[str, object]
        if settings.test:
            abilities = Abilities(f"sh: {settings.test}", reruns=command.TARGETS_VARIABLE in settings.test)
            module, options = command.__name__, {"command": settings.test, "junit": settings.junit}
        else:
            from kubewright.submitqueue.runners.graph import PackageGraph

            # A wrapper that is kept in the repository can only be looked for in a candidate.
            if not any("/" in word for word in bazel_settings.command[:1]):
                find_command(scratch, bazel_settings, environment)
            abilities = Abilities(f"bazel: {bazel_settings}", reruns=True, selective=True)
            module, options = bazel.__name__, {"settings": bazel_settings, **_cache_flags(settings, scratch)}
            self.affected = PackageGraph(git, scratch).affected
        order = {"module": module, "options": options}
        self._storage = Storage(git, state, scratch, settings.disk_cache_gigabytes * 1e9, self._stop_server)
        self.runner = ProcessRunner(git, abilities, order, self._storage, environment)

    def shut_down(self) -> None:
        """Stop the Bazel servers that runs have left. Call it only when nothing is running."""
        if self.affected:
            for tree in self._storage.work_trees():
                self._stop_server(tree)

    def _stop_server(self, tree: str) -> None:
        with contextlib.suppress(UserError):
            Bazel(tree, self._bazel_settings, self._environment).shutdown()


def _cache_flags(settings: QueueSettings, scratch: str) -> dict[str, list[str]]:
    remote = {"remote_cache": settings.remote_cache, "remote_executor": settings.remote_executor}
    return {
        "flags": [f"--{flag}={value}" for flag, value in remote.items() if value],
        "disk_cache": [f"--disk_cache={scratch}/{DISK_CACHE}"] if settings.disk_cache else [],
    }
