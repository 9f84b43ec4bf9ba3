"""Drafting with GitHub's help, against the local stand-in."""

import subprocess

import pytest

from tests.support.history import block


@pytest.fixture
def many(history, repo, github):
    """250 squashed pull requests, merged a while ago, whose notes are on GitHub alone."""
    stream = "".join(
        f"commit refs/heads/main\ncommitter a <a@example.com> {number} +0000\ndata <<END\nChange (#{number})\nEND\n"
        + f"from {history.start}\n" * (number == 1)
        for number in range(1, 251)
    )
    subprocess.run(["git", "fast-import", "--quiet"], input=stream, text=True, cwd=repo.root, check=True)
    for number, commit in enumerate(repo.git("rev-list", "--reverse", "main").split()[1:], 1):
        github.add_merged(number, commit, body=block(f"Note {number}."))
    github.wait(3600)
    repo.write({"kubewright.toml": "[github]\nretries = 0\n"})
    return f"{history.start}.."


def test_github_gives_the_labels_and_the_later_corrections(history, github):
    commit = history.queue(1, "Add", block("Addde.", "/kind feature"))
    labels = ["kind/bug", "sig/node", "release-note-action-required"]
    github.add_merged(1, commit, "Add", block("Added."), author="real-author", labels=labels)
    note = history.json()["1"]
    assert (note["text"], note["author"], note["kinds"], note["action_required"]) == (
        "Added.",
        "real-author",
        ["bug"],
        True,
    )
    github.exchanges.clear()
    assert history.texts("--offline") == {"1": "Addde."}
    assert not github.exchanges


def test_a_rebased_pull_request_is_one_entry(history, github):
    first, last = history.commit("One", block("First try.")), history.commit("Two")
    github.add_merged(5, last, "Both", block("Both."), commits=[first, last])
    assert history.texts() == {"5": "Both."}
    history.revert(last)
    assert history.texts() == {"5": "Both."}


def test_a_number_that_is_not_this_changes_is_not_believed(history, github):
    history.queue(1, "From upstream", block("Upstream's."))
    github.add_merged(1, "a" * 40, "Our own first", block("Ours, long ago."))
    loose = history.commit("Fix the crash (#2)", block("Fixed."))
    assert history.texts() == {"1": "Upstream's.", loose: "Fixed."}


def test_a_pick_inherits_from_a_parent_that_only_github_has(history, github):
    github.add_merged(1, "a" * 40, "Fix", block("Fixed."), author="first-author", labels=["kind/bug"])
    github.add_merged(
        9,
        history.button(9, "Pick"),
        "Pick",
        "Cherry pick of #1 on release-1.0.",
        author="picker",
        labels=["release-note"],
    )
    note = history.json()["9"]
    assert (note["text"], note["author"], note["kinds"]) == ("Fixed.", "first-author", ["bug"])


def test_requests_are_batched_and_the_cache_still_sees_an_edit(history, github, many):
    assert len(history.texts(many)) == 250
    assert len(github.counted) == 3
    github.exchanges.clear()
    assert len(history.texts(many)) == 250
    assert len(github.counted) == 1
    github.edit(github.pulls[7], body=block("Corrected."))
    assert history.texts(many)["7"] == "Corrected."
    assert len(github.counted) == 3


def test_the_parents_that_gits_trailers_name_are_asked_for_together(history, repo, github, many):
    repo.git("switch", "-q", "-c", "release", history.start)
    for parent in repo.git("rev-list", "-10", "main").split():
        history.commit("Pick", f"(cherry picked from commit {parent})")
    assert len(history.texts(many)) == 10
    assert len(github.counted) == 2


def test_a_failed_request_fails_the_run_and_a_rerun_resumes(history, repo, github, many):
    github.intercept("graphql", lambda: None, times=2)
    github.fail("graphql")
    failed = repo.run("notes", "draft", many)
    assert (failed.status, failed.stdout, "502" in failed.stderr) == (2, "", True)
    github.exchanges.clear()
    assert len(history.texts(many)) == 250
    assert sum(exchange.body["query"].count("pullRequest(number") for exchange in github.exchanges) == 50


def test_a_secondary_rate_limit_loses_no_note(history, github):
    github.add_merged(1, history.button(1, "Add"), "Add", block("Added."))
    github.limit("graphql", headers={"Retry-After": "0"})
    assert history.texts() == {"1": "Added."}
