"""One control plane for the whole run. Each test has a namespace of its own, and leaves no node behind."""

import contextlib
from itertools import count

import pytest

from tests.support.cluster import HOME, ControlPlane
from tests.support.cluster_relay import Relay
from tests.support.manifests import manifest

NAMESPACES = (f"test-{number}" for number in count())


@pytest.fixture(scope="session")
def plane(tmp_path_factory):
    with ControlPlane(tmp_path_factory.mktemp("plane")) as plane:
        plane.start()
        for component in ("controller", "scheduler", "admission"):
            plane.install(component)
        yield plane


@pytest.fixture
def api(plane):
    # A controller may have made one more pod while the last test's workloads were being deleted.
    for earlier_namespace in {pod["metadata"]["namespace"] for pod in plane.api.list("pods")}:
        plane.api.within(earlier_namespace).delete("pods")
    namespace = next(NAMESPACES)
    plane.api.create(manifest("Namespace", namespace))
    api = plane.api.within(namespace)
    earlier = {process: len(process.output()) for process in plane.processes[2:]}
    yield api
    for plural in ("daemonsets", "replicasets", "replicationcontrollers", "pods", "nodes"):
        api.delete(plural)
    for process in plane.processes[2:]:
        # pytest shows this when the test fails.
        print(news := process.output()[earlier.get(process, 0) :], end="")
        assert "Traceback" not in news
        assert f"system:serviceaccount:{HOME}:kubewright-" not in news, "the shipped RBAC refused a request"


@pytest.fixture
def relay(plane):
    with contextlib.closing(Relay(plane)) as relay:
        yield relay


@pytest.fixture
def run(plane, api):
    """Starts a component that lasts for this test alone."""
    with contextlib.ExitStack() as stack:

        def run(component, *flags, **options):
            process = plane.run(component, *flags, **options)
            stack.callback(process.kill)
            return process

        yield run
