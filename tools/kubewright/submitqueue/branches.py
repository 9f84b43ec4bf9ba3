"""Reads local branches as changes: their commit messages are their descriptions."""

import time
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from kubewright.forge.branch import BaseBranch
from kubewright.forge.local import branch_heads
from kubewright.notes.message import describe_commits
from kubewright.repo.errors import UserError, did_you_mean
from kubewright.repo.git import Git
from kubewright.submitqueue.records import Change, Verdict

# The members of a batch are checked one after another, and share a reading of the refs that is this fresh.
_FRESH_SECONDS = 0.05
# Any branch may move at any time, and tests see them all, so every run costs a reading of them all.
MOST_BRANCHES = 1000


class _Commit(NamedTuple):
    id: str
    parents: str
    author: str
    message: str


class Branches:
    """Raises UserError if one of the names is not a branch, a tag or a commit."""

    def __init__(self, git: Git, base: BaseBranch, names: Sequence[str], urgent: Collection[str] = ()) -> None:
        if (count := len({*urgent, *names} - {base.name})) > MOST_BRANCHES:
            raise UserError(
                f"{count:,} branches were named, and one command takes at most {MOST_BRANCHES:,}; land them in parts"
            )
        self._git, self._base, self._urgent = git, base, urgent
        refs = self._read_refs()
        self._sources: dict[str, str] = {}
        """For each name, the ref to follow, or else the commit."""
        for name in (*urgent, *names):
            ref = next((ref for ref in (f"refs/heads/{name}", f"refs/remotes/{name}", name) if ref in refs), None)
            source = ref or git.find_commit(name)
            if not source:
                advice = did_you_mean(name, (ref.split("/", 2)[2] for ref in refs)) or "; check the name or fetch it"
                raise UserError(f'"{name}" is not a branch or a commit{advice}')
            # `git branch --format` and shell patterns list the base along with the rest.
            if source != f"refs/heads/{base.name}":
                self._sources[name] = source
        if not self._sources:
            raise UserError(f'"{base.name}" is the base; name the branches to land on it')
        self._commits: dict[str, list[_Commit]] = {}
        """For each head, those that the base lacked when it was first seen, oldest first."""
        self.aliases: dict[str, str] = {}
        """At the last reading, for each name that shared its head, the first name, which stands for it."""
        self._described = cache(self._describe)
        self._refs, self._fresh_until = refs, 0.0

    @property
    def names(self) -> list[str]:
        return list(self._sources)

    def read(self, verdicts: Collection[Verdict] = ()) -> list[Change]:
        """The changes as they are now, each after those it is stacked on.

        A deleted branch is left out unless it has one of the `verdicts`. A branch that is stacked on a rejected one
        would bring its commits in, and so describes them too.
        """
        self._fresh_until = 0
        heads = self._heads({verdict.change.name: verdict.change.head for verdict in verdicts})
        if unseen := set(heads.values()) - self._commits.keys():
            self._commits |= self._read_commits(unseen)
        names = {head: name for name, head in reversed(heads.items())}
        self.aliases = {name: names[head] for name, head in heads.items() if names[head] != name}
        standing = names.keys() - {verdict.change.head for verdict in verdicts if not verdict.merged}
        changes: dict[str, Change] = {}
        for name, head in heads.items():
            for each in (*(commit.id for commit in self._commits[head] if commit.id in names), head):
                if each not in changes:
                    below = tuple(commit.id for commit in self._commits[each][:-1] if commit.id in standing)
                    changes[each] = self._described(names[each], each, below, name in self._urgent)
        return list(changes.values())

    def is_current(self, change: Change) -> bool:
        if time.monotonic() > self._fresh_until:
            self._refs, self._fresh_until = self._read_refs(), time.monotonic() + _FRESH_SECONDS
        source = self._sources[change.name]
        return "/" not in source or self._refs.get(source) == change.head

    def _read_refs(self) -> dict[str, str]:
        return branch_heads(self._git, "refs/heads", "refs/remotes")

    def _heads(self, settled: Mapping[str, str]) -> dict[str, str]:
        refs = self._read_refs()
        heads = {
            name: refs.get(source, settled.get(name)) if "/" in source else source
            for name, source in self._sources.items()
        }
        return {name: head for name, head in heads.items() if head}

    def _describe(self, name: str, head: str, below: Sequence[str], urgent: bool) -> Change:
        """The commits of the heads `below`, on which this one is stacked, are told of in their own merges."""
        told: set[str] = set()
        for other in reversed(below):
            if other not in told:
                told.update(commit.id for commit in self._commits[other])
        commits = [commit for commit in self._commits[head] if commit.id not in told and " " not in commit.parents]
        title, description = describe_commits([commit.message for commit in commits])
        author = commits[0].author if commits else ""
        return Change(name, head, title or name, description, author=author, priority=int(urgent))

    def _read_commits(self, heads: Collection[str]) -> dict[str, list[_Commit]]:
        shape = ["--no-commit-header", "--encoding=UTF-8", "--format=%H%x00%P%x00%an%x00%B%x00"]
        listed = "\n".join((*sorted(heads), f"^{self._base.tip()}\n")).encode()
        fields = self._git.run("rev-list", *shape, "--topo-order", "--reverse", "--stdin", stdin=listed).split("\0")
        commits = [_Commit(fields[at].strip(), *fields[at + 1 : at + 4]) for at in range(0, len(fields) - 3, 4)]
        positions = {commit.id: position for position, commit in enumerate(commits)}

        def reached(head: str) -> list[_Commit]:
            found, pending = set[int](), [head]
            while pending:
                position = positions.get(pending.pop())
                if position is not None and position not in found:
                    found.add(position)
                    pending += commits[position].parents.split()
            return [commits[position] for position in sorted(found)]

        return {head: reached(head) for head in heads}
