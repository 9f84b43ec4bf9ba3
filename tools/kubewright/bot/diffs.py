"""Asks git what merging a pull request would change, and how much of that a person has seen."""

from collections.abc import Set
from functools import lru_cache

from kubewright.bot.mirror import Base, Mirror, sets_policy
from kubewright.bot.record import Content, Record
from kubewright.bot.standing import Diff
from kubewright.forge.github.errors import GitHubError
from kubewright.owners.names import ALIASES
from kubewright.owners.resolver import Owners
from kubewright.repo.config import FILE_NAME
from kubewright.repo.errors import UserError
from kubewright.repo.settings.owners import OwnersSettings
from kubewright.submitqueue.candidates import Candidates, ConflictError
from kubewright.submitqueue.records import Change

_MOST_COMMITS = 250


class Diffs:
    def __init__(self, mirror: Mirror) -> None:
        self._mirror, self._git = mirror, mirror.git
        self._merger = Candidates(mirror.git, "merge", None)
        self._gained, self._moves = lru_cache(64)(self._commits_gained), lru_cache(64)(self._base_moves)
        self._base_holds = lru_cache(4096)(mirror.surely_holds)

    def examine(self, number: int, head: str, base: Base) -> Diff:
        mirror = self._mirror
        if not (content := mirror.content(head, base)):
            raise GitHubError(f"its head {head[:12]} cannot be fetched")
        if not content.fork:
            return Diff(content, base.commit, ())
        tree, conflicts = content.tree, tuple[str, ...]()
        paths = mirror.changed_between(content.fork, head)
        if self._needs_merging(content, paths, base):
            try:
                tree = self._merger.merged_tree(base.commit, Change("", head))
                # Through a rename, or a second merge base, a merge can reach files that the pull request does not show.
                merged = mirror.changed_between(base.commit, tree)
                paths = paths | merged if merged else merged
            except ConflictError as conflict:
                conflicts = conflict.paths
        landed = self._merger.already_in(base.commit, [head]).get(head, "") if conflicts or not paths else ""
        # Anybody can push a landed head to a pull request of their own, whose description closes issues.
        landed = landed if landed and mirror.lands(landed, number) else ""
        own = self._git.run("rev-list", f"-{_MOST_COMMITS}", head, f"^{base.commit}").split()
        diff = Diff(content, base.commit, tuple(sorted(paths)), conflicts, landed_as=landed, commits=tuple(own))
        policy = [path for path in diff.paths if sets_policy(path, base.owners)]
        return self._with_breakage(diff, policy, tree, base) if policy else diff

    def carry_over(self, diff: Diff, base: Base) -> Diff | None:
        """The same diff against a base that has moved, if the move cannot have changed it. Git is asked once a move."""
        if diff.base_commit == base.commit:
            return diff
        gained = self._gained(diff.base_commit, base.commit)
        if gained is None or len(diff.commits) == _MOST_COMMITS or not gained.isdisjoint(diff.commits):
            return None
        if not self._apart({*diff.paths, *diff.conflicts}, diff.content.commit, diff.base_commit, base.commit):
            return None
        return diff._replace(base_commit=base.commit)

    def unchanged(self, approved: Content, diff: Diff) -> Set[str]:
        """The paths of a change that were in it when it was approved, and have the same content now."""
        if approved.matches(diff.content) and approved.fork == diff.content.fork:
            return frozenset(diff.paths)
        if not approved.fork or not diff.content.fork or not self._mirror.has(approved.commit):
            return frozenset()
        between = self._mirror.changed_between
        # Where the base has changed a file since, the same content would now undo that change.
        moved = between(approved.commit, diff.content.commit) | between(approved.fork, diff.content.fork)
        return between(approved.fork, approved.commit) - moved

    def with_current_lgtms(self, record: Record, diff: Diff) -> Record:
        """Once the first commits of a pull request have landed by another, its later ones may undo them unseen."""
        stale = [vote for vote in record.lgtms if not self.unchanged(vote.content, diff) >= set(diff.paths)]
        return record.without_lgtms(stale)

    def _needs_merging(self, content: Content, paths: Set[str], base: Base) -> bool:
        """A trial merge is the dearest question, and the answer is known if the two sides keep apart."""
        if content.fork == base.commit:
            return False
        if len(self._mirror.forks(content.commit, base.commit)) > 1 or any(sets_policy(p, base.owners) for p in paths):
            return True
        return not self._apart(paths, content.commit, content.fork, base.commit)

    def _apart(self, paths: Set[str], head: str, old: str, new: str) -> bool:
        """Whether merging `head` can do nothing but change its paths, although the base went from `old` to `new`."""
        moved, moved_folders = self._moves(old, new)
        folders = _folders(paths)
        if not (moved.isdisjoint(paths) and moved.isdisjoint(folders) and moved_folders.isdisjoint(paths)):
            return False
        # Git takes a directory that one side has emptied for renamed, and the other side's files in it with it.
        shared, holds = folders & moved_folders, self._mirror.surely_holds
        return all(self._base_holds(new, folder) and holds(head, folder) for folder in shared)

    def _base_moves(self, old: str, new: str) -> tuple[frozenset[str], frozenset[str]]:
        moved = self._mirror.changed_between(old, new)
        return moved, _folders(moved)

    def _commits_gained(self, old: str, new: str) -> frozenset[str] | None:
        """None if the branch was rewritten."""
        if not self._git.find_commit(old) or not self._git.has(new, old):
            return None
        return frozenset(self._git.run("rev-list", new, f"^{old}").split())

    def _with_breakage(self, diff: Diff, paths: list[str], tree: str, base: Base) -> Diff:
        """Broken settings would stop the bot, and a broken OWNERS file its directory."""
        owners = Owners.at(self._git, tree, base.config.get(OwnersSettings))
        files = [owners.aliases if path == ALIASES else owners.file(path) for path in paths if path != FILE_NAME]
        diff = diff._replace(broken_owners=tuple(str(file.broken) for file in files if file and file.broken))
        try:
            if FILE_NAME in paths:
                Owners(owners.source, self._mirror.settings_at(tree).get(OwnersSettings))
        except UserError as error:
            return diff._replace(broken_settings=str(error))
        return diff


def _folders(paths: Set[str]) -> frozenset[str]:
    return frozenset(path[:end] for path in paths for end, letter in enumerate(path) if letter == "/")
