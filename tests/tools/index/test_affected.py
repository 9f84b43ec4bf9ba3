"""How a changed file travels through the target graph."""

import shutil

import pytest

from kubewright.repo.settings.affected import AffectedSettings
from tests.support.changes import GO, answer, go_package, reached

BASE_AND_APP = ["//app:lib", "//app:test", "//base:lib", "//base:test"]


@pytest.fixture
def repo(repo):
    repo.write({"WORKSPACE": 'workspace(name = "main")', **go_package("base"), **go_package("other")})
    repo.write(go_package("app", "//base:lib", "@org_golang_x_sys//unix"))
    return repo


def test_a_source_reaches_its_library_and_all_that_use_it(repo):
    found = answer(repo, "base/lib.go")
    assert (found.labels, found.tests, found.notes) == (BASE_AND_APP, ["//app:test", "//base:test"], [])


def test_a_test_file_reaches_only_its_test(repo):
    assert reached(repo, "base/lib_test.go") == ["//base:test"]


def test_no_change_reaches_nothing(repo):
    assert reached(repo) == []


def test_a_file_reaches_a_glob_when_it_comes_and_when_it_goes(repo):
    assert reached(repo, "base/testdata/gone/case.json") == ["//base:test"]
    repo.write({"base/testdata/.new/README.md": ""})
    assert reached(repo, "base/testdata/.new/README.md") == ["//base:test"]


def test_a_deleted_file_that_a_glob_excludes_does_not_reach_it(repo):
    rules = 'py_library(name = "a", srcs = glob(["*.py"], ["*_test.py"]))\npy_test(name = "t", srcs = glob(["*.py"]))'
    repo.write({"py/BUILD": rules})
    assert reached(repo, "py/gone_test.py") == ["//py:t"]


def test_a_glob_of_directories_is_reached_when_the_last_file_of_one_goes(repo):
    repo.write({"d/BUILD": 'filegroup(name = "d", srcs = glob(["*"], exclude_directories = 0))'})
    assert reached(repo, "d/gone/file") == ["//d:d"]


def test_a_directory_named_as_data_stands_for_all_below_it(repo):
    repo.write({"d/BUILD": 'sh_test(name = "t", data = ["cases"])', "d/cases/deep/a.txt": ""})
    assert reached(repo, "d/cases/deep/a.txt") == ["//d:t"]


def test_a_changed_build_file_reaches_its_targets_and_those_that_it_no_longer_has(repo):
    assert reached(repo, "base/BUILD.bazel") == BASE_AND_APP
    repo.write({"base/BUILD.bazel": "", "base/lib.go": None})
    assert reached(repo, "base/BUILD.bazel", "base/lib.go") == ["//app:lib", "//app:test"]


def test_a_deleted_package_reaches_its_users_and_is_not_named(repo):
    shutil.rmtree(repo.root / "base")
    assert reached(repo, *go_package("base")) == ["//app:lib", "//app:test"]


@pytest.mark.parametrize("text", ["", None])
def test_a_build_file_that_comes_or_goes_changes_the_globs_above_it(repo, text):
    repo.write({"base/testdata/sub/BUILD": "", "base/testdata/sub/a.txt": ""})
    assert reached(repo, "other/lib_test.go") == ["//other:test"]
    repo.write({"base/testdata/sub/BUILD": text})
    assert reached(repo, "base/testdata/sub/BUILD") == ["//base:test"]


@pytest.mark.parametrize(
    "use",
    [
        'alias(name = "user", actual = "//base:lib")',
        'filegroup(name = "user", srcs = ["@main//base:lib"])',
        'filegroup(name = "user", srcs = ["@//base:lib.go"])',
        'filegroup(name = "user", srcs = [] + select({"@os//:a": ["//base:lib"], "//conditions:default": []}))',
        'genrule(name = "user", outs = ["o"], cmd = "$(location //base:lib)", tools = ["//base:lib"])',
        'genrule(name = "user", outs = ["o"], cmd = "a" + select({"//base:lib": "b"}))',
        'filegroup(name = "user", srcs = ["//base:liblib.a"])',
        'test_suite(name = "user", tests = ["//base:test"])',
    ],
)
def test_every_way_of_naming_a_dependency_is_followed(repo, use):
    repo.write({"u/BUILD": use})
    assert reached(repo, "base/lib.go") == [*BASE_AND_APP, "//u:user"]
    assert reached(repo, "other/lib.go") == ["//other:lib", "//other:test"]


def test_a_generated_file_carries_a_change_to_its_users(repo):
    repo.write({"g/BUILD": 'genrule(name = "g", srcs = ["in"], outs = ["out.go"])', "g/in": ""})
    repo.write({"u/BUILD": GO + 'go_binary(name = "u", srcs = ["//g:out.go"])'})
    assert reached(repo, "g/in") == ["//g:g", "//u:u"]


@pytest.mark.parametrize("count", [3, 300])
def test_an_undeclared_output_belongs_to_the_rule_that_it_is_named_after(repo, count):
    rules = 'java_binary(name = "b%03d", srcs = ["%d.java"])\nfilegroup(name = "g%03d", srcs = ["libb%03d-src.jar"])\n'
    repo.write({"j/BUILD": "".join(rules % ((number,) * 4) for number in range(count))})
    assert reached(repo, "j/2.java") == ["//j:b002", "//j:g002"]


def test_a_suite_without_a_list_holds_the_tests_of_its_package(repo):
    repo.write({"base/BUILD.bazel": repo.read("base/BUILD.bazel") + 'test_suite(name = "suite")'})
    assert answer(repo, "base/lib_test.go").tests == ["//base:suite", "//base:test"]


@pytest.mark.parametrize(
    "use",
    [
        'filegroup(name = "u", visibility = ["//groups:outer"])',
        'package(default_visibility = ["//groups:outer"])\nfilegroup(name = "u")',
        'exports_files(["f"], visibility = ["//groups:outer"])\nfilegroup(name = "u")',
    ],
)
def test_a_package_group_reaches_what_it_makes_visible(repo, use):
    repo.write({"u/BUILD": use, "team/BUILD": 'package_group(name = "team", packages = ["//app/..."])'})
    repo.write({"groups/BUILD": 'package_group(name = "outer", includes = ["//team"])'})
    assert reached(repo, "team/BUILD") == ["//u:u"]
    assert reached(repo, "app/BUILD.bazel") == ["//app:lib", "//app:test"]


def test_manual_targets_are_kept_apart_but_pass_a_change_on(repo):
    slow = 'sh_test(name = "slow", data = ["//other:test"], tags = ["manual"])\n'
    repo.write({"m/BUILD": slow + 'filegroup(name = "after", srcs = [":slow"])'})
    found = answer(repo, "other/lib_test.go")
    assert (found.labels, found.manual, found.manual_tests) == (["//m:after", "//other:test"], *[["//m:slow"]] * 2)


def test_bazel_is_told_to_skip_targets_for_other_platforms(repo):
    assert answer(repo, "base/lib.go").flags == []
    repo.write({"w/BUILD": 'sh_test(name = "w", target_compatible_with = ["@platforms//os:windows"])'})
    assert answer(repo, "base/lib.go").flags == ["--skip_incompatible_explicit_targets"]


def test_a_staging_file_reaches_the_users_of_its_vendor_link(repo):
    repo.write({**go_package("staging/api/core"), **go_package("user", "//vendor/api/core:lib"), "vendor/x": ""})
    (repo.root / "vendor/api").symlink_to("../staging/api")
    (repo.root / "staging/api/loop").symlink_to("../..")
    vendored = ["//user:lib", "//user:test", "//vendor/api/core:lib", "//vendor/api/core:test"]
    assert reached(repo, "staging/api/core/lib.go") == ["//staging/api/core:lib", "//staging/api/core:test", *vendored]
    assert reached(repo, "vendor/api") == vendored
    (repo.root / "vendor/api").unlink()
    assert reached(repo, "vendor/api") == ["//user:lib", "//user:test"]


def test_a_file_reaches_a_target_through_a_chain_of_links(repo):
    repo.write({"real/a.txt": "", "base/testdata/keep": ""})
    (repo.root / "between").symlink_to("real")
    (repo.root / "base/testdata/link.txt").symlink_to("../../between/a.txt")
    assert reached(repo, "real/a.txt") == reached(repo, "between") == ["//base:test"]


def test_a_link_is_a_build_file_only_while_it_leads_to_a_file(repo):
    (repo.root / "linked").mkdir()
    (repo.root / "linked/BUILD").symlink_to("../linked.BUILD")
    assert reached(repo, "base/lib.go") == BASE_AND_APP
    repo.write({"linked.BUILD": 'alias(name = "alias", actual = "//base:lib")'})
    assert reached(repo, "base/lib.go") == [*BASE_AND_APP, "//linked:alias"]


def test_a_submodule_reaches_all_that_it_holds(repo):
    repo.write({**go_package("third_party/module/pkg"), **go_package("user", "//third_party/module/pkg:lib")})
    assert {"//third_party/module/pkg:test", "//user:test"} < {*reached(repo, "third_party/module")}


def test_a_source_that_its_build_file_does_not_list_reaches_its_package(repo):
    repo.write({"base/new.go": ""})
    assert reached(repo, "base/new.go") == BASE_AND_APP


@pytest.mark.parametrize(
    "path", ["README.md", "docs/picture.png", "base/OWNERS", "AUTHORS", ".github/workflows/ci.yaml"]
)
def test_what_only_people_read_reaches_nothing(repo, path):
    repo.write({path: ""})
    assert reached(repo, path) == []


def test_a_file_without_a_place_reaches_everything(repo):
    repo.write({"hack/settings.cfg": ""})
    found = answer(repo, "hack/settings.cfg")
    assert found.everything and found.reason.startswith("hack/settings.cfg belongs to no target")
    assert found.labels == [*BASE_AND_APP, "//other:lib", "//other:test"]


@pytest.mark.parametrize("pattern", ["hack/**", "hack", "hack/", "/hack", "./hack/*", "**/*.cfg"])
def test_the_settings_can_ignore_a_file_or_its_directory(repo, pattern):
    settings = AffectedSettings(ignore=(pattern,))
    assert reached(repo, "hack/ci/settings.cfg", settings=settings) == []
    assert answer(repo, "hacks/settings.ini", settings=settings).everything


def test_the_links_that_bazel_leaves_behind_are_no_change(repo):
    (repo.root / "bazel-out").symlink_to("/cache/execroot/_main/bazel-out")
    (repo.root / "bazel-notes").symlink_to("/elsewhere")
    assert reached(repo, "bazel-out", "base/lib_test.go") == ["//base:test"]
    assert answer(repo, "bazel-notes").everything


def test_the_cache_follows_a_macro_and_a_glob_outside_the_package_directory(repo):
    macro = 'def make():\n  [native.sh_test(name = f[4:], data = ["//%s:lib"]) for f in native.glob(["sub/*"])]'
    repo.write(
        {"m/BUILD": "", "m/m.bzl": macro % "base", "u/BUILD": 'load("//m:m.bzl", "make")\nmake()', "u/sub/a": ""}
    )
    assert reached(repo, "other/lib.go") == ["//other:lib", "//other:test"]
    repo.write({"m/m.bzl": macro % "other"})
    assert reached(repo, "other/lib.go")[2:] == ["//u:a"]
    repo.write({"u/sub/b": ""})
    assert reached(repo, "other/lib.go")[2:] == ["//u:a", "//u:b"]
