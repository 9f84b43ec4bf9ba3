import pytest

from kubewright.forge.github import pulls
from kubewright.forge.github.repository import connect, connect_to
from kubewright.forge.github.site import Site, has_credentials, repository_name
from kubewright.repo.errors import UserError
from kubewright.repo.settings.github import GithubSettings
from kubewright.repo.workspace import Workspace


@pytest.mark.parametrize(
    ("api", "server", "expected"),
    [
        ("", "", ("https://api.github.com", "https://github.com")),
        ("https://api.github.com", "", ("https://api.github.com", "https://github.com")),
        ("", "https://git.example.com/", ("https://git.example.com/api/v3", "https://git.example.com")),
        ("https://git.example.com/api/v3/", "", ("https://git.example.com/api/v3", "https://git.example.com")),
        ("", "https://example.ghe.com", ("https://api.example.ghe.com", "https://example.ghe.com")),
    ],
)
def test_one_address_implies_the_other(monkeypatch, api, server, expected):
    monkeypatch.setenv("GITHUB_API_URL", api)
    monkeypatch.setenv("GITHUB_SERVER_URL", server)
    assert Site.from_environment() == expected


@pytest.mark.parametrize("address", ["git.example.com", "https://me:secret@git.example.com", "http://x:99999"])
def test_a_bad_address_is_refused_without_repeating_it(monkeypatch, address):
    monkeypatch.setenv("GITHUB_API_URL", address)
    with pytest.raises(UserError, match="GITHUB_API_URL: this must be an address") as error:
        Site.from_environment()
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://git.example.com/team/thing.git", "team/thing"),
        ("https://me:secret@git.example.com/team/thing.js/", "team/thing.js"),
        ("git@git.example.com:team/thing.git", "team/thing"),
        ("git@git.example.com:123/thing.git", "123/thing"),
        ("ssh://git@git.example.com:2222/team/thing", "team/thing"),
        ("https://elsewhere.example.com/team/thing", None),
        ("/srv/team/thing", None),
    ],
)
def test_the_name_comes_from_a_remote_on_this_github(repo, monkeypatch, url, name):
    monkeypatch.setenv("GITHUB_SERVER_URL", "https://git.example.com")
    repo.git("remote", "add", "origin", url)
    assert repository_name(Workspace(str(repo.root))) == name


def test_the_setting_beats_upstream_which_beats_origin(github, repo):
    repo.git("remote", "add", "origin", f"{github.url}/me/fork")
    repo.git("remote", "add", "upstream", f"{github.url}/team/thing")
    assert connect(Workspace(str(repo.root))).name == "team/thing"
    repo.write({"kubewright.toml": '[github]\nrepository = "other/name"'})
    assert connect(Workspace(str(repo.root))).name == "other/name"
    with pytest.raises(UserError, match="write it as OWNER/NAME"):
        connect(Workspace(str(repo.root)), "team/..")


def test_missing_or_mangled_credentials_are_named(github, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "one\ntwo")
    with pytest.raises(UserError, match="characters that no token has"):
        connect_to(github.name, GithubSettings())
    monkeypatch.delenv("GITHUB_TOKEN")
    assert not has_credentials()
    with pytest.raises(UserError, match="set GITHUB_TOKEN"):
        connect_to(github.name, GithubSettings())
    monkeypatch.setenv("GITHUB_APP_ID", "1")
    monkeypatch.setenv("GITHUB_APP_PRIVATE_KEY", "not a key")
    with pytest.raises(UserError, match="not an App's private key"):
        connect_to(github.name, GithubSettings())


def test_an_app_gets_one_token_despite_a_502(github, monkeypatch):
    for name, value in github.install_app().items():
        monkeypatch.setenv(name, value.replace("\n", "\\n"))
    github.fail("access_tokens")
    repository = connect_to(github.name, GithubSettings())
    issue = github.open_issue()
    for body in ("One", "Two"):
        pulls.add_comment(repository, issue.number, body, lambda *_: False)
    assert [remark.author for remark in issue.comments] == ["merge-app[bot]"] * 2
    assert len(github.tokens) == 2
