import pytest

from tests.support.buildfiles import generate, go, rules

EXTENSION = (
    'bazel_dep(name = "rules_go", repo_name = "rgo")\ndeps = use_extension("@gazelle//:extensions.bzl", "go_deps")\n'
)
FROM_FILE = 'deps.from_file(go_mod = "//:go.mod")\n'
OLD = 'directives = ["gazelle:go_naming_convention go_default_library"]'


@pytest.mark.parametrize(
    ("tags", "imported", "label"),
    [
        ("", "github.com/o/dep/sub", "@com_github_o_dep//sub"),
        ("", "github.com/bazelbuild/rules_go/go/runfiles", "@rgo//go/runfiles"),
        ('deps.module(path = "x.io/y", sum = "h1:", version = "v1.0.0")', "x.io/y", "@io_x_y//:y"),
        (
            f'deps.gazelle_override(path = "github.com/o/dep", {OLD})',
            "github.com/o/dep",
            "@com_github_o_dep//:go_default_library",
        ),
        (f"deps.gazelle_default_attributes({OLD})", "github.com/o/dep", "@com_github_o_dep//:go_default_library"),
    ],
)
def test_with_bzlmod_labels_are_those_of_the_extensions_repositories(repo, tags, imported, label):
    assert generate(repo, {"MODULE.bazel": EXTENSION + FROM_FILE + tags, "a/a.go": go("a", imported)}, "-bzlmod") == ""
    assert rules(repo, "a")["a"]["deps"] == [label]


@pytest.mark.parametrize("tag", ['go_mod = "//src:go.mod"', 'go_work = "//src:go.work"'])
def test_the_requirements_of_a_module_below_the_root_count_and_are_watched(repo, tag):
    files = {"MODULE.bazel": f"{EXTENSION}deps.from_file({tag})", "src/go.work": "use .\n"}
    repo.write(files | {"src/go.mod": "module x.io/m\nrequire x.io/y v1.0.0\n", "src/a/a.go": go("a", "x.io/y/z")})
    assert repo.run("verify", "--fix").status == 0
    assert rules(repo, "src/a")["a"]["deps"] == ["@io_x_y//z:go_default_library"]
    repo.write({"src/go.mod": "module x.io/m\n"})
    assert 'the import "x.io/y/z" is not in this repository' in repo.run("verify").stdout


@pytest.mark.parametrize(
    ("module", "flags", "label"),
    [
        ('module(name = "m", repo_name = "com_example_m")\n', ["-bzlmod"], "@com_example_m//made"),
        ('module(name = "m")\n', ["-bzlmod"], "//made"),
        ("", [], "//made"),
        ("", ["-external=vendored"], "//made"),
    ],
)
def test_a_library_that_a_macro_declares_under_the_usual_name_is_a_dependency(repo, module, flags, label):
    load = 'load("//:x.bzl", "stubs")\n'
    files = {"MODULE.bazel": module + EXTENSION + FROM_FILE, "made/BUILD.bazel": f'{load}stubs(name = "made")\n'}
    importers = {f"{name}/a.go": go(name, "example.com/m/made") for name in "ab"}
    assert generate(repo, files | importers, *flags) == ""
    assert rules(repo, "a")["a"]["deps"] == rules(repo, "b")["b"]["deps"] == [label]
    others = f'{load}stubs(name = "other")\nfilegroup(name = "made")\n'
    assert generate(repo, {"made/BUILD.bazel": others}, *flags).count('the import "example.com/m/made"') == 2
