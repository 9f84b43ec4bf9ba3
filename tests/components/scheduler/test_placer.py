from collections import Counter

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubekit.api.node import Node
from kubekit.api.pod import Pod
from scheduler.core.cluster import Cluster
from scheduler.core.demands import demands_of
from scheduler.core.placer import Placer
from scheduler.core.profiles import Profile
from tests.support.manifests import PREFERRED, REQUIRED, expression, node, pod, pod_term, taint

APART = {"podAntiAffinity": {REQUIRED: [pod_term({"app": "web"})]}}
STEPS = st.tuples(
    st.sampled_from(["pod", "pod", "pod", "loner", "finish", "node", "soft node", "tainted node", "lose node"]),
    st.integers(0, 3),
)


def from_scratch(nodes, placed):
    cluster = Cluster()
    for each in nodes.values():
        cluster.set_node(each)
    for each, on in placed:
        cluster.place(each, on, demands_of(each))
    return Placer(cluster)


@given(st.lists(STEPS, min_size=20, max_size=60))
def test_what_is_remembered_never_changes_a_choice_or_overcommits_a_node(steps):
    cluster, nodes, placed = Cluster(), {}, []
    placer = Placer(cluster)
    for serial, (step, number) in enumerate(steps):
        name = f"n{number}"
        if step == "lose node":
            nodes.pop(name, None)
            cluster.remove_node(name)
        elif step.endswith("node"):
            taints = {"soft node": [taint("x", "PreferNoSchedule")], "tainted node": [taint("x")]}.get(step, [])
            nodes[name] = msgspec.convert(node(name, taints=taints), Node)
            cluster.set_node(nodes[name])
        elif step == "finish":
            if placed:
                cluster.remove(placed.pop(number % len(placed))[0].key)
        else:
            fields = {"labels": {"app": "web"}, "affinity": APART} if step == "loner" else {}
            new = msgspec.convert(pod(f"p{serial}", requests={"cpu": number % 2 + 1}, **fields), Pod)
            choice = placer.choose(new, demands_of(new), Profile())
            assert choice == from_scratch(nodes, placed).choose(new, demands_of(new), Profile())
            if isinstance(choice, str):
                cluster.place(new, choice, demands_of(new))
                placed.append((new, choice))
        cores = Counter()
        for each, on in placed:
            cores[on] += each.spec.containers[0].resources.requests["cpu"]
        assert max(cores.values(), default=0) <= 4


def place_all(cluster, manifests, profile=None):
    placer, choices = Placer(cluster), []
    for new in (msgspec.convert(each, Pod) for each in manifests):
        choices.append(placer.choose(new, demands_of(new), profile or Profile()))
        if isinstance(choices[-1], str):
            cluster.place(new, choices[-1], demands_of(new))
    return choices


@pytest.fixture
def large():
    cluster = Cluster()
    for number in range(1600):
        cluster.set_node(msgspec.convert(node(f"n{number}", {"rack": str(number)}), Node))
    return cluster


@pytest.mark.parametrize("rack", ["7", "800", "1599"])
def test_a_large_cluster_is_searched_whole_for_a_pod_that_needs_or_prefers_few_nodes(large, rack):
    preferred = {PREFERRED: [{"weight": 1, "preference": {"matchExpressions": [expression("rack", "In", rack)]}}]}
    near = {PREFERRED: [{"weight": 1, "podAffinityTerm": pod_term({"app": "db"})}]}
    pods = [
        pod("needs", {"app": "db"}, nodeSelector={"rack": rack}),
        pod("prefers", affinity={"nodeAffinity": preferred}),
        pod("follows", affinity={"podAffinity": near}),
    ]
    assert place_all(large, pods) + place_all(large, [pod("packs")], Profile(pack=True)) == [f"n{rack}"] * 4


def test_a_large_cluster_fills_to_its_last_node_before_a_pod_is_refused(large):
    *placed, first, second = place_all(large, (pod(f"p{n}", requests={"cpu": "3"}) for n in range(1602)))
    assert set(placed) == large.hosts.keys()
    assert first.reason == second.reason == "0/1600 nodes are available: 1600 Insufficient cpu."


def test_a_refusal_does_not_outlast_a_change_of_a_namespaces_labels():
    cluster = Cluster()
    cluster.set_node(msgspec.convert(node("a"), Node))
    place_all(cluster, [pod("db", {"app": "db"}, meta={"namespace": "data"})])
    term = pod_term({"app": "db"}, namespaceSelector={"matchLabels": {"team": "ours"}})
    placer, new = Placer(cluster), msgspec.convert(pod("p", affinity={"podAffinity": {REQUIRED: [term]}}), Pod)
    assert "pod affinity" in placer.choose(new, demands_of(new), Profile()).reason
    cluster.set_namespace("data", {"team": "ours"})
    assert placer.choose(new, demands_of(new), Profile()) == "a"
