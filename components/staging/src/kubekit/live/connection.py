"""An authenticated connection to the server that a kubeconfig names.

lightkube supplies the configuration, TLS and credentials. aiohttp carries the requests, for a third of the CPU time.
"""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Iterator, Mapping

import aiohttp
import httpx2
import msgspec
import yaml
from lightkube import ConfigError, KubeConfig, SingleConfig
from lightkube.config.client_adapter import user_auth, verify_cluster
from lightkube.config.models import User

from kubekit.cli.documents import read_settings
from kubekit.cli.errors import InputError

JSON = "application/json"
_ATTEMPTS_WHEN_THROTTLED = 10


class ApiError(Exception):
    """A request that failed. `code` is 0 if no answer came."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def may_have_succeeded(self) -> bool:
        """A write can be stored though its answer is lost, or times out on the way from etcd."""
        return not 400 <= self.code < 500


class Status(msgspec.Struct):
    code: int = 0
    message: str = ""


def read_kubeconfig(path: str | None) -> SingleConfig:
    """The current context of the file, or else of the pod or the user's environment."""
    with _reading(path or os.environ.get("KUBECONFIG") or "kubeconfig"):
        config = (KubeConfig.from_dict(read_settings(path).body, path) if path else KubeConfig.from_env()).get()
    assert config is not None
    return config


class Connection:
    def __init__(self, config: SingleConfig, agent: str) -> None:
        self.namespace = config.namespace
        self._server = config.cluster.server
        self._user = config.user or User()
        self._name = str(config.fname or "the pod's service account")
        with _reading(self._name):
            if self._user.token_file:
                self._user = msgspec.structs.replace(self._user, token_file=str(config.abs_file(self._user.token_file)))
            if (scheme := httpx2.URL(self._server).scheme) not in ("https", "http"):
                raise ConfigError(f'the server "{self._server}" does not start with https://')
            if user_auth(self._user) and scheme == "http":
                raise ConfigError(f"its credentials would go to {self._server} unencrypted; use https://")
            tls = verify_cluster(config.cluster, self._user, config.abs_file)
        connector = aiohttp.TCPConnector(ssl=tls, limit=0, keepalive_timeout=60)
        self._session = aiohttp.ClientSession(
            connector=connector,
            headers={"User-Agent": agent},
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        self._credentials: dict[str, str] | None = None

    async def aclose(self) -> None:
        await self._session.close()

    @contextlib.asynccontextmanager
    async def open(
        self,
        method: str,
        path: str = "",
        *,
        query: Mapping[str, str] | None = None,
        body: object = None,
        media: str = JSON,
        accept: str = JSON,
        timeout: float = 70,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """A successful response. Every other outcome, while its body is read and decoded too, raises an ApiError."""
        url = self._server.rstrip("/") + path if path else self._server
        data = None if body is None else msgspec.json.encode(body)
        limit = aiohttp.ClientTimeout(total=timeout, connect=10)
        try:
            for attempt in range(1, _ATTEMPTS_WHEN_THROTTLED + 1):
                credentials = await self._authenticate() if self._credentials is None else self._credentials
                headers = {"Content-Type": media, "Accept": accept, **credentials}
                async with self._session.request(
                    method, url, params=query, data=data, headers=headers, timeout=limit, allow_redirects=False
                ) as response:
                    if response.status < 300:
                        yield response
                        return
                    error = _error(response.status, await response.read())
                # Neither of these was acted on, so even a write can be sent again. Tokens rotate.
                if error.code == 401 and attempt == 1:
                    self._credentials = None
                elif error.code == 429:
                    pause = response.headers.get("Retry-After", "")
                    await asyncio.sleep(min(int(pause), 10) if pause.isdecimal() else 1)
                else:
                    break
        except (aiohttp.ClientError, OSError) as failure:
            raise ApiError(0, f"{self._server}: {str(failure) or 'timed out'}") from None
        except (msgspec.DecodeError, RecursionError) as failure:
            raise ApiError(0, f"{self._server}: the answer cannot be read: {failure}") from None
        raise error

    async def _authenticate(self) -> dict[str, str]:
        request = httpx2.Request("GET", self._server)
        if auth := user_auth(self._user):
            try:
                async with contextlib.aclosing(auth.async_auth_flow(request)) as flow:
                    await anext(flow)
            except (ConfigError, ValueError, KeyError) as error:
                raise ApiError(401, f"{self._name}: no credentials: {error}") from None
        self._credentials = {name: value.strip() for name, value in request.headers.items() if name == "authorization"}
        return self._credentials


def _error(code: int, body: bytes) -> ApiError:
    try:
        message = msgspec.json.decode(body, type=Status).message
    except msgspec.DecodeError:
        message = body[:200].decode(errors="replace").strip()
    return ApiError(code, message or f"HTTP status {code}")


@contextlib.contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except KeyError as error:
        raise InputError(f"{name}: not a complete kubeconfig: {error} is missing") from None
    except OSError as error:
        raise InputError(f"{name}: the file or a certificate that it names: {error.strerror or error}") from None
    except (AttributeError, TypeError, yaml.YAMLError):
        raise InputError(f"{name}: not a kubeconfig") from None
    except (ConfigError, ValueError, httpx2.InvalidURL) as error:
        raise InputError(f"{name}: {error}") from None
