"""The components' offline commands as whole processes, at a size and at ten times that, in several shapes."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.timing import Contender, print_table, time_once
from tests.support.manifests import (
    PREFERRED,
    REQUIRED,
    container,
    manifest,
    node,
    owned_by,
    pod,
    pod_term,
    preset,
    ready,
    workload,
)

COMPONENTS = Path(__file__).parents[2] / "components"
REPLICAS = 10


def nodes(count):
    return [node(f"n{number}", {"zone": f"z{number % 3}"}, cpu="16", memory="64Gi") for number in range(count)]


def running(owner, number, node_name):
    name = owner["metadata"]["name"]
    return pod(f"{name}-{number}", {"app": name}, meta=owned_by(owner), nodeName=node_name, status=ready())


def daemon_sets(size):
    owners = [workload("DaemonSet", name) for name in ("logs", "metrics")]
    return [*nodes(size), *owners, *(running(owner, n, f"n{n}") for owner in owners for n in range(size))]


def replica_sets(size):
    owners = [workload("ReplicaSet", f"web-{n}", replicas=REPLICAS - 1) for n in range(2 * size // REPLICAS)]
    return [*owners, *(running(owner, n, f"n{n}") for owner in owners for n in range(REPLICAS))]


def pending(size, cpu=lambda number: 100, affinity=lambda app: {}, replicas=REPLICAS):
    def one(number):
        app = {"app": f"web-{number // replicas}"}
        return pod(f"p{number}", app, requests={"cpu": f"{cpu(number)}m"}, affinity=affinity(app))

    return [*nodes(size), *map(one, range(2 * size))]


def apart(app):
    return {"podAntiAffinity": {REQUIRED: [pod_term(app)]}}


def spread(app):
    return {"podAntiAffinity": {PREFERRED: [{"weight": 50, "podAffinityTerm": pod_term(app, "zone")}]}}


def review(presets, variables):
    env = [{"name": f"OWN_{number}", "value": "1"} for number in range(variables)]
    request = {"uid": "u", "object": pod("p", containers=[container(env=env)])}
    offers = [preset(f"p{number}", env=[{"name": f"ADDED_{number}", "value": "1"}]) for number in range(presets)]
    return [manifest("AdmissionReview", "r", "admission.k8s.io/v1", request=request), *offers]


CASES = {
    "controller plan": {"two DaemonSets": daemon_sets, "ReplicaSets of ten": replica_sets},
    "scheduler plan": {
        "like pods": pending,
        "ten of each size": lambda size: pending(size, lambda number: 100 + number // REPLICAS),
        "no two alike": lambda size: pending(size, lambda number: 100 + number),
        "none fits": lambda size: pending(size, lambda number: 99_000),
        "tens on separate nodes": lambda size: pending(size, affinity=apart),
        "tens that prefer separate zones": lambda size: pending(size, affinity=spread),
        "all on separate nodes": lambda size: pending(size, affinity=apart, replicas=2 * size),
    },
    "admission review": {"a preset and a variable for every ten nodes": lambda size: review(size // 10, size // 10)},
}


def measure(command, objects, directory):
    (directory / "input.json").write_text(json.dumps({"kind": "List", "items": objects}))
    paths = {"PYTHONPATH": os.pathsep.join(map(str, (COMPONENTS, COMPONENTS / "staging/src")))}
    return time_once(Contender([sys.executable, "-m", *command.split(), "input.json"], directory, env=paths)).cpu


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=500, help="the smaller size; there are twice as many pods")
    parser.add_argument("--only", default="", metavar="TEXT", help="the cases whose name holds this")
    arguments = parser.parse_args()
    sizes, rows = (arguments.nodes, 10 * arguments.nodes), []
    with tempfile.TemporaryDirectory() as directory:
        for command, shapes in CASES.items():
            for shape, make in shapes.items():
                if arguments.only in (name := f"`{command}`, {shape}"):
                    small, large = (measure(command, make(size), Path(directory)) for size in sizes)
                    rows.append([name, f"{small:.2f}", f"{large:.2f}", f"{large / small:.1f}"])
    print_table(["CPU seconds", *(f"{size:,} nodes, {2 * size:,} pods" for size in sizes), "Growth"], rows)


if __name__ == "__main__":
    main()
