import pytest

from kubewright.repo.errors import UserError
from kubewright.repo.git import Git


def test_changes_since_a_branch_point_include_renames_and_uncommitted_work(repo):
    repo.commit("Start", {"old name": "text\n", "edited": "", ".gitignore": "ignored\n"})
    repo.git("checkout", "-qb", "ahead")
    repo.commit("Theirs", {"theirs": ""})
    repo.git("checkout", "-q", "main")
    repo.commit("Rename", {"old name": None, "nëw name": "text\n"})
    repo.write({"edited": "more", "untracked": "", "ignored": ""})
    assert Git(str(repo.root)).changed_since("ahead") == ["edited", "nëw name", "old name", "untracked"]


@pytest.mark.parametrize(("revision", "message"), [("HEAD", "no commits yet"), ("--output=x", "is not a commit here")])
def test_a_revision_that_names_nothing_is_explained(repo, revision, message):
    with pytest.raises(UserError, match=message):
        Git(str(repo.root)).commit(revision)


def test_a_shallow_clone_says_how_to_deepen_it(repo, tmp_path):
    repo.commit("First"), repo.commit("Second")
    repo.git("clone", "-q", "--depth=1", f"file://{repo.root}", str(tmp_path / "shallow"))
    with pytest.raises(UserError, match="git fetch --unshallow"):
        Git(str(tmp_path / "shallow")).commit("HEAD~")


def test_a_warning_about_each_of_many_files_does_not_block_git(repo):
    names = [f"{'long' * 50}-{number}" for number in range(400)]
    repo.commit("Start", dict.fromkeys(names, "old\n"))
    repo.git("config", "core.autocrlf", "true")
    repo.write(dict.fromkeys(names, "new\n"))
    assert Git(str(repo.root)).changed_since("HEAD") == sorted(names)


def test_records_of_any_length_arrive_whole(repo):
    messages = ["Short", "Long " * 200_000, "Last"]
    for message in messages:
        repo.commit(message)
    assert list(Git(str(repo.root)).records("log", "-z", "--reverse", "--format=%B")) == [*map(str.encode, messages)]


def test_an_ancestor_is_known_through_back_dated_commits(repo, monkeypatch):
    first = repo.commit("First")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2001-01-01T00:00:00Z")
    second, *_, tip = (repo.commit(f"Back-dated {number}") for number in range(12))
    git = Git(str(repo.root))
    assert git.has(tip, first) and git.has(tip, tip) and not git.has(first, second)
