"""Seeded scenarios, put both to our components and to Kubernetes' own."""

import contextlib
import os
from random import Random

from tests.support.cluster_api import eventually, name_of
from tests.support.cluster_scenarios import daemon_constraints, random_node, scheduling_world
from tests.support.cluster_workloads import OPT_IN, managed, status_of, target_of
from tests.support.manifests import manifest, workload

SEED = int(os.environ.get("SCENARIO_SEED", "1"))
RULES = ("Insufficient cpu", "Too many pods", "free ports", "available disk", "pod affinity", "pod anti-", "existing")


def settled(api):
    """For each DaemonSet, the nodes of its pods, once every one has all that it wants."""
    statuses = [each["status"] for each in api.list("daemonsets")]
    if not all(
        s.get("observedGeneration") and s["currentNumberScheduled"] == s["desiredNumberScheduled"] for s in statuses
    ):
        return None
    return {(each["metadata"]["labels"]["app"], target_of(each)): each for each in api.list("pods")}


def comparable(pod):
    spec = pod["spec"] | {"tolerations": sorted(map(str, pod["spec"]["tolerations"]))}
    return spec, pod["metadata"]["generateName"], pod["metadata"]["ownerReferences"][0] | {"uid": ""}


def uids(pods):
    return {each["metadata"]["uid"] for each in pods}


def test_daemon_pods_match_the_real_controllers_and_either_takes_over_without_restarts(plane, api, run):
    random = Random(SEED)
    names = [f"n{number}" for number in range(16)]
    api.create_all([random_node(random, name) for name in names])
    specs = {f"agent-{number}": daemon_constraints(random, names) for number in range(30)}
    theirs = api.within(name_of(api.create(manifest("Namespace", f"{api.namespace}-stock"))))
    api.create_all(managed("DaemonSet", name, pod_spec=spec) for name, spec in specs.items())
    theirs.create_all(workload("DaemonSet", name, pod_spec=spec) for name, spec in specs.items())

    controller = run("controller", "--leader-elect=false")
    ours = eventually(lambda: settled(api))
    assert controller.stop() == 0
    with contextlib.ExitStack() as stack:
        for plural in ("pods", "daemonsets"):
            stack.callback(theirs.delete, plural)
        stock = plane.run_stock("kube-controller-manager", "--controllers=daemonset-controller")
        stack.callback(stock.kill)
        expected = eventually(lambda: settled(theirs))
        assert 60 < len(expected) < 400
        assert ours.keys() == expected.keys()
        assert {key: comparable(pod) for key, pod in ours.items()} == {k: comparable(p) for k, p in expected.items()}

        hand_over(api, specs, {})
        assert uids(api.list("pods")) == uids(ours.values())
        stock.kill()
        run("controller", "--leader-elect=false")
        hand_over(theirs, specs, OPT_IN)
        assert uids(theirs.list("pods")) == uids(expected.values())
        assert len(api.list("controllerrevisions")) == len(theirs.list("controllerrevisions")) == len(specs)


def hand_over(api, names, labels):
    """Change each spec in a way that restarts nothing, and wait until a controller has acted on it."""
    for name in names:
        api.patch("daemonsets", name, {"metadata": {"labels": labels}, "spec": {"revisionHistoryLimit": 5}})
    for name in names:
        eventually(lambda name=name: status_of(api, "daemonsets", name), [])


def verdicts(api):
    """For each probe, None if it was bound and otherwise the reason, once all are decided."""
    probes = api.list("pods", labelSelector="probe")
    if not all(each["status"].get("conditions") for each in probes):
        return None
    return {name_of(each): each["status"]["conditions"][0].get("message") for each in probes}


def eligible(verdicts):
    return {name for name, reason in verdicts.items() if not reason}


def blame(verdicts):
    return {(rule, name) for name, reason in verdicts.items() for rule in RULES if rule in (reason or "")}


def test_eligible_nodes_match_the_real_schedulers(plane, api, run):
    other = api.within(f"{api.namespace}-other")
    api.create(manifest("Namespace", other.namespace, meta={"labels": {"team": "other"}}))
    random = Random(SEED)
    worlds = [scheduling_world(random, f"w{number}", other.namespace) for number in range(60)]
    api.create_all(each for world in worlds for each in world.nodes + world.residents)
    probes = [probe for world in worlds for probe in world.probes]

    with contextlib.ExitStack() as stack:
        stack.callback(other.delete, "pods")
        api.create_all(probes)
        stock = plane.run_stock("kube-scheduler")
        stack.callback(stock.kill)
        expected = eventually(lambda: verdicts(api))
        stock.kill()
        api.call("DELETE", api.path("pods") + "?labelSelector=probe", {"gracePeriodSeconds": 0})
        api.create_all(probe | {"spec": probe["spec"] | {"schedulerName": "kubewright"}} for probe in probes)
        run("scheduler", "--leader-elect=false")
        ours = eventually(lambda: verdicts(api))

    assert eligible(ours) == eligible(expected)
    assert blame(ours) == blame(expected)
    # Agreement would mean little if the scenarios were nearly all alike.
    assert 0.1 < len(eligible(expected)) / len(probes) < 0.9
    assert len({rule for rule, _ in blame(expected)}) >= len(RULES) - 1
