import pytest

from tests.support.python_tree import MAIN_BLOCK, deps, directives, generate, outline, rules, run

APP = {
    "app/__init__.py": "VERSION = 1",
    "app/core.py": "",
    "app/tool.py": MAIN_BLOCK,
    "app/core_test.py": MAIN_BLOCK,
    "app/inner/deep.py": "",
}


def test_a_package_gets_a_library_a_program_for_each_script_and_a_test_for_each_file(repo):
    generate(repo, APP)
    assert outline(repo, "app") == {
        "tool": ("py_binary", "tool.py"),
        "app": ("py_library", "__init__.py", "core.py", "tool.py"),
        "core_test": ("py_test", "core_test.py"),
    }
    assert repo.read("app/inner/BUILD.bazel") == (
        'load("@rules_python//python:defs.bzl", "py_library")\n\n'
        'py_library(\n    name = "inner",\n    srcs = ["deep.py"],\n    visibility = ["//:__subpackages__"],\n)\n'
    )


def test_file_mode_gives_each_file_a_rule(repo):
    mode = directives("python_generation_mode file", "python_generation_mode_per_file_include_init true")
    generate(repo, APP | {"app/BUILD.bazel": mode})
    assert outline(repo, "app") == {
        "__init__": ("py_library", "__init__.py"),
        "core": ("py_library", "__init__.py", "core.py"),
        "tool": ("py_binary", "__init__.py", "tool.py"),
        "core_test": ("py_test", "core_test.py"),
    }


def test_project_mode_reaches_down_to_the_next_package_and_leaves_out_what_is_excluded(repo):
    mode = directives("python_generation_mode project", "exclude junk", "python_ignore_files setup.py")
    more = {"app/junk/x.py": "", "app/inner/setup.py": "", "app/own/BUILD.bazel": "", "app/own/a/b.py": ""}
    generate(repo, APP | more | {"app/BUILD.bazel": mode})
    assert outline(repo, "app")["app"] == ("py_library", "__init__.py", "core.py", "inner/deep.py", "tool.py")
    assert outline(repo, "app/own") == {"own": ("py_library", "a/b.py")}
    assert not (repo.root / "app/inner/BUILD.bazel").exists()


def test_in_project_mode_a_directory_that_go_makes_a_package_keeps_its_own_python(repo):
    mode = directives("python_generation_mode project", "prefix example.com/m", "python_library_naming_convention py")
    generate(repo, {"BUILD.bazel": mode, "a.py": "", "mixed/x.go": "package mixed\n", "mixed/b.py": ""})
    assert outline(repo)["py"] == ("py_library", "a.py")
    assert outline(repo, "mixed")["py"] == ("py_library", "b.py")


def test_entry_points_and_stubs(repo):
    generate(repo, dict.fromkeys(["a/__main__.py", "a/__test__.py", "a/test_x.py", "a/x.py", "a/x.pyi"], ""))
    found = rules(repo, "a")
    assert (found["a_bin"]["main"], found["a"]["pyi_srcs"]) == ("__main__.py", ["x.pyi"])
    assert found["a_test"] == {"kind": "py_test", "srcs": ["__test__.py", "test_x.py"], "main": "__test__.py"}


def test_a_rule_named_dunder_test_is_the_entry_point(repo):
    generate(repo, {"a/BUILD.bazel": 'starter(name = "__test__")', "a/test_x.py": ""})
    test = rules(repo, "a")["a_test"]
    assert (test["srcs"], test["main"], test["deps"]) == (["test_x.py", ":__test__"], ":__test__.py", [":__test__"])


def test_a_root_sets_imports_and_visibility(repo):
    root = directives("python_root", "python_visibility //$python_root$/tests:__pkg__")
    generate(repo, {"src/BUILD.bazel": root, "src/a/b/c.py": ""})
    library = rules(repo, "src/a/b")["b"]
    assert (library["imports"], library["visibility"]) == (["../.."], ["//src:__subpackages__", "//src/tests:__pkg__"])


@pytest.mark.parametrize(
    ("settings", "build", "arguments", "expected"),
    [
        ("", "", [], False),
        ("", "", ["-lang=py"], True),
        ("", directives("python_extension enabled"), [], True),
        ("[python]", "", [], True),
        ("[python]", directives("python_extension disabled"), [], False),
        ("[python]\nenabled = false", directives("python_root"), [], False),
        ("[python]\nenabled = false", directives("python_extension enabled"), [], True),
    ],
)
def test_python_is_generated_only_where_asked_for(repo, settings, build, arguments, expected):
    generate(repo, {"kubewright.toml": settings, "BUILD.bazel": build, "a/b.py": ""}, *arguments)
    assert (repo.root / "a/BUILD.bazel").exists() is expected


@pytest.mark.parametrize(
    "line",
    ["python_generation_mode files", "python_test_file_pattern [", "python_generate_proto", "python_extension on"],
)
def test_a_wrong_directive_stops_the_run_at_its_line(repo, line):
    result = run(repo, {"a/BUILD.bazel": f"# Top\n# gazelle:{line}\n", "b/c.py": ""})
    assert result.status == 1
    assert result.stderr.startswith(f"a/BUILD.bazel:2: gazelle:{line.split()[0]}: ")
    assert not (repo.root / "b/BUILD.bazel").exists()


def test_a_name_that_another_kind_has_stops_the_run(repo):
    result = run(repo, {"a/BUILD.bazel": '# Top\nfilegroup(name = "a")\n', "a/b.py": ""})
    assert result.status == 1
    assert result.stderr.startswith("a/BUILD.bazel:2: a filegroup has the name")
    assert "python_library_naming_convention" in result.stderr


def test_a_script_named_like_its_package_leaves_the_name_to_the_library(repo):
    result = run(repo, {"a/a.py": MAIN_BLOCK})
    assert result.stderr.startswith("a/a.py: warning: this program gets no py_binary")
    assert outline(repo, "a") == {"a": ("py_library", "a.py")}


def test_map_kind_converts_the_rules_that_are_there(repo):
    generate(repo, {"a/b.py": ""})
    generate(repo, {"BUILD.bazel": directives("map_kind py_library library //:defs.bzl")})
    assert outline(repo, "a") == {"a": ("library", "b.py")}


def test_rules_go_with_their_sources_and_leave_no_husk(repo):
    sources = dict.fromkeys(["src/a/__main__.py", "src/a/__test__.py", "src/a/conftest.py", "src/a/b.py"], "import os")
    generate(repo, sources | {"src/BUILD.bazel": directives("python_root")})
    generate(repo, dict.fromkeys(sources))
    assert repo.read("src/a/BUILD.bazel") == ""


@pytest.mark.parametrize(("required", "name"), [("true", "test_x"), ("false", "a_test")])
def test_tests_outlive_their_entry_point(repo, required, name):
    build = directives(f"python_generation_mode_per_package_require_test_entry_point {required}")
    generate(repo, {"BUILD.bazel": build, "a/__test__.py": "", "a/test_x.py": MAIN_BLOCK})
    generate(repo, {"a/__test__.py": None})
    assert rules(repo, "a") == {name: {"kind": "py_test", "srcs": ["test_x.py"]}}


def test_an_entry_point_deep_in_a_project_is_not_taken_for_that_of_the_project(repo):
    build = directives("python_generation_mode project")
    generate(repo, {"a/BUILD.bazel": build, "a/b/__test__.py": MAIN_BLOCK, "a/test_x.py": MAIN_BLOCK})
    assert outline(repo, "a") == {"a": ("py_library", "b/__test__.py"), "a_test": ("py_test", "test_x.py")}


def test_a_file_that_gains_or_loses_its_main_block_changes_kind(repo):
    generate(repo, {"BUILD.bazel": directives("python_generation_mode file"), "a/b.py": "", "c.py": "import a.b"})
    for content, kind in ((MAIN_BLOCK, "py_binary"), ("", "py_library")):
        generate(repo, {"a/b.py": content})
        assert (outline(repo, "a"), deps(repo, ":c")) == ({"b": (kind, "b.py")}, ["//a:b"])


def test_rules_that_people_wrote_stay_while_their_files_do(repo):
    build = """
        py_binary(name = "serve", srcs = ["plain.py"], main = "plain.py")
        py_library(name = "below", srcs = ["data/x.py"])
        py_library(name = "made", srcs = ["made.py"])
        genrule(name = "make", outs = ["made.py"])
        py_library(name = "kept", srcs = ["gone.py"])  # keep
        # gazelle:exclude data
    """
    generate(repo, {"a/BUILD.bazel": build, "a/plain.py": "", "a/data/x.py": ""})
    assert set(rules(repo, "a")) == {"serve", "below", "made", "make", "kept", "a"}


def test_protos_get_python_rules_that_imports_resolve_to(repo):
    build = directives("python_generate_proto true", "lang proto,py")
    user = "from api import pod_pb2\n"
    generate(repo, {"BUILD.bazel": build, "api/pod.proto": "", "api/__init__.py": "", "use/x.py": user})
    assert (deps(repo, "api:pod_py_pb2"), deps(repo, "use")) == ([":pod_proto"], ["//api:pod_py_pb2"])
    generate(repo, {"api/pod.proto": None, "use/x.py": ""})
    assert set(rules(repo, "api")) == {"api"}
