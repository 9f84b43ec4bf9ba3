"""The [owners] table."""

from typing import NamedTuple


class OwnersSettings(NamedTuple):
    """How OWNERS files are read, and what approval takes."""

    required_approvers: int = 1
    """How many different approvers each changed file needs. 0 counts as 1."""
    reviewers: int = 2
    """How many reviewers to suggest."""
    banned_labels: tuple[str, ...] = ("approved", "lgtm")
    """Labels that no OWNERS file may apply."""
    ignore: tuple[str, ...] = (r"\.git$", "_output$", "vendor/.*/.*")
    """Go patterns of directories in and below which OWNERS files are not read."""
    markdown: bool = False
    """Whether a Markdown file's front matter may name owners for that file."""
    inactive_days: int = 365
    """After how long without a commit or a review `owners prune` takes a person for inactive."""
    emails: dict[str, tuple[str, ...]] | None = None
    """For a login, the addresses that it commits under, where history does not show the link."""
