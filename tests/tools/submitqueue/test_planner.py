import copy
import itertools
import random

import pytest

from kubewright.submitqueue.board import EVERYTHING, WHOLE, Board, Job, Purpose, Rates
from kubewright.submitqueue.planner import plan
from kubewright.submitqueue.policy import Policy, attempts

GRAPH = Policy(workers=1, reruns=True, selective=True)


def board_of(*targets):
    """Changes are numbered from 1."""
    board = Board()
    for rank, each in enumerate(targets):
        board.admit(frozenset(each), rank)
    return board


def settle(board, policy, failing, pick=min):
    """Returns the landed changes, the rejected ones and the jobs. `failing` takes the changes in a tree and a job."""
    landed, rejected, jobs = [], [], {}
    while board.entries:
        assert len(jobs) < 1000
        move = plan(board, policy)
        move.rearrange(board)
        board.land(move.land)
        landed += move.land
        for change in move.reject:
            board.reject(change)
            rejected.append(change)
        for trial in move.cancel:
            del board.trials[trial]
        jobs |= {board.start(job): (job, {*landed, *job.changes}) for job in move.start}
        if board.entries and not move.is_verdict:
            trial = pick([trial.id for trial in board.trials.values() if trial.running])
            job, tree = jobs[trial]
            failed = frozenset(failing(tree, job))
            board.record(trial, job.targets - failed, failed)
    return landed, rejected, [job for job, _ in jobs.values()]


def test_any_2_broken_of_32_are_settled_in_20_runs_of_an_opaque_command():
    for broken in map(set, itertools.combinations(range(1, 33), 2)):
        board = board_of(*[EVERYTHING] * 32)
        landed, rejected, jobs = settle(board, Policy(), lambda tree, _, bad=broken: [WHOLE] if tree & bad else [])
        assert (set(rejected), len(landed)) == (broken, 30)
        assert len(jobs) <= 20, broken


def test_planning_changes_nothing_and_always_gives_the_same_answer():
    board = board_of("a", "ab", "c")
    before = copy.deepcopy(vars(board))
    assert plan(board, GRAPH) == plan(board, GRAPH)
    assert vars(board) == before


def test_a_failure_is_chased_on_its_target_among_the_changes_that_affect_it():
    board = board_of(*"abacabac")
    _, rejected, jobs = settle(board, GRAPH, lambda tree, job: job.targets & {"b"} if 6 in tree else [])
    assert rejected == [6]
    assert all(job.targets == {"b"} and {*job.changes} <= {2, 6} for job in jobs[1:])


def test_spare_workers_speculate_and_bisect_in_parallel():
    board, policy = board_of(*[EVERYTHING] * 3), Policy(workers=3)
    assert [job.changes for job in plan(board, policy).start] == [(1,), (1, 2), (1, 2, 3)]
    board = board_of(*[EVERYTHING] * 16)
    move = plan(board, Policy())
    move.rearrange(board)
    board.record(board.start(*move.start), frozenset(), EVERYTHING)
    assert sorted(len(job.changes) for job in plan(board, policy).start) == [4, 8, 12]


def test_batches_shrink_as_more_changes_fail():
    sizes = []
    for bad in (1, 10, 40):
        board = board_of(*[EVERYTHING] * 100)
        board.rates = Rates(changes=100, bad=bad)
        sizes += [len(job.changes) for job in plan(board, Policy()).start]
    assert sizes == [80, 8, 2]


def test_a_long_line_is_screened_side_by_side_when_only_a_status_is_known():
    board = board_of(*[EVERYTHING] * 50)
    board.rates = Rates(changes=100, bad=10)
    jobs = plan(board, Policy(workers=4)).start
    assert {job.purpose for job in jobs} == {Purpose.SCREEN}
    assert [change for job in jobs for change in job.changes] == list(range(1, 29))


def test_a_screened_group_whose_every_part_passes_was_a_flake():
    board, flakes = board_of(*[EVERYTHING] * 3), []
    failed = board.start(Job(Purpose.SCREEN, (1, 2, 3), EVERYTHING))
    board.record(failed, frozenset(), EVERYTHING)
    for part in ((1,), (2,), (3,)):
        flakes.append(board.record(board.start(Job(Purpose.SCREEN, part, EVERYTHING)), EVERYTHING, frozenset()))
    assert flakes == [[], [], [(WHOLE, failed)]]


def test_retries_grow_with_flakiness_but_are_bounded():
    assert [attempts(Rates(runs=1000, flakes=flakes)) for flakes in (0, 20, 90, 900)] == [2, 3, 4, 6]


def test_a_test_that_fails_only_in_the_whole_suite_is_still_blamed():
    def failing(tree, job):
        return [WHOLE, "order-dependent"] if 3 in tree and WHOLE in job.targets else []

    assert settle(board_of(*[EVERYTHING] * 6), Policy(reruns=True), failing)[1] == [3]


@pytest.mark.parametrize("abilities", [(False, False), (True, False), (True, True)])
@pytest.mark.parametrize("workers", [1, 3, 8])
def test_random_lines_settle_whatever_order_runs_end_in(abilities, workers):
    for seed in range(10):
        chance, policy = random.Random(seed), Policy(workers, 16, *abilities)
        reach = [chance.sample("abcde", chance.randint(0, 2)) if chance.random() < 0.9 else "*" for _ in range(40)]
        board = board_of(*(reach if policy.selective else [EVERYTHING] * 40))
        board.rates = Rates(changes=100, bad=chance.choice([2, 15]))
        entries = list(board.entries.values())
        # One change, or two together, break a target that they affect.
        faults = []
        for target in chance.choices("abcde", k=6):
            affecting = [entry.id for entry in entries if entry.affects(target)]
            faults.append((target, {*chance.sample(affecting, chance.randint(1, 2))}))

        def failing(tree, job, faults=faults, policy=policy):
            broken = {target for target, changes in faults if changes <= tree}
            if WHOLE in job.targets and broken:
                return broken | EVERYTHING if policy.reruns else EVERYTHING
            return broken & job.targets

        landed, rejected, _ = settle(board, policy, failing, chance.choice)
        assert not any(changes <= {*landed} for _, changes in faults)
        assert all(any(change in fault and fault <= {*landed, change} for _, fault in faults) for change in rejected)
