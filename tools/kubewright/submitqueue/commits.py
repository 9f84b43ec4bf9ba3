"""Writes commits into a repository, with no work tree and no ref."""

import contextlib
import os
import tempfile
from collections.abc import Callable, Iterator
from subprocess import PIPE
from typing import NamedTuple

from kubewright.repo.errors import UserError
from kubewright.repo.git import Git, GitError

_NOT_IN_A_NAME = dict.fromkeys(map(ord, "<>\n"))


class Person(NamedTuple):
    name: str
    email: str


class Commit(NamedTuple):
    tree: str
    parents: tuple[str, ...]
    message: str
    date: int
    author: Person
    committer: Person


Writer = Callable[[Commit], str]
"""Stores a commit, and returns its id."""


@contextlib.contextmanager
def commit_writer(git: Git) -> Iterator[Writer]:
    """One git process takes any number of commits, where `commit-tree` would cost one for each."""
    command = ["git", "hash-object", "-w", "-t", "commit", "--no-filters", "--stdin-paths"]
    with tempfile.NamedTemporaryFile(buffering=0) as file:
        process = git.repo.git.execute(command, as_process=True, istream=PIPE, env={"GIT_FLUSH": "1"})

        def write(commit: Commit) -> str:
            file.seek(0)
            file.truncate(file.write(_text(commit)))
            with contextlib.suppress(BrokenPipeError):
                os.write(process.stdin.fileno(), os.fsencode(f"{file.name}\n"))
            if not (answer := process.stdout.readline()):
                said = " ".join(os.fsdecode(process.stderr.read()).split())
                raise UserError(f"git could not write a commit: {said}")
            return os.fsdecode(answer).strip()

        try:
            yield write
        finally:
            process.communicate()


def write_signed(git: Git, commit: Commit) -> str:
    environment: dict[str, str] = {}
    for role, person in (("AUTHOR", commit.author), ("COMMITTER", commit.committer)):
        values = {"NAME": person.name, "EMAIL": person.email, "DATE": f"@{commit.date} +0000"}
        environment |= {f"GIT_{role}_{key}": value for key, value in values.items()}
    parents = [word for parent in commit.parents for word in ("-p", parent)]
    command = ["-c", "i18n.commitEncoding=UTF-8", "commit-tree", *parents, "--gpg-sign", commit.tree]
    try:
        return git.run(*command, stdin=commit.message.encode(errors="replace"), env=environment)
    except GitError as error:
        raise UserError(
            f"commit.gpgSign is set, but git could not sign: {' '.join(error.stderr.split())}; "
            "mend that and run the command again, which will not repeat the tests"
        ) from None


def _text(commit: Commit) -> bytes:
    lines = [f"tree {commit.tree}", *(f"parent {parent}" for parent in commit.parents)]
    for role, person in (("author", commit.author), ("committer", commit.committer)):
        name, email = (part.translate(_NOT_IN_A_NAME).strip() for part in person)
        lines.append(f"{role} {name} <{email}> {commit.date} +0000")
    return "\n".join((*lines, "", commit.message)).encode(errors="replace")
