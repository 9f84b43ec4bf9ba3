"""Whatever a file holds, the rewriters give an answer or a user's error."""

import ast
import contextlib

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kubewright.imports.go import declarations, qualifiers
from kubewright.imports.go.duplicates import republished
from kubewright.imports.python.statements import Renaming, rewrite
from kubewright.repo.errors import UserError
from tests.support.go_trees import MAIN, go, module

GO = [
    *('"a/old"', '"a/new"', "`a/old`", '"C"', "import ", "import (\n", ")\n", "_ ", ". ", "old ", "new ", "old.X", "é"),
    *("\n", "\r\n", "\t", " ", ";", "// c", "/* c */", "/* c\n*/", "/*", "func f(", "var (\n", "struct {\n", " = "),
    *("(", ")", "{", "}", ": ", ",", " := "),
]
PYTHON = [
    *(
        "import a.old",
        "import a.old as b",
        "import old",
        "from a import old",
        "from a import (old",
        "from . import old",
    ),
    *("from .old import *", "from a.old import x", ", b", ", old", " as c", ",", ")", "a.old.x", "(a\n.old)", "é = ()"),
    *("\n", "\r\n", "\r", "; ", "\\\n", "  # c\n", "if x:\n    ", "if x: ", "\x0c", "def f(a):\n    ", "print 1\n"),
]
OTHER = [
    *(f"{MAIN}/pkg/old", "//pkg/old", ":old", "./pkg/old", "../old", "pkg/old/", "old", "@", "/...", "\n", "\r\n", " "),
    *('"', "'", '"""', "\\", "#", "# gazelle:exclude ", "# gazelle:resolve py ", "# gazelle:resolve go ", "//", "é"),
    *("(", ")", "[", "]", "{", "}", ",", " = ", ": ", "- ", "name", "deps", "go_library", "import ", "rules", ";"),
    *("option go_package = ", "replace ", " => ", "use ", "module ", "selectorRegexp", "baseImportPath", "+tag="),
]


def texts(pieces):
    return st.lists(st.sampled_from(pieces), max_size=25).map(lambda chosen: "".join(chosen).encode())


def published(path):
    return path.replace("old", "new")


@given(texts(GO), texts([*GO, *"\"'`"]))
@example(b'"C"import "a/old"', b"")
def test_no_go_text_keeps_an_import_that_was_to_be_rewritten(imports, body):
    data = b"package p\n\nimport (\n" + imports + b'\n\t"a/old"\n)\n' + body
    paths = {published(spec.path) for spec in declarations.specs(data)}
    assert {spec.path for spec in declarations.specs(republished(data, "a.go", published, lambda _: "new"))} == paths
    renamed = qualifiers.renamed(data, b"old", b"fresh", lambda name: qualifiers.declares(data, name))
    assert renamed is None or renamed.replace(b"fresh", b"old").replace(b" ", b"") == data.replace(b" ", b"")


def parses(data):
    with contextlib.suppress(SyntaxError):
        return bool(ast.parse(data))


@settings(max_examples=300)
@given(texts(PYTHON), st.sampled_from(["a.new", "b.c.new", "new"]))
def test_python_that_parsed_still_does(data, new):
    def rename(name):
        return new + name[5:] if f"{name}.".startswith("a.old.") else name

    with contextlib.suppress(UserError):
        assert parses(rewrite(data, "a/m.py", Renaming(rename, "a", "a"))) or not parses(data)


@pytest.mark.parametrize("directory", ["pkg", "pkg/old"])
def test_no_text_in_the_other_files_makes_a_move_raise(repo, directory):
    repo.write({"go.mod": module(MAIN), "pkg/old/a.go": go("old"), "pkg/old/__init__.py": "", "WORKSPACE": ""})
    names = "BUILD", "a.bzl", "a.proto", ".import-restrictions", "import-restrictions.yaml", "sub/go.mod", "run.sh"

    @settings(max_examples=8)
    @given(st.fixed_dictionaries({f"{directory}/{name}": texts(OTHER) for name in names}))
    def move(files):
        repo.write(files)
        result = repo.run("imports", "move", "pkg/old", "lib/fresh", "--dry-run")
        assert "rename to lib/fresh/a.go" in result.stdout or (result.status and result.stderr)

    move()
