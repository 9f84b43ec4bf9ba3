"""Restarts, lost connections and changes of leader."""

import json
import signal

import pytest

from tests.support.cluster import HOME
from tests.support.cluster_api import PATIENCE, eventually, name_of
from tests.support.cluster_workloads import managed, set_version, start_pods, status_of, targets, versions
from tests.support.manifests import node, pod

ALONE = "--leader-elect=false"
CREATE_POD = r"POST .*/pods\?"
POD_WATCH = r"/pods\?.*watch=true"
POD_LISTS = 'kubewright_watch_lists_total{resource="pods"}'


def replicas(api):
    return status_of(api, "replicasets", "web", "replicas")


def bound(api):
    return {name_of(each): each["spec"]["nodeName"] for each in api.list("pods", fieldSelector="spec.nodeName!=")}


def test_a_rollout_goes_on_where_a_killed_controller_left_it(api, run, relay):
    first = run("controller", ALONE, port=relay.port)
    api.create_all(map(node, "abcd"))
    api.create(managed("DaemonSet", "agent"))
    eventually(lambda: targets(api, "agent"), list("abcd"))
    start_pods(api, "agent")
    eventually(lambda: status_of(api, "daemonsets", "agent", "numberAvailable"), [4])
    set_version(api, "agent", 2)
    eventually(lambda: versions(api, "agent"), list("1112"))
    first.kill()
    run("controller", ALONE, port=relay.port)
    for expected in ("1122", "1222", "2222"):
        start_pods(api, "agent")
        eventually(lambda: versions(api, "agent"), list(expected))
    assert targets(api, "agent") == list("abcd")
    assert (relay.count(CREATE_POD), len(api.list("controllerrevisions"))) == (8, 2)


def test_a_cache_that_lags_never_creates_a_pod_twice(api, run, relay):
    controller = run("controller", ALONE, port=relay.port).ready()
    relay.lagging = POD_WATCH
    api.create(managed("ReplicaSet", "web", replicas=5))
    eventually(lambda: len(api.list("pods")), 5)
    # Its own status update has the controller look at the ReplicaSet again, while its cache still shows no pods.
    eventually(lambda: controller.metric('kubewright_queue_wait_seconds_count{queue="replicasets"}') >= 2)
    api.create(managed("ReplicaSet", "later", replicas=1))
    eventually(lambda: len(api.list("pods")), 6)
    assert controller.metric('kubewright_watch_events_total{resource="pods"}') == 0
    relay.lagging = None
    eventually(lambda: replicas(api), [5])
    assert relay.count(CREATE_POD) == 6


def test_a_pod_whose_creation_went_unanswered_is_not_created_again(api, run, relay):
    run("controller", ALONE, port=relay.port).ready()
    relay.lagging, relay.lose_answer_to = POD_WATCH, CREATE_POD
    api.create(managed("ReplicaSet", "web", replicas=1))
    eventually(lambda: relay.count(rf"GET .*/{api.namespace}/pods\?"))
    relay.lagging = None
    eventually(lambda: status_of(api, "replicasets", "web", "replicas", "conditions"), [1, 0])
    assert relay.count(CREATE_POD) == 1


@pytest.mark.parametrize(("expired", "lists"), [(False, 1), (True, 2)])
def test_a_dropped_watch_is_resumed_and_an_expired_one_lists_again(api, run, relay, expired, lists):
    controller = run("controller", ALONE, port=relay.port)
    api.create(managed("ReplicaSet", "web", replicas=3))
    eventually(lambda: replicas(api), [3])
    relay.cut()
    lost = name_of(api.list("pods")[0])
    api.delete("pods", lost)
    eventually(lambda: controller.metric('kubewright_watch_errors_total{resource="pods"}'))
    relay.watches_expire, relay.offline = expired, False
    eventually(lambda: len(api.list("pods")), 3)
    assert (controller.metric(POD_LISTS), relay.count(CREATE_POD)) == (lists, 4)


def test_the_scheduler_keeps_the_room_of_a_binding_that_went_unanswered(api, run, relay):
    api.create(node("a"))
    for name, priority in {"first": 2, "second": 1}.items():
        api.create(pod(name, requests={"cpu": "4"}, schedulerName="kubewright", priority=priority))
    relay.lagging, relay.lose_answer_to = POD_WATCH, "/binding"
    scheduler = run("scheduler", ALONE, port=relay.port)
    eventually(lambda: scheduler.metric('kubewright_scheduling_attempts_total{result="scheduled"}'), 1)
    assert (bound(api), relay.count("/binding")) == ({"first": "a"}, 1)

    relay.cut()
    api.delete("pods", "first")
    relay.lagging, relay.watches_expire, relay.offline = None, True, False
    eventually(lambda: bound(api), {"second": "a"})


def test_a_token_that_is_refused_is_read_again_from_its_file(plane, run, tmp_path):
    config = json.loads(plane.kubeconfig_for("kubewright-scheduler").read_text())
    [user] = config["users"]
    token, user["user"] = user["user"]["token"], {"tokenFile": "token"}
    (tmp_path / "kubeconfig").write_text(json.dumps(config))
    (tmp_path / "token").write_text("expired")
    scheduler = run("scheduler", ALONE, f"--kubeconfig={tmp_path / 'kubeconfig'}")
    eventually(lambda: scheduler.metric('kubewright_api_requests_total{code="401"'))
    (tmp_path / "token").write_text(token)
    scheduler.ready()


@pytest.fixture
def leases(plane):
    leases = plane.api.within(HOME)
    leases.delete("leases")
    yield leases
    leases.delete("leases")


def test_a_standby_takes_over_at_once_from_a_leader_that_shuts_down(api, leases, run):
    api.create(node("a"))
    leader = run("scheduler", "--leader-elect-lease-duration=3600").ready()
    standby = run("scheduler", "--leader-elect-lease-duration=15").ready()
    api.create(pod("early", schedulerName="kubewright", requests={"cpu": "3"}))
    eventually(lambda: bound(api), {"early": "a"})
    assert (leader.metric("kubewright_leader"), standby.metric("kubewright_leader")) == (1, 0)
    assert standby.metric(POD_LISTS) == 0
    assert leader.stop() == 0
    for name, cores in {"big": "2", "small": "1"}.items():
        api.create(pod(name, schedulerName="kubewright", requests={"cpu": cores}))
    eventually(lambda: bound(api), {"early": "a", "small": "a"})
    assert leases.get("leases", "kubewright-scheduler")["spec"]["leaseTransitions"] == 1


def test_a_frozen_leader_is_replaced_and_ends_without_writing_when_it_wakes(api, leases, run, relay):
    leader = run("controller", "--leader-elect-lease-duration=9", port=relay.port).ready()
    leader.child.send_signal(signal.SIGSTOP)
    standby = run("controller")
    api.create(managed("ReplicaSet", "web", replicas=3))
    eventually(lambda: replicas(api), [3])
    assert standby.metric("kubewright_leader") == 1
    leader.child.send_signal(signal.SIGCONT)
    assert leader.child.wait(PATIENCE) == 1
    assert "lost the lease" in leader.output()
    assert (relay.count(CREATE_POD), len(api.list("pods"))) == (0, 3)


def test_a_pod_nested_as_deeply_as_the_api_server_allows_stops_nothing(api, run):
    fields = {"manager": "m", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1", "fieldsV1": "DEEP"}
    text = json.dumps(pod("deep", meta={"managedFields": [fields]}, schedulerName="kubewright"))
    text = text.replace('"DEEP"', '{"f:a":' * 9990 + "{}" + "}" * 9990)
    watching = run("scheduler", ALONE).ready()
    api.create(node("a"))
    headers = {"Authorization": f"Bearer {api.token}", "Content-Type": "application/json"}
    try:
        stored = api.pool.request("POST", f"{api.url}/{api.path('pods')}", body=text, headers=headers)
        assert stored.data.count(b'"f:a"') == 9990
        watching.wait_for(lambda: b'"nodeName":"a"' in api.send("GET", api.path("pods", "deep")).data)
        run("controller", ALONE).ready()
    finally:
        api.send("DELETE", api.path("pods", "deep"), {"gracePeriodSeconds": 0})
