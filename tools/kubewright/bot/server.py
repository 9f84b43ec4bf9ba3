"""The bot's HTTP side. No handler waits for GitHub or for the worker."""

import contextlib
import ipaddress
import re
import socket
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator

import prometheus_client
import uvicorn
from starlette.applications import Starlette
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route

from kubewright.bot import dashboard
from kubewright.bot.metrics import Figures
from kubewright.bot.overview import Overview
from kubewright.bot.webhook import MAX_BYTES, Delivery, Receiver
from kubewright.repo.errors import UserError

_PAGE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
_STATUSES = {"accepted": 202, "repeated": 200, "ignored": 200, "malformed": 400, "unsigned": 401, "oversized": 413}


class Endpoints:
    def __init__(
        self, overview: Callable[[], Overview], receiver: Receiver, secret: str, hosts: Collection[str]
    ) -> None:
        """`hosts` are the names under which the pages are served, besides localhost and addresses."""
        self._overview, self._receiver, self._secret = overview, receiver, secret
        self._hosts = {"localhost", *(host.lower() for host in hosts)}
        self._webhooks: Counter[str] = Counter()

    def application(self) -> Starlette:
        pages = {"/": self.page, "/healthz": self.health, "/metrics": self.metrics}
        routes = [Route(path, endpoint) for path, endpoint in pages.items()]
        return Starlette(routes=[Route("/webhook", self.webhook, methods=["POST"]), *routes])

    async def webhook(self, request: Request) -> Response:
        try:
            result = await self._take(request)
        except ClientDisconnect:
            result = "malformed"
        self._webhooks[result] += 1
        advice = "" if self._secret else "; KUBEWRIGHT_WEBHOOK_SECRET is not set, so this bot only polls"
        return PlainTextResponse(f"{result}{advice}\n", _STATUSES[result])

    def page(self, request: Request) -> Response:
        return self._misdirected(request) or HTMLResponse(
            dashboard.render(self._overview(), time.time()).encode(errors="replace"), headers=_PAGE_HEADERS
        )

    async def health(self, request: Request) -> Response:
        """Good while GitHub is down too, since a restart would not help."""
        return PlainTextResponse("ok\n")

    async def metrics(self, request: Request) -> Response:
        registry = prometheus_client.CollectorRegistry()
        registry.register(Figures(self._overview(), self._webhooks))
        text = prometheus_client.generate_latest(registry)
        return self._misdirected(request) or Response(text, media_type="text/plain; version=0.0.4; charset=utf-8")

    async def _take(self, request: Request) -> str:
        signature = request.headers.get("x-hub-signature-256", "")
        if int(request.headers.get("content-length", 0)) > MAX_BYTES:
            return "oversized"
        if not self._secret:
            return "unsigned"
        delivery = Delivery(self._secret)
        async for chunk in request.stream():
            delivery.feed(chunk)
            if delivery.size > MAX_BYTES:
                return "oversized"
        if not delivery.is_signed(signature):
            return "unsigned"
        event, identifier = (request.headers.get(f"x-github-{name}", "")[:100] for name in ("event", "delivery"))
        return self._receiver.receive(event, identifier, delivery)

    def _misdirected(self, request: Request) -> Response | None:
        """Neither a tunnel opened for webhooks nor a web page that rebinds its name may publish private titles."""
        host = re.sub(r":\d+$", "", request.headers.get("host", "")).strip("[]").lower()
        if host in self._hosts or "*" in self._hosts or _is_address(host):
            return None
        return PlainTextResponse("This page is not served under this name; start the bot with --allow-host.\n", 421)


@contextlib.contextmanager
def serving(endpoints: Endpoints, host: str, port: int) -> Iterator[str]:
    """Serve in a thread, and give the address."""
    options = uvicorn.Config(
        endpoints.application(), log_config=None, access_log=False, lifespan="off", timeout_graceful_shutdown=5
    )
    with _listen(host, port) as listener:
        server = uvicorn.Server(options)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}/"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, OverflowError, TypeError) as error:
        raise UserError(f"cannot listen on {host}:{port}: {error}; choose another --host or --port") from None
    # Connections inherit this. Without it, each reply on a kept connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
