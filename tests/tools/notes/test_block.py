import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubewright.notes.block import Answer, Link, prose_lines, read_description, sealed, write_block

HINT = "<!-- Write your note below. If none is needed, write `NONE`:\n```release-note\nan example\n```\n-->\n"
NOTES = {
    "a named fence": "Why.\n\n```release-note\nFixed it.\n```\nMore.",
    "a bare fence under a bold heading": "**Release note**:\n\n```\nFixed it.\n```",
    "a bare fence under a plain heading": "Release notes:\n```\nFixed it.\n```",
    "a bare fence under the newer heading": "#### Does this PR introduce a user-facing change?\n```\nFixed it.\n```",
    "the template's comment": f"**Release note**:\n{HINT}```\nFixed it.\n```",
    "a space before the name": "``` release-note\nFixed it.\n```",
    "a plural": "```release-notes\nFixed it.\n```",
    "a misspelling": "```relase-note\nFixed it.\n```",
    "capitals": "```Release-Note\nFixed it.\n```",
    "a colon": "```release-note:\nFixed it.\n```",
    "tildes": "~~~release-note\nFixed it.\n~~~",
    "text on the opening line": "```release-note Fixed it.\n```",
    "one line": "```release-note Fixed it.```",
    "a fence glued to the heading": "**Release note**:```release-note\nFixed it.\n```",
    "a glued closing fence": "```release-note\nFixed it.```\nThanks.",
    "no closing fence": "```release-note\nFixed it.\n",
    "no closing fence before the next part": "```release-note\nFixed it.\n\n**Other notes**:\nNot this.",
    "no closing fence before docs": "```release-note\nFixed it.\n\n#### Documentation\n```docs\n\n```",
    "no closing fence before a command": "```release-note\nFixed it.\n/kind bug",
    "a command inside": "```release-note\nFixed it.\n/kind bug\n```",
    "an indented fence": "  ```release-note\n  Fixed it.\n  ```",
    "a single bullet": "```release-note\n* Fixed it.\n```",
    "a code sample before it": "```\n$ make\n```\n```release-note\nFixed it.\n```\n```\nlog\n```",
    "an unclosed code sample before it": "```\n$ make\n\n```release-note\nFixed it.\n```",
    "the template's empty block and then one's own": "```release-note\n```\n```release-note\nFixed it.\n```",
    "the same note twice": "```release-note\nFixed it.\n```\n```release-note\nFixed it.\n```",
    "a comment inside": "```release-note\n<!-- write here -->\nFixed it.\n```",
    "a comment's opening in inline code": "Strip `<!--` too.\n```release-note\nFixed it.\n```\nA --> B",
    "a byte-order mark": "\ufeff```release-note\nFixed it.\n```",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("form", NOTES)
def test_a_note_is_read_however_it_was_typed(form, line_end):
    reading = read_description(NOTES[form].replace("\n", line_end))
    assert (reading.answer, reading.text, reading.action_required) == (Answer.NOTE, "Fixed it.", False)


@pytest.mark.parametrize(
    "description",
    [
        *(f"```release-note\n{text}\n```" for text in ("NONE", "none.", "`NONE`", "\u201cNONE\u201d", "N/A", "- No")),
        *(
            f"```release-note\n{text}\n```"
            for text in ("N.A.", "NONE - tests only", "None (tests)", "NONE, it is a test")
        ),
        *(
            f"```release-note\n{text}\n```"
            for text in ("Not user-facing", "No action required.", "Action required: none")
        ),
        "```release-note\nNONE\nNONE\n```",
        "```release-note\nNONE\n/kind cleanup\n```",
        "```release-note\nrelease-note-none\n```",
        "```release-note-none\n```",
        "```release-noteNONE\n```",
        "```NONE\n```",
        "**Release note**: NONE",
        "**Release note**:\n\nNONE\n\n```\nlog\n```",
        "**Release note**:\n```NONE```",
        "```release-note\nNONE\n\n#### Additional documentation e.g., KEPs\n```",
    ],
)
def test_none_is_no_note(description):
    assert read_description(description)[:2] == (Answer.NONE, ())


@pytest.mark.parametrize(
    ("description", "problem"),
    [
        ("Just a change.", "no release-note block"),
        ("```\nfunc main() {}\n```", "no release-note block"),
        ("**Release note**:\nSee below.\n```\nlog\n```", "no release-note block"),
        ("**Release note**:\n```go\nfunc main() {}\n```", "no release-note block"),
        ("> ```release-note\n> Quoted.\n> ```", "no release-note block"),
        ("````\n```release-note\nAn example.\n```\n````", "no release-note block"),
        ("Use a ```release-note``` block.", "no release-note block"),
        (HINT, "no release-note block"),
        ("```release-note\n\n```\n```docs\nhttps://example.com\n```", "empty"),
        ("```release-note\nTBD\n```", "placeholder"),
        ("```release-note\nrelease-note-action-required\n```", "placeholder"),
    ],
)
def test_an_unanswered_description_says_what_is_missing(description, problem):
    reading = read_description(description)
    assert reading.answer is Answer.UNANSWERED
    assert problem in reading.problem


@pytest.mark.parametrize(
    "text",
    [
        "First line.\nSecond line.\n\nAnother paragraph.",
        "* One\n* Two",
        "`kubectl` starts with a backtick.",
        "Use it so:\n```yaml\nkey: value\n```\nand restart.",
        "None of the flags is ignored now.",
        "None, Default and ClusterFirst are the policies.",
        "None (headless) services get records.",
        "/area is a new command, for labels.",
    ],
)
def test_a_note_is_kept_whole(text):
    assert read_description(f"```release-note\n{text}\n```").text == text


@pytest.mark.parametrize(
    ("description", "text"),
    [
        ("Release note: The flag is now\nwrapped.\nSigned-off-by: contributor", "The flag is now\nwrapped."),
        ("**Release note**:\n`The flag is now gone.`\nThanks.", "The flag is now gone."),
        ("**Release note**:\nI will write one later today.", ""),
        ("**Release note**: do we need one here?", ""),
        ("release-notes: retry when the API fails", ""),
    ],
)
def test_a_sentence_needs_no_fence_where_it_can_only_be_the_note(description, text):
    assert read_description(description).text == text


@pytest.mark.parametrize(
    ("written", "text", "urgent"),
    [
        ("ACTION REQUIRED: Rename the flag.\nThen restart.", "Rename the flag.\nThen restart.", True),
        ("Action\xa0required: \x1b[32mRename the flag.\x1b[0m", "Rename the flag.", True),
        ("[action required] Rename the flag.", "Rename the flag.", True),
        ("**Action required:** Rename the flag.", "Rename the flag.", True),
        ("The flag is gone. Action required: drop it.", "The flag is gone. Action required: drop it.", True),
        ("Renamed; no action required.", "Renamed; no action required.", False),
        ("Renamed. No further user action required.", "Renamed. No further user action required.", False),
        ("Renamed. Action required: none.", "Renamed. Action required: none.", False),
    ],
)
def test_action_required_counts_unless_it_is_negated(written, text, urgent):
    reading = read_description(f"```release-note\n{written}\n```")
    assert (reading.text, reading.action_required) == (text, urgent)


def test_docs_links_and_the_line_of_the_block_are_read():
    reading = read_description(
        "Why.\n\n```release-note\nNew.\n```\n```docs\n- [KEP]: <https://example.com/1>\n- [Usage]:\n```"
    )
    assert (reading.line, reading.docs) == (3, (Link("KEP", "https://example.com/1"),))


def test_prose_leaves_out_code_quotes_and_comments():
    description = (
        "/lgtm\r\n> /approve\n```\n/hold\n```\n~~~\n/close\n~~~\n\n    /retest\n<!--\n/kind bug\n-->\n"
        "/sig node <!-- or another -->\n<!-- never closed\n/approve"
    )
    assert prose_lines(description) == ["/lgtm", "/sig node"]


PIECES = [
    "```",
    "````",
    "~~~",
    "release-note",
    "docs",
    "\n",
    "\r\n",
    "<!--",
    "-->",
    "`",
    "NONE",
    " ",
    "> ",
    "word",
    ":",
]
SOUP = st.lists(st.sampled_from([*PIECES, "**Release note**:", "action required", "* "]), max_size=25).map("".join)


@given(SOUP)
def test_a_sealed_description_cannot_swallow_the_next_one(description):
    assert "Fixed it." in read_description(f"{sealed(description)}\n\nTitle\n\n{write_block('Fixed it.')}").notes


@given(SOUP)
def test_a_note_has_text_and_nothing_else_does(description):
    reading = read_description(description)
    assert bool(reading.text.strip()) == (reading.answer is Answer.NOTE)
