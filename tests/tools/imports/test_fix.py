import pytest

from tests.support.go_trees import API, MAIN, go, link_into_vendor, snapshot, staged_modules

WRONG, RIGHT = f"{MAIN}/{API}/core/v1", "example.io/api/core/v1"


def fixed(repo, name, source):
    repo.write(staged_modules() | {name: source.encode()})
    assert repo.run("imports", "fix").status == 0
    return repo.read(name)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('import "WRONG" // why', 'import "RIGHT" // why'),
        ("import core `WRONG`", 'import core "RIGHT"'),
        (
            'import (\n\t"os"\n\n\tc "WRONG" // types\n\t"example.dev/z" // z\n\t"example.com/zoo"\n)',
            'import (\n\t"os"\n\n\t"example.com/zoo"\n\t"example.dev/z"            // z\n\tc "RIGHT" // types\n)',
        ),
        (
            'import (\n\t"WRONG"\n\t// Stays below.\n\t"a.io/a"\n\t/* "z"\n\t"b" */\n)',
            'import (\n\t"RIGHT"\n\t// Stays below.\n\t"a.io/a"\n\t/* "z"\n\t"b" */\n)',
        ),
        ('import (\n\t"RIGHT"\n\n\t"WRONG" // why\n)', 'import (\n\t"RIGHT" // why\n)'),
        ('import (\n\tv1 "WRONG"\n\t"RIGHT"\n)', 'import (\n\tv1 "RIGHT"\n)'),
        ('import "RIGHT"\n\nimport "WRONG"', 'import "RIGHT"'),
        ('import "RIGHT"\n\nimport (\n\t"WRONG"\n)\nimport "os"', 'import "RIGHT"\n\nimport "os"'),
        ('import (\n\tb "WRONG"\n\ta "RIGHT"\n)', 'import (\n\ta "RIGHT"\n)'),
        ('import (\n\t_ "RIGHT"\n\t"WRONG"\n)', 'import (\n\t"RIGHT"\n)'),
        ('import (\n\t. "WRONG"\n\t"RIGHT"\n)', 'import (\n\t"RIGHT"\n\t. "RIGHT"\n)'),
        ('import (\n\t"RIGHT"\n\t// why\n\t"WRONG"\n\t"os"\n)', 'import (\n\t// why\n\t"RIGHT"\n\t"os"\n)'),
        ('import ("WRONG"; "bytes")', 'import (\n\t"bytes"\n\t"RIGHT"\n)'),
    ],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_the_block_is_left_as_gofmt_would_and_nothing_else_changes(repo, before, after, ending):
    def source(imports):
        block = imports.replace("WRONG", WRONG).replace("RIGHT", RIGHT)
        return f'\ufeff// import "{WRONG}"\npackage a\n\n{block}\n\nvar  s = `\nimport "{WRONG}"`'.replace("\n", ending)

    assert fixed(repo, "pkg/a/a.go", source(before)) == source(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from staging.src.kit.a import (x,  # why\n  y)\n", "from kit.a import (x,  # why\n  y)\n"),
        ("from staging.src import kit\r\n", "import kit\r\n"),
        ("import staging.src.kit.a as a, os\n", "import kit.a as a, os\n"),
        (
            "import staging.src.kit.a\nf'{staging.src.kit.a.x}', 'staging.src.kit.a'\n",
            "import kit.a\nf'{kit.a.x}', 'staging.src.kit.a'\n",
        ),
        ("print 'old'\nif 1:\n\tfrom staging.src.kit import a\n", "print 'old'\nif 1:\n\tfrom kit import a\n"),
        ("\ufeffé = 1; from staging.src.kit import *\n", "\ufeffé = 1; from kit import *\n"),
    ],
)
def test_python_imports_are_rewritten(repo, before, after):
    repo.write({"staging/src/kit/__init__.py": "", "staging/src/kit/a.py": ""})
    assert fixed(repo, "app/main.py", before) == after


def test_only_so_many_repeated_imports_are_merged_but_those_that_stay_do_not_count(repo):
    def source(repeated):
        return f'package a\n\nimport "{WRONG}"\n' + "".join(f'import a{n} "{repeated}"\n' for n in range(101))

    assert fixed(repo, "pkg/a/a.go", source("os")) == source("os").replace(WRONG, RIGHT)
    repo.write({"pkg/a/a.go": source(RIGHT)})
    result = repo.run("imports", "fix")
    assert result.status == 2 and "pkg/a/a.go: 101 imports repeat another, and at most 100" in result.stderr
    assert repo.read("pkg/a/a.go") == source(RIGHT)


def test_many_imports_that_can_share_no_name_keep_their_own(repo):
    def source(path):
        *names, last = (f"a{number:03}" for number in range(100))
        imports = "".join(f'import {name} "{path}"\n' for name in (*names, last))
        return f"package a\n\n{imports}\nfunc f({', '.join(names)} int) {{ {last}.X() }}\n"

    assert fixed(repo, "pkg/a/a.go", source(WRONG)) == source(RIGHT)


def test_a_dry_run_prints_the_patch_that_the_real_run_applies(repo):
    repo.write(staged_modules() | {"WORKSPACE": "", "pkg/a/a.go": go("a", WRONG)})
    (repo.root / "pkg/a/a.go").chmod(0o755)
    repo.run("build-files")
    repo.commit()
    before = snapshot(repo.root)
    patch = repo.run("imports", "fix", "--dry-run").stdout
    assert snapshot(repo.root) == before
    assert repo.run("imports", "fix").stdout == "pkg/a/BUILD.bazel\npkg/a/a.go\n"
    assert f'deps = ["//{API}/core/v1:core"]' in repo.read("pkg/a/BUILD.bazel")
    assert repo.run("verify").status == 0
    repo.git("apply", "-R", stdin=patch)
    assert snapshot(repo.root) == before


def test_a_build_file_that_is_behind_is_regenerated_unless_others_are_too(repo):
    repo.write(staged_modules() | {"WORKSPACE": "", "pkg/a/a.go": go("a")})
    repo.run("build-files")
    repo.write({"pkg/a/a.go": go("a", WRONG)})
    assert repo.run("imports", "fix", "--format", "json").json()["changed"] == ["pkg/a/BUILD.bazel", "pkg/a/a.go"]
    repo.write({"pkg/a/b.go": go("a", WRONG), "pkg/b/b.go": go("b")})
    assert repo.run("imports", "fix", "--format", "json").json()["changed"] == ["pkg/a/b.go"]


def test_build_files_in_an_old_style_get_only_their_labels_changed(repo):
    def build(*labels):
        deps = "".join(f'        "{label}:go_default_library",\n' for label in labels)
        rule = f'go_library(\n    name = "go_default_library",\n    deps = [\n{deps}    ],\n)\n'
        return f'package(default_visibility = ["//visibility:public"])\n\nload("//:go.bzl", "go_library")\n\n{rule}'

    linked = ["//vendor/example.io/api/apps", "//vendor/example.io/api/meta"]
    repo.write({"WORKSPACE": "", f"{API}/core/v1/a.go": go("v1"), "pkg/a/a.go": go("a", WRONG)})
    repo.write({"pkg/a/BUILD": build(f"//{API}/core/v1", *linked)})
    link_into_vendor(repo.root, API)
    assert repo.run("imports", "fix", "--format", "json").json()["changed"] == ["pkg/a/BUILD", "pkg/a/a.go"]
    assert repo.read("pkg/a/BUILD") == build(linked[0], f"//vendor/{RIGHT}", linked[1])


def test_a_submodule_is_left_alone_and_does_not_hide_what_git_ignores(repo):
    wrong = go("a", WRONG)
    repo.write(staged_modules() | {".gitignore": "z.go\n", "sub/a.go": wrong, "z.go": wrong, "a.go": wrong})
    for command in ("init", "add .", "commit -m Start"):
        repo.git("-C", "sub", *command.split())
    repo.commit()
    assert repo.run("imports", "fix").stdout == "a.go\n"


def test_what_cannot_be_fixed_is_reported(repo):
    repo.write(staged_modules() | {f"{API}/a/a.go": go("a", WRONG, f"{MAIN}/pkg/b"), "pkg/b/b.go": go("b")})
    result = repo.run("imports", "fix")
    assert (result.status, result.stdout) == (1, f"{API}/a/a.go\n")
    assert "from the main repository" in result.stderr


@pytest.mark.parametrize("route", [API, "vendor/example.io/api"])
def test_a_main_module_need_not_be_at_the_root(repo, route):
    files = staged_modules() | {"pkg/a/a.go": go("a", f"{MAIN}/{route}/core/v1")}
    repo.write({f"backend/{path}": content for path, content in files.items()})
    assert repo.run("imports", "fix").stdout == "backend/pkg/a/a.go\n"
    assert repo.read("backend/pkg/a/a.go") == go("a", RIGHT)


def test_python_in_another_encoding_is_cut_at_the_right_bytes(repo):
    source = b"# coding: latin-1\nname = '\xe9\xe9'; from %bkit import a\n"
    repo.write({"staging/src/kit/__init__.py": "", "main.py": source % b"staging.src."})
    assert repo.run("imports", "fix").status == 0
    assert (repo.root / "main.py").read_bytes() == source % b""
