"""What must hold before a release is cut."""

import os
from collections.abc import Collection, Sequence
from typing import NamedTuple

from kubewright.notes.draft import Draft
from kubewright.notes.entry import Status
from kubewright.notes.report import names
from kubewright.notes.versions import Tag, previous_tag
from kubewright.release.record import recorded_tag
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git, GitError
from kubewright.repo.semver import Version, parse_version
from kubewright.repo.settings.notes import NotesSettings
from kubewright.repo.settings.release import ReleaseSettings
from kubewright.repo.workspace import Workspace


class Release(NamedTuple):
    """A version, and where its files go. The paths are from the repository's root."""

    tag: str
    version: Version
    changelog: str
    directory: str


def name_release(workspace: Workspace, argument: str) -> Release:
    """The release that the user named, with or without the tag's prefix."""
    prefix, settings = workspace.config.get(NotesSettings).tag_prefix, workspace.config.get(ReleaseSettings)
    tag = prefix + argument.removeprefix(prefix).removeprefix("v")
    version = parse_version(tag, prefix)
    if version is None or not _is_tag_name(workspace.git, tag):
        raise UserError(f'"{argument}" is not a semantic version; write it like {prefix}1.2.0 or {prefix}1.2.0-rc.1')
    changelog = settings.changelog.replace("{major}", str(version.major)).replace("{minor}", str(version.minor))
    directory = os.path.join(settings.directory, tag.replace("/", "-"))
    return Release(tag, version, _inside(workspace, changelog, "changelog"), _inside(workspace, directory, "directory"))


def check_follows(git: Git, tags: Sequence[Tag], release: Release, head: str) -> None:
    """A patch release on its own branch may be lower than versions on other branches, but none may be repeated."""
    for tag in tags:
        if tag.version == release.version:
            raise UserError(f"{release.tag} is already released, as the tag {tag.name}; choose a later version")
    last = previous_tag(git, tags, head, None)
    if not last or last.version < release.version:
        return
    # Main may begin the next series before a release branch has its first tag.
    is_next_series = not last.version.final and last.version[:2] > release.version[:2]
    if not is_next_series or git.has(head, last.commit):
        raise UserError(f"{release.tag} does not follow {last.name}, the last version here; choose a later one")


def check_clean(git: Git, *, but: Collection[str] = (), untracked: bool = True) -> None:
    """What is built must be what is tagged, so a file that git does not know counts too."""
    shown = f"--untracked-files={'all' if untracked else 'no'}"
    listed = git.paths("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=none", shown)
    if paths := [row[3:] for row in listed if row[3:] not in but]:
        more = f" and {len(paths) - 5} more" if len(paths) > 5 else ""
        raise UserError(f"the tree is not clean: {', '.join(paths[:5])}{more}; commit or stash that first")


def check_identity(git: Git) -> None:
    try:
        git.run("var", "GIT_COMMITTER_IDENT")
    except GitError:
        raise UserError("git does not know who you are; set user.name and user.email with `git config`") from None


def check_verified(workspace: Workspace) -> None:
    from kubewright.index.tree import Index
    from kubewright.verify.run import verify

    if findings := [str(finding) for finding in verify(Index(workspace)) if not finding.warning]:
        raise UserError("\n".join([*findings, "the tree does not verify; run `kubewright verify --fix`"]), status=1)


def check_tags_fetched(git: Git, draft: Draft) -> None:
    """In a clone without its tags, the notes would repeat every release, and the version need follow none."""
    for entry in reversed(draft.having(Status.NONE)):
        if (tag := recorded_tag(entry.change.description)) and not git.find_commit(f"refs/tags/{tag}"):
            advice = "run `git fetch --tags`, or revert that commit if the release was abandoned"
            raise UserError(f"{entry.change.name} releases {tag}, but there is no such tag here; {advice}")


def check_all_read(draft: Draft) -> None:
    if unread := draft.having(Status.UNREAD):
        advice = "write a map file for each" if draft.asked_github else "set GITHUB_TOKEN and leave out --offline"
        raise UserError(f"the notes may lack those of {names(unread)}; {advice}, or pass --allow-unread", status=1)


def _is_tag_name(git: Git, tag: str) -> bool:
    try:
        git.run("check-ref-format", f"refs/tags/{tag}")
    except GitError:
        return False
    return not tag.startswith("-")


def _inside(workspace: Workspace, path: str, setting: str) -> str:
    """The path that git knows the file by, which for a link is its target's."""
    relative = os.path.relpath(os.path.realpath(os.path.join(workspace.root, path)), workspace.root)
    if relative.split("/")[0] in (".", "..", ".git"):
        raise UserError(f'kubewright.toml: release.{setting} must be a path in the repository, not "{path}"')
    return relative
