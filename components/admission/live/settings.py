"""The files that the webhook reads again while it runs: its certificate and its image policy."""

import argparse
import asyncio
import logging
import ssl
from collections.abc import Callable
from pathlib import Path

from prometheus_client import Gauge

from admission.core.configuration import read_image_policy
from admission.live.backend import Backend
from kubekit.cli.errors import InputError
from kubekit.live.connection import read_kubeconfig
from kubekit.live.service import Runtime

_POLL_SECONDS = 1
_RETIREMENT_SECONDS = 30
_BROKEN = Gauge(
    "kubewright_admission_reload_failing", "1 while a file is bad and its last good state holds.", ("file",)
)
_log = logging.getLogger(__name__)


class Settings:
    """Raises an InputError if a file is bad at the start. Later, a bad file leaves its last good state in force."""

    def __init__(self, runtime: Runtime, arguments: argparse.Namespace) -> None:
        self._runtime = runtime
        self._certificate, self._key = arguments.tls_cert_file, arguments.tls_private_key_file
        self._configuration = arguments.admission_control_config_file
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.backend: Backend | None = None
        self._loaded: list[bytes] = []
        if not arguments.allow_any_caller:
            self._require_callers_from(arguments.client_ca_file)
        for name, load in {"certificate": self._load_certificate, "configuration": self._load_policy}.items():
            load()
            runtime.spawn(_keep_loading(name, load))

    def _require_callers_from(self, authority: str) -> None:
        """Turn away, in the handshake, whoever has no certificate from this authority."""
        try:
            self.tls.load_verify_locations(cadata=Path(authority).read_text(encoding="ascii", errors="ignore"))
        except (ssl.SSLError, ValueError):
            raise InputError(f"{authority}: holds no PEM certificate") from None
        self.tls.verify_mode = ssl.CERT_REQUIRED

    async def aclose(self) -> None:
        if self.backend:
            await self.backend.aclose()

    def _load_certificate(self) -> None:
        contents = [Path(path).read_bytes() for path in (self._certificate, self._key)]
        if contents == self._loaded:
            return
        # A pair that does not match would leave the context in use without a key, so it is tried on another first.
        for context in (ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), self.tls):
            try:
                context.load_cert_chain(self._certificate, self._key, password="")
            except ssl.SSLError:
                raise InputError(f"{self._certificate} and {self._key} are not a PEM certificate and its key") from None
        self._loaded = contents
        _log.info("loaded the certificate")

    def _load_policy(self) -> None:
        policy = read_image_policy(self._configuration) if self._configuration else None
        wanted = (policy, read_kubeconfig(policy.kube_config_file)) if policy else None
        previous = self.backend
        if wanted == ((previous.policy, previous.config) if previous else None):
            return
        self.backend = Backend(*wanted) if wanted else None
        _log.info("loaded the configuration")
        if previous:
            self._runtime.spawn(_retire(previous))


async def _keep_loading(name: str, load: Callable[[], None]) -> None:
    reported = ""
    while True:
        _BROKEN.labels(name).set(bool(reported))
        await asyncio.sleep(_POLL_SECONDS)
        try:
            load()
            reported = ""
        except (InputError, OSError) as error:
            if str(error) != reported:
                _log.error("keeping the last good %s: %s", name, error)
            reported = str(error)


async def _retire(backend: Backend) -> None:
    """Requests under way may still be using it."""
    try:
        await asyncio.sleep(_RETIREMENT_SECONDS)
    finally:
        await backend.aclose()
