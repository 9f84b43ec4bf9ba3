"""Finds the cluster's objects that bear on a request."""

import asyncio
import re
from collections.abc import Collection
from typing import TypeVar

from admission.core.accounts import account_name
from admission.core.chain import needs_account
from admission.core.draft import Draft
from admission.core.objects import Facts, PodPreset, Secret, ServiceAccount
from admission.core.protocol import Reason, Refusal, Request
from kubekit.api.meta import Object
from kubekit.api.priority import PriorityClass
from kubekit.live.informer import Index, Informer
from kubekit.live.service import Runtime

T = TypeVar("T", bound=Object)

_HOLD_SECONDS = 8
"""Less than the API server's patience, so that the user hears our reason and not a timeout."""
# A mutating webhook sees names before the API server has validated them.
_NAME = re.compile(r"[a-z0-9][-a-z0-9.]{0,252}")


class Lookup:
    def __init__(self, runtime: Runtime, enabled: Collection[str]) -> None:
        self._runtime, self._enabled = runtime, enabled
        self._classes = runtime.watch(PriorityClass) if "Priority" in enabled else None
        self._accounts = runtime.watch(ServiceAccount) if "ServiceAccount" in enabled else None
        self._presets = None
        if "PodPreset" in enabled:
            self._presets = Index(runtime.watch(PodPreset), lambda preset: preset.metadata.namespace)

    async def until_current(self) -> None:
        """Hold a request until the first load. Refuse it if that takes too long, or the caches have gone stale."""
        if self._runtime.is_current:
            return
        try:
            await asyncio.wait_for(self._runtime.synced(), _HOLD_SECONDS)
        except TimeoutError:
            raise Refusal("not ready: the cluster's objects have not been loaded", Reason.ServiceUnavailable) from None
        if not self._runtime.is_current:
            raise Refusal("not ready: out of touch with the API server", Reason.ServiceUnavailable)

    async def for_mutation(self, request: Request, draft: Draft) -> Facts:
        if draft.previous or draft.is_mirror:
            return Facts()
        classes = self._classes.items if self._classes else {}
        if self._classes and (name := draft.pod.spec.priority_class_name):
            classes = await self._find(self._classes, PriorityClass, "", name)
        accounts = await self._account(request, draft)
        # Secrets are fetched by name and never listed, so the webhook needs no right to browse them.
        names = [secret.name for account in accounts.values() for secret in account.secrets]
        secrets: dict[str, Secret] = {}
        if names:
            for found in await asyncio.gather(*(self._fetch(Secret, draft.namespace, name) for name in names)):
                secrets |= found
        return Facts(classes, self._presets[draft.namespace] if self._presets else (), accounts, secrets)

    async def for_validation(self, request: Request, draft: Draft | None) -> Facts:
        if draft:
            return Facts(accounts=await self._account(request, draft))
        if self._classes and request.object and request.object.get("globalDefault"):
            # The default may have moved a moment ago, and a change of class is rare enough to ask.
            classes, _ = await self._runtime.client.list(PriorityClass, {})
            return Facts({each.key: each for each in classes})
        return Facts()

    async def _account(self, request: Request, draft: Draft) -> dict[str, ServiceAccount]:
        if self._accounts is None or not needs_account(request, draft, self._enabled):
            return {}
        return await self._find(self._accounts, ServiceAccount, draft.namespace, account_name(draft))

    async def _find(self, cache: Informer[T], kind: type[T], namespace: str, name: str) -> dict[str, T]:
        """An object applied together with its pod may not have reached the cache yet."""
        cached = cache.items.get(_key(namespace, name))
        return {cached.key: cached} if cached else await self._fetch(kind, namespace, name)

    async def _fetch(self, kind: type[T], namespace: str, name: str) -> dict[str, T]:
        valid = _NAME.fullmatch(name) and (_NAME.fullmatch(namespace) or not kind.namespaced)
        found = await self._runtime.client.get(kind, _key(namespace, name)) if valid else None
        return {found.key: found} if found else {}


def _key(namespace: str, name: str) -> str:
    return f"{namespace}/{name}" if namespace else name
