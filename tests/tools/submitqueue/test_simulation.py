from functools import partial
from xml.etree import ElementTree

import pytest

from kubewright.repo.workspace import Workspace
from kubewright.submitqueue.simulation.contest import measure
from kubewright.submitqueue.simulation.history import replay
from kubewright.submitqueue.simulation.ours import Kubewright
from kubewright.submitqueue.simulation.rivals import RIVALS, Train
from kubewright.submitqueue.simulation.workload import Ci, Submission, Workload
from kubewright.submitqueue.simulation.world import World

QUEUES = {name: settings[-1] for name, settings in RIVALS.items()} | {"kubewright": Kubewright}


@pytest.mark.parametrize("name", QUEUES)
def test_a_change_that_comes_alone_waits_for_one_run(name):
    workload = Workload(Ci.STATUS, bad=0, flaky=0, per_hour=0.001)
    assert measure(name, QUEUES[name], workload, 20, [1]).minutes_to_merge == pytest.approx(32)


def test_zuul_merges_a_change_for_each_worker_and_run_when_nothing_fails():
    score = measure("", QUEUES["Zuul, GitHub"], Workload(Ci.SUITE, workers=4, bad=0, flaky=0), 40, [1])
    assert (score.merged_per_hour, score.worker_minutes_per_merge) == pytest.approx((4 * 60 / 32, 32))


def lanes_queue(**settings):
    return partial(Train, **{"batch": 2, "split": 2, "depth": 50, "lanes": True} | settings)


def test_the_queue_with_lanes_does_not_test_the_half_that_must_be_red():
    world = World(Workload(Ci.STATUS, workers=1, flaky=0), seed=1)
    queue = lanes_queue()(world)
    for number, (group, breaks) in enumerate([("group 00", None), ("group 01", "group 01")]):
        queue.arrive(Submission(number, frozenset({group}), breaks, 1 << number))
    world.land = world.eject = (settled := []).append
    for run, failed in ((1, {"group 01"}), (2, set())):
        queue.act()
        world.cancel(run)
        queue.finish(run, frozenset(), frozenset(failed))
    queue.act()
    assert (len(settled), world.free) == (2, 1)


def test_the_queue_with_lanes_gains_by_splitting_a_red_batch_before_it_is_at_the_front():
    patient, eager = (measure("", lanes_queue(eager=eager), Workload(), 300, [1]) for eager in (False, True))
    assert eager.merged_per_hour > 1.1 * patient.merged_per_hour


@pytest.mark.parametrize("ci", Ci)
def test_flakes_eject_far_fewer_good_changes_than_in_a_queue_that_never_retries(ci):
    workload = Workload(ci, flaky=0.1, backlog=20)
    ours, zuul = (measure(name, QUEUES[name], workload, 300, [1]) for name in ("kubewright", "Zuul, GitHub"))
    assert 10 * ours.wrongly_ejected_per_1000 < zuul.wrongly_ejected_per_1000


def test_the_command_reports_every_queue_and_draws_a_bar_for_each(repo):
    options = ("--workers", "4", "--changes", "200", "--seeds", "2", "--chart", "chart.svg", "--format", "json")
    *rivals, ours = repo.run("queue", "simulate", *options).json()["cache"]
    assert [score["queue"] for score in rivals] == list(RIVALS)
    assert ours["merged_per_hour"] > max(score["merged_per_hour"] for score in rivals)
    texts = [element.text for element in ElementTree.parse(repo.root / "chart.svg").iterfind(".//{*}text")]
    assert {"4 workers", "Tide (model)", f"{ours['merged_per_hour']:.0f}"} <= set(texts)


def test_a_replayed_commit_affects_what_depends_on_it(repo):
    library = 'filegroup(name = "x", srcs = ["file"] + {})'
    files = {f"{name}/BUILD": library.format(deps) for name, deps in (("a", []), ("b", ["//a:x"]), ("c", []))}
    repo.commit("Start", {"WORKSPACE": "", "a/file": "", "b/file": "", "c/file": "", **files})
    assert "no history to replay" in repo.run("queue", "simulate", "--history").stderr
    repo.commit("Change a", {"a/file": "1"})
    repo.commit("Change c", {"c/file": "1"})
    assert replay(Workspace(str(repo.root)), 10, 20).footprints == ({"/a", "/b"}, {"/c"})
