"""Turns the bot's state into what people see: each pull request's place, and the dashboard's rows."""

from collections.abc import Iterable, Sequence

from kubewright.bot import comment
from kubewright.bot.overview import EventRow, FlakeRow, Overview, PullRow, QueueRow, RunRow
from kubewright.bot.queue import Queue, without_log
from kubewright.bot.tracked import Tracked
from kubewright.submitqueue.snapshot import Standing

_UNDER_TEST = (Standing.TESTING, Standing.BATCHED, Standing.SUSPECTED)


def queue_row(queue: Queue, stopped_by: Sequence[str], *, uses_ci: bool) -> QueueRow:
    """The engine's line, followed by whatever is ready and not yet in it."""
    snapshot = queue.snapshot
    places = {place.change.number: place for place in snapshot.waiting}
    testing = {number for number in places if places[number].standing in _UNDER_TEST and not stopped_by}
    line = sorted(
        queue.ready(), key=lambda each: places[each.pull.number].position if each.pull.number in places else 1e9
    )
    runs = (
        RunRow(
            run.purpose,
            tuple(int(name.removeprefix("#")) for name in run.request.changes),
            run.started,
            run.request.commit if uses_ci else "",
            queue.ci.waiting_for.get(run.request.commit, ()),
        )
        for run in snapshot.running
    )
    paused = (*stopped_by, *([without_log(snapshot.paused.reason)] if snapshot.paused else []))
    return QueueRow(queue.base, tuple(_row(each, each.pull.number in testing) for each in line), tuple(runs), paused)


def with_queues(overview: Overview, queues: Sequence[Queue], tracked: Iterable[Tracked]) -> Overview:
    """The overview with its history, flakes, counts and blocked pull requests filled in."""
    history, flakes, counts = [], dict[str, int](), dict[tuple[str, str], int]()
    for queue in queues:
        snapshot, base = queue.snapshot, queue.base
        for verdict in snapshot.history:
            change = verdict.change
            history.append(
                EventRow(
                    verdict.at, verdict.merged, change.number or 0, change.title, base, without_log(verdict.reason)
                )
            )
        for flaky in snapshot.flaky:
            flakes[flaky.target] = flakes.get(flaky.target, 0) + flaky.count
        totals = {"merged": snapshot.total_merged, "ejected": snapshot.total_rejected, "runs": snapshot.total_runs}
        counts |= {(base, name): total for name, total in totals.items()}
    blocked = [_row(each) for each in tracked if each.standing and each.standing.blockers]
    return overview._replace(
        blocked=tuple(sorted(blocked, reverse=True)),
        history=tuple(sorted(history, reverse=True)),
        flakes=tuple(sorted(map(FlakeRow._make, flakes.items()), key=lambda flake: -flake.times)),
        counts=counts,
    )


def place_of(row: QueueRow, index: int) -> comment.Place:
    """Only what is worth an edit of the comment. Beyond the first few places, that is nothing."""
    near = index < comment.EXACT_PLACES
    testing = row.waiting[index].testing
    return comment.Place(index + 1 if near and not testing else 0, testing, row.paused if near else ())


def _row(each: Tracked, testing: bool = False) -> PullRow:
    pull, blockers = each.pull, each.standing.blockers if each.standing else ()
    return PullRow(
        pull.number, pull.title, pull.author, pull.base, tuple(comment.title(b.kind) for b in blockers), testing
    )
