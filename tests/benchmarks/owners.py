"""Times `kubewright owners` against Python's own start: `python -m tests.benchmarks.owners [REPOSITORY]`."""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from kubewright.index.tree import Index
from kubewright.owners.check import check
from kubewright.repo.workspace import Workspace
from tests.benchmarks.timing import Contender, compare, print_table


def generate(root):
    """A repository of Kubernetes's shape: 15,000 files in 3,000 directories, 300 of them with an OWNERS file."""
    chance = random.Random(0)

    def people(count):
        return "".join(f"  - person-{number}\n" for number in chance.sample(range(250), count))

    directories = [root]
    for number in range(3000):
        directories.append(chance.choice(directories) / f"dir{number}")
        directories[-1].mkdir(parents=True)
        for name in range(5):
            (directories[-1] / f"file{name}.go").touch()
    for directory in (root, *chance.sample(directories, 300)):
        (directory / "OWNERS").write_text(f"approvers:\n{people(4)}reviewers:\n  - team\n{people(12)}")
    (root / "OWNERS_ALIASES").write_text(f"aliases:\n  team:\n{people(20)}")
    identity = ["-c", "user.name=contributor", "-c", "user.email=contributor@example.com"]
    for command in (["init", "-q"], ["add", "."], [*identity, "commit", "-qm", "Generate"]):
        subprocess.run(["git", *command], cwd=root, check=True)
    return root


def warm_check(root):
    """The processor seconds that the check takes once `verify` has walked the tree."""
    index = Index(Workspace(str(root)))
    list(index.walk())
    started = time.process_time()
    check(index)
    spent = time.process_time() - started
    index.save()
    return spent


def main(scratch):
    os.environ["KUBEWRIGHT_CACHE_DIR"] = str(scratch / "cache")
    root = Path(sys.argv[1]).resolve() if sys.argv[1:] else generate(scratch / "repository")
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=root, text=True).split("\0")[:-1]
    change = random.Random(0).sample(tracked, min(len(tracked), 3000))
    commands = {
        "`who`, one path": ["who", change[0]],
        "`who --rev HEAD`, one path": ["who", "--rev", "HEAD", change[0]],
        f"`approved`, {len(change):,} files": ["approved", "--by", "nobody", *change],
        f"`approved --rev HEAD`, {len(change):,} files": ["approved", "--by", "nobody", "--rev", "HEAD", *change],
        "`suggest`, 10 files": ["suggest", *change[:10]],
        f"`suggest`, {len(change):,} files": ["suggest", *change],
        "`check`": ["check"],
        "`report`": ["report"],
        "`codeowners`": ["codeowners"],
        "`add --dry-run`, at the root": ["add", "newcomer", "--approver", "--dry-run"],
    }
    program = [sys.executable, "-m", "kubewright", "owners"]
    contenders = [Contender([*program, *command], root, statuses=(0, 1)) for command in commands.values()]
    python, *costs = compare(Contender([sys.executable, "-c", ""], root), *contenders)
    rows = [
        [name, f"{cost.wall:.3f}", f"{cost.cpu:.3f}", f"{cost.cpu - python.cpu:.3f}"]
        for name, cost in zip(["Python's start", *commands], [python, *costs], strict=True)
    ]
    warm = statistics.median([warm_check(root) for _ in range(8)][1:])
    rows.append(["The warm check inside `verify`", "", f"{warm:.3f}", ""])
    print_table(["Command", "Wall (s)", "CPU (s)", "CPU beyond Python's start (s)"], rows)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        main(Path(directory))
