from dataclasses import replace

import pytest

from kubewright.bot.commands import parse
from kubewright.bot.handlers import Occasion, Outcome, Speaker, carry_out
from kubewright.bot.record import Content, Ejection, Pick, Record

HEAD = Content("head", "tree", "fork", "main")
PEOPLE = {
    "outsider": Speaker("outsider"),
    "author": Speaker("author", is_author=True),
    "member": Speaker("member", is_member=True),
    "reviewer": Speaker("reviewer", is_member=True, is_reviewer=True),
    "approver": Speaker("approver", is_member=True, is_reviewer=True, is_approver=True),
    "owning-author": Speaker("owning-author", True, True, True, True),
}
LABELS = {"kind/bug": "kind/Bug", "priority/high": "priority/high"}


def after(*remarks, record=None, **circumstances):
    outcome = Outcome(record or Record())
    for remark in remarks:
        login, _, text = remark.partition(": ")
        occasion = Occasion(PEOPLE[login], "c1", HEAD, HEAD, labels=LABELS, branches=frozenset({"release-1"}))
        outcome = carry_out(outcome, parse(text, ("kind", "priority")), replace(occasion, **circumstances))
    return outcome


@pytest.mark.parametrize(
    ("command", "allowed"),
    [
        ("/lgtm", "reviewer approver"),
        ("/lgtm cancel", "author reviewer approver owning-author"),
        ("/approve", "approver owning-author"),
        ("/hold", "author member reviewer approver owning-author"),
        ("/hold cancel", "member reviewer approver owning-author"),
        ("/assign", "outsider author member reviewer approver owning-author"),
        ("/assign somebody", "author member reviewer approver owning-author"),
        ("/uncc somebody", "author member reviewer approver owning-author"),
        ("/kind bug", "author member reviewer approver owning-author"),
        ("/priority high", "member reviewer approver owning-author"),
        ("/retest", "author member reviewer approver owning-author"),
        ("/release-note-none", "author member reviewer approver owning-author"),
        ("/cherry-pick release-1", "reviewer approver owning-author"),
    ],
)
def test_who_may_give_a_command(command, allowed):
    outcomes = {login: after(f"{login}: {command}") for login in PEOPLE}
    assert [login for login in PEOPLE if not outcomes[login].record.notices] == allowed.split()
    for outcome in outcomes.values():
        if outcome.record.notices:
            assert (outcome.record.lgtms, outcome.record.approvals, outcome.record.picks) == ((), (), ())
            assert not (outcome.labels or outcome.assignees or outcome.reviewers or outcome.record.no_note)


@pytest.mark.parametrize(
    ("remarks", "lgtms", "approvals"),
    [
        (["reviewer: /lgtm", "reviewer: /lgtm", "approver: /lgtm\n/approve"], ["reviewer", "approver"], ["approver"]),
        (["reviewer: /lgtm", "author: /lgtm cancel"], [], []),
        (["reviewer: /lgtm", "outsider: /lgtm cancel"], ["reviewer"], []),
        (["approver: /approve", "reviewer: /approve cancel"], [], ["approver"]),
        (["approver: /approve\n/approve cancel"], [], []),
        (["approver: /approve if it builds"], [], []),
    ],
)
def test_votes(remarks, lgtms, approvals):
    record = after(*remarks).record
    assert ([vote.login for vote in record.lgtms], [vote.login for vote in record.approvals]) == (lgtms, approvals)


@pytest.mark.parametrize(
    ("remarks", "held"),
    [
        (["author: /hold", "author: /unhold"], False),
        (["member: /hold", "author: /unhold"], True),
        (["member: /hold", "author: /hold\n/unhold"], True),
        (["author: /hold", "member: /hold cancel"], False),
    ],
)
def test_an_author_lifts_only_their_own_hold(remarks, held):
    assert after(*remarks).labels == {"do-not-merge/hold": held}


@pytest.mark.parametrize(
    ("remark", "circumstances", "reason", "detail"),
    [
        ("reviewer: /lgtm", {"content": None}, "unordered", ""),
        ("approver: /approve", {"content": None}, "unordered", ""),
        ("reviewer: /lgtm", {"content": Content("old", "other", "fork", "main")}, "outdated", ""),
        ("author: /kind bugs", {}, "unknown-label", "kind/bug"),
        ("author: /kind", {}, "needs-argument", ""),
        ("author: /assign ../x", {}, "bad-login", "../x"),
        ("author: /release-note-none", {"has_note": True}, "has-note", ""),
        ("reviewer: /cherry-pick --force", {}, "unknown-branch", "--force"),
    ],
)
def test_a_refusal_says_why(remark, circumstances, reason, detail):
    assert [notice[2:] for notice in after(remark, **circumstances).record.notices] == [(reason, detail)]


def test_a_later_command_clears_the_speakers_refusal():
    outcome = after("author: /kind bugs", "outsider: /hold", "author: /kind bug")
    assert [notice.login for notice in outcome.record.notices] == ["outsider"]
    assert outcome.labels == {"kind/Bug": True}


def test_retest_lifts_an_ejection():
    assert after("author: /retest", record=Record(ejection=Ejection(HEAD, "red"))).record.ejection is None


@pytest.mark.parametrize(("before", "expected"), [({"number": 7}, (7, "")), ({"problem": "conflict"}, (0, ""))])
def test_asking_again_repeats_only_a_failed_pick(before, expected):
    record = Record(picks=(Pick("release-1", "reviewer", **before),))
    assert [pick[2:] for pick in after("reviewer: /cherry-pick release-1", record=record).record.picks] == [expected]
