"""Prepares a cherry-pick from git's objects alone, so it needs no checkout and works in a bare repository."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from kubewright.notes.block import write_block
from kubewright.notes.entry import Status, labels_of, read_change
from kubewright.notes.history import Change
from kubewright.notes.markdown import fenced, literal, printable
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git, GitError
from kubewright.repo.templates import environment

_COMMAND_LABEL = re.compile(r"(kind|sig|area)/([\w./-]+)")
_SIGN_OFF = re.compile(r"^(?:Signed-off|Co-authored)-by: .+>$", re.MULTILINE | re.IGNORECASE)
_NOBODY = {f"GIT_{role}_{part}": "kubewright" for role in ("AUTHOR", "COMMITTER") for part in ("NAME", "EMAIL")}


@dataclass(frozen=True)
class Landed:
    """A change, as the difference between `before` and the commit that landed it."""

    change: Change
    before: str


@dataclass(frozen=True)
class Pick:
    commit: str
    branch: str
    """The name for a branch that holds the commit."""
    base: str
    """The branch that it is meant for."""
    title: str
    description: str


class ConflictError(UserError):
    """The change does not apply cleanly. Nothing was changed."""

    def __init__(self, name: str, base: str, paths: list[str]) -> None:
        super().__init__(f"{name} does not apply to {base}: it conflicts in {', '.join(paths)}", status=1)
        self.paths = paths


class NothingToPickError(UserError):
    """The branch has the change already."""


def prepare_pick(git: Git, landed: Landed, base: str, tip: str, identity: Mapping[str, str] | None = None) -> Pick:
    """One commit on top of `tip`, the head of the branch `base`, that has the change and its note. No ref moves.

    `identity` holds GIT_COMMITTER_NAME and GIT_COMMITTER_EMAIL, where git's settings name nobody.
    """
    change = landed.change
    tree = _apply(git, landed, base, tip)
    if tree == git.run("rev-parse", f"{tip}^{{tree}}"):
        raise NothingToPickError(f"{base} already has everything that {change.name} changed", status=1)
    title, description = describe_pick(change, base)
    originals = git.run("log", "--no-show-signature", "--no-merges", "--format=%B", f"{landed.before}..{change.commit}")
    trailers = "\n".join([*dict.fromkeys(_SIGN_OFF.findall(originals)), f"(cherry picked from commit {change.commit})"])
    message = f"{title}\n\n{description}\n{trailers}\n".encode(errors="replace")
    sign = ["-S"] if git.run("config", "--type=bool", "--default=false", "commit.gpgSign") == "true" else []
    people = _author(git, landed) | dict(identity or {})
    commit = git.run("commit-tree", *sign, "-p", tip, tree, stdin=message, env=people)
    return Pick(commit, pick_branch(change, base), base, title, description)


def pick_branch(change: Change, base: str) -> str:
    return f"cherry-pick-{change.name.removeprefix('#')}-to-{base}"


def describe_pick(change: Change, base: str) -> tuple[str, str]:
    """The title and the description of a pick, which repeat the note so that it can be read without its parent."""
    entry = read_change(change)
    blocks = [write_block(note, action_required=entry.action_required) for note in entry.notes]
    if entry.status is Status.NONE:
        blocks.append(write_block(""))
    if entry.docs:
        blocks.append(fenced("\n".join(f"- [{link.description}]: {link.url}" for link in entry.docs), "docs"))
    labels = filter(None, map(_COMMAND_LABEL.fullmatch, entry.labels or labels_of(change, change.description)))
    description = (
        environment("release/templates")
        .get_template("pick.md.j2")
        .render(
            name=change.name,
            branch=base,
            title=literal(change.title),
            blocks=blocks,
            commands=[f"{label[1]} {label[2]}" for label in labels],
        )
    )
    return printable(f"Automated cherry pick of {change.name}: {change.title}"), printable(description)


def _apply(git: Git, landed: Landed, base: str, tip: str) -> str:
    """Before git 2.40, merge-tree cannot be told its base, so both sides are given it as their only parent."""

    def copy(commit: str, *parents: str) -> str:
        return git.run("commit-tree", "-m", "pick", *parents, f"{commit}^{{tree}}", env=_NOBODY)

    root = copy(landed.before)
    sides = copy(tip, "-p", root), copy(landed.change.commit, "-p", root)
    try:
        return git.run("merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", *sides).rstrip("\0")
    except GitError as error:
        if error.exit_status != 1 or not error.stdout:
            raise
        raise ConflictError(landed.change.name, base, error.stdout.rstrip("\0").split("\0")[1:]) from None


def _author(git: Git, landed: Landed) -> dict[str, str]:
    """A merge's author is whoever merged, so the pick goes to the author of the change's last commit."""
    commits = f"{landed.before}..{landed.change.commit}"
    fields = git.run("log", "--no-show-signature", "--no-merges", "-1", "--format=%an%n%ae%n%aI", commits).split("\n")
    return dict(zip(("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE"), filter(None, fields), strict=False))
