"""`admission review`: the webhook's answer to an AdmissionReview in a file."""

from collections.abc import Sequence

from admission.core.chain import PLUGINS, mutate, validate
from admission.core.draft import draft_of
from admission.core.objects import Facts, PodPreset, Secret, ServiceAccount
from admission.core.protocol import Reason, Refusal, Review, allow, refuse
from kubekit.api.meta import Json
from kubekit.api.priority import PriorityClass
from kubekit.cli.documents import objects, read_manifests
from kubekit.cli.errors import InputError


def review_files(paths: Sequence[str]) -> Json:
    """Mutate, then validate, taking the other objects in the files for the cluster."""
    documents = read_manifests(paths)
    reviews = [document for document in documents if document.kind == "AdmissionReview"]
    if len(reviews) != 1:
        raise InputError(f"{', '.join(paths)}: holds {len(reviews)} AdmissionReviews, and should hold one")
    request = reviews[0].decode(Review).request
    if request.object is None and request.operation in ("CREATE", "UPDATE"):
        raise reviews[0].error("has no request.object")
    if request.object is not None and not request.object_kind:
        raise reviews[0].error("has neither request.kind nor request.object.kind")
    facts = Facts(
        objects(documents, PriorityClass),
        objects(documents, PodPreset).values(),
        objects(documents, ServiceAccount),
        objects(documents, Secret),
    )
    # Input with no account at all says nothing about the cluster's, so it is no ground for refusing a pod.
    enabled = [name for name in PLUGINS if name != "ServiceAccount" or facts.accounts]
    try:
        if draft := draft_of(request):
            mutate(draft, facts, enabled)
        validate(request, draft, facts, enabled)
    except Refusal as refusal:
        if refusal.reason is Reason.BadRequest:
            raise reviews[0].error(str(refusal)) from None
        return refuse(request, refusal)
    return allow(request, draft.manifest, draft.warnings) if draft else allow(request)
