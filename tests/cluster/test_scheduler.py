import json
from collections import Counter

import pytest

from tests.support.cluster_api import eventually, name_of
from tests.support.cluster_workloads import managed, pods_of
from tests.support.manifests import REQUIRED, container, node, pod, pod_term, taint

PACK = {"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}


@pytest.fixture(scope="module", autouse=True)
def scheduler(plane):
    config = plane.directory / "scheduler.json"
    profiles = [{"schedulerName": "kubewright"}, {"schedulerName": "packer", "pluginConfig": [PACK]}]
    header = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
    config.write_text(json.dumps(header | {"profiles": profiles}))
    process = plane.run("scheduler", "--leader-elect=false", f"--config={config}").ready()
    yield process
    assert process.stop() == 0


@pytest.fixture
def add_nodes(api, scheduler):
    """Pods and nodes come by separate watches, so wait until the scheduler holds exactly these nodes."""

    def add_nodes(*nodes):
        held = 'kubewright_watch_objects{resource="nodes"}'
        eventually(lambda: scheduler.metric(held), 0)
        api.create_all(nodes)
        eventually(lambda: scheduler.metric(held), len(nodes))

    return add_nodes


def ours(name, labels=None, **fields):
    return pod(name, labels, **{"schedulerName": "kubewright"} | fields)


def node_of(api, name):
    return api.get("pods", name)["spec"].get("nodeName")


def stays_pending(api, name, reason):
    def conditions():
        return api.get("pods", name)["status"].get("conditions", [])

    [condition] = eventually(lambda: [each for each in conditions() if reason in each.get("message", "")])
    assert (condition["type"], condition["status"], condition["reason"]) == ("PodScheduled", "False", "Unschedulable")
    assert node_of(api, name) is None


def test_only_pods_that_name_a_profile_are_taken(api, add_nodes):
    add_nodes(node("a"))
    api.create(pod("theirs"))
    api.create(ours("mine"))
    eventually(lambda: node_of(api, "mine"), "a")
    assert node_of(api, "theirs") is None
    assert eventually(lambda: api.list("events"))[0]["reason"] == "Scheduled"


@pytest.mark.parametrize(("profile", "expected"), [("kubewright", [2, 2]), ("packer", [4])])
def test_each_profile_scores_in_its_own_way(api, add_nodes, profile, expected):
    add_nodes(node("a"), node("b"))
    api.create_all(ours(f"p{number}", schedulerName=profile) for number in range(4))
    eventually(
        lambda: list(
            Counter(each["spec"].get("nodeName") for each in api.list("pods", fieldSelector="spec.nodeName!=")).values()
        ),
        expected,
    )


def test_a_burst_never_overcommits_a_node(api, add_nodes, scheduler):
    add_nodes(*map(node, "abcde"))
    api.create(pod("resident", requests={"cpu": "3"}, nodeName="a"))
    api.create_all(ours(f"p{number}", requests={"cpu": "500m"}) for number in range(60))
    eventually(lambda: scheduler.metric('kubewright_queue_depth{queue="unschedulable"}'), 26)
    expected = {"a": 3, "b": 8, "c": 8, "d": 8, "e": 8, None: 26}
    eventually(lambda: Counter(each["spec"].get("nodeName") for each in api.list("pods")), expected)


def test_room_that_comes_free_goes_to_the_highest_priority(api, add_nodes):
    add_nodes(node("a"))
    for name in ("deleted", "finished"):
        api.create(pod(name, requests={"cpu": "2"}, nodeName="a"))
    for name, priority in {"low": 1, "high": 3, "middle": 2}.items():
        api.create(ours(name, requests={"cpu": "2"}, priority=priority))
        stays_pending(api, name, "0/1 nodes are available: 1 Insufficient cpu.")
    api.delete("pods", "deleted")
    eventually(lambda: node_of(api, "high"), "a")
    api.patch("pods", "finished/status", {"status": {"phase": "Succeeded"}})
    eventually(lambda: node_of(api, "middle"), "a")
    assert node_of(api, "low") is None
    assert eventually(lambda: api.list("events", fieldSelector="reason=FailedScheduling,involvedObject.name=low"))


def test_a_pod_is_retried_as_its_node_changes(api, add_nodes):
    add_nodes()
    api.create(ours("p", nodeSelector={"disk": "ssd"}, requests={"memory": "9Gi"}))
    stays_pending(api, "p", "there are no nodes")
    api.create(node("a", taints=[taint("reserved")], unschedulable=True))
    stays_pending(api, "p", "were unschedulable")
    api.patch("nodes", "a", {"spec": {"unschedulable": False}})
    stays_pending(api, "p", "untolerated taint {reserved: }")
    api.patch("pods", "p", {"spec": {"tolerations": [{"key": "reserved", "operator": "Exists"}]}})
    stays_pending(api, "p", "node affinity/selector")
    api.patch("nodes", "a", {"metadata": {"labels": {"disk": "ssd"}}})
    stays_pending(api, "p", "Insufficient memory")
    api.patch("nodes", "a/status", {"status": {"allocatable": {"memory": "16Gi"}}})
    eventually(lambda: node_of(api, "p"), "a")


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"containers": [container(ports=[{"containerPort": 80, "hostPort": 80}])]}, "free ports"),
        ({"volumes": [{"name": "d", "gcePersistentDisk": {"pdName": "d"}}]}, "no available disk"),
        ({"affinity": {"podAntiAffinity": {REQUIRED: [pod_term({"app": "web"})]}}}, "anti-affinity"),
    ],
)
def test_rivals_take_turns_on_a_node(api, add_nodes, fields, reason):
    add_nodes(node("a"))
    for name in ("first", "second"):
        api.create(ours(name, {"app": "web"}, **fields))
    stays_pending(api, "second", reason)
    api.delete("pods", "first")
    eventually(lambda: node_of(api, "second"), "a")


def test_a_pod_joins_its_companion_when_that_arrives(api, add_nodes):
    add_nodes(node("a"), node("b"))
    api.create(ours("web", affinity={"podAffinity": {REQUIRED: [pod_term({"app": "db"})]}}))
    stays_pending(api, "web", "pod affinity rules")
    api.create(pod("db", {"app": "db"}, nodeName="b"))
    eventually(lambda: node_of(api, "web"), "b")


def test_a_gated_pod_waits_for_its_gate(api, add_nodes):
    add_nodes(node("a"))
    api.create(ours("gated", schedulingGates=[{"name": "example.com/quota"}]))
    api.create(ours("free"))
    eventually(lambda: node_of(api, "free"), "a")
    assert api.get("pods", "gated")["status"]["conditions"][0]["reason"] == "SchedulingGated"
    api.patch("pods", "gated", {"spec": {"schedulingGates": None}})
    eventually(lambda: node_of(api, "gated"), "a")


def test_a_constraint_that_is_not_implemented_keeps_a_pod_pending(api, add_nodes):
    add_nodes(node("a", {"zone": "east"}))
    spread = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"}
    api.create(ours("spread", topologySpreadConstraints=[spread]))
    api.create(ours("stateful", volumes=[{"name": "d", "persistentVolumeClaim": {"claimName": "d"}}]))
    stays_pending(api, "spread", "does not implement topologySpreadConstraints")
    stays_pending(api, "stateful", "does not implement persistentVolumeClaim")


def test_a_daemon_pod_arrives_as_soon_as_its_node_has_room(api, add_nodes, run):
    run("controller", "--leader-elect=false")
    add_nodes(node("full"), node("roomy"))
    api.create(pod("resident", requests={"cpu": "4"}, nodeName="full"))
    template = {"schedulerName": "kubewright", "containers": [container(requests={"cpu": "1"})]}
    api.create(managed("DaemonSet", "agent", pod_spec=template))

    def placed():
        return {each["spec"].get("nodeName"): name_of(each) for each in pods_of(api, "agent")}

    eventually(lambda: set(placed()), {"roomy", None})
    stays_pending(api, placed()[None], "1 Insufficient cpu")
    api.delete("pods", "resident")
    eventually(lambda: set(placed()), {"roomy", "full"})
