"""Holds the manual against the product: its references are current, its links lead somewhere, and its commands run."""

import re
import shlex
import shutil

import pytest

from hack import manual
from tests.support.buildfiles import go
from tests.support.checkout import ROOT
from tests.support.github.fixtures import github
from tests.support.history import block
from tests.support.scratch import Scratch

__all__ = ["github"]

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"(?ms)^ *```(sh|console)\n(.*?)^ *```")
# The last of a repeated option counts, so these make the slow examples brief.
BRIEF = {"simulate": ["--changes", "12", "--seeds", "1", "--workers", "2"]}


def shown_commands():
    blocks = [(kind, text) for page in PAGES for kind, text in BLOCK.findall(page.read_text())]
    prompts = {"sh": r"(?m)^ *kubewright (.*)", "console": r"(?m)^ *\$ kubewright (.*)"}
    lines = [line for kind, text in blocks for line in re.findall(prompts[kind], text)]
    return sorted({shlex.join(shlex.split(re.split(r" [>|] ", line)[0], comments=True)) for line in lines})


def test_the_references_are_current():
    for path, text in manual.pages().items():
        assert path.read_text() == text, "run `python3 hack/dev.py -s docs`"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_to_a_file_and_a_heading(page):
    prose = re.sub(r"(?ms)^ *```.*?^ *```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in PAGES[0].read_text()] == []


def make_sample(repo):
    """A repository that has everything that the examples name."""
    owners = 'filters:\n  ".*":\n    approvers: [root-approver, net-approvers, release-robot]\n    reviewers: [other]\n'
    repo.write(
        {
            ".gitignore": "/dist/\n",
            "dist/v1.4.0/widgets.tar": "",
            "docs/index.md": "",
            "kubewright.toml": '[queue]\ntest = "true"\n',
            "WORKSPACE": 'http_archive(name = "bazel_gazelle")\n',
            "go.mod": "module example.com/widgets\n",
            "OWNERS": owners,
            "OWNERS_ALIASES": "aliases:\n  net-approvers:\n    - root-approver\n",
            "pkg/net/OWNERS": "approvers:\n  - net-approver\n  - root-approver\n",
            "pkg/net/net.go": go("net"),
            "pkg/kubectl/kubectl.go": go("kubectl", "example.com/widgets/plugin/pkg/scheduler/algorithm"),
            "pkg/scheduler/scheduler.go": go("scheduler", "example.com/widgets/pkg/net"),
            "plugin/pkg/scheduler/algorithm/algorithm.go": go("algorithm"),
        }
    )
    assert repo.run("verify", "--fix").status == 0
    repo.commit("Start")
    repo.commit("Change a package", {"pkg/net/net.go": go("net", "fmt")})
    repo.git("tag", "v1.3.0")
    repo.git("branch", "release-1.4")
    for branch in ("fix-taints", "new-flag", "faster-scores", "fix"):
        repo.git("checkout", "-qb", branch, "v1.3.0")
        repo.commit(f"Change {branch}\n\n{block('Changed.')}", {f"docs/{branch}.md": ""})
    repo.git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "fix", "-m", f"Merge pull request #1234 from x/fix\n\nFix\n\n{block('Fixed.')}")
    repo.git("update-ref", "refs/remotes/origin/main", "v1.3.0")


@pytest.fixture
def sample(tmp_path, tmp_path_factory, github):
    original = tmp_path_factory.getbasetemp() / "manual-sample"
    if not original.exists():
        make_sample(Scratch(original))
    repo = Scratch(shutil.copytree(original, tmp_path / "widgets"), git=False)
    github.adopt(repo.root)
    github.add_merged(1234, repo.git("rev-parse", "main"), "Fix", block("Fixed."), labels=["kind/bug"])
    return repo


@pytest.mark.parametrize("command", shown_commands())
def test_a_command_that_the_manual_shows_runs(sample, command, tmp_path):
    words = shlex.split(command)
    if words[:2] == ["bot", "serve"]:
        server = sample.spawn(*words, "--state", tmp_path / "state", "--port", "0")
        try:
            assert any("http://127.0.0.1:" in line for line in server.stderr)
        finally:
            server.kill()
            server.communicate()
        return
    result = sample.run(*words, *BRIEF.get(words[min(1, len(words) - 1)], []))
    # An empty change is never approved.
    assert result.status == (words[:2] == ["owners", "approved"]), result.stdout + result.stderr
