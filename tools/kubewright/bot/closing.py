"""What follows a landing: closing the pull request and its issues, and opening cherry-picks. All can be repeated."""

import logging
from dataclasses import replace

from kubewright.bot.hearing import Hearing
from kubewright.bot.mirror import Mirror
from kubewright.bot.record import Pick
from kubewright.bot.tracked import Tracked
from kubewright.forge.github import pulls
from kubewright.forge.github.errors import RateLimitError, UnavailableError
from kubewright.forge.github.repository import Repository
from kubewright.notes.history import whole_change
from kubewright.release.github_picks import fetch_landed, open_pick
from kubewright.release.picks import Landed, pick_branch, prepare_pick
from kubewright.repo.errors import UserError
from kubewright.submitqueue.candidates import Person

log = logging.getLogger("kubewright.bot")

# GitHub notices a pushed merge by itself, after a moment. Closing it sooner would show it as never merged.
MERGE_NOTICED_WITHIN = 300


def committer(login: str, server_url: str) -> Person:
    return Person(login, f"{login}@users.noreply.{server_url.split('/')[2].partition(':')[0]}")


class Closing:
    def __init__(self, repository: Repository, mirror: Mirror, login: str, *, dry_run: bool) -> None:
        self._repository, self._mirror, self._dry_run = repository, mirror, dry_run
        name, email = committer(login, repository.api.site.server_url)
        self._identity = {"GIT_COMMITTER_NAME": name, "GIT_COMMITTER_EMAIL": email}

    def finish(self, each: Tracked, hearing: Hearing) -> None:
        """Deal with a pull request that is closed, or that its base already holds."""
        pull, record, now = each.pull, each.record._replace(ready_since=0, joined_at=0), self._repository.api.last_date
        if each.diff and each.diff.landed_as and not record.landed_as:
            record = record._replace(landed_as=each.diff.landed_as, landed_at=now)
        commit = record.landed_as or (pull.merge_commit if pull.state == "MERGED" else "")
        record = hearing.of_closed(record, lambda: self._paths(commit)).record
        if commit and record.sighting and not record.issues_closed:
            # GitHub also shows as merged a pull request that only shares its head with one that landed.
            for issue in pull.fixes if pull.fixes and self._mirror.lands(commit, pull.number) else ():
                if self._act(pull.number, f"close the issue #{issue}"):
                    pulls.close_issue(self._repository, issue)
            record = record._replace(issues_closed=True)
        if commit:
            record = record._replace(picks=tuple(self._picked(pull.number, commit, pick) for pick in record.picks))
        each.record = record
        if pull.state == "OPEN" and (self._is_squash(commit) or now - record.landed_at > MERGE_NOTICED_WITHIN):
            each.close_after_comment = True

    def close(self, each: Tracked) -> None:
        """Close a pull request that has landed, once its comment says so: after that, nothing else would."""
        if self._act(each.pull.number, "close, as it has landed"):
            pulls.close_pull(self._repository, each.pull.number)
        each.pull, each.close_after_comment = each.pull._replace(state="CLOSED"), False

    def _is_squash(self, commit: str) -> bool:
        return not self._mirror.git.find_commit(f"{commit}^2")

    def _paths(self, commit: str) -> list[str]:
        parent = commit and self._mirror.has(commit) and self._mirror.git.find_commit(f"{commit}^")
        return sorted(self._mirror.changed_between(parent, commit)) if parent else []

    def _picked(self, number: int, commit: str, pick: Pick) -> Pick:
        if pick.number or pick.problem or not self._act(number, f"cherry-pick onto {pick.branch}"):
            return pick
        try:
            opened = self._open(number, commit, pick.branch)
            pulls.assign(self._repository, opened, [pick.login])
        except (UnavailableError, RateLimitError):
            raise
        except UserError as error:
            return pick._replace(problem=str(error)[:300])
        return pick._replace(number=opened)

    def _open(self, number: int, commit: str, base: str) -> int:
        git, branches = self._mirror.git, self._mirror.branches
        if base not in self._mirror.bases:
            raise UserError(f"the bot no longer serves {base}")
        # GitHub does not know a squash of ours as the pull request's merge, but its message says everything.
        landed = fetch_landed(self._repository, git, number) or Landed(
            whole_change(git, commit), git.commit(f"{commit}^")
        )
        branch = pick_branch(landed.change, base)
        if existing := pulls.find_pull(self._repository, branch, base, state="all"):
            return existing.number
        prepared = prepare_pick(git, landed, base, branches[base], self._identity)
        # A branch that is there is from an attempt that was cut short.
        if branch in branches and self._mirror.has(branches[branch]):
            prepared = replace(prepared, commit=branches[branch])
        return open_pick(self._repository, git, prepared).number

    def _act(self, number: int, what: str) -> bool:
        log.info("#%d: %s", number, what)
        return not self._dry_run
