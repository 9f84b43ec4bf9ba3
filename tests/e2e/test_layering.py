"""This repository keeps its own layering, and its .import-restrictions files would notice if it did not."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def copy(repo):
    for name in ("tools", "components"):
        shutil.copytree(ROOT / name, repo.root / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "pyproject.toml", repo.root)
    return repo


def test_an_import_against_the_layers_is_a_finding_and_nothing_else_is(copy):
    breaches = {
        "components/admission/core/breach.py": "scheduler.core",
        "components/controller/breach.py": "kubewright.repo",
        "components/scheduler/breach.py": "components.staging.src.kubekit.api",
        "components/staging/src/kubekit/breach.py": "controller.core",
        "tools/kubewright/cli/breach.py": "kubekit.api",
        "tools/kubewright/index/loading/breach.py": "kubewright.buildfiles.plan",
        "tools/kubewright/notes/breach.py": "kubewright.owners",
        "tools/kubewright/repo/breach.py": "kubewright.index.tree",
    }
    copy.write({path: f"import {name}\n" for path, name in breaches.items()})
    assert [finding["path"] for finding in copy.run("imports", "check", "--format", "json").json()] == list(breaches)
