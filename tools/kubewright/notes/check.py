"""Tells a contributor how a description, or the commits of a branch, will be read."""

from collections.abc import Iterator
from typing import NamedTuple

from kubewright.notes.block import Answer, Reading, read_description
from kubewright.notes.entry import commanded_labels
from kubewright.notes.history import read_commits
from kubewright.notes.markdown import printable
from kubewright.notes.message import read_message
from kubewright.repo.findings import Finding
from kubewright.repo.git import Git
from kubewright.repo.workspace import Workspace

_USUAL_BASES = ("upstream/HEAD", "origin/HEAD", "upstream/main", "origin/main", "origin/master", "main", "master")


class Checked(NamedTuple):
    """One description or commit message."""

    place: str
    reading: Reading
    labels: list[str]

    def findings(self) -> list[Finding]:
        return [Finding(self.place, self.reading.line, self.reading.problem)] if self.reading.problem else []

    def __str__(self) -> str:
        reading = self.reading
        if reading.answer is Answer.NONE:
            return f"{self.place}:{reading.line}: NONE, so the release notes will not mention it"
        facts = ", ".join(["release note", *["action required"] * reading.action_required, *self.labels])
        lines = [*reading.text.split("\n"), *(f"docs: {link.url}" for link in reading.docs)]
        return printable(
            "\n".join([f"{self.place}:{reading.line}: {facts}", *(f"  {line}".rstrip() for line in lines)])
        )


def check_text(place: str, text: str) -> Checked:
    return Checked(place, read_description(text), commanded_labels(text))


def check_commits(workspace: Workspace, since: str, tip: str = "HEAD") -> list[Finding]:
    """The faults in the blocks of the commits since `tip` parted from a revision. A commit needs no block."""
    return [finding for checked in commits_with_blocks(workspace.git, since, tip) for finding in checked.findings()]


def commits_with_blocks(git: Git, since: str | None, tip: str = "HEAD") -> Iterator[Checked]:
    """Oldest first. What has already landed through a pull request is past mending, so it is left out."""
    span = [git.commit(tip), *([f"^{git.commit(since)}"] if since else [])]
    for commit in read_commits(git, "--reverse", "--no-merges", *span):
        checked = check_text(commit.id[:10], "\n" + commit.message.partition("\n")[2])
        recorded = read_message(commit.message, is_merge=False)
        if checked.reading.line and not (recorded and recorded.by_queue):
            yield checked


def usual_base(git: Git, tip: str = "HEAD") -> str | None:
    """The branch that this one is most likely meant for. On that branch itself, only the last commit is new."""
    head = git.commit(tip)
    for name in _USUAL_BASES:
        if found := git.find_commit(name):
            if found != head:
                return name
            break
    return f"{tip}^" if git.find_commit(f"{tip}^") else None
