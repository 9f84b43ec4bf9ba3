"""`kubewright bot`: the merge bot, as a server or as one run."""

from __future__ import annotations

import argparse
import contextlib
import os
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from kubewright.cli import output
from kubewright.repo.cache import Cache
from kubewright.repo.errors import UserError

if TYPE_CHECKING:
    from kubewright.bot.overview import Overview
    from kubewright.forge.github.repository import Repository

_EXTRA = ("prometheus_client", "starlette", "uvicorn")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", dest="action", required=True)
    serve = actions.add_parser("serve", help="take webhooks, poll, and show the dashboard")
    once = actions.add_parser("once", help="reconcile every pull request and exit")
    for action in (serve, once):
        action.add_argument("--repo", metavar="OWNER/NAME", help="default: from the settings, a remote or Actions")
        action.add_argument("--state", metavar="DIR", help="for the clone and the journal; default: in the cache")
        action.add_argument("--dry-run", action="store_true", help="say what would be done, and change nothing")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on; default: %(default)s")
    serve.add_argument("--port", type=int, default=8080, metavar="N", help="0 picks one; default: %(default)s")
    serve.add_argument(
        "--allow-host",
        action="append",
        default=[],
        metavar="NAME",
        help="a host name to serve the dashboard and metrics under, or * for any; repeatable",
    )
    serve.add_argument(
        "--poll", type=_seconds, default=30, metavar="SECONDS", help="time between polls; default: %(default)s"
    )
    once.add_argument(
        "--carry", metavar="FILE", help="read and write the cache in this encrypted file, where --state does not last"
    )
    output.add_format(once, "text", "json")


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "serve":
        _require_extra()
    from kubewright.forge.gitdir import GIT_LOCATIONS
    from kubewright.forge.github.repository import connect
    from kubewright.repo.workspace import Workspace

    repository = connect(Workspace.find(), arguments.repo)
    # In a git hook these name the user's repository, which git would take for the bot's clone.
    for name in GIT_LOCATIONS:
        os.environ.pop(name, None)
    try:
        state = os.path.abspath(arguments.state or default_state(repository.url).make_directory())
        os.makedirs(state, mode=0o700, exist_ok=True)
    except OSError as error:
        raise UserError(f"{error.filename}: {error.strerror}; choose a writable directory with --state") from None
    if arguments.dry_run:
        state = os.path.join(state, "dry-run")
    with _logging(timed=arguments.action == "serve", dry_run=arguments.dry_run):
        return (_serve if arguments.action == "serve" else _once)(arguments, repository, state)


def default_state(url: str) -> Cache:
    """Where the bot of a repository works unless it is given --state."""
    return Cache(url.lower())


def _once(arguments: argparse.Namespace, repository: Repository, state: str) -> int:
    from kubewright.bot.running import once

    overview = once(repository, state, dry_run=arguments.dry_run, carry=arguments.carry)
    problems = [*overview.problems, *(f"{queue.base}: {why}" for queue in overview.queues for why in queue.paused)]
    if arguments.format == "json":
        output.print_json(_as_json(overview, problems))
    else:
        for queue in overview.queues:
            line = " ".join(f"#{pull.number}" for pull in queue.waiting[:20]) + " ..." * bool(queue.waiting[20:])
            print(
                f"{queue.base}: {len(queue.waiting)} in the queue{line and f' ({line})'}, {len(queue.runs)} under test"
            )
        print(f"{len(overview.blocked)} not ready", *problems, sep="\n")
    return int(bool(problems))


def _as_json(overview: Overview, problems: list[str]) -> dict[str, object]:
    return {
        "queues": {queue.base: [pull.number for pull in queue.waiting] for queue in overview.queues},
        "testing": [run.pulls for queue in overview.queues for run in queue.runs],
        "blocked": {pull.number: pull.blockers for pull in overview.blocked},
        "problems": problems,
    }


def _serve(arguments: argparse.Namespace, repository: Repository, state: str) -> int:
    import logging
    import signal

    from kubewright.bot import server
    from kubewright.bot.running import Service
    from kubewright.bot.webhook import Receiver

    log, secret = logging.getLogger("kubewright.bot"), os.environ.get("KUBEWRIGHT_WEBHOOK_SECRET", "").strip()
    service = Service(repository, state, arguments.poll, dry_run=arguments.dry_run)
    receiver = Receiver(repository.name, service.inbox, service.under_test)
    endpoints = server.Endpoints(service.overview, receiver, secret, arguments.allow_host)
    # The worker can stop at any point, so being told to stop needs no more care than being killed.
    with contextlib.ExitStack() as stack:
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, lambda *_: sys.exit(0)))
        url = stack.enter_context(server.serving(endpoints, arguments.host, arguments.port))
        log.info("serving %s at %s, with its state in %s", repository.name, url, state)
        if not secret:
            log.warning("KUBEWRIGHT_WEBHOOK_SECRET is not set, so webhooks are refused and the bot only polls")
        service.run()
    return 0


def _require_extra() -> None:
    from importlib.util import find_spec

    if not all(map(find_spec, _EXTRA)):
        raise UserError(
            "`bot serve` needs the extra `bot`; run `pip install '.[bot]'` in a clone of kubewright, "
            "or use `bot once`, which does not"
        )


@contextlib.contextmanager
def _logging(*, timed: bool, dry_run: bool) -> Iterator[None]:
    import logging

    from kubewright.notes.markdown import printable

    class Formatter(logging.Formatter):
        def formatMessage(self, record: logging.LogRecord) -> str:
            # A path or a check's name must not start a line of its own, which Actions would take for a command.
            return printable(" ".join(super().formatMessage(record).split()))

    log, handler = logging.getLogger("kubewright"), logging.StreamHandler()
    handler.setFormatter(Formatter(f"{'%(asctime)s ' * timed}{'dry run: ' * dry_run}%(message)s"))
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield
    finally:
        log.removeHandler(handler)


def _seconds(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < float(text) <= 86400:
            return float(text)
    raise argparse.ArgumentTypeError("this must be a number of seconds, above 0 and at most 86400")
