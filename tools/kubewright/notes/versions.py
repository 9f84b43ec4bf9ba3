"""Lists version tags in order, and finds the range that a release covers."""

from typing import NamedTuple

from kubewright.repo.errors import UserError
from kubewright.repo.git import Git, GitError
from kubewright.repo.semver import Version, parse_version


class Tag(NamedTuple):
    version: Version
    name: str
    commit: str


class Range(NamedTuple):
    """The commits that `end` has and `start` has not. The names are for people."""

    start: str | None
    """None for the whole history."""
    end: str
    start_name: str
    end_name: str


def version_tags(git: Git, prefix: str, *filters: str) -> list[Tag]:
    """The tags that name versions, highest first. `filters` are options of `git for-each-ref`."""
    listing = git.run("for-each-ref", "--format=%(refname:strip=2) %(objectname) %(*objectname)", *filters, "refs/tags")
    rows = (line.split() for line in listing.splitlines())
    tags = [Tag(version, row[0], row[-1]) for row in rows if (version := parse_version(row[0], prefix))]
    return sorted(tags, reverse=True)


def previous_tag(git: Git, prefix: str, end: str, version: Version | None) -> Tag | None:
    """The release that comes before `version` at the commit `end`. A final release covers its own prereleases."""
    tags = [tag for tag in version_tags(git, prefix) if version is None or tag.version < version]
    if version and version.final:
        tags = [tag for tag in tags if tag.version.final]
    if not tags:
        return None
    reachable = set(version_tags(git, prefix, f"--merged={end}"))
    latest = next((tag for tag in tags if tag in reachable), None)
    for tag in tags:
        if tag == latest or _released_more(git, tag, latest, end):
            return tag
    return None


def _released_more(git: Git, tag: Tag, latest: Tag | None, end: str) -> bool:
    """Whether a tag on a release branch has shipped some of the commits since the latest tag on this one."""
    try:
        fork = git.run("merge-base", tag.commit, end)
    except GitError:
        return False
    return fork != end and (latest is None or bool(git.run("rev-list", "-1", fork, f"^{latest.commit}", "--")))


def find_range(git: Git, prefix: str, argument: str | None) -> Range:
    """The range that the user named as FROM..TO, FROM.. or ..TO. Without FROM, it starts at the previous version."""
    start_name, dots, end_name = (argument or "..").partition("..")
    if not dots or end_name.startswith("."):
        example = f"{start_name}..{end_name.lstrip('.') or 'HEAD'}"
        raise UserError(f'"{argument}" is not a range; write it as FROM..TO, such as {example}')
    end = git.commit(end_name or "HEAD")
    if start_name:
        return Range(git.commit(start_name), end, start_name, end_name or "HEAD")
    here = [tag for tag in version_tags(git, prefix) if tag.commit == end]
    named = [tag for tag in here if tag.name == end_name]
    previous = previous_tag(git, prefix, end, _version_to_precede(here))
    name = (named or here)[0].name if here else end_name or "HEAD"
    return Range(previous.commit, end, previous.name, name) if previous else Range(None, end, "", name)


def _version_to_precede(here: list[Tag]) -> Version | None:
    """With several tags on one commit, the range must start before all of them, or it would be empty."""
    finals = [tag for tag in here if tag.version.final]
    return (finals or here)[-1].version if here else None
