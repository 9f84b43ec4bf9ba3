"""A small client for driving a real API server from tests, sharing no code with the components."""

import json
import ssl
import time
from concurrent.futures import ThreadPoolExecutor

import urllib3

PATIENCE = 90
_GROUPS = {
    "apis/apps/v1": "daemonsets replicasets controllerrevisions deployments",
    "apis/coordination.k8s.io/v1": "leases",
    "apis/scheduling.k8s.io/v1": "priorityclasses",
    "apis/settings.kubewright.dev/v1alpha1": "podpresets",
    "apis/policy/v1": "poddisruptionbudgets",
    "apis/rbac.authorization.k8s.io/v1": "roles rolebindings clusterroles clusterrolebindings",
    "apis/admissionregistration.k8s.io/v1": "mutatingwebhookconfigurations validatingwebhookconfigurations",
    "apis/apiextensions.k8s.io/v1": "customresourcedefinitions",
}
_ROOTS = {plural: root for root, plurals in _GROUPS.items() for plural in plurals.split()}
_GLOBAL = ("nodes", "namespaces", "priorityclasses", "cluster", "mutating", "validating", "custom")


class Refused(Exception):
    def __init__(self, status):
        super().__init__(status["message"])
        self.status = status


def eventually(probe, expected=True):
    """Wait until `probe()` equals `expected`, or, by default, is true. Returns what it gave."""
    deadline = time.monotonic() + PATIENCE
    pause = 0.02
    while not ((value := probe()) == expected or (expected is True and value)):
        assert time.monotonic() < deadline, f"expected {expected!r}, and still got {value!r}"
        time.sleep(pause := min(pause * 1.5, 0.3))
    return value


def name_of(item):
    return item["metadata"]["name"]


class Api:
    """Works in one namespace. With None, lists cover all of them."""

    def __init__(self, url, authority, token, namespace=None):
        self.url, self.authority, self.token, self.namespace = url, authority, token, namespace
        context = ssl.create_default_context(cafile=authority)
        self.pool = urllib3.PoolManager(ssl_context=context, maxsize=8, timeout=PATIENCE, retries=False)

    def within(self, namespace):
        return Api(self.url, self.authority, self.token, namespace)

    def send(self, method, path, body=None, media="application/json", **options):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": media}
        data = None if body is None else json.dumps(body)
        return self.pool.request(method, f"{self.url}/{path}", body=data, headers=headers, **options)

    def call(self, *arguments, **options):
        response = self.send(*arguments, **options)
        if response.status >= 400:
            raise Refused(response.json())
        return response.json()

    def path(self, plural, name=None, namespace=None):
        namespace = None if plural.startswith(_GLOBAL) else namespace or self.namespace
        parts = (_ROOTS.get(plural, "api/v1"), namespace and f"namespaces/{namespace}", plural, name)
        return "/".join(filter(None, parts))

    def create(self, manifest, query=""):
        plural = manifest["kind"].lower() + ("es" if manifest["kind"].endswith("s") else "s")
        return self.call("POST", self.path(plural, None, manifest["metadata"].get("namespace")) + query, manifest)

    def create_all(self, manifests):
        with ThreadPoolExecutor(8) as threads:
            return list(threads.map(self.create, manifests))

    def get(self, plural, name):
        return self.call("GET", self.path(plural, name))

    def list(self, plural, **query):
        return self.call("GET", self.path(plural), fields=query)["items"]

    def patch(self, plural, name, changes, style="merge"):
        """`name` may end in a subresource, as in `web/status`."""
        return self.call("PATCH", self.path(plural, name), changes, f"application/{style}-patch+json")

    def delete(self, plural, name=None):
        """Delete at once, as if the kubelet had confirmed. With no name, delete them all."""
        return self.call("DELETE", self.path(plural, name), {"gracePeriodSeconds": 0})

    def set_ready(self, name):
        """Report what a kubelet would once the pod runs."""
        condition = {"type": "Ready", "status": "True", "lastTransitionTime": time.strftime("%FT%TZ", time.gmtime())}
        self.patch(
            "pods", f"{name}/status", {"status": {"phase": "Running", "conditions": [condition]}}, "strategic-merge"
        )
