"""The [bot] table. The bot reads it from a pull request's base branch, never from the pull request."""

from typing import Literal, NamedTuple


class BotSettings(NamedTuple):
    branches: tuple[str, ...] = ("release-*",)
    """Patterns of the base branches to serve besides the default branch. Read from the default branch."""
    runner: Literal["ci", "local"] = "ci"
    """Where candidates are tested: "local" runs their code on the bot's machine. Read from the default branch."""
    required_checks: tuple[str, ...] = ()
    """The statuses and check runs that a candidate must pass. By default, those that the branch's rules require."""
    check_apps: dict[str, int] | None = None
    """For a required check, the id of the only App whose report counts."""
    check_start_minutes: float = 20
    """How long a required check may take to appear on a candidate."""
    required_labels: tuple[str, ...] = ()
    """Labels that a pull request needs, besides lgtm and approval."""
    blocking_labels: tuple[str, ...] = ()
    """Patterns of labels that keep a pull request out of the queue, besides do-not-merge*."""
    priority_labels: tuple[str, ...] = ("priority/critical-urgent", "priority/important-soon")
    """Labels that move a pull request ahead in the queue, most urgent first."""
    label_commands: tuple[str, ...] = ("area", "kind", "priority", "sig")
    """Each NAME gives the commands /NAME and /remove-NAME, for the labels NAME/*."""
    guarded_paths: tuple[str, ...] = ()
    """Files and directories that need a root approver, besides workflows, actions and kubewright.toml."""
    require_release_note: bool = True
    """Whether a pull request must have a release note, or say that it has none."""
    review_acts_as_lgtm: bool = True
    """Whether an approving review is /lgtm as well as /approve."""
    self_approval: bool = True
    """Whether authors approve, unasked, the files that they may approve."""
    sticky_approval: bool = False
    """Whether an approval outlasts later changes to a file, as in Prow. Never for OWNERS files or guarded paths."""
