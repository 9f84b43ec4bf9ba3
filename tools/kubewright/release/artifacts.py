"""Builds a release's artifacts with Bazel, and keeps them with their checksums in the release's directory."""

import os
import re
import shutil
from collections.abc import Sequence

from kubewright.bazel.client import Bazel
from kubewright.bazel.results import Outcome
from kubewright.notes.downloads import CHECKSUM_FILES, Artifact, digest
from kubewright.repo.errors import UserError
from kubewright.repo.settings.bazel import BazelSettings
from kubewright.repo.settings.release import ReleaseSettings
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import write_file

# GitHub renames an asset that has any other character, which would break its link and its checksum.
_ASSET_NAME = re.compile(r"\w(?:[\w.+-]*\w)?", re.ASCII)


def build_artifacts(workspace: Workspace, tag: str, directory: str) -> list[Artifact]:
    """Build the configured labels, and copy their files into a directory."""
    settings = workspace.config.get(ReleaseSettings)
    # A bazel-* link that the repository does not ignore would leave the tree unclean for a rerun.
    flags = ["--experimental_convenience_symlinks=ignore", *(flag.replace("{version}", tag) for flag in settings.flags)]
    result = Bazel(workspace.root, workspace.config.get(BazelSettings)).build(settings.artifacts, flags)
    if not result.passed:
        what = ", ".join(target.label for target in result.failures) or "the artifacts"
        status = 1 if result.outcome is Outcome.FAILED else 2
        raise UserError(f"Bazel could not build {what}; mend that and run the command again", status=status)
    files = _by_name(sorted({path for target in result.targets.values() for path in target.outputs}))
    os.makedirs(directory, exist_ok=True)
    write_file(os.path.join(directory, ".gitignore"), b"*\n")
    for name, path in files.items():
        copy = shutil.copyfile(path, os.path.join(directory, name))
        os.chmod(copy, 0o755 if os.stat(path).st_mode & 0o100 else 0o644)
    return [Artifact(name, digest(os.path.join(directory, name), "sha512")) for name in sorted(files)]


def write_checksums(directory: str, artifacts: Sequence[Artifact]) -> None:
    """Write the files that `sha256sum --check` and `sha512sum --check` read."""
    for file, algorithm in CHECKSUM_FILES.items():
        lines = [
            f"{sha512 if algorithm == 'sha512' else digest(os.path.join(directory, name), algorithm)}  {name}\n"
            for name, sha512 in artifacts
        ]
        write_file(os.path.join(directory, file), "".join(lines).encode())


def are_intact(directory: str, artifacts: Sequence[Artifact]) -> bool:
    paths = {os.path.join(directory, name): sha512 for name, sha512 in artifacts}
    return all(os.path.isfile(path) and digest(path, "sha512") == sha512 for path, sha512 in paths.items())


def _by_name(paths: Sequence[str]) -> dict[str, str]:
    if not paths:
        raise UserError("kubewright.toml: the labels in release.artifacts make no files; name targets that do")
    files: dict[str, str] = {}
    for path in paths:
        name = os.path.basename(path)
        if not os.path.isfile(path):
            raise UserError(f"{path}: an artifact must be a file on this machine; pack a directory into an archive")
        if not _ASSET_NAME.fullmatch(name) or name in CHECKSUM_FILES:
            raise UserError(f'an artifact cannot be called "{name}"; give it a name of letters, digits and . _ + -')
        if files.setdefault(name, path) != path:
            raise UserError(f'two artifacts are called "{name}", {files[name]} and {path}; rename one')
    return files
