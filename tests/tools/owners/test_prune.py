"""`owners prune`."""

import time

import pytest

from tests.support.github.fixtures import github

__all__ = ["github"]

PEOPLE = ("idle", "committer", "merged", "linked", "approving", "mapped", "reviewing")


@pytest.fixture
def commit(repo, monkeypatch):
    def commit(days_ago, message="Change", files=None, email="someone@example.com"):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) - days_ago * 86_400} +0000")
        monkeypatch.setenv("GIT_AUTHOR_EMAIL", email)
        return repo.commit(message, files)

    return commit


@pytest.fixture
def project(repo, commit):
    owners = "approvers:\n" + "".join(f"- {login}\n" for login in PEOPLE)
    settings = "[owners.emails]\nmapped = ['Private@example.com']\n[github]\nrepository = 'example/widgets'\n"
    commit(900, files={"OWNERS": owners, "kubewright.toml": settings}, email="idle@example.com")
    repo.git("switch", "-qc", "topic")
    commit(800, email="unrelated@example.com")
    repo.git("switch", "-q", "main")
    repo.git("merge", "--no-ff", "topic", "-m", "Merge pull request #1 from linked/topic")
    commit(30, files={"OWNERS": f"{owners}- newcomer\n"}, email="1+Committer@users.noreply.github.com")
    commit(20, email="unrelated@example.com")
    commit(10, email="private@example.com")
    commit(0, "Merge pull request #2 from merged/topic\n\nText\n\nMerged-from: #2 x\nApproved-by: approving\n")
    return repo


def inactive(repo, *flags):
    return repo.run("owners", "prune", "--format", "json", *flags).json()["inactive"]


def test_any_trace_in_git_keeps_a_person_and_so_does_being_new(project):
    assert list(inactive(project)) == ["idle", "reviewing"]
    assert list(inactive(project, "--days", "15", "--keep", "Idle")) == ["committer", "linked", "newcomer", "reviewing"]


def test_nothing_is_written_until_asked(project):
    assert "\n-- idle\n" in project.run("owners", "prune").stdout
    assert project.git("status", "--porcelain") == ""
    project.run("owners", "prune", "--write", "--emeritus")
    assert project.read("OWNERS").endswith("- mapped\n- newcomer\nemeritus_approvers:\n- idle\n- reviewing\n")


def test_a_review_on_github_keeps_a_person(project, github):
    github.review(github.add_merged(1, "a" * 40), "Reviewing")
    assert list(inactive(project)) == ["idle"]
    assert list(inactive(project, "--offline")) == ["idle", "reviewing"]


def test_nobody_is_pruned_when_github_refuses(project, github):
    github.fail(status=401)
    assert project.run("owners", "prune", "--write").status == 2
    assert project.git("status", "--porcelain") == ""


def test_the_last_approvers_stay(repo, commit):
    files = {
        "OWNERS": "approvers: [older, newer]\n",
        "OWNERS_ALIASES": "aliases:\n  api-team: [api]\n",
        "net/OWNERS": "approvers: [net, newer]\n",
        "api/OWNERS": "options: {no_parent_owners: true}\napprovers: [api-team, api]\n",
    }
    commit(900, files=files, email="older@example.com")
    commit(800, email="newer@example.com")
    commit(0)
    people = inactive(repo, "--write")
    assert [login for login, person in people.items() if person["kept_in"]] == ["api", "newer"]
    assert (repo.read("OWNERS"), repo.read("net/OWNERS")) == ("approvers: [newer]\n", "approvers: []\n")
    assert repo.run("owners", "approved", "--by", "api", "api").status == 0


def test_pruning_does_not_spread_auto_approval(repo, commit):
    jobs = "options: {auto_approve_unowned_subfolders: true}\nfilters: {yaml$: {approvers: [idle]}}\n"
    commit(0, files={"OWNERS": "approvers: [someone]\n", "jobs/OWNERS": jobs, "jobs/new/run.sh": ""})
    assert inactive(repo)["idle"]["kept_in"] == ["jobs/OWNERS"]


def test_a_shallow_clone_is_refused(project):
    project.git("clone", "-q", "--depth=1", project.root.as_uri(), "shallow")
    assert "--unshallow" in project.run("owners", "prune", cwd="shallow").stderr
