"""Reads profiles from a KubeSchedulerConfiguration. A setting that would have no effect here is refused."""

from typing import Annotated, Literal

import msgspec

from kubekit.api.affinity import NodeAffinity
from kubekit.api.meta import Part
from kubekit.cli.documents import read_settings
from scheduler.core.profiles import DEFAULT_WEIGHTS, Profile

_Weight = Annotated[int, msgspec.Meta(ge=0, le=100)]
_DEFAULT = Profile()
_NEVER_RUN = ("ImageLocality", "PodTopologySpread", "DefaultPreemption")


class _Strict(Part, frozen=True, forbid_unknown_fields=True):
    pass


class _Weighted(_Strict, frozen=True):
    name: str
    weight: _Weight = 0


class _PluginSet(_Strict, frozen=True):
    enabled: tuple[_Weighted, ...] = ()
    disabled: tuple[_Weighted, ...] = ()

    def __post_init__(self) -> None:
        unknown = [plugin.name for plugin in self.enabled if plugin.name not in DEFAULT_WEIGHTS]
        unknown += [each.name for each in self.disabled if each.name not in (*DEFAULT_WEIGHTS, *_NEVER_RUN, "*")]
        if unknown:
            raise ValueError(f'"{unknown[0]}" is not a score plugin; these are: {", ".join(DEFAULT_WEIGHTS)}')


class _Plugins(_Strict, frozen=True):
    score: _PluginSet = _PluginSet()
    multi_point: _PluginSet = _PluginSet()

    def __post_init__(self) -> None:
        if any(plugin.name not in _NEVER_RUN for plugin in self.multi_point.disabled):
            raise ValueError("filters cannot be disabled; disable the plugin under `score`")


class _Strategy(_Strict, frozen=True):
    type: Literal["LeastAllocated", "MostAllocated"] = "LeastAllocated"
    resources: tuple[_Weighted, ...] = ()


class _Arguments(_Strict, frozen=True):
    api_version: str = ""
    kind: str = ""


class _FitArguments(_Arguments, frozen=True):
    scoring_strategy: _Strategy = _Strategy()


class _NodeAffinityArguments(_Arguments, frozen=True):
    added_affinity: NodeAffinity = NodeAffinity()


class _PodAffinityArguments(_Arguments, frozen=True):
    hard_pod_affinity_weight: _Weight = _DEFAULT.hard_pod_affinity_weight


class _Fit(_Strict, frozen=True, tag_field="name", tag="NodeResourcesFit"):
    args: _FitArguments = _FitArguments()


class _NodeAffinity(_Strict, frozen=True, tag_field="name", tag="NodeAffinity"):
    args: _NodeAffinityArguments = _NodeAffinityArguments()


class _PodAffinity(_Strict, frozen=True, tag_field="name", tag="InterPodAffinity"):
    args: _PodAffinityArguments = _PodAffinityArguments()


class _Profile(_Strict, frozen=True):
    # kube-scheduler's default here is "default-scheduler", which would take every pod in the cluster.
    scheduler_name: Annotated[str, msgspec.Meta(min_length=1)] = _DEFAULT.name
    plugins: _Plugins = _Plugins()
    plugin_config: tuple[_Fit | _NodeAffinity | _PodAffinity, ...] = ()


class _Configuration(_Strict, frozen=True):
    kind: Literal["KubeSchedulerConfiguration"]
    api_version: Literal["kubescheduler.config.k8s.io/v1"]
    profiles: tuple[_Profile, ...] = ()


def read_profiles(path: str | None) -> dict[str, Profile]:
    """The profiles by name, or the default one if there is no file."""
    if path is None:
        return {_DEFAULT.name: _DEFAULT}
    document = read_settings(path)
    if elsewhere := sorted(document.body.keys() & {"clientConnection", "leaderElection"}):
        raise document.error(f"take out {' and '.join(elsewhere)}, and use the flags --kubeconfig and --leader-elect")
    profiles: dict[str, Profile] = {}
    for written in document.decode(_Configuration).profiles or [_Profile()]:
        if written.scheduler_name in profiles:
            raise document.error(f'two profiles are named "{written.scheduler_name}"')
        profiles[written.scheduler_name] = _profile(written)
    return profiles


def _profile(written: _Profile) -> Profile:
    weights = dict(DEFAULT_WEIGHTS)
    for plugins in (written.plugins.multi_point, written.plugins.score):
        disabled = {plugin.name for plugin in plugins.disabled}
        weights = {name: 0 if disabled & {name, "*"} else weight for name, weight in weights.items()}
        weights |= {plugin.name: plugin.weight or 1 for plugin in plugins.enabled}
    strategy, added_affinity, hard_weight = _Strategy(), _DEFAULT.added_affinity, _DEFAULT.hard_pod_affinity_weight
    for plugin in written.plugin_config:
        match plugin:
            case _Fit():
                strategy = plugin.args.scoring_strategy
            case _NodeAffinity():
                added_affinity = plugin.args.added_affinity
            case _PodAffinity():
                hard_weight = plugin.args.hard_pod_affinity_weight
    resources = tuple((resource.name, resource.weight or 1) for resource in strategy.resources) or _DEFAULT.resources
    pack = strategy.type == "MostAllocated"
    return Profile(written.scheduler_name, weights, pack, resources, added_affinity, hard_weight)
