import pytest

from tests.support.github.fixtures import github
from tests.support.history import History

__all__ = ["github"]


@pytest.fixture
def history(repo):
    return History(repo)
