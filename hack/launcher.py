"""Writes .dev/bin/bazel, which starts conda-forge's Bazel in any workspace and tells it where the pinned Python is."""

import os
import shutil
import sys
from pathlib import Path
from shlex import join

from hack import libraries, programs
from hack.store import LOCAL, STORE, SetupError, ensure

# conda-forge's own wrapper loses quoting, so this calls the real program. The helpers inside that program cannot find
# their libraries; those in the installation that the package brings can. `--version` takes no other flag.
_SCRIPT = """\
#!/bin/sh
export {java_home}
[ "$*" = --version ] && exec {program} --version
exec {program} {startup_flags} "$@"
"""

# The PATH of a test, under --incompatible_strict_action_env.
_STRICT_PATH = ("/bin", "/usr/bin", "/usr/local/bin")


def bazel() -> Path:
    """The directory to put on PATH for `bazel`."""
    _from_the_system("bash")
    git = _from_the_system("git")
    prefix, directory = programs.prefix(programs.BAZEL), LOCAL / "bin"
    (installation,) = prefix.glob("share/bazel/install/*/")
    script = _SCRIPT.format(
        java_home=join([f"JAVA_HOME={prefix}/lib/jvm"]),
        program=join([f"{prefix}/bin/bazel-real"]),
        startup_flags=join([f"--install_base={installation}", f"--bazelrc={directory}/bazelrc"]),
    )
    flags = [
        f"--repo_env=PINNED_PYTHON={programs.prefix(programs.PYTHON)}",
        f"--repo_env=PINNED_LIBRARIES={libraries.for_bazel()}",
        # The sandbox has a /tmp of its own, which would hide a store that is below /tmp.
        f"--sandbox_add_mount_pair={STORE}",
    ]
    if sys.platform == "linux":
        flags.append(f"--repo_env=PINNED_GLIBC={programs.prefix(programs.GLIBC)}")
    if os.path.dirname(git) not in _STRICT_PATH:
        flags.append(f"--test_env=PATH={os.pathsep.join([os.path.dirname(git), *_STRICT_PATH])}")
    bazelrc = "".join(f"common {join([flag])}\n" for flag in flags)
    # Only for workspaces that ask. A path in .bazelrc would not do: there, ~ ignores HOME and XDG_CACHE_HOME.
    bazelrc += f"common:shared-cache {join([f'--disk_cache={STORE}/bazel-cache'])}\n"

    def install(directory: Path) -> None:
        (directory / "bazelrc").write_text(bazelrc)
        (directory / "bazel").write_text(script)
        (directory / "bazel").chmod(0o755)

    return ensure(directory, [script, bazelrc], install)


def _from_the_system(name: str) -> str:
    """Where a program is that Bazel's tests run, and that we do not install."""
    if not (path := shutil.which(name, path=os.pathsep.join(_STRICT_PATH)) or shutil.which(name)):
        raise SetupError(f"there is no {name} on PATH; install your system's package of that name")
    return os.path.abspath(path)
