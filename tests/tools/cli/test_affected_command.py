import pytest

from tests.support.changes import go_package

MANUAL = 'sh_test(name = "slow", data = ["//base:test"], tags = ["manual"])'


@pytest.fixture
def repo(repo):
    packages = {**go_package("base"), **go_package("app", "//base:lib"), **go_package("x y")}
    repo.commit("Start", {"WORKSPACE": "", "slow/BUILD": MANUAL, **packages})
    repo.git("switch", "-qc", "topic")
    return repo


def test_committed_edited_and_untracked_work_all_count_from_any_directory(repo):
    repo.commit("Edit", {"app/lib_test.go": "package app"})
    repo.write({"base/lib_test.go": "package base", "x y/testdata/new.json": ""})
    result = repo.run("affected", "--since", "main", cwd="app")
    assert (result.status, result.stdout, result.stderr) == (
        0,
        "//app:test\n//base:test\n//slow:slow\n//x y:test\n",
        "",
    )


def test_what_the_other_branch_gained_meanwhile_does_not_count(repo):
    repo.git("switch", "-q", "main")
    repo.commit("Edit", {"base/lib.go": "package base"})
    repo.git("switch", "-q", "topic")
    assert repo.run("affected", "--since", "main").stdout == ""


def test_the_list_can_be_cut_to_tests_and_to_what_is_not_manual(repo):
    repo.write({"base/lib.go": "package base"})
    assert repo.run("affected", "--since=main", "--tests").stdout.split() == [
        "//app:test",
        "//base:test",
        "//slow:slow",
    ]
    assert repo.run("affected", "--since=main", "--tests", "--skip-manual").stdout == "//app:test\n//base:test\n"


def test_json_says_why_the_answer_was_widened(repo):
    repo.write({".bazelversion": "7.7.1"})
    tests = ["//app:test", "//base:test", "//slow:slow", "//x y:test"]
    assert repo.run("affected", "--since=main", "--tests", "--format=json").json() == {
        "labels": tests,
        "tests": tests,
        "manual": ["//slow:slow"],
        "everything": True,
        "reason": ".bazelversion changed",
        "notes": [],
    }


def test_a_build_file_that_cannot_be_parsed_is_reported_and_its_package_named(repo):
    repo.write({"app/BUILD.bazel": "#\ngo_library(\n"})
    result = repo.run("affected", "--since=main")
    assert (result.status, result.stdout) == (0, "//app:all\n")
    assert result.stderr.startswith('app/BUILD.bazel:2: this "(" is never closed')


def test_an_unknown_revision_is_an_error(repo):
    result = repo.run("affected", "--since=mian")
    assert (result.status, result.stdout) == (2, "") and '"mian" is not a commit' in result.stderr


def test_a_bazel_workspace_below_the_root_is_refused(repo):
    repo.write({"WORKSPACE": None, "app/MODULE.bazel": ""})
    for directory in ("", "app"):
        result = repo.run("affected", "--since=main", cwd=directory)
        assert result.status == 2 and "must be at the root of its git repository" in result.stderr
