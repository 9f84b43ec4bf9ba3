"""Times `kubewright affected` beside `bazel query`: python -m tests.benchmarks.affected [REPOSITORY CHANGED_FILE]."""

import random
import shutil
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.timing import Contender, compare, print_table
from tests.support.bazel import LOAD, bazel_workspace, run_bazel
from tests.support.scratch import Scratch

PACKAGES = 2000
COMMAND = [sys.executable, "-m", "kubewright", "affected", "--since", "HEAD"]


def generate(repo):
    dice = random.Random(1)
    for number in range(PACKAGES):
        sources = [f"file{index}.go" for index in range(6)]
        deps = sorted({f"//p{dice.randrange(number)}:lib" for _ in range(8) if number})
        rules = [
            rule("library", name="lib", srcs=sources, visibility=["//visibility:public"], deps=deps),
            # A real test would make `bazel query` download the coverage tools.
            rule("library", name="test", srcs=["lib_test.go"], deps=[":lib"]),
        ]
        repo.write({f"p{number}/BUILD.bazel": LOAD + "\n".join(rules)})
        repo.write({f"p{number}/{name}": "" for name in [*sources, "lib_test.go"]})
    repo.commit("Start")


def rule(kind, **attrs):
    def spell(value):
        if isinstance(value, list) and len(value) > 1:
            return "[\n" + "".join(f'        "{item}",\n' for item in value) + "    ]"
        return repr(value).replace("'", '"')

    return f"{kind}(\n" + "".join(f"    {key} = {spell(value)},\n" for key, value in attrs.items()) + ")\n"


def ours(root, changed, cache):
    """With an empty cache, and with a full one, each just after an edit."""

    def edit():
        with (root / changed).open("a") as file:
            file.write("\n")

    def edit_and_forget():
        edit()
        shutil.rmtree(cache, ignore_errors=True)

    env = {"KUBEWRIGHT_CACHE_DIR": str(cache)}
    return [Contender(COMMAND, root, prepare, env) for prepare in (edit_and_forget, edit)]


def main():
    with tempfile.TemporaryDirectory() as scratch:
        root, cache = Path(scratch, "repo"), Path(scratch, "cache")
        names = ["kubewright, first run", "kubewright, later runs"]
        if sys.argv[1:]:
            Scratch(Path(scratch), git=False).git("clone", "-q", str(Path(sys.argv[1]).resolve()), str(root))
            costs = compare(*ours(root, sys.argv[2], cache))
        else:
            with bazel_workspace(root):
                generate(Scratch(root))
                query = ["bazel", "query", "--noimplicit_deps", "rdeps(//..., //p900:file0.go)"]
                peers = [Contender(query, root, lambda: run_bazel(root, "shutdown")), Contender(query, root)]
                names += ["bazel query, new server", "bazel query, running server"]
                costs = compare(*ours(root, "p900/file0.go", cache), *peers, runs=3)
    # Bazel works in a server whose processor time its client does not see, so only the time on the clock compares.
    print_table(
        ["Affected targets", "Seconds"], [[n, f"{cost.wall:.2f}"] for n, cost in zip(names, costs, strict=True)]
    )


if __name__ == "__main__":
    main()
