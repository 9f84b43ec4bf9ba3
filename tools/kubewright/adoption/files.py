"""The files that `init` adds. It never replaces one."""

import os
import shlex
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kubewright.repo import templates
from kubewright.repo.errors import UserError
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import write_file

HOOK_COMMAND = "kubewright verify --pre-push"

_WORKFLOWS = ("adoption/templates/kubewright-verify.yml", "bot/templates/kubewright-bot.yml")


@dataclass(frozen=True)
class Addition:
    path: Path
    content: str
    advice: str
    """What to do by hand when a different file is already there."""
    executable: bool = False

    def state(self) -> Literal["new", "same", "taken"]:
        if not os.path.lexists(self.path):
            return "new"
        return "same" if self.path.is_file() and self.path.read_bytes() == self.content.encode() else "taken"

    def write(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_file(str(self.path), self.content.encode())
        if self.executable:
            self.path.chmod(0o755)


def hook(workspace: Workspace) -> Addition:
    git = workspace.git
    path = Path(workspace.root, git.run("rev-parse", "--git-path", "hooks"), "pre-push")
    # Editors run git without the user's virtual environment. A hook that may be committed gets no path of this machine.
    private = path.parent.resolve().is_relative_to(Path(git.repo.common_dir).resolve())
    advice = f"add `{HOOK_COMMAND}` to it, with the hook's standard input"
    if not private and not path.parent.resolve().is_relative_to(Path(workspace.root).resolve()):
        raise UserError(
            f"{path}: core.hooksPath puts the hook here, where other repositories may share it; "
            f"run init without --hook and, if they should all have it, {advice}"
        )
    if path.is_file() and HOOK_COMMAND.encode() in path.read_bytes():
        advice = "it runs kubewright already"
    programs = shlex.quote(sysconfig.get_path("scripts")) if private else ""
    template = templates.environment("adoption/templates").get_template("pre-push.j2")
    return Addition(path, template.render(programs=programs, command=HOOK_COMMAND), advice, executable=True)


def pull_request_template(workspace: Workspace) -> Addition:
    # GitHub looks in three places, and ignores case.
    places = [Path(workspace.root, directory) for directory in (".github", "", "docs")]
    existing = (path for place in places for path in place.glob("*") if path.stem.lower() == "pull_request_template")
    path = next(existing, places[0] / "pull_request_template.md")
    return Addition(path, _data("adoption/templates/pull_request_template.md"), "see that it has a release-note block")


def workflows(workspace: Workspace) -> list[Addition]:
    directory = Path(workspace.root, ".github/workflows")
    return [Addition(directory / Path(name).name, _data(name), "remove it to get a fresh one") for name in _WORKFLOWS]


def _data(name: str) -> str:
    return Path(templates.data_path(name)).read_text(encoding="utf-8")
