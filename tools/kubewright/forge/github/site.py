"""Which GitHub, and which repository on it. Nothing here asks the network or imports PyGithub."""

import os
import re
from typing import NamedTuple
from urllib.parse import urlsplit

from kubewright.repo.errors import UserError
from kubewright.repo.settings.github import GithubSettings
from kubewright.repo.workspace import Workspace

_NAME = re.compile(r"[\w-]+/(?!\.\.?$)[\w.-]+", re.ASCII)
_REMOTE = re.compile(
    r"(?:[\w+]+://)?(?:[^@/]+@)?(?P<host>[^:/]+)(?::\d+(?=/))?[:/]+(?P<name>[^/]+/[^/]+?)(?:\.git)?/?", re.ASCII
)


class Site(NamedTuple):
    api_url: str
    server_url: str

    @classmethod
    def from_environment(cls) -> "Site":
        """GITHUB_API_URL and GITHUB_SERVER_URL. Either implies the other, and neither means github.com."""
        api, server = _address("GITHUB_API_URL"), _address("GITHUB_SERVER_URL")
        if not server:
            server = api.removesuffix("/api/v3").replace("://api.", "://", 1) or "https://github.com"
        if not api:
            api = server.replace("://", "://api.", 1) if _is_hosted(server) else f"{server}/api/v3"
        return cls(api, server)

    @property
    def hosted(self) -> bool:
        """Whether GitHub runs it. An Enterprise Server limits no rates unless its administrator says so."""
        return _is_hosted(self.server_url)


def has_credentials() -> bool:
    """Whether the environment holds a token or names an App."""
    return any(os.environ.get(name, "").strip() for name in ("GITHUB_TOKEN", "GH_TOKEN", "GITHUB_APP_ID"))


def repository_name(workspace: Workspace) -> str | None:
    """OWNER/NAME from the settings, a git remote on this GitHub, or the Actions run. None if none of them says."""
    if name := workspace.config.get(GithubSettings).repository:
        return checked_name(name, "kubewright.toml: github.repository")
    host = urlsplit(Site.from_environment().server_url).hostname
    remotes = _remotes(workspace)
    for remote in sorted(remotes, key=lambda remote: (remote != "upstream", remote != "origin")):
        found = _REMOTE.fullmatch(remotes[remote])
        if found and found["host"].lower() in (host, f"ssh.{host}", f"www.{host}") and _NAME.fullmatch(found["name"]):
            return found["name"]
    name = os.environ.get("GITHUB_REPOSITORY")
    return checked_name(name, "GITHUB_REPOSITORY") if name else None


def web_url(workspace: Workspace) -> str | None:
    """The repository's page, for links."""
    name = repository_name(workspace)
    return f"{Site.from_environment().server_url}/{name}" if name else None


def checked_name(name: str, source: str) -> str:
    """A repository's name, once it is known to be safe inside a URL or a path."""
    if not _NAME.fullmatch(name):
        raise UserError(f'{source}: "{name}" is not a repository; write it as OWNER/NAME')
    return name


def _remotes(workspace: Workspace) -> dict[str, str]:
    try:
        lines = workspace.git.run("config", "--get-regexp", r"^remote\..*\.url$").splitlines()
    except UserError:
        return {}
    return {key[len("remote.") : -len(".url")]: url for key, _, url in (line.partition(" ") for line in lines)}


def _address(variable: str) -> str:
    value = os.environ.get(variable, "").strip().rstrip("/")
    found = re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-f:]+\])(?::(\d{1,5}))?(?:/[\w./-]*)?", value, re.ASCII)
    if value and (not found or int(found[1] or 0) > 65535):
        raise UserError(f"{variable}: this must be an address such as https://github.example.com, with no password")
    return value


def _is_hosted(server_url: str) -> bool:
    host = urlsplit(server_url).hostname or ""
    return host == "github.com" or host.endswith(".ghe.com")
