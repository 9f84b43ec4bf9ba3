from collections import Counter

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from kubekit.api.node import Node
from kubekit.api.pod import Pod
from scheduler.core.cluster import Cluster
from scheduler.core.demands import demands_of
from scheduler.core.placer import Placer
from scheduler.core.profiles import Profile
from tests.support.manifests import REQUIRED, node, pod, pod_term, taint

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
