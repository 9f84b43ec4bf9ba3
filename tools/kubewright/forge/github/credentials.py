"""Who we are to GitHub: a token, or an App's installation, from the environment."""

import os
import threading
import time

import jwt
from github import Auth

from kubewright.forge.github.api import Api
from kubewright.forge.github.site import Site
from kubewright.repo.errors import UserError
from kubewright.repo.settings.github import GithubSettings
from kubewright.repo.text import read_text

# An installation's token lasts an hour; a long push must not outlive the one it started with.
_TOKEN_SECONDS = 45 * 60


class Installation(Auth.Auth):
    """An App on one repository. Unlike PyGithub's own, it retries, and it keeps the permissions it was granted."""

    def __init__(self, app: Api, repository: str, key: str) -> None:
        self._app, self._repository, self.key = app, repository, key
        self._lock = threading.Lock()
        self._token, self._expires = "", 0.0
        self.permissions: dict[str, str] = {}
        self.login = ""

    @property
    def token_type(self) -> str:
        return "token"

    @property
    def token(self) -> str:
        with self._lock:
            if time.time() >= self._expires:
                self._renew()
            return self._token

    def _renew(self) -> None:
        installation = self._app.find(f"/repos/{self._repository}/installation")
        if not installation:
            raise UserError(f"the App in GITHUB_APP_ID is not installed on {self._repository}; install it there")
        only = {"repositories": [self._repository.partition("/")[2]]}
        granted = self._app.write("POST", f"/app/installations/{installation['id']}/access_tokens", only)
        self._token, self._expires = granted["token"], time.time() + _TOKEN_SECONDS
        self.permissions, self.login = granted.get("permissions", {}), f"{installation['app_slug']}[bot]"


def from_environment(site: Site, repository: str, settings: GithubSettings) -> Auth.Auth:
    """The App in GITHUB_APP_ID if there is one, since Actions always has a token too; else the token."""
    if app_id := os.environ.get("GITHUB_APP_ID", "").strip():
        key = _key(app_id)
        return Installation(Api(site, Auth.AppAuth(app_id, key), settings), repository, key)
    for variable in ("GITHUB_TOKEN", "GH_TOKEN"):
        if token := os.environ.get(variable, "").strip():
            if not token.isascii() or not token.isprintable() or " " in token:
                raise UserError(f"{variable}: this has characters that no token has; copy it again")
            return Auth.Token(token)
    raise UserError("there are no GitHub credentials; set GITHUB_TOKEN, or GITHUB_APP_ID and GITHUB_APP_PRIVATE_KEY")


def lasting_secret(auth: Auth.Auth) -> str:
    """What stays the same from run to run and nobody else knows: the App's key, or the token."""
    return auth.key if isinstance(auth, Installation) else auth.token


def _key(app_id: str) -> str:
    source, key = "GITHUB_APP_PRIVATE_KEY", os.environ.get("GITHUB_APP_PRIVATE_KEY", "")
    if not key and (path := os.environ.get("GITHUB_APP_PRIVATE_KEY_FILE")):
        source, key = path, read_text(path, path)
    if not key.strip():
        raise UserError("GITHUB_APP_ID is set without a key; set GITHUB_APP_PRIVATE_KEY or GITHUB_APP_PRIVATE_KEY_FILE")
    # Keys pasted into one-line settings arrive with their line ends spelled out.
    key = key.replace("\\n", "\n")
    try:
        Auth.AppAuth(app_id, key).create_jwt()
    except (jwt.PyJWTError, ValueError, TypeError, AttributeError):
        raise UserError(f"{source}: this is not an App's private key; use the whole .pem file from GitHub") from None
    return key
