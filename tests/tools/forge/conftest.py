import pytest

from kubewright.forge.github.repository import connect_to
from kubewright.repo.settings.github import GithubSettings
from tests.support.github.fixtures import github

__all__ = ["github"]


@pytest.fixture
def pauses():
    return []


@pytest.fixture
def repository(github, pauses):
    """The stand-in's repository, through a client that notes its pauses instead of taking them."""
    connected = connect_to(github.name, GithubSettings())
    connected.api.sleep = pauses.append
    return connected
