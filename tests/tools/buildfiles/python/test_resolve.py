import pytest

from tests.support.python_tree import MAIN_BLOCK, deps, directives, generate, manifest, run

FILE_MODE = {"BUILD.bazel": directives("python_generation_mode file")}


def test_a_directive_comes_before_the_manifest_and_that_before_the_repository(repo):
    generate(
        repo,
        {
            "BUILD.bazel": directives("resolve py one //chosen:it"),
            "gazelle_python.yaml": manifest(one="One", two="Py.Two"),
            **dict.fromkeys(["one/__init__.py", "two/__init__.py", "three/__init__.py"], ""),
            "use/x.py": "import os.path, one.sub, tomllib, imp\nfrom two import a\ndef f():\n    from three import b",
        },
    )
    assert deps(repo, "use") == ["//chosen:it", "//three", "@pip//py_two"]


def test_a_from_import_prefers_the_module_to_its_package(repo):
    generate(
        repo, {"a/__init__.py": "", "a/b/__init__.py": "", "x/x.py": "from a import b", "y/y.py": "from a import c"}
    )
    assert (deps(repo, "x"), deps(repo, "y")) == (["//a/b"], ["//a"])


@pytest.mark.parametrize("root", ["", "src/"])
def test_relative_imports_are_dependencies(repo, root):
    files = {"p/a.py": "from . import b\nfrom .q.c import x", "p/b.py": "", "p/q/c.py": "from .. import VERSION"}
    files |= {"p/__init__.py": "VERSION = 1", "BUILD.bazel": directives("python_root", "python_generation_mode file")}
    generate(repo, {root + path: text for path, text in files.items()} | {"gazelle_python.yaml": manifest(p="other")})
    assert deps(repo, f"{root}p:a") == [":b", f"//{root}p/q:c"]
    assert deps(repo, f"{root}p/q:c") == [f"//{root}p:__init__"]


def test_a_directive_turns_relative_imports_off(repo):
    off = directives("python_experimental_allow_relative_imports false")
    generate(repo, FILE_MODE | {"p/BUILD.bazel": off, "p/a.py": "from . import b", "p/b.py": ""})
    assert deps(repo, "p:a") == []


def test_an_init_that_every_file_shares_makes_no_cycle(repo):
    shared = directives("python_generation_mode_per_file_include_init true")
    files = {"p/BUILD.bazel": shared, "p/__init__.py": "from . import a, b", "p/a.py": "from . import b", "p/b.py": ""}
    generate(repo, FILE_MODE | files)
    assert (deps(repo, "p:a"), deps(repo, "p:b")) == ([":b"], [])


def test_type_checking_imports_and_stubs_are_pyi_deps_unless_also_run(repo):
    source = "import yaml\nif TYPE_CHECKING:\n    import a.x, b.x\nelse:\n    import b.x"
    stubs = manifest(yaml="PyYAML", types_pyyaml="types_pyyaml")
    generate(repo, {"gazelle_python.yaml": stubs, "a/x.py": "", "b/x.py": "", "use/x.py": source})
    assert deps(repo, "use") == ["//b", "@pip//pyyaml"]
    assert deps(repo, "use", "pyi_deps") == ["//a", "@pip//types_pyyaml"]
    generate(repo, {"use/BUILD.bazel": directives("python_generate_pyi_deps false")})
    assert deps(repo, "use") == ["//a", "//b", "@pip//pyyaml", "@pip//types_pyyaml"]


def test_an_import_that_nothing_provides_stops_the_run_at_each_of_its_lines(repo):
    result = run(repo, {"a/x.py": "import os\nimport nonesuch.part", "a/y.py": "from nonesuch import one, two"})
    assert result.status == 1
    assert [line.partition(";")[0] for line in result.stderr.splitlines()[:-1]] == [
        'a/x.py:2: nothing provides "nonesuch.part"',
        'a/y.py:1: nothing provides "nonesuch"',
    ]
    assert not (repo.root / "a/BUILD.bazel").exists()


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("\nfrom a.gone import x", '"a" has no module "a.gone"'),
        ("\nfrom .gone import x", 'nothing provides "b.gone"'),
        ("\nfrom ... import x", "climbs out of the Python root"),
        ("\nfrom a import (", "this import is malformed"),
    ],
)
def test_other_broken_imports_are_written_around_and_fail_verify(repo, source, words):
    assert run(repo, {"a/__init__.py": "", "b/x.py": source.encode()}).status == 0
    result = repo.run("verify")
    assert result.status == 1
    assert any(line.startswith("b/x.py:2: ") and words in line for line in result.stdout.splitlines())


def test_a_compiled_module_is_no_missing_one(repo):
    generate(repo, {"a/__init__.py": "", "a/fast.pyx": "", "b/x.py": "from a.fast import x"})
    assert deps(repo, "b") == ["//a"]


def test_an_optional_import_is_a_dependency_only_if_something_provides_it(repo):
    source = "try:\n    import ujson\nexcept ImportError:\n    import simplejson"
    generate(repo, {"gazelle_python.yaml": manifest(simplejson="simplejson"), "a/x.py": source})
    assert deps(repo, "a") == ["@pip//simplejson"]
    assert "a/x.py:2: " in repo.run("build-files", "--verbose").stderr


def test_imports_can_be_ignored_and_dependencies_added(repo):
    source = "import one, two.part\nfrom three import x\n# gazelle:ignore two.part, three\n# gazelle:include_dep //z:z2"
    generate(repo, {"BUILD.bazel": directives("python_ignore_dependencies one"), "a/x.py": source})
    assert deps(repo, "a") == ["//z:z2"]
    generate(repo, {"a/y.py": "import four", "a/BUILD.bazel": directives("python_validate_import_statements false")})


@pytest.mark.parametrize(
    ("comment", "status", "words"),
    [
        ("ignore", 1, "needs a value"),
        ("ignor a", 0, 'did you mean "ignore"'),
        ("include_pytest_conftest no", 0, "true"),
    ],
)
def test_a_wrong_annotation_is_reported_at_its_line(repo, comment, status, words):
    result = run(repo, {"a/x.py": f"import os\n# gazelle:{comment}\n"})
    assert (result.status, result.stderr[:10]) == (status, "a/x.py:2: ")
    assert words in result.stderr


def test_of_two_providers_the_library_and_the_one_in_the_same_root_win(repo):
    for root in ("one", "two"):
        repo.write({f"{root}/BUILD.bazel": directives("python_root"), f"{root}/lib/tool.py": MAIN_BLOCK})
    generate(repo, {"two/use/x.py": "import lib.tool"})
    assert deps(repo, "two/use") == ["//two/lib"]
    result = run(repo, {"use/x.py": "import lib.tool"})
    assert result.status == 1
    assert result.stderr.startswith('use/x.py:1: //one/lib and //two/lib each provide "lib.tool"')


def test_a_module_that_two_libraries_list_is_taken_from_that_of_its_package(repo):
    extra = 'py_library(name = "extra", srcs = ["b.py"])'
    generate(repo, {"a/BUILD.bazel": extra, "a/__init__.py": "", "a/b.py": "", "use/x.py": "import a.b"})
    assert deps(repo, "use") == ["//a"]


def test_siblings_are_imported_by_their_bare_names_where_a_directive_says_so(repo):
    on = directives("python_resolve_sibling_imports true")
    generate(repo, FILE_MODE | {"p/BUILD.bazel": on, "p/a.py": "from json import x", "p/json.py": "import json"})
    assert (deps(repo, "p:a"), deps(repo, "p:json")) == ([":json"], [])


def test_a_test_depends_on_each_conftest_above_it_across_roots(repo):
    files = dict.fromkeys(["conftest.py", "src/conftest.py", "src/a/conftest.py", "src/a/test_x.py"], MAIN_BLOCK)
    files["src/a/test_y.py"] = MAIN_BLOCK + "# gazelle:include_pytest_conftest false"
    generate(repo, files | {"src/BUILD.bazel": directives("python_root")})
    assert (deps(repo, "src/a:test_x"), deps(repo, "src/a:test_y")) == (
        [":conftest", "//:conftest", "//src:conftest"],
        [],
    )
    generate(repo, {"src/a/BUILD.bazel": directives("python_include_ancestor_conftest false")})
    assert deps(repo, "src/a:test_x") == [":conftest"]


def test_explain_names_the_import_behind_each_dependency(repo):
    generate(repo, {"a/x.py": "", "b/y.py": "import os\nfrom a import x", "b/z.py": "import a.x"})
    assert repo.run("build-files", "--explain", "//b").stdout == (
        "//a\n    b/y.py:2: imports a.x\n    b/z.py:1: imports a.x\n"
    )


def test_a_lazy_index_looks_where_imports_point(repo):
    roots = {f"{root}/BUILD.bazel": directives("python_root") for root in ("one", "two")}
    settings = {"kubewright.toml": '[python]\nsearch = ["two"]'}
    generate(repo, roots | settings | dict.fromkeys(["one/a/x.py", "two/b/x.py", "c/x.py"], ""))
    generate(repo, {"one/use/x.py": "import a.x, b.x\nfrom c.x import y"}, "-index=lazy", "one/use")
    assert deps(repo, "one/use") == ["//c", "//one/a", "//two/b"]
