"""Cherry-picks in a contributor's clone: finds the change in git's messages, and leaves the pick on a new branch."""

from kubewright.notes.history import whole_change
from kubewright.notes.references import pull_mention
from kubewright.notes.sources import find_original
from kubewright.release.picks import ConflictError, Landed, Pick, describe_pick, pick_branch, prepare_pick
from kubewright.repo.errors import UserError, did_you_mean
from kubewright.repo.git import Git


def pull_number(argument: str, url: str | None) -> int | None:
    """The number in "12", "#12" or the address of a pull request at `url`. Anything else is taken for a commit."""
    mention = pull_mention(f"#{argument}" if argument.isdecimal() else argument)
    if mention and not mention.is_in(url):
        problem = f"is not in {url}" if url else "may be in another repository, since no remote here is on GitHub"
        raise UserError(f"{argument} {problem}; fetch its commit and name that, or give a number of this repository")
    return mention.number if mention else None


def find_landed(git: Git, wanted: int | str) -> Landed:
    """The change that a pull request's number or a commit names, on any branch."""
    if isinstance(wanted, int):
        if not (merged := find_original(git, wanted)):
            raise UserError(f"#{wanted} is not merged, as far as git knows; fetch its branch, or set GITHUB_TOKEN")
        wanted = merged.commit
    change = whole_change(git, git.commit(wanted))
    if not (before := git.find_commit(f"{change.commit}^")):
        raise UserError(f"{change.name} has no parent here; if this clone is shallow, run `git fetch --unshallow`")
    return Landed(change, before)


def find_branch(git: Git, name: str) -> str:
    """The head of a local branch, or else of a remote's."""
    for ref in (f"refs/heads/{name}", f"refs/remotes/upstream/{name}", f"refs/remotes/origin/{name}"):
        if tip := git.find_commit(ref):
            return tip
    known = git.run("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").splitlines()
    raise UserError(f'"{name}" is not a branch here{did_you_mean(name, known) or "; create it or fetch it"}')


def pick_to_branch(git: Git, landed: Landed, base: str, tip: str, *, dry_run: bool) -> tuple[Pick, bool]:
    """The pick, and whether it is new. A branch that exists is used as it is, since it may hold a resolved conflict."""
    branch = pick_branch(landed.change, base)
    existing = git.find_commit(f"refs/heads/{branch}")
    if existing and not git.has(tip, existing):
        return Pick(existing, branch, base, *describe_pick(landed.change, base)), False
    try:
        pick = prepare_pick(git, landed, base, tip)
    except ConflictError as error:
        raise UserError(f"{error}; nothing was changed. {_by_hand(git, landed, branch, tip)}", status=1) from None
    if existing:
        raise UserError(f"the branch {branch} exists and has no pick on it; delete it, then run this again")
    if not dry_run:
        git.run("branch", "--no-track", branch, pick.commit)
    return pick, True


def _by_hand(git: Git, landed: Landed, branch: str, tip: str) -> str:
    commit = landed.change.commit
    what = f"-m 1 {commit[:12]}" if git.find_commit(f"{commit}^2") else f"{landed.before[:12]}..{commit[:12]}"
    return (
        f"To resolve it by hand, run\n  git switch -c {branch} {tip[:12]} && git cherry-pick -x {what}\n"
        "and then this command again."
    )
