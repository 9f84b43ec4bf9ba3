"""A local GitHub with one repository, and what people do on it.

with GitHub(tmp_path / "github") as github:      # or the `github` fixture, which also sets the environment
    github.commit("main", {"OWNERS": "approvers: [root-approver]"})   # or github.adopt(repo.root)
    pull = github.open_pull("contributor", {"a.txt": "a"})
    github.comment(pull, "root-approver", "/approve")
    github.fail("POST .*/comments", after=True)
    ...                                          # run kubewright with github.environment
    assert len(github.counted) < 10
"""

import hmac
import itertools
import json
import threading
import time
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

from cryptography.hazmat.primitives.asymmetric import rsa
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from tests.support.github.records import Check, Fault, Issue, Pull, Remark
from tests.support.github.server import Server
from tests.support.github.shapes import APP_ID
from tests.support.github.storage import Storage


class GitHub:
    def __init__(self, directory, name="example/widgets"):
        self.name, self.storage = name, Storage(directory)
        self.default_branch = "main"
        self.token, self.login = "stand-in-token-5f2c", "merge-bot"
        self.tokens = {self.token: self.login}
        self.roles = {self.login: "write"}
        """Collaborators. Nobody else can be assigned or asked for a review."""
        self.app_key = None
        """The public key of the App, if it is installed."""
        self.app_permissions = dict.fromkeys(("contents", "issues", "pull_requests", "workflows"), "write")
        self.app_permissions |= dict.fromkeys(("checks", "statuses", "metadata"), "read")
        self.scopes = "repo, workflow"
        self.issues, self.releases, self.checks, self.rules, self.protection = {}, [], {}, {}, {}
        self.labels = {"kind/bug", "kind/feature", "sig/network", "sig/node", "area/api", "priority/critical-urgent"}
        self.bypass, self.classic_rules = "never", {}
        self.ci = None
        """Given a commit pushed to a branch, returns {check: state} to report on it."""
        self.pushed = []
        """(branch, commit) for each branch that was pushed over HTTP; the commit is None for a deletion."""
        self.marks_merged = self.shows_activity = True
        self.webhook, self.drop_events = None, False
        """(URL, secret)."""
        self.step = 2
        """The seconds that pass before and after each thing that a person does."""
        self.exchanges, self.faults, self.crashes = [], [], []
        self.lock, self.ids, self._skew = threading.RLock(), itertools.count(1000), 0.0
        self._server, self._deliveries = Server(self), ThreadPoolExecutor(1)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        self.api_url, self.clone_url = f"{self.url}/api/v3", f"{self.url}/{name}.git"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
        self._deliveries.shutdown(cancel_futures=True)
        assert not self.crashes, self.crashes[0]

    @property
    def environment(self):
        names = {"GITHUB_API_URL": self.api_url, "GITHUB_SERVER_URL": self.url, "GITHUB_REPOSITORY": self.name}
        return names | {"GITHUB_TOKEN": self.token, "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}

    @property
    def pulls(self):
        return {number: issue for number, issue in self.issues.items() if isinstance(issue, Pull)}

    @property
    def counted(self):
        """The requests that GitHub would count against the rate limit. Clear `exchanges` to start again."""
        return [exchange.line for exchange in self.exchanges if exchange.status != 304 and not exchange.is_git]

    def now(self):
        return time.time() + self._skew

    def wait(self, seconds):
        self._skew += seconds

    # Faults. A pattern is searched for in "METHOD /path"; git's requests end in git-upload-pack or git-receive-pack.

    def fail(self, pattern="", status=502, *, times=1, after=False):
        """Answer with an error, or with status 0 hang up; with `after`, once the request has taken effect."""
        self.faults.append(Fault(pattern, times, after, status, reply={"message": "Server Error"}))

    def limit(self, pattern="", status=403, *, times=1, headers=None):
        headers = {"Retry-After": "1"} if headers is None else headers
        reply = {"message": "You have exceeded a secondary rate limit."}
        self.faults.append(Fault(pattern, times, False, status, headers, reply))

    def intercept(self, pattern, action, *, after=False, times=1):
        """Call `action` while a request is under way."""
        self.faults.append(Fault(pattern, times, after, action=action))

    # What people do.

    def adopt(self, root):
        """Take the branches and tags of a local repository."""
        self.storage.git("fetch", "-q", str(root), "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")

    def install_app(self):
        """Install the App, and return the variables that make kubewright act as it."""
        key = rsa.generate_private_key(65537, 2048)
        self.app_key = key.public_key()
        pem = key.private_bytes(Encoding.PEM, PrivateFormat.TraditionalOpenSSL, NoEncryption()).decode()
        return {"GITHUB_APP_ID": str(APP_ID), "GITHUB_APP_PRIVATE_KEY": pem}

    def commit(self, branch, files, message="Change", *, start=None):
        with self._acting("push"):
            tips = self.storage.branches()
            parent = tips.get(start or branch)
            return self.storage.commit(f"refs/heads/{branch}", parent, files, message, "maintainer", self.now())

    def open_issue(self, title="Something is broken"):
        number = max(self.issues, default=0) + 1
        self.issues[number] = Issue(number, title, "", "reporter", self.now())
        return self.issues[number]

    def open_pull(self, author, files, title="Change", body="```release-note\nNONE\n```", *, start=None, **fields):
        """Open a pull request from the author's fork. `start` is the commit to build on, by default the base."""
        number = max(self.issues, default=0) + 1
        fields = {"branch": f"topic-{number}", "fork": f"{author}/{self.name.partition('/')[2]}"} | fields
        pull = Pull(number, title, body, author, self.now(), **fields)
        with self._acting("pull_request", pull):
            self._move(pull, start or f"refs/heads/{pull.base}^0", files, title)
            self.issues[number] = pull
        return pull

    def add_merged(self, number, commit, title="Change", body="", *, author="contributor", labels=(), **fields):
        """Record a pull request that was merged long ago as `commit`. No git object is needed."""
        fields = {"labels": set(labels), "head": commit, "merged": True, "merge_commit": commit} | fields
        self.issues[number] = Pull(number, title, body, author, self.now(), "closed", **fields)
        return self.issues[number]

    def push(self, pull, files, message="Address comments", *, onto=None):
        """Add a commit to a pull request; with `onto`, force-push one commit on top of that revision."""
        with self._acting("pull_request", pull):
            self._move(pull, self.storage.git("rev-parse", onto) if onto else pull.head, files, message)
            if onto:
                pull.events.append(("HeadRefForcePushedEvent", self.now()))
                # GitHub does this by undocumented rules, so here it always happens.
                for review in pull.reviews:
                    review.commit = pull.head if review.state == "APPROVED" else review.commit

    def edit(self, pull, **fields):
        """Change a pull request's title, body, base, labels, draft or state."""
        with self._acting("pull_request", pull):
            vars(pull).update(fields)
            if fields.get("state") == "open":
                pull.events.append(("ReopenedEvent", self.now()))
            if "base" in fields:
                pull.events.append(("BaseRefChangedEvent", self.now()))

    def comment(self, pull, author, body):
        with self._acting("issue_comment", pull):
            pull.comments.append(Remark(next(self.ids), author, body, self.now()))
            return pull.comments[-1]

    def review(self, pull, author, state="APPROVED", body="", commit=None):
        with self._acting("pull_request_review", pull):
            pull.reviews.append(Remark(next(self.ids), author, body, self.now(), state, commit or pull.head))
            pull.requested.discard(author)
            return pull.reviews[-1]

    def edit_comment(self, pull, comment, editor, body):
        with self._acting("issue_comment", pull):
            comment.body, comment.editor, comment.edited = body, editor, self.now()

    def delete_comment(self, pull, comment):
        with self._acting("issue_comment", pull):
            pull.comments.remove(comment)

    def dismiss(self, pull, review):
        with self._acting("pull_request_review", pull):
            review.state = "DISMISSED"

    def report(self, commit, name, state, app=None, *, as_status=False):
        """Set a commit status, or as an App a check run. The state is "pending" or a conclusion."""
        with self.lock:
            self.checks.setdefault(commit, []).append(Check(next(self.ids), name, state, app, as_status or not app))
        about = {"sha": commit} if as_status or not app else {"check_run": {"head_sha": commit}}
        self.emit("status" if "sha" in about else "check_run", **about)

    # What GitHub does in turn.

    def received(self, before):
        """After a push over HTTP: follow branches, mark reachable pull requests as merged, and start CI."""
        after = self.storage.branches()
        for branch in sorted(name for name in before | after if before.get(name) != after.get(name)):
            tip = after.get(branch)
            self.pushed.append((branch, tip))
            for pull in self.pulls.values():
                if tip and pull.state == "open" and not pull.fork and pull.branch == branch:
                    self.follow(pull, tip)
            if tip and branch in before and self.marks_merged:
                self._mark_merged(branch, f"{before[branch]}..{tip}")
            if tip and self.ci and branch not in before:
                for name, state in self.ci(tip).items():
                    self.report(tip, name, state)
            self.emit("push")

    def follow(self, pull, tip):
        self.storage.git("update-ref", f"refs/pull/{pull.number}/head", tip)
        pull.head, pull.updated = tip, self.now()
        pull.pushes.append((self.now(), tip))

    def emit(self, event, pull=None, **fields):
        if self.webhook and not self.drop_events:
            payload = {"repository": {"full_name": self.name}, **fields}
            if pull and event == "issue_comment":
                payload["issue"] = {"number": pull.number, "pull_request": {}}
            elif pull:
                payload["pull_request"] = {"number": pull.number}
            self._deliveries.submit(self._deliver, event, json.dumps(payload).encode(), *self.webhook)

    def _deliver(self, event, body, url, secret):
        headers = signed_headers(event, body, secret)
        with suppress(OSError):
            urllib.request.urlopen(urllib.request.Request(url, body, headers), timeout=10).close()

    def _mark_merged(self, branch, commits):
        lines = [line.split() for line in self.storage.git("rev-list", "--parents", commits).splitlines()]
        merges = {ids[0]: ids[0] for ids in lines} | {ids[2]: ids[0] for ids in lines if len(ids) > 2}
        for pull in self.pulls.values():
            if pull.state == "open" and pull.base == branch and pull.head in merges:
                pull.state, pull.merged, pull.merge_commit, pull.updated = "closed", True, merges[pull.head], self.now()
                self.emit("pull_request", pull)

    def _move(self, pull, parent, files, message):
        pull.head = self.storage.commit(
            f"refs/pull/{pull.number}/head", parent, files, message, pull.author, self.now()
        )
        pull.pushes.append((self.now(), pull.head))

    @contextmanager
    def _acting(self, event, pull=None):
        with self.lock:
            self.wait(self.step)
            yield
            if pull:
                pull.updated = self.now()
            self.wait(self.step)
        self.emit(event, pull)


def signed_headers(event, body, secret, delivery=None):
    """The headers that GitHub sends with a webhook."""
    return {
        "Content-Type": "application/json",
        "X-GitHub-Event": event,
        "X-GitHub-Delivery": delivery or str(uuid.uuid4()),
        "X-Hub-Signature-256": f"sha256={hmac.new(secret.encode(), body, 'sha256').hexdigest()}",
    }
