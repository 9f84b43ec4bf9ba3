"""ServiceAccount: gives each pod an account, its token and its image pull secrets."""

from collections.abc import Iterator
from itertools import count
from typing import Any

from admission.core.draft import Draft
from admission.core.objects import Facts, Secret, ServiceAccount
from admission.core.protocol import Refusal
from kubekit.api.meta import Json

_TOKEN_PATH = "/var/run/secrets/kubernetes.io/serviceaccount"
_VOLUME = "kube-api-access"
_BOUND_TOKEN = {
    "defaultMode": 0o644,
    "sources": [
        # The API server extends a token of exactly this lifetime, for the sake of clients that never reload it.
        {"serviceAccountToken": {"path": "token", "expirationSeconds": 3607}},
        {"configMap": {"name": "kube-root-ca.crt", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {
            "downwardAPI": {
                "items": [{"path": "namespace", "fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.namespace"}}]
            }
        },
    ],
}


def account_name(draft: Draft) -> str:
    """The account that the pod runs as."""
    return _stated_account(draft) or "default"


def attach_account(draft: Draft, facts: Facts) -> None:
    """Default the account, mount its token where no container has its own, and inherit its pull secrets."""
    account, spec = _account(draft, facts), draft.pod.spec
    draft.spec["serviceAccountName"] = account.metadata.name
    choices = (spec.automount_service_account_token, account.automount_service_account_token, True)
    if next(choice for choice in choices if choice is not None):
        _mount_token(draft, _token_source(account, facts))
    if account.image_pull_secrets and not spec.image_pull_secrets:
        draft.spec["imagePullSecrets"] = [{"name": secret.name} for secret in account.image_pull_secrets]


def validate_account(draft: Draft, facts: Facts) -> None:
    """A mirror pod may use no account or secret, and an account may limit the secrets that its pods use."""
    pulled = {secret.name for secret in draft.pod.spec.image_pull_secrets}
    used = set(_secrets_in(draft.spec))
    if draft.is_mirror:
        if _stated_account(draft) or used or pulled or any(_values(draft.spec, "serviceAccountToken")):
            raise Refusal("a mirror pod may not refer to a service account, its token or a secret")
        return
    account = _account(draft, facts)
    if account.metadata.annotations.get("kubernetes.io/enforce-mountable-secrets", "").lower() in ("1", "t", "true"):
        unlisted = used - {secret.name for secret in account.secrets}
        unlisted |= pulled - {secret.name for secret in account.image_pull_secrets}
        if unlisted:
            raise Refusal(f'service account {account.key} does not list the secret "{min(unlisted)}"')


def _stated_account(draft: Draft) -> str:
    return draft.pod.spec.service_account_name or draft.pod.spec.service_account


def _account(draft: Draft, facts: Facts) -> ServiceAccount:
    key = f"{draft.namespace}/{account_name(draft)}"
    if key not in facts.accounts:
        raise Refusal(f"there is no service account {key}")
    return facts.accounts[key]


def _is_token_of(secret: Secret, account: ServiceAccount) -> bool:
    annotations = secret.metadata.annotations
    return (
        secret.type == "kubernetes.io/service-account-token"
        and annotations.get("kubernetes.io/service-account.name") == account.metadata.name
        and annotations.get("kubernetes.io/service-account.uid", "") in ("", account.metadata.uid)
    )


def _token_source(account: ServiceAccount, facts: Facts) -> Json:
    """The first token secret that the account refers to, or else a token bound to the pod."""
    for reference in account.secrets:
        secret = facts.secrets.get(f"{account.metadata.namespace}/{reference.name}")
        if secret and _is_token_of(secret, account):
            return {"secret": {"secretName": reference.name, "defaultMode": 0o644}}
    return {"projected": _BOUND_TOKEN}


def _mount_token(draft: Draft, source: Json) -> None:
    lacking = [
        container
        for container in draft.containers
        if all(mount.get("mountPath") != _TOKEN_PATH for mount in container.get("volumeMounts", ()))
    ]
    if not lacking:
        return
    volumes = draft.spec.setdefault("volumes", [])
    name = next((volume.get("name") for volume in volumes if source.items() <= volume.items()), None)
    if name is None:
        # Service meshes and the API server's own plugin know the token's volume by this prefix.
        taken = [volume.get("name") for volume in volumes]
        name = next(free for number in count() if (free := f"{_VOLUME}-{number}") not in taken)
        volumes.append({"name": name} | source)
    for container in lacking:
        container.setdefault("volumeMounts", []).append({"name": name, "readOnly": True, "mountPath": _TOKEN_PATH})


def _secrets_in(spec: Json) -> Iterator[str]:
    for field in ("secret", "secretRef", "secretKeyRef", "nodePublishSecretRef", "azureFile"):
        for reference in _values(spec, field):
            yield str(reference.get("secretName") or reference.get("name"))


def _values(tree: Any, field: str) -> Iterator[Json]:
    """Every mapping under that field name, at any depth."""
    if isinstance(tree, dict):
        if isinstance(tree.get(field), dict):
            yield tree[field]
        tree = list(tree.values())
    if isinstance(tree, list):
        for branch in tree:
            if isinstance(branch, dict | list):
                yield from _values(branch, field)
