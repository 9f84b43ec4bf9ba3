import sqlite3
from dataclasses import replace

import pytest

from kubewright.forge.branch import LandingRefusedError
from kubewright.notes.message import read_message
from kubewright.repo.errors import UserError
from kubewright.submitqueue.board import Purpose
from kubewright.submitqueue.engine import Engine, QueueBusyError
from kubewright.submitqueue.runner import Abilities, Outcome
from tests.support.queue import KINDS, Crash, ToyQueue, names

every_kind = pytest.mark.parametrize("kind", KINDS)


@every_kind
def test_good_changes_land_in_one_run_each_with_its_own_merge(repo, kind):
    queue = ToyQueue(repo, kind)
    queue.offer({"a": ["api/a"], "b": ["db/b"]}, labels=("kind/bug",), approvers=("db-approver",))
    assert names(queue.settle().merged) == queue.landed() == ["a", "b"]
    assert len(queue.ci.requests) == len(queue.base.landings) == 1
    message = repo.git("log", "-1", "--format=%B", "main")
    landing = read_message(message, is_merge=True).landing
    assert "(batch tested with PRs a, b)" in message
    assert (landing.labels, landing.approvers) == (("kind/bug",), ("db-approver",))
    assert repo.git("rev-parse", "main^2") == queue.offered["b"].head


@every_kind
def test_of_two_changes_that_fail_together_the_later_is_rejected(repo, kind):
    queue = ToyQueue(repo, kind, workers=2)
    queue.offer({"left": ["api/left-x"], "other": ["db/a"], "right": ["api/right-x"]})
    (verdict,) = queue.settle().rejected
    assert (verdict.change.name, verdict.reason) == ("right", "api failed; see api.log")
    assert sorted(queue.landed()) == ["left", "other"]


def test_a_dependency_that_one_change_adds_joins_it_to_another_lane(repo):
    queue = ToyQueue(repo, "graph", workers=2)
    queue.commit_outside({"web/left-x": ""})
    queue.offer({"depend": ["web/needs-db"]})
    queue.step()
    queue.offer({"clash": ["db/right-x"]})
    queue.step()
    assert [request.changes for request in queue.ci.running] == [("depend",), ("clash",)]
    assert names(queue.settle().rejected) == ["clash"]


def test_a_lane_does_not_wait_for_another(repo):
    queue = ToyQueue(repo, "graph", workers=2)
    queue.offer({"slow": ["api/a"], "quick": ["db/a"]})
    queue.step()
    queue.ci.finish(next(request for request in queue.ci.running if request.targets == {"db"}))
    assert names(queue.step().merged) == ["quick"]
    assert names(queue.settle().merged) == ["quick", "slow"]
    assert len(queue.ci.requests) == 2


@every_kind
@pytest.mark.parametrize(("first", "landed"), [("api/good", "one"), ("api/bad-one", "two")])
def test_a_conflict_rejects_the_later_change_only_if_the_earlier_lands(repo, kind, first, landed):
    queue = ToyQueue(repo, kind)
    queue.offer({"one": ["api/shared", first], "two": ["api/shared"]})
    (verdict,) = queue.settle().rejected
    assert queue.landed() == [landed]
    assert verdict.conflicts == (("api/shared",) if landed == "one" else ())


@every_kind
@pytest.mark.parametrize("count", [1, 3])
def test_one_flake_ejects_nobody_and_is_reported(repo, kind, count):
    queue = ToyQueue(repo, kind)
    queue.offer({f"c{n}": [f"api/{n}"] for n in range(count)})
    assert len(queue.settle(flakes={1}).merged) == count
    assert [(flaky.target, flaky.count, flaky.log) for flaky in queue.snapshot().flaky] == [("api", 1, "api.log")]


@every_kind
def test_a_red_base_pauses_the_queue_until_an_urgent_change_mends_it(repo, kind):
    queue = ToyQueue(repo, kind)
    queue.commit_outside({"api/bad-base": ""})
    queue.offer({"a": ["api/a"], "b": ["api/b"]})
    step = queue.settle()
    assert step.paused.reason == "main is itself failing: api failed; see api.log"
    assert (step.merged, step.rejected, queue.snapshot().paused) == ((), (), step.paused)
    queue.offer({"no-cure": ["api/c"], "cure": {"api/bad-base": None}}, priority=1)
    step = queue.settle()
    assert (queue.landed(), step.paused) == (["cure", "no-cure", "a", "b"], None)


def test_an_outage_blames_nobody_and_the_base_is_tried_again_later(repo):
    queue = ToyQueue(repo)
    queue.offer({"before": ["api/a"]})
    queue.settle()
    queue.offer({"during": ["api/b"]})
    step = queue.settle(flakes=range(2, 100))
    assert step.paused and not step.rejected
    queue.now += 3600
    assert names(queue.settle().merged) == ["before", "during"]


@every_kind
@pytest.mark.parametrize("event", ["push", "withdraw"])
def test_a_change_leaves_its_batch_without_blame_for_the_others(repo, kind, event):
    queue = ToyQueue(repo, kind)
    queue.offer({"stays": ["api/a"], "leaves": ["api/bad-old"]})
    (run,) = queue.step().running
    if event == "push":
        queue.offer({"leaves": ["api/new"]})
    else:
        del queue.offered["leaves"]
    assert names(queue.settle().merged) == list(queue.offered)
    assert queue.ci.cancelled == {run.handle}
    assert len(queue.ci.requests) == 2


def test_a_suspect_is_not_rejected_once_a_change_stacked_on_it_has_brought_it_in(repo):
    queue = ToyQueue(repo, workers=2)
    queue.offer({"bad": ["api/bad-one"]})
    for _ in range(4):
        queue.step()
        queue.ci.finish(queue.ci.running[0])
    assert [run.purpose for run in queue.step().running] == [Purpose.JUDGE]
    queue.offer({"cure": {"api/bad-one": None, "api/cure": ""}}, parent="refs/heads/bad")
    queue.step()
    queue.ci.finish(next(request for request in queue.ci.running if request.changes == ("cure",)))
    assert names(queue.step().merged)[0] == "cure"
    assert (queue.settle().rejected, queue.landed()) == ((), ["cure", "bad"])


def test_a_change_that_is_no_longer_eligible_at_landing_stays_out(repo):
    queue = ToyQueue(repo)
    queue.offer({"a": ["api/a"], "held": ["api/b"]})
    queue.step()
    queue.ci.finish(queue.ci.running[0])
    step = queue.step(still_eligible=lambda change: change.name != "held")
    assert ([run.request.changes for run in step.running], queue.landed()) == ([("a",)], [])


@pytest.mark.parametrize("kind", ["graph", "hosted"])
def test_a_refusal_by_the_host_falls_on_the_change_that_causes_it(repo, kind):
    def refuse_secrets(old, new):
        if "secret" in repo.git("ls-tree", "-r", new):
            raise LandingRefusedError("a rule forbids it")

    queue = ToyQueue(repo, kind)
    queue.base.before_landing = refuse_secrets
    queue.offer({"a": ["api/a"], "leak": ["api/secret"], "b": ["api/b"]})
    (verdict,) = queue.settle().rejected
    assert (verdict.change.name, verdict.reason) == ("leak", "it passed, but could not land: a rule forbids it")
    assert queue.landed() == ["a", "b"]


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_a_crash_just_after_the_base_moves_merges_nothing_twice(repo, method):
    def crash_once_landed():
        if queue.base.landings:
            raise Crash

    queue = ToyQueue(repo, method=method)
    queue.ci.hazard = crash_once_landed
    queue.offer({"a": ["api/a"], "b": ["api/b"]})
    with pytest.raises(Crash):
        queue.settle()
    queue.restart()
    assert [verdict.commit for verdict in queue.step().merged] == repo.git("rev-parse", "main~", "main").split()
    assert (queue.landed(), len(queue.ci.requests)) == (["a", "b"], 1)


def test_a_squash_keeps_what_landed_after_its_branch_began(repo):
    queue = ToyQueue(repo, "hosted", method="squash")
    queue.offer({"old": ["api/old"]})
    queue.commit_outside({"db/newer": ""})
    queue.settle()
    assert repo.git("ls-tree", "-r", "--name-only", "main").split() == ["README", "api/old", "db/newer"]
    assert repo.git("rev-list", "--merges", "main") == ""


def test_an_engine_that_lost_its_journal_asks_for_the_same_commit_again(repo):
    queue = ToyQueue(repo, "hosted")
    queue.offer({"a": ["api/a"], "b": ["api/b"]})
    (before,) = queue.step().running
    queue.directory += "-new"
    queue.now += 1000
    queue.restart()
    (after,) = queue.step().running
    assert after.request.commit == before.request.commit


def test_a_hosted_ci_is_never_given_a_commit_twice_and_sees_a_new_description(repo):
    queue = ToyQueue(repo, "hosted")
    queue.offer({"bad": ["api/bad-one"], "a": ["api/a"]})
    queue.step()
    queue.offered["a"] = replace(queue.offered["a"], description="Reworded")
    queue.settle()
    assert len({request.commit for request in queue.ci.requests.values()}) == len(queue.ci.requests) > 4
    assert "Reworded" in repo.git("log", "-1", "--format=%B", "main")


def test_a_pass_under_one_test_command_is_no_pass_under_another(repo):
    queue = ToyQueue(repo)
    queue.offer({"a": ["api/a"]})
    queue.step()
    queue.ci.finish(queue.ci.running[0])
    queue.ci.abilities = Abilities("stricter")
    assert queue.step().running and not queue.landed()


def test_a_rejection_stands_until_it_is_retried(repo):
    queue = ToyQueue(repo)
    queue.offer({"bad": ["api/bad-one"]})
    queue.settle()
    queue.restart()
    assert names(queue.step().rejected) == ["bad"]
    queue.engine.retry("bad")
    assert queue.step().running


def test_runs_that_keep_vanishing_end_in_a_pause(repo):
    queue = ToyQueue(repo)
    queue.offer({"a": ["api/a"]})
    while (step := queue.step()).running and len(queue.ci.requests) < 20:
        queue.ci.outcomes[step.running[0].handle] = Outcome(False, lost=True)
    assert step.paused and not step.running


def test_priority_goes_first_but_not_for_ever(repo):
    queue = ToyQueue(repo, max_batch=1)
    queue.offer({"old": ["api/old"]}, ready_at=queue.now - 7200)
    queue.offer({"plain": ["api/plain"]})
    queue.offer({"urgent": ["api/urgent"]}, priority=1)
    queue.settle()
    assert queue.landed() == ["old", "urgent", "plain"]


def test_a_change_with_unrelated_history_is_rejected(repo):
    queue = ToyQueue(repo)
    queue.offer({"orphan": ["api/a"]}, parent=None)
    assert "shares no history with main" in queue.settle().rejected[0].reason


def test_a_second_engine_is_refused_and_so_is_a_newer_journal(repo):
    queue = ToyQueue(repo)
    with pytest.raises(QueueBusyError):
        Engine(queue.git, queue.base, queue.ci, queue.directory, queue.settings)
    sqlite3.connect(f"{queue.directory}/journal.db").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(UserError, match="a newer kubewright"):
        queue.restart()
