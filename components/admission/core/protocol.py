"""AdmissionReview v1: the request, the refusal and the response."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import Any, Literal

import msgspec

from kubekit.api.meta import Json, Part


class GroupKind(Part, frozen=True):
    kind: str = ""
    group: str = ""


class Request(Part, frozen=True):
    uid: str
    kind: GroupKind = GroupKind()
    operation: Literal["CREATE", "UPDATE", "DELETE", "CONNECT"] = "CREATE"
    sub_resource: str = ""
    namespace: str = ""
    object: Json | None = None
    old_object: Json | None = None

    @property
    def object_kind(self) -> str:
        """A review written by hand may state it only in the object."""
        return self.kind.kind or str((self.object or {}).get("kind", ""))

    def writes(self, kind: str, group: str = "") -> bool:
        """Whether the request creates or updates an object of this kind."""
        if self.object is None or self.operation not in ("CREATE", "UPDATE"):
            return False
        return self.object_kind == kind and self.kind.group in ("", group)


class Review(Part, frozen=True):
    request: Request
    api_version: Literal["admission.k8s.io/v1"] = "admission.k8s.io/v1"


class Reason(Enum):
    """A Status reason and its code, by which a client tells a verdict from an outage."""

    BadRequest = 400
    Forbidden = 403
    InternalError = 500
    ServiceUnavailable = 503


class Refusal(Exception):
    def __init__(self, message: str, reason: Reason = Reason.Forbidden) -> None:
        super().__init__(message)
        self.reason = reason


def allow(
    request: Request, changed: Json | None = None, warnings: Sequence[str] = (), audit: Mapping[str, str] | None = None
) -> Json:
    """The review that admits the object, as `changed` if that is given."""
    response: Json = {"allowed": True}
    if changed is not None and (patch := list(json_patch(request.object, changed))):
        response |= {"patchType": "JSONPatch", "patch": base64.b64encode(msgspec.json.encode(patch)).decode()}
    if warnings:
        response["warnings"] = list(warnings)
    if audit:
        response["auditAnnotations"] = dict(audit)
    return _review(request, response)


def refuse(request: Request, refusal: Refusal) -> Json:
    """The review that turns the object away."""
    status = {"status": "Failure", "code": refusal.reason.value, "reason": refusal.reason.name, "message": str(refusal)}
    return _review(request, {"allowed": False, "status": status})


def json_patch(before: Any, after: Any, path: str = "") -> Iterator[Json]:
    """The operations that turn `before` into `after`. Plugins add and set, and never remove."""
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key, value in after.items():
            inner = f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
            if key in before:
                yield from json_patch(before[key], value, inner)
            else:
                yield {"op": "add", "path": inner, "value": value}
    elif isinstance(before, list) and isinstance(after, list):
        for index, value in enumerate(after):
            if index < len(before):
                yield from json_patch(before[index], value, f"{path}/{index}")
            else:
                yield {"op": "add", "path": f"{path}/-", "value": value}
    else:
        yield {"op": "replace", "path": path, "value": after}


def _review(request: Request, response: Json) -> Json:
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": {"uid": request.uid} | response}
