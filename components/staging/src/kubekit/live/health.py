"""Listening on a port, and the health and metrics endpoints."""

import contextlib
import logging
import os
import ssl
from collections.abc import AsyncIterator, Callable

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from kubekit.cli.errors import InputError

_log = logging.getLogger(__name__)


@contextlib.asynccontextmanager
async def listening(
    application: web.Application, purpose: str, address: str, port: int, tls: ssl.SSLContext | None = None
) -> AsyncIterator[None]:
    """Serve the application. On the way out, requests under way are given time to finish."""
    runner = web.AppRunner(application, access_log=None, shutdown_timeout=10)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, address, port, ssl_context=tls).start()
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror or error
            raise InputError(f"cannot serve {purpose} on {address}:{port}: {cause}") from None
        _log.info("serving %s on %s:%d", purpose, address, runner.addresses[0][1])
        yield
    finally:
        await runner.cleanup()


def health_application(is_ready: Callable[[], bool]) -> web.Application:
    """/healthz answers while the event loop turns, and /readyz while `is_ready` holds."""

    async def alive(request: web.Request) -> web.Response:
        return web.Response(text="ok")

    async def ready(request: web.Request) -> web.Response:
        return web.Response(text="ok") if is_ready() else web.Response(status=503, text="not ready")

    async def metrics(request: web.Request) -> web.Response:
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    application = web.Application()
    application.add_routes([web.get("/healthz", alive), web.get("/readyz", ready), web.get("/metrics", metrics)])
    return application
