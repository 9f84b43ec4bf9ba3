"""Candidates, and the pre-push hook's copy, in repositories with submodules. Every address is a local directory."""

import os
import shutil
from pathlib import Path

import pytest

from kubewright.forge.submodules import Project, SubmoduleError, resolve_url
from kubewright.forge.worktree import check_out
from kubewright.repo.git import Git
from tests.support.queue import Gitlink, make_branches
from tests.support.scratch import Scratch

LIB = "third party/líb"


def declare(name, path, url, more=""):
    return f'[submodule "{name}"]\npath = {path}\nurl = {url}\n{more}'


def commit_on(repo, branch, files, parent="refs/heads/main^0"):
    make_branches(repo, {branch: files}, parent)
    return Gitlink(repo.git("rev-parse", branch))


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """Made once, since a copy costs no git process. Their addresses are relative."""
    root = tmp_path_factory.mktemp("originals")
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("GIT_DIR", raising=False)
        patch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        inner, lib, app = (Scratch(root / name) for name in ("inner", "lib", "app"))
        files = {"version": "1", ".gitmodules": declare("inner", "inner", "../inner")}
        pin = commit_on(lib, "main", files | {"inner": commit_on(inner, "main", {"deep": "deep"}, None)}, None)
        lib.git("tag", "v1")
        commit_on(app, "main", {".gitmodules": declare("lib", LIB, "../lib"), LIB: pin}, None)
        app.git("reset", "--hard")
    return root


@pytest.fixture
def lib(tmp_path, originals):
    """A repository that has a submodule of its own."""
    shutil.copytree(originals, tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("hooks"))
    return Scratch(tmp_path / "lib", git=False)


@pytest.fixture
def app(tmp_path, lib):
    """Its submodule has not been initialised."""
    return Scratch(tmp_path / "app", git=False)


@pytest.fixture
def stranger(tmp_path):
    repo = Scratch(tmp_path / "stranger")
    return commit_on(repo, "main", {"version": "theirs"}, None)


@pytest.fixture
def files_of(app, tmp_path):
    def check_out_and_list(branch):
        tree = tmp_path / "tree"
        check_out(
            Project.top(Git(str(app.root)), "main", str(tmp_path / "downloads")),
            app.git("rev-parse", branch),
            str(tree),
        )
        found = (path.relative_to(tree) for path in tree.rglob("*") if path.is_file())
        return {str(path): (tree / path).read_text() for path in found if ".git" not in str(path)}

    return check_out_and_list


def initialise(app):
    app.git("-c", "protocol.file.allow=always", "submodule", "update", "-q", "--init", "--recursive")


def queue(app, test, *branches):
    return app.run("queue", "run", "--base", "main", "--format", "json", "--test", test, *branches)


def test_tests_see_submodules_and_a_bad_update_of_one_is_rejected(app, lib):
    commit_on(app, "good", {"file": ""})
    commit_on(app, "breaks", {LIB: commit_on(lib, "next", {"version": "2"})})
    test = f"! git submodule status --recursive | grep '^[-+]' && cd '{LIB}' && grep 1 version && git describe --tags"
    report = queue(app, f"{test} && test -e inner/deep", "good", "breaks").json()
    assert (report["merged"], [each["change"] for each in report["rejected"]]) == (["good"], ["breaks"])
    assert (list((app.root / LIB).iterdir()), (app.root / ".git/modules").exists()) == ([], False)


def test_a_bare_clone_finds_submodules_beside_its_origin(app, tmp_path):
    commit_on(app, "good", {"file": ""})
    app.git("clone", "-q", "--bare", app.root.as_uri(), str(tmp_path / "far/away"))
    assert queue(Scratch(tmp_path / "far/away", git=False), f"test -e '{LIB}/inner/deep'", "good").status == 0


def test_commits_that_are_here_need_no_address_and_the_users_submodule_is_left_alone(app, lib, tmp_path):
    initialise(app)
    app.git("config", "submodule.recurse", "true")
    for name in ("lib", "inner"):
        (tmp_path / name).rename(tmp_path / f"{name}-gone")
    own = Scratch(app.root / LIB, git=False)
    commit_on(app, "update", {LIB: commit_on(own, "unpushed", {"version": "2"})})
    commit_on(app, "later", {"file": ""})
    for branch in ("update", "later"):
        assert queue(app, f"cd '{LIB}' && grep 2 version && test -e inner/deep", branch).status == 0
    assert own.read("version") == "1"
    own.write({"version": "unsaved"})
    assert "uncommitted changes" in queue(app, "true", "later").stderr


def test_a_change_that_cannot_be_checked_out_is_rejected_and_the_rest_land(app, stranger):
    modules = app.read(".gitmodules") + declare("new", "new", "../stranger")
    commit_on(app, "adds", {".gitmodules": modules, "new": stranger})
    commit_on(app, "too-long", {"x" * 300: ""})
    commit_on(app, "good", {"file": ""})
    report = queue(app, "true", "adds", "too-long", "good").json()
    reasons = {each["change"]: each["reason"] for each in report["rejected"]}
    assert report["merged"] == ["good"] and "File name too long" in reasons["too-long"]
    assert "the base gives no address for it; land its entry in .gitmodules first" in reasons["adds"]


def test_a_submodule_of_the_base_that_is_out_of_reach_blames_nobody(app, lib, tmp_path):
    commit_on(app, "good", {"file": ""})
    lib.root.rename(tmp_path / "moved")
    report = queue(app, "true", "good").json()
    assert (report["rejected"], report["waiting"]) == ([], ["good"])
    assert f"{LIB}: commit" in report["paused"] and "cannot be fetched" in report["paused"]
    app.git("config", "submodule.lib.url", str(tmp_path / "moved"))
    assert queue(app, "true", "good").json()["merged"] == ["good"]


def test_a_change_cannot_choose_where_commits_come_from(app, lib, stranger, files_of, tmp_path):
    url = tmp_path / "stranger"
    (app.root / ".git/modules").mkdir()
    nested = commit_on(lib, "fork", {".gitmodules": declare("inner", "inner", url), "inner": stranger})
    changes = {
        "address": {".gitmodules": declare("lib", LIB, url), LIB: stranger},
        "name-and-address": {".gitmodules": declare("other", LIB, url), LIB: stranger},
        "nested-address": {LIB: nested},
        "name-as-a-path": {".gitmodules": declare("../../../stranger/.git", "new", url), "new": stranger},
    }
    make_branches(app, changes)
    for name in changes:
        with pytest.raises(SubmoduleError, match=f"commit {stranger[:12]} of this submodule"):
            files_of(name)


def test_an_entry_that_has_landed_gives_the_address_and_a_commit_need_be_on_no_branch(app, lib, files_of):
    hidden = commit_on(lib, "hidden", {"version": "2", "inner": None, ".gitmodules": None})
    lib.git("update-ref", "refs/pull/1/head", hidden)
    lib.git("branch", "-D", "hidden")
    commit_on(app, "main", {".gitmodules": declare("new", "new", "../lib"), LIB: None})
    commit_on(app, "adds", {"new": hidden})
    assert files_of("adds") == {"new/version": "2"}


def test_nothing_of_an_earlier_checkout_stays(app, files_of, tmp_path):
    whole = {f"{LIB}/version": "1", f"{LIB}/inner/deep": "deep"}
    changes = {
        "plain": ({LIB: None, f"{LIB}/own": "own"}, {f"{LIB}/own": "own"}),
        "undeclared": ({".gitmodules": None}, {}),
        "same": ({}, whole),
    }
    for name, (files, expected) in changes.items():
        assert files_of("main") == whole
        for path in ("litter", "version", "inner/litter"):
            (tmp_path / "tree" / LIB / path).write_text("litter")
        commit_on(app, name, files)
        assert files_of(name) == expected
        assert (tmp_path / "tree" / LIB / ".git").exists() == (name == "same")


def test_a_submodule_that_is_switched_off_stays_empty(app, files_of):
    commit_on(app, "off", {".gitmodules": declare("lib", LIB, "../lib", "update = none")})
    for key, value in (("update", "none"), ("active", "false")):
        assert files_of("off")
        app.git("config", f"submodule.lib.{key}", value)
        assert files_of("main") == {}
        app.git("config", "--remove-section", "submodule.lib")
    assert files_of("off")
    app.git("update-ref", "refs/heads/main", "off")
    assert files_of("main") == {}


def test_a_gitmodules_file_is_read_as_git_reads_it(app, files_of):
    commit_on(app, "windows", {".gitmodules": "\ufeff" + app.read(".gitmodules").replace("\n", "\r\n")})
    assert files_of("windows") == files_of("main") != {}
    commit_on(app, "broken", {".gitmodules": "[submodule"})
    with pytest.raises(SubmoduleError, match=r"^\.gitmodules: bad config line \d; mend it"):
        files_of("broken")


@pytest.mark.parametrize("parent", ["https://example.com/org/app.git/", "git@example.com:app", "host:org/app", "/a/b"])
def test_relative_addresses_are_resolved_as_git_does(repo, parent):
    urls = {f"lib{number}": url for number, url in enumerate(["../lib", "./lib", ".././lib.git", "/elsewhere"])}
    modules = "".join(declare(name, name, url) for name, url in urls.items())
    make_branches(repo, {"main": {".gitmodules": modules, **dict.fromkeys(urls, Gitlink("1" * 40))}}, None)
    repo.git("reset", "--hard")
    repo.git("config", "remote.origin.url", parent)
    repo.git("submodule", "init")
    found = repo.git("config", "--get-regexp", r"^submodule\..*\.url$").splitlines()
    assert found == [f"submodule.{name}.url {resolve_url(url, parent)}" for name, url in urls.items()]


@pytest.mark.parametrize("initialised", [False, True])
def test_the_hook_checks_a_copy_with_the_submodules_that_the_user_has(app, monkeypatch, initialised):
    if initialised:
        initialise(app)
    pushed = commit_on(app, "side", {"file": ""})
    settings = app.read(".git/config")
    # Git sets this for the hooks of a linked work tree.
    monkeypatch.setenv("GIT_DIR", str(app.root / ".git"))
    result = app.run("verify", "--pre-push", stdin=f"side {pushed} refs/heads/side {'0' * 40}\n".encode())
    (copy,) = Path(os.environ["KUBEWRIGHT_CACHE_DIR"]).glob("*/pushed/tree/app")
    assert (result.status, app.read(".git/config")) == (0, settings)
    assert [path.read_text() for path in (copy / LIB).glob("inner/deep")] == ["deep"] * initialised
