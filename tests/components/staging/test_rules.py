import msgspec
import pytest

from kubekit.api.meta import LabelSelector
from kubekit.api.node import Node, Taint, Toleration
from kubekit.api.pod import Pod
from kubekit.api.quantity import amount
from kubekit.rules.resources import best_effort, pod_requests
from kubekit.rules.selectors import as_query, selects, wants_node
from kubekit.rules.taints import tolerates
from tests.support.manifests import REQUIRED, container, expression, node, node_affinity, pod


@pytest.mark.parametrize(
    ("resource", "quantity", "expected"),
    [
        ("cpu", "250m", 250),
        ("cpu", 0.1, 100),
        ("cpu", 2, 2000),
        ("cpu", "1n", 1),
        ("cpu", ".5", 500),
        ("memory", "1.5Gi", 1610612736),
        ("memory", "129e6", 129_000_000),
        ("memory", "1E", 10**18),
        ("memory", "1E3", 1000),
        ("memory", "100m", 1),
        ("memory", "9Ei", 2**63 - 1),
        ("memory", "1e" + "9" * 30, 2**63 - 1),
        ("memory", "1e-" + "9" * 30, 1),
        pytest.param("memory", "9" * 100_000, 2**63 - 1, id="very long"),
    ],
)
def test_quantities_are_exact_and_round_up(resource, quantity, expected):
    assert amount(resource, quantity) == expected


@pytest.mark.parametrize("quantity", ["", "1K", "1 Gi", "1gi", "Mi", "1e", "-1", "1,5", float("inf")])
def test_what_is_not_an_amount_is_refused(quantity):
    with pytest.raises(ValueError, match=r"not a quantity|negative"):
        amount("memory", quantity)


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        (expression("tier", "In", "web", "db"), True),
        (expression("absent", "In", ""), False),
        (expression("absent", "NotIn", "web"), True),
        (expression("tier", "NotIn", "web"), False),
        (expression("tier", "Exists"), True),
        (expression("tier", "DoesNotExist"), False),
        (expression("cores", "Gt", "9"), True),
        (expression("cores", "Lt", "16"), False),
        (expression("tier", "Gt", "1"), False),
    ],
)
def test_node_affinity_operators(requirement, expected):
    spec = msgspec.convert(pod("p", affinity=node_affinity(requirement)), Pod).spec
    assert wants_node(spec, msgspec.convert(node("n", {"tier": "web", "cores": "16"}), Node)) is expected


def test_an_empty_node_term_selects_nothing_and_an_empty_label_selector_everything():
    spec = msgspec.convert(pod("p", affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{}]}}}), Pod).spec
    assert not wants_node(spec, msgspec.convert(node("n"), Node))
    assert selects(LabelSelector(), {})
    assert not selects(None, {})


def test_a_selector_becomes_a_query():
    expressions = [expression("b", "NotIn", "1", "2"), expression("c", "DoesNotExist")]
    selector = msgspec.convert({"matchLabels": {"a": "x"}, "matchExpressions": expressions}, LabelSelector)
    assert as_query(selector) == "a=x,b notin (1,2),!c"


@pytest.mark.parametrize(
    ("toleration", "expected"),
    [
        (Toleration(operator="Exists"), True),
        (Toleration(key="gpu", value="yes"), True),
        (Toleration(key="gpu"), False),
        (Toleration(key="gpu", operator="Exists", effect="NoExecute"), False),
        (Toleration(key="other", operator="Exists"), False),
    ],
)
def test_tolerations(toleration, expected):
    assert tolerates([toleration], Taint("gpu", "NoSchedule", "yes")) is expected


def cpu(amount, **fields):
    return container(requests={"cpu": amount}, **fields)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"containers": [cpu(1), cpu(2)]}, 3000),
        ({"containers": [container(resources={"limits": {"cpu": 2}})]}, 2000),
        ({"containers": [cpu(1)], "initContainers": [cpu(3), cpu(2)]}, 3000),
        ({"containers": [cpu(1)], "initContainers": [cpu(1, restartPolicy="Always"), cpu(3)]}, 4000),
        ({"containers": [cpu(1)], "initContainers": [cpu(3), cpu(1, restartPolicy="Always")]}, 3000),
        ({"containers": [cpu(1)], "overhead": {"cpu": "250m"}}, 1250),
        ({"containers": [cpu(1)], "resources": {"requests": {"cpu": 2}}}, 2000),
        ({"resources": {"limits": {"cpu": 2}}}, 2000),
        ({"containers": [cpu(1)], "status": {"containerStatuses": [cpu(2)]}}, 2000),
    ],
)
def test_a_pod_takes_the_most_that_it_needs_at_once(fields, expected):
    assert pod_requests(msgspec.convert(pod("p", **fields), Pod)) == {"cpu": expected}


@pytest.mark.parametrize(
    ("requests", "expected"), [({}, True), ({"cpu": "0"}, True), ({"example.com/gpu": 1}, True), ({"memory": 1}, False)]
)
def test_only_cpu_and_memory_lift_a_pod_out_of_best_effort(requests, expected):
    assert best_effort(msgspec.convert(pod("p", requests=requests), Pod).spec) is expected
