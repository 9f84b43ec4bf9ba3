"""One directory or file with very much in it. Work is counted in calls, which a busy machine does not change."""

import cProfile
import pstats
import tracemalloc

import pytest

from tests.support.buildfiles import generate, go, rules


def each(count, template):
    return [template.replace("#N", str(number)) for number in range(count)]


def files(count, name, content):
    return dict(zip(each(count, name), each(count, content), strict=True))


CROWDS = {
    "findings": lambda n: files(n, "f#N.go", go("a", "nowhere.io/x#N")),
    "go tests": lambda n: {"BUILD.bazel": "# gazelle:go_test file\n"} | files(n, "f#N_test.go", go("a")),
    "protos": lambda n: (
        {"BUILD.bazel": "# gazelle:proto file\n"} | files(n, "f#N.proto", 'option go_package = "x/y#N";')
    ),
    "python tests": lambda n: {"BUILD.bazel": "# gazelle:python_root\n"} | files(n, "test_#N.py", "import os"),
    "orphans": lambda n: {
        "BUILD.bazel": "".join(each(n, 'go_test(name = "t#N", srcs = ["t#N.go"])\nx(name = "x#N")\n'))
    },
    "embedded files": lambda n: (
        {"a.go": go("a", "embed", body="".join(each(n, "//go:embed d/#N\n")))} | files(n, "d/#N", "")
    ),
}


@pytest.mark.parametrize("crowd", CROWDS)
def test_the_work_in_one_directory_grows_as_its_content_does(repo, crowd):
    def calls(directory, count):
        generate(repo, {f"{directory}/{name}": text for name, text in CROWDS[crowd](count).items()}, directory)
        with cProfile.Profile() as profile:
            generate(repo, {}, "-mode=print", "-index=none", directory)
        return pstats.Stats(profile).total_calls

    few = calls("few", 50)
    assert calls("many", 200) < 4.5 * few


@pytest.mark.parametrize("directive", ["exclude d#N/gone.go", "resolve go x.io/l#N @x//l#N"])
def test_memory_grows_as_the_tree_does_when_the_root_and_every_directory_have_directives(repo, directive):
    def peak(directory, count):
        own = files(count, "d#N/BUILD.bazel", "# gazelle:exclude other#N.go\n")
        tree = own | files(count, "d#N/a.go", go("a", "x.io/l#N"))
        tree["BUILD.bazel"] = "".join(each(count * 10, f"# gazelle:{directive}\n"))
        tracemalloc.start()
        try:
            generate(repo, {f"{directory}/{name}": text for name, text in tree.items()}, "-index=none", directory)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak("imports", 1)
    assert peak("many", 120) < 6 * peak("few", 30)


def test_among_many_rules_a_twin_is_still_found_by_name_or_by_import_path(repo):
    others = "".join(each(20, 'filegroup(name = "x#N")\n'))
    own = 'go_library(name = "old", importpath = "example.com/m/a")\ngo_test(name = "a_test", size = "small")\n'
    generate(repo, {"a/BUILD.bazel": others + own, "a/a.go": go("a"), "a/a_test.go": go("a")})
    found = rules(repo, "a")
    assert len(found) == 22 and found["old"]["srcs"] == ["a.go"] and found["a_test"]["embed"] == [":old"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        pytest.param("a.go", go("a", "C", body="// A remark.\n" * 200_000), id="comments after cgo"),
        pytest.param("a.go", f'package a\n// #cgo CFLAGS: -a{" " * 300_000}-b\nimport "C"\n', id="spaces in cgo"),
        pytest.param("a.proto", "/* " * 300_000, id="open comments"),
        pytest.param("a.proto", '"' + '\\"' * 300_000, id="open strings"),
        pytest.param("BUILD.bazel", f"# gazelle:go_visibility a{' ' * 500_000}b\n", id="spaces in a directive"),
    ],
)
def test_text_that_would_take_a_backtracking_pattern_hours_is_read(repo, name, content):
    generate(repo, {"a/b.go": go("a"), f"a/{name}": content})
    assert "b.go" in rules(repo, "a")["a"]["srcs"]


@pytest.mark.parametrize(
    "setting",
    [
        pytest.param({"BUILD.bazel": f"# gazelle:exclude {'*a' * 20}b\n"}, id="wildcards"),
        pytest.param({"BUILD.bazel": f"# gazelle:exclude {'{a,a}' * 60}b\n"}, id="braces"),
        pytest.param({"BUILD.bazel": "# gazelle:resolve_regexp go (a+)+b //x:$1\n"}, id="resolve_regexp"),
        pytest.param({".kazelcfg.json": '{"SkippedPaths": ["(a+)+b"]}'}, id="kazel"),
    ],
)
def test_a_user_s_pattern_never_backtracks(repo, setting):
    name = "a" * 200
    generate(repo, setting | {f"{name}/a.go": go("a"), "user/user.go": go("user", f"example.com/m/{name}")})
    assert rules(repo, "user")["user"]["deps"] == [f"//{name}"]


def test_a_pattern_with_many_wildcards_matches_as_one_with_few_does(repo):
    sources = {f"{name}/a.go": go("a") for name in ("x/a b-1/y/zé", "x/a b-1/y/z", "x/c-2/deep/y/zz", "x/c-x/y/zz")}
    generate(repo, sources | {"BUILD.bazel": "# gazelle:exclude **/{a b,c}*[!a-z]/**/z?*\n"})
    assert [path for path in sources if rules(repo, path[:-5])] == ["x/a b-1/y/z/a.go", "x/c-x/y/zz/a.go"]
