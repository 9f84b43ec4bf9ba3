"""Workloads that opt in to our controller, and what can be seen of their pods."""

from tests.support.cluster_api import eventually, name_of
from tests.support.manifests import REQUIRED, container, workload

OPT_IN = {"kubewright.dev/managed": "true"}
HASH = "controller-revision-hash"


def managed(kind, name, **fields):
    return workload(kind, name, meta={"labels": OPT_IN}, **fields)


def target_of(pod):
    """The node that a daemon pod is meant for."""
    if "nodeName" in pod["spec"]:
        return pod["spec"]["nodeName"]
    [term] = pod["spec"]["affinity"]["nodeAffinity"][REQUIRED]["nodeSelectorTerms"]
    return term["matchFields"][0]["values"][0]


def pods_of(api, app):
    return api.list("pods", labelSelector=f"app={app}")


def targets(api, app):
    return sorted(map(target_of, pods_of(api, app)))


def versions(api, app):
    """The tag of each pod's image."""
    return sorted(pod["spec"]["containers"][0]["image"].rpartition(":")[2] for pod in pods_of(api, app))


def status_of(api, plural, name, *fields):
    """These fields of the status, once it describes the latest spec."""
    item = api.get(plural, name)
    if item["status"].get("observedGeneration") != item["metadata"]["generation"]:
        return None
    return [item["status"].get(field, 0) for field in fields]


def set_version(api, name, tag):
    """Change a DaemonSet's image, and wait until the controller has seen that."""
    # Go escapes `&` in JSON and Python does not, which matters to a revision's immutable data.
    changed = container(image=f"example.com/app:{tag}", args=["true && true"])
    api.patch("daemonsets", name, {"spec": {"template": {"spec": {"containers": [changed]}}}})
    eventually(lambda: status_of(api, "daemonsets", name), [])


def start_pods(api, app):
    """Play the kubelet for each pod that has not started."""
    for pod in pods_of(api, app):
        if pod["status"]["phase"] == "Pending":
            api.set_ready(name_of(pod))
