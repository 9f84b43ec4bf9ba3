"""Times `notes draft --offline` beside git-cliff, and counts the requests that a draft makes of GitHub.

usage: python -m tests.benchmarks.notes [REPOSITORY FROM..TO]

With no arguments, the histories are generated in the form of the submit queue's merges.
"""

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
    """For `git fast-import`: `merges` pull requests of one commit each, after the tag `start`."""
    chance = random.Random(merges)

    def commit(mark, message, *parents):
        head = f"commit refs/heads/main\nmark :{mark}\ncommitter a <a@example.com> {10**9 + mark} +0000\n"
        links = "".join(f"{word} :{parent}\n" for word, parent in zip(("from", "merge"), parents, strict=False))
        return f"{head}data {len(message)}\n{message}\n{links}"

    yield commit(1, "Start") + "reset refs/tags/start\nfrom :1\n"
    for number in range(1, merges + 1):
        title, tip = sentence(chance, 7), 2 * number - 1
        message = f"Merge pull request #{number} from author/topic\n\n{BANNER}\n\n{title}\n\n{description(chance)}"
        yield commit(tip + 1, title, tip) + commit(tip + 2, message, tip, tip + 1)


def generate(root, merges):
    """Streams the history, since a child's peak memory is never reported as less than this process's."""
    subprocess.run(["git", "init", "-q", "-b", "main", root], check=True)
    with subprocess.Popen(["git", "fast-import", "--quiet"], stdin=subprocess.PIPE, cwd=root) as importer:
        importer.stdin.writelines(map(str.encode, history(merges)))
    return root


def git(root, *arguments):
    return subprocess.run(["git", *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def kubewright(scratch, root, *arguments, env=None):
    """As when it is installed, its modules are compiled already."""
    own = {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": f"{scratch}/pyc",
        "KUBEWRIGHT_CACHE_DIR": f"{scratch}/cache",
    }
    return Contender([sys.executable, "-m", "kubewright", "notes", "draft", *arguments], root, env=own | (env or {}))


def offline_row(scratch, cliff, root, span):
    contenders = [
        kubewright(scratch, root, span, "--offline"),
        Contender([cliff, "--offline", "--config", f"{scratch}/cliff.toml", span], root),
        Contender(["git", "log", "--format=%B", span], root),
    ]
    compare(*contenders, runs=1)
    ours, theirs, floor = compare(*contenders)
    costs = [f"{cost.cpu:.2f} s, {cost.wall:.2f} s, {cost.megabytes:.0f} MB" for cost in (ours, theirs, floor)]
    commits = int(git(root, "rev-list", "--count", span))
    return [f"{commits:,}", *costs, f"{theirs.cpu / ours.cpu:.1f}x, {theirs.wall / ours.wall:.1f}x"]


def request_row(scratch, merges):
    root = generate(scratch / "asked", merges)
    with GitHub(scratch / "github") as github:
        for number, commit in enumerate(git(root, "rev-list", "--merges", "--reverse", "main").split(), 1):
            github.add_merged(number, commit, body="```release-note\nA note.\n```")
        github.wait(3600)
        counts = []
        for _ in ("cold", "warm"):
            github.exchanges.clear()
            time_once(kubewright(scratch, root, "start..main", env=github.environment))
            counts.append(str(len(github.counted)))
    return [f"{merges:,}", *counts]


def main(arguments):
    cliff = shutil.which("git-cliff", path=os.pathsep.join([os.path.dirname(sys.executable), *os.get_exec_path()]))
    if not cliff or len(arguments) not in (0, 2):
        raise SystemExit(__doc__ if cliff else "git-cliff is not installed; install the dependency group `bench`")
    with tempfile.TemporaryDirectory() as directory:
        scratch = Path(directory)
        (scratch / "cliff.toml").write_text(CLIFF)
        cases = [(Path(arguments[0]), arguments[1])] if arguments else []
        cases = cases or [(generate(scratch / str(merges), merges), "start..main") for merges in (150, 1_500, 15_000)]
        header = ["Commits", "kubewright (CPU, wall, memory)", "git-cliff", "`git log` alone", "Speed-up (CPU, wall)"]
        print_table(header, [offline_row(scratch, cliff, root, span) for root, span in cases])
        print()
        print_table(["Pull requests", "Requests, cold", "Requests, warm"], [request_row(scratch, 1_000)])


if __name__ == "__main__":
    main(sys.argv[1:])
