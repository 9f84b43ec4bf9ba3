"""A scratch Bazel workspace that downloads nothing, for tests that run the real Bazel.

    with bazel_workspace(repo.root):
        repo.commit("Start", {"lib/BUILD.bazel": LOAD + 'library(name = "lib", srcs = ["a.txt"])', "lib/a.txt": ""})
        run_bazel(repo.root, "build", "//...")

Starting a server costs seconds and a command on a running one a tenth of that, so share a workspace where you can.
"""

import contextlib
import shutil
import subprocess
import tempfile
from pathlib import Path

LOAD = 'load("//:rules.bzl", "library", "output", "shell_test")\n\n'

RULES = '''\
"""Rules that need no toolchain."""

_INPUTS = {
    "data": attr.label_list(allow_files = True),
    "deps": attr.label_list(),
    "srcs": attr.label_list(allow_files = True),
}

def _runfiles(ctx):
    own = ctx.runfiles(ctx.files.srcs + ctx.files.data)
    return own.merge_all([target[DefaultInfo].default_runfiles for target in ctx.attr.deps + ctx.attr.data])

def _library(ctx):
    return [DefaultInfo(files = depset(ctx.files.srcs), runfiles = _runfiles(ctx))]

# Files, and through `deps` the files of other libraries.
library = rule(_library, attrs = _INPUTS)

def _output(ctx):
    out = ctx.actions.declare_file(ctx.attr.out or ctx.label.name + ".out")
    ctx.actions.run_shell(
        inputs = _runfiles(ctx).files,
        outputs = [out],
        command = 'OUT="$1"; ' + ctx.attr.command,
        arguments = [out.path],
        use_default_shell_env = True,
    )
    return [DefaultInfo(files = depset([out]), runfiles = ctx.runfiles([out]))]

# A file that the shell `command` writes to $OUT. The build fails if the command does.
output = rule(_output, attrs = _INPUTS | {"command": attr.string(mandatory = True), "out": attr.string()})

def _shell_test(ctx):
    script = ctx.actions.declare_file(ctx.label.name + ".run")
    ctx.actions.write(script, "#!/bin/sh\\nset -e\\n" + ctx.attr.command + "\\n", is_executable = True)
    return [DefaultInfo(executable = script, runfiles = _runfiles(ctx))]

# A test that runs the shell `command` where its inputs have their paths from the root of the workspace.
shell_test = rule(_shell_test, test = True, attrs = _INPUTS | {"command": attr.string(default = "true")})
'''

# The first compiler alone and the serial collector halve the processor time of a server that lives for seconds.
BAZELRC = """\
startup --host_jvm_args=-XX:TieredStopAtLevel=1 --host_jvm_args=-XX:+UseSerialGC
startup --max_idle_secs=120
common --noenable_bzlmod
common --repository_disable_download
common --incompatible_strict_action_env
common --nosandbox_default_allow_network
common --experimental_convenience_symlinks=ignore
"""


def workspace_files(output_root):
    """{path: text} for a workspace whose servers, and those of its clones, keep their files under `output_root`."""
    return {
        "WORKSPACE": 'workspace(name = "scratch")\n',
        "BUILD.bazel": "",
        "rules.bzl": RULES,
        ".bazelrc": f"startup --output_user_root={output_root}\n{BAZELRC}",
    }


@contextlib.contextmanager
def bazel_workspace(root):
    """Write the workspace's files into `root`. On leaving, stop its server and those of its clones and work trees."""
    output_root = Path(tempfile.mkdtemp(prefix="bazel-"))
    root.mkdir(parents=True, exist_ok=True)
    for name, text in workspace_files(output_root).items():
        (root / name).write_text(text)
    try:
        yield root
    finally:
        stop_servers(output_root)
        remove_outputs(output_root)


def run_bazel(root, *arguments, check=True, **options):
    """Run one Bazel command and return the finished process, with its output as text."""
    done = subprocess.run(["bazel", *map(str, arguments)], cwd=root, capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stderr
    return done


def running_servers(output_root):
    """The process id of each server under an output root."""
    return [int(path.read_text()) for path in Path(output_root).glob("*/server/server.pid.txt")]


def stop_servers(output_root):
    """Stop every server under an output root, even one whose workspace has been deleted."""
    for server in Path(output_root).glob("*/server/server.pid.txt"):
        with tempfile.TemporaryDirectory() as empty:
            Path(empty, "WORKSPACE").touch()
            run_bazel(empty, f"--output_base={server.parent.parent}", "shutdown", check=False)


def remove_outputs(output_root):
    """Delete an output root, in which Bazel leaves directories read-only."""
    subprocess.run(["chmod", "-R", "u+w", output_root], check=True)
    shutil.rmtree(output_root)
