import pytest

from kubewright.buildfiles.model.buildfile import BuildFile
from kubewright.buildfiles.repositories import Macro
from tests.support.buildfiles import generate, rules

WORKSPACE = """
    http_archive(name = "bazel_gazelle")

    load("@bazel_gazelle//:deps.bzl", "gazelle_dependencies")

    gazelle_dependencies()
"""
MODULES = {
    "WORKSPACE": WORKSPACE,
    "go.mod": """
        module example.com/m

        require (
            github.com/o/dep v1.2.0 // indirect
            x.io/forked v1.0.0
            x.io/staged v0.0.0
        )

        replace x.io/forked => y.io/fork v1.1.0
        replace x.io/staged => ./staging
    """,
    "go.sum": """
        github.com/o/dep v1.2.0 h1:dep=
        github.com/o/dep v1.2.0/go.mod h1:mod=
        x.io/for-tests v1.9.0 h1:old=
        x.io/for-tests v1.10.0 h1:new=
        x.io/graph-only v1.0.0/go.mod h1:mod=
        y.io/fork v1.1.0 h1:fork=
    """,
}
UPDATE = ("update-repos", "-from_file=go.mod")


def in_macro(repo):
    return [
        rule.name for rule in Macro(BuildFile("deps.bzl", repo.read("deps.bzl").encode(), "bzl"), "go_deps").body.rules
    ]


def test_requirements_become_rules_ahead_of_gazelles_own_dependencies(repo):
    generate(repo, MODULES, *UPDATE, "-build_file_proto_mode=disable")
    found = rules(repo, "", "WORKSPACE")
    assert list(found) == ["bazel_gazelle", "com_github_o_dep", "io_x_for_tests", "io_x_forked", ""]
    assert found["io_x_for_tests"]["version"] == "v1.10.0"
    assert found["io_x_forked"] == {
        "kind": "go_repository",
        "build_file_proto_mode": "disable",
        "importpath": "x.io/forked",
        "replace": "y.io/fork",
        "sum": "h1:fork=",
        "version": "v1.1.0",
    }
    assert '"gazelle_dependencies", "go_repository")' in repo.read("WORKSPACE")


def test_a_macro_is_created_called_and_then_left_alone(repo):
    generate(repo, MODULES, *UPDATE, "-to_macro=deps.bzl%go_deps")
    assert in_macro(repo) == ["com_github_o_dep", "io_x_for_tests", "io_x_forked"]
    assert "# gazelle:repository_macro deps.bzl%go_deps\ngo_deps()\n\ngazelle_dependencies()" in repo.read("WORKSPACE")
    assert 'load("//:deps.bzl", "go_deps")' in repo.read("WORKSPACE")
    assert repo.run("build-files", *UPDATE, "-to_macro=deps.bzl%go_deps", "--dry-run").stdout == ""


def test_prune_removes_only_what_the_module_graph_no_longer_has(repo):
    macro = "def go_deps():\n" + "".join(
        f'    {comment}\n    go_repository(name = "{name}", importpath = "x.io/{name}")\n'
        for name, comment in (("io_x_gone", ""), ("io_x_graph_only", ""), ("io_x_pinned", "# keep"))
    )
    files = MODULES | {"deps.bzl": macro, "WORKSPACE": WORKSPACE + "    # gazelle:repository_macro deps.bzl%go_deps\n"}
    generate(repo, files, *UPDATE, "-to_macro=deps.bzl%go_deps", "-prune")
    assert in_macro(repo) == ["com_github_o_dep", "io_x_for_tests", "io_x_forked", "io_x_graph_only", "io_x_pinned"]


def test_a_missing_checksum_is_reported(repo):
    assert "no checksum of github.com/o/dep v1.2.0" in generate(repo, MODULES | {"go.sum": ""}, *UPDATE)


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ["update-repos", "github.com/o/dep"], "needs the network"),
        ({"WORKSPACE": ""}, UPDATE, "needs the repository bazel_gazelle"),
        ({}, [*UPDATE, "-to_macro=../deps.bzl%f"], "FILE%FUNCTION"),
    ],
)
def test_what_cannot_be_done_is_refused(repo, files, arguments, message):
    repo.commit(files=MODULES | files)
    result = repo.run("build-files", *arguments)
    assert result.status == 1 and message in result.stderr and repo.git("status", "--porcelain") == ""
