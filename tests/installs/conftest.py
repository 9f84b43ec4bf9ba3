from tests.support.fixtures import repo
from tests.support.github.fixtures import github

__all__ = ["github", "repo"]
