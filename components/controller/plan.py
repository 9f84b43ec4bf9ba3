"""`controller plan`: what the controller would do next about the objects in some files."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

from controller.core.daemonpods import node_of
from controller.core.daemonset import plan_daemon_set
from controller.core.pods import Deletion
from controller.core.replicas import is_active, plan_replicas
from controller.core.revisions import hash_of, relabelled, review_history, template_hash
from controller.core.workloads import ControllerRevision, DaemonSet, ReplicaSet, ReplicationController, Workload
from kubekit.api.meta import Json
from kubekit.api.node import Node
from kubekit.api.pod import Pod
from kubekit.cli.documents import objects, read_manifests
from kubekit.cli.errors import InputError
from kubekit.rules.ownership import claim, controller_of

MOST_REPLICAS = 150_000
"""Kubernetes supports no more pods than this in a cluster."""


def plan_files(paths: Sequence[str]) -> dict[str, list[Json]]:
    """The pods to create, delete, adopt and release, for every workload in the files."""
    documents = read_manifests(paths)
    owners: list[Workload] = [
        *objects(documents, DaemonSet).values(),
        *objects(documents, ReplicaSet).values(),
        *objects(documents, ReplicationController).values(),
    ]
    if not owners:
        raise InputError(f"{', '.join(paths)}: holds no DaemonSet, ReplicaSet or ReplicationController")
    nodes = list(objects(documents, Node).values())
    revisions = list(objects(documents, ControllerRevision).values())
    unclaimed: dict[tuple[str, str | None], dict[str, Pod]] = defaultdict(dict)
    for key, pod in objects(documents, Pod).items():
        unclaimed[_home(pod)][key] = pod

    result: dict[str, list[Json]] = {"create": [], "delete": [], "adopt": [], "release": []}
    for owner in owners:
        pods = (
            pod for name in (owner.metadata.name, None) for pod in unclaimed[owner.metadata.namespace, name].values()
        )
        candidates = [pod for pod in pods if isinstance(owner, DaemonSet) or is_active(pod)]
        claimed = claim(owner, owner.selector, candidates)
        for pod in claimed.owned:
            del unclaimed[_home(pod)][pod.key]
        create, delete = _decide(owner, claimed.owned, nodes, revisions)
        named = {"owner": f"{owner.kind}/{owner.key}"}
        result["create"] += [named | {"node": node} for node in create]
        result["delete"] += [named | {"pod": d.pod.key, "node": node_of(d.pod), "reason": d.reason} for d in delete]
        result["adopt"] += [named | {"pod": pod.key} for pod in claimed.adopt]
        result["release"] += [named | {"pod": pod.key} for pod in claimed.release]
    return result


def _home(pod: Pod) -> tuple[str, str | None]:
    """By its controller's name, since a manifest may give no uid."""
    reference = controller_of(pod)
    return pod.metadata.namespace, reference.name if reference else None


def _decide(
    owner: Workload, pods: list[Pod], nodes: list[Node], revisions: list[ControllerRevision]
) -> tuple[Sequence[str | None], list[Deletion]]:
    now = datetime.now(UTC)
    if not isinstance(owner, DaemonSet):
        if owner.spec.replicas > MOST_REPLICAS:
            raise InputError(f"{owner.kind} {owner.key}: more than {MOST_REPLICAS:,} replicas")
        replicas = plan_replicas(owner, pods, now)
        return [None] * replicas.create, replicas.delete
    if not nodes:
        print(f"DaemonSet {owner.key}: the input holds no Node, so no pod has anywhere to go", file=sys.stderr)
    digest = None
    if own := claim(owner, owner.selector, revisions).owned:
        history = review_history(owner, own, pods)
        digest = hash_of(history.current) if history.current else template_hash(owner)
        pods = relabelled(pods, history)
    elif any(map(hash_of, pods)):
        print(f"DaemonSet {owner.key}: add its ControllerRevisions to plan a rollout too", file=sys.stderr)
    plan = plan_daemon_set(owner, nodes, pods, digest, now)
    return plan.create, plan.delete
