import pytest

from tests.support.buildfiles import generate, go, rules


def test_a_library_a_command_and_their_tests_get_rules_as_buildifier_prints_them(repo):
    generate(
        repo,
        {
            "api/core/v1/types.go": go("v1", "fmt", "github.com/o/dep/sub"),
            "api/core/v1/types_test.go": go("v1", "testing"),
            "api/core/v1/testdata/pod.json": "{}",
            "cmd/ctl/main.go": go("main", "example.com/m/api/core/v1", body="func main() {}\n"),
        },
    )
    assert repo.read("api/core/v1/BUILD.bazel") == (
        'load("@io_bazel_rules_go//go:def.bzl", "go_library", "go_test")\n\n'
        'go_library(\n    name = "core",\n    srcs = ["types.go"],\n    importpath = "example.com/m/api/core/v1",\n'
        '    visibility = ["//visibility:public"],\n    deps = ["@com_github_o_dep//sub:go_default_library"],\n)\n\n'
        'go_test(\n    name = "core_test",\n    srcs = ["types_test.go"],\n    data = glob(["testdata/**"]),\n'
        '    embed = [":core"],\n)\n'
    )
    command = rules(repo, "cmd/ctl")
    assert command["ctl_lib"]["deps"] == ["//api/core/v1:core"]
    assert command["ctl"] == {"kind": "go_binary", "embed": [":ctl_lib"], "visibility": ["//visibility:public"]}
    assert not (repo.root / "api/BUILD.bazel").exists()


def test_an_external_test_depends_on_its_library_and_a_mixed_one_embeds_it(repo):
    generate(repo, {"a/a.go": go("a"), "a/x_test.go": go("a_test", "example.com/m/a")})
    assert rules(repo, "a")["a_test"] == {"kind": "go_test", "srcs": ["x_test.go"], "deps": [":a"]}
    generate(repo, {"a/a_test.go": go("a")})
    assert rules(repo, "a")["a_test"] == {"kind": "go_test", "srcs": ["a_test.go", "x_test.go"], "embed": [":a"]}


@pytest.mark.parametrize(
    ("name", "head", "conditions"),
    [
        ("f_windows.go", "", ["windows"]),
        ("f_linux.go", "", ["android", "linux"]),
        ("f_s390x.go", "", ["s390x"]),
        ("f_windows.go", "//go:build 386 || arm", ["windows_386", "windows_arm"]),
        ("f.go", "//go:build !(unix || js || osx || qnx)", ["plan9", "windows"]),
        ("f.go", "// +build aix,ppc64 js", ["aix_ppc64", "js_wasm"]),
        ("f.go", "/* Licence. */\n\n//go:build plan9", ["plan9"]),
    ],
)
def test_a_dependency_of_some_platforms_is_selected_for_those(repo, name, head, conditions):
    generate(repo, {"b/b.go": go("b"), f"a/{name}": go("a", "example.com/m/b", head=head)})
    cases = "".join(f'"@io_bazel_rules_go//go/platform:{each}": [ "//b", ], ' for each in conditions)
    assert rules(repo, "a")["a"]["deps"] == f'select({{ {cases}"//conditions:default": [], }})'
    assert rules(repo, "a")["a"]["srcs"] == [name]


@pytest.mark.parametrize(
    ("head", "built"),
    [
        ("//go:build ignore", False),
        ("//go:build !local", True),
        ("//go:build !cgo && go1.21 && !go1.22", True),
        ("//go:build !chosen && chosen", True),
        ("//+build !mis-spelt", True),
        ("// +build mis-spelt", False),
        ("/* Licence. */\n\n// +build ignore", True),
        ("/*\n//go:build ignore\n*/", True),
    ],
)
def test_constraints_decide_whether_a_file_is_built_at_all(repo, head, built):
    generate(repo, {"a/a.go": go("a"), "a/f.go": go("a", head=head)}, "-build_tags=chosen")
    assert ("f.go" in rules(repo, "a")["a"]["srcs"]) == built


def test_cgo_lines_become_options_and_c_files_join_only_a_cgo_package(repo):
    preamble = '/*\n#cgo CFLAGS: -I include -DX=1\n#cgo windows LDFLAGS: -lws2\n*/\nimport "C"\n'
    generate(repo, {"a/a.go": go("a", body=preamble), "a/n.c": "", "b/b.go": go("b"), "b/n.c": "", "b/n_arm.s": ""})
    library = rules(repo, "a")["a"]
    assert (library["srcs"], library["cgo"], library["copts"]) == (["a.go", "n.c"], "True", ["-I a/include -DX=1"])
    assert 'platform:windows": [ "-lws2", ]' in library["clinkopts"]
    assert rules(repo, "b")["b"]["srcs"] == ["b.go", "n_arm.s"]


def test_embedded_files_stop_at_hidden_names_and_other_packages(repo):
    body = 'const s = `\n//go:embed no.txt\n`\n\n//go:embed web "two words.txt" all:raw\nvar files embed.FS\n'
    data = ["no.txt", "two words.txt", "web/i.html", "web/.hidden", "web/deep/j.js", "raw/_kept"]
    generate(repo, {"a/a.go": go("a", "embed", body=body), "a/web/p/p.go": go("p"), **{f"a/{n}": "" for n in data}})
    assert rules(repo, "a")["a"]["embedsrcs"] == ["raw/_kept", "two words.txt", "web/deep/j.js", "web/i.html"]


def test_internal_packages_are_visible_below_their_parent_only(repo):
    generate(repo, {"a/internal/i/i.go": go("i"), "BUILD.bazel": "# gazelle:go_visibility //tools:__pkg__\n"})
    assert rules(repo, "a/internal/i")["i"]["visibility"] == ["//a:__subpackages__", "//tools:__pkg__"]


def test_the_nearest_vendor_directory_above_the_importer_wins(repo):
    importer = go("p", "x.io/lib")
    files = {
        "vendor/x.io/lib/l.go": go("lib"),
        "b/vendor/x.io/lib/l.go": go("lib"),
        "a/p.go": importer,
        "b/p.go": importer,
    }
    generate(repo, files)
    assert rules(repo, "a")["a"]["deps"] == ["//vendor/x.io/lib"]
    assert rules(repo, "b")["b"]["deps"] == ["//b/vendor/x.io/lib"]
    assert rules(repo, "vendor/x.io/lib")["lib"]["importmap"] == "example.com/m/vendor/x.io/lib"


STAGED = {"staging/src/x.io/api/core/c.go": go("core"), "a/a.go": go("a", "x.io/api/core")}


@pytest.mark.parametrize("through", ["replace", "go.work", "link"])
def test_a_staging_module_resolves_inside_the_repository(repo, through):
    if through == "replace":
        repo.write({"go.mod": "module example.com/m\nreplace (\n\tx.io/api => ./staging/src/x.io/api\n)\n"})
    elif through == "go.work":
        repo.write(
            {"go.work": "use (\n\t.\n\t./staging/src/x.io/api\n)\n", "staging/src/x.io/api/go.mod": "module x.io/api\n"}
        )
    else:
        (repo.root / "vendor/x.io").mkdir(parents=True)
        (repo.root / "vendor/x.io/api").symlink_to("../../staging/src/x.io/api")
    assert generate(repo, STAGED) == ""
    assert rules(repo, "a")["a"]["deps"] == ["//staging/src/x.io/api/core"]
    assert rules(repo, "staging/src/x.io/api/core")["core"]["importpath"] == "x.io/api/core"


def test_a_prefix_directive_overrules_a_staging_module(repo):
    modules = {"go.mod": "module example.com/m\nreplace x.io/api => ./staging/src/x.io/api\n"}
    generate(repo, STAGED | modules | {"staging/src/BUILD.bazel": "# gazelle:prefix mine\n"})
    assert rules(repo, "staging/src/x.io/api/core")["core"]["importpath"] == "mine/x.io/api/core"


def test_repository_names_come_from_workspace_macros_and_module_files(repo):
    generate(
        repo,
        {
            "WORKSPACE": "# gazelle:repository_macro deps.bzl%go_deps\n",
            "deps.bzl": 'def go_deps():\n    go_repository(name = "dep", importpath = "github.com/o/dep")\n',
            "MODULE.bazel": 'bazel_dep(name = "rules_go", repo_name = "my_go")\n',
            "a/a.go": go("a", "github.com/o/dep", "github.com/o/dep/sub"),
        },
    )
    assert rules(repo, "a")["a"]["deps"] == ["@dep", "@dep//sub"]
    assert repo.read("a/BUILD.bazel").startswith('load("@my_go//go:def.bzl", "go_library")')


def test_a_nested_modules_requirements_resolve_its_own_imports_only(repo):
    nested = {"tools/go.mod": "module t\nrequire x.io/lint v1.0.0\n", "tools/t.go": go("t", "x.io/lint/run")}
    warnings = generate(repo, nested | {"a/a.go": go("a", "x.io/lint/run")})
    assert rules(repo, "tools")["tools"]["deps"] == ["@io_x_lint//run:go_default_library"]
    assert "a/a.go:3" in warnings and "tools/" not in warnings


def test_the_naming_convention_is_guessed_and_a_directive_renames_rules(repo):
    generate(repo, {"a/a.go": go("a"), "a/a_test.go": go("a")}, "-go_naming_convention=go_default_library")
    generate(repo, {"b/b.go": go("b", "example.com/m/a")})
    assert rules(repo, "b")["go_default_library"]["deps"] == ["//a:go_default_library"]
    generate(repo, {"BUILD.bazel": "# gazelle:go_naming_convention import_alias\n"})
    assert {name: rule["kind"] for name, rule in rules(repo, "a").items()} == {
        "a": "go_library",
        "a_test": "go_test",
        "go_default_library": "alias",
    }
    assert rules(repo, "b")["b"]["deps"] == ["//a"]


def test_a_hand_made_test_keeps_its_file_when_the_setting_asks(repo):
    files = {
        "a/a_test.go": go("a"),
        "a/slow_test.go": go("a"),
        "a/BUILD.bazel": 'go_test(name = "slow", srcs = ["slow_test.go"])\n',
    }
    generate(repo, files)
    assert rules(repo, "a")["a_test"]["srcs"] == ["a_test.go", "slow_test.go"]
    generate(repo, {"kubewright.toml": "[build-files]\nkeep-listed-tests = true\n"})
    assert rules(repo, "a")["a_test"]["srcs"] == ["a_test.go"]


def test_protos_get_rules_that_the_go_library_embeds_in_place_of_checked_in_code(repo):
    generate(
        repo,
        {
            "a/a.proto": 'package a;\nimport "b/b.proto";\nimport "google/protobuf/any.proto";\nservice S {}\n',
            "a/a.pb.go": go("a"),
            "a/extra.go": go("a"),
            "b/b.proto": '/* import "no.proto"; */\npackage b;\n',
        },
    )
    found = rules(repo, "a")
    assert found["a_proto"]["deps"] == ["//b:b_proto", "@com_google_protobuf//:any_proto"]
    assert found["a_go_proto"]["deps"] == ["//b"]
    assert found["a_go_proto"]["compilers"][1] == "@io_bazel_rules_go//proto:go_grpc_v2"
    assert (found["a"]["srcs"], found["a"]["embed"]) == (["extra.go"], [":a_go_proto"])
    assert "deps" not in rules(repo, "b")["b_proto"]
    generate(repo, {"b/b.proto": None})
    assert rules(repo, "b") == {}


@pytest.mark.parametrize(
    ("mode", "names"),
    [
        ("package", ["x_proto", "y_proto", "x_go_proto", "y_go_proto"]),
        ("file", ["one_proto", "two_proto", "a_go_proto"]),
        ("legacy", ["go_default_library_protos"]),
        ("disable", []),
    ],
)
def test_proto_modes_group_files_into_rules(repo, mode, names):
    generate(repo, {"a/one.proto": "package x;", "a/two.proto": "package y;"}, f"-proto={mode}")
    assert list(rules(repo, "a")) == names
