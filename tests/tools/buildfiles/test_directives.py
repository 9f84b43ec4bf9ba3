import pytest

from tests.support.buildfiles import generate, go, rules


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("a/two.go", {"a": ["one.go"], "a/b": ["two.go"]}),
        ("a/b", {"a": ["one.go", "two.go"]}),
        ("**/two.go", {"a": ["one.go"]}),
        ("a/{one,two}.go", {"a/b": ["two.go"]}),
        ("*/[n-p]?e.go", {"a": ["two.go"], "a/b": ["two.go"]}),
        ("a/**", {}),
    ],
)
@pytest.mark.parametrize("by_flag", [False, True])
def test_exclude_takes_paths_and_patterns(repo, pattern, left, by_flag):
    files = {"a/one.go": go("a"), "a/two.go": go("a"), "a/b/two.go": go("b")}
    root = {} if by_flag else {"BUILD.bazel": f"# gazelle:exclude {pattern}\n"}
    generate(repo, files | root, *(["-exclude", pattern] if by_flag else []))
    assert {path: rules(repo, path)[path[-1]]["srcs"] for path in ("a", "a/b") if rules(repo, path)} == left


def test_bazelignore_and_ignore_directories_hide_directories(repo):
    ignoring = {".bazelignore": "# Not ours.\r\na/\r\n", "REPO.bazel": 'ignore_directories(["**/b"])\n'}
    generate(repo, ignoring | {f"{path}/f.go": go(path[-1]) for path in ("a", "c", "c/b")})
    assert [bool(rules(repo, path)) for path in ("a", "c", "c/b")] == [False, True, False]


def test_resolve_beats_resolve_regexp_which_beats_the_index(repo):
    directives = "resolve go x.io/one :local\n# gazelle:resolve_regexp go ^x.io/(.*)$ @x//${1}:lib\n"
    files = {"BUILD.bazel": "# gazelle:directive_file rules.txt\n", "rules.txt": directives.replace("\n", "\r")}
    generate(repo, files | {"vendor/x.io/two/t.go": go("two"), "a/a.go": go("a", "x.io/one", "x.io/two")})
    assert rules(repo, "a")["a"]["deps"] == ["//:local", "@x//two:lib"]


def test_update_only_creates_no_file(repo):
    files = {"BUILD.bazel": "# gazelle:generation_mode update_only\n", "a/a.go": go("a"), "a/b/BUILD.bazel": ""}
    generate(repo, files | {"a/b/b.go": go("b")})
    assert (rules(repo, "a"), list(rules(repo, "a/b"))) == ({}, ["b"])


def test_links_are_followed_only_on_request_and_a_loop_ends(repo, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/o.go").write_text(go("o"))
    (tmp_path / "outside/back").symlink_to(repo.root)
    (repo.root / "o").symlink_to(tmp_path / "outside")
    (repo.root / "self").symlink_to(".")
    (repo.root / "knot").symlink_to("knot")
    generate(repo, {})
    assert rules(repo, "o") == {}
    generate(repo, {"BUILD.bazel": "# gazelle:follow **\n"})
    assert rules(repo, "o")["o"]["importpath"] == "example.com/m/o"


@pytest.mark.parametrize(
    ("flags", "deps"),
    [
        ([], ["//far/away:renamed"]),
        (["-index=none"], ["//b"]),
        (["-index=lazy"], None),
    ],
)
def test_the_index_decides_where_libraries_are_looked_for(repo, flags, deps):
    library = 'go_library(name = "renamed", importpath = "example.com/m/b")\n'
    generate(repo, {"a/a.go": go("a", "example.com/m/b"), "far/away/BUILD.bazel": library}, *flags, "a")
    assert rules(repo, "a")["a"].get("deps") == deps


def test_a_lazy_index_searches_where_imports_point(repo):
    generate(repo, {"b/c/c.go": go("c"), "third/x/y/y.go": go("y"), "third/BUILD.bazel": "# gazelle:prefix ext.io\n"})
    files = {"a/a.go": go("a", "example.com/m/b/c", "ext.io/x/y"), "BUILD.bazel": "# gazelle:go_search third ext.io\n"}
    generate(repo, files | {"unrelated/BUILD.bazel": "not ( valid"}, "-index=lazy", "-r=false", "a")
    assert rules(repo, "a")["a"]["deps"] == ["//b/c", "//third/x/y"]


def test_compiler_flags_and_test_files_follow_their_directives(repo):
    directives = '# gazelle:go_gc_goopts -N "-d=a b"\n# gazelle:go_gc_linkopts -s\n# gazelle:go_test file\n'
    generate(repo, {"a/BUILD.bazel": directives, "a/a.go": go("a"), "a/one_test.go": go("a"), "a/two_test.go": go("a")})
    found = rules(repo, "a")
    assert list(found) == ["a", "one_test", "two_test"]
    assert (found["a"]["gc_goopts"], found["one_test"]["gc_linkopts"]) == (["-N", "-d=a b"], ["-s"])


def test_resolve_regexp_knows_gos_named_classes(repo):
    directive = "# gazelle:resolve_regexp go x.io/([[:alpha:]]+)[[:digit:]] //third/$1\n"
    generate(repo, {"BUILD.bazel": directive, "a/a.go": go("a", "x.io/lib2")})
    assert rules(repo, "a")["a"]["deps"] == ["//third/lib"]


def test_a_label_that_insists_on_the_main_repository_stays_as_it_is_written(repo):
    generate(repo, {"BUILD.bazel": "# gazelle:resolve go x.io/y @//third:y\n", "a/a.go": go("a", "x.io/y")})
    assert rules(repo, "a")["a"]["deps"] == ["@//third:y"]


def test_resolve_regexp_has_gos_syntax_for_groups_and_classes(repo):
    directive = "# gazelle:resolve_regexp go x.io/(?P<name>\\pL+)(-none)?\\z //third/${name}$2:$1\n"
    generate(repo, {"BUILD.bazel": directive, "a/a.go": go("a", "x.io/lib")})
    assert rules(repo, "a")["a"]["deps"] == ["//third/lib"]
