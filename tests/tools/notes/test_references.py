"""Which repository a number belongs to."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubewright.notes.history import Change
from kubewright.notes.references import fixed_issues, picked, reverted
from tests.support.history import block

URL = "https://github.com/example/widgets"
OURS = [
    "#1",
    "PR#1",
    "Example/Widgets#1",
    "example#1",
    f"{URL}/pull/1",
    "www.github.com/example/widgets/pull/1",
    f"<{URL}/pull/1>",
    f"[#1]({URL}/pull/1)",
]
OTHERS = [
    "other/repo#1",
    "fork/widgets#1",
    "widgets#1",
    "example/widgets-api#1",
    "https://github.com/other/repo/pull/1",
    "https://git.example.com/example/widgets/pull/1",
    "[#1](https://github.com/other/repo/pull/1)",
]


@pytest.fixture
def added(history, repo):
    repo.git("remote", "add", "origin", "https://github.com/fork/widgets")
    repo.git("remote", "add", "upstream", URL)
    repo.git("branch", "release-1.0")
    return history.queue(1, "Add it", block("Added."))


@pytest.mark.parametrize("written", OURS + OTHERS)
@pytest.mark.parametrize(
    ("read", "title", "statement"), [(reverted, "Revert", "Reverts"), (picked, "", "Cherry pick of")]
)
def test_a_number_is_believed_only_with_this_repositorys_name(read, title, statement, written):
    references = read(Change("", 2, title, f"{statement} {written}\r\nMore."), URL)
    assert (references.numbers, references.admits(Change("", 1, "Add it", ""))) == ((1,), written in OURS)


def test_a_list_may_mix_repositories():
    assert picked(Change("", 9, "Cherry pick of #1, other/repo#2 and #3", ""), URL).numbers == (1, 3)


@pytest.mark.parametrize("released", [False, True])
@pytest.mark.parametrize(
    ("title", "named", "is_ours"),
    [
        ("Revert the addition", "example/widgets#1", True),
        ("Revert the vendored addition", "other/repo#1", False),
        ('Revert "Add it"', "example/former-name#1", True),
    ],
)
def test_a_revert_undoes_only_this_repositorys_change(history, repo, added, released, title, named, is_ours):
    if released:
        repo.git("tag", "v1.0.0")
    history.queue(2, title, f"Reverts {named}", branch="revert-1-topic")
    assert history.texts() == {(True, True): {"2": "Reverted #1: Added."}, (False, False): {"1": "Added."}}.get(
        (released, is_ours), {}
    )


def test_the_commit_that_a_revert_names_counts_whatever_the_repository_was_called(history, added):
    history.queue(2, "Revert the addition", f"Reverts example/former-name#1\n\nThis reverts commit {added}.")
    assert history.texts() == {}


@pytest.mark.parametrize(
    ("description", "texts"),
    [("Cherry pick of other/repo#1", {}), ("Cherry pick of example/former-name#1\n\n#1: Add it", {"9": "Added."})],
)
def test_a_pick_inherits_only_from_this_repository(history, repo, added, description, texts):
    repo.git("switch", "-q", "release-1.0")
    history.queue(9, "Backport", description, branch="cherry-pick-1-to-release-1.0")
    assert history.texts() == texts
    assert "unread" not in history.draft().stderr


def test_an_issue_is_linked_where_it_is(history, added):
    elsewhere = "https://git.example.com/example/widgets/issues/6"
    history.queue(2, "Fix", block("Fixed.", "Fixes Example/Widgets#4, fixes other/repo#5", f"Fixes {elsewhere}"))
    assert (
        f"fixes [#4]({URL}/issues/4), [other/repo#5](https://github.com/other/repo/issues/5), "
        f"[git.example.com/example/widgets#6]({elsewhere}))"
    ) in history.draft().stdout


def test_another_repositorys_pull_request_is_not_cherry_picked_by_its_number(repo, added):
    refused = repo.run("release", "cherry-pick", "https://github.com/other/repo/pull/1", "release-1.0")
    assert (refused.status, f"is not in {URL}" in refused.stderr) == (2, True)
    assert repo.run("release", "cherry-pick", f"{URL}/pull/1/files", "release-1.0").status == 0


def test_a_number_from_the_repository_that_a_history_came_from_gives_way_to_its_own(history, repo, added):
    history.queue(1, "Our own first", block("Ours."))
    assert history.texts() == {added: "Added.", "1": "Ours."}
    assert "Ours." in repo.run("release", "cherry-pick", "1", "release-1.0", "--dry-run").stdout


PIECES = ["Reverts ", "Cherry pick of ", "Fixes ", "#", "1", "/pull/", "/issues/", URL, "a/b", *"[]() ,\n\u0661"]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join), st.sampled_from([URL, None]))
def test_any_text_gives_only_numbers_that_it_holds(text, url):
    found = [reverted(Change("", 2, "Revert", text), url), picked(Change("", 2, "", text), url)]
    numbers = [number for each in found if each for number in each.numbers]
    assert all(str(number) in text for number in numbers + [issue.number for issue in fixed_issues(text)])
