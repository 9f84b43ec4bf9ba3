"""Pushes a release and drafts it on GitHub. Each step first looks whether it has been done."""

from collections.abc import Iterator, Sequence

from kubewright.forge.github.releases import ensure_draft, upload_asset
from kubewright.forge.github.remote import Remote
from kubewright.forge.github.repository import connect
from kubewright.release.checks import Release
from kubewright.release.github_picks import fetch_branch
from kubewright.repo.errors import UserError
from kubewright.repo.workspace import Workspace


class Publisher:
    """Raises at once if there are no credentials or no branch, so that this shows before anything is built."""

    def __init__(self, workspace: Workspace, release: Release) -> None:
        self._git, self._release = workspace.git, release
        self._repository = connect(workspace)
        self._remote = Remote(self._repository, self._git)
        self._tag_ref = f"refs/tags/{release.tag}"
        self._branch = self._git.run("branch", "--show-current")
        self._is_pushed = self._tag_is_pushed()
        if not self._branch and not self._is_pushed:
            raise UserError("HEAD is detached, so there is no branch to push; switch to the branch of the release")

    def check_up_to_date(self) -> None:
        tip = fetch_branch(self._repository, self._git, self._branch)
        if tip and not self._git.has("HEAD", tip):
            raise UserError(f"{self._branch} has commits on GitHub that are not here; pull them first")

    def publish(self, commit: str, notes: str, files: Sequence[str]) -> Iterator[str]:
        """Do what is left, and say each thing that is done. The last line is the release's address."""
        if not self._is_pushed:
            updates = {self._tag_ref: self._git.run("rev-parse", self._tag_ref), **self._branch_update(commit)}
            self._remote.push(updates)
            yield f"pushed {' and '.join(ref.split('/', 2)[2] for ref in updates)}"
        tag = self._release.tag
        drafted = ensure_draft(self._repository, tag, tag, notes, prerelease=not self._release.version.final)
        for path in files:
            if upload_asset(self._repository, drafted, path):
                yield f"uploaded {path.rpartition('/')[2]}"
        yield f"the {'draft ' * drafted.draft}release is at {drafted.url}"

    def _tag_is_pushed(self) -> bool:
        theirs = self._remote.refs(self._tag_ref).get(self._tag_ref)
        ours = self._git.find_commit(self._tag_ref) and self._git.run("rev-parse", self._tag_ref)
        if theirs and theirs != ours:
            raise UserError(f"GitHub already has another tag {self._release.tag}; fetch it, and choose a later version")
        return bool(theirs)

    def _branch_update(self, commit: str) -> dict[str, str]:
        """The release commit alone if the branch has not moved on GitHub, else the merge that the user has made."""
        tip = fetch_branch(self._repository, self._git, self._branch)
        if tip and self._git.has(tip, commit):
            return {}
        if not self._git.has("HEAD", commit):
            raise UserError(f"{self._branch} does not have {self._release.tag}; switch to the branch that does")
        for candidate in (commit, self._git.commit("HEAD")):
            if not tip or self._git.has(candidate, tip):
                return {f"refs/heads/{self._branch}": candidate}
        raise UserError(f"{self._branch} has moved on GitHub; run `git pull --no-rebase`, then this command again")
