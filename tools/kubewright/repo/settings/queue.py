"""The table [queue]."""

from typing import Literal, NamedTuple


class QueueSettings(NamedTuple):
    test: str = ""
    """A shell command that tests a candidate, run at its root. By default, Bazel tests what is affected."""

    junit: tuple[str, ...] = ()
    """Patterns, from the candidate's root, for the JUnit XML files that the command writes."""

    workers: int = 1
    """How many test runs may be under way at once."""

    max_batch: int = 128
    """The most changes in one batch."""

    timeout_minutes: float = 120
    """A run that takes longer has failed."""

    method: Literal["merge", "squash"] = "merge"
    """Whether a change lands as a merge commit or as one commit of its own."""

    disk_cache: bool = True
    """Whether to give Bazel a disk cache for all runs to share, unless .bazelrc or bazel.flags names one."""

    disk_cache_gigabytes: float = 10
    """What that cache is trimmed to, for all of a repository's queues together. The least recently used goes first."""

    remote_cache: str = ""
    """The address of a remote cache for Bazel, such as "grpcs://cache.example.com"."""

    remote_executor: str = ""
    """The address of a remote execution service for Bazel."""
