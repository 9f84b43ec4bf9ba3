"""GitHub's rate limits: how long a reply tells us to pause, and how fast content may be written."""

from collections import deque
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

# GitHub's published limits on requests that create content, as (requests, seconds).
CONTENT_LIMITS = ((80, 60.0), (500, 3600.0))


def server_time(headers: Mapping[str, str]) -> float | None:
    """GitHub's clock when it sent a reply. Ours may differ from it."""
    try:
        return parsedate_to_datetime(headers["date"]).timestamp()
    except (KeyError, ValueError):
        return None


def pause_asked(status: int, headers: Mapping[str, str], message: str, now: float) -> float | None:
    """The seconds to wait if a reply is a rate limit: Retry-After, else until the reset, else a minute."""
    if status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(float(headers["x-ratelimit-reset"]) - now, 1.0)
    return 60.0 if status == 429 or "rate limit" in message.lower() else None


class WriteBudget:
    """Counts recent writes, so that we pause before GitHub has to tell us to."""

    def __init__(self, limits: tuple[tuple[int, float], ...]) -> None:
        self._limits = limits
        self._times: deque[float] = deque(maxlen=max((count for count, _ in limits), default=0))

    def delay(self, now: float, share: float = 1.0) -> float:
        """The seconds until one more write fits within a share of every limit."""
        allowed = ((int(count * share), seconds) for count, seconds in self._limits)
        return max([0.0, *(self._times[-n] + seconds - now for n, seconds in allowed if len(self._times) >= n)])

    def spend(self, now: float) -> None:
        self._times.append(now)
