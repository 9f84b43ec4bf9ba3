"""Keeps every test away from the user's settings, cache and credentials."""

import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    for name in list(os.environ):
        if name.startswith(("GITHUB_", "GH_", "KUBEWRIGHT_", "BUILD_WORK")) or name in ("GIT_DIR", "KUBECONFIG"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("KUBEWRIGHT_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "contributor")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "contributor@example.com")
