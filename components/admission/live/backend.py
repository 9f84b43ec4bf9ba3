"""Asks the image policy backend, and remembers its answers."""

import asyncio
import hashlib
import logging
import time

import msgspec
from lightkube import SingleConfig

from admission.core.configuration import ImagePolicy
from admission.core.images import Admitted, ImageReview, Verdict, heed, without_verdict
from kubekit.api.meta import Json
from kubekit.live.connection import ApiError, Connection

_REMEMBERED = 4096
_ATTEMPTS = 3
_PATIENCE_SECONDS = 5
_log = logging.getLogger(__name__)


class Backend:
    def __init__(self, policy: ImagePolicy, config: SingleConfig) -> None:
        self.policy, self.config = policy, config
        self._connection = Connection(config, "kubewright-admission")
        self._verdicts: dict[bytes, tuple[Verdict, float]] = {}

    async def aclose(self) -> None:
        await self._connection.aclose()

    async def check(self, review: Json) -> Admitted:
        """Admit the images, or raise a Refusal."""
        key = hashlib.sha256(msgspec.json.encode(review, order="sorted")).digest()
        verdict, expiry = self._verdicts.get(key, (None, 0))
        if verdict is None or time.monotonic() >= expiry:
            try:
                async with asyncio.timeout(_PATIENCE_SECONDS):
                    verdict = await self._ask(review)
            except (ApiError, TimeoutError) as error:
                problem = str(error) or "timed out"
                _log.warning("image policy backend: %s", problem)
                return without_verdict(problem, default_allow=self.policy.default_allow)
            self._verdicts.pop(key, None)
            self._verdicts[key] = (verdict, time.monotonic() + self.policy.seconds_to_keep(allowed=verdict.allowed))
            if len(self._verdicts) > _REMEMBERED:
                del self._verdicts[next(iter(self._verdicts))]
        return heed(verdict)

    async def _ask(self, review: Json, attempts: int = _ATTEMPTS) -> Verdict:
        try:
            async with self._connection.open("POST", body=review) as response:
                return msgspec.json.decode(await response.read(), type=ImageReview).status
        except ApiError as error:
            if attempts == 1 or 400 <= error.code < 500:
                raise
        await asyncio.sleep(self.policy.seconds_between_attempts)
        return await self._ask(review, attempts - 1)
