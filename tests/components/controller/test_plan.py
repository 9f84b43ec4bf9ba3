import os
import subprocess
import sys

import pytest

from controller.__main__ import build_parser
from tests.support.manifests import expression, manifest, node, node_affinity, owned_by, pod, ready, taint, workload
from tests.support.offline import run_on

AGENT = workload("DaemonSet", "agent", meta={"uid": "agent-uid"})


def plan(*manifests):
    """Nodes for what is created, and pod names for the rest."""
    result = run_on(build_parser(), ["plan"], manifests).json()
    return {
        action: [step["node"] if action == "create" else step["pod"].removeprefix("default/") for step in steps]
        for action, steps in result.items()
        if steps
    }


def daemon(name, on, labels=None, meta=None, **fields):
    return pod(name, {"app": "agent"} | (labels or {}), meta=owned_by(AGENT) | (meta or {}), nodeName=on, **fields)


def test_each_eligible_node_without_a_pod_gets_one():
    assert plan(AGENT, node("a"), node("b"), node("c"), daemon("on-b", "b")) == {"create": ["a", "c"]}


@pytest.mark.parametrize(
    "pod_spec",
    [{"nodeSelector": {"gpu": "yes"}}, {"affinity": node_affinity(expression("gpu", "Exists"))}, {"nodeName": "a"}],
)
def test_the_template_narrows_the_nodes(pod_spec):
    narrow = workload("DaemonSet", "agent", pod_spec=pod_spec)
    result = plan(narrow, node("a", {"gpu": "yes"}), node("b"), daemon("on-b", "b"))
    assert result == {"create": ["a"], "delete": ["on-b"]}


def test_no_schedule_keeps_a_running_pod_and_no_execute_removes_it():
    nodes = [node(name, taints=[taint("x", effect)]) for name, effect in {"a": "NoSchedule", "b": "NoExecute"}.items()]
    assert plan(AGENT, *nodes) == {}
    assert plan(AGENT, *nodes, daemon("on-a", "a"), daemon("on-b", "b")) == {"delete": ["on-b"]}


def test_node_conditions_are_tolerated_and_a_missing_network_only_on_the_hosts_own():
    nodes = [
        node("cordoned", taints=[taint("node.kubernetes.io/unschedulable")], unschedulable=True),
        node("offline", taints=[taint("node.kubernetes.io/network-unavailable")]),
        node("unreachable", taints=[taint("node.kubernetes.io/unreachable", "NoExecute")]),
    ]
    assert plan(AGENT, *nodes) == {"create": ["cordoned", "unreachable"]}
    assert "offline" in plan(workload("DaemonSet", "agent", pod_spec={"hostNetwork": True}), *nodes)["create"]


def test_the_oldest_pod_on_a_node_is_kept():
    young, old = (
        daemon(f"p{year}", "a", meta={"creationTimestamp": f"{year}-01-01T00:00:00Z"}) for year in (2021, 2020)
    )
    assert plan(AGENT, node("a"), young, old) == {"delete": ["p2021"]}


def test_a_failed_or_terminating_pod_must_be_gone_before_its_successor_is_made():
    failed = daemon("failed", "a", status={"phase": "Failed"})
    leaving = daemon("leaving", "b", meta={"deletionTimestamp": "2020-01-01T00:00:00Z"})
    assert plan(AGENT, node("a"), node("b"), failed, leaving) == {"delete": ["failed"]}


def test_orphans_are_adopted_strays_released_and_other_owners_pods_left():
    other = workload("DaemonSet", "agent", meta={"uid": "earlier-uid"})
    pods = [
        pod("orphan", {"app": "agent"}, nodeName="a"),
        daemon("stray", "b", {"app": "debug"}),
        pod("theirs", {"app": "agent"}, meta=owned_by(other), nodeName="c"),
        pod("elsewhere", {"app": "agent"}, meta={"namespace": "other"}, nodeName="c"),
    ]
    assert plan(AGENT, *map(node, "abc"), *pods) == {"create": ["b", "c"], "adopt": ["orphan"], "release": ["stray"]}


def test_a_daemon_set_that_is_being_deleted_does_nothing():
    dying = workload("DaemonSet", "agent", meta={"deletionTimestamp": "2020-01-01T00:00:00Z"})
    assert plan(dying, node("a"), node("b"), pod("orphan", {"app": "agent"}, nodeName="a")) == {}


def test_a_rollout_is_planned_only_from_revisions():
    labels = {"app": "agent", "controller-revision-hash": "old"}
    state = [AGENT, node("a"), node("b"), *(daemon(f"on-{name}", name, labels, status=ready()) for name in "ab")]
    assert plan(*state) == {}
    assert "add its ControllerRevisions" in run_on(build_parser(), ["plan"], state).stderr
    revision = manifest("ControllerRevision", "agent-old", "apps/v1", meta={"labels": labels}, revision=1)
    assert plan(*state, revision | {"data": {"spec": {"template": {}}}}) == {"delete": ["on-a"]}
    assert plan(*state, revision | {"data": {"spec": {"template": AGENT["spec"]["template"]}}}) == {}


@pytest.mark.parametrize("kind", ["ReplicaSet", "ReplicationController"])
def test_replicas_are_made_up_to_the_count(kind):
    owner = workload(kind, "web", replicas=3)
    pods = [
        pod(phase, {"app": "web"}, meta=owned_by(owner), status={"phase": phase}) for phase in ("Running", "Failed")
    ]
    assert plan(owner, *pods) == {"create": [None, None]}


def test_scaling_down_takes_the_pods_that_matter_least():
    owner = workload("ReplicaSet", "web", replicas=2)

    def replica(name, on, status, **meta):
        return pod(name, {"app": "web"}, meta=owned_by(owner) | meta, nodeName=on, status=status)

    pods = [
        replica("veteran", "a", ready("2019-01-01T00:00:00Z")),
        replica("crowding", "a", ready("2020-01-01T00:00:00Z")),
        replica("alone", "b", ready("2021-01-01T00:00:00Z")),
        replica("cheap", "c", ready(), annotations={"controller.kubernetes.io/pod-deletion-cost": "-1"}),
        replica("unready", "d", {"phase": "Running"}),
        replica("starting", "e", {"phase": "Pending"}),
        replica("unbound", "", {}),
    ]
    assert plan(owner, *pods) == {"delete": ["unbound", "starting", "unready", "cheap", "crowding"]}


@pytest.mark.parametrize(
    ("manifests", "message"),
    [
        ([node("a")], "holds no DaemonSet"),
        ([workload("DaemonSet", "agent", selector={})], "the selector is empty"),
        ([workload("DaemonSet", "agent", selector={"app": "agent"})], "unknown field `app`"),
        ([workload("DaemonSet", "agent", selector={"matchLabels": {"app": "x"}})], "does not select the template"),
        ([workload("DaemonSet", "agent", pod_spec={"tolerations": "all"})], "template.spec.tolerations"),
        ([workload("DaemonSet", "agent", updateStrategy={"rollingUpdate": {"maxSurge": "x"}})], "percentage"),
        ([workload("ReplicaSet", "web", replicas=2_000_000_000)], "more than 150,000 replicas"),
    ],
)
def test_bad_input_ends_with_status_2(manifests, message):
    outcome = run_on(build_parser(), ["plan"], manifests)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr


def test_under_bazel_run_files_are_found_where_the_user_was(tmp_path):
    (tmp_path / "in.yaml").write_text(f"{AGENT}\n---\n{node('a')}\n")
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "BUILD_WORKING_DIRECTORY": str(tmp_path)}
    command = [sys.executable, "-m", "controller", "plan"]
    found = subprocess.run([*command, "in.yaml"], env=environment, capture_output=True, text=True)
    assert '"node": "a"' in found.stdout, found.stderr
    missing = subprocess.run([*command, "absent.yaml"], env=environment, capture_output=True, text=True)
    assert (missing.returncode, missing.stderr) == (2, "absent.yaml: No such file or directory\n")
