"""What the planner may assume of the CI, and the numbers that it derives from the rates it has seen."""

import math
from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

from kubewright.submitqueue.board import Rates

_WRONG_REJECTIONS = 1e-4
_MIN_ATTEMPTS, _MAX_ATTEMPTS = 2, 6


@dataclass(frozen=True)
class Policy:
    workers: int = 1
    max_batch: int = 128
    reruns: bool = False
    """A target that failed can be run again by itself."""
    selective: bool = False
    """Any run can be limited to chosen targets, and costs only what they cost."""


def attempts(rates: Rates) -> int:
    """How many failures in a row are too many to be flakes."""
    needed = math.ceil(math.log(_WRONG_REJECTIONS) / math.log(rates.flake))
    return min(max(needed, _MIN_ATTEMPTS), _MAX_ATTEMPTS)


def group_size(rates: Rates) -> int:
    """The size at which a group is about as likely to pass as to fail, so that its run tells the most."""
    return max(1, round(0.7 / rates.failure))


def batch_size(risks: Sequence[float], free: int, policy: Policy) -> int:
    """How many go into the next batch, of changes that are bad with these chances."""
    # A selective run is spread over the workers by target. Any other can only be spread by change.
    size = len(risks) if policy.selective else math.ceil(len(risks) / free)
    if not policy.reruns:
        # Each bad change costs a bisection by whole runs, and voids every run that was stacked on it.
        expected_failures = min(0.8, 2.5 / policy.workers)
        size = min(size, bisect(list(accumulate(risks)), expected_failures + 1e-9))
    return max(1, min(size, policy.max_batch))
