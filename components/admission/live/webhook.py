"""The HTTPS server, with an endpoint for each of admission's two phases."""

import argparse
import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Collection
from functools import partial

import msgspec
from aiohttp import web
from prometheus_client import Counter, Gauge, Histogram

from admission.core.chain import mutate, validate
from admission.core.draft import draft_of
from admission.core.images import image_review
from admission.core.protocol import Reason, Refusal, Request, Review, allow, refuse
from admission.live.lookup import Lookup
from admission.live.settings import Settings
from kubekit.api.meta import Json
from kubekit.live.connection import ApiError
from kubekit.live.health import listening
from kubekit.live.service import Runtime

_LARGEST_REVIEW = 8 * 1024 * 1024
"""The API server takes objects of up to 3 MiB, and the review of an update holds two."""
_BUCKETS = (0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.05, 0.25, 1, 5, 10)
_REVIEWS = Counter("kubewright_admission_reviews", "Reviews answered.", ("phase", "result"))
_SECONDS = Histogram("kubewright_admission_seconds", "The time to answer a review.", ("phase",), buckets=_BUCKETS)
_IN_FLIGHT = Gauge("kubewright_admission_in_flight", "Reviews being answered or held.")
_log = logging.getLogger(__name__)


async def serve_webhook(runtime: Runtime, arguments: argparse.Namespace, enabled: Collection[str]) -> None:
    """Answer reviews until cancelled."""
    async with contextlib.aclosing(Settings(runtime, arguments)) as settings:
        phases = _Phases(Lookup(runtime, enabled), settings, enabled)
        application = web.Application(client_max_size=_LARGEST_REVIEW)
        for phase, decide in {"mutate": phases.mutate, "validate": phases.validate}.items():
            application.router.add_post(f"/{phase}", partial(_answer, phase, decide))
        async with listening(application, "reviews", arguments.bind_address, arguments.secure_port, settings.tls):
            await asyncio.Future()


class _Phases:
    def __init__(self, lookup: Lookup, settings: Settings, enabled: Collection[str]) -> None:
        self._lookup, self._settings, self._enabled = lookup, settings, enabled

    async def mutate(self, request: Request) -> Json:
        await self._lookup.until_current()
        if (draft := draft_of(request)) is None:
            return allow(request)
        mutate(draft, await self._lookup.for_mutation(request, draft), self._enabled)
        return allow(request, draft.manifest, draft.warnings)

    async def validate(self, request: Request) -> Json:
        await self._lookup.until_current()
        draft = draft_of(request)
        validate(request, draft, await self._lookup.for_validation(request, draft), self._enabled)
        if draft and (backend := self._settings.backend) and (review := image_review(draft)):
            admitted = await backend.check(review)
            return allow(request, warnings=admitted.warnings, audit=admitted.audit)
        return allow(request)


async def _answer(phase: str, decide: Callable[[Request], Awaitable[Json]], http: web.Request) -> web.Response:
    with _SECONDS.labels(phase).time(), _IN_FLIGHT.track_inprogress():
        try:
            request = msgspec.json.decode(await http.read(), type=Review).request
        except (ValueError, RecursionError) as error:
            raise web.HTTPBadRequest(text=f"not an admission.k8s.io/v1 AdmissionReview: {error}") from None
        try:
            answer, result = await decide(request), "Allowed"
        except Exception as error:
            refusal = _as_refusal(error)
            answer, result = refuse(request, refusal), refusal.reason.name
        _REVIEWS.labels(phase, result).inc()
        return web.Response(body=msgspec.json.encode(answer), content_type="application/json")


def _as_refusal(error: Exception) -> Refusal:
    """Whatever goes wrong, the object is not admitted."""
    if isinstance(error, Refusal):
        return error
    if isinstance(error, ApiError):
        return Refusal(f"the cluster's objects could not be read: {error}", Reason.ServiceUnavailable)
    _log.error("reviewing failed", exc_info=error)
    return Refusal("the webhook failed; its log says why", Reason.InternalError)
