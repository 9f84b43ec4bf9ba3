import pytest

from kubewright.release.changelog import section_of, with_section

NOTES = "# v1.1.0\n\n## Changes\n\n- New.\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", NOTES),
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
