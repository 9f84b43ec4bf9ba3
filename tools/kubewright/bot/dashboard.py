"""Draws the dashboard: one page, with no script."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from typing import NamedTuple

import jinja2

from kubewright.bot.overview import EventRow, Overview
from kubewright.repo import templates

CHART_HOURS = 24


class Bar(NamedTuple):
    hour: str
    merged: int
    ejected: int


def render(overview: Overview, now: float) -> str:
    return _template().render(overview=overview, bars=bars(overview.history, now), ago=lambda time: span(now - time))


def bars(history: Iterable[EventRow], now: float) -> list[Bar]:
    """What was settled in each of the last hours, oldest first."""
    counts = Counter((int(event.time // 3600), event.merged) for event in history)
    hours = range(int(now // 3600) - CHART_HOURS + 1, int(now // 3600) + 1)
    return [Bar(f"{datetime.fromtimestamp(h * 3600, UTC):%H:%M}", counts[h, True], counts[h, False]) for h in hours]


def span(seconds: float) -> str:
    for unit, length in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length:
            return f"{seconds // length:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


@cache
def _template() -> jinja2.Template:
    return templates.environment("bot/templates").get_template("dashboard.html.j2")
