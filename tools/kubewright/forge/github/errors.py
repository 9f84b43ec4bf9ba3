"""The ways in which GitHub fails, as errors that users can act on."""

from kubewright.repo.errors import UserError


class GitHubError(UserError):
    """A request that did not succeed."""


class RefusedError(GitHubError):
    """GitHub understood and said no, so nothing was changed and asking again will not help."""

    def __init__(self, message: str, http_status: int) -> None:
        super().__init__(message)
        self.http_status = http_status


class UnavailableError(GitHubError):
    """GitHub gave no usable answer. A write may or may not have taken effect."""


class RateLimitError(GitHubError):
    """GitHub asks for a longer pause than we may wait."""
