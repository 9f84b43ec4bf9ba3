"""The bot's figures for Prometheus."""

from collections.abc import Iterator, Mapping

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from kubewright.bot.overview import Overview, QueueRow

_COUNTS = {"merged": "Pull requests merged", "ejected": "Pull requests ejected", "runs": "Test runs started"}


class Figures(Collector):
    def __init__(self, overview: Overview, webhooks: Mapping[str, int]) -> None:
        self._overview, self._webhooks = overview, webhooks

    def collect(self) -> Iterator[Metric]:
        overview = self._overview
        # A branch's series must not come and go with its queue.
        queues = ({base: QueueRow(base) for base, _ in overview.counts} | {q.base: q for q in overview.queues}).values()
        yield GaugeMetricFamily("kubewright_last_sync_timestamp_seconds", "When GitHub was last read", overview.synced)
        yield GaugeMetricFamily("kubewright_blocked_pull_requests", "Open and not ready", len(overview.blocked))
        yield _gauge("queue_length", "Pull requests in the queue", {q.base: len(q.waiting) for q in queues})
        yield _gauge("queue_running", "Test runs under way", {q.base: len(q.runs) for q in queues})
        yield _gauge("queue_paused", "1 while nothing can land", {q.base: int(bool(q.paused)) for q in queues})
        for name, meaning in _COUNTS.items():
            yield _counter(name, meaning, "base", {q.base: overview.counts.get((q.base, name), 0) for q in queues})
        yield _counter("webhooks", "Webhook deliveries", "result", self._webhooks)
        replies = {str(status): count for status, count in overview.replies.items()}
        yield _counter("github_requests", "Requests to GitHub's API; status 0 is no answer", "status", replies)


def _gauge(name: str, meaning: str, by_base: Mapping[str, int]) -> Metric:
    family = GaugeMetricFamily(f"kubewright_{name}", meaning, labels=["base"])
    for base, value in by_base.items():
        family.add_metric([base], value)
    return family


def _counter(name: str, meaning: str, label: str, values: Mapping[str, int]) -> Metric:
    family = CounterMetricFamily(f"kubewright_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family
