from datetime import UTC, datetime

import pytest

from kubewright.forge.github import history, reviewers
from kubewright.forge.github.errors import RefusedError
from kubewright.forge.github.repository import Repository


def gathered(batches):
    return {key: pull for batch in batches for key, pull in batch.items()}


def test_merged_pull_requests_come_a_hundred_to_a_request(github, repository):
    for number in range(1, 121):
        github.add_merged(number, f"{number:040x}", f"Title {number}", "Body", labels=["kind/bug"])
    github.pulls[7].author = None
    github.pulls[8].merged = False
    found = gathered(history.merged_by_number(repository, [*range(1, 123), 5, 2**40]))
    assert len(github.counted) == 2
    assert [number for number, pull in found.items() if not pull] == [8, 121, 122, 2**40]
    assert (found[120].title, found[120].labels, found[120].merge_commit) == ("Title 120", ("kind/bug",), f"{120:040x}")
    assert found[7].author == "ghost"


def test_a_commit_belongs_to_the_pull_request_that_merged_it(github, repository):
    github.add_merged(1, "a" * 40, commits=["b" * 40, "c" * 40])
    github.add_merged(2, "b" * 40)
    found = gathered(history.merged_by_commit(repository, ["b" * 40, "c" * 40, "d" * 40, '") { x']))
    assert [pull and pull.number for pull in found.values()] == [2, 1, None, None]


def test_a_repository_that_is_not_there_is_an_error_rather_than_no_notes(repository):
    with pytest.raises(RefusedError, match="example/other was not found"):
        gathered(history.merged_by_number(Repository("example/other", repository.api), [1]))


def test_recent_reviewers_leave_out_authors_and_old_remarks(github, repository):
    old, busy = github.add_merged(1, "a" * 40), github.add_merged(2, "b" * 40)
    github.review(old, "retired")
    github.comment(busy, "retired", "Long ago")
    github.wait(1000)
    since = datetime.fromtimestamp(github.now(), UTC)
    github.comment(busy, "Early-Commenter", "/lgtm")
    for _ in range(120):
        github.comment(busy, busy.author, "Ping")
    for number in range(3, 60):
        github.review(github.add_merged(number, "c" * 40), "reviewer")
    assert set(reviewers.recent_reviewers(repository, since)) == {"early-commenter", "reviewer"}
