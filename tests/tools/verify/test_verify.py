from tests.support.buildfiles import MODULE, generate, go, rules
from tests.support.scratch import Scratch


def test_a_stale_file_is_shown_as_a_diff_with_the_command_that_mends_it(repo):
    generate(repo, {"a/a.go": go("a"), "b/b.go": go("b")})
    repo.write({"a/a.go": go("a", "example.com/m/b"), "c/c.go": go("c")})
    result = repo.run("verify", cwd="b")
    assert result.status == 1
    assert (
        "a/BUILD.bazel:8: this file is out of date; run `kubewright verify --fix`\n--- a/a/BUILD.bazel" in result.stdout
    )
    assert '+    deps = ["//b"],' in result.stdout and "c/BUILD.bazel: this file is missing" in result.stdout
    assert "deps" not in rules(repo, "a")["a"]
    assert repo.run("verify", "--fix").status == 0
    assert rules(repo, "a")["a"]["deps"] == ["//b"]
    assert (repo.run("verify").status, repo.run("verify").stdout) == (0, "")


def test_fix_names_what_it_wrote_and_writes_nothing_for_a_mistyped_revision(repo):
    repo.commit("Start", MODULE | {f"p{number:02}/a.go": go("a") for number in range(22)})
    assert repo.run("verify", "--fix", "--since", "nowhere").status == 2 and rules(repo, "p00") == {}
    lines = repo.run("verify", "--fix").stderr.splitlines()
    assert (lines[0], lines[-1], repo.run("verify", "--fix").stderr) == ("wrote p00/BUILD.bazel", "and 2 more", "")


def test_fix_can_be_previewed(repo):
    repo.write(MODULE | {"a/a.go": go("a")})
    result = repo.run("verify", "--fix", "--dry-run")
    assert '+    name = "a",' in result.stdout and rules(repo, "a") == {}


def test_findings_come_as_json_and_as_annotations_that_hold_no_command(repo):
    repo.write(MODULE | {"a,b/a.go": go("a")})
    [finding] = repo.run("verify", "--format", "json").json()
    assert (finding["path"], finding["warning"]) == ("a,b/BUILD.bazel", False)
    [line] = repo.run("verify", "--format", "github").stdout.splitlines()
    assert line.startswith("::error file=a%2Cb/BUILD.bazel::this file is missing")


def test_a_repository_without_bazel_needs_no_build_files(repo):
    repo.write({"go.mod": "module m\n", "a/a.go": go("a")})
    assert repo.run("verify").status == 0


def test_a_workspace_below_the_repositorys_root_is_checked(repo):
    repo.write({f"sub/{name}": text for name, text in (MODULE | {"a/a.go": go("a")}).items()})
    assert "sub/a/BUILD.bazel: this file is missing" in repo.run("verify").stdout
    assert repo.run("verify", "--fix").status == 0
    assert rules(repo, "sub/a")["a"]["importpath"] == "example.com/m/a"


def test_it_works_without_git(tmp_path):
    plain = Scratch(tmp_path / "späce d", git=False)
    plain.write(MODULE | {"é/é.go": go("e")})
    assert plain.run("verify", "--fix", cwd="é").status == 0
    assert rules(plain, "é")["é"]["srcs"] == ["é.go"]
    assert plain.run("verify").status == 0


def test_owners_imports_and_notes_are_checked_too(repo):
    staged = {"staging/src/x.io/api/a.go": go("api"), "a/a.go": go("a", "example.com/m/staging/src/x.io/api")}
    repo.commit(
        "Start", {"go.mod": "module example.com/m\nreplace x.io/api => ./staging/src/x.io/api\n", "WORKSPACE": ""}
    )
    repo.commit("Change\n\n```release-note\nTBD\n```\n", staged | {"OWNERS": "approvers: [\n"})
    found = repo.run("verify", "--since", "HEAD~").stdout
    assert "OWNERS:" in found and "a/a.go:3:" in found and "release" in found
    repo.write({"OWNERS": None})
    assert repo.run("verify", "--fix").status == 0
    assert 'import "x.io/api"' in repo.read("a/a.go")
    assert rules(repo, "a")["a"]["deps"] == ["//staging/src/x.io/api"]


def test_a_push_is_checked_though_the_cache_cannot_be_written(repo, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("KUBEWRIGHT_CACHE_DIR", str(tmp_path / "file/cache"))
    pushed = repo.commit("Start", MODULE | {"a/a.go": go("a")})
    repo.run("verify", "--fix")
    result = repo.run("verify", "--pre-push", stdin=f"main {pushed} refs/heads/main {'0' * 40}\n".encode())
    assert result.status == 1 and "a/BUILD.bazel: this file is missing" in result.stdout
