"""Cutting a release that has no artifacts. Those that Bazel builds are in the end-to-end tests."""

import pytest

from tests.support.history import block


@pytest.fixture(autouse=True)
def unreleased(history, repo):
    history.commit("Old", block("Old."), {"kubewright.toml": "[github]\nretries = 0\n"})
    repo.git("tag", "v0.9.0")
    history.queue(1, "Add", block("Added.", "/kind feature"))


def state(repo):
    return repo.git("for-each-ref"), repo.git("status", "--porcelain", "--ignored")


def hook(repo, name, script):
    repo.write({f".git/hooks/{name}": f"#!/bin/sh\nrm $0\n{script}\n"})
    (repo.root / ".git/hooks" / name).chmod(0o755)


def assert_released_once(repo, tag="v0.10.0"):
    assert repo.git("cat-file", "-t", tag) == "tag"
    assert repo.git("log", "--format=%s", "--grep=^Release", "HEAD") == f"Release {tag}"
    assert repo.git("log", "-1", "--format=%s", tag) == f"Release {tag}"
    assert repo.read("CHANGELOG.md").count("Added.") == 1
    assert repo.git("status", "--porcelain") == ""


def test_a_cut_commits_the_changelog_and_tags_it_and_a_rerun_does_nothing(repo):
    assert repo.run("release", "cut", "0.10.0").stdout == "v0.10.0\n"
    assert_released_once(repo)
    assert repo.read("CHANGELOG.md").startswith("# v0.10.0\n\nChanges since v0.9.0.\n")
    assert "### Feature\n\n- Added." in repo.git("tag", "-l", "--format=%(contents)", "v0.10.0")
    before = state(repo)
    assert (repo.run("release", "cut", "v0.10.0").status, state(repo)) == (0, before)


def test_a_final_release_has_the_notes_of_its_prereleases_and_goes_on_top(history, repo):
    repo.run("release", "cut", "v1.0.0-rc.1")
    history.queue(2, "Fix", block("Fixed."))
    notes = repo.run("release", "cut", "v1.0.0", "--format", "json").json()["notes"]
    assert ("Added." in notes, "Fixed." in notes, "Old." in notes) == (True, True, False)
    assert [line for line in repo.read("CHANGELOG.md").split("\n") if line[:2] == "# "] == ["# v1.0.0", "# v1.0.0-rc.1"]


def test_a_dry_run_prints_the_notes_and_changes_nothing(repo):
    before = state(repo)
    result = repo.run("release", "cut", "v0.10.0", "--dry-run")
    assert ("- Added." in result.stdout, "would tag v0.10.0" in result.stderr, state(repo)) == (True, True, before)


REFUSALS = {
    "is not a semantic version": ("1.0", lambda history: None),
    "does not follow v0.9.0": ("v0.8.5", lambda history: None),
    "is already released, at": ("v0.9.0", lambda history: None),
    "as the tag v0.9.0": ("v0.9.0+again", lambda history: None),
    "not clean: stray.txt": ("v1.0.0", lambda history: history.repo.write({"stray.txt": ""})),
    "not clean: CHANGELOG.md": ("v1.0.0", lambda history: history.repo.write({"CHANGELOG.md": "Mine."})),
    "does not verify": ("v1.0.0", lambda history: history.commit("Break", files={"OWNERS": "aprovers: [a]\n"})),
    "may lack those of #2": ("v1.0.0", lambda history: history.button(2, "Title only")),
    "already has a section": ("v1.0.0", lambda history: history.commit("Log", files={"CHANGELOG.md": "## 1.0.0\n"})),
    "must be a path in the repository": (
        "v1.0.0",
        lambda history: history.commit("Set", files={"kubewright.toml": '[release]\nchangelog = "../x"\n'}),
    ),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_says_why_and_changes_nothing(history, repo, message):
    version, prepare = REFUSALS[message]
    prepare(history)
    before = state(repo)
    result = repo.run("release", "cut", version)
    assert (result.status > 0, message in result.stderr, state(repo)) == (True, True, before)


def test_a_clone_without_the_last_tag_does_not_release_its_notes_again(history, repo):
    earlier = repo.run("release", "cut", "v0.10.0", "--format", "json").json()["commit"]
    repo.git("tag", "-d", "v0.10.0")
    history.commit("Fix", block("Fixed."))
    before = state(repo)
    assert ("git fetch --tags" in repo.run("release", "cut", "v0.11.0").stderr, state(repo)) == (True, before)
    history.revert(earlier)
    assert repo.run("release", "cut", "v0.11.0").status == 0
    assert repo.read("CHANGELOG.md").count("Added.") == 1


def test_unread_changes_pass_when_told_to(history, repo):
    history.button(2, "Title only")
    assert repo.run("release", "cut", "v0.10.0", "--allow-unread").status == 0


def test_a_patch_release_may_be_lower_than_a_version_on_main(history, repo):
    repo.git("tag", "v1.0.0")
    repo.git("switch", "-q", "-c", "release-0.9", "v0.9.0")
    history.commit("Fix", block("Fixed."), {"kubewright.toml": '[release]\nchangelog = "log/{major}.{minor}.md"\n'})
    assert repo.run("release", "cut", "v0.9.1").status == 0
    assert "Fixed." in repo.read("log/0.9.md")


def test_a_refused_commit_is_taken_back_and_a_rerun_finishes(repo):
    hook(repo, "pre-commit", "echo not today; exit 1")
    before = state(repo)
    assert ("not today" in repo.run("release", "cut", "v0.10.0").stderr, state(repo)) == (True, before)
    assert repo.run("release", "cut", "v0.10.0").status == 0
    assert_released_once(repo)


@pytest.mark.parametrize("moment", ["pre-commit", "post-commit"])
def test_a_rerun_finishes_a_cut_that_was_killed(repo, moment):
    hook(repo, moment, "until test -s .git/pid; do sleep 0.01; done; kill -9 $(cat .git/pid); exit 1")
    process = repo.spawn("release", "cut", "v0.10.0")
    repo.write({".git/pid": str(process.pid)})
    process.communicate(timeout=120)
    assert (process.returncode, repo.git("tag", "-l", "v0.10.0")) == (-9, "")
    assert repo.run("release", "cut", "v0.10.0").status == 0
    assert_released_once(repo)


def test_a_release_commit_that_was_moved_to_another_tree_is_not_tagged(history, repo):
    commit = repo.run("release", "cut", "v0.10.0", "--format", "json").json()["commit"]
    repo.git("tag", "-d", "v0.10.0")
    repo.git("reset", "-q", "--hard", "HEAD^")
    history.commit("Never checked")
    repo.git("cherry-pick", commit)
    assert "already has a section" in repo.run("release", "cut", "v0.10.0").stderr


def test_a_section_that_the_user_is_writing_is_never_overwritten(repo):
    repo.write({"CHANGELOG.md": "# v0.10.0\n\nMy own words.\n"})
    assert repo.run("release", "cut", "v0.10.0").status == 2
    assert "My own words." in repo.read("CHANGELOG.md")


@pytest.mark.parametrize(
    ("step", "after"), [("POST .*receive-pack", False), ("POST .*receive-pack", True), ("POST .*/releases", True)]
)
def test_a_rerun_finishes_a_publication_that_failed(repo, github, step, after):
    github.adopt(repo.root)
    github.fail(step, after=after)
    assert [repo.run("release", "cut", "v0.10.0", "--publish").status for _ in range(2)] == [2, 0]
    assert_released_once(repo)
    assert github.storage.git("rev-parse", "main", "v0.10.0") == repo.git("rev-parse", "main", "v0.10.0")
    assert [(each.tag, each.draft, "- Added." in each.body) for each in github.releases] == [("v0.10.0", True, True)]


def test_a_branch_that_moves_on_github_is_merged_and_never_forced(repo, github):
    github.adopt(repo.root)
    repo.run("release", "cut", "v0.10.0")
    theirs = github.commit("main", {"theirs.txt": ""})
    assert "git pull --no-rebase" in repo.run("release", "cut", "v0.10.0", "--publish").stderr
    repo.git("pull", "-q", "--no-rebase", "--no-edit", github.storage.git("rev-parse", "--absolute-git-dir"), "main")
    assert repo.run("release", "cut", "v0.10.0", "--publish").status == 0
    assert github.storage.git("rev-parse", "main^2") == theirs
    assert_released_once(repo)


def test_publishing_is_checked_before_anything_is_made(repo, github, monkeypatch):
    github.adopt(repo.root)
    before = state(repo)
    github.commit("main", {"theirs.txt": ""})
    assert "pull them first" in repo.run("release", "cut", "v0.10.0", "--publish").stderr
    github.storage.git("tag", "v0.10.0", "main")
    assert "already has another tag" in repo.run("release", "cut", "v0.10.0", "--publish").stderr
    monkeypatch.delenv("GITHUB_TOKEN")
    assert "no GitHub credentials" in repo.run("release", "cut", "v0.10.0", "--publish").stderr
    assert state(repo) == before
