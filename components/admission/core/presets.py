"""PodPreset: adds environment variables and volumes to the pods that a preset selects."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from typing import Any

from admission.core.draft import Draft
from admission.core.objects import Facts, PodPreset
from kubekit.api.meta import Json
from kubekit.rules.selectors import selects

_PREFIX = "podpreset.admission.kubernetes.io"
_LONGEST_NAME = 63
# For each list, the fields that no two different entries may share.
_UNIQUE = {"volumes": ("name",), "env": ("name",), "volumeMounts": ("name", "mountPath"), "envFrom": ()}
# The API server fills these into a pod before we see it, and not into a preset.
_DEFAULTS = {"defaultMode": 0o644, "apiVersion": "v1", "divisor": "0", "readOnly": False, "type": "", "value": ""}


class _Conflict(Exception):
    pass


def apply_presets(draft: Draft, facts: Facts) -> None:
    """Apply every preset that selects the pod or, if any of them conflicts, none."""
    metadata = draft.pod.metadata
    if metadata.annotations.get(f"{_PREFIX}/exclude") == "true":
        return
    presets = [
        preset
        for preset in sorted(facts.presets, key=lambda preset: preset.key)
        if preset.metadata.namespace == draft.namespace and selects(preset.spec.selector, metadata.labels)
    ]
    if not presets:
        return
    try:
        edits = list(_edits(draft, presets))
    except _Conflict as conflict:
        draft.warnings.append(f"no PodPreset was applied: {conflict}")
        return
    for holder, field, entries in edits:
        if entries:
            holder[field] = entries
    annotations = draft.manifest.setdefault("metadata", {}).setdefault("annotations", {})
    for preset in presets:
        name = f"podpreset-{preset.metadata.name}"[:_LONGEST_NAME].rstrip("-.")
        annotations[f"{_PREFIX}/{name}"] = preset.metadata.resource_version


def _edits(draft: Draft, presets: Sequence[PodPreset]) -> Iterator[tuple[Json, str, list[Json]]]:
    yield _merge(draft.spec, "volumes", [(preset, preset.spec.volumes) for preset in presets])
    for container in draft.containers:
        yield _merge(container, "env", [(preset, preset.spec.env) for preset in presets])
        yield _merge(container, "envFrom", [(preset, preset.spec.env_from) for preset in presets])
        yield _merge(container, "volumeMounts", [(preset, preset.spec.volume_mounts) for preset in presets])


def _merge(holder: Json, field: str, offers: list[tuple[PodPreset, tuple[Json, ...]]]) -> tuple[Json, str, list[Json]]:
    merged: list[Json] = list(holder.get(field, ()))
    for preset, entries in offers:
        present = list(map(_plain, merged))
        for entry in entries:
            if _plain(entry) in present:
                continue
            for key in _UNIQUE[field]:
                if any(other.get(key) == entry.get(key) for other in present):
                    raise _Conflict(f'{preset.metadata.name} conflicts over "{entry.get(key)}" in {field}')
            merged.append(deepcopy(entry))
    return holder, field, merged


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(inner) for key, inner in value.items() if inner != _DEFAULTS.get(key)}
    return [_plain(inner) for inner in value] if isinstance(value, list) else value
