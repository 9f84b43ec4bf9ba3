"""Running totals that hold no zero."""

from collections.abc import Hashable, Iterable
from typing import TypeVar

K = TypeVar("K", bound=Hashable)


def tally(totals: dict[K, int], changes: Iterable[tuple[K, int]], sign: int) -> None:
    """Add the changes, or with a `sign` of -1 take them away."""
    for key, change in changes:
        if total := totals.get(key, 0) + sign * change:
            totals[key] = total
        else:
            totals.pop(key, None)
