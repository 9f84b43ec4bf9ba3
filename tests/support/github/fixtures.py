"""The `github` fixture. Import it into a test module or a conftest.py."""

import pytest

from tests.support.github.hub import GitHub


@pytest.fixture
def github(tmp_path_factory, monkeypatch, isolated):
    """A running stand-in with an empty repository, and an environment whose GitHub variables point at it."""
    with GitHub(tmp_path_factory.mktemp("github")) as hub:
        for name, value in hub.environment.items():
            monkeypatch.setenv(name, value)
        yield hub


@pytest.fixture
def project(github, tmp_path):
    """The stand-in with a repository that is ready for the bot."""
    from tests.support.github.project import Project

    return Project(github, tmp_path)
