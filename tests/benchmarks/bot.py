"""The bot against the local stand-in: what runs, polls, pages and commands cost, and how soon a webhook shows."""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path

import psutil

from tests.benchmarks.timing import Contender, print_table, time_once
from tests.support.github.hub import GitHub, signed_headers
from tests.support.github.project import SECRET, Project

BURST = 1000
COMMANDS = 9
POLLS = 10


def populate(project, count):
    """Half are in the queue, behind a batch whose CI never ends. The others wait for a review."""
    github, chance = project.github, random.Random(0)
    words = [f"{chance.getrandbits(24):x}" for _ in range(5000)]
    github.ci, github.step = None, 1
    project.configure("check-start-minutes = 1e6\n[queue]\ntimeout-minutes = 1e6")
    for number in range(count):
        body = f"{' '.join(chance.choices(words, k=150))}\n```release-note\nNONE\n```"
        pull = (project.ready if number % 2 else project.propose)(f"area-{number % 50}/file-{number}", body=body)
        for _ in range(5):
            github.comment(pull, "passer-by", " ".join(chance.choices(words, k=60)))
    github.commit("main", {"README.md": "The base has moved on since."})


def run_once(project, *options):
    github = project.github
    github.exchanges.clear()
    command = [sys.executable, "-m", "kubewright", "bot", "once", "--state", str(project.state), *options]
    cost = time_once(Contender(command, project.machine.root))
    requests = len(github.counted)
    github.wait(200)
    return f"{requests} requests, {cost.cpu:.1f} s CPU"


def runs(project):
    yield "First `once`, which labels and comments on all", run_once(project)
    project.forget()
    yield "Idle `once`, with no state", run_once(project, "--carry", "cache")
    project.forget()
    figures, size = run_once(project, "--carry", "cache"), (project.machine.root / "cache").stat().st_size
    yield "Idle `once --carry`, as in the Actions workflow", f"{figures}, a file of {size / 1e3:,.0f} kB"
    yield "Idle `once`, with state", run_once(project)


def polling(project):
    github = project.github
    with project.serving("--poll", 0.2) as server:
        server.until(lambda: "not yet read" not in server.get("/"))
        process = psutil.Process(server.process.pid)
        github.exchanges.clear()
        before = sum(process.cpu_times()[:4])
        server.until(lambda: sum(each.path.endswith("/pulls") for each in github.exchanges) >= POLLS)
        cpu = (sum(process.cpu_times()[:4]) - before) / POLLS
        yield "An idle poll of `serve`", f"{len(github.counted) / POLLS:g} requests, {cpu * 1e3:.0f} ms CPU"


def webhooks(project):
    github = project.github
    with project.serving("--poll", 86400) as server:
        server.until(lambda: "not yet read" not in server.get("/"))
        pages = [timed(lambda: server.get("/")) for _ in range(9)]
        yield "The dashboard", f"{statistics.median(pages) * 1e3:.0f} ms, {len(server.get('/')) / 1e3:,.0f} kB"
        costs = [command_cost(project, server, github.pulls[1 + 2 * number]) for number in range(COMMANDS)]
        requests, label, comment = map(statistics.median, zip(*costs, strict=True))
        yield (
            "From `/lgtm` and `/approve` to the labels, and to the comment",
            f"{label * 1e3:.0f} ms, {comment * 1e3:.0f} ms; {requests} requests",
        )
        body = json.dumps({"repository": {"full_name": github.name}, "pull_request": {"number": 1}}).encode()
        yield "A webhook is acknowledged", latencies(deliver(server, [body] * 200))
        yield f"{BURST:,} webhooks of 25 kB from 4 senders", burst(github, server)
        yield (
            "The server's memory after all that",
            f"{psutil.Process(server.process.pid).memory_info().rss / 2**20:.0f} MB",
        )


def timed(action):
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def command_cost(project, server, pull):
    """The requests, and the seconds until each effect has reached GitHub."""
    github, arrived = project.github, {}
    for effect in ("labels", "comments"):
        github.intercept(f"/{effect}", lambda key=effect: arrived.setdefault(key, time.perf_counter()), after=True)
    github.exchanges.clear()
    started = time.perf_counter()
    github.comment(pull, "net-approver", "/lgtm\n/approve")
    server.until(lambda: len(arrived) == 2)
    assert "approved" in pull.labels and "In the merge queue" in project.status(pull)
    until_idle(server)
    return len(github.counted), arrived["labels"] - started, arrived["comments"] - started


def until_idle(server):
    """The bot's own comment comes back as a webhook, and starts another turn."""
    process = psutil.Process(server.process.pid)
    server.until(lambda: process.cpu_percent(0.5) < 3)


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


def burst(github, server):
    """Pull requests are put on hold unannounced. Only the burst can tell the bot, since it does not poll."""
    pulls = list(github.pulls.values())[-BURST:]
    github.drop_events = True
    for pull in pulls:
        github.comment(pull, "net-reviewer", "/hold")
    about = {"repository": {"full_name": github.name}, "padding": "x" * 25_000}
    bodies = [
        json.dumps(about | {"pull_request": {"number": pulls[n % len(pulls)].number}}).encode() for n in range(BURST)
    ]
    with ThreadPoolExecutor(4) as senders:
        times = sum(senders.map(lambda start: deliver(server, bodies[start::4]), range(4)), [])  # noqa: RUF017
    server.until(lambda: all("do-not-merge/hold" in pull.labels for pull in pulls), 900)
    return f"{latencies(times)}; all {len(pulls)} commands carried out"


def measure(count, directory):
    with GitHub(directory / "github") as github:
        os.environ.update(github.environment)
        project = Project(github, directory)
        populate(project, count)
        return dict(figure for part in (runs, polling, webhooks) for figure in part(project))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[20, 500], help="open pull requests, at least 20")
    sizes, columns = parser.parse_args().sizes, []
    for name in [name for name in os.environ if name.startswith(("GITHUB_", "GH_"))]:
        del os.environ[name]
    for size in sizes:
        with tempfile.TemporaryDirectory() as directory:
            columns.append(measure(size, Path(directory)))
    rows = [[case, *(column[case] for column in columns)] for case in columns[0]]
    print_table(["Requests are those that GitHub counts", *(f"{size} open" for size in sizes)], rows)


if __name__ == "__main__":
    main()
