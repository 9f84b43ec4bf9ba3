"""`scheduler plan`: where the pending pods in some files would go."""

import sys
from collections.abc import Mapping, Sequence

from kubekit.api.meta import Namespace
from kubekit.api.node import Node
from kubekit.api.pod import Pod
from kubekit.api.priority import PriorityClass
from kubekit.cli.documents import objects, read_manifests
from kubekit.cli.errors import InputError
from kubekit.rules.priority import class_named
from scheduler.core.cluster import Cluster
from scheduler.core.demands import demands_of
from scheduler.core.placer import Placer, Unschedulable, turn
from scheduler.core.profiles import Profile


def plan_files(paths: Sequence[str], profiles: Mapping[str, Profile]) -> dict[str, str | None]:
    """Each pending pod's node, in the order of placing. A pod that names none of the profiles gets the first."""
    documents = read_manifests(paths)
    nodes, pods = objects(documents, Node), objects(documents, Pod)
    if not nodes and not pods:
        raise InputError(f"{', '.join(paths)}: holds no Node and no Pod")
    cluster = Cluster()
    for name, namespace in objects(documents, Namespace).items():
        cluster.set_namespace(name, namespace.metadata.labels)
    for node in nodes.values():
        cluster.set_node(node)
    pending = []
    for pod in pods.values():
        if pod.spec.node_name and not pod.finished:
            cluster.place(pod, pod.spec.node_name, demands_of(pod))
        elif not pod.finished and not pod.terminating:
            pending.append(pod)
    classes = objects(documents, PriorityClass)
    pending.sort(key=lambda pod: turn(pod, _priority(pod, classes)))

    placer, fallback = Placer(cluster), next(iter(profiles.values()))
    outcomes: dict[str, str | Unschedulable] = {}
    waiting = pending
    while waiting:
        for pod in waiting:
            demands = demands_of(pod)
            outcome = outcomes[pod.key] = placer.choose(pod, demands, profiles.get(pod.spec.scheduler_name, fallback))
            if isinstance(outcome, str):
                cluster.place(pod, outcome, demands)
        # A pod that needs company may fit now that later pods are placed.
        left = [pod for pod in waiting if isinstance(outcomes[pod.key], Unschedulable)]
        waiting = [pod for pod in left if pod.spec.affinity.pod_affinity.required] if len(left) < len(waiting) else []
    for key, outcome in outcomes.items():
        if isinstance(outcome, Unschedulable):
            print(f"{key}: {outcome.reason}", file=sys.stderr)
    return {key: outcome if isinstance(outcome, str) else None for key, outcome in outcomes.items()}


def _priority(pod: Pod, classes: Mapping[str, PriorityClass]) -> int:
    if pod.spec.priority is not None:
        return pod.spec.priority
    if (found := class_named(pod.spec.priority_class_name, classes)) is None:
        raise InputError(f'Pod {pod.key}: the input holds no PriorityClass "{pod.spec.priority_class_name}"; add it')
    return found.value
