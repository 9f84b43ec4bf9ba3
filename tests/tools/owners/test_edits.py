"""`owners add` and `owners remove`."""

import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubewright.owners import edits
from kubewright.owners.resolver import Owners
from kubewright.owners.sources import Overlay, WorkTree
from kubewright.repo.errors import UserError
from kubewright.repo.settings.owners import OwnersSettings

ROOT = {"OWNERS": "approvers:\n- root\n", "net/a.go": ""}

STYLES = [
    None,
    b"",
    b"\n\r\n",
    b"approvers: [a\n  b]\n",
    b"# only a comment",
    b"reviewers:\n",
    b"approvers: # none yet\nreviewers: []\n",
    b"approvers:\n- b\n- z\nreviewers:\n- z # why\n\n# trailing\n",
    b"\xef\xbb\xbfapprovers:\r\n    - a  \r\n    - @Z\r\n",
    b"approvers:\n  - z\n  - a",
    b"approvers:\r\n  - a\r\n  # - z",
    b"approvers:\r- a\r",
    b"approvers:\r\n- a\n- z\r\nlabels:\n- l\n",
    b"---\n# caf\xc3\xa9 \xf0\x9f\x98\x80\napprovers: [ a, 'z' ]  # two\n...\n",
    b"approvers: [\n  a,  # first\n  z,\n]\n",
    b"approvers: [ a ]\nreviewers: [ ]\n",
    b"  approvers:\n  - a\n  ",
    b"filters:\n  '.*':\n    labels:\n      - l\n  \\.go$:\n    approvers:\n      - a\n",
    b"filters:\n  \\.go$:\n    approvers:\n    - a\noptions:\n  no_parent_owners: false\n",
]


@pytest.mark.parametrize("text", STYLES)
@pytest.mark.parametrize("flags", [["--approver"], ["--reviewer", "--approver", "--required-reviewer"]])
def test_an_add_followed_by_a_remove_restores_the_file(repo, text, flags):
    repo.write(ROOT | ({} if text is None else {"net/OWNERS": text}))
    assert repo.run("owners", "add", "@Middle,007", "net", *flags).stdout == "changed net/OWNERS\n"
    assert repo.run("owners", "approved", "--by", "middle", "net/a.go").status == 0
    assert repo.run("owners", "remove", "middle,007", "net").status == 0
    path = repo.root / "net/OWNERS"
    assert (path.read_bytes() if path.exists() else None) == text


PIECES = [
    *(
        "approvers:",
        "reviewers:",
        "filters:",
        "'.*':",
        "\n",
        "\n",
        "\r\n",
        "\n  ",
        "\n- ",
        "\n  - ",
        " ",
        "a",
        "@B",
        "'c'",
    ),
    *(
        " [",
        "]",
        " {",
        "}",
        ", ",
        " # c",
        " &x ",
        " *x",
        " ~",
        " |",
        "? ",
        "---",
        "...",
        "!!str ",
        "<<:",
        "\u2028",
        "é",
    ),
]


@given(st.lists(st.sampled_from(PIECES), max_size=20))
def test_in_any_text_an_edit_changes_one_name_or_is_refused(pieces):
    before = Owners(
        Overlay(WorkTree("/dev/null"), {"OWNERS": "".join(["approvers:", *pieces]).encode()}), OwnersSettings()
    )
    with contextlib.suppress(UserError):
        place = edits.place_in_file(before, "OWNERS", "approvers", "joiner", None)
        edits.refuse_harm(before, planned := edits.plan(before, add=[place]), may_widen=True)
        after = edits.edited(before, planned)
        assert after.of("f").approvers == before.of("f").approvers | {"joiner"}
        assert edits.edited(after, edits.plan(after, remove=[place])).of("f").approvers == before.of("f").approvers


@pytest.mark.parametrize(
    ("before", "command", "after"),
    [
        ("reviewers:\n  - a\n  - z\n", "add m", "reviewers:\n  - a\n  - m\n  - z\n"),
        ("reviewers:\n- z\n- a # why\n# next\n", "add m", "reviewers:\n- z\n- a # why\n- m\n# next\n"),
        ("reviewers:\n- b\n- y\n", "add z,n1,m,M,a", "reviewers:\n- a\n- b\n- m\n- n1\n- y\n- z\n"),
        ("reviewers: []\n", "add b,a,B", "reviewers: [b, a]\n"),
        ("reviewers:\n- A\n", "add a", "reviewers:\n- A\n"),
        ("labels:\n- l\n", "add no --approver", 'labels:\n- l\napprovers:\n- "no"\n'),
        ("", "add a --filter \\.go$", 'filters:\n  "\\\\.go$":\n    reviewers:\n      - a\n'),
        ("reviewers:\n# leads\n- a # why\n- b\n- '@A'\n", "remove a .", "reviewers:\n# leads\n- b\n"),
        (
            "reviewers: [a, b, c]\napprovers: [b, a]\n",
            "remove a . --reviewer",
            "reviewers: [b, c]\napprovers: [b, a]\n",
        ),
        ("reviewers: [\n  a, # why\n  b\n]\n", "remove a .", "reviewers: [\n  b\n]\n"),
        ("reviewers: &all\n- a\n- b\napprovers: *all\n", "remove a .", "reviewers: &all\n- b\napprovers: *all\n"),
        ("approvers:\n- a\n", "remove a . --emeritus", "emeritus_approvers:\n- a\n"),
        ("labels:\n  - l\n  # - m\n# end\n", "add a", "labels:\n  - l\n  # - m\nreviewers:\n  - a\n# end\n"),
        ("reviewers:\n- a\n- b\nlabels:\n- a\n", "remove a,b .", "labels:\n- a\n"),
        (
            "approvers:\n- a\n- b\nreviewers:\n- a\n- c\n",
            "remove a,c . --emeritus",
            "approvers:\n- b\nemeritus_approvers:\n- a\nemeritus_reviewers:\n- c\n",
        ),
    ],
)
def test_the_diff_is_only_the_intended_lines(repo, before, command, after):
    repo.write(ROOT | {"net/OWNERS": before})
    assert repo.run("owners", *command.split(), cwd="net").status == 0
    assert repo.read("net/OWNERS") == after


@pytest.mark.parametrize(
    ("text", "command", "words"),
    [
        ("reviewers: &all [a]\napprovers: *all\n", "add b net", "by hand"),
        ("reviewers:\n- a: b\n", "add b net", "by hand"),
        ("approvers: [a\n", "add b net", "not valid YAML"),
        ("approvers: [a\n", "remove a", "mend that first"),
        ("approvers: [a]\n", "add b net --filter x", "would disable a filter"),
        ("", "add b net --filter *.go --approver", "not a Go regular expression"),
        ("", "add b net --filter *.go", "not a Go regular expression"),
        ("", "add a:b net", "neither a GitHub login"),
        ("", "add a b", "not a directory"),
        ("", "add a --alias nowhere", "no alias"),
        ("", "remove stranger", "not listed"),
        ("approvers: [a]\n", "remove root,a", "without enough approvers"),
        ("options: {no_parent_owners: true}\napprovers: [a]\n", "remove a", "to other people"),
    ],
)
def test_an_unsafe_edit_is_refused_and_changes_nothing(repo, text, command, words):
    repo.commit(files=ROOT | {"net/OWNERS": text})
    result = repo.run("owners", *command.split())
    assert result.status
    assert words in result.stderr
    assert repo.git("status", "--porcelain") == ""


def test_an_edit_through_a_link_is_judged_by_the_files_behind_it(repo):
    repo.write(ROOT | {"net/dns/OWNERS": "options: {no_parent_owners: true}\napprovers: [a]\n"})
    (repo.root / "link").symlink_to("net")
    assert "open net/dns/" in repo.run("owners", "remove", "a", "link/dns").stderr


@pytest.mark.parametrize("checkout", ["", "linked"])
def test_files_outside_a_sparse_checkout_count_but_are_not_written(repo, checkout):
    repo.commit(files=ROOT | {"api/v1/OWNERS": "options: {no_parent_owners: true}\napprovers: [a, b]\n"})
    if checkout:
        repo.git("worktree", "add", "-q", checkout)
    repo.git("-C", checkout or ".", "sparse-checkout", "set", "net")
    assert repo.run("owners", "approved", "--by", "root", "api/v1/a.go", cwd=checkout).status == 1
    assert repo.run("owners", "approved", "--by", "a", "api", cwd=checkout).status == 0
    assert "api/v1/OWNERS: this is outside the sparse" in repo.run("owners", "remove", "a", cwd=checkout).stderr


def test_a_file_that_only_a_filter_covers_keeps_its_approver(repo):
    repo.write({"OWNERS": "filters:\n  OWNERS: {approvers: [root]}\n  go$: {approvers: [go]}\n", "a.go": ""})
    assert "leave a.go without" in repo.run("owners", "remove", "go").stderr


def test_a_removed_person_does_not_come_back_with_a_filter_that_was_disabled(repo):
    repo.write(ROOT | {"net/OWNERS": "approvers: [leaver]\nfilters:\n  '.*':\n    approvers: [leaver, root]\n"})
    assert repo.run("owners", "remove", "leaver").status == 0
    assert repo.run("owners", "approved", "--by", "leaver", "net/a.go").status == 1


ALIASES = """\
aliases:
  net-approvers:
    - leaver
    - stayer
  net-emeritus_approvers:
    - earlier
  disk-approvers:
    - Leaver # since the start
  braces: {leaver, stayer}
"""


def test_removal_reaches_the_whole_tree_and_the_aliases(repo):
    files = {"net/OWNERS": "approvers:\n- net-approvers\n", "disk/OWNERS": "approvers:\n- disk-approvers\n"}
    repo.write(ROOT | files | {"OWNERS_ALIASES": ALIASES, "disk/ssd/OWNERS": files["disk/OWNERS"]})
    result = repo.run("owners", "remove", "leaver", "--emeritus", cwd="net")
    assert result.stdout == "changed OWNERS_ALIASES\nchanged disk/OWNERS\n"
    assert repo.read("OWNERS_ALIASES") == (
        "aliases:\n  net-approvers:\n    - stayer\n  net-emeritus_approvers:\n    - earlier\n    - leaver\n"
        "  disk-approvers:\n  braces: {stayer}\n"
    )
    assert repo.read("disk/OWNERS") == "approvers:\n- disk-approvers\nemeritus_approvers:\n- leaver\n"


def test_a_person_leaves_a_thousand_aliases_at_once(repo):
    def aliases(members):
        return "aliases:\n" + "".join(f"  team-{number}: [{members}]\n" for number in range(1000))

    repo.write(ROOT | {"OWNERS_ALIASES": aliases("leaver, stayer")})
    assert repo.run("owners", "remove", "leaver").status == 0
    assert repo.read("OWNERS_ALIASES") == aliases("stayer")


@pytest.mark.parametrize(
    ("opening", "item", "gap", "closing"),
    [("[", "{}", ", ", "]"), ("[\n", "    {},", "\n", "\n  ]"), ("\n", "    {}:", "\n", "")],
)
def test_thousands_of_people_leave_one_list_at_once(repo, opening, item, gap, closing):
    def aliases(members):
        return f"aliases:\n  team: {opening}{gap.join(map(item.format, members))}{closing}\n"

    people = [f"person-{number}" for number in range(3000)]
    staying = people[7::100]
    repo.write(ROOT | {"OWNERS_ALIASES": aliases(people)})
    assert repo.run("owners", "remove", ",".join({*people} - {*staying})).status == 0
    assert repo.read("OWNERS_ALIASES") == aliases(staying)


@pytest.mark.parametrize("alias", ["net-approvers", "braces", "empty"])
def test_an_alias_is_restored_too(repo, alias):
    repo.write(ROOT | {"OWNERS_ALIASES": f"{ALIASES}  empty:\n"})
    assert repo.run("owners", "add", "joiner", "--alias", alias).status == 0
    assert "joiner" in repo.read("OWNERS_ALIASES")
    assert repo.run("owners", "remove", "joiner", "--alias", alias).status == 0
    assert repo.read("OWNERS_ALIASES") == f"{ALIASES}  empty:\n"


def test_front_matter_is_edited_and_the_text_below_is_not(repo):
    page = "---\napprovers:\n- a\n- b\n---\n- a\n"
    repo.write(ROOT | {"kubewright.toml": "[owners]\nmarkdown = true\n", "page.md": page})
    assert repo.run("owners", "remove", "a").status == 0
    assert repo.read("page.md") == "---\napprovers:\n- b\n---\n- a\n"


def test_a_dry_run_prints_a_patch(repo):
    repo.commit(files=ROOT)
    patch = repo.run("owners", "add", "second", "--approver", "--dry-run").stdout
    assert repo.git("status", "--porcelain") == ""
    repo.git("apply", stdin=patch)
    assert repo.read("OWNERS") == "approvers:\n- root\n- second\n"
