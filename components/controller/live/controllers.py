"""Starts the controllers, over one cache of pods."""

from collections.abc import Collection

from controller.core.workloads import ReplicaSet, ReplicationController
from controller.live.daemonsets import DaemonSetController
from controller.live.dependents import Dependents
from controller.live.replicas import ReplicaController
from kubekit.api.pod import Pod
from kubekit.live.service import Runtime


async def start_controllers(runtime: Runtime, names: Collection[str]) -> None:
    """`names` are kinds in lower case."""
    pods = Dependents(runtime, Pod)
    if "daemonset" in names:
        runtime.spawn(DaemonSetController(runtime, pods).run())
    for kind in (ReplicaSet, ReplicationController):
        if kind.kind.lower() in names:
            runtime.spawn(ReplicaController(runtime, kind, pods).run())
