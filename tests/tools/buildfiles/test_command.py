import subprocess

import pytest

from tests.support.buildfiles import MODULE, generate, go, rules

TWO = {"a/a.go": go("a", "fmt", "example.com/m/a/b"), "a/b/b.go": go("b"), "c/c.go": go("c")}


def written(repo):
    return sorted(str(path.parent.relative_to(repo.root)) for path in repo.root.rglob("BUILD*"))


@pytest.mark.parametrize(
    ("cwd", "arguments", "expected"),
    [
        ("", ["update", "a"], ["a", "a/b"]),
        ("", ["-r=false", "a", "c/"], ["a", "c"]),
        ("a", [], ["a", "a/b"]),
        ("a", ["../c", "--external", "static"], ["c"]),
    ],
)
def test_directories_choose_what_is_updated(repo, cwd, arguments, expected):
    repo.write(MODULE | TWO)
    assert repo.run("build-files", *arguments, cwd=cwd).status == 0
    assert written(repo) == expected


def test_diff_mode_fails_with_a_patch_that_applies(repo):
    generate(repo, TWO)
    repo.write({"a/more.go": go("a"), "d/d.go": go("d")})
    result = repo.run("build-files", "-mode=diff")
    assert result.status == 1 and "--- /dev/null\t1970-01-01" in result.stdout
    subprocess.run(["git", "apply", "-p0"], input=result.stdout, text=True, cwd=repo.root, check=True)
    assert repo.run("build-files", "-mode", "diff").status == 0


def test_print_mode_dry_run_and_json_write_nothing(repo):
    repo.write(MODULE | TWO)
    assert repo.run("build-files", "-mode=print", "c").stdout.startswith(
        f">>> {repo.root.resolve()}/c/BUILD.bazel\nload("
    )
    assert '+    name = "c",' in repo.run("build-files", "--dry-run").stdout
    report = repo.run("build-files", "--dry-run", "--format", "json", "a").json()
    assert report == {"changed": ["a/b/BUILD.bazel", "a/BUILD.bazel"], "findings": []}
    assert written(repo) == []


def test_explain_shows_the_import_behind_each_dependency(repo):
    generate(repo, TWO)
    assert repo.run("build-files", "--explain", "//a").stdout == "//a/b\n    a/a.go:4: imports example.com/m/a/b\n"
    assert "try :a" in repo.run("build-files", "--explain", ":other", cwd="a").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-cpuprofile=x"], "-cpuprofile is not a supported flag"),
        (["-go_prefx=x"], 'did you mean "go_prefix"?'),
        (["-external=remote"], '-external cannot be "remote"'),
        (["-exclude"], "-exclude needs a value"),
        (["-r=maybe"], "choose true or false"),
        (["-build_tags=!a"], "a tag cannot be negated"),
        (["-patch=x"], "-patch needs -mode=diff"),
        (["absent"], "absent is not a directory"),
        ([".."], "outside the repository"),
    ],
)
def test_bad_arguments_are_refused_by_name(repo, arguments, message):
    repo.write(MODULE | TWO)
    result = repo.run("build-files", *arguments)
    assert result.status == 1 and message in result.stderr and written(repo) == []


def test_settings_give_flags_and_the_command_line_overrules_them(repo):
    generate(
        repo, TWO | {"kubewright.toml": '[build-files]\nflags = ["-build_file_name=BUILD", "-go_prefix=set"]\n'}, "c"
    )
    assert rules(repo, "c", "BUILD")["c"]["importpath"] == "set/c"
    generate(repo, {}, "-go_prefix=given", "c")
    assert rules(repo, "c", "BUILD")["c"]["importpath"] == "given/c"


def test_build_files_can_live_in_a_parallel_tree(repo, tmp_path):
    generate(repo, TWO, f"-experimental_write_build_files_dir={tmp_path}/out")
    assert written(repo) == [] and (tmp_path / "out/a/b/BUILD.bazel").exists()
    generate(repo, {"a/more.go": go("a")}, f"-experimental_read_build_files_dir={tmp_path}/out", "-r=false", "a")
    assert rules(repo, "a")["a"]["deps"] == ["//a/b"]
