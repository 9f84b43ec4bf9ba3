import pytest

from kubewright.forge.github.repository import connect_to
from kubewright.notes.block import read_description
from kubewright.release.github_picks import fetch_branch, fetch_landed, open_pick
from kubewright.release.picks import prepare_pick
from kubewright.repo.git import Git
from kubewright.repo.settings.github import GithubSettings
from tests.support.history import block

BRANCH = "cherry-pick-1-to-release-1.0"
NOTE = block("Action required: Fixed.", "/kind bug")


@pytest.fixture(autouse=True)
def release_branch(history, repo):
    history.commit("Base", files={"shared.txt": "old\n"})
    repo.git("tag", "v1.0.0")
    repo.git("branch", "release-1.0")
    history.commit("Only on main", files={"main.txt": ""})


def changed(repo, revision=BRANCH):
    return repo.git("diff", "--name-only", "release-1.0", revision).split()


def test_a_pick_lands_on_a_new_branch_with_its_note_and_leaves_the_checkout_alone(history, repo, monkeypatch):
    tip = history.branch("Fix\n\nSigned-off-by: contributor <contributor@example.com>", files={"shared.txt": "new\n"})
    history.queue(1, "Fix <!-- it", NOTE, tip=tip)
    repo.write({"shared.txt": "work in progress\n"})
    monkeypatch.setenv("GIT_AUTHOR_NAME", "release-manager")
    assert repo.run("release", "cherry-pick", "#1", "release-1.0").stdout == f"{BRANCH}\n"
    assert (changed(repo), repo.read("shared.txt")) == (["shared.txt"], "work in progress\n")
    assert repo.git("branch", "--show-current") == "main"
    assert repo.git("log", "-1", "--format=%an %(trailers:key=Signed-off-by)", BRANCH).startswith("contributor Signed")
    (note,) = history.json(f"v1.0.0..{BRANCH}").values()
    assert (note["text"], note["kinds"], note["action_required"]) == ("Fixed.", ["bug"], True)


def test_a_conflict_changes_nothing_and_a_resolution_by_hand_is_taken_up(history, repo):
    history.commit("Diverge", files={"shared.txt": "main\n"})
    history.queue(1, "Fix", NOTE, files={"shared.txt": "new\n"})
    before = repo.git("for-each-ref"), repo.git("status", "--porcelain"), repo.git("worktree", "list")
    result = repo.run("release", "cherry-pick", "1", "release-1.0")
    assert (result.status, "conflicts in shared.txt" in result.stderr) == (1, True)
    assert before == (repo.git("for-each-ref"), repo.git("status", "--porcelain"), repo.git("worktree", "list"))
    repo.git("switch", "-q", "-c", BRANCH, "release-1.0")
    resolved = history.commit("Fix, by hand", files={"shared.txt": "new\n"})
    assert repo.run("release", "cherry-pick", "1", "release-1.0", "--format", "json").json()["commit"] == resolved


def test_a_later_commit_that_names_the_number_is_not_picked_in_its_place(history, repo):
    history.commit("Fix (#1)", NOTE, {"fix.txt": ""})
    history.commit("Follow up (#1)", files={"later.txt": ""})
    repo.run("release", "cherry-pick", "1", "release-1.0")
    assert changed(repo) == ["fix.txt"]


def test_a_dry_run_shows_the_description_and_makes_no_branch(history, repo):
    commit = history.commit("Fix", NOTE)
    result = repo.run("release", "cherry-pick", commit, "release-1.0", "--dry-run")
    assert read_description(result.stdout).text == "Fixed."
    assert repo.git("branch", "--list", "cherry-pick-*") == ""


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (("2", "release-1.0"), 2, "#2 is not merged"),
        (("1", "release-10"), 2, 'did you mean "release-1.0"?'),
        (("1", "main"), 1, "main already has everything"),
        (("1", "release-1.0", "--fork", "a/b"), 2, "add --open"),
    ],
)
def test_a_pick_that_cannot_be_made_says_why(history, repo, arguments, status, message):
    history.queue(1, "Fix", NOTE)
    result = repo.run("release", "cherry-pick", *arguments)
    assert (result.status, message in result.stderr) == (status, True)


def test_open_makes_one_pull_request_however_often_it_is_run(history, repo, github):
    github.add_merged(1, history.button(1, "Fix"), "Fix", block("Fixed."), labels=["kind/bug", "lgtm"])
    github.adopt(repo.root)
    github.fail("POST .*/pulls", 403)
    results = [repo.run("release", "cherry-pick", "1", "release-1.0", "--open") for _ in range(3)]
    assert [result.status for result in results] == [2, 0, 0]
    (pull,) = [pull for pull in github.pulls.values() if pull.state == "open"]
    assert (pull.base, pull.head) == ("release-1.0", repo.git("rev-parse", BRANCH))
    assert pull.body.rstrip() == f"Cherry pick of #1 on release-1.0.\n\n#1: Fix\n\n{block('Fixed.')}\n\n/kind bug"


@pytest.mark.parametrize(("rebased", "files"), [(True, ["a", "b"]), (False, ["b"])])
def test_a_bare_repository_picks_all_of_a_rebase_and_only_the_squash(history, repo, github, tmp_path, rebased, files):
    first, last = history.commit("One", files={"a": ""}), history.commit("Two", files={"b": ""})
    github.add_merged(1, last, "Both", NOTE, commits=[first, last] if rebased else ["c" * 40, "d" * 40])
    github.adopt(repo.root)
    repo.git("init", "-q", "--bare", str(tmp_path / "bare"))
    git, repository = Git(str(tmp_path / "bare")), connect_to(github.name, GithubSettings())
    tip = fetch_branch(repository, git, "release-1.0")
    pick = prepare_pick(git, fetch_landed(repository, git, 1), "release-1.0", tip)
    assert git.changed_between(tip, pick.commit) == files
    opened = open_pick(repository, git, pick)
    assert github.pulls[opened.number].head == pick.commit
