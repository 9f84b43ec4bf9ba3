import pytest

from tests.support.buildfiles import generate, go, rules

LIBRARIES = {"b/b.go": go("b"), "c/c.go": go("c")}


def test_comments_kept_items_and_hand_written_parts_survive(repo):
    written = """
        # About this package.

        genrule(name = "gen", outs = ["made.go"], cmd = "true")

        # The library.
        go_library(
            name = "custom",
            srcs = ["a.go", "gone.go"],
            importpath = "example.com/m/a",
            tags = ["mine"],
            deps = [
                "//b",  # Why b.
                "//by:hand",  # keep: found by reflection
                "//stale",
                # A closing remark.
            ],
        )
    """
    generate(repo, LIBRARIES | {"a/a.go": go("a", "example.com/m/b", "example.com/m/c"), "a/BUILD.bazel": written})
    library, text = rules(repo, "a")["custom"], repo.read("a/BUILD.bazel")
    assert (library["srcs"], library["tags"]) == (["a.go", "made.go"], ["mine"])
    assert library["deps"] == ["//b", "//by:hand", "//c"]
    for comment in ("About this package.", "The library.", "Why b.", "keep: found by reflection", "A closing remark."):
        assert f"# {comment}\n" in text


@pytest.mark.parametrize(
    "rule",
    [
        '# keep\ngo_library(name = "a", srcs = ["old.go"])',
        'go_library(\n    name = "a",\n    # keep\n    srcs = ["old.go"],\n)',
        'go_library(\n    name = "a",\n    srcs = ["old.go"],  # keep\n)',
        '# gazelle:ignore\ngo_library(name = "a", srcs = ["old.go"])',
    ],
)
def test_keep_guards_a_rule_or_an_attribute(repo, rule):
    generate(repo, {"a/a.go": go("a"), "a/BUILD.bazel": rule})
    assert rules(repo, "a")["a"]["srcs"] == ["old.go"]


@pytest.mark.parametrize("sources", ['glob(["*.go"])', 'select({"//mine:on": ["a.go"]})'])
def test_a_value_that_a_person_computed_stays(repo, sources):
    generate(repo, {"a/a.go": go("a"), "a/BUILD.bazel": f'go_library(name = "a", srcs = {sources})'})
    assert rules(repo, "a")["a"]["srcs"] == sources


def test_a_kept_variable_is_not_flattened_away(repo):
    written = 'SRCS = ["a.go"]\n\ngo_library(\n    name = "a",\n    srcs = SRCS,  # keep\n)\n'
    generate(repo, {"a/a.go": go("a"), "a/BUILD.bazel": written})
    assert rules(repo, "a")["a"]["srcs"] == "SRCS"


def test_a_select_comes_and_goes_with_its_imports(repo):
    generate(repo, LIBRARIES | {"a/a.go": go("a", "example.com/m/b", "example.com/m/c")})
    plain = repo.read("a/BUILD.bazel")
    generate(repo, {"a/a.go": go("a", "example.com/m/b"), "a/a_plan9.go": go("a", "example.com/m/c")})
    assert rules(repo, "a")["a"]["deps"].startswith('[ "//b", ] + select({ "@io_bazel_rules_go//go/platform:plan9"')
    generate(repo, {"a/a.go": go("a", "example.com/m/b", "example.com/m/c"), "a/a_plan9.go": None})
    assert repo.read("a/BUILD.bazel") == plain


def test_emptied_rules_and_their_loads_go(repo):
    generate(repo, LIBRARIES | {"a/a.go": go("a", "example.com/m/b"), "a/a_test.go": go("a")})
    generate(repo, {"a/a_test.go": None})
    assert "go_test" not in repo.read("a/BUILD.bazel")
    generate(repo, {"a/a.go": None})
    assert repo.read("a/BUILD.bazel") == ""


def test_map_kind_and_alias_kind_apply_to_new_and_existing_rules(repo):
    directives = "# gazelle:map_kind go_library my_library //:my.bzl\n# gazelle:alias_kind wrapped go_test\n"
    files = {
        "a/a.go": go("a", "example.com/m/b"),
        "a/a_test.go": go("a"),
        "a/BUILD.bazel": 'wrapped(name = "a_test")\n',
    }
    generate(repo, LIBRARIES | files | {"BUILD.bazel": directives})
    found = rules(repo, "a")
    assert (found["a"]["kind"], found["a"]["deps"]) == ("my_library", ["//b"])
    assert (found["a_test"]["kind"], found["a_test"]["srcs"]) == ("wrapped", ["a_test.go"])
    assert repo.read("a/BUILD.bazel").startswith('load("//:my.bzl", "my_library")\n\n')


def test_default_visibility_replaces_that_of_each_rule(repo):
    generate(repo, {"a/a.go": go("a"), "a/BUILD.bazel": "# gazelle:default_visibility //x:all,//y:all\n"})
    assert rules(repo, "a")[""] == {"kind": "package", "default_visibility": ["//x:all", "//y:all"]}
    assert "visibility" not in rules(repo, "a")["a"]


FORMS_OF_2017 = """
    load("@io_bazel_rules_go//go:def.bzl", "cgo_genrule", "go_library", "go_test")

    cgo_genrule(name = "cgo_codegen", srcs = ["c.go"], clinkopts = ["-lz"])

    go_library(name = "go_default_library", srcs = ["a.go"], library = ":cgo_codegen", tags = ["automanaged"])

    go_test(name = "go_default_test", srcs = ["a_test.go"], library = ":go_default_library", tags = [
        "automanaged", "slow"])

    # Outside tests.
    go_test(name = "go_default_xtest", srcs = ["x_test.go"], deps = [":go_default_library"], timeout = "long")
"""


def test_fix_migrates_the_forms_of_2017_and_update_only_points_to_it(repo):
    sources = {"a/a.go": go("a"), "a/c.go": go("a", "C"), "a/a_test.go": go("a"), "a/x_test.go": go("a_test")}
    assert "run `kubewright build-files fix`" in generate(repo, sources | {"a/BUILD.bazel": FORMS_OF_2017})
    assert "go_default_xtest" in rules(repo, "a")
    assert generate(repo, {"a/BUILD.bazel": FORMS_OF_2017}, "fix") == ""
    library, test = rules(repo, "a").values()
    assert (library["srcs"], library["cgo"]) == (["a.go", "c.go"], "True")
    assert not library.keys() & {"tags", "library", "embed"}
    assert (test["srcs"], test["embed"]) == (["a_test.go", "x_test.go"], [":go_default_library"])
    assert (test["tags"], test["timeout"]) == (["slow"], "long")
    assert "# Outside tests." in repo.read("a/BUILD.bazel") and "cgo_genrule" not in repo.read("a/BUILD.bazel")


def test_a_build_file_with_windows_line_ends_keeps_them_and_is_not_stale(repo):
    generate(repo, {"a/a.go": go("a")})
    repo.write({"a/BUILD.bazel": repo.read("a/BUILD.bazel").replace("\n", "\r\n").encode()})
    assert repo.run("verify").status == 0
    generate(repo, {"a/b.go": go("a")})
    assert '"a.go",\r\n        "b.go",\r\n' in repo.read("a/BUILD.bazel")


@pytest.mark.parametrize("name", ["arm", "tool_arm"])
def test_a_binary_of_another_package_s_library_is_no_leftover(repo, name):
    binary = 'go_binary(name = "{}", embed = ["{}"], goarch = "arm")'.format
    files = {"arm/BUILD.bazel": binary(name, "//tool:tool_lib"), "old/BUILD.bazel": binary(name, "//old:old_lib")}
    generate(repo, files | {"tool/main.go": go("main", body="func main() {}")})
    assert rules(repo, "arm")[name]["embed"] == ["//tool:tool_lib"]
    assert rules(repo, "old") == {}
