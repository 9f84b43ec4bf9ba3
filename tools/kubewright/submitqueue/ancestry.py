"""Asks git which changes a branch already holds, and where the others parted from it."""

from collections.abc import Collection, Sequence
from functools import cached_property

from kubewright.repo.git import Git, GitError

# How far back a squash is recognised. A merge is recognised at any distance, by its ancestry.
_RECENT_COMMITS = 5000
# Past this many, finding where they all meet costs more than it saves.
_MOST_TO_MEET = 100


class SharedHistory:
    """What each head of a stack has in common with the base and the heads before it.

    A stand-in commit with just that for parents gives the same merge bases as the real stack would. It spares git a
    walk over all that has landed since the head's fork, for every head, and it shows git what squashes have hidden.
    """

    def __init__(self, git: Git, base: str, heads: Sequence[str], squash: bool) -> None:
        self._git, self._base, self._heads, self._squash = git, base, heads, squash

    def before(self, position: int) -> tuple[str, ...]:
        """Commits that reach all that the head at a position shares, and nothing else of that head's."""
        merged = self._heads[:position]
        if self._squash:
            own = self._git.run("rev-list", self._heads[position], "--not", *self._forks).split()
            merged = [commit for commit in own if commit in self._landed or commit in merged]
        return tuple(dict.fromkeys((*self._forks, *merged)))

    @cached_property
    def _forks(self) -> tuple[str, ...]:
        """The newest commits of the base that any of the heads holds."""
        return _merge_bases(self._git, "--all", self._base, *self._heads)

    @cached_property
    def _landed(self) -> dict[str, str]:
        return _landed_heads(self._git, self._base, self._heads)


def already_in(git: Git, tip: str, heads: Collection[str]) -> dict[str, str]:
    """Those of the heads that a branch holds, each with the commit by which a queue landed it, or else ""."""
    if not heads:
        return {}
    # Among back-dated commits `rev-list` can stop before it has found all that the tip holds; `merge-base` cannot.
    forks = _merge_bases(git, "--all", tip, *heads) if len(heads) <= _MOST_TO_MEET else ()
    listed = "".join(f"{revision}\n" for revision in (*heads, *(f"^{each}" for each in (tip, *forks)))).encode()
    outside = set(git.run("rev-list", "--stdin", stdin=listed).split())
    found = {head: "" for head in heads if head not in outside}
    landed = _landed_heads(git, tip, () if found else heads)
    return found | {head: commit for head, commit in landed.items() if head in heads}


def _landed_heads(git: Git, tip: str, since: Collection[str]) -> dict[str, str]:
    """The heads that a queue has landed on a branch, each with the commit that did it.

    A change lands after its own history has parted from the branch, so the search ends where `since` all meet it.
    """
    bound = _merge_bases(git, "--octopus", tip, *since) if 0 < len(since) <= _MOST_TO_MEET else ()
    shape = "--format=%H %(trailers:key=Merged-head,valueonly,separator=%x20)"
    options = ["--first-parent", f"-{_RECENT_COMMITS}", "--no-commit-header", shape]
    log = git.run("rev-list", *options, tip, "--not", *bound)
    return {head: commit for commit, *heads in map(str.split, log.splitlines()) for head in heads}


def _merge_bases(git: Git, *arguments: str) -> tuple[str, ...]:
    try:
        return tuple(git.run("merge-base", *arguments).split())
    except GitError as error:
        if error.exit_status == 1:
            return ()
        raise
