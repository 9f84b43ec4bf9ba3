"""Whether a change is approved, and whom to ask."""

from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubewright.owners.approval import decide, labels
from kubewright.owners.cover import smallest_cover
from kubewright.owners.resolver import Owners
from kubewright.owners.sources import Overlay, WorkTree
from kubewright.owners.suggestion import suggest
from kubewright.repo.settings.owners import OwnersSettings

TREE = {
    "OWNERS": "filters:\n  '.*': {approvers: [root, deputy]}\n  '^go\\.mod$': {approvers: [deps]}\n",
    "net/OWNERS": "approvers: [net, both]\nreviewers: [net-one, net-two, net-three]\nlabels: [sig/net, LGTM]\n",
    "net/dns/OWNERS": "approvers: [dns]\n",
    "disk/OWNERS": "approvers: [disk, both]\nreviewers: [disk-one]\nrequired_reviewers: [auditor]\n",
    "api/OWNERS": "options: {no_parent_owners: true}\napprovers: [api]\n",
    "jobs/OWNERS": "options: {auto_approve_unowned_subfolders: true}\napprovers: [jobs]\n",
    "jobs/owned/OWNERS": "approvers: [owner]\n",
    "jobs/broken/OWNERS": "approvers: {\n",
    "free/OWNERS": "options: {auto_approve_unowned_subfolders: true}\n",
}


def in_memory(files, **options):
    encoded = {path: text.encode() for path, text in files.items()}
    return Owners(Overlay(WorkTree("/dev/null"), encoded), OwnersSettings(**options))


@pytest.mark.parametrize(
    ("paths", "by", "uncovered"),
    [
        ("main.go", "", "main.go"),
        ("main.go", "@Root", ""),
        ("net/a disk/a", "root", ""),
        ("net/a disk/a", "net disk", ""),
        ("net/a disk/a", "both", ""),
        ("net/a disk/a", "net stranger", "disk/a"),
        ("net/a net/dns/a", "dns", "net/a"),
        ("net/a", "net-one", "net/a"),
        ("main.go api/a", "root", "api/a"),
        ("go.mod", "deps", ""),
        ("go.mod pkg/a.go", "deps", "pkg/a.go"),
        ("jobs/a", "", "jobs/a"),
        ("jobs/new/a jobs/new/deep/a free/new/a", "", ""),
        ("jobs/new/a net/a", "", "net/a"),
        ("jobs/owned/a jobs/owned/deep/a", "", "jobs/owned/a jobs/owned/deep/a"),
        ("jobs/broken/a jobs/broken/OWNERS", "", "jobs/broken/OWNERS jobs/broken/a"),
        ("jobs/broken/a jobs/broken/OWNERS", "jobs", "jobs/broken/a"),
    ],
)
def test_approval_is_decided_file_by_file(paths, by, uncovered):
    decision = decide(paths.split(), by.split(), in_memory(TREE))
    assert (decision.uncovered, decision.approved) == (uncovered.split(), not uncovered)


def test_an_empty_change_is_not_approved():
    assert not decide([], ["root"], in_memory(TREE)).approved


def test_auto_approval_at_the_root_spares_the_roots_own_files():
    owners = in_memory({"OWNERS": TREE["jobs/OWNERS"]})
    assert decide(["OWNERS", "new/a"], [], owners).uncovered == ["OWNERS"]


def test_two_required_approvers_are_two_people():
    owners = in_memory(TREE, required_approvers=2)
    assert not decide(["net/a"], ["net", "@NET"], owners).approved
    assert decide(["net/a"], ["net", "root"], owners).approved
    assert "name only 1" in decide(["api/a"], ["api"], owners).areas[0].obstacle


def test_a_banned_label_is_never_applied():
    assert labels(["net/a"], in_memory(TREE)) == ["sig/net"]


PEOPLE = st.lists(st.sampled_from(["one", "two", "three", "four"]), max_size=3)
DIRECTORIES = st.sampled_from(["", "a/", "a/b/", "a/b/c/", "d/"])
PATHS = st.builds(str.__add__, DIRECTORIES, st.sampled_from(["x.go", "go.mod", "OWNERS"]))
FILES = st.just("approvers: [") | st.builds(
    "options: {{no_parent_owners: {}, auto_approve_unowned_subfolders: {}}}\n{}".format,
    st.booleans(),
    st.booleans(),
    st.builds("approvers: {}".format, PEOPLE)
    | st.builds("filters: {{'.*': {{approvers: {}}}, mod: {{approvers: {}}}}}".format, PEOPLE, PEOPLE),
)
TREES = st.dictionaries(DIRECTORIES.map(lambda directory: f"{directory}OWNERS"), FILES, min_size=1)


@settings(max_examples=300)
@given(TREES, st.lists(PATHS, min_size=1), PATHS, PEOPLE, st.integers(1, 2))
def test_adding_a_file_to_a_change_never_makes_it_easier_to_approve(files, paths, extra, by, required):
    before = decide(paths, by, in_memory(files, required_approvers=required))
    after = decide([extra, *paths], by, in_memory(files, required_approvers=required))
    assert set(before.uncovered) <= set(after.uncovered)
    assert before.approved or not after.approved


@given(TREES, PATHS, st.data())
def test_breaking_a_file_lets_nobody_new_approve_anything_but_its_repair(files, path, data):
    broken = data.draw(st.sampled_from(sorted(files)))
    before, after = in_memory(files).of(path), in_memory(files | {broken: "["}).of(path)
    assert path == broken or (after.approvers <= before.approvers and after.auto_approved <= before.auto_approved)


@given(TREES, st.lists(PATHS, min_size=1), st.integers(1, 2))
def test_the_suggested_approvers_cover_all_that_can_be_covered_without_the_author(files, paths, required):
    owners = in_memory(files, required_approvers=required)
    picked = suggest(paths, owners, author="One")
    assert "one" not in picked.approvers + picked.reviewers
    assert picked.uncovered == decide(paths, picked.approvers, owners).uncovered
    assert picked.uncovered == decide(paths, ["two", "three", "four"], owners).uncovered


@given(st.lists(st.tuples(st.frozensets(st.sampled_from("abcdefg"), min_size=2), st.integers(1, 2)), max_size=9))
def test_no_cover_is_smaller(needs):
    def meets(people):
        return all(len(wanted.intersection(people)) >= count for wanted, count in needs)

    cover = smallest_cover(needs, "abcdefg")
    assert meets(cover)
    assert not cover or not any(map(meets, combinations("abcdefg", len(cover) - 1)))


def test_the_cover_beats_taking_the_busiest_person_first():
    needs = [(frozenset(people), 1) for people in ("ax", "axp", "aq", "bx", "bxr", "bs")]
    assert smallest_cover(needs, "xabpqrs") == ["a", "b"]


@pytest.mark.parametrize(
    ("paths", "options", "approvers"),
    [
        ("", {}, ""),
        ("net/a disk/a", {}, "both"),
        ("net/a disk/a", {"author": "both"}, "disk net"),
        ("net/a disk/a net/dns/a api/a", {}, "api both"),
        ("net/dns/a", {}, "dns"),
        ("net/dns/a api/a", {"approved_by": ["Net"]}, "api"),
        ("net/dns/a api/a", {"assignees": ["Root", "stranger"]}, "api root"),
        ("net/a", {"activity": {"net": 1.0, "root": 9.0}}, "net"),
        ("net/dns/a", {"author": "dns", "activity": {"both": 1.0}}, "both"),
        ("jobs/new/a", {}, ""),
    ],
)
def test_suggested_approvers_are_few_and_near(paths, options, approvers):
    assert suggest(paths.split(), in_memory(TREE), **options).approvers == approvers.split()


def test_reviewers_spread_over_the_change_and_favour_recent_work():
    picked = suggest(["net/a", "net/b", "disk/a"], in_memory(TREE), activity={"net-two": 0.1})
    assert (picked.reviewers, picked.required_reviewers) == (["net-two", "disk-one"], ["auditor"])


def test_a_seed_repeats_its_answer_and_seeds_share_the_load():
    def picks():
        return [suggest(["net/a"], in_memory(TREE), seed=seed).reviewers[0] for seed in range(30)]

    assert picks() == picks()
    assert set(picks()) == {"net-one", "net-two", "net-three"}


@pytest.fixture
def branch(repo):
    repo.commit(files=TREE | {"api/a.go": "package api\n", "net/a.go": "", "kubewright.toml": "[owners]\n"})
    repo.git("switch", "-qc", "topic")
    return repo


def test_a_rename_needs_approval_for_both_names(branch):
    branch.git("mv", "api/a.go", "net/moved.go")
    branch.commit()
    result = branch.run("owners", "approved", "--by", "net", "--since", "main")
    assert result.status == 1
    assert result.stdout == "not approved: 1 of 2 files are uncovered\napi/OWNERS: needs 1 of api\n  api/a.go\n"
    assert branch.run("owners", "approved", "--by", "net,api", "--since", "main").status == 0


def test_a_change_cannot_appoint_its_own_approver_or_loosen_its_settings(branch):
    branch.commit(files={"api/OWNERS": "approvers: [root]\n", "kubewright.toml": "[owners]\nignore = ['api']\n"})
    result = branch.run("owners", "approved", "--by", "root", "--since", "main", "--format", "json")
    assert result.json()["uncovered"] == ["api/OWNERS"]


def test_a_directory_stands_for_its_files_and_a_dash_for_a_list(branch):
    assert branch.run("owners", "approved", "--by", "root", ".").status == 1
    assert branch.run("owners", "approved", "--by", "root", "net").status == 0
    result = branch.run("owners", "approved", "--by", "net", "-", "--format=json", stdin=b"net/a.go\r\napi/a.go\r\n")
    assert result.json()["uncovered"] == ["api/a.go"]


def test_suggest_learns_from_history_and_leaves_out_the_author(branch, monkeypatch):
    branch.git("switch", "-q", "main")
    branch.git("switch", "-qc", "earlier")
    branch.commit(files={"net/a.go": "1"})
    branch.git("switch", "-q", "main")
    branch.git("merge", "--no-ff", "earlier", "-m", "Merge pull request #1 from Net-Three/earlier")
    branch.git("switch", "-qc", "later")
    monkeypatch.setenv("GIT_AUTHOR_EMAIL", "12+net@users.noreply.github.com")
    branch.commit(files={"net/a.go": "2"})
    picked = branch.run("owners", "suggest", "--format", "json").json()
    assert (picked["author"], picked["approvers"], picked["reviewers"][0]) == ("net", ["both"], "net-three")


def test_suggest_works_before_the_first_commit(repo):
    repo.write(TREE)
    assert repo.run("owners", "suggest", "api/a.go").stdout == "approvers: api\nreviewers: api\n"
