"""What `owners check` and `verify` report."""

import os
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubewright.index.tree import Index
from kubewright.owners import aliases, ownersfile
from kubewright.owners.check import check
from kubewright.repo.workspace import Workspace

ROOT = {"OWNERS": "approvers: [root]\n", "OWNERS_ALIASES": "aliases:\n  net-approvers: [net]\n  vacant:\n"}
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
BLOCKS, FAILS, WARNS = "blocks", "fails", "warns"


@pytest.mark.parametrize(
    ("text", "line", "effect", "words"),
    [
        ("approvers:\n\t- a\n", 2, BLOCKS, "not tabs"),
        ("- a\n", 1, BLOCKS, "must hold keys"),
        ("approvers: [a]\n---\napprovers: [b]\n", 3, BLOCKS, "second YAML document"),
        (b"approvers:\n- caf\xe9\n", 2, BLOCKS, "UTF-8"),
        ("labels: []\naprovers: [a]\n", 2, BLOCKS, 'did you mean "approvers"?'),
        ("options:\n  no_parent_owner: true\n", 2, BLOCKS, 'did you mean "no_parent_owners"?'),
        ("no_parent_owners: true\n", 1, BLOCKS, 'belongs under "options"'),
        ("options: {no_parent_owners: 'true'}\n", 1, BLOCKS, "neither true nor false"),
        ("approvers: [a]\napprovers: [b]\n", 2, BLOCKS, "given twice"),
        ("approvers: a\n", 1, BLOCKS, "not a list"),
        ("approvers:\n- a: b\n", 2, BLOCKS, "not a name"),
        ("filters:\n  '*.go': {approvers: [a]}\n", 2, BLOCKS, "not a Go regular expression"),
        ("filters:\n  '(?!x)': {approvers: [a]}\n", 2, BLOCKS, "not a Go regular expression"),
        ("filters:\n  a: {approvers: [a]}\n  a: {}\n", 3, BLOCKS, "given twice"),
        ("labels: [a]\nfilters:\n  a: {approvers: [a]}\n", 3, BLOCKS, "disables every filter"),
        pytest.param(BOMB, 15, BLOCKS, "expands to more than", id="alias bomb"),
        pytest.param("a: " + "[" * 100 + "]" * 100, 1, BLOCKS, "nested more than", id="deep"),
        ("filters:\n  '(a{1000}){1000}': {approvers: [a]}\n", 2, BLOCKS, "not a Go regular expression"),
        ("filters:\n  '\\pL{40}': {labels: [a]}\n", 2, BLOCKS, "too costly"),
        pytest.param("filters:\n" + "".join(f"  f{n}:\n" for n in range(300)), 202, BLOCKS, "200 filters", id="many"),
        ("approvers: [a]\nfilters:\n  a: {approvers: [b]}\n", 3, FAILS, "disables every filter"),
        ("labels:\n- ok\n- LGTM\n", 3, FAILS, "banned"),
        ("approvers:\n- a\n  - b\n", 2, FAILS, "neither a GitHub login nor an alias"),
        ("approvers: [a]\nfilters:\n  a: {labels: [b]}\n", 3, WARNS, "disables every filter"),
        ("filters:\n  '*.go': {labels: [a]}\n", 2, WARNS, "not a Go regular expression"),
        ("maintainers: [a]\n", 1, WARNS, "grants nothing"),
        ("assignees: [a]\n", 1, WARNS, "old key"),
        ("reviwers: [a]\n", 1, WARNS, 'did you mean "reviewers"?'),
        ("reviewers: [a]\nreviewers: [b]\n", 2, WARNS, "given twice"),
        ("approvers: [vacant]\n", 1, WARNS, "no members"),
        ("approvers: [nets-approvers]\n", 1, WARNS, 'did you mean "net-approvers"?'),
    ],
)
def test_each_fault_is_named_with_its_line(repo, text, line, effect, words):
    repo.write(ROOT | {"net/OWNERS": text})
    result = repo.run("owners", "check", "--format", "json")
    [finding] = result.json()
    assert (finding["path"], finding["line"]) == ("net/OWNERS", line)
    assert words in finding["message"]
    assert result.status == (effect != WARNS)
    assert repo.run("owners", "approved", "--by", "root", "net/a.go").status == (effect == BLOCKS)


def test_a_pattern_that_would_backtrack_for_ever_is_simply_matched(repo):
    repo.write(ROOT | {"net/OWNERS": "filters:\n  '^(a+)+$': {approvers: [net]}\n"})
    assert repo.run("owners", "approved", "--by", "net", f"net/{'a' * 200}b").status == 1
    assert repo.run("owners", "approved", "--by", "net", f"net/{'a' * 200}").status == 0


@pytest.mark.parametrize(("role", "status"), [("approvers", 1), ("reviewers", 0)])
def test_a_broken_alias_fails_only_if_it_approves(repo, role, status):
    repo.write(ROOT | {"OWNERS_ALIASES": "aliases:\n  team: someone\n", "net/OWNERS": f"{role}: [team]\n"})
    result = repo.run("owners", "check")
    assert result.status == status
    assert result.stdout.startswith("OWNERS_ALIASES:2: ")


def test_directories_that_nobody_can_approve_are_named_once(repo):
    repo.write({"OWNERS": "reviewers: [root]\n", "net/OWNERS": "approvers: [net]\n", "disk/a": "", "disk/b/c": ""})
    result = repo.run("owners", "check")
    assert result.status == 1
    assert result.stdout.startswith("OWNERS:1: nobody can approve disk/, OWNERS: no OWNERS file names an approver;")
    assert result.stdout.count("\n") == 1


@given(st.lists(st.sampled_from([*"-:[]{},&*!|>'\"#@%?\n\n\t a", "approvers", "filters", "aliases", ": ", "<<"])))
def test_no_text_makes_the_readers_raise(pieces):
    data = "".join(pieces).encode()
    file = ownersfile.parse(data, "OWNERS")
    assert not (file.broken and file.rules)
    assert all(finding.path == "OWNERS_ALIASES" for finding in aliases.parse(data).findings)


def verified(repo):
    """The places that `verify` reports, once the files are old enough for their stamps to be trusted."""
    newest = max(path.lstat().st_ctime for path in (repo.root, *repo.root.rglob("*")))
    while time.time() < newest + 0.03:
        time.sleep(0.01)
    index = Index(Workspace(str(repo.root)))
    findings = check(index)
    index.save()
    return [finding.path for finding in findings]


def test_verify_says_nothing_without_owners_files_or_about_ignored_ones(repo):
    repo.write({"a.go": "", ".gitignore": "venv/\n"})
    assert verified(repo) == []
    repo.write({"venv/lib/OWNERS": "["})
    assert verified(repo) == []
    repo.git("add", "--force", "venv")
    assert "venv/lib/OWNERS" in verified(repo)
    repo.git("rm", "-rq", "--cached", "venv")
    assert verified(repo) == []
    repo.write({".gitignore": ""})
    assert "venv/lib/OWNERS" in verified(repo)


def test_verify_notices_whatever_its_answer_depends_on(repo):
    steps = [
        (ROOT | {".bazelignore": "web\n", "web/a": ""}, []),
        ({"net/OWNERS": "aprovers: [net]\n"}, ["net/OWNERS"]),
        ({"net/OWNERS": "approvers: [net-approvers]\nlabels: [hold]\n"}, []),
        ({"kubewright.toml": "[owners]\nbanned-labels = ['hold']\n"}, ["net/OWNERS"]),
        ({"kubewright.toml": None, "OWNERS_ALIASES": "["}, ["OWNERS_ALIASES"]),
        (ROOT, []),
        ({"web/deep/OWNERS": "["}, ["web/deep/OWNERS"]),
        ({"web/deep/OWNERS": None, "OWNERS": "filters: {'^[^x]*$': {approvers: [root]}}\n"}, []),
        ({"web/deep/x": ""}, ["OWNERS"]),
        ({"web/deep/x": None}, []),
        ({"x": ""}, ["OWNERS"]),
    ]
    for files, expected in steps:
        repo.write(files)
        assert verified(repo) == verified(repo) == expected, files


def test_a_warm_check_imports_nothing_heavy_after_a_source_file_changes(repo):
    repo.write(ROOT | {"net/OWNERS": "maintainers: [net]\n"})
    verified(repo)
    repo.write({"net/a.go": ""})
    program = """if True:
        import sys
        from kubewright.index.tree import Index
        from kubewright.owners.check import check
        from kubewright.repo.workspace import Workspace
        print(len(check(Index(Workspace(".")))), {"yaml", "re2", "git", "dataclasses"} & set(sys.modules))
    """
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", program], cwd=repo.root, env=environment) == b"1 set()\n"


@pytest.mark.parametrize(
    ("path", "text", "status", "finding"),
    [
        ("net/OWNERS", "approvers:\n<<<<<<< HEAD\n- a\n=======\n- b\n>>>>>>> topic\n", 1, "2: a merge conflict"),
        ("net/OWNERS", "approvers:\n\xa0\xa0- a\n", 1, "2: this line has a no-break space"),
        ("net/OWNERS", "options:\n  no_parent_owners:\xa0true\n", 1, "2: this line has a no-break space"),
        ("OWNERS_ALIASES", "aliases:\n  team:\n  -\xa0a\n", 1, "3: this line has a no-break space"),
        ("net/OWNERS", "approvers: [a] #\xa0why\noptions:\n  no_parent_owners:\n", 0, '3: warning: "no_parent_owners"'),
    ],
)
def test_a_slip_that_is_hard_to_see_is_named(repo, path, text, status, finding):
    repo.write(ROOT | {path: text})
    result = repo.run("owners", "check")
    assert result.status == status and result.stdout.startswith(f"{path}:{finding}")
