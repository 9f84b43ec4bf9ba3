from datetime import UTC, datetime
from itertools import count

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from controller.core.daemonpods import daemon_pods, node_of
from controller.core.daemonset import plan_daemon_set
from controller.core.pods import seconds_until_available
from controller.core.revisions import HASH_LABEL, hash_of, new_revision, review_history, template_hash
from controller.core.workloads import ControllerRevision, DaemonSet
from kubekit.api.node import Node
from kubekit.api.pod import Pod
from tests.support.manifests import PREFERRED, expression, manifest, node, node_affinity, pod, ready, taint, workload

NOW = datetime(2020, 1, 1, 0, 1, tzinfo=UTC)


def daemon_set(**spec):
    return msgspec.convert(workload("DaemonSet", "agent", **spec), DaemonSet)


def rolling(**limits):
    return daemon_set(updateStrategy={"rollingUpdate": limits})


def daemon(on, digest, *, up=True, name=None):
    body = pod(name or f"{digest}-{on}", {HASH_LABEL: digest}, nodeName=on, status=ready() if up else {})
    return msgspec.convert(body, Pod)


def plan(owner, nodes, pods):
    return plan_daemon_set(owner, [msgspec.convert(node(name), Node) for name in nodes], pods, "new", NOW)


def deleted(result):
    return [deletion.pod.metadata.name for deletion in result.delete]


@pytest.mark.parametrize(("limit", "expected"), [(1, 1), (3, 3), ("30%", 2), ("0%", 1), ("100%", 4)])
def test_a_rolling_update_takes_down_as_many_as_allowed(limit, expected):
    assert len(plan(rolling(maxUnavailable=limit), "abcd", [daemon(on, "old") for on in "abcd"]).delete) == expected


def test_a_new_pod_that_never_becomes_ready_halts_the_rollout_but_broken_old_pods_are_replaced():
    pods = [daemon("a", "new", up=False), daemon("b", "old"), daemon("c", "old", up=False)]
    assert deleted(plan(rolling(), "abc", pods)) == ["old-c"]


def test_the_rollout_waits_for_min_ready_seconds():
    pods = [daemon("a", "new"), daemon("b", "old")]
    status = plan(daemon_set(minReadySeconds=90), "ab", pods).status
    assert (status.number_ready, status.number_available, status.updated_number_scheduled) == (2, 0, 1)
    assert seconds_until_available(pods, 90, NOW) == 30
    assert deleted(plan(daemon_set(minReadySeconds=60), "ab", pods)) == ["old-b"]


def test_a_surge_does_not_wait_for_a_pod_that_is_shutting_down_and_nothing_waits_for_one_that_has():
    meta = {"deletionTimestamp": "2020-01-01T00:00:00Z"}
    phases = {"a": "Running", "b": "Failed"}
    pods = [msgspec.convert(pod(on, meta=meta, nodeName=on, status={"phase": phases[on]}), Pod) for on in phases]
    assert plan(rolling(), "ab", pods).create == ["b"]
    assert plan(rolling(maxSurge=1), "ab", pods).create == ["a", "b"]


def test_an_old_pod_on_a_node_that_takes_no_new_one_goes_once_it_can_be_spared():
    nodes = msgspec.convert([node("closed", taints=[taint("x")]), node("open")], list[Node])
    for owner in (rolling(), rolling(maxSurge=1, maxUnavailable=0)):
        for up, expected in {False: [], True: ["old-closed"]}.items():
            pods = [daemon("closed", "old"), daemon("open", "new", up=up)]
            assert deleted(plan_daemon_set(owner, nodes, pods, "new", NOW)) == expected


def test_a_template_from_a_server_that_writes_null_timestamps_is_the_same_template():
    body = workload("DaemonSet", "agent")
    body["spec"]["template"]["metadata"]["creationTimestamp"] = None
    assert template_hash(msgspec.convert(body, DaemonSet)) == template_hash(daemon_set())


def test_on_delete_replaces_nothing():
    result = plan(daemon_set(updateStrategy={"type": "OnDelete"}), "ab", [daemon("a", "old")])
    assert (result.create, result.delete) == (["b"], [])


@given(st.integers(1, 8), st.integers(1, 3), st.booleans(), st.randoms(use_true_random=False))
def test_a_rollout_ends_and_never_exceeds_its_limit(size, limit, surge, random):
    owner = rolling(maxSurge=limit, maxUnavailable=0) if surge else rolling(maxUnavailable=limit)
    nodes = [f"n{number}" for number in range(size)]
    pods, starting, names = [daemon(on, "old") for on in nodes], [], count()
    for _ in range(10 * size):
        result = plan(owner, nodes, pods + starting)
        pods = [each for each in pods if each.metadata.name not in deleted(result)]
        starting += [daemon(on, "new", up=False, name=f"p{next(names)}") for on in result.create]
        assert size - len(set(map(node_of, pods))) <= (0 if surge else limit)
        assert len(pods + starting) <= size + (limit if surge else 0)
        if starting:
            started = starting.pop(random.randrange(len(starting)))
            pods.append(daemon(node_of(started), "new", name=started.metadata.name))
    assert sorted((node_of(each), hash_of(each)) for each in pods) == [(on, "new") for on in nodes]


def test_a_daemon_pod_is_tied_to_its_node_and_is_never_evicted_for_its_condition():
    preferred = [{"weight": 1, "preference": {}}]
    affinity = {"nodeAffinity": node_affinity(expression("gpu", "Exists"))["nodeAffinity"] | {PREFERRED: preferred}}
    lasting = {"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute"}
    owner = daemon_set(pod_spec={"affinity": affinity, "tolerations": [lasting | {"tolerationSeconds": 5}]})
    first, second = daemon_pods(owner, "abc", ["a", "b"])
    assert [node_of(msgspec.convert(each, Pod)) for each in (first, second)] == ["a", "b"]
    assert first["metadata"]["labels"] == {"app": "agent", HASH_LABEL: "abc"}
    assert first["spec"]["affinity"]["nodeAffinity"][PREFERRED] == preferred
    assert [each for each in first["spec"]["tolerations"] if each["key"] == lasting["key"]] == [lasting]


def revision(digest, number, template=None):
    data = {"spec": {"template": template or {"spec": digest}}}
    body = manifest("ControllerRevision", digest, meta={"labels": {HASH_LABEL: digest}}, revision=number, data=data)
    return msgspec.convert(body, ControllerRevision)


def test_duplicates_merge_into_the_newest_and_a_rollback_moves_it_to_the_front():
    owner = daemon_set()
    revisions = [revision("one", 1, owner.spec.template), revision("two", 2, owner.spec.template), revision("x", 3)]
    pods = [daemon("a", "one"), daemon("b", "two"), daemon("c", "x")]
    history = review_history(owner, revisions, pods)
    assert (history.current, history.number) == (revisions[1], 4)
    assert (history.duplicates, history.relabel) == (revisions[:1], pods[:1])


def test_the_oldest_revisions_expire_unless_a_pod_still_runs_them():
    revisions = [revision(digest, number) for number, digest in enumerate("wxyz", 1)]
    history = review_history(daemon_set(revisionHistoryLimit=2), revisions, [daemon("a", "w")])
    assert [hash_of(each) for each in history.expired] == ["x", "y"]


def test_a_new_revision_is_recognised_and_a_collision_changes_its_name():
    owner = daemon_set(pod_spec={"hostname": "a && b"})
    encoded = msgspec.json.encode(new_revision(owner, 1))
    assert rb"a \u0026\u0026 b" in encoded
    stored = msgspec.json.decode(encoded, type=ControllerRevision)
    assert review_history(owner, [stored], []).current == stored
    collided = msgspec.structs.replace(owner, status=msgspec.structs.replace(owner.status, collision_count=1))
    assert hash_of(stored) == template_hash(owner) != template_hash(collided)
