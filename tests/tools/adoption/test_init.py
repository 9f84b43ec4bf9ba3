import os
import re
import subprocess
import sys
import tomllib

import pytest

from kubewright.notes.block import read_description
from tests.support.buildfiles import MODULE, generate, go


def settings(repo):
    result = repo.run("init")
    assert result.status == 0, result.stderr
    return tomllib.loads(repo.read("kubewright.toml"))


def test_the_flags_of_the_gazelle_rule_and_its_script_are_taken_over(repo):
    rules = """
        gazelle(name = "repos", command = "update-repos", args = ["-from_file=go.mod"])

        mode = "static"

        gazelle(name = "gazelle", build_tags = ["a", "b"], external = mode, extra_args = ["-mode=diff", "-r=false"])
    """
    script = 'bazel run \\\n  --config=${ARCH} //:gazelle -- --exclude "third party" $MORE > log\n# gazelle -strict\n'
    repo.write(
        MODULE | {"BUILD.bazel": rules, "hack/generate.sh": script, "hack/some.sh": "gazelle -lang=go -strict pkg/"}
    )
    assert settings(repo)["build-files"]["flags"] == [
        "-build_tags=a,b",
        "-external=static",
        "-r=false",
        "-exclude=third party",
    ]


def test_a_flag_that_cannot_be_taken_over_is_named_and_costs_no_other(repo):
    rule = 'gazelle(name = "gazelle", external = "static", args = ["-js_root", "web", "-strict"], extra_args = MORE)'
    script = 'gazelle -exclude "$OUT" -build_tags x -go_prefix=${PREFIX} "$@"\n'
    repo.write(MODULE | {"tools/BUILD": rule, "Makefile": script})
    result = repo.run("init")
    flags = tomllib.loads(repo.read("kubewright.toml"))["build-files"]["flags"]
    assert flags[:3] == ["-external=static", "-strict=true", "-build_tags=x"]
    left_out = ["$(extra_args)", "-js_root web", "-exclude $OUT", "-go_prefix=${PREFIX}"]
    assert re.findall("`(.*)` was not taken over", result.stderr) == left_out


@pytest.mark.parametrize(
    "line",
    [
        "gazelle -build_tags=a 2>/dev/null",
        "diff=$(gazelle -build_tags=a)",
        'diff="$(bazel run //:gazelle -- -mode=diff -build_tags=a)"',
        "diff=`gazelle -build_tags=a`",
        '"${BIN}/gazelle" fix -build_tags=a',
        "\t@gazelle -build_tags a -exclude=$(shell echo b c)",
        "\t$(GAZELLE) -build_tags=a",
        'cd "$ROOT" && gazelle -patch "x(1)" -mode=diff -build_tags=a',
    ],
)
def test_a_call_is_read_however_the_shell_or_make_wraps_it(repo, line):
    repo.write(MODULE | {"hack/generate.sh": line})
    assert settings(repo)["build-files"]["flags"] == ["-build_tags=a"]


@pytest.mark.parametrize("line", ["cd examples && gazelle -go_prefix=x.io", "gazelle -repo_root=third -go_prefix=x.io"])
def test_a_call_for_another_project_is_passed_over(repo, line):
    repo.write(MODULE | {"hack/generate.sh": line})
    assert "flags" not in settings(repo)["build-files"]


def test_a_script_for_one_language_does_not_blind_verify_to_the_others(repo):
    repo.write(MODULE | {"Makefile": "protos:\n\tbazel run //:gazelle -- -lang=proto\n", "a/a.go": go("a")})
    assert "`-lang=proto` was not taken over" in repo.run("init").stderr
    assert "a/BUILD.bazel: this file is missing" in repo.run("verify").stdout


def test_a_script_overrules_the_rule_and_what_would_be_inferred(repo):
    rule = 'gazelle(name = "gazelle", external = "static", prefix = "x.io/m", args = ["-exclude=a"])'
    script = "bazel run //:gazelle -- -external external -go_prefix=x.io/m -exclude=b"
    repo.write({"BUILD.bazel": rule, "hack/x.sh": script, "vendor/y.io/l.go": go("l"), "WORKSPACE": ""})
    repo.write({".kazelcfg.json": '{"GoPrefix": "x.io/m"}'})
    assert settings(repo)["build-files"]["flags"] == ["-exclude=a", "-go_prefix=x.io/m", "-exclude=b"]


def test_the_only_workspace_is_read_though_it_is_not_at_the_root(repo):
    files = {"MODULE.bazel": "go_deps = use_extension()", "BUILD.bazel": 'gazelle(name = "g", build_tags = ["a"])'}
    repo.write({f"src/{name}": text for name, text in (MODULE | files).items()})
    assert settings(repo)["build-files"]["flags"] == ["-build_tags=a", "-bzlmod=true"]


def test_settings_that_could_not_be_tried_are_not_passed_off_as_fine(repo):
    repo.write(MODULE | {"a/BUILD.bazel": "go_library(\n"})
    warnings = repo.run("init").stderr
    assert warnings.startswith("a/BUILD.bazel:") and "untried" in warnings


def test_no_hook_goes_where_other_repositories_would_run_it(repo, tmp_path):
    repo.git("config", "core.hooksPath", str(tmp_path / "shared"))
    result = repo.run("init", "--hook")
    assert result.status == 2 and "core.hooksPath" in result.stderr and not (tmp_path / "shared").exists()
    repo.git("config", "core.hooksPath", ".githooks")
    assert "wrote .githooks/pre-push" in repo.run("init", "--hook").stdout
    repo.write({".githooks/pre-push": "make lint && kubewright verify --pre-push"})
    assert "it runs kubewright already" in repo.run("init", "--hook").stderr


def test_a_repository_of_2017_gets_its_prefix_file_names_and_staging(repo):
    staged = {"staging/src/x.io/api/a.go": go("api"), "vendor/y.io/lib/l.go": go("lib"), "a/BUILD": "", "WORKSPACE": ""}
    repo.write(staged | {".kazelcfg.json": '{"GoPrefix": "x.io/main"}'})
    flags = settings(repo)["build-files"]["flags"]
    assert flags == ["-go_prefix=x.io/main", "-external=vendored", "-build_file_name=BUILD,BUILD.bazel"]
    assert "staging/src/x.io/api" in repo.read("kubewright.toml")


def test_a_repository_that_gazelle_keeps_passes_verify_after_init(repo):
    listed = {
        "a/a_test.go": go("a"),
        "a/b_test.go": go("a"),
        "a/BUILD.bazel": 'go_test(name = "b", srcs = ["a_test.go"])',
    }
    generate(repo, listed | {"BUILD.bazel": "# gazelle:js_package_rule_kind x\n"})
    assert settings(repo)["build-files"] == {"foreign-directives": ["js_package_rule_kind"]}
    assert repo.run("verify").status == 0


def test_go_deps_in_module_bazel_turns_bzlmod_on(repo):
    repo.write(MODULE | {"MODULE.bazel": 'go_deps = use_extension("@gazelle//:extensions.bzl", "go_deps")'})
    assert settings(repo)["build-files"]["flags"] == ["-bzlmod=true"]


def test_go_deps_in_an_included_file_turns_bzlmod_on(repo):
    files = {"MODULE.bazel": 'include("//build:go.MODULE.bazel")', "build/go.MODULE.bazel": "go_deps = use_extension()"}
    repo.write(MODULE | files)
    assert settings(repo)["build-files"]["flags"] == ["-bzlmod=true"]


def test_the_gazelle_rule_and_kazel_s_settings_are_found_anywhere_but_in_other_projects(repo):
    rule = 'gazelle(name = "generate", build_tags = ["{}"])\n'.format
    others = {"example/BUILD": rule("example"), "example/WORKSPACE": "", "vendor/BUILD": rule("vendored")}
    own = {"bazel/ci/BUILD.bazel": rule("own"), "hack/build/.kazelcfg.json": '{"AddSourcesRules": true}'}
    repo.write(MODULE | others | own | {"a/a.go": go("a"), "b/BUILD.bazel": "", "c/BUILD.bazel": ""})
    assert settings(repo)["build-files"]["flags"] == ["-build_tags=own"]
    assert repo.run("build-files").status == 0 and "all-srcs" in repo.read("a/BUILD.bazel")
    repo.write({"hack/build/.kazelcfg.json": None})
    assert "kazel-config names hack/build/.kazelcfg.json, which does not exist" in repo.run("verify").stdout


def test_better_behaviours_are_turned_on(repo):
    generate(repo, {"BUILD.bazel": "# gazelle:python_root\n"})
    assert settings(repo) == {"build-files": {"keep-listed-tests": True}, "python": {"pytest": True}}


def test_nothing_is_replaced_and_a_dry_run_writes_nothing(repo):
    everything = ("init", "--hook", "--template", "--workflows")
    assert "+++ b/.github/workflows/kubewright-bot.yml" in repo.run(*everything, "--dry-run").stdout
    assert repo.git("status", "--porcelain") == "" and not (repo.root / ".git/hooks/pre-push").exists()
    theirs = {
        "kubewright.toml": "not even [valid",
        ".git/hooks/pre-push": "mine",
        "docs/PULL_REQUEST_TEMPLATE.md": "mine",
    }
    repo.write(theirs)
    result = repo.run(*everything, "--format", "json")
    assert list(result.json()["files"].values()) == ["taken", "taken", "taken", "new", "new"]
    assert "add `kubewright verify --pre-push` to it" in result.stderr
    assert {name: repo.read(name) for name in theirs} == theirs


def test_the_template_reads_as_unanswered_until_it_is_filled_in(repo):
    repo.run("init", "--template")
    template = repo.read(".github/pull_request_template.md")
    assert not read_description(template).text
    assert (
        read_description(template.replace("release-note\n\n", "release-note\nIt is faster.\n")).text == "It is faster."
    )


@pytest.fixture
def push(repo, tmp_path):
    """Pushes to an empty remote, through the hook."""
    program = tmp_path / "bin/kubewright"
    program.parent.mkdir()
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -m kubewright "$@"\n')
    program.chmod(0o755)
    repo.git("init", "-q", "--bare", str(tmp_path / "remote"))
    repo.git("remote", "add", "origin", str(tmp_path / "remote"))
    generate(repo, {"a/a.go": go("a")})
    repo.run("init", "--hook")
    repo.commit()
    env = os.environ | {"PATH": f"{program.parent}:{os.environ['PATH']}", "PYTHONPATH": os.pathsep.join(sys.path)}
    return lambda *refs, cwd=repo.root: subprocess.run(
        ["git", "push", "origin", *refs], cwd=cwd, env=env, capture_output=True, text=True
    )


def test_the_hook_judges_the_pushed_commit_and_not_the_work_tree(repo, push):
    repo.write({"a/unfinished.go": go("a")})
    assert push("main").returncode == 0
    repo.commit("Forget the BUILD file")
    repo.run("verify", "--fix")
    refused = push("main")
    assert refused.returncode == 1 and "a/BUILD.bazel:5: this file is out of date" in refused.stdout
    assert "commit what you mend" in refused.stderr and repo.git("status", "--porcelain") == "M a/BUILD.bazel"
    repo.commit("Mend it")
    assert push("main").returncode == 0


def test_the_hook_checks_other_branches_and_notes_and_lets_deletions_through(repo, push, tmp_path):
    assert push("main", "main:doomed").returncode == 0
    repo.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    repo.commit("Stale", {"b/b.go": go("b")})
    assert "b/BUILD.bazel: this file is missing" in push("main", cwd=tmp_path / "side").stdout
    assert push(":doomed").returncode == 0
    repo.commit("Unanswered\n\n```release-note\nTBD\n```\n", {"b/b.go": None})
    assert "release" in push("main", cwd=tmp_path / "side").stdout
