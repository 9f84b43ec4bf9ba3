"""Finds the pull requests that have changed, by polling. Webhooks only make it sooner."""

from collections.abc import Callable, Mapping, MutableMapping
from typing import Any, NamedTuple

from kubewright.forge.github import conversations
from kubewright.forge.github.conversations import Listed, PullRequest
from kubewright.forge.github.repository import Repository

# GitHub's lists trail its writes, so each poll looks back over some of the last one's time.
_OVERLAP = 120
_SWEEP_SECONDS = 3600
# Without a cache, how far back closed pull requests are searched for commands and for unfinished landings.
LOOK_BACK = 86400


class Poll(NamedTuple):
    stale: set[int]
    """The pull requests to read again."""
    heads: dict[int, str]
    """Those of the open ones among them, if all were listed."""


class Watch:
    def __init__(self, repository: Repository, memory: MutableMapping[str, Any]) -> None:
        self._repository, self._memory = repository, memory

    def poll(self, known: Mapping[int, PullRequest], serves: Callable[[str], bool], bases: list[str]) -> Poll:
        """An idle poll is one request, and that is a 304."""
        now = self._repository.api.last_date
        since = self._memory.get("polled", now - LOOK_BACK) - _OVERLAP
        sweep = now - self._memory.get("swept", 0) > _SWEEP_SECONDS or self._memory.get("bases") != bases
        updated = conversations.list_updated(self._repository, since, "closed" if sweep else "all")
        listed = {item.number: item for item in updated}
        now, stale = self._repository.api.last_date, set(self._memory.get("unread", ()))
        opened = {item.number: item for item in conversations.list_open(self._repository)} if sweep else {}
        if sweep:
            listed |= opened
            stale.update(number for number, pull in known.items() if pull.state == "OPEN" and number not in listed)
        for number, item in listed.items():
            if has_changed(item, known[number]) if number in known else serves(item.base):
                stale.add(number)
        # Not everything moves a pull request's time, so each is also read again now and then, a request's worth a poll.
        old = [pull for pull in known.values() if pull.state == "OPEN" and now - pull.read_at > _SWEEP_SECONDS]
        stale.update(pull.number for pull in sorted(old, key=lambda pull: pull.read_at)[: conversations.BATCH])
        self.note_unread(stale)
        self._memory.update({"polled": now} | ({"swept": now, "bases": bases} if sweep else {}))
        return Poll(stale, {number: opened[number].head for number in stale & opened.keys()})

    def note_unread(self, numbers: set[int]) -> None:
        """Remember what is still to be read, since no later poll will list it again."""
        self._memory["unread"] = sorted(numbers)


def has_changed(listed: Listed, known: PullRequest) -> bool:
    # Times are in whole seconds: a change made just after we read leaves the time that we saw.
    racy = known.updated >= known.read_at - 1
    return racy or (listed.head, listed.base) != (known.head, known.base) or listed.updated > known.updated
