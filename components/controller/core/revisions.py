"""A DaemonSet's history: one ControllerRevision for each template that it has had."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass

import msgspec
from msgspec.structs import replace

from controller.core.workloads import ControllerRevision, DaemonSet
from kubekit.api.meta import Json, Object
from kubekit.api.pod import Pod
from kubekit.rules.ownership import reference_to

HASH_LABEL = "controller-revision-hash"
_LONGEST_PREFIX = 223
_GO_ESCAPES = {ord(character): f"\\u{ord(character):04x}" for character in "<>&\u2028\u2029"}


@dataclass(frozen=True)
class History:
    current: ControllerRevision | None
    """The revision that holds today's template, if there is one yet."""
    number: int
    """The number that the current revision should have. A rollback moves an old revision to the front."""
    duplicates: list[ControllerRevision]
    relabel: list[Pod]
    """The pods of the duplicates, which join the current revision without being replaced."""
    expired: list[ControllerRevision]


def hash_of(labelled: Object) -> str:
    """The template hash of a pod or a revision."""
    found = labelled.metadata.labels.get(HASH_LABEL, "")
    return found or (labelled.metadata.name[-10:] if isinstance(labelled, ControllerRevision) else "")


def holds_template(revision: ControllerRevision, daemon_set: DaemonSet) -> bool:
    """Goes by content, so revisions written by Kubernetes' own controller are recognised and no pod restarts."""
    match revision.data:
        case {"spec": {"template": dict(template)}}:
            return _essence(template) == _essence(daemon_set.spec.template)
    return False


def review_history(daemon_set: DaemonSet, revisions: Sequence[ControllerRevision], pods: Sequence[Pod]) -> History:
    """Sort the DaemonSet's own revisions into the current one, its duplicates and those past the limit."""
    same: list[ControllerRevision] = []
    old: list[ControllerRevision] = []
    for revision in sorted(revisions, key=lambda revision: (revision.revision, revision.key)):
        (same if holds_template(revision, daemon_set) else old).append(revision)
    current = same.pop() if same else None
    number = max(old[-1].revision + 1 if old else 1, current.revision if current else 0)
    merged = {hash_of(duplicate) for duplicate in same} - {hash_of(current)} if current else set()
    in_use = {hash_of(pod) for pod in pods}
    excess = max(0, len(old) - daemon_set.spec.revision_history_limit)
    expired = [revision for revision in old if hash_of(revision) not in in_use][:excess]
    return History(current, number, same, [pod for pod in pods if hash_of(pod) in merged], expired)


def relabelled(pods: Sequence[Pod], history: History) -> list[Pod]:
    """The pods as they are once those of duplicate revisions have joined the current one."""
    label = {HASH_LABEL: hash_of(history.current)} if history.current else {}
    moved = {
        pod.key: replace(pod, metadata=replace(pod.metadata, labels=pod.metadata.labels | label))
        for pod in history.relabel
    }
    return [moved.get(pod.key, pod) for pod in pods]


def template_hash(daemon_set: DaemonSet) -> str:
    """The hash that a new revision gets."""
    text = json.dumps([_essence(daemon_set.spec.template), daemon_set.status.collision_count or 0], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def new_revision(daemon_set: DaemonSet, number: int) -> Json:
    """The manifest of a revision, in the form that `kubectl rollout undo` applies."""
    digest = template_hash(daemon_set)
    patch = {"spec": {"template": daemon_set.spec.template | {"$patch": "replace"}}}
    # The API server holds `data` immutable byte for byte, and encodes it anew on every patch, as Go does.
    data = json.dumps(patch, sort_keys=True, separators=(",", ":"), ensure_ascii=False).translate(_GO_ESCAPES)
    metadata = {
        "name": f"{daemon_set.metadata.name[:_LONGEST_PREFIX].rstrip('.')}-{digest}",
        "namespace": daemon_set.metadata.namespace,
        "labels": daemon_set.spec.pod.metadata.labels | {HASH_LABEL: digest},
        "annotations": daemon_set.metadata.annotations,
        "ownerReferences": [reference_to(daemon_set)],
    }
    return {"metadata": metadata, "revision": number, "data": msgspec.Raw(data.encode())}


def _essence(template: Json) -> Json:
    """Servers before 1.34 write `creationTimestamp: null` into every template."""
    metadata = template.get("metadata")
    kept = {key: value for key, value in metadata.items() if value is not None} if isinstance(metadata, dict) else {}
    return {"metadata": kept, "spec": template.get("spec")}
