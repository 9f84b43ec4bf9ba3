"""Ready pull requests through the queue, by `bot once` against the stand-in."""

import pytest

from kubewright.bot.webhook import News
from kubewright.bot.worker import Worker
from kubewright.forge.github.repository import connect_to
from kubewright.repo.errors import UserError
from kubewright.repo.settings.github import GithubSettings
from tests.support.github.fixtures import github, project
from tests.support.github.project import FILES, SETTINGS

__all__ = ["github", "project"]


def finish_ci(github, project):
    for commit in project.candidates():
        github.report(commit, "unit", "failure" if "BROKEN" in str(github.storage.files(commit)) else "success")


@pytest.mark.parametrize("method", ["merge", "squash"])
def test_the_commit_that_passed_is_the_one_that_lands(github, project, method):
    issue = github.open_issue()
    first = project.ready(
        title="--force $(touch x) `y` [skip ci]", branch="--upload-pack=x", body="Fixes #1\n/release-note-none"
    )
    project.configure(f'[queue]\nmethod = "{method}"')
    last, broken = project.ready("c"), project.ready("BROKEN")
    github.fail("POST .*git-receive-pack", after=True)
    project.once()
    tip = github.storage.branches()["main"]
    assert project.landed() == [first.number, last.number] and github.checks[tip][0].state == "success"
    assert [pull.state for pull in (first, broken, last, issue)] == ["closed", "open", "closed", "closed"]
    assert "batch tested with PRs 2, " in github.storage.git("log", "-1", "main")
    assert first.merged == (method == "merge") and f"as {tip}" in project.status(last)
    assert "Why it was ejected" in project.status(broken) and f"`unit` ([log]({github.url}/ci/" in project.status(
        broken
    )
    assert not project.candidates() and "--force $(touch x) `y` [skip-ci]" in github.storage.git("log", "main")

    issue.state, pushes = "open", len(github.pushed)
    project.forget()
    project.once()
    assert len(github.pushed) == pushes and issue.state == "open"
    github.ci = lambda _: {"unit": "success"}
    github.comment(broken, "contributor", "/retest")
    project.once()
    assert project.landed()[-1] == broken.number


def test_runs_that_keep_no_journal_still_settle_a_busy_queue(github, project):
    github.ci = None
    good, broken = project.ready(), project.ready("BROKEN")
    for arrival in range(12):
        project.once("--carry", "cache")
        project.forget()
        if good.merged and "ejected" in project.status(broken):
            break
        project.ready(f"later-{arrival}")
        finish_ci(github, project)
    else:
        pytest.fail("new arrivals kept restarting the round")


@pytest.mark.parametrize("change", ["push", "hold", "close"])
def test_a_change_of_mind_just_before_landing_is_heard(github, project, change):
    github.ci = None
    pull, other = project.ready(), project.ready("b")
    project.once()
    assert "It is being tested" in project.status(pull)
    finish_ci(github, project)
    actions = {
        "push": lambda: github.push(pull, {"net/a": "unreviewed"}),
        "hold": lambda: github.comment(pull, "net-reviewer", "/hold"),
        "close": lambda: github.edit(pull, state="closed"),
    }
    github.intercept("check-runs", actions[change])
    project.once()
    assert not project.landed()
    finish_ci(github, project)
    project.once()
    assert project.landed() == [other.number]


def test_a_commit_from_outside_during_the_landing_is_kept_and_tested_with(github, project):
    github.ci = None
    pull = project.ready()
    project.once()
    finish_ci(github, project)
    github.intercept("POST .*git-receive-pack", lambda: github.commit("main", {"outside": "x"}))
    project.once()
    (candidate,) = project.candidates()
    assert not pull.merged and {"outside", "net/a"} <= {*github.storage.files(candidate)}


def test_a_merge_that_github_leaves_open_is_closed_later_and_lands_once(github, project):
    github.marks_merged = False
    pull = project.ready()
    project.once()
    assert pull.state == "open"
    github.wait(400)
    project.forget()
    project.once()
    assert pull.state == "closed" and project.landed() == [pull.number]


def test_borrowing_a_landed_head_closes_no_issue(github, project):
    project.configure('[queue]\nmethod = "squash"')
    landed, issue = project.ready(), github.open_issue()
    borrower = project.propose("b", author="passer-by", body=f"Fixes #{issue.number}")
    project.once()
    github.wait(2)
    github.follow(borrower, landed.head)
    project.once()
    assert issue.state == "open" and "Changes nothing" in project.status(borrower)


def test_sharing_the_head_of_a_queued_pull_request_closes_no_issue(github, project):
    issue, queued = github.open_issue(), project.ready()
    borrower = project.propose("b", author="passer-by", body=f"Fixes #{issue.number}")
    github.follow(borrower, queued.head)
    for _ in range(2):
        project.once()
    assert borrower.merged and issue.state == "open"


def test_the_bot_follows_a_renamed_default_branch_without_a_restart(github, project):
    with Worker(connect_to(github.name, GithubSettings()), str(project.state), dry_run=False) as worker:
        worker.reconcile(News(poll=True))
        github.storage.git("branch", "-m", "main", "trunk")
        github.default_branch = "trunk"
        pull = project.ready(base="trunk")
        with pytest.raises(UserError, match="no branch main"):
            worker.reconcile(News(poll=True))
        worker.reconcile(News(poll=True))
    assert pull.merged


def test_a_landing_that_github_refuses_ends_with_the_reason(github, project):
    github.storage.refuse("main")
    pull = project.ready()
    project.once()
    assert "GH013" in project.status(pull) and not project.landed() and not project.candidates()


def test_a_pinned_check_counts_only_from_its_app(github, project):
    project.configure("check-apps = {unit = 77}")
    pull = project.ready()
    project.once()
    (commit,) = project.candidates()
    github.report(commit, "unit", "success", app=78)
    project.once()
    assert not pull.merged
    github.report(commit, "unit", "success", app=77, as_status=True)
    project.once()
    assert pull.merged


def test_a_check_that_never_starts_is_named_and_blames_nobody(github, project):
    github.ci = None
    pull = project.ready()
    for _ in range(10):
        if project.machine.run("bot", "once", "--state", project.state).status:
            break
        github.wait(21 * 60)
    assert "queue is paused" in project.status(pull) and "unit failed (it did not run within 20" in project.status(pull)


def test_a_flake_ejects_nothing(github, project):
    results = iter(["failure", "cancelled"])
    github.ci = lambda _: {"unit": next(results, "success")}
    pull = project.ready()
    project.once()
    assert pull.merged


def test_required_checks_come_from_the_branchs_rules_and_without_any_nothing_lands(github, project):
    github.commit("main", {"kubewright.toml": None})
    pull = project.ready()
    assert "main has no required check" in project.once(status=1).stderr
    assert "no required check" in project.status(pull) and not github.pushed
    checks = {"required_status_checks": [{"context": "unit"}], "strict_required_status_checks_policy": False}
    github.rules["main"] = [{"type": "required_status_checks", "parameters": checks}, {"type": "required_signatures"}]
    assert "requires signed commits" in project.once(status=1).stdout
    github.bypass = "always"
    project.once()
    assert pull.merged


def test_classic_protection_is_read_as_far_as_it_may_be(github, project):
    github.protection["main"] = {"unit": None}
    assert "classic protection that the bot may not read" in project.once().stderr
    github.roles[github.login] = "admin"
    github.classic_rules = {"enforce_admins": {"url": github.url, "enabled": True}, "lock_branch": {"enabled": True}}
    assert "restricts who may push" in project.once(status=1).stdout


def test_actions_own_token_is_refused_instead_of_waited_on(github, project):
    github.tokens[github.token] = "github-actions[bot]"
    project.ready()
    assert "start no workflows; use an App or a personal token" in project.once(status=1).stdout
    assert not github.pushed


def test_a_token_that_does_not_list_its_rights_is_tried(github, project):
    github.scopes = None
    project.once()
    github.tokens[github.token] = "reader[bot]"
    assert "reader[bot] may not push" in project.once(status=1).stdout and not github.pushed


def test_candidates_of_a_deleted_base_are_removed(github, project):
    github.commit("kubewright/release-1/0123456789ab-1-2", {}, start="main")
    github.commit("kubewright/somebodys-work", {}, start="main")
    project.once()
    assert list(github.storage.branches()) == ["kubewright/somebodys-work", "main"]


def test_broken_settings_on_the_base_are_named_and_nothing_is_touched(github, project):
    github.commit("main", {"kubewright.toml": "[bot]\nrequired-check = []"})
    pull = project.ready()
    assert 'on main, kubewright.toml:2: "bot.required-check" is not a setting' in project.once(status=1).stdout
    assert not pull.labels


def test_cherry_picks_of_a_squash_are_opened_once_or_say_why_not(github, project):
    project.configure('[queue]\nmethod = "squash"')
    github.commit("release-1", {}, start="main")
    github.commit("release-2", {"net/a": "other"}, start="main")
    pull = project.ready(body="```release-note\nProxies reconnect.\n```")
    project.once()
    github.comment(pull, "net-reviewer", "/cherry-pick release-1 release-2")
    project.machine.write({"kubewright.toml": "[github]\nretries = 0"})
    github.fail("POST .*/pulls$")
    project.once(status=2)
    for _ in range(2):
        project.forget()
        project.once()
    _, pick = github.pulls.values()
    assert (pick.base, pick.assignees) == ("release-1", {"net-reviewer"}) and "release-note" in pick.labels
    assert "`release-1`: #2" in project.status(pull) and "conflicts in net/a" in project.status(pull)


def test_by_default_nothing_of_a_pull_request_runs_on_the_bots_machine(github, project, tmp_path):
    run = f"touch {tmp_path}/ran"
    project.configure(f"[queue]\ntest = '{run}'")
    github.commit(
        "release-1", {"kubewright.toml": f"{SETTINGS}runner = 'local'\n[queue]\ntest = '{run}'"}, start="main"
    )
    pull = project.ready(files={"net/conftest.py": f"import os; os.system('{run}')"})
    github.comment(pull, "net-approver", "/cherry-pick release-1")
    asking = project.ready(files={"kubewright.toml": f"[bot]\nrunner = 'local'\n[queue]\ntest = '{run}'"}, by="writer")
    project.once()
    github.comment(github.pulls[3], "net-approver", "/lgtm\n/approve")
    project.once()
    assert pull.merged and github.pulls[3].merged and "root approver" in project.status(asking)
    assert not (tmp_path / "ran").exists() and not list(project.state.rglob("conftest.py"))


def test_local_tests_get_no_credentials_and_only_the_default_branch_can_ask_for_them(github, project, monkeypatch):
    monkeypatch.setenv("DEPLOY_KEY", "hidden")
    settings = "[bot]\nrunner = 'local'\n[queue]\ntest = 'env; test ! -e net/BROKEN'"
    github.commit("release-1", {"kubewright.toml": settings}, start="main")
    project.ready(base="release-1")
    assert "release-1 has no required check" in project.once(status=1).stdout
    github.edit(github.pulls[1], state="closed")
    github.commit("main", {"kubewright.toml": settings})
    good, broken = project.ready("b"), project.ready("BROKEN")
    project.once()
    assert good.merged and [branch for branch, _ in github.pushed] == ["main"]
    shown = project.status(broken)
    assert "KUBEWRIGHT_COMMIT=" in shown and "hidden" not in shown and github.token not in shown


def test_local_tests_look_for_a_relative_submodule_beside_the_repository_on_github(github, project, repo):
    settings = "[bot]\nrunner = 'local'\n[queue]\ntest = 'true'"
    declared = '[submodule "lib"]\npath = lib\nurl = ../lib.git\n'
    repo.write(FILES | {"kubewright.toml": settings, ".gitmodules": declared})
    repo.git("add", "-A")
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},lib")
    repo.git("commit", "-qm", "Start")
    github.adopt(repo.root)
    pull = project.ready()
    assert github.url in project.once(status=1).stdout and not pull.merged


def test_a_change_from_ci_to_local_tests_takes_over_a_running_batch(github, project):
    github.ci = None
    pull = project.ready()
    project.once()
    project.configure("runner = 'local'\n[queue]\ntest = 'true'")
    project.once()
    assert pull.merged and not project.candidates()


def test_a_local_run_left_by_a_stopped_bot_does_not_confuse_the_ci_runner(github, project, tmp_path):
    project.configure(f"runner = 'local'\n[queue]\ntest = 'until test -e {tmp_path}/go; do sleep 0.1; done'")
    pull = project.ready()
    try:
        with Worker(connect_to(github.name, GithubSettings()), str(project.state), dry_run=False) as worker:
            worker.reconcile(News(poll=True))
            assert worker.tests_here
        project.configure("")
        project.once()
    finally:
        (tmp_path / "go").touch()
    assert pull.merged
