"""Times `notes draft --offline` beside git-cliff, the other `notes` and `release` commands, and requests to GitHub.

Without a repository, the histories are generated in the form of the submit queue's merges.
"""

import argparse
import os
import random
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from kubewright.notes.message import BANNER
from tests.benchmarks.timing import Contender, compare, print_table, time_once
from tests.support.github.hub import GitHub

# The same job as far as git-cliff can do it: one credited bullet for each note, urgent ones first, the rest by kind.
CLIFF = r"""
[changelog]
body = '''
{% for group, commits in commits | group_by(attribute="group") %}
## {{ group | striptags }}
{% for commit in commits %}
- {{ commit.message | split(pat="@@") | last | indent(prefix="  ") }}
{%- endfor %}
{% endfor %}'''

[git]
conventional_commits = false
filter_unconventional = false
filter_commits = true
tag_pattern = "^$"

[[git.commit_preprocessors]]
pattern = '(?s)^Merge pull request (#\d+) from ([^/]+)(.*?)```release-note\s(.*?)\s*```(.*)'
replace = "NOTE ${3}${5}@@${4} (${1}, @${2})"

[[git.commit_parsers]]
message = '(?i)@@\W*(none|n/a)?\W*\(#'
skip = true

[[git.commit_parsers]]
message = '(?is)^NOTE.*@@.*action required'
group = "<!-- 0 -->Urgent Upgrade Notes"

[[git.commit_parsers]]
message = '(?s)^NOTE.*/kind feature'
group = "Feature"

[[git.commit_parsers]]
message = '(?s)^NOTE.*/kind bug'
group = "Bug or Regression"

[[git.commit_parsers]]
message = '^NOTE'
group = "Uncategorized"
"""
WORDS = ("kubelet", "now", "fixes", "the", "a", "volume", "pod", "flag", "retries", "when", "is", "`--config`", "and")


def sentence(chance, words):
    return " ".join(chance.choices(WORDS, k=words)).capitalize() + "."


def description(chance):
    """A third of them answer, as in Kubernetes' history, and a third of those have a note."""
    text = f"**What this PR does**:\n{sentence(chance, chance.randrange(10, 120))}\n\nFixes #{chance.randrange(9999)}\n"
    if chance.random() < 1 / 3:
        note = sentence(chance, 18) if chance.random() < 1 / 3 else "NONE"
        text += f"\n**Release note**:\n```release-note\n{note}\n```\n/kind {chance.choice(['bug', 'feature'])}\n"
    return text.replace("\n", "\r\n")


def history(merges):
    """For `git fast-import`: `merges` pull requests of one commit each after the tag `start`, and a release branch.

    Main has a version for every hundred. The branch leaves at the last, and the pull requests after it are not on it.
    """
    chance = random.Random(merges)

    def commit(mark, message, *parents, files=""):
        head = f"commit refs/heads/main\nmark :{mark}\ncommitter a <a@example.com> {10**9 + mark} +0000\n"
        links = "".join(f"{word} :{parent}\n" for word, parent in zip(("from", "merge"), parents, strict=False))
        return f"{head}data {len(message)}\n{message}\n{links}{files}"

    yield commit(1, "Start") + "reset refs/tags/start\nfrom :1\n"
    for number in range(1, merges + 1):
        title, tip = sentence(chance, 7), 2 * number - 1
        message = f"Merge pull request #{number} from author/topic\n\n{BANNER}\n\n{title}\n\n{description(chance)}"
        files = "M 644 inline fix.txt\ndata 0\n" * (number == merges)
        yield commit(tip + 1, title, tip, files=files) + commit(tip + 2, message, tip, tip + 1, files=files)
        if number % 100 == 1 and number < merges:
            yield f"reset refs/tags/v1.{number // 100}.0\nfrom :{tip + 2}\nreset refs/heads/release\nfrom :{tip + 2}\n"


def generate(root, merges):
    """Streams the history, since a child's peak memory is never reported as less than this process's."""
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    with subprocess.Popen(["git", "fast-import", "--quiet"], stdin=subprocess.PIPE, cwd=root) as importer:
        importer.stdin.writelines(map(str.encode, history(merges)))
    git(root, "reset", "--hard")
    return root


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def kubewright(scratch, root, *arguments, env=None, **options):
    """As when it is installed, its modules are compiled already."""
    own = {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": f"{scratch}/pyc",
        "KUBEWRIGHT_CACHE_DIR": f"{scratch}/cache",
    }
    own |= {f"GIT_{role}_{part}": "a" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}
    return Contender([sys.executable, "-m", "kubewright", *arguments], root, env=own | (env or {}), **options)


def cell(cost):
    return f"{cost.cpu:.2f} s, {cost.wall:.2f} s, {cost.megabytes:.0f} MB"


def offline_row(scratch, cliff, root, span, runs):
    contenders = [
        kubewright(scratch, root, "notes", "draft", span, "--offline"),
        Contender([cliff, "--offline", "--config", f"{scratch}/cliff.toml", span], root),
        Contender(["git", "log", "--format=%B", span], root),
    ]
    compare(*contenders, runs=1)
    ours, theirs, floor = compare(*contenders, runs=runs)
    commits = int(git(root, "rev-list", "--count", span))
    return [
        f"{commits:,}",
        *map(cell, (ours, theirs, floor)),
        f"{theirs.cpu / ours.cpu:.1f}x, {theirs.wall / ours.wall:.1f}x",
    ]


def command_costs(scratch, root, merges, runs):
    """The other commands, by name. The cut has no artifacts, whose build is Bazel's time."""
    head, pick = git(root, "rev-parse", "main").strip(), f"refs/heads/cherry-pick-{merges}-to-release"
    (scratch / "description.md").write_text("Why.\n" * merges + "```release-note\nA note.\n```\n")

    def undo():
        git(root, "reset", "--hard", head)
        for ref in ("refs/tags/v2.0.0", pick):
            git(root, "update-ref", "-d", ref)

    commands = {
        "`notes draft`, since the last version": ["notes", "draft", "--offline"],
        "`notes check FILE`, a line for each pull request": ["notes", "check", f"{scratch}/description.md"],
        "`notes check --since`, every commit": ["notes", "check", "--since", "start"],
        "`release cut`": ["release", "cut", "v2.0.0", "--offline"],
        "`release cherry-pick`": ["release", "cherry-pick", str(merges), "release", "--offline"],
    }
    # No generated branch commit has a block, which `notes check` reports with status 1.
    contenders = [
        kubewright(scratch, root, *words, prepare=undo, statuses=(int("--since" in words),))
        for words in commands.values()
    ]
    compare(*contenders, runs=1)
    return dict(zip(commands, map(cell, compare(*contenders, runs=runs)), strict=True))


def request_row(scratch, merges):
    root = generate(scratch / "asked", merges)
    with GitHub(scratch / "github") as github:
        for number, commit in enumerate(git(root, "rev-list", "--merges", "--reverse", "main").split(), 1):
            github.add_merged(number, commit, body="```release-note\nA note.\n```")
        github.wait(3600)
        counts = []
        for _ in ("cold", "warm"):
            github.exchanges.clear()
            time_once(kubewright(scratch, root, "notes", "draft", "start..main", env=github.environment))
            counts.append(str(len(github.counted)))
    return [f"{merges:,}", *counts]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--commits", type=int, nargs="+", default=[300, 3_000, 30_000], metavar="N")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("real", nargs="*", metavar="REPOSITORY FROM..TO", help="time only the draft of this range")
    arguments = parser.parse_args()
    cliff = shutil.which("git-cliff", path=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]))
    if not cliff:
        parser.error("git-cliff is not installed; install the dependency group `bench`")
    if len(arguments.real) not in (0, 2):
        parser.error("give both a repository and a range")
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        (scratch / "cliff.toml").write_text(CLIFF)
        header = ["Commits", "kubewright (CPU, wall, memory)", "git-cliff", "`git log` alone", "Speed-up (CPU, wall)"]
        if arguments.real:
            print_table(header, [offline_row(scratch, cliff, *arguments.real, arguments.runs)])
            return
        roots = {commits // 2: generate(scratch / str(commits), commits // 2) for commits in arguments.commits}
        print_table(
            header, [offline_row(scratch, cliff, root, "start..main", arguments.runs) for root in roots.values()]
        )
        print()
        columns = [command_costs(scratch, root, merges, arguments.runs) for merges, root in roots.items()]
        rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
        print_table(["Command", *(f"{commits:,} commits" for commits in arguments.commits)], rows)
        print()
        print_table(["Pull requests", "Requests, cold", "Requests, warm"], [request_row(scratch, 1_000)])


if __name__ == "__main__":
    main()
