"""Establishes which push a comment was about, and drops whatever was said of other content."""

from kubewright.bot import labels
from kubewright.bot.record import Content, Record, Sighting
from kubewright.forge.github.conversations import PullRequest, Remark


def sight(pull: PullRequest, earlier: Sighting | None) -> Sighting:
    """When the pull request was first seen as it is now."""
    now = Sighting(pull.head, pull.base, max(pull.retargeted, pull.rewritten), pull.read_at)
    return earlier if earlier and earlier[:3] == now[:3] else now


def follows_sighting(comment: Remark, pull: PullRequest, earlier: Sighting | None) -> bool:
    """Whether an unread comment is proved to be about the head: we saw that head while the comment was not there."""
    return earlier is not None and sight(pull, earlier) is earlier and comment.created >= earlier.seen


def follows_push(comment: Remark, pull: PullRequest, pushed_at: float | None) -> bool:
    """The same by GitHub's record of pushes. Within one second there is no order."""
    return pushed_at is not None and comment.created > max(pushed_at, pull.retargeted, pull.rewritten)


def expire(record: Record, pull: PullRequest, present: Content) -> Record:
    """The record without what a push, a deletion, a dismissal or a hand on the labels has undone."""
    standing = {remark.key for remark in pull.remarks if remark.verdict != "DISMISSED"}
    withdrawn = labels.LGTM in record.labels and labels.LGTM not in pull.labels
    lgtms = [vote for vote in record.lgtms if vote.source in standing and not withdrawn]
    approvals = [vote for vote in record.approvals if vote.source in standing and vote.content.base == present.base]
    by_hand = labels.NOTE_NONE in pull.labels and labels.NOTE_NONE not in record.labels
    return record._replace(
        sighting=sight(pull, record.sighting),
        lgtms=tuple(lgtms),
        approvals=tuple(approvals),
        held_by=(record.held_by or ("",)) if labels.HOLD in pull.labels else (),
        no_note=record.no_note or by_hand,
        ejection=record.ejection if record.ejection and record.ejection.content.matches(present) else None,
    ).without_lgtms([vote for vote in lgtms if not vote.content.matches(present)])
