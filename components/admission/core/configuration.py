"""Reads the file that --admission-control-config-file names, in kube-apiserver's format."""

import os
from typing import Annotated, Literal

import msgspec
from msgspec.structs import replace

from kubekit.api.meta import Part
from kubekit.cli.documents import read_settings

_Seconds = Annotated[int, msgspec.Meta(ge=-1, le=30 * 60)]


class _Strict(Part, frozen=True, forbid_unknown_fields=True):
    pass


class ImagePolicy(_Strict, frozen=True):
    """In each number, 0 stands for the default and -1 for none."""

    kube_config_file: str
    allow_ttl: _Seconds = msgspec.field(default=0, name="allowTTL")
    deny_ttl: _Seconds = msgspec.field(default=0, name="denyTTL")
    retry_backoff: Annotated[int, msgspec.Meta(ge=-1, le=5 * 60 * 1000)] = 0
    default_allow: bool = False

    def seconds_to_keep(self, *, allowed: bool) -> int:
        return (self.allow_ttl or 300) if allowed else (self.deny_ttl or 30)

    @property
    def seconds_between_attempts(self) -> float:
        return max(self.retry_backoff or 500, 0) / 1000


class _PolicyFile(_Strict, frozen=True):
    image_policy: ImagePolicy


class _Plugin(_Strict, frozen=True):
    name: Literal["ImagePolicyWebhook"]
    path: str = ""
    configuration: _PolicyFile | None = None

    def __post_init__(self) -> None:
        if not self.path and not self.configuration:
            raise ValueError("give the plugin a `path` or a `configuration`")


class _Configuration(_Strict, frozen=True):
    kind: Literal["AdmissionConfiguration"]
    api_version: Literal["apiserver.config.k8s.io/v1", "apiserver.k8s.io/v1alpha1"]
    # Required, so that a file read while half written cannot switch the policy off.
    plugins: Annotated[tuple[_Plugin, ...], msgspec.Meta(max_length=1)]


def read_image_policy(path: str) -> ImagePolicy | None:
    """From an AdmissionConfiguration, or a file that holds `imagePolicy` alone. Paths are relative to their file."""
    document = read_settings(path)
    if "imagePolicy" in document.body:
        return _rooted(document.decode(_PolicyFile), path)
    for plugin in document.decode(_Configuration).plugins:
        if plugin.configuration:
            return _rooted(plugin.configuration, path)
        named = os.path.join(os.path.dirname(path), plugin.path)
        return _rooted(read_settings(named).decode(_PolicyFile), named)
    return None


def _rooted(file: _PolicyFile, path: str) -> ImagePolicy:
    policy = file.image_policy
    return replace(policy, kube_config_file=os.path.join(os.path.dirname(path), policy.kube_config_file))
