"""Lists version tags in order, and finds the range that a release covers."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from kubewright.repo.errors import UserError
from kubewright.repo.git import Git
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


def version_tags(git: Git, prefix: str) -> list[Tag]:
    """The tags that name versions of commits, highest first."""
    fields = "%(refname:strip=2) %(objecttype) %(objectname) %(*objecttype) %(*objectname)"
    tags = []
    for line in git.run("for-each-ref", f"--format={fields}", "refs/tags").split("\n"):
        name, *targets = line.strip(" ").split(" ")
        if version := parse_version(name, prefix):
            kind, target = targets[-2:]
            if commit := target if kind == "commit" else git.find_commit(target):
                tags.append(Tag(version, name, commit))
    return sorted(tags, reverse=True)


def previous_tag(git: Git, tags: Sequence[Tag], end: str, version: Version | None) -> Tag | None:
    """The release that comes before `version` at the commit `end`. A final release covers its own prereleases."""
    if version:
        tags = [tag for tag in tags if tag.version < version and tag.version.final >= version.final]
    own = _nearest_on_branch(git, tags, end)
    higher = [tag for tag in tags if own is None or tag > own]
    if not higher:
        return own
    graph = _Graph(git, [end, *(tag.commit for tag in higher)], own.commit if own else None)
    unreleased = graph.ancestors(end)
    # Kubernetes tags the next series on main, and merges main into a release branch that has its own tags by then.
    followers = graph.descendants({own.commit}) if own else graph.parents.keys()
    reached = (tag for tag in higher if tag.commit in unreleased or tag.commit not in graph.parents)
    latest = next((tag for tag in reached if tag.version.final or tag.commit in followers), own)
    if latest:
        unreleased -= graph.ancestors(latest.commit)
    shipping = (graph.descendants(unreleased) & followers) - graph.descendants({end})
    return next((tag for tag in higher if tag == latest or tag.commit in shipping), own)


def _nearest_on_branch(git: Git, tags: Sequence[Tag], end: str) -> Tag | None:
    """The last of the tags that was made on this branch itself, and not brought by a merge."""
    tagged = {tag.commit.encode(): tag for tag in reversed(tags)}
    line = git.records("log", "-z", "--no-show-signature", "--first-parent", "--format=%H", end, "--") if tags else ()
    return next((tagged[commit] for commit in line if commit in tagged), None)


class _Graph:
    """The commits that lead to some tips and not to `base`. Asking git about each tag would walk them as often."""

    def __init__(self, git: Git, tips: Sequence[str], base: str | None) -> None:
        wanted = "\n".join([*tips, *([f"^{base}"] if base else []), ""]).encode()
        listing = git.run("rev-list", "--parents", "--topo-order", "--stdin", stdin=wanted)
        self.parents = {commit: parents for commit, *parents in map(str.split, listing.splitlines())}
        """Each commit comes before its parents."""

    def ancestors(self, tip: str) -> set[str]:
        found = {tip}
        for commit, parents in self.parents.items():
            if commit in found:
                found.update(parents)
        return found & self.parents.keys()

    def descendants(self, commits: Collection[str]) -> set[str]:
        found = set(commits)
        for commit, parents in reversed(self.parents.items()):
            if not found.isdisjoint(parents):
                found.add(commit)
        return found


def find_range(git: Git, prefix: str, argument: str | None) -> Range:
    """The range that the user named as FROM..TO, FROM.. or ..TO. Without FROM, it starts at the previous version."""
    start_name, dots, end_name = (argument or "..").partition("..")
    if not dots or end_name.startswith("."):
        example = f"{start_name}..{end_name.lstrip('.') or 'HEAD'}"
        raise UserError(f'"{argument}" is not a range; write it as FROM..TO, such as {example}')
    end = git.commit(end_name or "HEAD")
    if start_name:
        return Range(git.commit(start_name), end, start_name, end_name or "HEAD")
    tags = version_tags(git, prefix)
    here = [tag for tag in tags if tag.commit == end]
    named = [tag for tag in here if tag.name == end_name]
    previous = previous_tag(git, tags, end, _version_to_precede(here))
    name = (named or here)[0].name if here else end_name or "HEAD"
    return Range(previous.commit, end, previous.name, name) if previous else Range(None, end, "", name)


def _version_to_precede(here: list[Tag]) -> Version | None:
    """With several tags on one commit, the range must start before all of them, or it would be empty."""
    finals = [tag for tag in here if tag.version.final]
    return (finals or here)[-1].version if here else None
