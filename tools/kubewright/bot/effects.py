"""Brings a pull request's labels, assignees and review requests on GitHub into line with a decision."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kubewright.bot.record import Notice
from kubewright.forge.github import pulls
from kubewright.forge.github.repository import Repository


class Effects(NamedTuple):
    """True adds and False removes."""

    labels: Mapping[str, bool]
    assignees: Mapping[str, bool]
    reviewers: Mapping[str, bool]
    suggested_reviewers: tuple[str, ...] = ()
    """Asked on our own account, so nobody is told if GitHub will not have them."""

    def describe(self) -> Iterator[str]:
        reviewers = {**dict.fromkeys(self.suggested_reviewers, True), **self.reviewers}
        for noun, changes in (("labels", self.labels), ("assignees", self.assignees), ("reviewers", reviewers)):
            if changes:
                yield f"{noun} {' '.join(f'+{name}' if changes[name] else f'-{name}' for name in sorted(changes))}"


def apply(repository: Repository, number: int, effects: Effects) -> list[Notice]:
    """Make the changes, and say which people GitHub would not accept."""
    notices = []
    for label in _those(effects.labels, False):
        pulls.remove_label(repository, number, label)
    pulls.add_labels(repository, number, _those(effects.labels, True))
    if leaving := _those(effects.assignees, False):
        pulls.unassign(repository, number, leaving)
    if (joining := _those(effects.assignees, True)) and (refused := pulls.assign(repository, number, joining)):
        notices.append(Notice("", "/assign", "outsider", " ".join(sorted(refused))))
    if leaving := _those(effects.reviewers, False):
        pulls.withdraw_review_requests(repository, number, leaving)
    named = set(_those(effects.reviewers, True))
    asked = named.union(effects.suggested_reviewers) - set(leaving)
    if asked and (refused := pulls.request_reviews(repository, number, asked) & named):
        notices.append(Notice("", "/cc", "outsider", " ".join(sorted(refused))))
    return notices


def _those(changes: Mapping[str, bool], added: bool) -> list[str]:
    return sorted(name for name in changes if changes[name] == added)
