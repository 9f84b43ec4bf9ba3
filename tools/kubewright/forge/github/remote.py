"""Fetches from GitHub and pushes to it. The token reaches git through one variable of its environment."""

import os
import re
from collections.abc import Mapping

from kubewright.forge.github.errors import GitHubError, UnavailableError
from kubewright.forge.github.repository import Repository
from kubewright.repo.git import Git, GitError

_HELPER = '!f() { test "$1" != get || printf "username=x-access-token\\npassword=%s\\n" "$KUBEWRIGHT_GIT_TOKEN"; }; f'
_PASSING = re.compile(
    r"(?:error:|HTTP) (?:5\d\d|429|408)|RPC failed; curl|unable to access '[^']*': (?!The requested URL)"
    r"|Internal Server Error|early EOF|unexpected disconnect|\[remote failure\]"
)


class StaleError(GitHubError):
    """A ref was not where the push expected it, and nothing moved."""


class PushRefusedError(GitHubError):
    """A branch rule or a missing permission refused the push, and nothing moved."""


class Remote:
    """A local git repository's link to the one on GitHub."""

    def __init__(self, repository: Repository, git: Git) -> None:
        self._api, self._git = repository.api, git
        self.url = f"{repository.url}.git"

    def fetch(self, *refspecs: str) -> None:
        """Fetch refspecs or commit ids. No tags come unasked."""
        options = ["--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--stdin"]
        lines = "".join(f"{refspec}\n" for refspec in refspecs)
        self._run("fetch", *options, self.url, stdin=os.fsencode(lines))

    def refs(self, *patterns: str) -> dict[str, str]:
        """The id at each full ref name that matches a pattern."""
        lines = self._run("ls-remote", "--refs", self.url, *patterns).splitlines()
        return {name: target for target, name in (line.split("\t") for line in lines)}

    def branches(self) -> dict[str, str]:
        """The commit at each branch. GitHub sends these alone, without its ref for every pull request."""
        lines = self._run("ls-remote", "--heads", self.url).splitlines()
        return {name.removeprefix("refs/heads/"): target for target, name in (line.split("\t") for line in lines)}

    def may_push(self) -> bool:
        """Whether GitHub would let us start a push. Nothing is sent."""
        try:
            self._run("push", "--dry-run", "--no-verify", self.url, ":refs/heads/kubewright-probe")
        except PushRefusedError:
            return False
        return True

    def push(self, updates: Mapping[str, str], *, expected: Mapping[str, str] = {}) -> None:
        """Set full ref names to ids, all or none; an empty id deletes.

        A ref in `expected` moves only from that id, or only if it is absent when the id is empty. Repeating a push
        whose answer was lost is safe: git finds the refs already in place and reports success.
        """
        leases = [f"--force-with-lease={ref}:{old}" for ref, old in expected.items()]
        refspecs = [f"{new}:{ref}" for ref, new in updates.items()]
        options = ["--porcelain", "--atomic", "--no-follow-tags", "--no-recurse-submodules", *leases]
        try:
            self._run("push", *options, self.url, *refspecs)
        except StaleError:
            # After a dropped connection curl sends the push again by itself, and that finds its own work in the way.
            found = self.refs(*updates)
            if any(found.get(ref, "") != new for ref, new in updates.items()):
                raise

    def _run(self, *arguments: str, stdin: bytes | None = None) -> str:
        def attempt() -> str:
            try:
                return self._git.run(*arguments, stdin=stdin, env=self._environment())
            except GitError as failure:
                raise self._explain(arguments[0], failure) from None

        return self._api.repeat(attempt)

    def _explain(self, command: str, failure: GitError) -> GitHubError:
        rejections = [line.split("\t")[-1] for line in failure.stdout.splitlines() if line.startswith("!")]
        said = [line.removeprefix("remote:").strip() for line in failure.stderr.splitlines()]
        reason = "; ".join(line for line in (*rejections, *said) if line and not line.startswith("hint:"))
        message = f"git {command} with {self.url} failed: {reason}"
        if re.search(r"\[rejected\]|cannot lock ref", reason):
            return StaleError(message)
        if _PASSING.search(reason):
            return UnavailableError(message)
        if "[remote rejected]" in reason or (command == "push" and re.search("error: 403|HTTP 4[01]3", reason)):
            return PushRefusedError(message)
        return GitHubError(message)

    def _environment(self) -> dict[str, str]:
        settings = [
            # Empty values clear the user's helpers, which would store the token, and a checkout action's header.
            ("credential.helper", ""),
            (f"http.{self.url}.extraHeader", ""),
            (f"credential.{self._api.site.server_url}.helper", _HELPER),
            ("http.lowSpeedLimit", "1"),
            ("http.lowSpeedTime", "300"),
        ]
        first = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
        environment = {"GIT_CONFIG_COUNT": str(first + len(settings)), "GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": ""}
        for index, (key, value) in enumerate(settings, first):
            environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return environment | {"KUBEWRIGHT_GIT_TOKEN": self._api.auth.token}
