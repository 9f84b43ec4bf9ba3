import os
import random
import shutil
import time
from pathlib import Path

import pytest

from tests.support.buildfiles import MODULE, generate, go, rules
from tests.support.go_edits import Editor

KAZEL = '{"AddSourcesRules": true, "K8sCodegenBzlFile": "tags.bzl", "K8sCodegenTags": ["gen"]}'


def age(repo):
    """Let the files grow old enough for the cache to trust their times."""
    time.sleep(0.025)


def answer(repo, *arguments):
    result = repo.run("build-files", "-mode=diff", "--verbose", *arguments)
    return result.status, sorted(result.stdout.split("--- ")), result.stderr


@pytest.mark.parametrize("seed", range(6))
def test_a_cached_answer_equals_a_cold_one_whatever_happens_to_the_tree(repo, seed, tmp_path, monkeypatch):
    editor, rng = Editor(repo.root, seed), random.Random(seed)
    # In a large tree, small changes to the index are not saved.
    repo.write({f"padding/{number}/file": "" for number in range(400 * (seed == 0))})
    commits = [repo.commit()]
    events = [
        lambda: commits.append(repo.commit()),
        lambda: (repo.commit(), repo.git("checkout", "-q", rng.choice(commits))),
        lambda: repo.write({".kazelcfg.json": KAZEL, "b/doc.go": f"// +k8s:gen={rng.randrange(3)}\npackage b\n"}),
        lambda: repo.write({"go.work": rng.choice(["", "use ./staging/api"]), "staging/api/go.mod": "module x.io/api"}),
        lambda: repo.write({"b/BUILD.bazel": rng.choice(["# gazelle:generation_mode update_only\n", "(", ""])}),
    ]
    for step in range(30):
        for _ in range(rng.choice([1, 1, 2, 8])):
            editor.change()
        if rng.random() < 0.25:
            rng.choice(events)()
        if rng.random() < 0.8:
            age(repo)
        part = [path for path in rng.choice([[], [], ["a"], ["b"]]) if (repo.root / path).is_dir()]
        cached = answer(repo, *part)
        with monkeypatch.context() as cold:
            cold.setenv("KUBEWRIGHT_CACHE_DIR", str(tmp_path / f"cold{step}"))
            assert cached == answer(repo, *part), f"step {step}"
        if rng.random() < 0.8:
            repo.run("build-files")
            age(repo)
            repo.run("verify")


def test_an_unchanged_tree_is_answered_without_opening_a_source(repo):
    generate(repo, {"a/a.go": go("a")})
    age(repo)
    generate(repo, {})
    process = repo.spawn("build-files", env={"PYTHONPROFILEIMPORTTIME": "1"})
    imported = process.communicate()[1]
    assert process.returncode == 0 and "kubewright.buildfiles.plan" in imported
    assert "kubewright.index.go" not in imported and "kubewright.starlark" not in imported


def test_renaming_a_library_by_hand_reaches_packages_that_did_not_change(repo):
    generate(repo, {"a/a.go": go("a", "example.com/m/b/c"), "b/c/c.go": go("c")})
    age(repo)
    generate(repo, {})
    generate(repo, {"b/c/BUILD.bazel": repo.read("b/c/BUILD.bazel").replace('name = "c"', 'name = "d"')})
    assert rules(repo, "a")["a"]["deps"] == ["//b/c:d"]


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"a.go", b"z.go")]
)
def test_a_damaged_cache_is_rebuilt(repo, damage):
    generate(repo, {"a/a.go": go("a")})
    age(repo)
    generate(repo, {})
    for path in Path(os.environ["KUBEWRIGHT_CACHE_DIR"]).glob("*/values-*/*"):
        path.write_bytes(damage(path.read_bytes()))
    generate(repo, {"a/BUILD.bazel": None})
    assert rules(repo, "a")["a"]["srcs"] == ["a.go"]


def test_a_cache_that_cannot_be_written_is_no_error_and_one_inside_the_tree_is_ignored(repo, monkeypatch):
    repo.write(MODULE | {"blocked": ""})
    repo.commit()
    for place in ("blocked/cache", "cache"):
        monkeypatch.setenv("KUBEWRIGHT_CACHE_DIR", str(repo.root / place))
        assert repo.run("verify").status == 0
    assert (repo.root / "cache").is_dir() and repo.git("status", "--porcelain") == ""


def test_runs_at_once_do_no_harm(repo, tmp_path):
    repo.write(MODULE | {f"p{number}/f.go": go("p", f"example.com/m/p{number // 2}x") for number in range(150)})
    alone = shutil.copytree(repo.root, tmp_path / "alone")
    assert repo.run("build-files", f"-repo_root={alone}", str(alone)).status == 0
    processes = [repo.spawn("build-files") for _ in range(3)]
    assert [(process.communicate(), process.returncode)[1] for process in processes] == [0, 0, 0]
    for path in alone.glob("p*"):
        assert sorted(os.listdir(repo.root / path.name)) == ["BUILD.bazel", "f.go"]
        assert repo.read(f"{path.name}/BUILD.bazel") == (path / "BUILD.bazel").read_text()


def test_every_importer_notices_when_an_excluded_vendored_package_goes(repo):
    files = {f"{name}/f.go": go(name, "x.io/lib") for name in "ab"} | {"vendor/x.io/lib/l.go": go("lib")}
    flags = ("-external=vendored", "-exclude=vendor")
    generate(repo, files, *flags)
    age(repo)
    assert generate(repo, {}, *flags) == ""
    assert generate(repo, {"vendor/x.io/lib/l.go": None}, *flags).count("is not in this repository") == 2


def test_every_importer_notices_when_a_macro_starts_to_provide_a_required_package(repo):
    module = {"go.mod": "module example.com/m\nrequire example.com/m/api v1.0.0\n"}
    generate(repo, module | {f"{name}/a.go": go(name, "example.com/m/api") for name in "abc"})
    age(repo)
    generate(repo, {})
    generate(repo, {"api/BUILD.bazel": 'load("//:x.bzl", "stubs")\n\nstubs(name = "api")\n'})
    assert [rules(repo, name)[name]["deps"] for name in "abc"] == [["//api"]] * 3
