"""The bot with 500 open pull requests, against the local stand-in: webhook latency, and what polls and commands cost.

python -m tests.benchmarks.bot [OPEN_PULL_REQUESTS]
"""

import json
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

from tests.benchmarks.timing import Contender, print_table, time_once
from tests.support.github.hub import GitHub, signed_headers
from tests.support.github.project import SECRET, Project

BURST = 1000


def populate(project, count):
    """Half are in the queue, behind a batch whose CI never ends. The others wait for a review."""
    project.github.ci, project.github.step = None, 1
    project.configure("check-start-minutes = 1e6\n[queue]\ntimeout-minutes = 1e6")
    for number in range(count):
        (project.ready if number % 2 else project.propose)(f"file-{number}")
    project.github.commit("main", {"README.md": "The base has moved on since."})


def run_once(project):
    github = project.github
    github.exchanges.clear()
    command = [sys.executable, "-m", "kubewright", "bot", "once", "--state", str(project.state)]
    cost = time_once(Contender(command, project.machine.root))
    requests = len(github.counted)
    github.wait(200)
    return f"{requests} requests, {cost.cpu:.1f} s CPU, {cost.megabytes:.0f} MB"


def quiet(github):
    """Wait until the bot has made no counted request for a while."""
    count = -1
    while count != (count := len(github.counted)):
        time.sleep(3)


def deliver(server, bodies):
    """The seconds that each took to be acknowledged."""
    times = []
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        for body in bodies:
            headers, started = signed_headers("pull_request", body, SECRET), time.perf_counter()
            connection.request("POST", "/webhook", body, headers)
            response = connection.getresponse()
            response.read()
            times.append(time.perf_counter() - started)
            assert response.status == 202
    return times


def latencies(times):
    return f"median {statistics.median(times) * 1e3:.1f} ms, 99th {statistics.quantiles(times, n=100)[98] * 1e3:.1f} ms"


def command_cost(github, server, pull):
    github.exchanges.clear()
    started = time.perf_counter()
    github.comment(pull, "net-approver", "/lgtm\n/approve")
    server.until(lambda: "approved" in pull.labels)
    seconds = time.perf_counter() - started
    quiet(github)
    return f"{len(github.counted)} requests; labelled after {seconds * 1e3:.0f} ms"


def burst(github, server):
    """Each pull request is put on hold unannounced. Only the burst can tell the bot, since it does not poll."""
    pulls = list(github.pulls.values())
    github.drop_events = True
    for pull in pulls:
        github.comment(pull, "net-reviewer", "/hold")
    about = {"repository": {"full_name": github.name}, "padding": "x" * 25_000}
    bodies = [json.dumps(about | {"pull_request": {"number": n % len(pulls) + 1}}).encode() for n in range(BURST)]
    with ThreadPoolExecutor(4) as senders:
        times = sum(senders.map(lambda start: deliver(server, bodies[start::4]), range(4)), [])  # noqa: RUF017
    server.until(lambda: all("do-not-merge/hold" in pull.labels for pull in pulls), 900)
    return f"{latencies(times)}; all {len(pulls)} commands carried out"


def measure(count, directory):
    with GitHub(directory / "github") as github:
        os.environ.update(github.environment)
        project = Project(github, directory)
        populate(project, count)
        figures = {"First `once`, which labels and comments on all": run_once(project)}
        project.forget()
        figures["Idle `once`, with no state"] = run_once(project)
        run_once(project)
        figures["Idle `once`, with state"] = run_once(project)
        with project.serving("--poll", 0.2) as server:
            server.until(lambda: "not yet read" not in server.get("/"))
            github.exchanges.clear()
            server.until(lambda: sum(each.path.endswith("/pulls") for each in github.exchanges) >= 10)
            figures["Ten idle polls of `serve`"] = f"{len(github.counted)} requests"
        with project.serving("--poll", 86400) as server:
            server.until(lambda: "not yet read" not in server.get("/"))
            figures["`/lgtm` and `/approve` by webhook"] = command_cost(github, server, github.pulls[1])
            body = json.dumps({"repository": {"full_name": github.name}, "pull_request": {"number": 1}}).encode()
            figures["A webhook is acknowledged"] = latencies(deliver(server, [body] * 200))
            figures[f"{BURST:,} webhooks of 25 kB from 4 senders"] = burst(github, server)
    return figures


def main():
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "GH_"))]:
        del os.environ[name]
    sizes, columns = (20, int(sys.argv[1]) if sys.argv[1:] else 500), []
    for size in sizes:
        with tempfile.TemporaryDirectory() as directory:
            columns.append(measure(size, Path(directory)))
    rows = [[case, *(column[case] for column in columns)] for case in columns[0]]
    print_table(["Requests are those that GitHub counts", *(f"{size} open" for size in sizes)], rows)


if __name__ == "__main__":
    main()
