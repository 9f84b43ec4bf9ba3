import pytest

from tests.support.cluster_api import eventually, name_of
from tests.support.cluster_workloads import (
    HASH,
    OPT_IN,
    managed,
    pods_of,
    set_version,
    start_pods,
    status_of,
    target_of,
    targets,
    versions,
)
from tests.support.manifests import manifest, node, owned_by, pod, taint, workload


@pytest.fixture(scope="module", autouse=True)
def controller(plane):
    process = plane.run("controller", "--leader-elect=false").ready()
    yield process
    assert process.stop() == 0


def agent_status(api, *fields):
    return status_of(api, "daemonsets", "agent", *fields)


def revisions(api):
    return {each["revision"]: each for each in api.list("controllerrevisions")}


def uids(api):
    return {each["metadata"]["uid"] for each in api.list("pods")}


def start_agent(api, nodes, **spec):
    api.create_all(map(node, nodes))
    created = api.create(managed("DaemonSet", "agent", **spec))
    eventually(lambda: targets(api, "agent"), list(nodes))
    start_pods(api, "agent")
    eventually(lambda: agent_status(api, "numberReady"), [len(nodes)])
    return created


def test_daemon_pods_follow_the_nodes(api):
    linux = {"os": "linux"}
    api.create_all(
        [
            node("a", linux),
            node("b", linux, taints=[taint("node.kubernetes.io/not-ready", "NoExecute")], unschedulable=True),
            node("c", linux, taints=[taint("reserved")]),
            node("d"),
        ]
    )
    api.create(managed("DaemonSet", "agent", pod_spec={"nodeSelector": linux}))
    eventually(lambda: targets(api, "agent"), ["a", "b"])
    api.patch("nodes", "d", {"metadata": {"labels": linux}})
    api.patch("nodes", "a", {"spec": {"taints": [taint("reserved")]}})
    api.patch("nodes", "b", {"spec": {"taints": [taint("reserved", "NoExecute")]}})
    eventually(lambda: targets(api, "agent"), ["a", "d"])
    eventually(lambda: agent_status(api, "desiredNumberScheduled", "numberMisscheduled"), [1, 1])
    api.delete("nodes", "d")
    eventually(lambda: targets(api, "agent"), ["a"])


def test_only_workloads_that_opt_in_are_managed(api):
    api.create(node("a"))
    for kind in ("DaemonSet", "ReplicaSet", "ReplicationController"):
        api.create(workload(kind, f"stock-{kind.lower()}"))
        api.create(managed(kind, kind.lower()))
        eventually(lambda kind=kind: pods_of(api, kind.lower()))
    assert not [each for each in api.list("pods") if name_of(each).startswith("stock")]
    api.patch("daemonsets", "stock-daemonset", {"metadata": {"labels": OPT_IN}})
    eventually(lambda: targets(api, "stock-daemonset"), ["a"])


def test_status_counts_a_pod_as_available_once_it_has_been_ready_for_long_enough(api):
    start_agent(api, "ab", minReadySeconds=3600)
    assert agent_status(api, "currentNumberScheduled", "numberAvailable", "numberUnavailable") == [2, 0, 2]
    api.patch("daemonsets", "agent", {"spec": {"minReadySeconds": 2}})
    eventually(lambda: agent_status(api, "numberAvailable", "numberUnavailable"), [2, 0])


def test_a_daemon_set_adopts_orphans_and_releases_pods_that_stop_matching(api):
    api.create(node("a"))
    api.create(pod("orphan", {"app": "agent"}, nodeName="a"))
    agent = api.create(managed("DaemonSet", "agent", updateStrategy={"type": "OnDelete"}))
    eventually(lambda: agent_status(api, "currentNumberScheduled"), [1])
    [adopted] = api.list("pods")
    [reference] = adopted["metadata"]["ownerReferences"]
    assert (name_of(adopted), reference["uid"], reference["controller"]) == ("orphan", agent["metadata"]["uid"], True)
    api.patch("pods", "orphan", {"metadata": {"labels": {"app": "debug"}}})
    eventually(lambda: targets(api, "agent"), ["a"])
    assert "ownerReferences" not in api.get("pods", "orphan")["metadata"]


def test_a_failed_daemon_pod_is_replaced_each_time(api):
    start_agent(api, "a")
    for _ in range(2):
        [failed] = api.list("pods")
        api.patch("pods", f"{name_of(failed)}/status", {"status": {"phase": "Failed"}})
        eventually(lambda failed=failed: uids(api) - {failed["metadata"]["uid"]})


def test_a_rolling_update_replaces_one_pod_at_a_time(api):
    start_agent(api, "abc")
    set_version(api, "agent", 2)
    for done in (1, 2, 3):
        eventually(lambda: agent_status(api, "updatedNumberScheduled", "numberUnavailable"), [done, 1])
        assert versions(api, "agent") == ["1"] * (3 - done) + ["2"] * done
        start_pods(api, "agent")
    assert {each["metadata"]["labels"][HASH] for each in api.list("pods")} == {
        revisions(api)[2]["metadata"]["labels"][HASH]
    }


def test_a_surge_starts_the_new_pod_before_the_old_one_goes(api):
    start_agent(api, "ab", updateStrategy={"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}})
    set_version(api, "agent", 2)
    for expected in ("112", "122", "22"):
        eventually(lambda: "".join(versions(api, "agent")), expected)
        start_pods(api, "agent")


def test_on_delete_keeps_history_and_waits_for_the_user(api):
    start_agent(api, "ab", updateStrategy={"type": "OnDelete"})
    set_version(api, "agent", 2)
    assert (sorted(revisions(api)), versions(api, "agent")) == ([1, 2], ["1", "1"])
    api.delete("pods", name_of(api.list("pods")[0]))
    eventually(lambda: versions(api, "agent"), ["1", "2"])


def test_history_is_trimmed_but_for_revisions_in_use_and_a_rollback_reuses_one(api):
    start_agent(api, "a", updateStrategy={"type": "OnDelete"}, revisionHistoryLimit=2)
    for tag in (2, 3, 4, 5):
        set_version(api, "agent", tag)
    eventually(lambda: sorted(revisions(api)), [1, 4, 5])
    fourth = revisions(api)[4]
    # This is what `kubectl rollout undo` sends.
    api.patch("daemonsets", "agent", fourth["data"], "strategic-merge")
    eventually(lambda: sorted(revisions(api)), [1, 5, 6])
    assert name_of(revisions(api)[6]) == name_of(fourth)


def test_duplicate_revisions_are_merged_and_no_pod_restarts(api):
    agent = start_agent(api, "ab")
    before = uids(api)
    meta = {"labels": {"app": "agent", HASH: "twin"}} | owned_by(agent)
    api.create(manifest("ControllerRevision", "twin", "apps/v1", meta=meta, revision=7, data=revisions(api)[1]["data"]))
    eventually(lambda: sorted(revisions(api)), [7])
    assert {each["metadata"]["labels"][HASH] for each in api.list("pods")} == {"twin"}
    assert uids(api) == before


def test_a_revision_whose_name_is_taken_gets_another(api):
    start_agent(api, "a")
    taken = name_of(revisions(api)[1])
    for plural in ("daemonsets", "controllerrevisions", "pods"):
        api.delete(plural)
    api.create(manifest("ControllerRevision", taken, "apps/v1", revision=9, data={"spec": {}}))
    api.create(managed("DaemonSet", "agent"))
    eventually(lambda: agent_status(api, "collisionCount", "currentNumberScheduled"), [1, 1])
    assert name_of(revisions(api)[1]) != taken
    assert list(map(target_of, api.list("pods"))) == ["a"]


@pytest.mark.parametrize("kind", ["ReplicaSet", "ReplicationController"])
def test_replicas_are_adopted_scaled_replaced_and_counted(api, kind):
    plural = f"{kind.lower()}s"
    api.create(pod("orphan", {"app": "web"}))
    api.set_ready("orphan")
    api.create(managed(kind, "web", replicas=4))
    eventually(lambda: status_of(api, plural, "web", "replicas", "readyReplicas", "availableReplicas"), [4, 1, 1])
    victim = next(name for name in map(name_of, api.list("pods")) if name != "orphan")
    api.delete("pods", victim)
    eventually(lambda: len(api.list("pods")), 4)
    api.patch(plural, "web", {"spec": {"replicas": 1}})
    eventually(lambda: list(map(name_of, api.list("pods"))), ["orphan"])
    api.patch("pods", "orphan", {"metadata": {"labels": {"app": "debug"}}})
    eventually(lambda: len(pods_of(api, "web")), 1)
    assert "ownerReferences" not in api.get("pods", "orphan")["metadata"]


def test_a_quota_costs_a_handful_of_requests_and_is_reported_until_it_is_lifted(api, controller):
    api.create(manifest("ResourceQuota", "few", spec={"hard": {"pods": "5"}}))
    # Seeing the quota refuse, and then allow, shows that the API server has taken it up.
    for used, answer in {"5": 403, "0": 201}.items():
        api.patch("resourcequotas", "few/status", {"status": {"hard": {"pods": "5"}, "used": {"pods": used}}})
        eventually(lambda: api.send("POST", api.path("pods") + "?dryRun=All", pod("probe")).status, answer)
    denied = 'kubewright_api_requests_total{code="403",method="POST",resource="pods"}'
    retries = 'kubewright_queue_retries_total{queue="replicasets"}'
    api.create(managed("ReplicaSet", "web", replicas=60))
    [condition] = eventually(lambda: api.get("replicasets", "web")["status"].get("conditions"))
    assert (condition["type"], condition["reason"]) == ("ReplicaFailure", "FailedCreate")
    # Batches of 1, 2 and 4 meet the quota with two refusals. Each later attempt costs one.
    assert 2 <= controller.metric(denied) <= 2 + controller.metric(retries)
    assert len(api.list("pods")) == 5
    [event] = eventually(lambda: api.list("events", fieldSelector="reason=FailedCreate"))
    assert "exceeded quota" in event["message"]
    api.delete("resourcequotas", "few")
    eventually(lambda: status_of(api, "replicasets", "web", "replicas", "conditions"), [60, 0])
