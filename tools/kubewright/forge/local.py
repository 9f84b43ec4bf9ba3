"""A branch of a local repository, moved without harm to a checkout of it."""

import contextlib
import fcntl
import os
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import TextIO

from kubewright.forge.branch import BaseBranch, LandingRefusedError
from kubewright.repo.errors import UserError, did_you_mean
from kubewright.repo.git import Git, GitError
from kubewright.repo.paths import directories_of

_MOVE = 'git update-ref -m "kubewright queue" "$1" "$3" "$2"'
_MOVE_WITH_CHECKOUT = f'{_MOVE} && git read-tree --no-recurse-submodules -m -u "$2" "$3"'


def branch_heads(git: Git, *namespaces: str) -> dict[str, str]:
    """The commit of each full ref name under the namespaces."""
    lines = git.run("for-each-ref", "--format=%(refname) %(objectname)", *namespaces).split("\n")
    return dict(line.split(" ") for line in lines if line)


def _has_uncommitted_changes(checkout: Git) -> bool:
    """A clean submodule at another commit is none. Landing leaves them so, as `git merge` does."""
    entries = checkout.paths("--no-optional-locks", "status", "--porcelain=v2", "-z", "--untracked-files=no")
    return any(not entry.startswith("1 .M SC.") for entry in entries)


def _untracked_in_the_way(checkout: Git, old: str, new: str) -> str | None:
    """A file at, above or below a path that the move adds. Git itself would destroy one that is ignored."""
    root = checkout.repo.working_dir
    added = set(checkout.paths("diff-tree", "-r", "-z", "--name-only", "--diff-filter=A", old, new))
    folders = directories_of(added) - {""}
    for path in sorted(added | folders):
        place = os.path.join(root, path)
        if os.path.lexists(place) and (path in added or os.path.islink(place) or not os.path.isdir(place)):
            untracked = checkout.paths("--literal-pathspecs", "ls-files", "-z", "--others", "--", path)
            if untracked:
                return untracked[0]
    return None


class LocalBranch:
    """Keeps a note of the move in progress in `directory`, which must exist by the time the branch is used."""

    def __init__(self, git: Git, name: str, directory: str) -> None:
        self.name, self._git, self._ref = name, git, f"refs/heads/{name}"
        self._note = os.path.join(directory, "moving")
        known = [ref.removeprefix("refs/heads/") for ref in branch_heads(git, "refs/heads")]
        if not known:
            raise UserError("this repository has no branch with a commit yet; commit first")
        if name not in known:
            raise UserError(f'"{name}" is not a local branch{did_you_mean(name, known) or "; check the name"}')
        # A move under another name would miss the branch's checkout, and its queue's lock.
        if real := git.run("for-each-ref", "--format=%(symref:lstrip=2)", self._ref):
            raise UserError(f'"{name}" is only another name for "{real}"; use that one')

    def tip(self) -> str:
        if os.path.exists(self._note):
            self._finish_move()
        return self._git.commit(self._ref)

    def require_clean_checkout(self) -> None:
        """Refuse if the branch is checked out with uncommitted changes."""
        self.tip()
        self._require_no_rebase()
        checkout = self._checkout()
        if checkout and _has_uncommitted_changes(checkout):
            raise UserError(
                f"{checkout.repo.working_dir}: {self.name} is checked out here with uncommitted changes; "
                "commit or stash them, or switch to another branch"
            )

    def advance(self, old: str, new: str) -> bool:
        if self.tip() != old:
            return False
        self._require_no_rebase()
        if checkout := self._checkout():
            self._require_room(checkout, old, new)
        with self._locked_note() as note:
            print(old, new, file=note, flush=True)
            # In a session of its own, the move finishes even if we are killed, and holds the lock until it has.
            moved = subprocess.run(
                ["sh", "-c", _MOVE_WITH_CHECKOUT if checkout else _MOVE, "sh", self._ref, old, new],
                cwd=(checkout or self._git).repo.working_dir,
                stdin=note,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                start_new_session=True,
            )
        if not moved.returncode:
            os.unlink(self._note)
            return True
        if (tip := self.tip()) != old:
            return tip == new
        said = " ".join(os.fsdecode(moved.stderr).split())
        raise (UserError if ".lock" in said else LandingRefusedError)(f"git would not move {self.name}: {said}")

    def _finish_move(self) -> None:
        """Bring the checkout along, if the branch moved and it did not."""
        with self._locked_note() as note:
            note.seek(0)
            commits = note.read().split()
            if commits[1:] == [self._git.commit(self._ref)] and (checkout := self._checkout()):
                self._refresh(checkout)
                try:
                    checkout.run("read-tree", "--no-recurse-submodules", "-m", "-u", *commits)
                except GitError as error:
                    raise UserError(
                        f"{checkout.repo.working_dir}: {self.name} has moved, but its checkout could not follow: "
                        f"{error.stderr.strip()}; mend that and run the command again"
                    ) from None
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self._note)

    def _require_room(self, checkout: Git, old: str, new: str) -> None:
        root = checkout.repo.working_dir
        advice = "move that work aside and run the command again, which will not repeat the tests"
        if path := _untracked_in_the_way(checkout, old, new):
            raise UserError(f"{os.path.join(root, path)}: landing would overwrite this untracked file; {advice}")
        self._refresh(checkout)
        try:
            checkout.run("read-tree", "--no-recurse-submodules", "-n", "-m", "-u", old, new)
        except GitError as error:
            raise UserError(
                f"{root}: the checkout of {self.name} is in the way: {error.stderr.strip()}; {advice}"
            ) from None

    def _require_no_rebase(self) -> None:
        """Aborting a rebase would put the branch back, and so drop whatever had landed meanwhile."""
        shared = Path(self._git.repo.common_dir)
        for note in (*shared.glob("rebase-*/head-name"), *shared.glob("worktrees/*/rebase-*/head-name")):
            if os.fsdecode(note.read_bytes()).strip() == self._ref:
                raise UserError(f"{self.name} is being rebased; finish or abort that first")

    def _refresh(self, checkout: Git) -> None:
        """A file that was only touched must not pass for a changed one."""
        with contextlib.suppress(GitError):
            checkout.run("update-index", "-q", "--refresh")

    def _checkout(self) -> Git | None:
        directory = ""
        for line in self._git.paths("worktree", "list", "--porcelain", "-z"):
            if line.startswith("worktree "):
                directory = line.removeprefix("worktree ")
            elif line == f"branch {self._ref}" and os.path.isdir(directory):
                return Git(directory)
        return None

    @contextlib.contextmanager
    def _locked_note(self) -> Iterator[TextIO]:
        with open(self._note, "a+", encoding="ascii") as note:
            fcntl.flock(note, fcntl.LOCK_EX)
            yield note


class RehearsedBranch:
    """Starts where a branch is and moves only in memory, for a dry run."""

    def __init__(self, branch: BaseBranch) -> None:
        self.name, self._tip = branch.name, branch.tip()

    def tip(self) -> str:
        return self._tip

    def advance(self, old: str, new: str) -> bool:
        self._tip = new
        return True
