"""Runs the plugins in order, for each of admission's two phases."""

from collections.abc import Callable, Collection

from admission.core.accounts import attach_account, validate_account
from admission.core.draft import Draft, decoded
from admission.core.objects import Facts
from admission.core.presets import apply_presets
from admission.core.pressure import tolerate_memory_pressure
from admission.core.priority import keep_priority, resolve_priority, validate_class
from admission.core.protocol import Request
from kubekit.api.priority import PriorityClass

# Presets come before the account, so that a preset's mount at the token's path is respected.
PLUGINS: dict[str, Callable[[Draft, Facts], None]] = {
    "Priority": resolve_priority,
    "MemoryPressureToleration": tolerate_memory_pressure,
    "PodPreset": apply_presets,
    "ServiceAccount": attach_account,
}


def mutate(draft: Draft, facts: Facts, enabled: Collection[str]) -> None:
    """Edit the draft, or raise a Refusal."""
    if draft.is_mirror:
        return
    if draft.previous is None:
        for name, plugin in PLUGINS.items():
            if name in enabled:
                plugin(draft, facts)
    elif "Priority" in enabled:
        keep_priority(draft)


def needs_account(request: Request, draft: Draft, enabled: Collection[str]) -> bool:
    """Whether the pod's account is looked at: a running pod stays editable after its account is gone."""
    return "ServiceAccount" in enabled and (draft.previous is None or request.sub_resource == "ephemeralcontainers")


def validate(request: Request, draft: Draft | None, facts: Facts, enabled: Collection[str]) -> None:
    """Raise a Refusal unless the object, in its final form, may be stored."""
    if draft and needs_account(request, draft, enabled):
        validate_account(draft, facts)
    if "Priority" in enabled and request.writes("PriorityClass", "scheduling.k8s.io"):
        validate_class(decoded(request.object, PriorityClass), facts.classes)
