import pytest

from tests.support.buildfiles import MODULE, generate, go, rules


@pytest.mark.parametrize(
    ("files", "finding"),
    [
        ({"d/a.go": go("a"), "d/b.go": go("b")}, "d/b.go: this is package b, but d/a.go is package a"),
        (
            {"d/a.go": go("a"), "d/b.go": go("b"), "d/BUILD.bazel": 'go_library(name = "d", srcs = ["a.go", "b.go"])'},
            "d/b.go: this is package b, but d/a.go is package a",
        ),
        ({"a/a.go": go("a", "fmt", "nowhere.io/x")}, 'a/a.go:4: the import "nowhere.io/x" is not in this repository'),
        ({"a/a.go": go("a", "example.com/m/gone")}, 'a/a.go:3: the import "example.com/m/gone" should be in gone'),
        (
            {"BUILD.bazel": "# A note.\n# gazelle:exlude x\n"},
            'BUILD.bazel:2: gazelle:exlude is not a supported directive; did you mean "exclude"?',
        ),
        ({"BUILD.bazel": "# gazelle:proto never\n"}, 'BUILD.bazel:1: gazelle:proto: it cannot be "never"'),
        ({"BUILD.bazel": "# gazelle:exclude a[\n"}, 'BUILD.bazel:1: gazelle:exclude: "a[" is not a valid pattern'),
        ({"a/a.go": 'package a\n\nimport (\n<<<<<<< ours\n\t"fmt"\n)\n'}, "a/a.go:3: this import is malformed"),
        ({"a/a.go": "// Only a comment.\n"}, "a/a.go:2: a package clause is missing"),
        ({"a/a.go": go("a", head="//go:build a &&")}, "a/a.go: the build constraint is not valid"),
        ({"a/a.go": go("a", "embed", body="//go:embed x\n")}, 'a/a.go:4: //go:embed "x" matches no file'),
        ({"go.mod": None, "a/a.go": go("a")}, "a/a.go: its import path is unknown"),
    ],
)
def test_build_files_warns_and_verify_fails(repo, files, finding):
    repo.write(MODULE)
    repo.write(files)
    warned = repo.run("build-files")
    assert warned.status == 0 and finding in warned.stderr.replace("warning: ", "")
    for _ in ("worked out", "remembered"):
        verified = repo.run("verify")
        assert verified.status == 1 and finding in verified.stdout


@pytest.mark.parametrize(
    "files",
    [
        {"vendor/x.io/a/a.go": go("a", "nowhere.io/x")},
        {"a/testdata/a.go": go("a"), "a/testdata/b.go": go("b")},
        {"a/a_plan9.go": go("a", "nowhere.io/x")},
        {"a/a.go": go("a", "nowhere.io/x"), "a/BUILD.bazel": 'go_library(name = "a", deps = [\n"@x",  # keep\n])'},
        {"a/a.go": go("a", "nowhere.io/x"), "a/BUILD.bazel": 'go_library(name = "a", deps = select({":c": ["@x"]}))'},
        {
            "a/a.go": go("a", "embed", body="//go:embed site.zip\n"),
            "a/BUILD.bazel": 'go_library(name = "a", embedsrcs = [\n":site",  # keep\n])',
        },
        {
            "d/a.go": go("a"),
            "d/b.go": go("b"),
            "d/BUILD.bazel": 'go_library(name = "a", srcs = ["a.go"])\ngo_library(name = "b", srcs = ["b.go"])',
        },
        {"a/a.go": go("a", "crypto/of/the/future")},
        {"BUILD.bazel": "# gazelle:js_root\n", "kubewright.toml": '[build-files]\nforeign-directives = ["js_root"]\n'},
    ],
)
def test_what_does_not_break_the_build_does_not_fail_verify(repo, files):
    generate(repo, files)
    assert repo.run("verify").status == 0


def test_verbose_says_why_a_file_was_left_out(repo):
    files = {"a/a.go": go("a"), "a/l.go": go("a", head="//go:build local")}
    assert generate(repo, files) == ""
    assert "a/l.go: warning: left out, as no platform satisfies `local`" in generate(repo, {}, "--verbose")


@pytest.mark.parametrize(("comment", "left"), [("", []), ("# keep\n", ["old"])])
def test_a_library_whose_sources_are_gone_is_removed_by_verify_unless_kept(repo, comment, left):
    orphan = f'{comment}go_library(name = "old", srcs = ["old.go"], importpath = "example.com/before/a")\n'
    generate(repo, {"a/BUILD.bazel": orphan})
    assert list(rules(repo, "a")) == ["old"]
    assert ('a/BUILD.bazel:3: every source of "old" is gone' in repo.run("verify").stdout) == (not left)
    assert repo.run("verify", "--fix").status == 0
    assert list(rules(repo, "a")) == left


@pytest.mark.parametrize(
    ("path", "content", "message"),
    [
        ("b/BUILD.bazel", b'\ngo_library(name = "b"', "b/BUILD.bazel:"),
        ("b/BUILD.bazel", b'x(name = "b")\nx(name = "b")\n', 'b/BUILD.bazel:2: the name "b" is already used at line 1'),
        ("b/BUILD.bazel", "# b\n".encode("utf-16"), "b/BUILD.bazel:1: this is not UTF-8 text"),
        ("b/BUILD.bazel", b"# gazelle:map_kind a b :x.bzl\n# gazelle:map_kind b a :x.bzl\n", "goes round in a loop"),
        ("WORKSPACE", b"\n\nworkspace(]\n", "WORKSPACE:3:"),
        (".kazelcfg.json", b'{\n"GoPrefix": }', ".kazelcfg.json:2: this is not valid JSON"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_nothing_is_written(repo, path, content, message):
    repo.write(MODULE | {"a/a.go": go("a", "example.com/m/b"), "b/b.go": go("b"), path: content})
    for _ in ("worked out", "remembered"):
        result = repo.run("build-files")
        assert result.status == 1 and message in result.stderr
    assert repo.run("verify", "--fix").status == 1
    assert (repo.root / path).read_bytes() == content and not (repo.root / "a/BUILD.bazel").exists()


def test_strict_refuses_an_unknown_directive_even_after_a_lenient_run(repo):
    generate(repo, {"BUILD.bazel": "# gazelle:exlude x\n"})
    assert repo.run("build-files", "-strict").status == 1


@pytest.mark.parametrize(
    ("sources", "maker"),
    [
        ('["made.go"]', 'go_embed_data(name = "made", srcs = ["x.txt"])'),
        ('["made.go"]', '[genrule(name = n, outs = [n + ".go"]) for n in ["made"]]'),
        ('["made.go"]', 'stamp(name = "s", results = {"x.in": ":made.go"})'),
        ('["made.go"]', 'OUT = "made.go"\ngenrule(name = "g", outs = [OUT])'),
        ('["gone.go", MORE]', 'MORE = "here.go"'),
    ],
)
def test_a_rule_whose_source_may_be_generated_is_no_orphan(repo, sources, maker):
    generate(repo, {"a/BUILD.bazel": f'{maker}\ngo_library(name = "own", srcs = {sources}, importpath = "x.io/own")\n'})
    assert repo.run("verify", "--fix").status == 0
    assert "own" in rules(repo, "a")


def test_two_new_rules_that_get_one_name_are_reported_at_once(repo):
    files = {"x_proto/x.proto": "package x;", "b/b.go": go("b", "example.com/m/x_proto")}
    assert 'a proto_library and a go_library are both named "x_proto"' in generate(repo, files)
    assert rules(repo, "b")["b"]["deps"] == ["//x_proto:x_go_proto"]


def test_an_import_from_a_repository_that_another_rule_declares_is_no_finding(repo):
    files = {"WORKSPACE": 'http_archive(name = "com_github_o_tool")', "a/a.go": go("a", "github.com/o/tool/lib")}
    assert generate(repo, files) == ""
    assert "@com_github_o_tool//lib:go_default_library" in repo.read("a/BUILD.bazel")
    assert "is not in this repository" in generate(repo, {"WORKSPACE": ""})
