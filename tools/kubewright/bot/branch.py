"""A base branch on GitHub, moved by compare-and-swap. The merge API guards only the head, so it is never used."""

from collections.abc import Callable

from kubewright.bot.mirror import Mirror
from kubewright.forge.branch import LandingRefusedError
from kubewright.forge.github.remote import PushRefusedError, StaleError
from kubewright.repo.errors import UserError


class GitHubBranch:
    def __init__(self, mirror: Mirror, name: str, moved: Callable[[], None]) -> None:
        self.name, self._mirror, self._moved = name, mirror, moved

    def tip(self) -> str:
        if self.name not in self._mirror.bases:
            raise UserError(self._mirror.unreadable.get(self.name) or f"the branch {self.name} is gone")
        return self._mirror.bases[self.name].commit

    def advance(self, old: str, new: str) -> bool:
        ref = f"refs/heads/{self.name}"
        try:
            self._mirror.remote.push({ref: new}, expected={ref: old})
        except PushRefusedError as refusal:
            raise LandingRefusedError(str(refusal)) from None
        except StaleError:
            self._mirror.refresh()
            return False
        self._mirror.move(self.name, new)
        self._moved()
        return True
