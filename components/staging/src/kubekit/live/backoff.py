"""Pauses that double with each failure."""

import random


def backoff(failures: int, first: float, longest: float) -> float:
    """The seconds to wait after this many failures in a row, varied a little so that retries do not fall together."""
    return min(first * 2.0 ** min(failures - 1, 30), longest) * random.uniform(1, 1.1)
