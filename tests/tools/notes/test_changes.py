"""Which changes a draft finds, however they landed."""

import pytest

from kubewright.notes.message import Landing, describe_commits, merge_message, squash_message
from tests.support.history import block
from tests.support.scratch import Scratch


def test_every_way_of_landing_gives_its_note_once(history):
    history.queue(1, "Queued", block("One."), tip=history.branch(f"Queued\n\n{block('One, as first written.')}"))
    history.button(2, "Merged", tip=history.branch("Prepare", f"Merged\n\n{block('Two.')}"))
    history.commit("Squashed (#3)", block("Three."))
    plain = history.commit("Plain", block("Four."))
    history.commit("Rebased, with the same block", block("Four."))
    assert history.texts() == {"1": "One.", "2": "Two.", "3": "Three.", plain: "Four."}


def test_notes_that_reach_a_release_branch_through_a_merge_of_main_are_found(history, repo):
    repo.git("branch", "release-1.0")
    history.queue(1, "Feature", block("One."))
    plain = history.commit("Plain", block("Two."))
    repo.git("switch", "-q", "release-1.0")
    history.merge("Merge branch 'main' into release-1.0", "main")
    assert history.texts() == {"1": "One.", plain: "Two."}
    repo.git("reset", "-q", "--hard", "HEAD^")
    history.queue(2, "Catch up with main", block("NONE"), tip="main")
    assert history.texts() == {"1": "One.", plain: "Two."}


def test_a_commit_made_before_a_tag_and_merged_after_it_belongs_to_the_next_release(history, repo):
    early = history.branch(f"Early\n\n{block('Late.')}")
    history.commit("Released", block("Old."))
    repo.git("tag", "v1.0.0")
    history.merge("Merge branch 'topic'", early)
    assert history.texts() == {early: "Late."}


def test_a_description_that_says_none_overrules_the_blocks_of_its_commits(history):
    history.queue(1, "Tidy", block("NONE"), tip=history.branch(f"Tidy\n\n{block('Junk.')}"))
    assert history.texts() == {}


def test_an_issue_named_in_a_commit_of_a_pull_request_is_not_another_change(history):
    history.queue(1, "Fix", block("One."), tip=history.branch("Fix the crash (#900)"))
    assert "2 changes up to HEAD: 1 noted, 0 none, 1 unanswered" in history.draft().stderr


def test_two_commits_that_name_one_issue_both_keep_their_notes(history):
    history.commit("Fix the crash (#900)", block("One."))
    history.commit("Fix the other crash (#900)", block("Two."))
    assert list(history.texts().values()) == ["One.", "Two."]


@pytest.mark.parametrize("squash", [False, True])
def test_the_queues_own_messages_give_complete_notes(history, squash):
    labels = ("kind/bug", "sig/api-machinery", "release-note-action-required")
    landing = Landing(7, "fork/fix", "Fix", f"{block('Fixed.')}\n/kind feature\nLabel: sig/forged", "author", labels)
    if squash:
        history.repo.commit(squash_message(landing))
    else:
        history.merge(merge_message(landing), history.branch("Fix"))
    note = history.json()["7"]
    assert (note["text"], note["author"], note["action_required"]) == ("Fixed.", "author", True)
    assert (note["kinds"], note["sigs"]) == (["bug"], ["api-machinery"])


@pytest.mark.parametrize("squash", [False, True])
def test_each_block_of_a_local_branch_is_listed_once(history, squash):
    messages = [f"Add\n\n{block('Added.', '/kind feature')}", "Tidy", f"Fix\n\n{block('Fixed.', '/kind bug')}"]
    landing = Landing(None, "topic", *describe_commits(messages))
    if squash:
        history.repo.commit(squash_message(landing))
    else:
        history.merge(merge_message(landing), history.branch(*messages))
    markdown = history.draft().stdout
    assert (markdown.count("- Added. ("), markdown.count("- Fixed. (")) == (1, 1)
    assert ("### Bug or Regression" in markdown) != squash


def test_labels_decide_when_the_description_does_not(history):
    for number, label, description in [(1, "release-note", ""), (2, "release-note-none", block("Junk."))]:
        history.repo.commit(squash_message(Landing(number, "a/b", "The title", description, labels=(label,))))
    assert history.texts() == {"1": "The title"}


def test_the_report_accounts_for_every_change_and_explains_each(history):
    history.queue(1, "Noted", block("One."))
    history.queue(2, "None", block("NONE"))
    history.queue(3, "Empty", block(""))
    history.button(4, "Title only")
    history.revert(history.queue(5, "Undone", block("Five.")))
    assert history.draft().stderr.splitlines() == [
        "7 changes up to HEAD: 1 noted, 1 none, 2 unanswered, 1 unread, 2 reverted, 0 hidden",
        "read from git alone: 1 had no description and 7 had no labels to read",
        "unread: #4; set GITHUB_TOKEN, without --offline, to read them from GitHub",
    ]
    assert history.explain("3").startswith("#3 is unanswered: the release-note block is empty")
    assert history.explain("unread").startswith("#4 is unread")
    assert history.json("--explain", "#2") == {"2": {"status": "none", "reason": "its description says NONE"}}
    missing = history.repo.run("notes", "draft", "--explain", "99")
    assert (missing.status, "not among the changes" in missing.stderr) == (1, True)


def test_the_users_git_settings_do_not_change_the_reading(history, repo):
    commit = history.commit("Plain", block("Größer."))
    for key, value in {"i18n.logOutputEncoding": "latin1", "log.showSignature": "true", "color.ui": "always"}.items():
        repo.git("config", key, value)
    assert history.texts() == {commit: "Größer."}


def test_a_shallow_clone_is_refused_only_if_it_lacks_part_of_the_range(history, repo, tmp_path):
    history.commit("Old", block("Old."))
    new = history.commit("New", block("New."))
    repo.git("clone", "-q", "--depth=2", f"file://{repo.root}", str(tmp_path / "shallow"))
    clone = Scratch(tmp_path / "shallow", git=False)
    assert "git fetch --unshallow" in clone.run("notes", "draft").stderr
    assert list(clone.run("notes", "draft", "HEAD^..", "--format", "json").json()) == [new]


@pytest.mark.parametrize(
    ("argument", "message"),
    [("v1", "write it as FROM..TO"), ("a...b", "such as a..b"), ("nope..", '"nope" is not a commit')],
)
def test_a_bad_range_is_named(history, repo, argument, message):
    result = repo.run("notes", "draft", argument)
    assert (result.status, message in result.stderr) == (2, True)


def test_a_range_that_is_the_wrong_way_round_is_refused_and_an_empty_one_is_not(history, repo):
    repo.git("tag", "v1.0.0")
    history.commit("New", block("New."))
    result = repo.run("notes", "draft", "HEAD..v1.0.0")
    assert (result.status, "as in v1.0.0..HEAD" in result.stderr) == (2, True)
    assert history.texts("HEAD..HEAD") == {}


def test_a_message_that_is_not_utf8_keeps_its_note(history, repo):
    head = f"tree {repo.git('write-tree')}\nparent {history.start}\nauthor a <a> 1 +0000\ncommitter a <a> 1 +0000\n"
    for encoding, text in (("encoding latin1\n", "Café."), ("", "Caf\ufffd.")):
        repo.write({".git/raw": f"{head}{encoding}\nNew\n\n{block('Café.')}".encode("latin1")})
        commit = repo.git("hash-object", "-w", "-t", "commit", ".git/raw")
        assert history.texts(f"..{commit}") == {commit: text}


def test_a_repository_without_commits_is_told_so(repo):
    assert "no commits yet" in repo.run("notes", "draft").stderr
