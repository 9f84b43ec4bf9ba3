"""Whatever happens to the work tree, the kept graph is the one that a first run reads."""

import os
import random
import shutil
from pathlib import Path

import pytest

from kubewright.index.targets import target_graph
from kubewright.index.tree import Index
from kubewright.repo.workspace import Workspace

GLOBS = 'filegroup(name = "g", srcs = glob(["**/*.txt", "x/y/a.go"]))'
LOADS = 'load("//:defs.%s", "SRCS")\nfilegroup(name = "l", srcs = SRCS)'


def packages(repo, index=None):
    index = index or Index(Workspace(str(repo.root)))
    # A stamp is random until the time of the file is old enough to trust, and only then is the cache put to the test.
    (repo.root / ".git/clock").touch()
    while index.file_stamp(".git/clock") != index.file_stamp(".git/clock"):
        os.sched_yield()
    found = target_graph(index).packages
    index.save()
    return found


@pytest.mark.parametrize("suffix", ["bzl", "scl"])
def test_a_loaded_file_is_read_again_once_it_changes(repo, suffix):
    repo.write({"BUILD": "", "a/BUILD": LOADS % suffix})
    for name in ("old", "new"):
        repo.write({f"defs.{suffix}": f'SRCS = ["{name}"]'})
        assert packages(repo)["a"].rules[0].local == [name]


def test_an_edited_source_loads_no_package_again(repo):
    repo.write({"a/BUILD": GLOBS, "a/a.go": ""})
    packages(repo)
    [kept] = Path(Workspace(str(repo.root)).cache.directory).rglob("targets")
    before = os.stat(kept).st_ino
    repo.write({"a/a.go": "package a"})
    packages(repo)
    assert os.stat(kept).st_ino == before


def test_an_index_with_an_old_view_leaves_no_old_view_behind(repo):
    repo.write({"a/a.go": ""})
    index = Index(Workspace(str(repo.root)))
    assert index.find("BUILD") == []
    repo.write({"a/BUILD": ""})
    packages(repo, index)
    assert list(packages(repo)) == ["a"]


def change(dice, repo):
    directory = "/".join(dice.choices("xy", k=dice.randint(1, 3)))
    path = repo.root / directory / dice.choice(["BUILD", "BUILD.bazel", "a.txt", "a.go", "link.txt", "link"])
    if dice.random() < 0.1:
        shutil.rmtree(path.parent, ignore_errors=True)
    elif path.is_symlink() or (path.exists() and dice.random() < 0.5):
        path.unlink()
    elif path.stem == "link":
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(repo.root / dice.choice(["x/a.txt", "y/x", "y/y/a.txt"]))
    else:
        repo.write({path: dice.choice([GLOBS, GLOBS, LOADS % "bzl", ""]), "defs.bzl": f'SRCS = ["{directory}"]'})


def test_random_changes_give_what_an_empty_cache_gives(repo, monkeypatch):
    dice = random.Random(1)
    repo.write({"BUILD": GLOBS})
    for _ in range(25):
        for _ in range(3):
            change(dice, repo)
        kept = packages(repo)
        with monkeypatch.context() as patch:
            patch.setenv("KUBEWRIGHT_CACHE_DIR", os.devnull)
            assert kept == target_graph(Index(Workspace(str(repo.root)))).packages
    assert len(kept) > 3
