"""Times every `kubewright imports` command beside `gofmt -l`.

    python -m tests.benchmarks.imports [REPOSITORY [OLD_DIR NEW_DIR]] [--scale N] [--runs N]

A repository that is given is copied first. Without directories, a package with hundreds of importers is moved.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from kubewright.buildfiles.model.inputs import Inputs
from kubewright.imports.discovery import discover
from kubewright.imports.graph import Graph
from kubewright.index.tree import Index
from kubewright.repo.workspace import Workspace
from tests.benchmarks.timing import Contender, compare, print_table
from tests.support.go_trees import API, MAIN, go, staged_modules

PROGRAM = [sys.executable, "-m", "kubewright"]
PROBE = """
import sys, time
from kubewright.index.tree import Index
from kubewright.repo.workspace import Workspace
index = Index(Workspace(sys.argv[1]))
list(index.walk())
started = time.process_time()
from kubewright.imports.check import check
check(index)
print(time.process_time() - started)
index.save()
"""
FUNCTION = """// Sync{number} brings the pods that a selector matches up to the wanted count.
func Sync{number}(pods []string, wanted int) (int, error) {{
	for index, pod := range pods {{
		if err := {qualifier}.Check(pod, index); err != nil && index < wanted {{
			return 0, fmt.Errorf("pod %q is not ready: %w", pod, err)
		}}
	}}
	return wanted - len(pods), nil
}}"""


def generate(root, scale):
    """At scale 1, Kubernetes's size: 9,000 Go files of 8 KB in 2,250 packages, with BUILD files and fences."""
    chance, files, packages = random.Random(0), staged_modules(), []
    for number in range(2250 * scale):
        home, module = (API, "example.io/api") if number < 700 * scale else ("pkg", f"{MAIN}/pkg")
        place = f"group{number // 30}/p{number}"
        for file in range(4):
            imports = {packages[int(len(packages) * chance.random() ** 3)] for _ in range(8 if packages else 0)}
            names = [path.rpartition("/")[2] for path in sorted(imports)] or ["fmt"]
            body = (FUNCTION.format(number=f"{file}x{each}", qualifier=names[each % len(names)]) for each in range(24))
            files[f"{home}/{place}/file{file}.go"] = go(f"p{number}", "fmt", *imports, body="\n\n".join(body))
        packages.append(f"{module}/{place}")
    files["pkg/.import-restrictions"] = "rules: [{selectorRegexp: mono/cmd, transitive: true}]\n"
    for name, content in (files | {"WORKSPACE": ""}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content)
    subprocess.run([*PROGRAM, "build-files"], cwd=root, check=True)


def git(root, *arguments):
    identity = ["-c", "user.name=contributor", "-c", "user.email=contributor@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *arguments], cwd=root, check=True)


def survey(root, size):
    """A package with about `size` importing files, a wrong import for each of as many files, and a file to edit."""
    index = Index(Workspace(str(root)))
    graph = Graph(index, discover(Inputs(index)))
    packages = [directory for directory in index.walk() if directory in graph.nodes(directory)]
    steps = [step for package in packages for places in graph.imports(package).values() for step in places]
    steps = [(step, target) for step in steps if (target := graph.target(step)) and not target.startswith("vendor/")]
    counts = Counter(target for _, target in steps if not index.listing(target).subdirs)
    popular = min(counts, key=lambda target: abs(counts[target] - size))
    staged = {step.file: (step.name, target) for step, target in steps if graph.layout.library_of(target)}
    outside = [file for file in sorted(staged) if not graph.layout.library_of(file)]
    chosen = random.Random(0).sample(outside, min(size, len(outside)))
    main = graph.layout.modules[""]
    return popular, {file: (staged[file][0], f"{main}/{staged[file][1]}") for file in chosen}, steps[-1][0].file


def check_inside_verify(root, prepare):
    """The processor seconds that the check adds to a process that has walked the tree."""
    costs = []
    for _ in range(5):
        prepare()
        costs.append(float(subprocess.check_output([sys.executable, "-c", PROBE, root])))
    return statistics.median(costs)


def main(arguments, scratch):
    cache, root = scratch / "cache", scratch / "repository"
    os.environ["KUBEWRIGHT_CACHE_DIR"] = str(cache)
    if arguments.repository:
        shutil.copytree(arguments.repository, root, symlinks=True, ignore=shutil.ignore_patterns(".git"))
    else:
        generate(root, arguments.scale)
    for command in (["init", "-q"], ["add", "-f", "."], ["commit", "-qm", "Start"]):
        git(root, *command)
    popular, wrong, edited = survey(root, 300 * arguments.scale)
    old, new = arguments.directories or (popular, f"{popular}moved")

    def restore():
        git(root, "reset", "-q", "--hard")
        git(root, "clean", "-qfd")

    def warm():
        time.sleep(0.05)
        subprocess.run([*PROGRAM, "verify"], cwd=root, capture_output=True)

    def misroute():
        for file, (right, through_staging) in wrong.items():
            (root / file).write_text((root / file).read_text().replace(f'"{right}"', f'"{through_staging}"'))

    def cool():
        shutil.rmtree(cache, ignore_errors=True)

    def add_import():
        (root / edited).write_text((root / edited).read_text().replace("\nimport", '\nimport _ "unsafe"\nimport', 1))

    def contender(*words, steps, statuses=(0,)):
        command = [*PROGRAM, "imports", *words]
        return Contender(command, root, lambda: [step() for step in (restore, *steps)], statuses=statuses)

    cases = {
        "`gofmt -l`": Contender(["gofmt", "-l", "."], root, restore, statuses=(0, 2)),
        "`check`, cold": contender("check", steps=[cool]),
        "`check`, warm": contender("check", steps=[warm]),
        "`why`, warm": contender("why", edited, old, steps=[], statuses=(0, 1)),
        f"`fix`, {len(wrong)} files, cold": contender("fix", steps=[misroute, cool]),
        f"`fix`, {len(wrong)} files, warm": contender("fix", steps=[warm, misroute]),
        f"`move {old}`, cold": contender("move", old, new, steps=[cool]),
        f"`move {old}`, warm": contender("move", old, new, steps=[warm]),
        f"`move {old} --dry-run`, warm": contender("move", old, new, "--dry-run", steps=[warm]),
    }
    costs = compare(*cases.values(), runs=arguments.runs)
    rows = [
        [
            name,
            f"{cost.wall:.2f}",
            f"{cost.cpu:.2f}",
            f"{costs[0].wall / cost.wall:.1f}",
            f"{costs[0].cpu / cost.cpu:.1f}",
        ]
        for name, cost in zip(cases, costs, strict=True)
    ]
    restore()
    warm()
    for name, prepare in (("nothing changed", lambda: None), ("one import added", add_import)):
        rows.append([f"The check inside `verify`, {name}", "", f"{check_inside_verify(root, prepare):.3f}", "", ""])
    print_table(["Command", "Wall (s)", "CPU (s)", "Times as fast, wall", "Times as fast, CPU"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", nargs="?", help="default: a generated one")
    parser.add_argument("directories", nargs="*", metavar="DIR")
    parser.add_argument("--scale", type=int, default=1, help="times the size of Kubernetes")
    parser.add_argument("--runs", type=int, default=1)
    with tempfile.TemporaryDirectory() as directory:
        main(parser.parse_args(), Path(directory))
