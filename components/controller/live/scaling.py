"""Creates and deletes a workload's pods."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

from controller.core.pods import Deletion
from controller.core.workloads import Workload
from controller.live.dependents import Dependents, together
from kubekit.api.meta import Json
from kubekit.api.pod import Pod
from kubekit.live.connection import ApiError
from kubekit.live.events import Recorder

BURST = 500
"""The most pods created, or deleted, before the workload is looked at again."""
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Failure:
    reason: str
    error: ApiError


async def scale(
    owner: Workload, create: Iterable[Json], delete: Sequence[Deletion], pods: Dependents[Pod], events: Recorder
) -> Failure | None:
    """Carry out a plan. A failure to create does not hold back the deletions, which may be what frees a quota."""
    failure = None
    for reason, step in (
        ("FailedCreate", _slow_start(owner, create, pods, events)),
        ("FailedDelete", _delete(owner, delete[:BURST], pods, events)),
    ):
        try:
            await step
        except ApiError as error:
            events.warn(owner, reason, str(error))
            failure = failure or Failure(reason, error)
    return failure


async def _slow_start(owner: Workload, manifests: Iterable[Json], pods: Dependents[Pod], events: Recorder) -> None:
    """Batches of 1, 2, 4 and so on, up to the first that fails: pods from one template tend to be refused alike."""
    remaining, size, created = islice(manifests, BURST), 1, 0
    while batch := list(islice(remaining, size)):
        await together(pods.create(owner, manifest) for manifest in batch)
        size, created = size * 2, created + len(batch)
    if created:
        _report(owner, "SuccessfulCreate", f"Created {created} pod(s)", events)


async def _delete(owner: Workload, deletions: Sequence[Deletion], pods: Dependents[Pod], events: Recorder) -> None:
    if deletions:
        await together(pods.delete(owner, deletion.pod) for deletion in deletions)
        first, others = deletions[0], f", and {len(deletions) - 1} more" if len(deletions) > 1 else ""
        _report(owner, "SuccessfulDelete", f"Deleted {first.pod.metadata.name}, as {first.reason}{others}", events)


def _report(owner: Workload, reason: str, message: str, events: Recorder) -> None:
    _log.info("%s %s: %s", owner.kind, owner.key, message)
    events.note(owner, reason, message)
