"""What people said counts only for what they saw, and only while they stand by it."""

import pytest

HOLD = "do-not-merge/hold"


@pytest.fixture(autouse=True)
def ci_by_hand(github, project):
    github.ci = None


def test_votes_do_not_cover_a_revert_that_shows_only_once_a_parent_has_landed(github, project):
    fix = project.propose("fix")
    honest = project.ready("b", start=fix.head)
    undoing = project.ready(files={"net/fix": None, "net/c": "c"}, start=fix.head)
    project.once()
    github.storage.git("update-ref", "refs/heads/main", fix.head)
    assert project.once("--format", "json").json()["queues"] == {"main": [honest.number]}
    assert not undoing.labels & {"lgtm", "approved"} and "`net/fix`: one of" in project.status(undoing)


def test_a_review_that_github_moves_to_a_later_head_does_not_count(github, project):
    forced, extended = project.propose(), project.propose("b")
    project.once()
    github.review(forced, "net-approver")
    github.push(forced, {"net/a": "unseen"}, onto="main")
    github.push(forced, {})
    review = github.review(extended, "net-approver")
    github.push(extended, {"net/b": "unseen"})
    review.commit = extended.head
    project.once()
    for pull in (forced, extended):
        assert not pull.labels & {"lgtm", "approved"} and "after the latest push" in project.status(pull)


def test_a_vote_that_is_edited_away_is_gone(github, project):
    pull = project.ready()
    (said,) = pull.comments
    project.once()
    github.edit_comment(pull, said, "net-approver", "/lgtm cancel\n/approve\nOn second thought")
    project.once()
    assert pull.labels & {"lgtm", "approved"} == {"approved"}
    github.edit_comment(pull, said, "net-approver", "Wrong pull request")
    project.once()
    assert "approved" not in pull.labels


def test_an_outside_author_cannot_lift_a_hold_that_was_placed_by_label(github, project):
    pull = project.propose()
    project.once()
    github.edit(pull, labels={*pull.labels, HOLD})
    github.comment(pull, "contributor", "/hold\n/hold cancel")
    project.once()
    assert HOLD in pull.labels and "Held by `contributor`." in project.status(pull)
    github.comment(pull, "net-reviewer", "/hold cancel")
    project.once()
    assert HOLD not in pull.labels


def test_an_old_cancel_does_not_lift_the_hold_that_the_bot_finds(github, project):
    pull = project.ready()
    github.comment(pull, "net-reviewer", "/hold cancel")
    github.edit(pull, labels={HOLD})
    project.once()
    assert HOLD in pull.labels and not github.pushed


@pytest.mark.parametrize("directory_moves", [False, True])
def test_a_clash_under_another_name_needs_a_rebase_with_or_without_state(github, project, directory_moves):
    github.commit("main", {"net/old/x": "x"})
    pull = project.propose("old/new" if directory_moves else "a/b")
    project.once()
    github.commit("main", {"net/old/x": None, "hack/x": "x"} if directory_moves else {"net/a": "a"})
    for _ in range(2):
        project.once()
        assert "needs-rebase" in pull.labels
        project.forget()
