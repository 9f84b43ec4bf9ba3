"""Times every `kubewright owners` command: `python -m tests.benchmarks.owners [REPOSITORY] [--scale N] [--runs N]`."""

import argparse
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
from kubewright.owners.edits import places_in_files
from kubewright.owners.resolver import Owners
from kubewright.repo.settings.owners import OwnersSettings
from kubewright.repo.workspace import Workspace
from tests.benchmarks.timing import Contender, compare, print_table

START, YEAR = 1_600_000_000, 365 * 86_400


def generate(root, scale):
    """At scale 1, Kubernetes's shape: 15,000 files in 3,000 directories, 300 OWNERS files and 20,000 commits."""
    chance, everyone = random.Random(0), range(250 * scale)

    def people(count):
        return "".join(f"    - person-{number}\n" for number in chance.sample(everyone, count))

    def owners_file(filtered):
        lists = f"approvers:\n{people(4)}reviewers:\n    - team-{chance.randrange(30 * scale)}\n{people(12)}"
        if not filtered:
            return lists + "options:\n    no_parent_owners: true\n" * (chance.random() < 0.05)
        indented = "".join(f"    {line}\n" for line in lists.splitlines())
        return f"filters:\n  '.*':\n{indented}  'file0\\.go$':\n    approvers:\n{people(2)}"

    directories = [""]
    for number in range(3000 * scale):
        directories.append(f"{chance.choice(directories)}dir{number}/")
    sources = [f"{directory}file{number}.go" for directory in directories for number in range(5)]
    files = dict.fromkeys(sources, "") | {"OWNERS": owners_file(True)}
    files |= {f"{each}OWNERS": owners_file(chance.random() < 0.1) for each in chance.sample(directories, 300 * scale)}
    files["OWNERS_ALIASES"] = "aliases:\n" + "".join(f"  team-{number}:\n{people(8)}" for number in range(30 * scale))
    # Over four years, at the end of which a third of the people have left.
    commits, count = [commit("founder", START, files)], 20_000 * scale
    for number in range(count):
        author = chance.randrange(len(everyone) * (2 if number > count / 2 else 3) // 3)
        changes = {chance.choice(sources): f"{number}\n"} if count - number < 3000 else {}
        commits.append(commit(f"person-{author}", START + 4 * YEAR * number // count, changes))
    subprocess.run(["git", "init", "-qb", "main", root], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], input="".join(commits), text=True, cwd=root, check=True)
    subprocess.run(["git", "reset", "-q", "--hard"], cwd=root, check=True)
    return root


def commit(login, seconds, files):
    """One commit, for `git fast-import`."""
    changes = "".join(f"M 644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return f"commit refs/heads/main\ncommitter {login} <{login}@example.com> {seconds} +0000\ndata 6\nChange\n{changes}"


def warm_check(root):
    """The processor seconds that the check takes once `verify` has walked the tree."""
    index = Index(Workspace(str(root)))
    list(index.walk())
    started = time.process_time()
    check(index)
    spent = time.process_time() - started
    index.save()
    return spent


def commands(root, scratch, scale):
    """By name, the arguments of each command, and the file that is its standard input."""
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=root, text=True).split("\0")[:-1]
    change = random.Random(0).sample(tracked, min(len(tracked), 3000 * scale))
    (listed := scratch / "change").write_text("\0".join(change))
    names = [place.name for place in places_in_files(Owners.in_work_tree(str(root), OwnersSettings()).files())]
    large, approved = f"{len(change):,} files", ["approved", "--by", "nobody"]
    return listed, {
        "`who`, one path": ["who", change[0]],
        "`who --rev HEAD`, one path": ["who", "--rev", "HEAD", change[0]],
        f"`approved`, {large}": [*approved, "-"],
        f"`approved --rev HEAD`, {large}": [*approved, "--rev", "HEAD", "-"],
        "`approved --since HEAD~10`": [*approved, "--since", "HEAD~10"],
        "`suggest`, 10 files": ["suggest", *change[:10]],
        f"`suggest`, {large}": ["suggest", "-"],
        "`check`": ["check"],
        "`report`": ["report"],
        "`codeowners`": ["codeowners"],
        "`add --dry-run`, at the root": ["add", "newcomer", "--approver", "--dry-run"],
        "`remove --dry-run`, the most listed name": ["remove", statistics.mode(names), "--emeritus", "--dry-run"],
        "`prune --offline`": ["prune", "--offline"],
    }


def main(arguments, scratch):
    os.environ["KUBEWRIGHT_CACHE_DIR"] = str(scratch / "cache")
    root = arguments.repository.resolve() if arguments.repository else generate(scratch / "tree", arguments.scale)
    listed, timed = commands(root, scratch, arguments.scale)
    # So many paths would not fit on a command line.
    python = ["sh", "-c", 'exec "$@" <"$0"', str(listed), sys.executable]
    contenders = [
        Contender([*python, "-m", "kubewright", "owners", *each], root, statuses=(0, 1)) for each in timed.values()
    ]
    costs = compare(Contender([*python, "-c", ""], root), *contenders, runs=arguments.runs)
    rows = [
        [name, f"{cost.wall:.3f}", f"{cost.cpu:.3f}", f"{cost.cpu - costs[0].cpu:.3f}"]
        for name, cost in zip(["Python's start", *timed], costs, strict=True)
    ]
    warm = statistics.median([warm_check(root) for _ in range(4)][1:])
    rows.append(["The warm check inside `verify`", "", f"{warm:.3f}", ""])
    print_table(["Command", "Wall (s)", "CPU (s)", "CPU beyond Python's start (s)"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", type=Path, help="default: a generated one")
    parser.add_argument("--scale", type=int, default=1, help="times the size of Kubernetes")
    parser.add_argument("--runs", type=int, default=5)
    with tempfile.TemporaryDirectory() as directory:
        main(parser.parse_args(), Path(directory))
