"""Times `kubewright build-files` beside Gazelle.

usage: python -m tests.benchmarks.build_files [--packages N] [--runs N] [REPOSITORY [GAZELLE'S FLAGS]]

A repository is copied and loses its BUILD files; without one, a tree of Kubernetes' shape is generated.
"""

import argparse
import os
import shutil
import tempfile
import time
from pathlib import Path

from tests.benchmarks.timing import Contender, compare, print_table
from tests.support.go_tree import write_go_tree

BUILD_NAMES = ("BUILD", "BUILD.bazel")


class Side:
    """One tool with a copy of the tree to itself, so that neither finds the other's files."""

    def __init__(self, command: list[str], source: Path, scratch: Path) -> None:
        self.command, self.cache = command, scratch / "cache"
        self.tree = shutil.copytree(source, scratch / "tree", symlinks=True, ignore=shutil.ignore_patterns(".git"))
        (self.tree / ".kazelcfg.json").unlink(missing_ok=True)
        (self.tree / "WORKSPACE").touch()
        self.env = {"KUBEWRIGHT_CACHE_DIR": str(self.cache), "GOPROXY": "off"}
        sources = sorted(path for path in self.tree.glob("pkg/*/*/*.go") if b"\nimport (\n" in path.read_bytes())
        self.edited = [path for path in sources if not path.name.endswith("_test.go")][len(sources) // 4]
        self.original = self.edited.read_bytes()
        self.extra_import = b""

    def contender(self, prepare, *arguments: str) -> Contender:
        return Contender([*self.command, *arguments], self.tree, lambda: prepare(self), self.env)

    def drop_cache(self) -> None:
        shutil.rmtree(self.cache, ignore_errors=True)

    def drop_everything(self) -> None:
        self.drop_cache()
        for directory, _, names in os.walk(self.tree):
            for name in set(names).intersection(BUILD_NAMES):
                os.unlink(f"{directory}/{name}")

    def toggle_import(self) -> None:
        """Add or remove the import of another package of the tree, so that one BUILD file must change."""
        if not self.extra_import:
            texts = (path.read_text() for path in sorted(self.tree.glob("pkg/*/*/BUILD*")))
            paths = [text.split('importpath = "')[1].split('"')[0] for text in texts if "importpath" in text]
            siblings = b"".join(path.read_bytes() for path in self.edited.parent.glob("*.go"))
            self.extra_import = next(path for path in reversed(paths) if path.encode() not in siblings).encode()
        added = self.original.replace(b"\nimport (\n", b'\nimport (\n\t_ "%b"\n' % self.extra_import, 1)
        self.edited.write_bytes(added if self.edited.read_bytes() == self.original else self.original)
        time.sleep(0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--packages", type=int, default=2500)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("repository", nargs="?", type=Path)
    parser.add_argument("flags", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        scratch, flags = Path(temporary), arguments.flags or ["-external=static", "-go_prefix=example.com/tree"]
        source = arguments.repository or write_go_tree(scratch / "source", arguments.packages)
        gazelle = Side(["gazelle", *flags], source, scratch / "gazelle")
        ours = Side(["kubewright", "build-files", *flags], source, scratch / "ours")
        one = str(ours.edited.parent.relative_to(ours.tree))
        cases = [
            ("No BUILD files, no cache", Side.drop_everything),
            ("BUILD files present, no cache", Side.drop_cache),
            ("Nothing changed", lambda side: None),
            ("One file changed", Side.toggle_import),
            ("One directory, `-index=lazy`", Side.toggle_import, "-index=lazy", "-r=false", one),
        ]
        rows = []
        for title, *case in cases:
            theirs, mine = compare(gazelle.contender(*case), ours.contender(*case), runs=arguments.runs)
            rows.append(
                [
                    title,
                    *(f"{cost.cpu:.3f} s, {cost.wall:.3f} s, {cost.megabytes:.0f} MB" for cost in (theirs, mine)),
                    f"{theirs.cpu / mine.cpu:.1f}",
                ]
            )
        print("{} BUILD files, {} Go files".format(*(len([*ours.tree.rglob(name)]) for name in ("BUILD*", "*.go"))))
        print_table(["Case", "Gazelle: CPU, wall, memory", "kubewright", "CPU ratio"], rows)


if __name__ == "__main__":
    main()
