"""The components beside kube-controller-manager and kube-scheduler on one API server, and admission's added latency.

Needs what tests/cluster needs: the servers on PATH, and the built archives in ARTIFACTS_DIR.
"""

import argparse
import contextlib
import json
import statistics
import tempfile
from dataclasses import astuple, dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path
from time import perf_counter

import psutil

from tests.benchmarks.timing import print_table
from tests.support.cluster import ControlPlane
from tests.support.cluster_api import eventually
from tests.support.cluster_webhook import registered, serving_flags
from tests.support.cluster_workloads import managed, status_of
from tests.support.manifests import REQUIRED, manifest, node, pod, pod_term, preset

NAMESPACES = (f"bench-{number}" for number in count())
APART = {"podAntiAffinity": {REQUIRED: [pod_term({"app": "web"})]}}


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    server_cpu: float
    """What the work cost etcd and kube-apiserver, which share the machine."""
    megabytes: float


def fresh_namespace(plane):
    plane.api.create(manifest("Namespace", name := next(NAMESPACES)))
    return plane.api.within(name)


def arrivals(api, **selectors):
    """A watch on the pods that appear from now on. Its lines are counted and not decoded, to cost little."""

    def lines(version):
        while True:
            query = {"watch": "true", "resourceVersion": version} | selectors
            with contextlib.closing(api.send("GET", api.path("pods"), fields=query, preload_content=False)) as response:
                for line in response:
                    if line.startswith(b'{"type":"ADDED"'):
                        yield line
            # The server closes watches in the middle of a burst.
            version = json.loads(line)["object"]["metadata"]["resourceVersion"]

    return contextlib.closing(
        lines(api.call("GET", api.path("pods"), fields={"limit": 1})["metadata"]["resourceVersion"])
    )


def await_count(lines, number):
    next(islice(lines, number - 1, None))


def time_until(plane, process, lines, number, begin):
    """From `begin()` until `number` lines have come."""
    own, *servers = (psutil.Process(each.child.pid) for each in (process, *plane.processes[:2]))

    def clocks():
        return perf_counter(), sum(own.cpu_times()[:2]), sum(sum(each.cpu_times()[:2]) for each in servers)

    before = clocks()
    begin()
    await_count(lines, number)
    return Cost(*(end - start for start, end in zip(before, clocks(), strict=True)), own.memory_info().rss / 2**20)


def daemon_pods(plane, ours, nodes):
    """From the creation of a DaemonSet, under a controller that is already running, to its last pod."""
    api = fresh_namespace(plane)
    if ours:
        process = plane.run("controller", "--leader-elect=false", "--controllers=daemonset")
    else:
        process = plane.run_stock("kube-controller-manager", "--controllers=daemonset-controller")
    api.create(managed("DaemonSet", "warm-up", pod_spec={"nodeSelector": {"kubernetes.io/hostname": "n0"}}))
    eventually(lambda: status_of(api, "daemonsets", "warm-up", "currentNumberScheduled"), [1])
    with arrivals(api) as lines:
        cost = time_until(plane, process, lines, nodes, lambda: api.create(managed("DaemonSet", "agent")))
    process.kill()
    api.delete("daemonsets")
    api.delete("pods")
    return cost


def bindings(plane, ours, pods):
    """From a scheduler's first binding of the waiting pods to its last, which leaves its start-up out."""
    api = fresh_namespace(plane)
    name = "kubewright" if ours else "default-scheduler"
    api.create_all(each | {"spec": each["spec"] | {"schedulerName": name}} for each in pods)
    with arrivals(api, fieldSelector="spec.nodeName!=") as lines:
        process = plane.run("scheduler", "--leader-elect=false") if ours else plane.run_stock("kube-scheduler")
        await_count(lines, 1)
        cost = time_until(plane, process, lines, len(pods) - 1, lambda: None)
    process.kill()
    api.delete("pods")
    return cost


def admission_latency(plane):
    """Milliseconds to create a pod as a dry run, without the webhook and with it: the median and the 99th centile."""
    api = fresh_namespace(plane)
    api.create(manifest("ServiceAccount", "default"))
    api.create(preset("web", {"app": "web"}, env=[{"name": "PORT", "value": "80"}]))

    def measure():
        times = []
        for _ in range(500):
            started = perf_counter()
            api.create(pod("p", {"app": "web"}, requests={"cpu": "100m"}), "?dryRun=All")
            times.append(1000 * (perf_counter() - started))
        return statistics.median(times), statistics.quantiles(times, n=100)[-1]

    without = measure()
    webhook = plane.run("admission", *serving_flags(plane)).ready()
    with registered(plane, webhook):
        with_webhook = measure()
    own = (
        2000 * webhook.metric("kubewright_admission_seconds_sum") / webhook.metric("kubewright_admission_seconds_count")
    )
    rows = [
        [label, *(f"{value:.1f}" for value in times)] for label, times in (("without", without), ("with", with_webhook))
    ]
    print_table(["Creating a pod", "Median, ms", "99th centile, ms"], rows)
    print(f"\nTwo calls add {with_webhook[0] - without[0]:.1f} ms, of which {own:.1f} ms is in our handlers.")


def compare(label, measure, runs):
    """The two take turns, so a change in the machine's load falls on both alike."""
    rounds = [(measure(False), measure(True)) for _ in range(runs)]
    stock, ours = (
        Cost(*map(statistics.median, zip(*map(astuple, side), strict=True))) for side in zip(*rounds, strict=True)
    )
    cells = [
        f"{cost.wall:.2f} s, {cost.cpu:.2f} + {cost.server_cpu:.2f} s CPU, {cost.megabytes:.0f} MB"
        for cost in (stock, ours)
    ]
    return [label, *cells, f"{ours.wall / stock.wall:.2f}"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--harder", action="store_true", help="also time pods that all differ, and anti-affinity")
    parser.add_argument("--nodes", type=int, default=500, help="twice as many pods are bound")
    parser.add_argument("--only", default="", metavar="TEXT", help="the cases whose name holds this")
    arguments = parser.parse_args()
    nodes, total = arguments.nodes, 2 * arguments.nodes
    loads = {f"{total:,} bindings": [pod(f"p{n}", requests={"cpu": "100m", "memory": "64Mi"}) for n in range(total)]}
    if arguments.harder:
        loads[f"{total:,} bindings, no two alike"] = [
            pod(f"p{n}", requests={"cpu": f"{n % 1000 + 1}m", "memory": f"{n // 1000 + 1}Mi"}) for n in range(total)
        ]
        loads[f"{nodes:,} bindings with anti-affinity"] = [
            pod(f"p{n}", {"app": "web"}, affinity=APART) for n in range(nodes)
        ]
    with tempfile.TemporaryDirectory() as directory, ControlPlane(Path(directory)) as plane:
        plane.start()
        for component in ("controller", "scheduler", "admission"):
            plane.install(component)
        plane.api.create_all(node(f"n{number}") for number in range(nodes))
        cases = {f"{nodes:,} daemon pods": partial(daemon_pods, plane, nodes=nodes)}
        cases |= {label: partial(bindings, plane, pods=pods) for label, pods in loads.items()}
        rows = [compare(label, case, arguments.runs) for label, case in cases.items() if arguments.only in label]
        print_table([f"On {nodes:,} nodes", "Kubernetes", "kubewright", "Our share of the time"], rows)
        print("\nCPU time is the program's own, plus that of etcd and kube-apiserver.\n")
        if arguments.only in "admission":
            admission_latency(plane)


if __name__ == "__main__":
    main()
