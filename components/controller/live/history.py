"""Keeps a DaemonSet's ControllerRevisions."""

from controller.core.revisions import (
    HASH_LABEL,
    hash_of,
    holds_template,
    new_revision,
    relabelled,
    review_history,
    template_hash,
)
from controller.core.workloads import ControllerRevision, DaemonSet
from controller.live.dependents import Dependents, together
from kubekit.api.pod import Pod
from kubekit.live.client import Client
from kubekit.live.connection import ApiError


async def record_history(
    client: Client, owner: DaemonSet, own: list[Pod], pods: Dependents[Pod], revisions: Dependents[ControllerRevision]
) -> tuple[str, list[Pod]]:
    """Make today's template the newest revision and tidy the rest. Returns its hash, and the pods as they now are."""
    history = review_history(owner, await revisions.claim(owner), own)
    if history.current is None:
        digest = template_hash(owner)
        await _snapshot(client, owner, history.number, revisions)
    else:
        digest = hash_of(history.current)
        if history.current.revision != history.number:
            await revisions.patch(owner, history.current, {"revision": history.number})
    # The pods move first: if we stopped in between, pods without a revision would be taken for out of date.
    await together(pods.patch(owner, pod, {"metadata": {"labels": {HASH_LABEL: digest}}}) for pod in history.relabel)
    await together(revisions.delete(owner, revision) for revision in history.duplicates + history.expired)
    return digest, relabelled(own, history)


async def _snapshot(client: Client, owner: DaemonSet, number: int, revisions: Dependents[ControllerRevision]) -> None:
    manifest = new_revision(owner, number)
    try:
        await revisions.create(owner, manifest)
    except ApiError as error:
        if error.code != 409:
            raise
        # The name may be held by a deleted DaemonSet's revision, which the garbage collector has yet to take.
        namesake = await client.get(ControllerRevision, f"{owner.metadata.namespace}/{manifest['metadata']['name']}")
        if namesake and not holds_template(namesake, owner):
            collisions = (owner.status.collision_count or 0) + 1
            await client.patch(owner, {"status": {"collisionCount": collisions}}, "status")
            raise
