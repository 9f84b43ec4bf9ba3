"""Random nodes and pods that exercise every rule of placement."""

from dataclasses import dataclass

from tests.support.manifests import HOSTNAME, REQUIRED, container, expression, node, pod, pod_term, taint

EFFECTS = ("NoSchedule", "NoExecute", "PreferNoSchedule")
TAINTS = (
    *(taint("team", effect, value) for effect in EFFECTS for value in ("red", "blue")),
    taint("node.kubernetes.io/not-ready", "NoExecute"),
    taint("node.kubernetes.io/not-ready"),
    taint("node.kubernetes.io/disk-pressure"),
    taint("node.kubernetes.io/network-unavailable"),
)
TOLERATIONS = (
    {"operator": "Exists"},
    {"key": "team", "operator": "Exists"},
    {"key": "team", "value": "red"},
    {"key": "team", "operator": "Exists", "effect": "NoSchedule"},
    {"key": "node.kubernetes.io/not-ready", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 60},
)
EXPRESSIONS = (
    expression("disk", "In", "ssd", "nvme"),
    expression("disk", "NotIn", "ssd"),
    expression("disk", "Exists"),
    expression("rank", "DoesNotExist"),
    expression("rank", "Gt", "2"),
    expression("rank", "Lt", "10"),
)
PORTS = ({}, {"protocol": "UDP"}, {"hostIP": "10.0.0.1"}, {"hostIP": "10.0.0.2"})
DISKS = (
    {"gcePersistentDisk": {"pdName": "d"}},
    {"gcePersistentDisk": {"pdName": "d", "readOnly": True}},
    {"awsElasticBlockStore": {"volumeID": "d"}},
    {"rbd": {"monitors": ["m1", "m2"], "image": "d"}},
    {"rbd": {"monitors": ["m2"], "image": "d", "readOnly": True}},
)
APPS = ("web", "db", "cache")


def some(random, options, chance):
    return [random.choice(options)] if random.random() < chance else []


def random_node(random, name, labels=None, chance=0.6):
    choices = {"disk": ("ssd", "hdd"), "rank": ("1", "3", "12", "high")}
    labels = {key: value for key, values in choices.items() for value in some(random, values, 0.8)} | (labels or {})
    taints, cordoned = some(random, TAINTS, chance), random.random() < chance / 5
    return node(name, labels, taints=taints, unschedulable=cordoned, pods=random.choice("2999"))


def node_constraints(random, names, chance):
    spec = {"tolerations": some(random, TOLERATIONS, 0.6), "affinity": {}}
    spec["nodeSelector"] = {"disk": random.choice(("ssd", "hdd"))} if random.random() < chance / 2 else {}
    if random.random() < chance:
        terms = [
            {"matchExpressions": random.sample(EXPRESSIONS, random.randint(1, 2))} for _ in range(random.randint(1, 2))
        ]
        for operator in some(random, ("In", "NotIn"), 0.4):
            terms[0]["matchFields"] = [expression("metadata.name", operator, random.choice(names))]
        spec["affinity"]["nodeAffinity"] = {REQUIRED: {"nodeSelectorTerms": terms}}
    return spec


def daemon_constraints(random, names):
    return node_constraints(random, names, 0.5) | {"hostNetwork": random.random() < 0.3}


@dataclass(frozen=True)
class World:
    """Nodes and pods that no other world's can affect."""

    nodes: list
    residents: list
    probes: list
    """Copies of one pod, each confined to one node, so those that get bound show which nodes are eligible."""


def scheduling_world(random, world, other_namespace):
    names = [f"{world}-n{number}" for number in range(4)]
    zones = [{"zone": f"{world}-{random.choice('ab')}"} if random.random() < 0.9 else {} for _ in names]
    nodes = [random_node(random, name, zone, 0.2) for name, zone in zip(names, zones, strict=True)]
    own_app = random.choice(APPS)

    def term(apps):
        scopes = (
            {"namespaces": [other_namespace]},
            {"namespaceSelector": {}},
            {"namespaceSelector": {"matchLabels": {"team": "other"}}},
        )
        [scope] = some(random, scopes, 0.4) or [{}]
        return pod_term({"app": f"{world}-{random.choice(apps)}"}, random.choice((HOSTNAME, "zone")), **scope)

    residents = []
    for number in range(5):
        affinity = {"podAntiAffinity": {REQUIRED: [term(APPS)]}} if random.random() < 0.25 else {}
        meta = {"namespace": other_namespace} if random.random() < 0.25 else {}
        spec = demands(random) | {"nodeName": random.choice(names), "affinity": affinity}
        residents.append(pod(f"{world}-r{number}", {"app": f"{world}-{random.choice(APPS)}"}, meta=meta, **spec))

    spec = demands(random) | node_constraints(random, names, 0.25)
    for side in ("podAffinity", "podAntiAffinity"):
        if random.random() < 0.3:
            # The copies must not select each other, or the order of placing them would matter.
            others = [app for app in APPS if app != own_app]
            spec["affinity"][side] = {REQUIRED: [term(others) for _ in range(random.choice((1, 1, 2)))]}
    labels = {"app": f"{world}-{own_app}", "probe": ""}
    probes = [pod(name, labels, **spec | {"nodeSelector": spec["nodeSelector"] | {HOSTNAME: name}}) for name in names]
    return World(nodes, residents, probes)


def demands(random):
    def sized(name, **fields):
        amounts = {"cpu": random.choice(("100m", "0.5", "1", "2")), "memory": random.choice(("64Mi", "1G", "4Gi"))}
        return container(name, resources={random.choice(("requests", "limits")): amounts}, **fields)

    ports = [{"containerPort": 80, "hostPort": 80} | port for port in some(random, PORTS, 0.4)]
    return {
        "containers": [sized("main", ports=ports)],
        "initContainers": [sized("init", **kind) for kind in some(random, ({}, {"restartPolicy": "Always"}), 0.3)],
        "volumes": [{"name": "data"} | disk for disk in some(random, DISKS, 0.6)],
    }
