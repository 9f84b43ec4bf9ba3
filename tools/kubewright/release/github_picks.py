"""Cherry-picks on GitHub: fetches a merged pull request, and opens the pull request for its pick."""

from itertools import takewhile

from kubewright.forge.github.history import MergedPull, merged_by_commit, merged_by_number
from kubewright.forge.github.pulls import OpenedPull, open_pull
from kubewright.forge.github.remote import Remote
from kubewright.forge.github.repository import Repository
from kubewright.notes.history import read_commits
from kubewright.notes.pulls import change_of_pull
from kubewright.release.picks import Landed, Pick
from kubewright.repo.errors import UserError
from kubewright.repo.git import Git


def fetch_landed(repository: Repository, git: Git, number: int) -> Landed | None:
    """A pull request with its commits, however it was merged. None if GitHub does not have it as merged."""
    pull = next(merged_by_number(repository, [number]))[number]
    if not pull or not pull.merge_commit:
        return None
    if not git.find_commit(pull.merge_commit):
        Remote(repository, git).fetch(pull.merge_commit)
    before = git.commit(f"{_first_commit(repository, git, pull, pull.merge_commit)}^")
    members = tuple(read_commits(git, "--reverse", "--no-merges", f"{before}..{pull.merge_commit}"))
    return Landed(change_of_pull(pull)._replace(members=members), before)


def fetch_branch(repository: Repository, git: Git, name: str) -> str | None:
    """The head of a branch on GitHub, fetched without moving any ref here."""
    remote, ref = Remote(repository, git), f"refs/heads/{name}"
    tip = remote.refs(ref).get(ref)
    if tip and not git.find_commit(tip):
        remote.fetch(tip)
    return tip


def open_pick(repository: Repository, git: Git, pick: Pick, fork: Repository | None = None) -> OpenedPull:
    """Push the pick, to the fork if there is one, and open its pull request. A branch that is there is not forced."""
    if not fetch_branch(repository, git, pick.base):
        raise UserError(f'{repository.url} has no branch "{pick.base}"; push it first')
    Remote(fork or repository, git).push({f"refs/heads/{pick.branch}": pick.commit})
    head = f"{fork.name.partition('/')[0]}:{pick.branch}" if fork else pick.branch
    return open_pull(repository, head, pick.base, pick.title, pick.description)


def _first_commit(repository: Repository, git: Git, pull: MergedPull, last: str) -> str:
    """A rebase lands several commits and a squash one, and GitHub names only the last of either."""
    if pull.commit_count < 2 or git.find_commit(f"{last}^2"):
        return last
    earlier = git.run("rev-list", "--first-parent", f"--max-count={pull.commit_count - 1}", f"{last}^", "--").split()
    owners = {commit: owner for batch in merged_by_commit(repository, earlier) for commit, owner in batch.items()}
    own = {commit for commit, owner in owners.items() if owner and owner.number == pull.number}
    return [last, *takewhile(own.__contains__, earlier)][-1]
