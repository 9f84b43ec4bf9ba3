"""Branches made quickly, and an engine on real git whose CI finishes runs when a test says so.

The toy build graph: each directory of PACKAGES is a target, and a file `needs-OTHER` in one is a dependency. A target
fails if its inputs hold a file named bad-*, or both left-X and right-X. Any other path affects everything.
"""

import itertools
from functools import cache
from pathlib import PurePosixPath

from kubewright.forge.local import LocalBranch
from kubewright.repo.git import Git
from kubewright.repo.settings.queue import QueueSettings
from kubewright.submitqueue.board import EVERYTHING, WHOLE
from kubewright.submitqueue.engine import Engine
from kubewright.submitqueue.journal import state_directory
from kubewright.submitqueue.records import Change
from kubewright.submitqueue.runner import Abilities, Failure, Outcome
from kubewright.submitqueue.snapshot import read_snapshot

PACKAGES = ("api", "cli", "db", "web")
KINDS = {
    "opaque": Abilities("opaque"),
    "junit": Abilities("junit", reruns=True),
    "graph": Abilities("graph", reruns=True, selective=True),
    "hosted": Abilities("hosted", by_commit=True),
}


class Gitlink(str):
    """The commit that a submodule is pinned at."""


def make_branches(repo, branches, parent="refs/heads/main^0", messages=None, date=1_700_000_000):
    """Commit {branch: {path: text, a Gitlink, or None to delete}} on top of a parent, with no work tree."""
    stream = []
    for name, files in branches.items():
        message = (messages or {}).get(name, f"Change {name}\n")
        stream.append(f"commit refs/heads/{name}\ncommitter contributor <contributor@example.com> {date} +0000\n")
        stream.append(f"data {len(message.encode())}\n{message}\n" + (f"from {parent}\n" if parent else ""))
        for path, text in files.items():
            if text is None:
                stream.append(f"D {path}\n")
            elif isinstance(text, Gitlink):
                stream.append(f"M 160000 {text} {path}\n")
            else:
                stream.append(f"M 644 inline {path}\ndata {len(text.encode())}\n{text}\n")
    repo.git("fast-import", "--quiet", "--force", stdin="".join(stream))


class Crash(BaseException):
    """Stands for the death of the process."""


class ToyCi:
    def __init__(self, git, kind):
        self.abilities = KINDS[kind]
        self.files = cache(lambda commit: frozenset(git.paths("ls-tree", "-r", "-z", commit)))
        self.requests, self.outcomes, self.cancelled = {}, {}, set()
        self.proofs = set()
        """Each target with the inputs that it has passed with, and each commit that passed whole."""
        self.hazard = lambda: None

    def start(self, request):
        self.hazard()
        self.requests[request.id] = request
        self.hazard()
        return request.id

    def poll(self, handle):
        return self.outcomes.get(handle)

    def cancel(self, handle):
        self.hazard()
        self.cancelled.add(handle)
        self.outcomes.setdefault(handle, Outcome(False, summary="cancelled"))
        self.hazard()

    @property
    def running(self):
        return [request for request in self.requests.values() if request.id not in self.outcomes]

    def finish(self, request, flake=False):
        targets = set(PACKAGES) if WHOLE in request.targets else request.targets
        failed = {target for target in targets if self.fails(request.commit, target)} | {*[min(targets)][:flake]}
        self.proofs |= {(target, self.inputs(request.commit, target)) for target in targets - failed}
        if WHOLE in request.targets and not failed:
            self.proofs |= {request.commit, self.files(request.commit)}
        failures = tuple(Failure(target, f"{target}.log") for target in sorted(failed))
        self.outcomes[request.id] = Outcome(not failed, failures, passes=frozenset(targets - failed))

    def fails(self, commit, target):
        names = {_path(line).name for line in self.inputs(commit, target)}
        return any(name.startswith("bad-") or name.replace("left-", "right-") in names - {name} for name in names)

    def inputs(self, commit, target):
        reach = self._reach(commit, target)
        return frozenset(line for line in self.files(commit) if _package(_path(line)) in (None, *reach))

    def affected(self, base, commit, paths):
        changed = {_package(PurePosixPath(path)) for path in paths}
        return EVERYTHING if None in changed else frozenset(p for p in PACKAGES if changed & self._reach(commit, p))

    def _reach(self, commit, target):
        paths, reach = {str(_path(line)) for line in self.files(commit)}, {target}
        for _ in PACKAGES:
            reach |= {other for one, other in itertools.product(reach, PACKAGES) if f"{one}/needs-{other}" in paths}
        return reach


@cache
def _path(line):
    return PurePosixPath(line.partition("\t")[2])


def _package(path):
    return path.parts[0] if path.parts[0] in PACKAGES else None


class WatchedBranch(LocalBranch):
    """Holds every landing against what the CI has really seen pass."""

    def __init__(self, git, directory, ci):
        super().__init__(git, "main", directory)
        self._ci, self.landings = ci, []
        self.before_landing = lambda old, new: None

    def advance(self, old, new):
        ci = self._ci
        if ci.abilities.selective:
            for target in PACKAGES:
                assert ci.inputs(new, target) == ci.inputs(old, target) or (target, ci.inputs(new, target)) in ci.proofs
        else:
            assert (new if ci.abilities.by_commit else ci.files(new)) in ci.proofs or ci.files(new) == ci.files(old)
        self.before_landing(old, new)
        ci.hazard()
        if moved := super().advance(old, new):
            self.landings.append(new)
        ci.hazard()
        return moved


class ToyQueue:
    """An engine on the branch main, which is not checked out."""

    def __init__(self, repo, kind="opaque", **settings):
        self.repo, self.git, self.now = repo, Git(str(repo.root)), 1_800_000_000.0
        repo.git("symbolic-ref", "HEAD", "refs/heads/elsewhere")
        make_branches(repo, {"main": {"README": "start"}}, parent=None)
        self.directory, self.settings = state_directory(self.git, "main"), QueueSettings(**settings)
        self.ci = ToyCi(self.git, kind)
        self.base = WatchedBranch(self.git, self.directory, self.ci)
        self.offered, self.engine = {}, None
        self.restart()

    def restart(self):
        if self.engine:
            self.engine.close()
        affected = self.ci.affected if self.ci.abilities.selective else None
        arguments = (self.git, self.base, self.ci, self.directory, self.settings)
        self.engine = Engine(*arguments, affected=affected, clock=lambda: self.now)

    def offer(self, branches, parent="refs/heads/main^0", **fields):
        """Offer new changes. A list of paths stands for files that hold the change's name."""
        files = {name: f if isinstance(f, dict) else dict.fromkeys(f, name) for name, f in branches.items()}
        make_branches(self.repo, files, parent)
        for name, head in zip(files, self.repo.git("rev-parse", *files).split(), strict=True):
            self.offered[name] = Change(name, head, f"Change {name}", **fields)

    def commit_outside(self, files):
        make_branches(self.repo, {"main": files})

    def step(self, **options):
        self.now += 1
        return self.engine.step(self.offered.values(), **options)

    def settle(self, flakes=()):
        """Finish runs, oldest first, until there are none. The runs whose numbers are in `flakes` fail."""
        for _ in range(400):
            if not (step := self.step()).running:
                return step
            request = self.ci.running[0]
            self.ci.finish(request, flake=list(self.ci.requests).index(request.id) + 1 in flakes)
        raise AssertionError("the queue never came to rest")

    def snapshot(self):
        return read_snapshot(self.directory)

    def landed(self):
        """The names in the base's merge commits, oldest first."""
        shape = "--format=%(trailers:key=Merged-from,valueonly)"
        lines = self.repo.git("log", "--first-parent", "--reverse", shape, "main").splitlines()
        return [line.removeprefix("branch ") for line in lines if line]


def names(verdicts):
    return [verdict.change.name for verdict in verdicts]
