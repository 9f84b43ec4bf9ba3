"""Finds the fewest people who, between them, meet a set of needs."""

from collections.abc import Sequence, Set

Need = tuple[frozenset[str], int]
"""Some people, and how many of them are wanted."""

# Set cover is NP-hard. The search is bounded by work, never by time, so that one change always gets one answer.
_SEARCH_BUDGET = 300_000


def smallest_cover(needs: Sequence[Need], preferred: Sequence[str]) -> list[str]:
    """The fewest of the `preferred` who meet each need as far as they can. Earlier people win ties."""
    rank = {login: place for place, login in enumerate(preferred)}
    reachable = [(people.intersection(rank), count) for people, count in needs]
    unique = dict.fromkeys((people, min(count, len(people))) for people, count in reachable if people and count > 0)
    ordered = sorted(unique, key=lambda need: len(need[0]))
    search = _Search(rank, _greedy(ordered, rank))
    search.extend([], ordered)
    return sorted(search.best, key=rank.__getitem__)


def _greedy(needs: list[Need], rank: dict[str, int]) -> list[str]:
    chosen: list[str] = []
    while needs:
        gains: dict[str, int] = {}
        for people, _ in needs:
            for login in people:
                gains[login] = gains.get(login, 0) + 1
        chosen.append(max(gains, key=lambda login: (gains[login], -rank[login])))
        needs = _after(needs, chosen[-1], frozenset())
    return chosen


def _after(needs: list[Need], chosen: str, passed_over: Set[str]) -> list[Need]:
    gone = {chosen, *passed_over}
    return [(people - gone, left) for people, count in needs if (left := count - (chosen in people))]


class _Search:
    """Branch and bound: somebody must meet the narrowest need, so try each who could."""

    def __init__(self, rank: dict[str, int], best: list[str]) -> None:
        self._rank, self.best = rank, best
        self._budget = _SEARCH_BUDGET

    def extend(self, chosen: list[str], needs: list[Need]) -> None:
        if len(chosen) + _at_least(needs) >= len(self.best) or any(len(people) < count for people, count in needs):
            return
        if not needs:
            self.best = chosen
            return
        narrowest, _ = min(needs, key=lambda need: len(need[0]))
        candidates = sorted(narrowest, key=self._rank.__getitem__)
        for place, login in enumerate(candidates):
            self._budget -= len(needs) + place
            if self._budget < 0:
                return
            self.extend([*chosen, login], _after(needs, login, frozenset(candidates[:place])))


def _at_least(needs: list[Need]) -> int:
    """Needs that share nobody must be met by different people."""
    taken: set[str] = set()
    total = 0
    for people, count in needs:
        if taken.isdisjoint(people):
            taken |= people
            total += count
    return total
