"""What the stand-in remembers, besides its git repository."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass
class Remark:
    """A comment, or a review if it has a state."""

    id: int
    author: str
    body: str
    created: float
    state: str | None = None
    commit: str | None = None
    edited: float | None = None
    editor: str | None = None


@dataclass
class Issue:
    number: int
    title: str
    body: str
    author: str | None
    updated: float
    state: str = "open"
    labels: set[str] = field(default_factory=set)
    assignees: set[str] = field(default_factory=set)
    comments: list[Remark] = field(default_factory=list)


@dataclass
class Pull(Issue):
    base: str = "main"
    branch: str = ""
    head: str = ""
    fork: str | None = None
    """OWNER/NAME of the repository that holds the branch, if it is another."""
    draft: bool = False
    merged: bool = False
    merge_commit: str | None = None
    commits: list[str] = field(default_factory=list)
    """Further commits that GitHub associates with it, as after a rebase."""
    reviews: list[Remark] = field(default_factory=list)
    requested: set[str] = field(default_factory=set)
    pushes: list[tuple[float, str]] = field(default_factory=list)
    events: list[tuple[str, float]] = field(default_factory=list)
    """GraphQL's name and the time of each force push and change of base."""


@dataclass
class Check:
    """A check run, or a commit status."""

    id: int
    name: str
    state: str
    app: int | None
    is_status: bool


@dataclass
class Asset:
    id: int
    name: str
    content: bytes
    state: str = "uploaded"


@dataclass
class Release:
    id: int
    tag: str
    name: str
    body: str
    draft: bool
    prerelease: bool
    assets: list[Asset] = field(default_factory=list)


@dataclass
class Exchange:
    """One request and its reply."""

    method: str
    path: str
    query: dict[str, str]
    body: object
    viewer: str | None = None
    status: int = 0
    reply: object = None
    injected: bool = False

    @property
    def line(self):
        return f"{self.method} {self.path}"

    @property
    def is_git(self):
        return ".git/" in self.path


@dataclass
class Fault:
    pattern: str
    times: int
    after: bool
    """Whether the request takes effect first."""
    status: int | None = None
    """None answers as usual, and 0 closes the connection."""
    headers: dict[str, str] = field(default_factory=dict)
    reply: object = None
    action: Callable[[], object] = lambda: None
