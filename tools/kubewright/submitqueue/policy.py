"""What the planner may assume of the CI, and the numbers that it derives from the rates it has seen."""

import math
from dataclasses import dataclass

from kubewright.submitqueue.board import Rates

_WRONG_REJECTIONS = 2e-4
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


def batch_size(backlog: int, free: int, rates: Rates, policy: Policy) -> int:
    """How many of the changes in line go into the next batch."""
    # A selective run is spread over the workers by target. Any other can only be spread by change.
    size = backlog if policy.selective else math.ceil(backlog / free)
    if not policy.reruns:
        # Each bad change costs a bisection by whole runs, and voids every run that was stacked on it.
        expected_failures = min(0.8, 2.0 / policy.workers)
        size = min(size, round(expected_failures / rates.failure))
    return max(1, min(size, policy.max_batch))
