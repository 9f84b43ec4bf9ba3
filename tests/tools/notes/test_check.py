import os

import pytest

from kubewright.notes.check import check_commits
from kubewright.repo.workspace import Workspace
from tests.support.history import block


def test_a_description_is_shown_as_it_will_be_read(repo):
    repo.write({"body.md": f"Why.\n\n{block('Action required: Renamed.', '/kind api-change')}".encode("utf-8-sig")})
    result = repo.run("notes", "check", "body.md")
    assert (result.status, result.stdout) == (
        0,
        "body.md:3: release note, action required, kind/api-change\n  Renamed.\n",
    )


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        (block("NONE"), 0, ":1: NONE"),
        (block("TBD"), 1, ":1: the release-note block holds"),
        ("Why.", 1, ": there is no"),
    ],
)
def test_only_an_unanswered_description_fails(repo, text, status, said):
    result = repo.run("notes", "check", "-", stdin=text.encode())
    assert (result.status, result.stdout.startswith(f"(standard input){said}")) == (status, True)


def test_the_commits_of_a_branch_are_checked(history, repo):
    history.commit("Already on main", block(""))
    repo.git("switch", "-q", "-c", "topic")
    history.commit("No block")
    assert "main..HEAD: there is no release-note block" in repo.run("notes", "check").stdout
    assert check_commits(Workspace(repo.root), "main") == []
    good, bad = history.commit("Good", block("Added.")), history.commit("Bad", block(""))
    result = repo.run("notes", "check", "--format", "json")
    assert result.status == 1
    assert [(row["path"], row["answer"]) for row in result.json()] == [(good[:10], "note"), (bad[:10], "unanswered")]
    assert [finding[:2] for finding in check_commits(Workspace(repo.root), "main")] == [(bad[:10], 3)]


def test_a_file_that_is_missing_or_not_text_is_named(repo):
    repo.write({"body.md": b"\xff\xfe"})
    assert repo.run("notes", "check", "body.md").stderr.startswith("body.md:1: this is not UTF-8")
    assert repo.run("notes", "check", "gone.md").stderr.startswith("gone.md: No such file")


def test_a_closed_standard_input_is_an_empty_description(repo):
    process = repo.spawn("notes", "check", "-", preexec_fn=lambda: os.close(0))
    assert process.communicate()[1] == ""
    assert process.returncode == 1
