"""Writes .dev/bin/bazel, which starts conda-forge's Bazel in any workspace and tells it where the pinned Python is."""

import sys
from pathlib import Path
from shlex import join

from hack import libraries, programs
from hack.store import LOCAL, STORE, ensure

# conda-forge's own wrapper loses quoting, so this calls the real program. The helpers inside that program cannot find
# their libraries; those in the installation that the package brings can. `--version` takes no other flag.
_SCRIPT = """\
#!/bin/sh
export {java_home}
[ "$*" = --version ] && exec {program} --version
exec {program} {startup_flags} "$@"
"""


def bazel() -> Path:
    """The directory to put on PATH for `bazel`."""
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
    bazelrc = "".join(f"common {join([flag])}\n" for flag in flags)
    # Only for workspaces that ask. A path in .bazelrc would not do: there, ~ ignores HOME and XDG_CACHE_HOME.
    bazelrc += f"common:shared-cache {join([f'--disk_cache={STORE}/bazel-cache'])}\n"

    def install(directory: Path) -> None:
        (directory / "bazelrc").write_text(bazelrc)
        (directory / "bazel").write_text(script)
        (directory / "bazel").chmod(0o755)

    return ensure(directory, [script, bazelrc], install)
