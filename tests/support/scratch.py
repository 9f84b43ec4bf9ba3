"""A real git repository in a temporary directory, and kubewright run inside it."""

import contextlib
import io
import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from kubewright.cli.main import main


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str

    def json(self):
        return json.loads(self.stdout)


class Scratch:
    def __init__(self, root: Path, *, git=True):
        self.root = root
        root.mkdir(parents=True, exist_ok=True)
        if git:
            self.git("init", "-q", "-b", "main")

    def write(self, files):
        """Write {path: content}. Text is dedented, bytes are written as they are, and None deletes the file."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def git(self, *arguments, stdin=None):
        done = subprocess.run(["git", *arguments], cwd=self.root, input=stdin, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, message="Change", files=None):
        """Write the files, commit everything, and return the commit's id."""
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "--cleanup=verbatim", "-F", "-", stdin=message)
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments, cwd="", stdin=b""):
        """Run kubewright in this process, which is quick."""
        stdout, stderr = (io.TextIOWrapper(io.BytesIO(), "utf-8", "surrogateescape", newline="") for _ in range(2))
        with (
            contextlib.chdir(self.root / cwd),
            contextlib.redirect_stdout(stdout),
            contextlib.redirect_stderr(stderr),
            mock.patch("sys.stdin", io.TextIOWrapper(io.BytesIO(stdin), "utf-8")),
        ):
            status = main([str(argument) for argument in arguments])
        return Result(status, *(stream.detach().getvalue().decode(errors="replace") for stream in (stdout, stderr)))

    def spawn(self, *arguments, cwd="", env=None, **options):
        """Start kubewright as a process of its own, for tests of signals, pipes and servers."""
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)} | (env or {})
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        command = [sys.executable, "-m", "kubewright", *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.root / cwd, env=environment, **options)
