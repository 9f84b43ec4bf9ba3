"""One repository on GitHub, which the other modules of this package act on."""

from dataclasses import dataclass
from typing import Any

from kubewright.forge.github import credentials
from kubewright.forge.github.api import Api
from kubewright.forge.github.errors import RefusedError
from kubewright.forge.github.site import Site, checked_name, repository_name
from kubewright.repo.errors import UserError
from kubewright.repo.settings.github import GithubSettings
from kubewright.repo.workspace import Workspace


@dataclass(frozen=True)
class Repository:
    name: str
    """OWNER/NAME."""
    api: Api

    @property
    def path(self) -> str:
        return f"/repos/{self.name}"

    @property
    def url(self) -> str:
        return f"{self.api.site.server_url}/{self.name}"

    def query(self, fields: str, parameters: str = "", fragments: str = "", **variables: object) -> Any:
        """Ask GraphQL for fields of the repository. `parameters` declares the variables: "$after: String"."""
        owner, name = self.name.split("/")
        head = f"query($owner: String!, $name: String!, {parameters})"
        text = f"{head} {{ repository(owner: $owner, name: $name) {{ {fields} }} }} {fragments}"
        found = self.api.graphql(text, owner=owner, name=name, **variables)["repository"]
        if found is None:
            raise RefusedError(f"{self.url} was not found; check the name, and that the token or App may see it", 404)
        return found


def connect(workspace: Workspace, name: str | None = None) -> Repository:
    """The repository that a work tree belongs to, or the named one. No request is made yet."""
    name = checked_name(name, "--repo") if name else repository_name(workspace)
    if not name:
        raise UserError(
            f"no git remote here is on {Site.from_environment().server_url}; set `repository` under [github] in "
            "kubewright.toml, and GITHUB_SERVER_URL for GitHub Enterprise"
        )
    return connect_to(name, workspace.config.get(GithubSettings))


def connect_to(name: str, settings: GithubSettings) -> Repository:
    """A repository by its name, with the address and credentials of the environment."""
    site = Site.from_environment()
    return Repository(name, Api(site, credentials.from_environment(site, name, settings), settings))
