"""A project on the stand-in that is set up for the bot: OWNERS, settings, collaborators and CI."""

import re
import shutil
import time
import urllib.request
from contextlib import contextmanager

from kubewright.bot.record import MARK
from tests.support.scratch import Scratch

SETTINGS = '[bot]\nrequired-checks = ["unit"]\n'
FILES = {
    "OWNERS": "approvers: [root-approver]\n",
    "net/OWNERS": "approvers: [net-approver]\nreviewers: [net-reviewer]\nlabels: [sig/network]\n",
    "net/proxy.go": "package net\n",
    "kubewright.toml": SETTINGS,
}
SECRET = "webhook-secret"


class Project:
    """CI reports at once, and fails a commit that has a file called BROKEN. With `github.ci = None`, tests report."""

    def __init__(self, github, directory):
        self.github, self.state = github, directory / "state"
        self.machine = Scratch(directory / "machine", git=False)
        github.commit("main", FILES, "Start")
        github.roles |= dict.fromkeys(("root-approver", "net-approver", "net-reviewer", "writer"), "write")
        github.ci = lambda commit: {"unit": "failure" if "BROKEN" in str(github.storage.files(commit)) else "success"}

    def configure(self, text):
        self.github.commit("main", {"kubewright.toml": SETTINGS + text})

    def propose(self, name="a", files=None, author="contributor", **fields):
        return self.github.open_pull(author, files or {f"net/{name}": name}, **{"title": f"Add {name}"} | fields)

    def ready(self, *arguments, by="net-approver", **fields):
        pull = self.propose(*arguments, **fields)
        self.github.comment(pull, by, "/lgtm\n/approve")
        return pull

    def once(self, *arguments, status=0):
        result = self.machine.run("bot", "once", "--state", self.state, *arguments)
        assert result.status == status, result
        return result

    def forget(self):
        """Lose the bot's clone, cache and journal."""
        shutil.rmtree(self.state)

    def status(self, pull):
        """What the status comment shows. There must be exactly one."""
        (comment,) = [each for each in pull.comments if each.body.startswith(MARK) and each.author != "forger"]
        return comment.body.partition("\n")[2]

    def candidates(self):
        """The commit of each candidate branch."""
        return [commit for name, commit in self.github.storage.branches().items() if name.startswith("kubewright/")]

    def landed(self, branch="main"):
        """The pull requests on a branch's first-parent line, oldest first."""
        log = self.github.storage.git("log", "--first-parent", "--reverse", "--format=%B", branch)
        return [int(number) for number in re.findall(r"(?m)^Merged-from: #(\d+)", log)]

    @contextmanager
    def serving(self, *arguments, secret=SECRET):
        """The real server as a process, with the stand-in's webhooks pointed at it."""
        log = self.machine.root / "log"
        with open(log, "w") as file:
            command = ("bot", "serve", "--repo", self.github.name, "--port", 0, "--state", self.state, *arguments)
            process = self.machine.spawn(*command, env={"KUBEWRIGHT_WEBHOOK_SECRET": secret}, stdout=file, stderr=file)
        server = Server(process, log)
        try:
            server.url = server.until(lambda: re.search(r"at (http://\S+)/,", log.read_text()))[1]
            self.github.webhook = (f"{server.url}/webhook", SECRET)
            yield server
        finally:
            self.github.webhook = None
            process.terminate()
            process.wait(60)


class Server:
    def __init__(self, process, log):
        self.process, self.log, self.url = process, log, ""

    def get(self, path):
        with urllib.request.urlopen(self.url + path, timeout=60) as response:
            return response.read().decode()

    def until(self, condition, seconds=180):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert self.process.poll() is None and time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.02)
        return found
