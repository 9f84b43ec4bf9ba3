"""Short ways to write Kubernetes manifests, for the components' tests."""

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
HOSTNAME = "kubernetes.io/hostname"


def manifest(kind, name, api_version="v1", *, meta=None, **fields):
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name} | (meta or {})} | fields


def node(name, labels=None, *, taints=(), unschedulable=False, **room):
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"} | room
    return manifest(
        "Node",
        name,
        meta={"labels": {HOSTNAME: name} | (labels or {})},
        spec={"taints": list(taints), "unschedulable": unschedulable},
        status={"capacity": room, "allocatable": room},
    )


def taint(key, effect="NoSchedule", value=""):
    return {"key": key, "effect": effect, "value": value}


def container(name="main", *, requests=None, **fields):
    return {"name": name, "image": "example.com/app:1", "resources": {"requests": requests or {}}} | fields


def pod(name, labels=None, *, requests=None, meta=None, status=None, **spec):
    meta = {"labels": labels or {}} | (meta or {})
    spec = {"containers": [container(requests=requests)]} | spec
    return manifest("Pod", name, meta=meta, spec=spec, status=status or {})


def ready(since="2020-01-01T00:00:00Z"):
    return {"phase": "Running", "conditions": [{"type": "Ready", "status": "True", "lastTransitionTime": since}]}


def workload(kind, name, *, meta=None, pod_spec=None, **spec):
    """A DaemonSet, ReplicaSet or ReplicationController whose pods are labelled app=NAME."""
    labels = {"app": name}
    template = {"metadata": {"labels": labels}, "spec": {"containers": [container()]} | (pod_spec or {})}
    legacy = kind == "ReplicationController"
    spec = {"selector": labels if legacy else {"matchLabels": labels}, "template": template} | spec
    return manifest(kind, name, "v1" if legacy else "apps/v1", meta=meta, spec=spec)


def owned_by(owner):
    """Metadata that makes `owner` the controller."""
    named = {field: owner["metadata"][field] for field in ("name", "uid") if field in owner["metadata"]}
    return {"ownerReferences": [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True} | named]}


def priority_class(name, value, **fields):
    return manifest("PriorityClass", name, "scheduling.k8s.io/v1", value=value, **fields)


def preset(name, selects=None, *, meta=None, **spec):
    spec = {"selector": {"matchLabels": selects or {}}} | spec
    return manifest("PodPreset", name, "settings.kubewright.dev/v1alpha1", meta=meta, spec=spec)


def token_secret(name, account):
    meta = {"annotations": {"kubernetes.io/service-account.name": account}}
    return manifest("Secret", name, meta=meta, type="kubernetes.io/service-account-token")


def expression(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


def node_affinity(*expressions):
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": list(expressions)}]}}}


def pod_term(labels, topology=HOSTNAME, **fields):
    return {"labelSelector": {"matchLabels": labels}, "topologyKey": topology} | fields
