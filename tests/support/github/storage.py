"""The bare git repository behind the stand-in."""

import os
import subprocess
import textwrap

_PRE_RECEIVE = """#!/bin/sh
while read -r old new ref; do
  if grep -qxF "$ref" refused 2>/dev/null; then
    echo "error: GH013: Repository rule violations found for $ref." >&2
    exit 1
  fi
done
"""


class Storage:
    def __init__(self, path):
        self.path = path
        (path / "hooks").mkdir(parents=True)
        self.git("init", "-q", "--bare", "--template=", "-b", "main")
        with open(path / "config", "a") as config:
            config.write("[http]\nreceivepack=true\n[uploadpack]\nallowAnySHA1InWant=true\nallowFilter=true\n")
            config.write("[receive]\nhideRefs=refs/pull\nautogc=false\n[core]\nfsync=none\n")
        (path / "hooks/pre-receive").write_text(_PRE_RECEIVE)
        (path / "hooks/pre-receive").chmod(0o755)

    def git(self, *arguments, stdin=b""):
        done = subprocess.run(["git", "--git-dir", self.path, *arguments], input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).strip()

    def branches(self):
        lines = self.git("for-each-ref", "--format=%(refname:strip=2) %(objectname)", "refs/heads").splitlines()
        return dict(line.split(" ") for line in lines)

    def files(self, revision):
        return self.git("ls-tree", "-r", "-z", "--name-only", revision).strip("\0").split("\0")

    def read(self, revision, path):
        return self.git("cat-file", "blob", f"{revision}:{path}")

    def commit(self, ref, parent, files, message, author, when):
        """Commit {path: text} on top of `parent` and move `ref` there. None deletes a file."""

        def data(content):
            content = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
            return b"data %d\n%s\n" % (len(content), content)

        stream = f"commit {ref}\nmark :1\ncommitter {author} <{author}@example.com> {int(when)} +0000\n".encode()
        stream += data(message) + (f"from {parent}\n".encode() if parent else b"")
        for path, content in files.items():
            stream += f"D {path}\n".encode() if content is None else f"M 644 inline {path}\n".encode() + data(content)
        return self.git("fast-import", "--quiet", "--force", stdin=stream + b"\nget-mark :1\n")

    def refuse(self, *branches):
        """Refuse pushes to these branches and no others, as a branch rule would."""
        (self.path / "refused").write_text("".join(f"refs/heads/{branch}\n" for branch in branches))

    def serve(self, method, path, query, headers, body):
        """The status, headers and body of git's own answer to a smart HTTP request."""
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.path),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(body)),
            "REQUEST_METHOD": method,
            "PATH_INFO": path.partition(".git")[2],
            "QUERY_STRING": query,
        }
        output = subprocess.run(["git", "http-backend"], input=body, env=environment, capture_output=True).stdout
        head, _, content = output.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(fields.pop("Status", "200").split()[0]), fields, content
