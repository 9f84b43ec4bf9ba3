import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.go_trees import snapshot
from tests.support.scratch import Scratch

PROJECT = {
    "src/app/__init__.py": "",
    "src/app/base.py": "ONE = 1\n",
    "src/app/old/__init__.py": "from .core import TWO\n",
    "src/app/old/core.py": "from ..base import ONE\n\nTWO = ONE + 1\n",
    "src/app/side/__init__.py": "",
}
USERS = [
    "from app.old import TWO as result\n",
    "from app import old\nresult = old.TWO\n",
    "from ..old.core import *\nresult = TWO\n",
    "from .. import old as o\nresult = o.TWO\n",
    "import app.old.core as c\nresult = c.TWO\n",
    "import app.old.core\nresult = int(f'{app.old.core.TWO}')\n",
]
AWKWARD_USERS = [
    "from app import base, old\nresult = old.TWO * base.ONE\n",
    "from app import (\n    old,  # why\n    base,\n)\nresult = old.TWO * base.ONE\n",
    "if True: from .. import old, \\\n  base\nresult = old.TWO * base.ONE\n",
    "import app.old\nresult = app.old.TWO * bool(app.__name__)\n",
    "import app.old\nfresh = kit = 1\nresult = app.old.TWO * fresh * kit\n",
    "import app.old, types\nown = lambda app: app.old\nresult = app.old.TWO * own(types.SimpleNamespace(old=1))\n",
    "from app import (\n    old\n    , base\n)\nresult = old.TWO * base.ONE\n",
]


def move(repo, old, new):
    result = repo.run("imports", "move", old, new)
    assert result.status == 0, result.stderr


def results(repo, modules):
    script = "import importlib, sys; sys.path += ['src', 'staging/src']\n"
    script += f"print(*(importlib.import_module(name).result for name in {modules}))"
    done = subprocess.run([sys.executable, "-Bc", script], cwd=repo.root, capture_output=True, text=True)
    return done.stdout.split() or done.stderr


@pytest.mark.parametrize("new", ["src/app/fresh", "src/app/side/deep/old", "src/fresh", "src/app/old/v1", "fresh"])
def test_moved_code_still_imports_and_runs(repo, new):
    users = {f"src/app/side/user{number}.py": source for number, source in enumerate(USERS + AWKWARD_USERS)}
    repo.write(PROJECT | users)
    move(repo, "src/app/old", new)
    assert results(repo, [f"app.side.user{number}" for number in range(len(users))]) == ["2"] * len(users)


def test_a_package_moves_into_staging_only_without_the_main_repository(repo):
    repo.write(PROJECT | {"src/app/side/user.py": AWKWARD_USERS[4]})
    assert "from the main repository" in repo.run("imports", "move", "src/app/old", "staging/src/kit").stderr
    repo.write({"src/app/old/core.py": "TWO = 2\n"})
    move(repo, "src/app/old", "staging/src/kit")
    assert results(repo, ["app.side.user"]) == ["2"]


def test_a_top_package_is_renamed_and_a_source_root_moves_without_changes(repo):
    repo.write(PROJECT | {"user.py": "import app, app.old\nresult = app.old.TWO * bool(app)\n"})
    move(repo, "src/app", "src/shop")
    assert results(repo, ["user"]) == ["2"]
    assert repo.run("imports", "move", "src", "python/src", "--format", "json").json()["changed"] == []


def test_a_folder_that_shares_its_name_with_a_library_takes_no_imports_along(repo):
    repo.write({"yaml/check.py": "import yaml\nfrom yaml import safe_load\n"})
    assert repo.run("imports", "move", "yaml", "manifests", "--format", "json").json()["changed"] == []


def test_restrictions_and_build_files_follow(repo):
    rule = "rules:\n- selectorRegexp: ^app[.]%s\\b\n  allowedPrefixes: [app.%s]\n"
    repo.write(PROJECT | {"src/app/side/user.py": USERS[0], "src/app/side/.import-restrictions": rule % ("old", "old")})
    repo.write({"WORKSPACE": "", "kubewright.toml": "[python]\n", "src/BUILD.bazel": "# gazelle:python_root\n"})
    repo.run("verify", "--fix")
    assert repo.run("verify").stdout == ""
    move(repo, "src/app/old", "src/app/deep/fresh")
    assert repo.read("src/app/side/.import-restrictions") == rule % ("deep[.]fresh", "deep.fresh")
    assert '"//src/app/deep/fresh"' in repo.read("src/app/side/BUILD.bazel")
    assert repo.run("verify").stdout == ""


@settings(max_examples=20)
@given(st.lists(st.sampled_from(USERS), min_size=1), st.lists(st.sampled_from(["a", "old", "side"]), max_size=2))
def test_moving_there_and_back_restores_the_tree(users, way):
    with tempfile.TemporaryDirectory() as directory:
        repo, new = Scratch(Path(directory)), "/".join(["src/app", *way, "fresh"])
        repo.write(PROJECT | {f"src/app/side/user{number}.py": source for number, source in enumerate(users)})
        before = snapshot(repo.root)
        move(repo, "src/app/old", new)
        move(repo, new, "src/app/old")
        assert snapshot(repo.root) == before


def test_a_project_keeps_its_own_package_when_a_namesake_in_another_moves(repo):
    project = {"pyproject.toml": "", "src/app/__init__.py": "", "src/app/old/__init__.py": ""}
    project |= {"tests/test_old.py": "import app.old\n"}
    repo.write({f"{home}/{path}": content for home in "abc" for path, content in project.items()})
    assert repo.run("imports", "why", "b/tests", "b/src/app/old").status == 0
    result = repo.run("imports", "move", "b/src/app/old", "b/src/app/fresh", "--format", "json")
    assert result.json()["changed"] == ["b/tests/test_old.py"]


def test_a_script_follows_the_package_beside_it(repo):
    repo.write({"hack/old/__init__.py": "TWO = 2\n", "hack/run.py": "from old import TWO\n"})
    move(repo, "hack/old", "hack/fresh")
    assert repo.read("hack/run.py") == "from fresh import TWO\n"
