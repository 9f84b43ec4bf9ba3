"""Keeps what GitHub says of our rights and of each base branch's rules, and reports what stands in the way."""

import logging
import time

from kubewright.bot import preflight
from kubewright.bot.mirror import CANDIDATES, Mirror
from kubewright.forge.github import access
from kubewright.forge.github.access import BranchRules, Identity
from kubewright.forge.github.repository import Repository
from kubewright.repo.settings.queue import QueueSettings

log = logging.getLogger("kubewright.bot")

_FRESH_SECONDS = 600


class Inspection:
    def __init__(self, repository: Repository, mirror: Mirror, identity: Identity) -> None:
        self._repository, self._mirror = repository, mirror
        self._identity = self._probed(identity)
        self._rules: dict[str, tuple[BranchRules, BranchRules]] = {}
        self._read_at = time.monotonic()
        self._said: set[str] = set()

    @property
    def uses_ci(self) -> bool:
        """The default branch decides, since anyone who may create a release branch writes its settings."""
        default = self._mirror.bases.get(self._mirror.default)
        return not default or default.settings.runner == "ci"

    def renew(self) -> None:
        """Ask again now and then, so that a new right or default branch takes effect without a restart."""
        renamed = self._mirror.branches and self._mirror.default not in self._mirror.branches
        if renamed or time.monotonic() - self._read_at > _FRESH_SECONDS:
            self._identity = self._probed(access.identify(self._repository))
            self._mirror.default, self._rules, self._read_at = self._identity.default_branch, {}, time.monotonic()

    def required_checks(self, base: str) -> dict[str, int | None]:
        return preflight.required_checks(self._mirror.bases[base].settings, self._rules_of(base)[0])

    def stops(self, base: str) -> list[str]:
        """What keeps a branch's queue from running. Each problem is logged once, the lesser ones too."""
        known = self._mirror.bases[base]
        squash = known.config.get(QueueSettings).method == "squash"
        problems = [
            *preflight.of_identity(self._identity, uses_ci=self.uses_ci),
            *preflight.of_branch(base, *self._rules_of(base), known.settings, uses_ci=self.uses_ci, squash=squash),
        ]
        for message, stops in problems:
            if message not in self._said:
                self._said.add(message)
                log.warning("%s: %s", "nothing can land" if stops else "warning", message)
        return [message for message, stops in problems if stops]

    def _probed(self, identity: Identity) -> Identity:
        """A fine-grained token does not list its rights, and may have fewer than its owner."""
        unlisted = identity.permissions is None and identity.scopes is None
        return identity._replace(can_push=self._mirror.remote.may_push()) if unlisted else identity

    def _rules_of(self, base: str) -> tuple[BranchRules, BranchRules]:
        if base not in self._rules:
            own = access.branch_rules(self._repository, base, self._identity)
            self._rules[base] = own, access.ruleset_rules(self._repository, f"{CANDIDATES}/{base}/any")
        return self._rules[base]
