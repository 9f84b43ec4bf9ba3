"""The release commit, which is the only record of a cut: a rerun reads from it what is left to do."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kubewright.notes.block import write_block
from kubewright.notes.downloads import Artifact
from kubewright.notes.history import read_commits
from kubewright.repo.git import Git

_ARTIFACT = re.compile(r"^Artifact: (\w[\w.+-]*) sha512:([0-9a-f]{128})$", re.MULTILINE)
_RELEASE = re.compile(r"^Release-tag: (\S+)\nBuilt-from: (\w+)$", re.MULTILINE)


class Record(NamedTuple):
    commit: str
    artifacts: list[Artifact]


def release_message(tag: str, built_from: str, artifacts: Sequence[Artifact]) -> str:
    trailers = [
        f"Release-tag: {tag}",
        f"Built-from: {built_from}",
        *(f"Artifact: {name} sha512:{sha512}" for name, sha512 in artifacts),
    ]
    return "\n".join([f"Release {tag}", "", write_block(""), "", *trailers, ""])


def recorded_tag(message: str) -> str | None:
    """The tag that a release commit's message is for."""
    found = _RELEASE.search(message)
    return found[1] if found else None


def read_record(git: Git, commit: str, tag: str) -> Record | None:
    """What a commit records, if it is the release commit of a tag. A rebased one no longer holds what was built."""
    read = next(read_commits(git, "--no-walk", commit))
    if (tag, read.parents) not in _RELEASE.findall(read.message):
        return None
    return Record(commit, [Artifact(*found) for found in _ARTIFACT.findall(read.message)])
