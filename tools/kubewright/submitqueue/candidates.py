"""Merges changes into commits without a work tree. The same inputs give the same commits."""

from collections.abc import Collection, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from kubewright.notes.message import Landing, merge_message, squash_message
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git, GitError
from kubewright.submitqueue.records import Change

# How far back a squash is recognised. A merge is recognised at any distance, by its ancestry.
_RECENT_COMMITS = 5000
_REMEMBERED = 4096
_USAGE_STATUS = 129


class Person(NamedTuple):
    name: str
    email: str


class ConflictError(Exception):
    def __init__(self, change: Change, paths: Sequence[str]) -> None:
        super().__init__(change.name)
        self.change, self.paths = change, tuple(paths)
        """There are no paths if the histories are unrelated."""


class Candidates:
    def __init__(self, git: Git, method: str, committer: Person | None) -> None:
        self._git, self._squash, self._given_committer = git, method == "squash", committer
        # Candidates share long prefixes, and each of these is a git process.
        self._merged_tree = lru_cache(_REMEMBERED)(self._merge_trees)
        self._commit = lru_cache(_REMEMBERED)(self._write_commit)
        self._origins: dict[str, tuple[int, Person]] = {}
        self._trees: dict[tuple[str, ...], str] = {}
        """By a base and the heads merged into it, since new messages and dates change no tree."""

    def stack(self, base: str, batches: Sequence[Sequence[Change]], *, at: int = 0, delay: int = 0) -> list[str]:
        """A commit for each change, each on top of the one before. Raises ConflictError.

        Commits that are to land are dated `at`, and signed if the user's would be. Others are dated by their inputs.
        A `delay` of some seconds makes the last one another commit.
        """
        origins = self._origins_of({base, *(change.head for batch in batches for change in batch)})
        commits, tip, date = [], base, origins[base][0]
        lineage: tuple[str, ...] = (base,)
        if len(self._trees) > _REMEMBERED:
            self._trees.clear()
        sign = bool(at) and self._signs
        for batch in batches:
            names = tuple(str(change.number or change.name) for change in batch)
            for change in batch:
                lineage += (change.head,)
                tree = self._trees[lineage] = self._trees.get(lineage) or self.merged_tree(tip, change)
                head_date, author = origins[change.head]
                date = at or max(date, int(change.ready_at) or head_date) + (delay if change is batches[-1][-1] else 0)
                landing = _landing(change, names)
                if self._squash:
                    tip = self._commit(tree, (tip,), squash_message(landing), date, author, sign)
                else:
                    tip = self._commit(tree, (tip, change.head), merge_message(landing), date, self._committer, sign)
                commits.append(tip)
        return commits

    def empty_commit(self, base: str, delay: int) -> str:
        """The base's tree as a commit of its own, for a CI that tests each commit once."""
        date = self._origins_of({base})[base][0] + delay
        return self._commit(f"{base}^{{tree}}", (base,), "Test the base by itself\n", date, self._committer)

    def merged_tree(self, tip: str, change: Change) -> str:
        """Raises ConflictError."""
        tree, conflicts = self._merged_tree(tip, change.head)
        if not tree:
            raise ConflictError(change, conflicts)
        return tree

    def already_in(self, tip: str, heads: Collection[str]) -> dict[str, str]:
        """Those of the heads that a branch holds, each with the commit by which a queue landed it, or else ""."""
        if not heads:
            return {}
        listed = "".join(f"{revision}\n" for revision in (*heads, f"^{tip}")).encode()
        outside = set(self._git.run("rev-list", "--stdin", stdin=listed).split())
        found = {head: "" for head in heads if head not in outside}
        # A change landed after its own history parted from the branch, so the search ends where they meet.
        bound = self._common_ancestor(tip, heads) if not found else []
        return found | {head: commit for head, commit in self._landed(tip, *bound).items() if head in heads}

    def descends(self, commit: str, ancestor: str) -> bool:
        return not self._git.run("rev-list", "-1", ancestor, f"^{commit}")

    def _common_ancestor(self, tip: str, heads: Collection[str]) -> list[str]:
        if len(heads) > 100:
            return []
        try:
            return [f"^{self._git.run('merge-base', '--octopus', tip, *heads)}"]
        except GitError:
            return []

    def _with_squashed_ancestors(self, tip: str, head: str) -> str:
        """The tip, as if the changes that a head is stacked on had been merged. A squash hides that from git."""
        if not (landed := self._landed(tip, f"^{head}")):
            return tip
        below = [commit for commit in self._git.run("rev-list", head, f"^{tip}").split() if commit in landed]
        return self._commit(f"{tip}^{{tree}}", (tip, *below), "", 0, self._committer) if below else tip

    def _landed(self, *revisions: str) -> dict[str, str]:
        """The heads that a queue has landed in a range of a branch, each with the commit that did it."""
        shape = "--format=%H %(trailers:key=Merged-head,valueonly,separator=%x20)"
        log = self._git.run(
            "rev-list", "--first-parent", f"-{_RECENT_COMMITS}", "--no-commit-header", shape, *revisions
        )
        return {head: commit for commit, *heads in map(str.split, log.splitlines()) for head in heads}

    def _merge_trees(self, tip: str, head: str) -> tuple[str, list[str]]:
        ours = self._with_squashed_ancestors(tip, head) if self._squash else tip
        try:
            merged = self._git.run("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, head)
        except GitError as error:
            if error.exit_status == 1 and error.stdout:
                return "", list(filter(None, error.stdout.split("\0")[1:]))
            if "unrelated histories" in error.stderr:
                return "", []
            if error.exit_status == _USAGE_STATUS:
                raise UserError("the queue needs git 2.38 or later; upgrade git") from None
            raise
        return merged.rstrip("\0"), []

    def _write_commit(
        self, tree: str, parents: tuple[str, ...], message: str, date: int, author: Person, sign: bool = False
    ) -> str:
        environment: dict[str, str] = {}
        for role, person in (("AUTHOR", author), ("COMMITTER", self._committer)):
            values = {"NAME": person.name, "EMAIL": person.email, "DATE": f"@{date} +0000"}
            environment |= {f"GIT_{role}_{key}": value for key, value in values.items()}
        options = [word for parent in parents for word in ("-p", parent)]
        command = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", *options, *(["--gpg-sign"] if sign else []), tree]
        try:
            return self._git.run(*command, stdin=message.encode(errors="replace"), env=environment)
        except GitError as error:
            if not sign:
                raise
            raise UserError(
                f"commit.gpgSign is set, but git could not sign: {' '.join(error.stderr.split())}; "
                "mend that and run the command again, which will not repeat the tests"
            ) from None

    def _origins_of(self, commits: set[str]) -> dict[str, tuple[int, Person]]:
        """The date and the author of at least these commits."""
        if len(self._origins) > _REMEMBERED:
            self._origins = {}
        if unknown := commits - self._origins.keys():
            shape = ["--no-walk", "--no-commit-header", "--format=%H%x00%ct%x00%an%x00%ae"]
            for line in self._git.run("rev-list", *shape, *unknown).split("\n"):
                commit, date, name, email = line.split("\0")
                self._origins[commit] = int(date or 0), Person(name, email) if name else self._committer
        return self._origins

    @cached_property
    def _signs(self) -> bool:
        """A committer that was given is not the user, whose key it would be."""
        asked = self._git.run("config", "--type=bool", "--default=false", "commit.gpgSign")
        return asked == "true" and not self._given_committer

    @cached_property
    def _committer(self) -> Person:
        if self._given_committer:
            return self._given_committer
        try:
            name, _, rest = self._git.run("var", "GIT_COMMITTER_IDENT").partition(" <")
        except GitError:
            return Person("kubewright", "kubewright@localhost")
        return Person(name, rest.partition(">")[0])


def _landing(change: Change, batch: tuple[str, ...]) -> Landing:
    return Landing(
        number=change.number,
        source=change.source or change.name,
        title=change.title,
        description=change.description,
        author=change.author,
        labels=change.labels,
        approvers=change.approvers,
        head=change.head,
        batch=batch,
    )
