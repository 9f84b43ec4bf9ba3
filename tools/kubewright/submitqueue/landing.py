"""Moves the base to what the planner proposes, once git confirms that it is what was tested."""

from collections.abc import Callable, Sequence

from kubewright.forge.branch import BaseBranch, LandingRefusedError
from kubewright.submitqueue.board import EVERYTHING, WHOLE
from kubewright.submitqueue.ledger import Ledger
from kubewright.submitqueue.records import Change


def land(
    ledger: Ledger, base: BaseBranch, entries: Sequence[int], by_commit: bool, still_eligible: Callable[[Change], bool]
) -> None:
    """Land the entries together, or change the board so that the planner proposes something else.

    Raises ConflictError.
    """
    board, tip = ledger.state.board, ledger.state.header.tip
    commits = _tested_commits(ledger, entries) if by_commit else _fresh_commits(ledger, entries)
    if not commits:
        # The graph of the merged tree differs from what the changes showed one by one. They share a lane from now on.
        board.discard(trial.id for trial in board.trials.values() if {*trial.changes} & {*entries})
        for entry in entries:
            board.amend(entry, targets=EVERYTHING, cleared=frozenset())
        return
    if gone := [entry for entry in entries if not still_eligible(ledger.state.waiting[entry].change)]:
        for entry in gone:
            ledger.withdraw(entry)
        return
    ledger.save()
    try:
        moved = base.advance(tip, commits[-1])
    except LandingRefusedError as refusal:
        _refused(ledger, entries, str(refusal))
        return
    if not moved:
        if (actual := base.tip()) == tip:
            _refused(ledger, entries, f"{base.name} would not move, though nothing else has moved it")
        ledger.follow(actual)
        return
    ledger.note(tip=commits[-1])
    ledger.merge(dict(zip(entries, commits, strict=True)))
    # A change that was stacked on a suspect has just brought it in, mended.
    suspects = [entry.id for entry in board.entries.values() if entry.suspicion]
    board.release(n for n in suspects if ledger.git.has(commits[-1], ledger.state.waiting[n].change.head))
    if by_commit:
        others = [trial.id for trial in board.trials.values() if trial.changes and not trial.failed]
        runs = ledger.state.runs
        board.discard(n for n in others if not ledger.git.has(runs[n].request.commit, commits[-1]))


def _tested_commits(ledger: Ledger, entries: Sequence[int]) -> list[str]:
    """The very commits that passed, if they stand on the base."""
    tip = ledger.state.header.tip
    for trial in ledger.state.board.trials.values():
        if trial.changes == tuple(entries) and WHOLE in trial.current(trial.passed):
            commit = ledger.state.runs[trial.id].request.commit
            below, *commits = ledger.git.run("rev-list", "--first-parent", f"-{len(entries) + 1}", commit).split()[::-1]
            if below == tip:
                return commits
    return []


def _fresh_commits(ledger: Ledger, entries: Sequence[int]) -> list[str]:
    """New commits, dated now, if every target that they affect has passed with the inputs that it has in them."""
    tip = ledger.state.header.tip
    commits = ledger.candidates.stack(tip, [ledger.changes(entries)], at=int(ledger.clock()))

    def reached_since(other: str) -> frozenset[str]:
        if not (paths := ledger.git.changed_between(other, commits[-1])):
            return frozenset()
        return ledger.affected(tip, commits[-1], paths) if ledger.affected else EVERYTHING

    unproven = reached_since(tip)
    for trial in reversed(ledger.state.board.trials.values()):
        if not unproven:
            break
        covered = unproven if WHOLE in trial.passed else unproven & trial.passed
        if trial.current(trial.passed) and covered and {*trial.changes} & {*entries}:
            differing = reached_since(ledger.state.runs[trial.id].request.commit)
            if not (differing and WHOLE in differing | covered):
                unproven -= covered - differing
    return [] if unproven else commits


def _refused(ledger: Ledger, entries: Sequence[int], reason: str) -> None:
    """The host may object to just one of the changes, so each gets one more try, by itself."""
    board = ledger.state.board
    for entry in entries:
        if board.entries[entry].solo:
            ledger.turn_away(entry, f"it passed, but could not land: {reason}")
        else:
            board.amend(entry, solo=True)
