"""The branch that a queue lands on, wherever it is kept."""

from typing import Protocol

from kubewright.repo.errors import UserError


class LandingRefusedError(UserError):
    """The host will not take this commit, and asking again would not help."""


class BaseBranch(Protocol):
    @property
    def name(self) -> str: ...

    def tip(self) -> str:
        """The commit that the branch is at, which must be in the local repository."""

    def advance(self, old: str, new: str) -> bool:
        """Move the branch to `new` if it is at `old`; False if it is not, and then `tip` says where it is.

        Raises LandingRefusedError if the host forbids the move. Any other error leaves open whether it moved.
        """
