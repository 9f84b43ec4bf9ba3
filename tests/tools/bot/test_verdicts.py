import pytest

from kubewright.bot import preflight
from kubewright.bot.verdicts import judge
from kubewright.forge.github.access import BranchRules, Identity
from kubewright.forge.github.checks import Check, State
from kubewright.repo.settings.bot import BotSettings


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ("unit:passed lint:passed:7", "passed"),
        ("unit:passed lint:passed:7 optional:failed other:pending", "passed"),
        ("unit:passed", "absent lint"),
        ("unit:passed lint:passed", "absent lint"),
        ("unit:passed lint:passed:8 lint:failed:7", "failed lint"),
        ("unit:passed lint:failed:8 lint:passed:7", "passed"),
        ("unit:passed unit:failed:8 lint:passed:7", "failed unit"),
        ("unit:failed lint:pending:7", "running lint"),
        ("unit:cancelled lint:passed:7", "failed unit"),
        ("unit:passed build:pending", "absent lint running build"),
        ("unit:passed lint:skipped:7", "passed"),
        ("unit:passed lint:skipped:7 build:failed", "failed build"),
        ("unit:skipped lint:skipped:7", "absent lint unit"),
    ],
)
def test_the_verdict_when_unit_is_required_and_lint_is_pinned(reported, expected):
    parts = [item.split(":") for item in reported.split()]
    verdict = judge({"unit": None, "lint": 7}, [Check(p[0], State(p[1]), *map(int, p[2:])) for p in parts])
    named = {"failed": [check.name for check in verdict.failed], "absent": verdict.absent, "running": verdict.running}
    words = ["passed"] * verdict.passed + [" ".join([key, *names]) for key, names in named.items() if names]
    assert " ".join(words) == expected


def test_no_required_check_never_passes():
    assert not judge({}, [Check("unit", State.PASSED)]).passed


APP = dict.fromkeys(("contents", "pull_requests", "issues", "workflows", "checks", "statuses"), "write")


@pytest.mark.parametrize(
    ("identity", "words", "stops"),
    [
        ({"login": "github-actions[bot]"}, "start no workflows", True),
        ({"can_push": False}, "give it write access", True),
        ({"archived": True}, "archived", True),
        ({"permissions": APP | {"contents": "read"}}, '"contents: write"', True),
        ({"scopes": {"workflow"}}, 'scope "repo"', True),
        ({"scopes": {"repo"}}, ".github/workflows cannot land", False),
    ],
)
def test_a_missing_right_is_named(identity, words, stops):
    (problem,) = preflight.of_identity(Identity("bot", "main")._replace(**identity), uses_ci=True)
    assert words in problem.message and problem.stops == stops


@pytest.mark.parametrize(
    ("rules", "settings", "squash", "expected"),
    [
        (BranchRules({"unit": None}, {"required_status_checks", "non_fast_forward"}), {}, False, []),
        (BranchRules({}), {}, False, [("no required check", True)]),
        (BranchRules({"unit": None}), {"check_apps": {"unti": 1}}, False, [('names "unti"', True)]),
        (BranchRules({"unit": None}, {"pull_request"}), {}, False, [("let the bot bypass", True)]),
        (BranchRules({"unit": None}, {"required_linear_history"}), {}, False, [("linear history", True)]),
        (BranchRules({"unit": None}, {"required_linear_history"}), {}, True, []),
        (BranchRules({"tide": None}), {"required_checks": ("unit",)}, False, [("requires tide", False)]),
        (BranchRules({"unit": None}, unreadable=True), {}, False, [("may not read", False)]),
    ],
)
def test_a_branch_rule_in_the_way_is_named(rules, settings, squash, expected):
    problems = preflight.of_branch("main", rules, BranchRules({}), BotSettings(**settings), uses_ci=True, squash=squash)
    for problem, (words, stops) in zip(problems, expected, strict=True):
        assert words in problem.message and problem.stops == stops


@pytest.mark.parametrize(("rule", "stops"), [("creation", True), ("deletion", False)])
def test_a_rule_on_the_candidate_branches_is_named(rule, stops):
    rules = BranchRules({"unit": None}), BranchRules({}, frozenset({rule}))
    (problem,) = preflight.of_branch("main", *rules, BotSettings(), uses_ci=True, squash=False)
    assert "kubewright/**" in problem.message and problem.stops == stops
