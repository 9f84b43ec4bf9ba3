"""Times a warm `verify` beside Gazelle, and through each way in which it is called.

usage: python -m tests.benchmarks.verify [REPOSITORY]

A repository is copied, and its BUILD files are generated afresh; without one, a tree of Kubernetes' shape is used.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

from tests.benchmarks.timing import Contender, compare, print_table
from tests.support.checkout import ROOT
from tests.support.go_tree import write_go_tree

COMMIT = "git add -A && git -c user.name=bench -c user.email=bench@example.com -c gc.auto=0 commit -qm Generate"
PUSH = 'echo "refs/heads/main $0 refs/heads/main $0" | kubewright verify --pre-push'


def prepare(tree: Path) -> list[str]:
    """Set the tree up as a team would, and return the flags that `init` found."""
    subprocess.run(f"git init -q && kubewright init && {COMMIT}", shell=True, cwd=tree, check=True, capture_output=True)
    for directory, _, names in os.walk(tree):
        for name in {"BUILD", "BUILD.bazel"}.intersection(names) if directory != str(tree) else ():
            os.unlink(f"{directory}/{name}")
    subprocess.run(f"kubewright verify --fix; {COMMIT}", shell=True, cwd=tree, check=True, capture_output=True)
    return tomllib.loads((tree / "kubewright.toml").read_text())["build-files"].get("flags", [])


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"KUBEWRIGHT_CACHE_DIR": f"{scratch}/cache", "GOPROXY": "off"}
        tree = Path(scratch, "tree")
        if sys.argv[1:]:
            shutil.copytree(sys.argv[1], tree, symlinks=True, ignore=shutil.ignore_patterns(".git"))
        else:
            write_go_tree(tree, 2500)
        flags = ["-external=static", *prepare(tree)]
        # Gazelle writes staging modules differently, so it gets a copy to bring up to date for itself.
        theirs = shutil.copytree(tree, Path(scratch, "theirs"), symlinks=True, ignore=shutil.ignore_patterns(".git"))
        head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=tree, text=True).strip()
        dev, draft = [sys.executable, str(ROOT / "hack/dev.py")], tree / "draft.txt"

        def here(*command: str, dirty: bool = False) -> Contender:
            return Contender([*command], tree, draft.touch if dirty else lambda: draft.unlink(True), statuses=(0, 1))

        ways = {
            "Gazelle, nothing to do": Contender(["gazelle", *flags], theirs),
            "`python -c pass`": here(sys.executable, "-c", "pass"),
            "`kubewright --help`": here("kubewright", "--help"),
            "`kubewright verify`": here("kubewright", "verify"),
            "The pre-push hook, clean work tree": here("sh", "-c", PUSH, head),
            "The pre-push hook, uncommitted work": here("sh", "-c", PUSH, head, dirty=True),
            "`hack/dev.py -s kubewright -- verify`": here(*dev, "-s", "kubewright", "--", "verify"),
            "`kubewright verify` in this repository": Contender(["kubewright", "verify"], ROOT),
            "`bazel run //tools/kubewright -- verify` there": Contender(
                ["bazel", "run", "//tools/kubewright", "--", "verify"], ROOT
            ),
        }
        # Each way is warmed and timed by itself: another build of kubewright, or the draft, would cool its cache.
        costs = {title: (compare(way, runs=2), compare(way))[1][0] for title, way in ways.items()}
        rows = [[title, f"{cost.cpu:.3f} s", f"{cost.wall:.3f} s"] for title, cost in costs.items()]
        print_table(["Command", "CPU", "Wall"], rows)


if __name__ == "__main__":
    main()
