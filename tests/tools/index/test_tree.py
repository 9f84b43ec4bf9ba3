import os
import shutil
import time
from pathlib import Path

import pytest

from kubewright.index.go import go_files
from kubewright.index.tree import Index
from kubewright.repo.workspace import Workspace


def stamp(repo, directory="a", *, settled=True):
    time.sleep(0.03 * settled)
    index = Index(Workspace(str(repo.root)))
    found = index.stamp(directory)
    index.save()
    return found


def rewrite_unnoticeably(path):
    status = path.stat()
    path.write_text("y")
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


@pytest.mark.parametrize(
    ("change", "matters"),
    [
        (lambda root: rewrite_unnoticeably(root / "a/f.go"), True),
        (lambda root: rewrite_unnoticeably(root / "target"), True),
        (lambda root: (root / "absent").write_text("x"), True),
        (lambda root: (root / "a/new.txt").touch(), True),
        (lambda root: (root / "a/notes.txt").write_text("longer"), False),
        (lambda root: (root / "a/b/g.go").write_text("longer"), False),
    ],
)
def test_a_stamp_changes_with_the_listing_and_the_sources_alone(repo, change, matters):
    repo.write({"a/f.go": "x", "a/notes.txt": "x", "a/b/g.go": "x", "target": "x"})
    (repo.root / "a/linked.go").symlink_to("../target")
    (repo.root / "a/broken.go").symlink_to("../absent")
    before = stamp(repo)
    assert stamp(repo) == before
    change(repo.root)
    assert (stamp(repo) != before) == matters


def test_a_walk_leaves_out_git_links_and_what_bazel_ignores(repo):
    repo.write({".bazelignore": "out/\n", "out/deep/OWNERS": "", "a/b/OWNERS": "", "a/NOT_OWNERS": ""})
    (repo.root / "link").symlink_to("a")
    index = Index(Workspace(str(repo.root)))
    assert (list(index.walk()), index.find("OWNERS")) == (["", "a", "a/b"], ["a/b/OWNERS"])
    repo.write({"c/OWNERS": ""})
    index.forget()
    assert index.find("OWNERS") == ["a/b/OWNERS", "c/OWNERS"]


def test_the_cache_forgets_directories_that_are_gone(repo):
    def size_after(generation):
        repo.write({f"{generation}/{number}/a.go": "package a" for number in range(20)})
        index = Index(Workspace(str(repo.root)))
        for directory in index.walk():
            go_files(index, directory)
        index.save()
        shutil.rmtree(repo.root / generation)
        return sum(path.stat().st_size for path in Path(index.workspace.cache.directory).glob("*/*"))

    assert size_after("a") * 1.2 > size_after("b")
