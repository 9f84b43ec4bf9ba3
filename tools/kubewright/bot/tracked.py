"""What the bot knows of each pull request between two reads, and keeps in its cache."""

from collections.abc import MutableMapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from kubewright.bot.comment import Place
from kubewright.bot.record import Record, restored
from kubewright.bot.standing import Diff, Standing
from kubewright.forge.github.conversations import PullRequest
from kubewright.owners.resolver import Owners


class _Saved(NamedTuple):
    pull: PullRequest
    record: Record
    diff: Diff | None
    comment: int
    shown: str


@dataclass
class Tracked:
    pull: PullRequest
    record: Record
    diff: Diff | None = None
    comment: int = 0
    """The id of the status comment, once there is one."""
    shown: str = ""
    """Its first line on GitHub."""
    standing: Standing | None = None
    """None if it is closed, has landed, or is yet to be judged."""
    judged_by: Owners | None = None
    ask: tuple[str, ...] = ()
    place: Place | None = None
    """The place that the comment shows. None if the comment must be looked at again."""
    close_after_comment: bool = False

    @property
    def ready(self) -> bool:
        return bool(self.standing and not self.standing.blockers)

    def save(self, shelf: MutableMapping[str, Any]) -> None:
        shelf[str(self.pull.number)] = _Saved(self.pull, self.record, self.diff, self.comment, self.shown)


def load(shelf: MutableMapping[str, Any]) -> dict[int, Tracked]:
    return {int(number): Tracked(*restored(saved, _Saved)) for number, saved in shelf.items()}
