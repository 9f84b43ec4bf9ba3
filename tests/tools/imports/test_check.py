import shutil
import tempfile
import time
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kubewright.imports.check import check
from kubewright.index.tree import Index
from kubewright.repo.workspace import Workspace
from tests.support.go_trees import API, KIT, MAIN, go, link_into_vendor, module, staged_modules
from tests.support.scratch import Scratch

THROUGH_STAGING = f"{MAIN}/{API}/core/v1"
LIBRARY = {f"{API}/core/v1/types.go": go("v1")}


def places(repo):
    result = repo.run("imports", "check", "--format", "json")
    assert result.status == bool(result.json()), result.stderr
    return [f"{finding['path']}:{finding['line']}" for finding in result.json()]


@pytest.mark.parametrize(
    "files",
    [
        staged_modules(),
        {"go.mod": module(MAIN), "go.work": f"use (\n\t.\n\t./{API}\n)\n", f"{API}/go.mod": module("example.io/api")},
        {"go.mod": module(MAIN)},
        {"BUILD": f"# gazelle:prefix {MAIN}\n"},
        {"BUILD.bazel": f'go_prefix("{MAIN}")\n'},
        {"Godeps/Godeps.json": f'{{"ImportPath": "{MAIN}"}}'},
        {"kubewright.toml": f'[imports]\ngo-prefix = "{MAIN}"\n'},
        {},
    ],
    ids=["replace", "go.work", "layout", "directive", "go_prefix", "godeps", "setting", "nothing"],
)
def test_the_published_name_is_found_without_configuration(repo, files):
    repo.write(LIBRARY | files | {"pkg/a/a.go": go("a", THROUGH_STAGING)})
    assert repo.run("imports", "check").stdout == (
        "pkg/a/a.go:4: imports example.io/api/core/v1 through staging/src/; run `kubewright imports fix`\n"
    )


def test_a_link_in_vendor_publishes_a_directory_anywhere(repo):
    repo.write({"go.mod": module(MAIN), "libs/api/v1/a.go": go("v1"), "pkg/a/a.go": go("a", f"{MAIN}/libs/api/v1")})
    (repo.root / "vendor/example.io").mkdir(parents=True)
    (repo.root / "vendor/example.io/api").symlink_to("../../libs/api")
    assert "imports example.io/api/v1 through" in repo.run("imports", "check").stdout


def test_an_import_through_vendor_is_found(repo):
    repo.write(LIBRARY | {"go.mod": module(MAIN), "pkg/a/a.go": go("a", f"{MAIN}/vendor/example.io/api/core/v1")})
    link_into_vendor(repo.root, API)
    assert "imports example.io/api/core/v1 through vendor/" in repo.run("imports", "check").stdout


def test_a_module_that_is_named_after_its_place_is_imported_by_that_name(repo):
    repo.write({"go.mod": module(MAIN, (f"{MAIN}/api", "./api")), "api/go.mod": module(f"{MAIN}/api")})
    repo.write({"api/a.go": go("api"), "pkg/a/a.go": go("a", f"{MAIN}/api")})
    assert places(repo) == []


@pytest.mark.parametrize("directory", ["vendor/x.io/a", "pkg/testdata/a", "_output/a", ".cache/a", "out", "pkg/old"])
def test_what_is_not_the_repositorys_own_code_gives_no_finding(repo, directory):
    repo.write(staged_modules() | {".gitignore": "/out\n", "kubewright.toml": '[imports]\nexclude = ["pkg/old/"]'})
    repo.write({f"{directory}/a.go": go("a", THROUGH_STAGING)})
    assert places(repo) == []


def test_a_staged_library_may_not_import_the_main_repository(repo):
    repo.write(staged_modules() | {"pkg/a/a.go": go("a"), f"{KIT}/b/b_test.go": go("b", f"{MAIN}/pkg/a")})
    assert places(repo) == [f"{KIT}/b/b_test.go:4"]


def test_a_module_of_tools_may_import_the_main_repository(repo):
    repo.write({"go.mod": module(MAIN), "go.work": "use .\nuse ./hack\n", "hack/go.mod": module("example.com/hack")})
    repo.write({"pkg/a/a.go": go("a"), "hack/main.go": go("main", f"{MAIN}/pkg/a")})
    assert places(repo) == []
    repo.write({"kubewright.toml": '[imports]\nlibraries = ["hack"]'})
    assert places(repo) == ["hack/main.go:4"]


@pytest.mark.parametrize(
    ("root", "files"),
    [
        ("parts/staging/src", {}),
        ("libs", {"libs/BUILD.bazel": "# gazelle:python_root\n"}),
        ("libs", {"kubewright.toml": '[imports]\npython-roots = ["libs"]'}),
        ("staging/kit/lib", {"staging/kit/pyproject.toml": '[tool.setuptools.packages.find]\nwhere = ["lib"]'}),
    ],
)
def test_python_is_imported_from_its_source_root(repo, root, files):
    dotted = root.replace("/", ".")
    repo.write(files | {f"{root}/kit/__init__.py": "", "app/main.py": f"import kit\nfrom {dotted}.kit import x\n"})
    assert places(repo) == ["app/main.py:2"]


def test_a_staged_python_library_may_not_import_the_main_repository(repo):
    repo.write({"src/app/__init__.py": "", "json.py": "", "staging/src/kit/a.py": "import json, yaml\nimport app\n"})
    assert places(repo) == ["staging/src/kit/a.py:2"]


def test_a_kept_answer_follows_every_kind_of_change(repo):
    rule = "rules:\n- {selectorRegexp: ^net, transitive: true}\n"
    steps = [
        ({"pkg/a/a.go": go("a", f"{MAIN}/pkg/b"), "pkg/b/b.go": go("b"), "pkg/a/.import-restrictions": rule}, []),
        ({"pkg/b/b.go": go("b", "net")}, ["pkg/a/a.go:4"]),
        ({"pkg/a/a.go": "// A comment.\n" + go("a", f"{MAIN}/pkg/b")}, ["pkg/a/a.go:5"]),
        ({".gitignore": "a.go\n"}, []),
        ({".gitignore": ""}, ["pkg/a/a.go:5"]),
        ({"pkg/a/.import-restrictions": "rules: []\n"}, []),
        ({"pkg/b/.import-restrictions": rule}, ["pkg/b/b.go:4"]),
        ({"pkg/b/b.go": None}, []),
        ({"pkg/c/c.go": go("c", THROUGH_STAGING)}, ["pkg/c/c.go:4"]),
        ({"go.mod": module("example.com/other")}, []),
    ]
    repo.write(staged_modules())
    for files, expected in steps:
        repo.write(files)
        assert (places(repo), places(repo)) == (expected, expected), files


def test_it_needs_no_git_repository(repo):
    repo.write(staged_modules() | {"pkg/a/a.go": go("a", THROUGH_STAGING)})
    shutil.rmtree(repo.root / ".git")
    assert places(repo) == ["pkg/a/a.go:4"]


def test_why_shows_the_shortest_chain(repo):
    repo.write(staged_modules() | {"pkg/a/a.go": go("a", f"{MAIN}/pkg/b", "example.io/kit/cache")})
    repo.write({"pkg/b/b.go": go("b", "example.io/kit/cache", "net/http"), "pkg/a/a_test.go": go("a", "testing")})
    assert repo.run("imports", "why", "a", "example.io/api/core/v1", cwd="pkg").stdout == (
        f"pkg/a/a.go:5: imports example.io/kit/cache\n{KIT}/cache/cache.go:4: imports example.io/api/core/v1\n"
    )
    assert len(repo.run("imports", "why", f"{MAIN}/pkg/a", "net/...", "--format", "json").json()) == 2
    assert repo.run("imports", "why", "pkg/...", f"{API}/...").status == 0
    assert repo.run("imports", "why", "pkg/a", "testing").status == 0
    assert repo.run("imports", "why", "pkg/a", "testing", "--no-tests").status == 1
    assert repo.run("imports", "why", "pkg/b", "pkg/a").status == 1
    assert repo.run("imports", "why", "pkg/none", "pkg/a").status == 2


def test_why_follows_python_modules_one_by_one(repo):
    repo.write({"app/__init__.py": "", "app/a.py": "from . import b\n", "app/b.py": "import yaml.error\n"})
    repo.write({"app/c.py": "import toml\n"})
    assert repo.run("imports", "why", "app.a", "yaml").stdout == (
        "app/a.py:1: imports app.b\napp/b.py:1: imports yaml.error\n"
    )
    assert repo.run("imports", "why", "app/a.py", "toml").status == 1


PACKAGES = "abcde"
EDITS = st.tuples(st.sampled_from(PACKAGES), st.sets(st.sampled_from([*PACKAGES, "net"]), max_size=2))


@settings(max_examples=25)
@given(st.lists(EDITS, min_size=3, max_size=8))
def test_an_answer_that_is_updated_equals_one_that_is_worked_out_afresh(edits):
    def findings(root):
        index = Index(Workspace(str(root)))
        return [finding[:3] for finding in check(index)]

    with tempfile.TemporaryDirectory() as directory:
        repo = Scratch(Path(directory, "repo"), git=False)
        repo.write({"go.mod": module(MAIN)} | {f"{name}/a.go": go(name) for name in PACKAGES})
        repo.write({"a/.import-restrictions": "rules: [{selectorRegexp: ^net, transitive: true}]"})
        repo.write({"e/.import-restrictions": "inverseRules: [{selectorRegexp: /b, transitive: true}]"})
        for number, (name, imports) in enumerate(edits):
            # A file that is newer than one tick of the clock would be read again whatever the cache says.
            time.sleep(0.025)
            findings(repo.root)
            repo.write({f"{name}/a.go": go(name, *(each if each == "net" else f"{MAIN}/{each}" for each in imports))})
            assert findings(repo.root) == findings(shutil.copytree(repo.root, Path(directory, str(number))))
