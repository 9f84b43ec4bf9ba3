"""What all three components have: a Deployment that starts them, health, metrics, and a clean end."""

import signal

import pytest

from tests.support.cluster import HOME, shipped
from tests.support.cluster_api import PATIENCE
from tests.support.cluster_webhook import serving_flags
from tests.support.manifests import pod


@pytest.mark.parametrize("component", ["controller", "scheduler", "admission"])
def test_the_shipped_deployment_describes_a_program_that_runs(plane, run, component):
    [deployment] = [each for each in shipped(component) if each["kind"] == "Deployment"]
    spec = deployment["spec"]["template"]["spec"]
    # The namespace enforces the restricted Pod Security Standard.
    plane.api.within(HOME).create(pod("probe", **spec), "?dryRun=All")

    [container] = spec["containers"]
    command, *flags = (flag.replace("$(POD_IP)", "127.0.0.1") for flag in container["args"])
    local = serving_flags(plane) if component == "admission" else ()
    process = run(component, *flags, *local)
    assert command == "run"
    for probe in ("livenessProbe", "readinessProbe"):
        process.wait_for(lambda probe=probe: process.probe(container[probe]["httpGet"]["path"]).status == 200)
    assert process.metric("kubewright_watch_lists_total") >= 3
    assert b"kubewright_queue_depth{" in process.probe("/metrics").data
    process.child.send_signal(signal.SIGINT)
    assert process.child.wait(PATIENCE) == 0
    assert "Unclosed" not in process.output()

    usage = run(component, "--help")
    usage.child.wait(PATIENCE)
    for port in container["ports"]:
        assert str(port["containerPort"]) in usage.output()


def test_a_missing_kubeconfig_ends_with_status_2(run, tmp_path):
    process = run("scheduler", f"--kubeconfig={tmp_path / 'absent'}")
    assert process.child.wait(PATIENCE) == 2
    assert "No such file" in process.output()


def test_a_port_in_use_ends_with_status_2(run, relay):
    process = run("controller", f"--health-port={relay.port}")
    assert process.child.wait(PATIENCE) == 2
    assert f"cannot serve health on 127.0.0.1:{relay.port}" in process.output()
