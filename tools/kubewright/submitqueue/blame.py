"""Works out which change made a target fail, by bisecting over just the changes that affect it."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from kubewright.submitqueue.board import WHOLE, Entry, Rates, Suspicion, Trial
from kubewright.submitqueue.evidence import Evidence, is_prefix, positions, up_to

# How much of its risk a change keeps after passing in other company: it may still clash with this one.
_CLASH = 0.03


class Case(NamedTuple):
    """A target that fails with the inputs `red`, and passes, or is taken to, with the shorter `green`."""

    target: str
    green: int
    red: int
    failures: list[Trial]
    odds: dict[int, float]
    """For the position of each suspect, the chance that it is the first to break the target. The rest is a flake."""


def risk(entry: Entry, target: str, rates: Rates) -> float:
    """The chance that a change breaks a target that it affects."""
    share = rates.failure / (1 if target == WHOLE else len(entry.targets) or 1)
    return share * _CLASH if target in entry.cleared or WHOLE in entry.cleared else share


def open_cases(evidence: Evidence, rates: Rates) -> list[Case]:
    """The failures to look into, narrowest first."""
    cases = [case for target in sorted(evidence.failures) if (case := _case(target, evidence, rates))]
    named = [case for case in cases if case.target != WHOLE]
    # A failure of the whole suite is chased only when no single target accounts for it.
    cases = named + [case for case in cases if case.target == WHOLE and all(one.red & ~case.red for one in named)]
    return sorted(cases, key=lambda case: len(case.odds))


def suspicion_in(case: Case, evidence: Evidence) -> tuple[int, Suspicion] | None:
    """The change to set aside, once a case is down to one and a flake is the less likely cause."""
    if len(case.odds) > 1:
        return None
    ((position, odds),) = case.odds.items()
    # Among other changes, only a second run with the same inputs tells a flake from a clash.
    if len(case.failures) == 1 and (case.green or odds < 0.5):
        return None
    with_suspect = (trials for inputs, trials in evidence.failures[case.target].items() if inputs >> position & 1)
    since = min(trials[0].id for trials in with_suspect)
    company = frozenset(evidence.ids(case.green))
    return evidence.entries[position].id, Suspicion(case.target, since, len(case.failures), company)


def probes(case: Case, evidence: Evidence) -> Iterator[tuple[float, int]]:
    """Inputs to try next, best first, each with the chance that it is needed given those that come before it."""
    steps = [up_to(case.red, position) for position in case.odds]
    reach = [0.0]
    for odds in case.odds.values():
        reach.append(reach[-1] + odds)
    if len(case.failures) == 1:
        reach.append(1.0)
    # A cut at n tries the first n suspects. With a flake still possible, the cut after the last one is a retry.
    cuts = {0, len(reach) - 1} | {n for n, inputs in enumerate(steps, 1) if inputs in evidence.running[case.target]}
    while gaps := [(reach[high] - reach[low], low, high) for low, high in pairwise(sorted(cuts)) if high - low > 1]:
        chance, low, high = max(gaps)
        middle = (reach[low] + reach[high]) / 2
        cut = min(range(low + 1, high), key=lambda n: abs(reach[n] - middle))
        cuts.add(cut)
        yield chance / reach[-1], steps[cut - 1]


def _case(target: str, evidence: Evidence, rates: Rates) -> Case | None:
    lane, passes = evidence.lane(target), evidence.passes[target]
    greens = [inputs for inputs in passes if is_prefix(inputs, lane)]
    longest = max(greens, default=0)
    reds = [
        inputs
        for inputs, trials in evidence.failures[target].items()
        # One failure below a longer pass was probably a flake. Its batch runs the target again.
        if inputs and inputs not in passes and is_prefix(inputs, lane) and (inputs > longest or len(trials) > 1)
    ]
    if not reds:
        return None
    red = min(reds)
    green = max((inputs for inputs in greens if inputs < red), default=0)
    failures = evidence.failures[target][red]
    weights, intact = {}, 1.0
    # Without a graph, every change seems to bear on a single target, though few of the bad ones break it.
    ceiling = 1.0 if target == WHOLE else 1.5 / (red & ~green).bit_count()
    for position in positions(red & ~green):
        chance = min(risk(evidence.entries[position], target, rates), ceiling)
        weights[position] = intact * chance
        intact *= 1 - chance
    flake = intact * rates.flake / len(failures[0].targets) if len(failures) == 1 else 0.0
    total = sum(weights.values()) + flake
    return Case(target, green, red, failures, {position: weight / total for position, weight in weights.items()})
