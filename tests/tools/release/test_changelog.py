import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubewright.release.changelog import section_of, with_section

NOTES = "# v1.1.0\n\n## Changes\n\n- New.\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", NOTES),
        (
            "History\n=======\n\n1.0.0 (2020-01-01)\n-----\n",
            "History\n=======\n\n## v1.1.0\n\n### Changes\n\n- New.\n\n1.0.0 (2020-01-01)\n-----\n",
        ),
        ("# v1.0.0\n\n- Old.\n", f"{NOTES}\n# v1.0.0\n\n- Old.\n"),
        ("# Changelog\n\nAbout it.", "# Changelog\n\nAbout it.\n\n## v1.1.0\n\n### Changes\n\n- New.\n"),
        (
            "# Changelog\r\n\r\n## Unreleased\r\n\r\n## [1.0.0] - 2020-01-01\r\n",
            "# Changelog\r\n\r\n## Unreleased\r\n\r\n## v1.1.0\r\n\r\n### Changes\r\n\r\n- New.\r\n\r\n"
            "## [1.0.0] - 2020-01-01\r\n",
        ),
    ],
)
def test_a_section_goes_above_the_newest_release_in_the_changelogs_own_style(before, after):
    assert with_section(before, "v1.1.0", NOTES) == after
    assert section_of(after, "v1.1.0").endswith("## Changes\n\n- New.")


def test_notes_from_a_template_without_a_heading_get_one():
    assert with_section("", "v1.1.0", "- New.\n") == "# v1.1.0\n\n- New.\n"


def test_a_prerelease_or_a_mention_is_not_the_section_of_a_version():
    assert section_of("# v1.1.0-rc.1\n\n## Changelog since v1.1.0\n\n# v11.1.0\n", "v1.1.0") is None


@given(st.lists(st.sampled_from(["# ", "## ", "v1.0.0", "Text", "===", "---", "\n", "\r\n", " "])).map("".join))
def test_any_changelog_keeps_its_words_and_gives_the_new_section_back(before):
    after = with_section(before, "v1.1.0", "- New.\n")
    assert section_of(after, "v1.1.0") == "- New."
    assert [word for word in after.split() if word.strip("#") and word not in ("v1.1.0", "-", "New.")] == [
        word for word in before.split() if word.strip("#")
    ]
