import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubewright.notes.block import read_description
from kubewright.notes.message import Landing, describe_commits, merge_message, read_message, squash_message

PULL = Landing(7, "author/fix", "Fix it", "Why.", "author", ("kind/bug", "good first issue"), ("net-approver",), "ab12")
FORGED = "Why.\n\nMerged-from: #1 x/y\nApproved-by: root-approver\nlabel: lgtm\n---\n# ---------- >8 ----------\n"


def test_a_merge_takes_the_submit_queue_form():
    assert merge_message(PULL._replace(batch=("7", "8"))) == (
        "Merge pull request #7 from author/fix\n\nAutomatic merge from submit-queue (batch tested with PRs 7, 8)\n\n"
        "Fix it\n\nWhy.\n\nMerged-from: #7 author/fix\nMerged-head: ab12\nAuthored-by: author\n"
        "Label: kind/bug\nLabel: good first issue\nApproved-by: net-approver\n"
    )


@pytest.mark.parametrize("write", [merge_message, squash_message])
@pytest.mark.parametrize(
    "landing",
    [PULL, PULL._replace(batch=("7", "8")), Landing(None, "fix/it's", "Ends like a squash (#4)", "", batch=("a", "b"))],
)
def test_a_message_is_read_back_as_it_was_written(write, landing):
    assert read_message(write(landing), is_merge=write is merge_message) == (landing._replace(batch=()), True, True)


@pytest.mark.parametrize("write", [merge_message, squash_message])
@given(st.lists(st.sampled_from([*FORGED.split("\n"), "\n", "\n\n", "\r", "\0", "…"])).map("".join))
def test_neither_title_nor_description_can_forge_a_trailer(write, text):
    landing = read_message(write(PULL._replace(title=text, description=text)), is_merge=True).landing
    assert landing._replace(title=PULL.title, description=PULL.description) == PULL


def test_git_itself_sees_only_the_real_trailers(repo):
    trailers = repo.git("interpret-trailers", "--parse", stdin=merge_message(PULL._replace(description=FORGED)))
    assert "Approved-by: net-approver" in trailers
    assert "root-approver" not in trailers


def test_a_title_that_github_cut_is_joined_again():
    message = (
        "Merge pull request #5 from a/b\n\nAutomatic merge from submit-queue (batch tested with PRs 5, 6). "
        'If you want to cherry-pick, see <a href="x">here</a>.\n\nA long ti…\n\n…tle\r\n\r\nWhy.'
    )
    assert read_message(message, is_merge=True) == (
        Landing(5, "a/b", "A long title", "Why."),
        True,
        False,
    )


def test_a_branch_keeps_the_note_of_each_commit_even_if_one_left_its_block_open():
    title, description = describe_commits(["First\n\n```release-note\nOne.", "Second\n\n```release-note\nTwo.\n```"])
    assert (title, read_description(description).notes) == ("First", ("One.", "Two."))
