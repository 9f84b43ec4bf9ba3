"""Reverts and cherry-picks."""

import pytest

from kubewright.notes.message import Landing, describe_commits, merge_message
from tests.support.history import block

REVERTS = {
    "git revert": lambda history, merge: history.revert(merge),
    "GitHub's button": lambda history, _: history.button(2, 'Revert "Add it"', branch="revert-1-topic"),
    "a description": lambda history, _: history.queue(2, "Revert the addition", "Reverts #1"),
    "its commit": lambda history, merge: history.queue(
        2, "Revert it", f"This reverts commit {history.repo.git('rev-parse', merge + '^2')}."
    ),
}


@pytest.mark.parametrize("way", REVERTS)
def test_a_change_and_its_revert_cancel(history, way):
    REVERTS[way](history, history.queue(1, "Add it", block("Added.")))
    assert history.texts() == {}
    assert "#1 is reverted" in history.explain("1")


@pytest.mark.parametrize("way", REVERTS)
def test_the_revert_of_something_released_is_listed(history, repo, way):
    merge = history.queue(1, "Add it", block("Added."))
    repo.git("tag", "v1.0.0")
    REVERTS[way](history, merge)
    assert list(history.texts().values()) == ["Reverted #1: Added."]


def test_a_revert_that_names_only_the_title_cancels_too(history):
    history.commit("Add it (#1)", block("Added."))
    history.commit('Revert "Add it (#1)" (#2)', block("NONE"))
    assert history.texts() == {}


def test_reverts_of_reverts_alternate(history):
    added = history.commit("Add it", block("Added."))
    again = history.revert(history.revert(added))
    assert history.texts() == {added: "Added."}
    history.revert(again)
    assert history.texts() == {}


def test_a_change_that_comes_back_after_its_revert_was_released_is_news_again(history, repo):
    revert = history.revert(history.queue(1, "Add it", block("Added.")))
    repo.git("tag", "v1.0.0")
    again = history.revert(revert)
    assert history.texts() == {again: "Added."}


def test_the_pick_of_a_revert_says_what_is_gone(history, repo):
    history.queue(1, "Add it", block("Added."))
    repo.git("tag", "v1.0.0")
    history.queue(2, 'Revert "Add it"', "Reverts #1")
    repo.git("switch", "-q", "-c", "release-1.0", "v1.0.0")
    history.queue(9, "Automated cherry pick of #2")
    assert history.texts() == {"9": "Reverted #1: Added."}


def test_a_change_that_lands_again_without_a_note_keeps_its_first_one(history):
    history.revert(history.queue(1, "Add it", block("Added.")))
    history.queue(3, "Add it", "Second try.")
    assert history.texts() == {"1": "Added."}


@pytest.mark.parametrize("released", [False, True])
def test_reverting_one_commit_of_several_leaves_the_note_standing(history, repo, released):
    merge = history.queue(1, "Add it", block("Added."), tip=history.branch("Add it", "Add a test"))
    if released:
        repo.git("tag", "v1.0.0")
    history.revert(f"{merge}^2")
    assert history.texts() == ({} if released else {"1": "Added."})


def test_reverting_a_plain_merge_cancels_the_commits_that_it_brought(history):
    tip = history.branch(f"One\n\n{block('One.')}", f"Two\n\n{block('Two.')}")
    history.revert(history.merge("Merge branch 'topic'", tip))
    assert history.texts() == {}


def test_a_commit_reverted_inside_a_local_branch_is_not_announced(history, repo):
    repo.git("switch", "-q", "-c", "topic")
    history.revert(history.commit("Try it", block("Tried.")))
    messages = repo.git("log", "--reverse", "-z", "--format=%B", "main..").strip("\0").split("\0")
    repo.git("switch", "-q", "main")
    history.merge(merge_message(Landing(None, "topic", *describe_commits(messages))), "topic")
    assert history.texts() == {}


@pytest.fixture
def release_branch(history, repo):
    """On a branch that parted from main before #1, #2 and #3 landed there."""
    repo.git("tag", "v1.0.0")
    merge = history.queue(1, "Fix", block("Action required: Fixed.", "/kind bug"))
    history.queue(2, "Fix more", block("Fixed more."))
    history.queue(3, "Tidy", block("NONE"))
    repo.git("switch", "-q", "-c", "release-1.0", "v1.0.0")
    return merge


def test_a_cherry_pick_inherits_from_all_its_parents(history, release_branch):
    history.queue(9, "Automated cherry pick of #1 #2 #3", "Cherry pick of #1 #2 #3 on release-1.0.")
    ((key, note),) = history.json().items()
    assert (key, note["pr_number"], note["cherry_pick_of"]) == ("9", 9, [1, 2])
    assert (note["text"], note["kinds"], note["action_required"]) == ("Fixed.\n\nFixed more.", ["bug"], True)
    assert note["commit"] == history.repo.git("rev-parse", "HEAD")
    assert list(history.json("--explain", "2")) == ["9"]
    assert "### Uncategorized\n\n- Fixed more. (#2 via #9, @author)\n" in history.draft().stdout
    assert history.explain("2").startswith("#9 is noted: it is a cherry-pick, and takes the note of #2")


def test_a_range_is_read_while_head_has_no_commit(history, repo, release_branch):
    end = history.queue(9, "Automated cherry pick of #2")
    repo.git("switch", "-q", "--orphan", "unborn")
    assert history.texts(f"{end}^..{end}") == {"9": "Fixed more."}


def test_a_parent_is_found_though_no_branch_has_it_among_its_first_parents(history, repo, release_branch):
    repo.git("switch", "-q", "-c", "next")
    history.merge("Merge branch 'main'", "main")
    repo.git("branch", "-q", "-D", "main")
    repo.git("switch", "-q", "release-1.0")
    history.queue(9, "Automated cherry pick of #2")
    assert history.texts() == {"9": "Fixed more."}


def test_a_parent_that_is_picked_twice_is_listed_once(history, release_branch):
    history.queue(8, "Automated cherry pick of #2")
    history.queue(9, "Automated cherry pick of #1 #2")
    assert history.draft().stdout.count("Fixed more.") == 1


def test_a_reverted_pick_lists_none_of_its_parents(history, release_branch):
    history.revert(history.queue(9, "Automated cherry pick of #1 #2"))
    assert history.texts() == {}


@pytest.mark.parametrize(
    ("number", "fields", "texts"),
    [
        (2, "text: Better.", {"9": "Fixed.\n\nBetter."}),
        (2, "do_not_publish: true", {"9": "Fixed."}),
        (9, "text: Both.", {"9": "Both."}),
        (9, "do_not_publish: true", {}),
    ],
)
def test_a_map_may_name_a_pick_or_its_parent(history, repo, release_branch, number, fields, texts):
    history.queue(9, "Automated cherry pick of #1 #2")
    repo.write({"maps/pr.yaml": f"pr: {number}\nreleasenote: {{{fields}}}"})
    assert history.texts("--maps-from", "maps") == texts


def test_a_pick_is_credited_to_its_parents_author_and_not_to_whoever_merged(history, repo, monkeypatch):
    repo.git("branch", "release-1.0")
    tip = history.branch("Fix")
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "merge-bot@users.noreply.github.com")
    history.queue(1, "Fix", block("Fixed."), tip=tip)
    repo.git("switch", "-q", "release-1.0")
    history.commit("Cherry pick of #1 (#9)")
    assert history.json()["9"]["author"] == "author"


def test_a_pick_that_repeats_the_note_is_credited_to_its_parents_author(history, release_branch):
    landing = Landing(9, "merge-bot/pick", "Automated cherry pick of #2", block("Fixed more."), "merge-bot")
    history.merge(merge_message(landing), history.branch("Pick"))
    assert "- Fixed more. (#9, @author)" in history.draft().stdout


def test_a_cherry_picks_own_note_beats_its_parents_none(history, release_branch):
    history.queue(9, "Automated cherry pick of #3", block("Matters here."))
    assert history.texts() == {"9": "Matters here."}


def test_a_pick_is_known_by_its_branch_its_subject_or_gits_trailer(history, repo, release_branch):
    history.button(8, "[release-1.0] Fix more", branch="cherry-pick-2-to-release-1.0")
    repo.git("cherry-pick", "-x", f"{release_branch}^2")
    assert list(history.texts().values()) == ["Fixed more.", "Fixed."]
    repo.git("reset", "-q", "--hard", "v1.0.0")
    history.commit("Fix more (#2) (#8)")
    assert history.texts() == {"8": "Fixed more."}


def test_picks_of_several_commits_each_find_their_own_pull_request(history, repo):
    repo.git("tag", "v1.0.0")
    repo.git("branch", "left-over", first := history.branch("One"))
    history.queue(1, "One", block("One."), tip=first)
    direct = history.commit("Pushed straight to main")
    history.queue(2, "Two", block("Two."), tip=(second := history.branch("Two, begun", "Two")))
    repo.git("switch", "-q", "-c", "release-1.0", "v1.0.0")
    repo.git("cherry-pick", "-x", second, direct, first)
    assert [note["cherry_pick_of"] for note in history.json().values()] == [[2], [1]]


def test_a_pick_of_more_numbers_than_git_can_be_asked_for_finds_its_parents(history, release_branch):
    history.queue(9, "Backport", "Cherry pick of #2 " + " ".join(f"#{number}" for number in range(10**5, 110_000)))
    assert history.texts() == {"9": "Fixed more."}


def test_a_pick_whose_parent_cannot_be_found_is_unread(history, release_branch):
    history.queue(9, "Automated cherry pick of #2 #404")
    assert history.explain("9").startswith("#9 is unread: it is a cherry-pick of #2, #404")
    assert history.texts() == {"9": "Fixed more."}


def test_a_pick_and_its_parent_in_one_range_are_listed_once(history, release_branch):
    history.queue(9, "Automated cherry pick of #2")
    history.merge("Merge branch 'main'", "main")
    assert list(history.texts().values()).count("Fixed more.") == 1


def test_picks_that_name_each_other_end(history):
    history.queue(1, "Cherry pick of #2")
    history.queue(2, "Cherry pick of #1")
    assert history.texts() == {}
