import os
import random
from pathlib import Path

import pytest

from kubewright.index.python import MAX_SOURCE_BYTES, python_files
from kubewright.index.python_source import OPTIONAL, TYPE_CHECKING_ONLY, scan
from kubewright.index.tree import Index
from kubewright.repo.workspace import Workspace
from tests.support.python_oracle import parsed_imports

STATEMENTS = [
    "import a",
    "import a.b as c, d . e",
    "import importlib; import_ = reimport = 1",
    "from a.b import c as d, e",
    "from . import a",
    "from .import a",
    "from ... a import *",
    "from . . important import(a)",
    "from a import (  # import b )\n    c,\n    d as e,\n)",
    "from a \\\n    import b, \\\n    c",
    "import \\\n    a",
    "x = {1: 2}; from a import b; import c  # import d",
    "if x: from a import b",
    "# from a \\",
    '# it\'s """ import a',
    "x = 'import a # \\' import b'",
    'x = r"\\"" "import a"',
    'x = """\nimport a\ntry:\nif TYPE_CHECKING:\n\\""" \'\'\' ""\n"""; import b',
    "x = 'a\\\nimport b'",
    "x = [\n    1,\n]",
    "import café, ﬁle",
    "raise x from importer",
]
BLOCKS = [
    "def f():\n{0}",
    "if TYPE_CHECKING:\n{0}",
    "if typing.TYPE_CHECKING:  # why\n{0}\n\n# more\nelse:\n{1}",
    "if x:\n{0}\nelif TYPE_CHECKING and y:\n{1}",
    "if not TYPE_CHECKING:\n{0}",
    "if TYPE_CHECKING or x:\n{0}",
    "try:\n{0}\nexcept ImportError:\n{1}",
    "try:\n{0}\nexcept KeyError:\n{1}\nexcept (\n    OSError, ModuleNotFoundError\n) as error:\n{0}\nelse:\n{1}",
    "try:\n{0}\nexcept:\n{1}",
    "try:\n{0}\nexcept KeyError:\n{1}",
    "try:\n{0}\nfinally:\n{1}",
    "with contextlib.suppress(ImportError):\n{0}",
    "with suppress(KeyError):\n{0}",
]


def program(rng, depth=0):
    """Only a statement's first line is indented, so its strings and brackets reach left of their block."""
    indent, lines = "  " * depth, []
    for _ in range(rng.randint(1, 3)):
        if depth < 3 and rng.random() < 0.4:
            header = "\n".join(line if line[:1] == "{" else indent + line for line in rng.choice(BLOCKS).split("\n"))
            lines.append(header.format(program(rng, depth + 1), program(rng, depth + 1)))
        else:
            lines.append(indent + rng.choice(STATEMENTS).replace("\n    ", f"\n{indent}    "))
    return "\n".join([*lines, f"{indent}pass"])


def modules(source):
    return [each[2] for each in scan(source).imports]


def test_random_programs_give_what_the_parser_gives():
    rng = random.Random(1)
    for _ in range(500):
        source = program(rng).replace("\n", rng.choice(["\n", "\r\n", "\r"])).encode()
        found = scan(source)
        assert (sorted(found.imports), found.problems) == (parsed_imports(source), []), source.decode()


def test_the_standard_library_gives_what_the_parser_gives():
    paths = sorted(Path(os.__file__).parent.glob("*.py"))[::4]
    assert len(paths) > 20
    for path in paths:
        assert sorted(scan(path.read_bytes()).imports) == parsed_imports(path.read_bytes()), path


def test_damaged_programs_are_read_without_a_crash_and_keep_their_lines_in_range():
    rng = random.Random(2)
    for _ in range(1000):
        source = bytearray(program(rng).encode())
        for _ in range(3):
            position = rng.randrange(len(source))
            source[position : position + rng.randrange(4)] = rng.choice(
                [b'"', b"'''", b"\\", b"(", b"\xff", b"\n", b"#"]
            )
        found = scan(bytes(source))
        assert all(1 <= each[0] <= source.count(b"\n") + 1 for each in found.imports + found.problems)


def test_an_import_has_its_line_level_module_names_and_flags():
    source = b"import a.b\nif TYPE_CHECKING:\n    from ..c import d, e\ntry: import f\nexcept ImportError: pass"
    assert scan(source).imports == [
        (1, 0, "a.b", (), 0),
        (3, 2, "c", ("d", "e"), TYPE_CHECKING_ONLY),
        (4, 0, "f", (), OPTIONAL),
    ]


@pytest.mark.parametrize(
    "statement",
    [
        'print "text", `x`, 0777',
        "type Pair[T] = tuple[T, T]",
        'x = f"{names["a"]} {"\'"}"',
        'x = f"{\n    1\n}"',
        "<<<<<<< ours",
    ],
)
def test_the_syntax_of_other_versions_hides_no_import(statement):
    assert modules(f"import a\n{statement}\nimport b\n".encode()) == ["a", "b"]


def test_a_lazy_import_is_an_import():
    assert scan(b"lazy import a\nlazy from b import c\n").imports == [(1, 0, "a", (), 0), (2, 0, "b", ("c",), 0)]


@pytest.mark.parametrize(
    "source",
    [
        "\ufeffimport café".encode(),
        "# coding: latin-1\nimport café".encode("latin-1"),
        "#!/bin/python\r\n# -*- coding: cp1252 -*-\r\nimport café\r\n".encode("cp1252"),
        "# -*- coding: utf-8-unix -*-\nimport café".encode(),
        "x = 1\n# coding: latin-1\nimport café".encode(),
        "# coding: shift_jis\nx = '表'; import a".encode("shift_jis"),
    ],
)
def test_encodings_are_read_as_python_reads_them(source):
    assert (scan(source).imports, scan(source).problems) == (parsed_imports(source), [])


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        (b"import a\nfrom b import (c,\n", 2, "malformed"),
        (b"import a\n\nimport b c\n", 3, "malformed"),
        (b"import a\nimport .b\n", 2, "malformed"),
        (b"import a\nimport b" + b".b" * 101, 2, "malformed"),
        (b"import a\nfrom import b\n", 2, "malformed"),
        (b'import a\nx = """\nimport b\n', 2, "never closed"),
        (b"import a\n# caf\xe9\n", 2, "not UTF-8"),
        (b"# coding: nonesuch\nimport a\n", 1, "nonesuch"),
        (b"# coding: hex\nimport a\n", 1, "hex"),
    ],
)
def test_what_may_hide_an_import_is_a_problem_at_its_line(source, line, words):
    [(found_line, message)] = scan(source).problems
    assert (found_line, modules(source)) == (line, ["a"])
    assert words in message


def test_utf_16_is_refused_by_its_cause():
    assert "save the file as UTF-8" in scan("import a".encode("utf-16")).problems[0][1]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (b'if __name__ == "__main__":\n    pass', True),
        (b"x = 1\r\nif '__main__'==__name__ : main()", True),
        (b'def f():\n    if __name__ == "__main__":\n        pass', False),
        (b'"""\nif __name__ == "__main__":\n"""', False),
        (b'if __name__ != "__main__":\n    pass', False),
    ],
)
def test_a_main_block_counts_only_at_the_top_level(source, expected):
    assert scan(source).has_main is expected


def test_annotations_are_comments_and_never_strings():
    source = b'#gazelle:ignore a, b\nx = "# gazelle:ignore c"  # gazelle:include_dep //d\n# see gazelle:ignore e\n'
    assert scan(source).annotations == [(1, "ignore", "a, b"), (2, "include_dep", "//d")]


def test_a_directory_is_read_again_once_a_file_changes(repo):
    def read():
        index = Index(Workspace(str(repo.root)))
        files = python_files(index, "pkg")
        index.save()
        return {name: [each[2] for each in file.imports] for name, file in files.items()}

    repo.write({"pkg/a.py": "import x", "pkg/a.pyi": "import y", "pkg/dir.py/b.py": ""})
    (repo.root / "pkg/link.py").symlink_to("a.py")
    (repo.root / "pkg/broken.py").symlink_to("nowhere")
    assert read() == read() == {"a.py": ["x"], "link.py": ["x"]}
    repo.write({"pkg/a.py": "import z"})
    assert read() == {"a.py": ["z"], "link.py": ["z"]}


def test_a_file_past_the_limit_is_refused_unread(repo):
    with open(repo.root / "huge.py", "wb") as file:
        file.truncate(MAX_SOURCE_BYTES + 1)
    assert "larger than the limit" in python_files(Index(Workspace(str(repo.root))), "")["huge.py"].problems[0][1]
