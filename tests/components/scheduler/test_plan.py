import json

import pytest

from scheduler.__main__ import build_parser
from tests.support.manifests import (
    PREFERRED,
    REQUIRED,
    container,
    expression,
    manifest,
    node,
    node_affinity,
    pod,
    pod_term,
    priority_class,
    taint,
)
from tests.support.offline import run_on

ZONES = [node("a", {"zone": "east"}), node("b", {"zone": "east"}), node("c", {"zone": "west"}), node("d")]


def plan(*manifests, options=()):
    result = run_on(build_parser(), ["plan", *options], manifests).json()
    return {key.removeprefix("default/"): on for key, on in result.items()}


def reasons(*manifests):
    return run_on(build_parser(), ["plan"], manifests).stderr


def test_pods_spread_until_the_nodes_are_full_and_the_rest_say_why():
    state = [node("a"), node("b"), node("c", taints=[taint("gpu", value="yes")])]
    state += [pod(f"p{number}", requests={"cpu": 2}) for number in range(5)]
    assert plan(*state) == {"p0": "a", "p1": "b", "p2": "a", "p3": "b", "p4": None}
    assert reasons(*state) == (
        "default/p4: 0/3 nodes are available: 2 Insufficient cpu, 1 node(s) had untolerated taint {gpu: yes}.\n"
    )


def test_higher_priority_goes_first_whether_stated_or_named():
    pods = [
        pod("low", requests={"cpu": 2}),
        pod("named", requests={"cpu": 2}, priorityClassName="high"),
        pod("stated", requests={"cpu": 2}, priority=5),
    ]
    result = plan(node("a"), priority_class("high", 9), *pods)
    assert list(result.items()) == [("named", "a"), ("stated", "a"), ("low", None)]


@pytest.mark.parametrize(("phase", "expected"), [("Running", None), ("Succeeded", "a")])
def test_a_bound_pod_holds_its_room_until_it_finishes(phase, expected):
    assert plan(node("a", pods=1), pod("old", nodeName="a", status={"phase": phase}), pod("new")) == {"new": expected}


@pytest.mark.parametrize(
    "fields",
    [
        {"nodeSelector": {"zone": "west"}},
        {"affinity": node_affinity(expression("zone", "In", "west"))},
        {
            "affinity": {
                "nodeAffinity": {
                    PREFERRED: [{"weight": 1, "preference": {"matchExpressions": [expression("zone", "In", "west")]}}]
                }
            }
        },
        {
            "affinity": {
                "nodeAffinity": {
                    REQUIRED: {"nodeSelectorTerms": [{"matchFields": [expression("metadata.name", "In", "c")]}]}
                }
            }
        },
    ],
)
def test_a_pod_goes_to_the_node_that_it_asks_for(fields):
    assert plan(*ZONES, pod("p", **fields)) == {"p": "c"}


def test_extended_resources_cordons_and_soft_taints():
    nodes = [
        node("a", unschedulable=True),
        node("b", taints=[taint("x", "PreferNoSchedule")], **{"x.io/gpu": 1}),
        node("c"),
    ]
    pods = [pod("plain"), pod("gpu", requests={"x.io/gpu": 1}), pod("second", requests={"x.io/gpu": 1})]
    assert plan(*nodes, *pods) == {"plain": "c", "gpu": "b", "second": None}


@pytest.mark.parametrize(
    ("held", "wanted", "expected"),
    [
        ({}, {}, None),
        ({}, {"protocol": "UDP"}, "a"),
        ({}, {"hostIP": "10.0.0.1"}, None),
        ({"hostIP": "10.0.0.2"}, {"hostIP": "10.0.0.1"}, "a"),
    ],
)
def test_host_ports_clash_by_protocol_and_address(held, wanted, expected):
    old, new = ([container(ports=[{"containerPort": 1, "hostPort": 80} | port])] for port in (held, wanted))
    assert plan(node("a"), pod("old", nodeName="a", containers=old), pod("new", containers=new)) == {"new": expected}


def test_an_empty_namespace_or_protocol_is_the_default_one():
    old, new = ([container(ports=[{"hostPort": 80, "protocol": protocol}])] for protocol in ("TCP", ""))
    pods = [pod("old", nodeName="a", containers=old), pod("new", containers=new, meta={"namespace": ""})]
    assert plan(node("a"), *pods) == {"new": None}


def test_on_the_hosts_network_every_port_is_a_host_port():
    pods = [pod(name, hostNetwork=True, containers=[container(ports=[{"containerPort": 53}])]) for name in "pq"]
    assert plan(node("a"), *pods) == {"p": "a", "q": None}


@pytest.mark.parametrize(
    ("disk", "expected"),
    [
        ({"gcePersistentDisk": {"pdName": "d"}}, None),
        ({"gcePersistentDisk": {"pdName": "d", "readOnly": True}}, "a"),
        ({"awsElasticBlockStore": {"volumeID": "d", "readOnly": True}}, None),
        ({"iscsi": {"iqn": "d"}}, None),
        ({"rbd": {"monitors": ["m"], "image": "d"}}, None),
    ],
)
def test_a_disk_is_shared_only_read_only(disk, expected):
    assert plan(node("a"), pod("p", volumes=[disk]), pod("q", volumes=[disk])) == {"p": "a", "q": expected}


def test_anti_affinity_binds_both_ways():
    loner = {"podAntiAffinity": {REQUIRED: [pod_term({"app": "web"}, "zone")]}}
    assert plan(*ZONES[:3], pod("old", {"app": "web"}, nodeName="a"), pod("p", affinity=loner)) == {"p": "c"}
    assert plan(*ZONES[:3], pod("old", nodeName="a", affinity=loner), pod("p", {"app": "web"})) == {"p": "c"}


def test_affinity_follows_a_pod_placed_later_and_lets_the_first_of_a_group_start():
    friendly = {"podAffinity": {REQUIRED: [pod_term({"app": "db"}, "zone")]}}
    database = pod("db", {"app": "db"}, nodeSelector={"zone": "west"})
    assert plan(*ZONES, pod("p", affinity=friendly)) == {"p": None}
    assert plan(*ZONES, pod("p", affinity=friendly), database) == {"p": "c", "db": "c"}
    assert set(plan(*ZONES, *(pod(name, {"app": "db"}, affinity=friendly) for name in "pqr")).values()) == {"a", "b"}


@pytest.mark.parametrize(
    ("scope", "expected"),
    [({}, None), ({"namespaces": ["data"]}, "c"), ({"namespaceSelector": {"matchLabels": {"team": "x"}}}, "c")],
)
def test_pod_terms_see_only_their_namespaces(scope, expected):
    state = [*ZONES, manifest("Namespace", "data", meta={"labels": {"team": "x"}})]
    state.append(pod("db", {"app": "db"}, meta={"namespace": "data"}, nodeName="c"))
    affinity = {"podAffinity": {REQUIRED: [pod_term({"app": "db"}, **scope)]}}
    assert plan(*state, pod("p", affinity=affinity)) == {"p": expected}


def test_match_label_keys_keep_apart_only_pods_of_one_version():
    affinity = {"podAntiAffinity": {REQUIRED: [pod_term({}, matchLabelKeys=["v"])]}}
    pods = [pod(name, {"v": version}, affinity=affinity) for name, version in {"p": "1", "q": "2", "r": "2"}.items()]
    assert plan(node("a"), *pods) == {"p": "a", "q": "a", "r": None}


def test_preferred_pod_affinity_outweighs_emptiness():
    affinity = {"podAffinity": {PREFERRED: [{"weight": 1, "podAffinityTerm": pod_term({"app": "db"})}]}}
    assert plan(*ZONES, pod("db", {"app": "db"}, nodeName="c"), pod("p", affinity=affinity)) == {"p": "c"}


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"schedulingGates": [{"name": "quota"}]}, "waiting for scheduling gates: quota"),
        ({"topologySpreadConstraints": [{"whenUnsatisfiable": "DoNotSchedule"}]}, "implement topologySpread"),
        ({"volumes": [{"persistentVolumeClaim": {"claimName": "c"}}]}, "implement persistentVolumeClaim"),
        ({"resourceClaims": [{"name": "gpu"}]}, "implement resourceClaims"),
    ],
)
def test_gates_and_constraints_that_cannot_be_checked_hold_a_pod_back(fields, reason):
    assert plan(node("a"), pod("p", **fields)) == {"p": None}
    assert reason in reasons(node("a"), pod("p", **fields))


def test_an_unknown_priority_class_is_bad_input():
    outcome = run_on(build_parser(), ["plan"], [node("a"), pod("p", priorityClassName="gold")])
    assert outcome.status == 2
    assert 'no PriorityClass "gold"' in outcome.stderr


@pytest.fixture
def config(tmp_path):
    def config(*profiles, **fields):
        header = {"apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration"}
        (tmp_path / "config").write_text(json.dumps(header | {"profiles": profiles} | fields))
        return ["--config", tmp_path / "config"]

    return config


def test_each_profile_scores_and_confines_in_its_own_way(config):
    pack = {"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}
    west = {
        "name": "NodeAffinity",
        "args": {"addedAffinity": node_affinity(expression("zone", "In", "west"))["nodeAffinity"]},
    }
    options = config(
        {"schedulerName": "spread"},
        {"schedulerName": "pack", "pluginConfig": [pack]},
        {"schedulerName": "west", "pluginConfig": [west]},
        {"schedulerName": "flat", "plugins": {"score": {"disabled": [{"name": "*"}]}}},
    )
    for name, expected in {"spread": "ab", "pack": "aa", "west": "cc", "flat": "aa"}.items():
        result = plan(*ZONES, *(pod(each, schedulerName=name) for each in "pq"), options=options)
        assert "".join(result.values()) == expected


@pytest.mark.parametrize(
    ("profiles", "fields", "message"),
    [
        ([{}, {}], {}, 'two profiles are named "kubewright"'),
        ([{"plugins": {"filter": {}}}], {}, "unknown field `filter`"),
        ([{"plugins": {"multiPoint": {"disabled": [{"name": "NodeResourcesFit"}]}}}], {}, "cannot be disabled"),
        ([{"plugins": {"score": {"enabled": [{"name": "ImageLocality"}]}}}], {}, "not a score plugin"),
        ([], {"extenders": []}, "unknown field `extenders`"),
        ([], {"leaderElection": {}}, "--leader-elect"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(config, profiles, fields, message):
    outcome = run_on(build_parser(), ["plan", *config(*profiles, **fields)], [node("a")])
    assert outcome.status == 2
    assert message in outcome.stderr
