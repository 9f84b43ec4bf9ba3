"""Candidates against what git itself makes of the same merges."""

import random

import pytest

from kubewright.repo.git import Git
from kubewright.submitqueue.candidates import Candidates, ConflictError
from kubewright.submitqueue.commits import Commit, Person, commit_writer
from kubewright.submitqueue.records import Change
from tests.support.queue import ToyQueue, make_branches

YEAR = 365 * 24 * 3600


def tangle(repo, chance):
    """Commits with wild dates that fork from and merge each other, and set and unset a few files."""
    stream = []
    for number in range(1, 25):
        parents = chance.sample(range(max(number - 6, 1), number), min(chance.choice([1, 1, 2]), number - 1))
        stream.append(f"commit refs/heads/c{number}\nmark :{number}\n")
        stream.append(f"committer contributor <contributor@example.com> {chance.randrange(1, 2**31)} +0000\ndata 0\n")
        stream += [f"{word} :{parent}\n" for word, parent in zip(("from", "merge"), parents, strict=False)]
        for name in chance.sample(range(8), 2):
            stream.append(chance.choice([f"D f{name}\n", f"M 644 inline f{name}\ndata 2\n{name}\n\n"]))
    repo.git("fast-import", "--quiet", stdin="".join(stream))
    return repo.git("for-each-ref", "--format=%(objectname)").split()


@pytest.mark.parametrize("seed", range(4))
def test_a_stack_has_the_trees_of_merging_one_by_one(repo, seed):
    chance = random.Random(seed)
    commits = tangle(repo, chance)
    for _ in range(3):
        base, *heads = chance.sample(commits, 5)
        stack = Candidates(Git(str(repo.root)), "merge", None).stack(base, [[Change(head, head) for head in heads]])
        for below, head, commit in zip([base, *stack], heads, stack, strict=False):
            assert repo.git("rev-parse", f"{commit}^{{tree}}") == repo.git("merge-tree", "--write-tree", below, head)


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_head_that_shares_no_history_conflicts_wherever_it_stands(repo, method):
    make_branches(repo, {"main": {"README": ""}, "orphan": {"other": ""}}, parent=None)
    make_branches(repo, {"a": {"a": ""}})
    base, *heads = repo.git("rev-parse", "main", "a", "orphan").split()
    with pytest.raises(ConflictError) as raised:
        Candidates(Git(str(repo.root)), method, None).stack(base, [[Change(head, head) for head in heads]])
    assert (raised.value.change.head, raised.value.paths) == (heads[1], ())


def test_a_commit_is_written_as_git_would_write_it(repo, monkeypatch):
    parent = repo.commit("Start", {"README": ""})
    tree, person = repo.git("rev-parse", "HEAD^{tree}"), Person(" rôle <x>\nname", "<role@example.com>")
    for role in ("AUTHOR", "COMMITTER"):
        for key, value in {"NAME": person.name, "EMAIL": person.email, "DATE": "@1700000000 +0000"}.items():
            monkeypatch.setenv(f"GIT_{role}_{key}", value)
    with commit_writer(Git(str(repo.root))) as write:
        for message in ("A longer títle\r\n\nparent 0\n", "Short\n"):
            written = write(Commit(tree, (parent,), message, 1_700_000_000, person, person))
            assert written == repo.git("commit-tree", "-p", parent, tree, stdin=message)


@pytest.mark.parametrize("method", ["merge", "squash"])
@pytest.mark.parametrize(("future", "known"), [("a", True), ("a", False), ("main", True), ("main", False)])
def test_a_commit_from_the_future_does_not_date_what_lands(repo, method, future, known):
    queue = ToyQueue(repo, "hosted", method=method)
    started = queue.now
    make_branches(repo, {"a": {"api/a": ""}})
    make_branches(repo, {future: {"api/late": ""}}, date=int(started) + 50 * YEAR)
    queue.offered["a"] = Change("a", repo.git("rev-parse", "a"), ready_at=started if known else 0)
    queue.settle()
    queue.offer({"b": ["api/b"]}, ready_at=queue.now)
    queue.settle()
    dates = list(map(int, repo.git("log", "--first-parent", "-2", "--format=%at %ct", "main").split()))
    assert queue.landed() == ["a", "b"]
    assert started < dates[0] == max(dates) <= queue.now
