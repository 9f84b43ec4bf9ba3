"""Which pull requests have changed lately, so that a cache of them can be trusted for the rest."""

from kubewright.forge.github.history import BATCH, seconds
from kubewright.forge.github.repository import Repository

_LATEST = f"""
pullRequests(first: {BATCH}, after: $after, states: MERGED, orderBy: {{field: UPDATED_AT, direction: DESC}}) {{
  pageInfo {{ hasNextPage endCursor }}
  nodes {{ number updatedAt }}
}}"""


def updated_since(repository: Repository, start: float, most_requests: int) -> dict[int, float] | None:
    """When each merged pull request last changed, of those that did since `start`; None if they are too many to ask."""
    updated: dict[int, float] = {}
    after = None
    for _ in range(most_requests):
        page = repository.query(_LATEST, "$after: String", after=after)["pullRequests"]
        times = {pull["number"]: seconds(pull["updatedAt"]) for pull in page["nodes"]}
        updated |= {number: time for number, time in times.items() if time >= start}
        if not page["pageInfo"]["hasNextPage"] or min(times.values()) < start:
            return updated
        after = page["pageInfo"]["endCursor"]
    return None
