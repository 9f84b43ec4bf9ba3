"""Runs a component's offline command in this process, on manifests saved to a file."""

import contextlib
import io
import json
import tempfile
from dataclasses import dataclass
from pathlib import Path

from kubekit.cli.program import run


@dataclass(frozen=True)
class Outcome:
    status: int
    stdout: str
    stderr: str

    def json(self):
        assert self.status == 0, self.stderr
        return json.loads(self.stdout)


def run_on(parser, arguments, manifests):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "input.json")
        path.write_text(json.dumps({"kind": "List", "items": list(manifests)}))
        with contextlib.redirect_stdout(io.StringIO()) as stdout, contextlib.redirect_stderr(io.StringIO()) as stderr:
            status = run(parser, [*map(str, arguments), str(path)])
    return Outcome(status, stdout.getvalue(), stderr.getvalue())
