"""The [github] table. Addresses and credentials come from the environment, so no file can redirect a token."""

from typing import NamedTuple


class GithubSettings(NamedTuple):
    repository: str | None = None
    """OWNER/NAME. By default it is read from the git remote `upstream`, then `origin`."""
    retries: int = 4
    """How often a request is repeated after a server error or a lost connection."""
    timeout: int = 30
    """Seconds to wait for an answer."""
    max_wait: int = 3700
    """The longest wait, in seconds, for a rate limit to pass. A longer one is an error."""
