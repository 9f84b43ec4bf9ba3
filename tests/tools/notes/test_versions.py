import random

import pytest

from kubewright.repo.semver import parse_version
from tests.support.history import block

ORDERED = "0.9.0 0.10.0 1.0.0-2 1.0.0-alpha 1.0.0-alpha.1 1.0.0-beta.2 1.0.0-beta.11 1.0.0-rc.1 1.0.0 1.0.1+build.5"


def test_versions_sort_semantically():
    names = ORDERED.split()
    assert sorted(random.Random(0).sample(names, len(names)), key=lambda name: parse_version(f"v{name}", "v")) == names


@pytest.mark.parametrize("name", ["v1.2", "v01.2.3", "v1.2.3-", "v1.2.3-01", "nightly", "api/v1.2.3", "v1.2.3\n"])
def test_other_tags_are_not_versions(name):
    assert parse_version(name, "v") is None


def release(history, tag, note):
    history.commit(note, block(note))
    history.repo.git("tag", "-a", "-m", tag, tag)


def since_previous(history, *arguments):
    return list(history.texts(*arguments).values())


def test_the_default_range_starts_at_the_highest_version(history, repo):
    release(history, "v0.9.0", "Nine.")
    release(history, "v0.10.0", "Ten.")
    history.commit("New", block("New."))
    repo.git("tag", "nightly")
    assert since_previous(history) == ["New."]
    assert since_previous(history, "..v0.10.0") == ["Ten."]


def test_two_tags_on_one_commit_give_that_release_with_its_prereleases(history, repo):
    release(history, "v1.0.0", "Old.")
    release(history, "v1.1.0-beta.1", "Beta.")
    release(history, "v1.1.0-rc.1", "Candidate.")
    assert since_previous(history) == ["Candidate."]
    repo.git("tag", "v1.1.0")
    assert since_previous(history) == ["Beta.", "Candidate."]
    assert history.draft().stdout.startswith("# v1.1.0\n\nChanges since v1.0.0.")


def test_a_hotfix_hides_no_unreleased_change(history, repo):
    release(history, "v1.0.0", "Old.")
    history.commit("Unreleased", block("Unreleased."))
    repo.git("switch", "-q", "-c", "hotfix", "v1.0.0")
    release(history, "v1.0.1", "Hotfix.")
    repo.git("switch", "-q", "main")
    assert since_previous(history) == ["Unreleased."]
    history.merge("Merge branch 'hotfix'", "hotfix")
    assert since_previous(history) == ["Unreleased."]


def test_main_and_a_release_branch_each_follow_their_own_last_version(history, repo):
    release(history, "v1.0.0", "Old.")
    history.commit("Shipped from a branch", block("Shipped."))
    repo.git("switch", "-q", "-c", "release-1.1")
    release(history, "v1.1.0", "Branch.")
    repo.git("switch", "-q", "-c", "release-1.0", "v1.0.0")
    history.commit("Patch", block("Patch."))
    assert "in v1.0.0..HEAD" in history.draft().stderr
    repo.git("switch", "-q", "main")
    history.commit("Next", block("Next."))
    assert since_previous(history) == ["Next."]


def test_a_tag_prefix_picks_one_series_of_tags(history, repo):
    release(history, "api/v1.0.0", "Old.")
    release(history, "v5.0.0", "Other.")
    history.commit("Configure", files={"kubewright.toml": '[notes]\ntag-prefix = "api/v"\n'})
    assert since_previous(history) == ["Other."]


def test_a_release_branch_that_merged_the_next_series_first_tag_keeps_to_its_own(history, repo):
    release(history, "v1.5.0-alpha.1", "Alpha.")
    repo.git("branch", "release-1.5")
    release(history, "v1.6.0-alpha.0", "Next series.")
    history.commit("Frozen", block("Frozen."))
    repo.git("switch", "-q", "release-1.5")
    release(history, "v1.5.0-beta.0", "Beta.")
    history.merge("Merge branch 'main'", "main")
    repo.git("switch", "-q", "main")
    release(history, "v1.6.0", "Six.")
    repo.git("switch", "-q", "release-1.5")
    assert "in v1.5.0-beta.0..HEAD" in history.draft().stderr
    release(history, "v1.5.0", "Five.")
    history.commit("Patch", block("Patch."))
    assert since_previous(history) == ["Patch."]
    assert repo.run("release", "cut", "v1.5.1", "--dry-run").status == 0


def test_a_release_branch_gets_its_first_tag_after_main_began_the_next_series(history, repo):
    release(history, "v1.4.0", "Old.")
    history.commit("Shared", block("Shared."))
    repo.git("branch", "release-1.5")
    release(history, "v1.6.0-alpha.0", "Next series.")
    assert "does not follow v1.6.0-alpha.0" in repo.run("release", "cut", "v1.5.0", "--dry-run").stderr
    repo.git("switch", "-q", "release-1.5")
    history.commit("Fix", block("Fixed."))
    assert "- Shared." in repo.run("release", "cut", "v1.5.0", "--dry-run").stdout


def test_a_prerelease_that_a_merge_brought_back_is_the_previous_version(history, repo):
    release(history, "v1.0.0", "Old.")
    repo.git("switch", "-q", "-c", "next")
    release(history, "v1.1.0-rc.1", "Candidate.")
    repo.git("switch", "-q", "main")
    history.commit("New", block("New."))
    history.merge("Merge branch 'next'", "next")
    assert since_previous(history) == ["New."]


def test_a_tag_of_a_tag_is_a_version_and_a_tag_of_a_tree_is_not(history, repo):
    release(history, "candidate", "Old.")
    repo.git("tag", "-a", "-m", "Promote", "v1.0.0", "candidate")
    repo.git("tag", "v2.0.0", "HEAD^{tree}")
    history.commit("New", block("New."))
    assert since_previous(history) == ["New."]
