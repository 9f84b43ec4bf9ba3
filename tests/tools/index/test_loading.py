"""Seeing through variables, macros and rule definitions, and widening where that fails."""

import random

import pytest

from kubewright.index.loading.globs import Glob
from kubewright.repo.settings.affected import AffectedSettings
from tests.support import starlark_samples
from tests.support.changes import answer, go_package, reached

A_TEST, B_TEST = "a/lib_test.go", "b/lib_test.go"


@pytest.fixture
def repo(repo):
    repo.write({**go_package("a"), **go_package("b"), "defs/BUILD": 'alias(name = "tool", actual = "//a:test")'})
    return repo


@pytest.mark.parametrize(
    ("expression", "name"),
    [
        ('"%s_%d%%" % ("a", 7 // 2)', "a_3%"),
        ('"{}-{x}-{{}}".format("a", x = [1][0])', "a-1-{}"),
        ('"_".join([k + v for k, v in sorted({"b": "2", "a": "1"}.items()) if k != "c"])', "a1_b2"),
        ('"a" if True else "b" if False else "c"', "a"),
        ('"a" if False else "b" if True else "c"', "b"),
        ('"yes" if not "a" in ["b"] else "no"', "yes"),
        ('"yes" if not 1 + 1 == 3 and None == None else "no"', "yes"),
        ('"x/y.go".split("/")[-1][:-3].upper() or "z"', "Y"),
        ('type(select({"//a": 1}) + [2]) + type("")', "selectstring"),
        ('getattr(struct(a = "b"), "c", "d") + str(hasattr(struct(a = 1), "a"))', "dTrue"),
        ('package_name() + str(len(range(2, 5))) + (lambda x, y = "!": x + y)("-")', "u3-!"),
        ('package_relative_label(":x").package + (dict(a = "1") | {"a": "2"})["a"]', "u2"),
    ],
)
def test_expressions_have_the_values_that_starlark_gives_them(repo, expression, name):
    repo.write({"u/BUILD": f"filegroup(name = {expression})"})
    assert reached(repo, "u/BUILD") == [f"//u:{name}"]


@pytest.mark.parametrize(
    "definition",
    [
        'def make(name):\n  native.filegroup(name = name, srcs = ["//defs:" + "tool"])',
        'def make(name):\n  native.filegroup(name = name, srcs = [Label(":tool")])',
        'def make(name):\n  native.filegroup(name = name, srcs = [str(Label("//defs:tool"))])',
        'def make(*args, **kwargs):\n  kwargs["srcs"] = kwargs.pop("srcs", []) + ["//defs:tool"]\n'
        "  native.filegroup(**kwargs)",
        'def make(name):\n  srcs = []\n  same = srcs\n  for x in ["skip", "tool", "stop", "never"]:\n'
        '    if x == "skip":\n      continue\n    elif x == "stop":\n      break\n    same += ["//defs:" + x]\n'
        "  native.filegroup(name = name, srcs = srcs)",
        'make = rule(None, attrs = {"_tool": attr.label(default = "tool")})',
        'make = rule(None, attrs = {"tools": attr.label_list(default = [Label(":tool")])})',
        'make = rule(None, toolchains = [config_common.toolchain_type("//defs:tool")])',
        'a = aspect(None, attrs = {"_t": attr.label(default = ":tool")})\n'
        'make = rule(None, attrs = {"deps": attr.label_list(aspects = [a])})',
        'P = "//defs:tool"\ndef _set(settings, attr):\n  return {"//command_line_option:platforms": P}\n'
        "make = rule(None, cfg = transition(implementation = _set, inputs = [], outputs = []))",
        'load("@bazel_skylib//lib:dicts.bzl", "dicts")\n'
        'make = rule(None, attrs = dicts.add({"_t": attr.label(default = ":tool")}, {}))',
        'load("@x//:v.bzl", "V")\nSPOILED = V.split(".")[0]\nmake = rule(None, toolchains = [":tool"])',
    ],
)
def test_labels_inside_macros_and_rules_are_followed_exactly(repo, definition):
    repo.write({"defs/defs.bzl": definition, "u/BUILD": 'load("//defs:defs.bzl", m = "make")\nm(name = "u")'})
    assert reached(repo, A_TEST) == ["//a:test", "//defs:tool", "//u:u"]
    assert reached(repo, B_TEST) == ["//b:test"]


def test_a_rule_defined_here_depends_only_on_its_label_attributes_and_unreplaced_defaults(repo):
    attrs = '{"text": attr.string(), "tool": attr.label(default = "//a:test"), "made": attr.output()}'
    repo.write({"defs/defs.bzl": f"check = rule(None, test = True, attrs = {attrs})"})
    rules = 'check(name = "u", text = "//a:test", tool = "//b:test", made = "m")\nalias(name = "v", actual = "m")'
    repo.write({"u/BUILD": f'load("//defs:defs.bzl", "check")\n{rules}'})
    assert reached(repo, A_TEST) == ["//a:test", "//defs:tool"]
    found = answer(repo, B_TEST)
    assert (found.labels, found.tests) == (["//b:test", "//u:u", "//u:v"], ["//b:test", "//u:u"])


def test_an_ordinary_python_package_stays_exact(repo):
    loads = 'load("@pip//:requirements.bzl", "requirement")\nload("@python//python:defs.bzl", "py_library", "py_test")'
    rules = 'py_library(name = "l", srcs = ["l.py"], deps = [requirement("yaml")])\npy_test(name = "t", deps = [":l"])'
    repo.write(
        {"MODULE.bazel": 'bazel_dep(name = "rules_python", repo_name = "python")', "p/BUILD": f"{loads}\n{rules}"}
    )
    assert reached(repo, "p/l.py") == ["//p:l", "//p:t"]
    assert reached(repo, B_TEST) == ["//b:test"]


def test_the_usual_set_up_of_the_python_plugin_is_not_reached_by_every_change(repo):
    loads = """
        load("@pip//:requirements.bzl", "all_whl_requirements")
        load("@rules_python_gazelle_plugin//modules_mapping:def.bzl", "modules_mapping")
        modules_mapping(name = "modules", wheels = all_whl_requirements)
    """
    repo.write({"BUILD": loads})
    assert reached(repo, B_TEST) == ["//b:test"]
    assert reached(repo, "README.md") == []


def test_a_license_target_is_reached_by_the_file_that_it_reads_by_default(repo):
    repo.write({"p/BUILD": 'load("@rules_license//rules:license.bzl", "license")\nlicense(name = "license")'})
    assert reached(repo, "p/LICENSE") == ["//p:all"]
    assert reached(repo, "p/README.md") == []


def test_a_macro_of_a_public_rule_set_depends_on_its_arguments_and_its_package(repo):
    repo.write({"p/BUILD": 'load("@rules_pkg//:pkg.bzl", "pkg_tar")\npkg_tar(name = "tar", srcs = ["//a:test"])'})
    repo.write({"u/BUILD": 'filegroup(name = "u", srcs = ["//p:tar.tgz"])'})
    found = answer(repo, A_TEST)
    assert (found.labels, found.tests) == (["//a:test", "//defs:tool", "//p:all", "//u:u"], ["//a:test"])
    assert reached(repo, B_TEST) == ["//b:test"]


UNKNOWN_MACRO = 'load("@company//:defs.bzl", "service")\nservice(name = "s")\n'


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (UNKNOWN_MACRO, "p/BUILD:2: service cannot be seen through"),
        ('load("@company//:defs.bzl", "ALL")\n[alias(name = n) for n in ALL]', "p/BUILD:2: only Bazel knows"),
        ('load("//defs:missing.bzl", "m")', "defs/missing.bzl: No such file"),
        ('load(":loop.bzl", "m")', "p/loop.bzl:1: the loads form a cycle"),
        ("filegroup(\n", 'p/BUILD:1: this "(" is never closed'),
        (b"\n# \xff", "p/BUILD:2: this is not UTF-8"),
        ('x = [] + ""', "p/BUILD:1: this cannot be evaluated"),
        ("def f():\n  f()\nf()", "p/BUILD:2: this cannot be evaluated"),
        ('x = "".__class__', '"__class__" is not a field'),
        ('x = "a" * 10000000000', "limit of"),
        ("x = range(10000000000)", "limit of"),
        ('x = "a" * 100000\ny = x.replace("a", x)', "limit of"),
        ('x = ["a" * 100000]\n' + "x = x + x\n" * 60, "limit of"),
        ("x = 3\n" + "x = x * x\n" * 60, "limit of"),
        ("x = [0] * 1000\ny = x[:]\n" + "x = [x, x]\ny = [y, y]\n" * 60 + "x == y", "limit of"),
    ],
    ids=lambda value: value[:20],
)
def test_what_cannot_be_seen_through_is_reached_by_any_change_with_its_users(repo, text, note):
    repo.write({"p/BUILD": text, "p/loop.bzl": 'load(":loop.bzl", "m")'})
    repo.write({"u/BUILD": 'filegroup(name = "u", srcs = ["//p:hidden"])'})
    found = answer(repo, B_TEST)
    assert (found.labels, found.tests) == (["//b:test", "//p:all", "//u:u"], ["//b:test", "//p:all"])
    assert [note in line for line in found.notes] == [True]


@pytest.mark.parametrize(
    "definition",
    [
        'load("@company//:defs.bzl", "DEPS")\ndef make(name):\n  native.filegroup(name = name, srcs = DEPS)',
        'make = rule(None, attrs = {"_t": attr.label(default = lambda: None)})',
    ],
)
def test_a_target_with_unknown_dependencies_keeps_its_name(repo, definition):
    repo.write({"defs/defs.bzl": definition, "u/BUILD": 'load("//defs:defs.bzl", "make")\nmake(name = "u")'})
    assert reached(repo, B_TEST) == ["//b:test", "//u:u"]


def test_the_settings_can_vouch_for_a_rule_set(repo):
    repo.write({"p/BUILD": UNKNOWN_MACRO})
    assert reached(repo, B_TEST) == ["//b:test", "//p:all"]
    assert reached(repo, B_TEST, settings=AffectedSettings(rule_sets=("company",))) == ["//b:test"]


def test_a_target_called_all_does_not_hide_the_others(repo):
    repo.write({"p/BUILD": UNKNOWN_MACRO + 'filegroup(name = "all")'})
    assert reached(repo, B_TEST) == ["//b:test", "//p:all-targets"]


def test_a_name_cannot_put_a_line_of_its_own_into_the_answer(repo):
    repo.write({"p/BUILD": 'filegroup(name = "x\\n-//...")', "q\n-/BUILD": 'filegroup(name = "q")'})
    assert reached(repo, "p/BUILD", "q\n-/BUILD") == ["//p:all"]


def test_a_directory_whose_name_bazel_refuses_is_no_package(repo):
    repo.write(go_package("é"))
    assert reached(repo, "é/BUILD.bazel") == []


def test_random_programs_give_an_answer(repo):
    dice = random.Random(1)
    for number in range(200):
        repo.write({f"r{number}/defs.bzl": starlark_samples.source(dice)})
        repo.write({f"r{number}/BUILD": dice.choice(["", 'load(":defs.bzl", "x")\n']) + starlark_samples.source(dice)})
    assert "//b:test" in reached(repo, B_TEST)


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("*.go", ["a.go"], [".a.go", "d/a.go", "a.goo"]),
        ("*", ["a", ".a"], ["d/a"]),
        ("**/*.go", ["a.go", ".d/e/a.go"], ["d/.a.go"]),
        ("d/**", ["d/a", "d/.e/f"], ["dd/a"]),
        ("a*b*c[1]", ["abc[1]", "a-c-b-c[1]"], ["abc1"]),
        ("**/" * 40 + "*a" * 40 + "b", [], ["d/" * 40 + "a" * 200]),
    ],
    ids=lambda value: str(value)[:12],
)
def test_globs_match_as_in_bazel(pattern, matching, others):
    assert [path for path in matching + others if Glob([pattern]).matches(path)] == matching
