"""The `[release]` table."""

from typing import NamedTuple


class ReleaseSettings(NamedTuple):
    artifacts: tuple[str, ...] = ()
    """The Bazel labels whose output files make up a release."""
    flags: tuple[str, ...] = ()
    """Further flags for that build. `{version}` stands for the tag, as in "--embed_label={version}"."""
    changelog: str = "CHANGELOG.md"
    """The file that gets each release's notes. It may use `{major}` and `{minor}`."""
    directory: str = "dist"
    """Each release's artifacts and checksums go in a directory below this one, which git is told to ignore."""
