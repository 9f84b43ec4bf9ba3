"""Names whatever would stop the bot from landing changes on a branch."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kubewright.forge.github.access import BranchRules, Identity
from kubewright.repo.settings.bot import BotSettings

ACTIONS_LOGIN = "github-actions[bot]"

_PERMISSIONS = {"contents": "write", "pull_requests": "write", "issues": "write", "checks": "read", "statuses": "read"}
_LEVELS = ("none", "read", "write", "admin")
_REFUSING_RULES = {
    "pull_request": "requires changes to be merged through GitHub's own pull request reviews",
    "update": "restricts who may push",
    "merge_queue": "requires GitHub's merge queue",
    "required_signatures": "requires signed commits",
    "required_deployments": "requires deployments",
    "workflows": "requires workflows that run only on pull requests",
    "code_scanning": "requires code scanning results",
}
_DOUBTFUL_RULES = ("commit_message_pattern", "commit_author_email_pattern", "committer_email_pattern")


class Problem(NamedTuple):
    message: str
    stops: bool = True
    """Whether nothing is tested or landed until it is mended."""


def required_checks(settings: BotSettings, rules: BranchRules) -> dict[str, int | None]:
    """The checks that a candidate must pass, and the App that each must come from."""
    pins = settings.check_apps or {}
    return {name: pins.get(name) or rules.checks.get(name) for name in settings.required_checks or rules.checks}


def of_identity(identity: Identity, *, uses_ci: bool) -> Iterator[Problem]:
    if identity.archived:
        yield Problem("the repository is archived; unarchive it")
    if identity.can_push is False:
        yield Problem(f"{identity.login} may not push to the repository; give it write access to the contents")
    if identity.login == ACTIONS_LOGIN:
        why = "pushes made with it start no workflows" if uses_ci else "any workflow could forge the bot's records"
        yield Problem(f"this is GitHub Actions' own token, and {why}; use an App or a personal token")
    if identity.permissions is not None:
        for name, needed in _PERMISSIONS.items():
            if _LEVELS.index(identity.permissions.get(name, "none")) < _LEVELS.index(needed):
                yield Problem(f'the App lacks the permission "{name}: {needed}"; grant it')
    if identity.scopes is not None and not identity.scopes & {"repo", "public_repo"}:
        yield Problem('the token lacks the scope "repo"; grant it')
    granted = identity.scopes if identity.permissions is None else identity.permissions
    if granted is not None and "workflow" not in granted and "workflows" not in granted:
        yield Problem('changes to .github/workflows cannot land without the right "workflows"; grant it', stops=False)


def of_branch(
    branch: str, rules: BranchRules, candidates: BranchRules, settings: BotSettings, *, uses_ci: bool, squash: bool
) -> Iterator[Problem]:
    """`candidates` are the rules on the names of candidate branches."""
    checks, bypass = required_checks(settings, rules), "let the bot bypass that rule"
    if uses_ci and not checks:
        yield Problem(f"{branch} has no required check, so nothing would be tested; set `required-checks` under [bot]")
    if uses_ci and (unknown := _unknown_pins(settings.check_apps or {}, checks)):
        yield Problem(f"`check-apps` under [bot] names {unknown}, which is not a required check of {branch}")
    for rule in sorted(rules.binding & _REFUSING_RULES.keys()):
        yield Problem(f"a rule on {branch} {_REFUSING_RULES[rule]}; {bypass}")
    if "required_linear_history" in rules.binding and not squash:
        yield Problem(f'a rule on {branch} requires linear history; set `method = "squash"` under [queue], or {bypass}')
    for rule in sorted(rules.binding.intersection(_DOUBTFUL_RULES)):
        yield Problem(f"the rule {rule} on {branch} may refuse the queue's commits; if so, {bypass}", stops=False)
    if unmet := sorted(rules.checks.keys() - (checks if uses_ci else ())):
        names = ", ".join(unmet)
        yield Problem(f"{branch} requires {names}, which the queue does not wait for; it may refuse the push", False)
    if rules.unreadable:
        advice = "if it requires reviews or restricts pushes, the bot must be allowed to bypass it"
        yield Problem(f"{branch} has classic protection that the bot may not read; {advice}", stops=False)
    if uses_ci and (
        refusing := sorted(candidates.binding & {"creation", "required_signatures", "required_status_checks"})
    ):
        yield Problem(f"the rule {refusing[0]} also covers the candidate branches kubewright/**; exclude them from it")
    if uses_ci and "deletion" in candidates.binding:
        yield Problem("a rule forbids deleting the candidate branches kubewright/**; exclude them from it", stops=False)


def _unknown_pins(pins: Mapping[str, int], checks: Mapping[str, object]) -> str:
    return ", ".join(f'"{name}"' for name in pins if name not in checks)
