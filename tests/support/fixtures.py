"""Fixtures for the tests of kubewright itself. The components' tests do without, so they do not depend on it."""

import pytest

from tests.support.scratch import Scratch


@pytest.fixture
def repo(tmp_path):
    """An empty git repository on the branch main."""
    return Scratch(tmp_path / "repo")
