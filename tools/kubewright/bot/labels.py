"""The labels that the bot keeps true, under the names that Prow gave them."""

LGTM = "lgtm"
APPROVED = "approved"
NEEDS_REBASE = "needs-rebase"
NOTE = "release-note"
NOTE_NONE = "release-note-none"
NOTE_ACTION = "release-note-action-required"
NOTE_NEEDED = "do-not-merge/release-note-label-needed"
WORK_IN_PROGRESS = "do-not-merge/work-in-progress"
INVALID_OWNERS = "do-not-merge/invalid-owners-file"
HOLD = "do-not-merge/hold"

# Whoever adds one of these by hand sees it removed. HOLD is not among them: that label is itself the hold.
DERIVED = frozenset(
    {LGTM, APPROVED, NEEDS_REBASE, NOTE, NOTE_NONE, NOTE_ACTION, NOTE_NEEDED, WORK_IN_PROGRESS, INVALID_OWNERS}
)
MAX_LENGTH = 50


def canonical(label: str) -> str:
    """Labels ignore case on GitHub: a repository that has "LGTM" answers with that when we add "lgtm"."""
    return label.lower() if label.lower() in DERIVED or label.lower() == HOLD else label
