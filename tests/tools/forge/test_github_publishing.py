import os

import pytest

from kubewright.forge.github import pulls, releases
from kubewright.forge.github.errors import GitHubError
from kubewright.forge.github.remote import PushRefusedError, Remote, StaleError
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git
from tests.support.github.records import Asset

MAIN = "refs/heads/main"


@pytest.fixture
def remote(repo, repository):
    return Remote(repository, Git(str(repo.root)))


def test_a_draft_and_its_asset_are_made_once_through_failures(github, repository, tmp_path):
    (file := tmp_path / "a b.tar").write_bytes(b"\0one")
    github.fail("POST .*/releases$", after=True)
    github.fail("POST .*/assets", after=True)
    sent = []
    for _ in range(2):
        release = releases.ensure_draft(repository, "v1.0.0", "v1.0.0", "line\n" * 30_000)
        sent.append(releases.upload_asset(repository, release, str(file)))
    (draft,) = github.releases
    assert sent == [True, False] and draft.draft and len(draft.body) <= releases.MAX_BODY
    assert [(asset.name, asset.content) for asset in draft.assets] == [("a b.tar", b"\0one")]


def test_a_stale_asset_is_replaced_in_a_draft_only(github, repository, tmp_path):
    (file := tmp_path / "a.tar").write_bytes(b"new")
    release = releases.ensure_draft(repository, "v1.0.0", "v1.0.0", "")
    github.releases[0].assets.append(Asset(1, "a.tar", b"old"))
    assert releases.upload_asset(repository, release, str(file))
    github.releases[0].draft = False
    file.write_bytes(b"newer")
    with pytest.raises(UserError, match="is published with a different a"):
        releases.upload_asset(repository, releases.ensure_draft(repository, "v1.0.0", "v1.0.0", ""), str(file))
    assert [asset.content for asset in github.releases[0].assets] == [b"new"]


def test_a_pull_request_is_opened_once(github, repository):
    github.commit("main", {"a": "a"})
    github.commit("topic", {"b": "b"}, start="main")
    github.fail("POST .*/pulls", after=True)
    assert {pulls.open_pull(repository, "topic", "main", "Title", "Body").number for _ in range(2)} == {1}
    assert len(github.pulls) == 1


def test_one_outsider_does_not_cost_the_other_review_requests(github, repository):
    pull = github.add_merged(1, "a" * 40)
    github.roles["member"] = "write"
    assert pulls.request_reviews(repository, 1, ["member", "outsider"]) == {"outsider"}
    assert pull.requested == {"member"}


def test_a_push_is_a_compare_and_swap(github, repo, remote):
    first = github.commit("main", {"a": "a"})
    remote.fetch(f"+{MAIN}:refs/base")
    repo.git("reset", "--hard", "refs/base")
    ours = repo.commit()
    github.commit("main", {"b": "b"})
    with pytest.raises(StaleError):
        remote.push({MAIN: ours, "refs/tags/v1": ours}, expected={MAIN: first})
    assert ours not in remote.refs().values()


@pytest.mark.parametrize("status", [502, 0])
def test_a_push_whose_answer_is_lost_succeeds(github, repo, remote, status):
    commit = repo.commit()
    github.fail("info/refs", status, times=2)
    github.fail("POST .*git-receive-pack", status, after=True)
    remote.push({MAIN: commit}, expected={MAIN: ""})
    assert github.pushed == [("main", commit)]


def test_refusals_say_why_and_are_not_retried(github, repo, remote, pauses):
    github.storage.refuse("main")
    with pytest.raises(PushRefusedError, match="GH013"):
        remote.push({MAIN: repo.commit()})
    github.roles.clear()
    with pytest.raises(PushRefusedError, match="Write access"):
        remote.push({"refs/heads/other": repo.commit()})
    with pytest.raises(GitHubError, match="couldn't find remote ref"):
        remote.fetch("refs/heads/absent")
    assert not pauses


def test_the_token_is_in_no_argument_and_no_file(github, repo, remote, tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_TRACE", str(repo.root / "trace"))
    repo.git("config", "credential.helper", f"store --file={repo.root}/stored")
    repo.git("config", f"http.{github.url}/.extraheader", "Authorization: token of-a-checkout-action")
    remote.push({MAIN: repo.commit()})
    files = [path for path in repo.root.rglob("*") if path.is_file()]
    assert "git-remote-http" in repo.read("trace") and "KUBEWRIGHT_GIT_TOKEN" not in os.environ
    assert not [path for path in files if github.token.encode() in path.read_bytes()]
