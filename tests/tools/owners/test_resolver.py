"""Who owns a path, from a work tree and from a bare repository alike."""

import pytest

from kubewright.owners.resolver import Owners
from kubewright.repo.git import Git
from kubewright.repo.settings.owners import OwnersSettings

TREE = {
    "OWNERS": "approvers: [root]\nreviewers: [root-reviewer]\nrequired_reviewers: [auditor]\nlabels: [Everything]\n",
    "OWNERS_ALIASES": """
        aliases:
          Net-Team: [Net-One, "@net-two"]
          braces: {brace-one, brace-two}
          empty:
          nested: [net-team, direct]
    """,
    "net/OWNERS": "approvers: [NET-TEAM]\nlabels: [sig/net]\nemeritus_approvers: [retired]\nassignees: [old]\n",
    "net/dns/OWNERS": "reviewers: [dns-reviewer]\n",
    "api/OWNERS": "options: {no_parent_owners: true}\napprovers: [api]\n",
    "api/v1/OWNERS": "approvers: [v1]\n",
    "mixed/OWNERS": """
        options: {no_parent_owners: true}
        filters:
          ".*": {labels: [mixed]}
          '\\.go$': {approvers: [go], labels: [go]}
          '^docs/': {approvers: [docs]}
          '(?i)^[[:alpha:]]+\\.md\\z': {approvers: [prose]}
    """,
    "braces/OWNERS": "approvers: [braces]\n",
    "nested/OWNERS": "approvers: [nested]\n",
    "vacant/OWNERS": "options: {no_parent_owners: true}\napprovers: [empty]\n",
    "shared/OWNERS": "reviewers: &people [shared]\napprovers: *people\n",
    "vendor/OWNERS": "approvers: [deps]\n",
    "vendor/k8s.io/api/OWNERS": "approvers: [upstream]\n",
    "_output/bin/OWNERS": "approvers: [built]\n",
    "guide.md": "---\ntitle: Guide\napprovers: [Writer]\n---\nText\n\n---\n",
    "ruler.md": "---\nNot: [yaml\n---\n",
    "sp ace/é/OWNERS": "approvers: [accent]\n",
}


@pytest.fixture(params=["work tree", "bare repository"])
def load(request, repo, tmp_path):
    def load(files, **settings):
        commit = repo.commit(files=files)
        if request.param == "work tree":
            return Owners.in_work_tree(str(repo.root), OwnersSettings(**settings))
        repo.git("clone", "-q", "--bare", ".", str(tmp_path / "bare"))
        return Owners.at(Git(str(tmp_path / "bare")), commit, OwnersSettings(**settings))

    return load


def test_a_revision_gives_the_same_answers_whichever_paths_it_expects(repo):
    odd = ("-r/OWNERS", ":(top)/OWNERS", "st*r/OWNERS")
    commit = repo.commit(files=TREE | dict.fromkeys(odd, "approvers: [odd]\n"))
    whole = Owners.at(git := Git(str(repo.root)), commit, OwnersSettings())
    paths = [*odd, "mixed/docs/a.go", "net/dns", "sp ace/é/a", "guide.md/below"]
    for near in (*([path] for path in paths), ["", "net"]):
        narrow = Owners.at(git, commit, OwnersSettings(), near)
        assert [*map(narrow.source.is_directory, near)] == [*map(whole.source.is_directory, near)]
        assert approvers_of(narrow, near + paths) == approvers_of(whole, near + paths)
        assert narrow.source.paths() == whole.source.paths()


def test_a_revision_reads_nothing_that_the_expected_paths_do_not_need(repo):
    commit = repo.commit(files=TREE)
    unrelated = repo.git("rev-parse", "HEAD:mixed")
    (repo.root / ".git/objects" / unrelated[:2] / unrelated[2:]).unlink()
    assert repo.run("owners", "approved", "--by", "net-one", "--rev", commit, "net/a.go").status == 0


def approvers_of(owners, paths):
    return {path: " ".join(sorted(owners.of(path).approvers)) for path in paths}


def test_approvers_follow_prows_rules(load):
    expected = {
        "": "root",
        "main.go": "root",
        "no/such/file": "root",
        "net/": "net-one net-two root",
        "net/dns/a.go": "net-one net-two root",
        "network/a.go": "root",
        "api/types.go": "api",
        "api/v1/types.go": "api v1",
        "mixed/deep/a.go": "go",
        "mixed/docs/a.go": "docs go",
        "mixed/deep/docs/a.txt": "root",
        "mixed/README.MD": "prose",
        "braces/a": "brace-one brace-two root",
        "nested/a": "direct root",
        "vacant/a": "root",
        "shared/a": "root shared",
        "vendor/k8s.io/api/a.go": "deps root",
        "_output/bin/a": "root",
        "guide.md": "root",
        "sp ace/é/\udcff": "accent root",
    }
    assert approvers_of(load(TREE), expected) == expected


def test_no_parent_owners_stops_each_role_on_its_own(load):
    owners = load(TREE)
    api = owners.of("api/types.go")
    assert (api.reviewers, api.required_reviewers, api.labels) == ({"root-reviewer"}, {"auditor"}, {"Everything"})
    assert owners.of("mixed/a.go").labels == {"mixed", "go"}
    assert owners.of("net/dns/a.go").labels == {"Everything", "sig/net"}
    assert owners.of("net/dns/a.go").owners_file == "net/OWNERS"


def test_front_matter_owns_only_its_own_file(load):
    expected = {"guide.md": "root writer", "ruler.md": "root", "other.md": "root"}
    assert approvers_of(load(TREE, markdown=True), expected) == expected


def test_ignored_directories_are_patterns_that_replace_the_defaults(load):
    expected = {"api/v1/a": "api", "vendor/k8s.io/api/a": "deps root upstream"}
    assert approvers_of(load(TREE, ignore=("api/.",)), expected) == expected


def test_a_broken_file_blocks_its_subtree_and_its_parents_approve_the_repair(load):
    owners = load(TREE | {"net/OWNERS": "approvers: [net\n", "net/dns/OWNERS": "approvers: [dns]\n"})
    expected = {"net/a.go": "", "net/dns/a.go": "", "net/OWNERS": "root", "main.go": "root", "api/a.go": "api"}
    assert approvers_of(owners, expected) == expected
    assert owners.of("net/a.go").blocked_by.path == "net/OWNERS"


def test_a_huge_file_is_refused_and_a_large_one_is_read(load):
    padding = "# padding\n"
    owners = load(TREE | {"net/OWNERS": padding * 300_000, "api/OWNERS": padding * 9_000 + "approvers: [api]\n"})
    assert "larger than the limit" in owners.of("net/a").blocked_by.message
    assert owners.of("api/a").approvers == {"api", "root"}


def test_a_symbolic_link_grants_nothing(load, repo):
    repo.write({"linked/a": ""})
    (repo.root / "linked/OWNERS").symlink_to("../api/OWNERS")
    assert load(TREE).of("linked/a").approvers == {"root"}


@pytest.mark.parametrize(
    "aliases",
    [
        "aliases:\n  team:\n  - one\n   other: [two\n",
        "aliases:\n  team\n    - one\n  other:\n    - two\n",
        "aliases:\n  team: one\n",
        "aliases:\n  team: [one]\n  team: [two]\n",
        "aliases:\nteam:\n- one\n",
        "alias:\n  team: [one]\n",
        "aliases:\n  - team:\n    - one\n",
        "aliases:\n  team: [other]\n  other: [one]\n",
    ],
)
def test_a_broken_alias_is_no_login_and_does_not_lift_no_parent_owners(load, aliases):
    sealed = "options: {no_parent_owners: true}\napprovers: [team]\n"
    owners = load({"OWNERS": "approvers: [root]\n", "OWNERS_ALIASES": aliases, "api/OWNERS": sealed})
    assert approvers_of(owners, ["api/a", "OWNERS_ALIASES"]) == {"api/a": "", "OWNERS_ALIASES": "root"}


@pytest.mark.parametrize(
    "text",
    [
        b"approvers:\n- dev\n- 1234\n- no\n- 007\n- null\n- 1e3\n",
        b"\xef\xbb\xbfapprovers:\r\n- dev\r\n- 1234\r\n- no\r\n- 007\r\n- null\r\n- 1e3",
        b"---\nApprovers:  \n  - @Dev  \n  -\n  - '1234' # x\n\n  - NO\n  - \"@007\"\n  - Null\n  - 1E3\nlabels: []\n",
        b"approvers: [@dev, 1234, no, 007, null, 1e3, dev]\nreviewers:\noptions:\nfilters: {}\n...\n",
    ],
)
def test_files_as_people_type_them_give_the_same_answer(repo, text):
    repo.write({"OWNERS": text})
    answer = repo.run("owners", "who", "a.go", "--format", "json").json()["a.go"]
    assert answer["approvers"] == ["007", "1234", "1e3", "dev", "no", "null"]
    assert repo.run("owners", "check").stdout == ""


def test_who_names_the_line_of_each_grant_from_a_subdirectory(repo):
    repo.write(TREE)
    lines = [line.split() for line in repo.run("owners", "who", "dns", cwd="net").stdout.splitlines()]
    assert lines[:5] == [
        ["dns"],
        ["approvers"],
        ["net-one", "net/OWNERS:1", "through", "net-team"],
        ["net-two", "net/OWNERS:1", "through", "net-team"],
        ["root", "OWNERS:1"],
    ]
    assert ["dns-reviewer", "net/dns/OWNERS:1"] in lines
    assert ["sig/net", "net/OWNERS:2"] in lines


def test_who_reads_a_revision_whose_directory_is_gone(repo):
    first = repo.commit(files=TREE)
    repo.git("rm", "-rq", "api")
    assert repo.run("owners", "who", "api", "--rev", first, "--format=json").json()["api"]["approvers"] == ["api"]
    assert repo.run("owners", "who", "api", "--rev", "nowhere").status == 2
