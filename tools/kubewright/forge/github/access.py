"""Who may do what: our own identity and rights, other people's roles, and the rules on a branch."""

from typing import Any, NamedTuple
from urllib.parse import quote

from kubewright.forge.github.credentials import Installation
from kubewright.forge.github.errors import RefusedError
from kubewright.forge.github.repository import Repository


class Identity(NamedTuple):
    login: str
    """In lower case; an App's ends in "[bot]"."""
    default_branch: str
    can_push: bool | None = None
    """None for an App, whose rights the repository does not show."""
    is_admin: bool = False
    archived: bool = False
    permissions: dict[str, str] | None = None
    """An App's, if we hold its key."""
    scopes: frozenset[str] | None = None
    """A classic token's."""


class BranchRules(NamedTuple):
    checks: dict[str, int | None]
    """The required checks, with the App that each is pinned to."""
    binding: frozenset[str] = frozenset()
    """The rules that we cannot bypass, by the names that rulesets give them."""
    unreadable: bool = False
    """Whether the branch has classic protection whose details only an administrator may read."""


_CLASSIC = {
    "required_pull_request_reviews": "pull_request",
    "required_linear_history": "required_linear_history",
    "required_signatures": "required_signatures",
    "lock_branch": "update",
}


def identify(repository: Repository) -> Identity:
    api = repository.api
    details = api.get(repository.path)
    app = api.auth if isinstance(api.auth, Installation) else None
    login = (app.login if app else api.graphql("query { viewer { login } }")["viewer"]["login"]).lower()
    rights = details.get("permissions", {})
    return Identity(
        login,
        details["default_branch"],
        can_push=None if login.endswith("[bot]") else rights.get("push"),
        is_admin=rights.get("admin", False),
        archived=details["archived"],
        permissions=app.permissions if app else None,
        scopes=api.scopes,
    )


def role(repository: Repository, login: str) -> str:
    """One of "write" (or more), "triage" and "none"."""
    found = _readable(repository, f"collaborators/{quote(login)}/permission") or {}
    if found.get("permission") in ("admin", "write"):
        return "write"
    return "triage" if found.get("role_name") == "triage" else "none"


def branch_rules(repository: Repository, branch: str, identity: Identity) -> BranchRules:
    """Rulesets and classic protection together."""
    name, rules = quote(branch, safe=""), ruleset_rules(repository, branch)
    summary = (_readable(repository, f"branches/{name}") or {}).get("protection", {})
    required = summary.get("required_status_checks", {})
    checks = dict.fromkeys(required.get("contexts", ()))
    checks |= {check["context"]: _pin(check["app_id"]) for check in required.get("checks", ())}
    checks |= {context: app or checks.get(context) for context, app in rules.checks.items()}
    classic = _readable(repository, f"branches/{name}/protection") if summary.get("enabled") else {}
    return BranchRules(checks, rules.binding | _classic_rules(classic or {}, identity), unreadable=classic is None)


def ruleset_rules(repository: Repository, branch: str) -> BranchRules:
    """Rulesets alone, which GitHub can give for a branch that does not exist yet."""
    rules, checks, binding = _rulesets(repository, quote(branch, safe="")), dict[str, int | None](), set[str]()
    for rule in rules:
        for check in rule.get("parameters", {}).get("required_status_checks", ()):
            checks[check["context"]] = _pin(check.get("integration_id")) or checks.get(check["context"])
    for number in {rule["ruleset_id"] for rule in rules}:
        bypass = (_readable(repository, f"rulesets/{number}") or {}).get("current_user_can_bypass")
        if bypass not in ("always", "exempt"):
            binding.update(rule["type"] for rule in rules if rule["ruleset_id"] == number)
    return BranchRules(checks, frozenset(binding))


def _classic_rules(protection: Any, identity: Identity) -> set[str]:
    if identity.is_admin and not protection.get("enforce_admins", {}).get("enabled"):
        return set()
    rules = {rule for key, rule in _CLASSIC.items() if key in protection and protection[key].get("enabled", True)}
    if _may_include(
        protection.get("required_pull_request_reviews", {}).get("bypass_pull_request_allowances"), identity
    ):
        rules.discard("pull_request")
    if "restrictions" in protection and not _may_include(protection["restrictions"], identity):
        rules.add("update")
    return rules


def _may_include(actors: Any, identity: Identity) -> bool:
    if not actors:
        return False
    users, apps = actors.get("users", ()), actors.get("apps", ())
    logins = [*(user["login"].lower() for user in users), *(f"{app['slug']}[bot]" for app in apps)]
    return identity.login in logins or bool(actors.get("teams"))


def _rulesets(repository: Repository, branch: str) -> list[Any]:
    try:
        return list(repository.api.pages(f"{repository.path}/rules/branches/{branch}"))
    except RefusedError:  # Private repositories on the free plan, and older servers, have no rulesets.
        return []


def _pin(app: int | None) -> int | None:
    return app if app and app > 0 else None


def _readable(repository: Repository, path: str) -> Any:
    try:
        return repository.api.get(f"{repository.path}/{path}")
    except RefusedError as error:
        if error.http_status in (403, 404):
            return None
        raise
