"""`queue run` with real Bazel."""

import os
from pathlib import Path

from tests.support.bazel import LOAD, bazel_workspace
from tests.support.queue import make_branches


def package(name, deps=(), command="true"):
    build = f"""
library(name = "{name}", srcs = ["{name}.txt"], deps = {list(deps)}, visibility = ["//visibility:public"])
shell_test(name = "test", deps = [":{name}"], command = {command!r})
"""
    return {f"{name}/BUILD.bazel": LOAD + build, f"{name}/{name}.txt": "fine\n"}


def test_each_kind_of_breakage_is_blamed_on_its_change_by_target(repo):
    with bazel_workspace(repo.root):
        files = (
            package("lib") | package("app", ["//lib"], "! grep broken lib/lib.txt") | package("doc") | package("cli")
        )
        # Bazel would take //app:all to mean this rule alone.
        files["app/BUILD.bazel"] += 'library(name = "all")\n'
        repo.commit("Start", files)
        branches = {
            "good": {"app/app.txt": "better\n"},
            "breaks-a-dependant": {"lib/lib.txt": "broken\n"},
            "adds-a-package": package("new"),
            "adds-a-failing-package": package("worse", command="false"),
            "does-not-load": {"cli/BUILD.bazel": "library(\n"},
            "deletes-a-package": dict.fromkeys(package("doc")),
            "words-only": {"README.md": "Hello\n"},
        }
        make_branches(repo, branches)
        result = repo.run("queue", "run", "--base", "main", "--format", "json", *branches)
        # The work tree is due for renewal at the next run, and Bazel's outputs with it.
        (note,) = Path(os.environ["KUBEWRIGHT_CACHE_DIR"]).glob("*/queue/main/1.outputs")
        outputs = Path(note.read_text().strip())
        assert (outputs / "execroot").is_dir() and any(note.with_name("bazel-cache").glob("cas/*/*"))
        os.utime(note.with_suffix(".lock"), (0, 0))
        repo.write({".git/kubewright/queue/main/trimmed": None, "kubewright.toml": "[queue]\ndisk-cache-gigabytes = 0"})
        assert repo.run("queue", "run", "--base", "main", "--dry-run", "--test", "true", "does-not-load").status == 0
        repo.write({"kubewright.toml": None})
        assert not outputs.exists() and not any(note.with_name("bazel-cache").glob("cas/*/*"))

    report = result.json()
    reasons = {each["change"]: each["reason"] for each in report["rejected"]}
    assert set(report["merged"]) == {"good", "adds-a-package", "deletes-a-package", "words-only"}, result.stderr
    assert reasons["breaks-a-dependant"].startswith("//app:test failed; see ")
    assert "broken" in Path(reasons["breaks-a-dependant"].partition("; see ")[2]).read_text()
    assert reasons["adds-a-failing-package"].startswith("//worse:test failed")
    assert reasons["does-not-load"].startswith("//cli:all failed (does not load)")
    assert "syntax error" in Path(reasons["does-not-load"].partition("; see ")[2]).read_text()
    assert "flaky" not in report
    assert repo.git("status", "--porcelain") == ""
