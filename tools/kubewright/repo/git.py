"""Asks git, through GitPython, and turns its refusals into errors that users can act on."""

import os
from collections.abc import Iterable, Iterator, Mapping

from kubewright.repo.errors import UserError


class GitError(UserError):
    """A git command that failed, with what it printed."""

    def __init__(self, command: str, exit_status: int, stdout: str, stderr: str) -> None:
        super().__init__(f"git {command} failed: {stderr.strip() or stdout.strip() or f'status {exit_status}'}")
        self.exit_status, self.stdout, self.stderr = exit_status, stdout, stderr


class Git:
    """One repository, bare or with a work tree."""

    def __init__(self, root: str) -> None:
        # This import costs as much as a warm `verify`, so a module may name this class without paying for it.
        try:
            import git
        except ImportError as error:
            raise UserError("git is not on the PATH; install it and run the command again") from error
        try:
            self.repo = git.Repo(root, expand_vars=False)
        except (git.InvalidGitRepositoryError, git.NoSuchPathError):
            raise UserError(f"{root}: this is not a git repository; run the command inside one") from None

    def run(self, *arguments: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None) -> str:
        """What a git command prints, less its last line end. Raises GitError if it fails."""
        return os.fsdecode(self.run_bytes(*arguments, stdin=stdin, env=env)).removesuffix("\n")

    def run_bytes(self, *arguments: str, stdin: bytes | None = None, env: Mapping[str, str] | None = None) -> bytes:
        """Exactly what a git command prints. Raises GitError if it fails."""
        from subprocess import PIPE

        process = self.repo.git.execute(["git", *arguments], as_process=True, istream=PIPE, env=env)
        stdout, stderr = process.communicate(stdin)
        if process.returncode:
            raise GitError(arguments[0], process.returncode, os.fsdecode(stdout), os.fsdecode(stderr))
        return bytes(stdout)

    def records(self, *arguments: str) -> Iterator[bytes]:
        """The NUL-separated records of a command given `-z`, as they arrive. Git is stopped if they are dropped."""
        # Git would otherwise flush its pipe after each commit, and wake this process as often.
        process = self.repo.git.execute(["git", *arguments], as_process=True, env={"GIT_FLUSH": "0"})
        rest, size = b"", 1 << 12
        # Reads start small for a caller that wants few records, and keep pace with a record of any length.
        while chunk := process.stdout.read(max(size, len(rest))):
            *complete, rest = (rest + chunk).split(b"\0")
            yield from complete
            size = min(2 * size, 1 << 18)
        _, stderr = process.communicate()
        if process.returncode:
            raise GitError(arguments[0], process.returncode, "", os.fsdecode(stderr))
        if rest:
            yield rest

    def paths(self, *arguments: str) -> list[str]:
        """The paths that a command given `-z` lists."""
        # Git may warn about each path, and would block on a full pipe if only its output were being read.
        listed = os.fsdecode(self.run_bytes(*arguments)).removesuffix("\0")
        return listed.split("\0") if listed else []

    def find_commit(self, revision: str) -> str | None:
        """The full id of the commit that a revision names, if it names one."""
        try:
            return self.run("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
        except GitError as error:
            if error.exit_status == 1:
                return None
            raise

    def commit(self, revision: str) -> str:
        """The full id of the commit that a revision names. Pass users' revisions through this before any command."""
        if found := self.find_commit(revision):
            return found
        if revision == "HEAD":
            raise UserError("this repository has no commits yet; commit first")
        raise UserError(f'"{revision}" is not a commit here; check the name{self._shallow_advice() or " or fetch it"}')

    def merge_base(self, revision: str, other: str = "HEAD") -> str:
        """The commit at which two revisions parted."""
        commits = self.commit(revision), self.commit(other)
        try:
            return self.run("merge-base", *commits)
        except GitError:
            raise UserError(f'"{revision}" and {other} share no history here{self._shallow_advice()}') from None

    def has(self, tip: str, commit: str) -> bool:
        """Whether a commit is `tip` or one of its ancestors."""
        # `rev-list` would be quicker, but it trusts commit dates.
        try:
            self.run("merge-base", "--is-ancestor", commit, tip)
        except GitError as error:
            if error.exit_status == 1:
                return False
            raise
        return True

    def changed_between(self, old: str, new: str) -> list[str]:
        """The paths that differ between two commits or trees, given by id. A rename gives both of its names."""
        return self.paths("diff-tree", "-r", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", old, new)

    def changed_since(self, revision: str) -> list[str]:
        """The paths changed since HEAD parted from a revision, uncommitted and untracked work included."""
        base = self.merge_base(revision)
        tracked = self.paths("diff", "-z", "--name-only", "--no-renames", "--ignore-submodules=none", base, "--")
        return sorted({*tracked, *self.paths("ls-files", "-z", "--others", "--exclude-standard")})

    def read(self, commit: str, path: str) -> bytes | None:
        """A file's content at a commit, or None if there is no such file."""
        try:
            return self.run_bytes("cat-file", "blob", f"{commit}:{path}")
        except GitError:
            return None

    def ignored(self, paths: Iterable[str]) -> set[str]:
        """Those of the paths that git ignores."""
        listed = b"\0".join(map(os.fsencode, paths))
        try:
            return set(self.run("check-ignore", "-z", "--stdin", stdin=listed).split("\0")) - {""}
        except GitError as error:
            return set(error.stdout.split("\0")) - {""}

    def _shallow_advice(self) -> str:
        shallow = self.run("rev-parse", "--is-shallow-repository") == "true"
        return "; this clone is shallow, so run `git fetch --unshallow`" if shallow else ""
