import random

import pytest

from kubewright.index.go import go_files, import_lines
from kubewright.index.go_modules import Replacement, parse_mod_file
from kubewright.index.tree import Index
from kubewright.repo.workspace import Workspace

CLEAN = '//go:build linux\n\npackage p\n\nimport (\n\t"fmt"\n\tx "a.io/x"\n)\n\nimport . "b.io/y"\n\nfunc F() {}\n'


def scan(repo, content):
    repo.write({"f.go": content if isinstance(content, bytes) else content.encode()})
    [file] = go_files(Index(Workspace(str(repo.root))), "")
    return file[1:]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN,
        CLEAN.replace("package", "/* " + "Licence. " * 2000 + "*/\npackage"),
        CLEAN.replace("func F", "// " + "Long. " * 9000 + "\nfunc F"),
        CLEAN.replace('"fmt"', '/* "no" */ `fmt` // not "this" (either)'),
        CLEAN.replace("\tx ", "\tüñí "),
        CLEAN.replace(")\n\nimport . ", ");import."),
        CLEAN.replace("package p", 'package p // import "c.io/p"'),
        CLEAN.replace("//go:build linux", "//go:build linux\n// +build windows"),
        CLEAN.replace("func F() {}\n", '// import "no"'),
        CLEAN + 'const s = `\nimport "no"\n`\n',
    ],
)
def test_a_source_as_people_write_it_reads_like_a_clean_one(repo, text):
    assert scan(repo, text) == ("p", ["fmt", "a.io/x", "b.io/y"], "linux", None)


def test_the_head_may_end_anywhere_around_the_first_read(repo):
    for padding in range(4096 - len(CLEAN), 4100):
        assert scan(repo, CLEAN.replace("package", " " * padding + "package"))[1] == ["fmt", "a.io/x", "b.io/y"]


@pytest.mark.parametrize(
    ("body", "has_main"),
    [
        ("func main() {}", True),
        ("// func main() {}", False),
        ('var s = "func main() {}"', False),
        ("var q = '\"'; func  main (){}", True),
    ],
)
def test_only_a_real_main_function_counts(repo, body, has_main):
    assert ("main" in scan(repo, f"package main\n\n{body}\n")[3]) == has_main


def test_mangled_sources_never_raise(repo):
    rng = random.Random(3)
    source = (CLEAN.replace("package p", 'package main\n// #cgo X: y\nimport "C"') + "//go:embed 'a' \"b\n").encode()
    for _ in range(300):
        cut, extra = rng.randrange(len(source)), rng.choice([b"", b'"', b"`", b"/*", b"(", b"\xff", b"\0"])
        package, imports, _, extras = scan(repo, source[:cut] + extra + source[cut + rng.randrange(9) :])
        assert package or (extras["problems"] and not imports)


def test_imports_have_their_lines():
    assert import_lines(CLEAN.encode()) == {"fmt": 6, "a.io/x": 7, "b.io/y": 10}


def test_go_mod_is_read_in_all_its_spellings():
    text = '\ufeffmodule "m.io/m"\r\nrequire(\r\n\ta.io/a v1.0.0 // why\r\n)\r\nreplace a.io/a v1.0.0=>../a\r\n'
    file = parse_mod_file(text.encode(), "go.mod")
    assert file == ("m.io/m", {"a.io/a": "v1.0.0"}, [Replacement("a.io/a", "v1.0.0", "../a", "")], [])
