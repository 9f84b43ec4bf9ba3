"""Pull requests from opened to ready, through `bot once` against the stand-in."""

import time

import pytest

from kubewright.bot import record as records
from kubewright.bot.record import Content, Record, Vote
from kubewright.bot.webhook import News
from kubewright.bot.worker import Worker
from kubewright.forge.github.limits import WriteBudget
from kubewright.forge.github.repository import connect_to
from kubewright.repo.settings.github import GithubSettings


@pytest.fixture(autouse=True)
def ci_by_hand(github, project):
    github.ci = None


def test_a_new_pull_request_gets_labels_reviewers_and_one_comment(github, project):
    pull = project.propose(body="<!--\n/kind feature\n-->\n/kind bug\n```release-note\nProxies reconnect.\n```")
    bare = project.propose("b", body="", draft=True)
    github.fail("POST .*/comments", after=True)
    project.once()
    assert pull.labels == {"kind/bug", "sig/network", "release-note"}
    assert pull.requested == {"net-reviewer", "net-approver"} and not bare.requested
    assert bare.labels == {"sig/network", "do-not-merge/release-note-label-needed", "do-not-merge/work-in-progress"}
    for words in ("Needs lgtm", "Try `net-approver`", "`net/a`: one of `net-approver`", "Proxies reconnect."):
        assert words in project.status(pull)

    github.comment(pull, "contributor", "/remove-sig network\n/assign net-approver stranger\n/uncc net-reviewer")
    github.comment(pull, "passer-by", "/lgtm")
    github.comment(pull, "writer", "/lgtm")
    github.comment(bare, "contributor", "/release-note-none\n/hold\n/cc writer")
    for _ in range(2):
        project.once()
        project.forget()
    assert (pull.labels, pull.assignees) == ({"kind/bug", "release-note", "lgtm"}, {"net-approver"})
    assert pull.requested == {"net-approver"} and bare.requested == {"writer"}
    assert bare.labels == {"sig/network", "release-note-none", "do-not-merge/hold", "do-not-merge/work-in-progress"}
    assert "@passer-by: `/lgtm` does not count" in project.status(pull) and "`stranger`" in project.status(pull)
    assert not github.pushed


def test_labels_and_forged_records_approve_nothing(github, project):
    pull, edited = project.propose(), project.propose("b")
    project.once()
    for each in (pull, edited):
        content = Content(each.head, "", "", "main")
        said = github.comment(each, "net-approver", "Looking")
        votes = (Vote("net-approver", f"c{said.id}", content),)
        forged = records.encode(Record(lgtms=votes, approvals=votes), each.number)
        github.edit(each, labels={"lgtm", "approved"})
    github.comment(pull, "forger", forged)
    github.edit_comment(edited, edited.comments[0], "writer", forged)
    github.edit_comment(edited, said, "writer", "/lgtm\n/approve")
    project.forget()
    project.once()
    assert not (pull.labels | edited.labels) & {"lgtm", "approved"} and not github.pushed
    assert "Needs approval" in project.status(edited)


def test_an_lgtm_is_never_applied_to_a_later_push(github, project):
    late, same_second, unknown = (project.propose(name) for name in "abc")
    project.once()
    github.comment(late, "net-approver", "/lgtm\n/approve")
    github.push(late, {"net/a": "unseen"})
    github.step = 0
    github.push(same_second, {"net/b": "unseen"})
    github.comment(same_second, "net-approver", "/lgtm\n/approve").created = same_second.pushes[-1][0]
    github.step = 2
    github.push(unknown, {"net/c": "seen"})
    github.edit(unknown, fork="deleted")
    github.comment(unknown, "net-approver", "/lgtm\n/approve")
    project.once()
    for pull in (late, same_second, unknown):
        assert not pull.labels & {"lgtm", "approved"} and "please give it again" in project.status(pull)
    github.comment(unknown, "net-approver", "/lgtm\n/approve")
    assert project.once("--format", "json").json()["queues"] == {"main": [unknown.number]}


def test_what_a_push_keeps(github, project):
    reworded, reparented = project.ready(), project.ready("b")
    extended = project.ready(files={"net/c": "c", "top": "top"})
    github.comment(extended, "root-approver", "/approve")
    project.once()
    github.push(reworded, {"net/a": "a"}, "Better words", onto="main")
    github.push(extended, {"net/c": "changed"})
    github.commit("main", {"net/fix": "fix"})
    github.push(reparented, {"net/b": "b", "net/fix": None}, onto="main")
    project.forget()
    project.once()
    assert {"lgtm", "approved"} <= reworded.labels
    assert not (reparented.labels | extended.labels) & {"lgtm", "approved"}
    assert "`net/c`: one of" in project.status(extended) and "`top`" not in project.status(extended)


def test_reviews_count_for_the_commit_that_they_are_of(github, project):
    approved, outdated, dismissed, opposed = (project.propose(name) for name in "abcd")
    seen = outdated.head
    github.push(outdated, {"net/b": "changed"})
    github.review(outdated, "net-approver", commit=seen)
    github.review(approved, "root-approver", "PENDING", "/hold")
    reviews = [github.review(pull, "net-approver") for pull in (approved, dismissed, opposed)]
    assert project.once("--format", "json").json()["queues"] == {"main": [1, 3, 4]}
    github.dismiss(dismissed, reviews[1])
    github.review(opposed, "net-approver", "CHANGES_REQUESTED")
    assert project.once("--format", "json").json()["queues"] == {"main": [1]}


def test_settings_and_owners_come_from_the_base(github, project):
    usurper = project.propose(files={"net/OWNERS": "approvers: [contributor]", "net/a": "a"})
    loosener = project.ready(files={"kubewright.toml": "[bot]\nrunner = 'local'"}, by="writer")
    workflow = project.propose(files={".github/workflows/ci.yml": "on: push"}, author="root-approver")
    breaker = project.ready(files={"net/OWNERS": "approvers: [", "kubewright.toml": "[bto]"}, by="root-approver")
    github.comment(usurper, "contributor", "/approve")
    for pull in (usurper, workflow):
        github.comment(pull, "net-reviewer" if pull is usurper else "writer", "/lgtm")
    assert project.once("--format", "json").json()["blocked"] == {
        str(usurper.number): ["Needs approval"],
        str(loosener.number): ["Needs approval", "Needs a root approver"],
        str(workflow.number): ["Needs a root approver"],
        str(breaker.number): ["Breaks OWNERS or settings"],
    }
    assert "do-not-merge/invalid-owners-file" in breaker.labels and 'did you mean "bot"' in project.status(breaker)
    github.commit("main", {"net/OWNERS": "approvers: [contributor]"})
    project.once()
    assert "approved" in usurper.labels


def test_a_rename_on_the_base_cannot_carry_a_change_out_of_its_approvers_reach(github, project):
    lines = "".join(f"line {number}\n" for number in range(20))
    github.commit("main", {"net/tool": lines})
    moved, conflicting = project.ready(files={"net/tool": lines + "more\n"}), project.ready(files={"net/proxy.go": "a"})
    project.once()
    github.commit("main", {"net/tool": None, "hack/tool": lines, "net/proxy.go": "b"})
    project.once()
    assert "`hack/tool`: one of `root-approver`" in project.status(moved)
    assert "needs-rebase" in conflicting.labels and not project.candidates()


def test_a_change_of_base_needs_a_new_review(github, project):
    github.commit("release-1", {}, start="main")
    github.commit("feature", {}, start="main")
    pull, elsewhere = project.propose(), project.ready("b", base="feature")
    github.review(pull, "net-approver")
    project.once()
    github.edit(pull, base="release-1")
    project.once()
    assert not pull.labels & {"lgtm", "approved"} and not elsewhere.labels and len(elsewhere.comments) == 1


def test_a_label_in_another_case_is_the_same_label_and_a_settled_bot_writes_nothing(github, project):
    github.labels.add("LGTM")
    pull = project.ready()
    project.once()
    github.exchanges.clear()
    project.once()
    project.forget()
    project.once()
    assert "LGTM" in pull.labels and "being tested" in project.status(pull) and len(github.pushed) == 1
    assert all(line.startswith("GET") or line.endswith("graphql") for line in github.counted)


def test_a_long_read_is_split_if_it_fails_and_leaves_other_comments_alone(github, project):
    pull = project.propose()
    for _ in range(2):
        project.once()
        github.wait(200)
    for number in range(2, 60):
        github.add_merged(number, f"{number:040x}")
    project.machine.write({"kubewright.toml": "[github]\nretries = 0"})
    github.fail("graphql", times=0)
    github.intercept("GET .*/pulls", lambda: setattr(github.faults[0], "times", 1))
    project.once()
    assert pull.comments[0].edited is None and not github.faults[0].times


def test_commands_are_found_past_the_first_page(github, project):
    pull = project.propose()
    for number in range(130):
        github.comment(pull, "passer-by", f"Me too, {number}")
    github.comment(pull, "net-reviewer", "/lgtm")
    project.once()
    assert "lgtm" in pull.labels


def test_a_pull_request_that_github_will_not_let_us_change_stops_no_other(github, project):
    locked, other = project.ready(), project.ready("b")
    github.fail(f"POST .*/issues/{locked.number}/", 403, times=99)
    report = project.once("--format", "json", status=1).json()
    assert report["queues"] == {"main": [other.number]} and report["problems"][0].startswith("#1: GitHub answered")


def test_a_dry_run_says_what_it_would_do_and_writes_nothing(github, project):
    project.ready()
    result = project.once("--dry-run")
    assert "dry run: #1: labels +approved +lgtm" in result.stderr and "main: 1 in the queue (#1)" in result.stdout
    assert all(line.startswith("GET") or line.endswith("graphql") for line in github.counted) and not github.pushed
    project.once()
    assert project.candidates()


def test_strangers_wait_for_the_write_allowance_but_a_webhook_does_not(github, project):
    waiting, announced = project.propose(), project.propose("b")
    repository = connect_to(github.name, GithubSettings())
    repository.api.budget = WriteBudget(((20, 3600),))
    for _ in range(10):
        repository.api.budget.spend(time.monotonic())
    with Worker(repository, str(project.state), dry_run=False) as worker:
        worker.reconcile(News(frozenset({announced.number}), poll=True))
    assert announced.labels and not waiting.labels
    github.wait(200)
    project.once()
    assert waiting.labels
