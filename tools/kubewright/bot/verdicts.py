"""Judges a candidate by the checks that CI has reported on it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kubewright.forge.github.checks import Check, State


class Verdict(NamedTuple):
    passed: bool = False
    failed: tuple[Check, ...] = ()
    """Set only once the run is over, so that a check that is being retried does not count."""
    absent: tuple[str, ...] = ()
    """The required checks that have not started."""
    running: tuple[str, ...] = ()


def judge(required: Mapping[str, int | None], reported: Sequence[Check]) -> Verdict:
    """`required` gives the App that each check is pinned to. Where several report one name, all must pass."""
    counted = [check for check in reported if check.name in required and required[check.name] in (None, check.app)]
    absent = tuple(sorted(required.keys() - {check.name for check in counted}))
    states = {check.state for check in counted}
    # A job is skipped, or never starts, when one that it needs has failed; so then the other checks matter too.
    considered = reported if State.SKIPPED in states or absent else counted
    if running := tuple(sorted({check.name for check in considered if check.state is State.PENDING})):
        return Verdict(absent=absent, running=running)
    red = [check for check in (counted if absent else considered) if check.state in (State.FAILED, State.CANCELLED)]
    if red or absent:
        return Verdict(failed=tuple(red), absent=absent)
    if State.PASSED not in states:
        return Verdict(absent=tuple(sorted(required)))
    return Verdict(passed=True)
