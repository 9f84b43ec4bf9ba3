import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubewright.bot.commands import MOST_COMMANDS, in_description, in_remark, parse
from kubewright.forge.github.conversations import Remark

FAMILIES = ("kind", "sig")


def short(commands):
    return [" ".join((f"{'-' * command.undo}{command.name}", *command.arguments)) for command in commands]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("/lgtm", ["lgtm"]),
        ("\ufeff/LGTM \r\n/Approve no-issue\r\n", ["lgtm", "approve"]),
        ("Nice work.\n\n/lgtm\u00a0\nThanks", ["lgtm"]),
        ("/lgtm cancel\n/remove-lgtm\n/approve  CANCEL\n/remove-approve", ["-lgtm", "-lgtm", "-approve", "-approve"]),
        ("/hold until Monday\n/hold cancel now\n/unhold\n/remove-hold", ["hold", "-hold", "-hold", "-hold"]),
        ("/hold cancellation needs thought", ["hold"]),
        ("/assign\n/unassign @One, two", ["assign", "-assign one two"]),
        ("/cc @org/team\n/uncc", ["cc org/team", "-cc"]),
        ("/kind Bug feature\n/remove-sig sig/node", ["label kind/bug kind/feature", "-label sig/node"]),
        ("/cherry-pick release-1.2\n/cherrypick Stable", ["cherry-pick release-1.2", "cherry-pick Stable"]),
        ("/retest\n/release-note-none", ["retest", "release-note-none"]),
        ("/lgtm when it is green", ["lgtm when it is green"]),
        ("/lgtmx\n/area api\n/ok-to-test\n/usr/bin/env\n/", []),
        ("Please say /lgtm", []),
        ("`/lgtm`", []),
        ("> /lgtm\n>/approve", []),
        ("```\n/lgtm\n```\n/hold", ["hold"]),
        ("~~~sh\n/lgtm\n~~~", []),
        ("```\n/lgtm", []),
        ("    /lgtm\n\t/approve", []),
        ("<!--\n/kind bug\n-->\n/kind feature", ["label kind/feature"]),
        ("<!-- unfinished\n/approve", []),
        ("<pre>\n/lgtm\n</pre>\n<code>\n/approve\n</code>\n/hold", ["hold"]),
        ("<blockquote>\n\n/lgtm\n\n</blockquote>", []),
        ("<blockquote>\n<blockquote>x</blockquote>\n/lgtm\n</BLOCKQUOTE>\n/hold", ["hold"]),
        ("</pre>\n/hold\n<samp>\n</code>\n/lgtm\n</samp><q>x</q>/approve", ["hold"]),
        ("Say `\n/lgtm\n` to accept", []),
    ],
)
def test_the_commands_in_a_text(text, expected):
    assert short(parse(text, FAMILIES)) == expected


@pytest.mark.parametrize(
    ("verdict", "body", "editor", "expected"),
    [
        ("APPROVED", "", "", ["approve", "lgtm"]),
        ("APPROVED", "/lgtm cancel", "", ["approve", "lgtm", "-lgtm"]),
        ("CHANGES_REQUESTED", "", "", ["-approve", "-lgtm"]),
        ("COMMENTED", "/lgtm", "", ["lgtm"]),
        ("DISMISSED", "/approve\n/kind bug", "", ["label kind/bug"]),
        ("", "/approve", "speaker", ["approve"]),
        ("", "/approve\n/hold cancel\n/hold", "somebody-else", ["hold"]),
    ],
)
def test_what_a_remark_says(verdict, body, editor, expected):
    remark = Remark(1, "speaker", body, 0, editor, verdict=verdict)
    assert short(in_remark(remark, FAMILIES, review_acts_as_lgtm=True)) == expected


def test_a_review_need_not_be_an_lgtm():
    remark = Remark(1, "speaker", "", 0, verdict="APPROVED")
    assert short(in_remark(remark, FAMILIES, review_acts_as_lgtm=False)) == ["approve"]


def test_a_description_cannot_approve():
    assert short(in_description("/approve\n/lgtm\n/kind bug", FAMILIES)) == ["label kind/bug"]


PIECES = st.sampled_from(["/lgtm", "/kind", "/cc", " ", "\n", "\r", "`", "```", "<!--", "-->", ">", "x", "\0", "<pre>"])


@given(st.lists(PIECES, max_size=30).map("".join))
def test_nothing_in_a_quote_is_a_command(text):
    assert len(parse(text, FAMILIES)) <= MOST_COMMANDS
    assert not parse("\n".join(f"> {line}" for line in text.replace("\r", "\n").split("\n")), FAMILIES)
