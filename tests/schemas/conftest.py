from tests.support.fixtures import repo
from tests.support.github.fixtures import github, project

__all__ = ["github", "project", "repo"]
