"""The paths and revisions that people give must be judged by the OWNERS files that really govern them."""

import pytest


@pytest.fixture
def repo(repo):
    sealed = "options: {no_parent_owners: true}\napprovers: [api]\n"
    files = {"OWNERS": "approvers: [root]\n", "net/OWNERS": "approvers: [net]\n", "api/OWNERS": sealed}
    repo.commit(files=files | {"net/a.go": "", "api/v1/a.go": "", "api/é\t.go": ""})
    return repo


def uncovered(repo, *arguments, **options):
    return repo.run("owners", "approved", "--by=root,net", "--format=json", *arguments, **options).json()["uncovered"]


def test_a_change_that_brings_the_first_settings_is_not_judged_by_them(repo):
    repo.write({"kubewright.toml": "[owners]\nignore = ['api']\n", "api/v1/a.go": "package v1\n"})
    assert uncovered(repo, "--since=HEAD") == ["api/v1/a.go"]


@pytest.mark.parametrize("quote_path", ["true", "false"])
def test_a_name_that_git_quotes_keeps_its_owners(repo, quote_path):
    printed = repo.git("-c", f"core.quotePath={quote_path}", "ls-files", "api/é*")
    assert printed.startswith('"')
    assert uncovered(repo, printed) == uncovered(repo, "-", stdin=printed.encode()) == ["api/é\t.go"]


@pytest.mark.parametrize("listing", [b"\xef\xbb\xbfapi/v1/a.go\r\n", b"\n./api/v1/a.go\n \n", b"api/v1/a.go\0"])
def test_a_list_reads_the_same_however_it_was_saved(repo, listing):
    assert uncovered(repo, "-", stdin=listing) == ["api/v1/a.go"]


@pytest.mark.parametrize(
    "listing", [b"M\tapi/v1/a.go", b" M api/v1/a.go", b"?? api/b.go", b"api/go.mod ", "api/v1/a.go".encode("utf-16")]
)
def test_a_list_that_holds_more_than_paths_is_refused(repo, listing):
    result = repo.run("owners", "approved", "--by=root", "-", stdin=listing)
    assert (result.status, result.stdout) == (2, "") and result.stderr.startswith("standard input:1: ")


def test_a_directory_in_a_list_stands_for_its_files(repo):
    assert uncovered(repo, "-", stdin=b"api\n") == ["api/OWNERS", "api/v1/a.go", "api/é\t.go"]


def test_a_list_counts_from_the_root_as_git_diff_prints_it(repo):
    assert uncovered(repo, "-", cwd="net", stdin=b"api/v1/a.go\napi/gone.go\n") == ["api/gone.go", "api/v1/a.go"]


@pytest.mark.parametrize(("cwd", "argument"), [("api", "-"), ("net", "api/v1/a.go")])
def test_a_path_counted_from_the_wrong_directory_is_refused(repo, cwd, argument):
    result = repo.run("owners", "approved", "--by=root", argument, cwd=cwd, stdin=b"v1/a.go\n")
    assert result.status == 2 and "the root" in result.stderr


def test_a_new_file_may_share_its_name_with_one_at_the_root(repo):
    assert uncovered(repo, "./net/a.go", "../net/a.go", cwd="api") == ["api/net/a.go"]


def test_a_file_behind_a_link_has_the_owners_of_where_it_really_is(repo):
    (repo.root / "net/link").symlink_to("../api/v1")
    assert uncovered(repo, "net/link/a.go") == uncovered(repo, "net/link/") == ["api/v1/a.go"]
    assert uncovered(repo, "net/link") == []


def test_a_submodule_is_one_file_of_the_directory_around_it(repo):
    repo.git("clone", "-q", ".", "api/module")
    repo.git("add", "api/module")
    assert uncovered(repo, "api/module") == ["api/module"]


@pytest.mark.parametrize("path", ["nte", "net/gone/"])
def test_a_report_on_a_directory_that_is_not_there_is_refused(repo, path):
    result = repo.run("owners", "report", path)
    assert (result.status, result.stdout) == (2, "") and result.stderr.startswith(f"{path}: ")
