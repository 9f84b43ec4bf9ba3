"""Testing on the bot's own machine, which the default branch's settings must ask for."""

import os
import re
from collections.abc import Mapping

from kubewright.bot.mirror import Base
from kubewright.repo.git import Git
from kubewright.repo.settings.bazel import BazelSettings
from kubewright.repo.settings.queue import QueueSettings
from kubewright.submitqueue.runners.local import LocalTests

# What is passed is listed, since no list of what to withhold could name every secret.
_PASSED = re.compile(
    r"PATH|LANG|LC_\w+|TZ|TMPDIR|USER|LOGNAME|SHELL|JAVA_HOME|GOROOT|SSL_CERT_(FILE|DIR)|KUBEWRIGHT_TEST_\w+"
)
_LOG_BYTES = 3000


def tests_for(git: Git, base: Base, state: str) -> LocalTests:
    scratch = os.path.join(state, "scratch")
    home = os.path.join(scratch, "home")
    os.makedirs(home, exist_ok=True)
    settings = base.config.get(QueueSettings), base.config.get(BazelSettings)
    return LocalTests(git, *settings, state, scratch, without_credentials(os.environ, home))


def without_credentials(environment: Mapping[str, str], home: str) -> dict[str, str]:
    """A home of their own keeps tools from picking up .netrc, SSH keys and the like."""
    return {name: value for name, value in environment.items() if _PASSED.fullmatch(name)} | {"HOME": home}


def log_ending(path: str, state: str) -> str:
    """The last lines of a run's log, for an author who cannot reach this machine."""
    if not os.path.realpath(path).startswith(os.path.realpath(state) + os.sep) or not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        cut = file.seek(max(os.path.getsize(path) - _LOG_BYTES, 0))
        text = file.read(_LOG_BYTES).decode(errors="replace")
    return text.partition("\n")[2] or text if cut else text
