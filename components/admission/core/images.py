"""Image policy: what is put to the backend, and what its answer means."""

from dataclasses import dataclass, field

import msgspec

from admission.core.draft import Draft
from admission.core.protocol import Reason, Refusal
from kubekit.api.meta import Json, Part
from kubekit.api.pod import Pod


class Verdict(Part, frozen=True):
    allowed: bool = False
    reason: str = ""
    audit_annotations: dict[str, str] = msgspec.field(default_factory=dict)


class ImageReview(Part, frozen=True):
    status: Verdict


@dataclass(frozen=True)
class Admitted:
    warnings: list[str] = field(default_factory=list)
    audit: dict[str, str] = field(default_factory=dict)


def image_review(draft: Draft) -> Json | None:
    """The question for the backend. An update that brings no new image asks none, so a finalizer can always go."""
    images = _images(draft.pod)
    if draft.previous and set(images) <= set(_images(draft.previous)):
        return None
    annotations = {
        key: value for key, value in draft.pod.metadata.annotations.items() if ".image-policy.k8s.io/" in key
    }
    spec = {
        "containers": [{"image": image} for image in images],
        "annotations": annotations,
        "namespace": draft.namespace,
    }
    return {"apiVersion": "imagepolicy.k8s.io/v1alpha1", "kind": "ImageReview", "spec": spec}


def heed(verdict: Verdict) -> Admitted:
    """Admit the pod as the backend says, or raise a Refusal."""
    if not verdict.allowed:
        raise Refusal(f"the image policy backend denied an image: {verdict.reason or 'it gave no reason'}")
    return Admitted(audit=verdict.audit_annotations)


def without_verdict(problem: str, *, default_allow: bool) -> Admitted:
    """What becomes of a pod when the backend gives no answer."""
    if not default_allow:
        raise Refusal(f"the image policy backend gave no answer: {problem}", Reason.ServiceUnavailable)
    return Admitted(["the images were not checked: the image policy backend gave no answer"], {"failed-open": "true"})


def _images(pod: Pod) -> list[str]:
    return [each.image for each in pod.spec.containers + pod.spec.init_containers + pod.spec.ephemeral_containers]
