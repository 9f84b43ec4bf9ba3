import random
from textwrap import dedent

import pytest

from kubewright.starlark.literals import expand, lift
from kubewright.starlark.parser import parse
from kubewright.starlark.printer import format_file
from kubewright.starlark.syntax import Assign, Call, Choice, File, Glob, Ident, Load, PlainCall, Symbol
from tests.support import starlark_samples


def test_the_shortcuts_print_what_the_general_path_prints():
    dice = random.Random(4)
    plain_calls = 0
    for _ in range(500):
        text = starlark_samples.source(dice) + starlark_samples.rule(dice)
        text = starlark_samples.perturb(dice, text, dice.choice([0, 0, 0.02]))
        quick, expanded = parse(text, "BUILD"), parse(text, "BUILD")
        plain_calls += sum(isinstance(node, PlainCall) for node in quick.statements)
        expanded.statements = [expand(node) if isinstance(node, PlainCall) else node for node in expanded.statements]
        assert format_file(quick) == format_file(expanded) == format_file(parse(text, "BUILD", plain=False)), text
    assert plain_calls > 300


def test_a_hand_made_plain_call_prints_like_its_expansion_whatever_its_strings():
    dice = random.Random(5)
    strings = [*starlark_samples.PLAIN_STRINGS, "é.go", 'a"b', "a\\b", "a\nb", "\x7f", "\udcff"]
    for _ in range(300):
        values = [True, dice.choice(strings), *[dice.choices(strings, k=dice.randint(0, 4))] * 2]
        keys = dice.sample(starlark_samples.KEYS, dice.randint(0, 4))
        call = PlainCall(dice.choice(["genrule", "go_test"]), {key: dice.choice(values) for key in keys})
        call.before = dice.choice([[], ["# note"], ["# buildifier: leave-alone"]])
        assert format_file(File("BUILD", "build", [call])) == format_file(File("BUILD", "build", [expand(call)]))


def test_globs_and_selects_take_the_shortcut_and_print_what_the_general_path_prints():
    dice = random.Random(6)

    def strings():
        return dice.choices(starlark_samples.PLAIN_STRINGS, k=dice.randint(1, 3))

    compound = 0
    for _ in range(300):
        selects = [{key: strings() for key in strings()} for _ in range(dice.randint(1, 3))]
        values = [Choice(dice.choice([[], strings()]), selects), Glob(strings()[0]), strings()]
        keys = dice.sample(starlark_samples.KEYS, dice.randint(1, 4))
        call = PlainCall("go_test", {key: dice.choice(values) for key in keys}, multiline=dice.random() < 0.5)
        text = format_file(File("BUILD", "build", [call]))
        assert text == format_file(File("BUILD", "build", [expand(call)]))
        text = starlark_samples.perturb(dice, text, dice.choice([0, 0, 0.02]))
        quick = parse(text, "BUILD", compound=True)
        compound += isinstance(quick.statements[0], PlainCall) and "select" in text
        assert format_file(quick) == format_file(parse(text, "BUILD", plain=False)), text
    assert compound > 50


def test_hand_made_nodes_are_put_in_order():
    branches = Call(Ident("select"), [lift({"//os:linux": ["//b:b", ":a"]})])
    rule = Call(Ident("r"), [Assign(Ident("deps"), "=", branches), Assign(Ident("name"), "=", lift("x"))])
    loads = [Load("//:r.bzl", [Symbol("r")]), Load("@x//:x.bzl", [Symbol("y", "x")]), Load("//:r.bzl", [Symbol("q")])]
    assert format_file(File("BUILD", "build", [rule, *loads])) == dedent("""\
        load("@x//:x.bzl", y = "x")
        load("//:r.bzl", "q", "r")

        r(
            name = "x",
            deps = select({
                "//os:linux": [
                    ":a",
                    "//b",
                ],
            }),
        )
    """)


@pytest.mark.parametrize(
    ("name", "text", "printed"),
    [
        ("BUILD", "r(srcs=['b',  # keep\n'a'])", 'r(srcs = [\n    "a",\n    "b",  # keep\n])\n'),
        ("BUILD", "r(srcs=['b',\n# why\n'a'])", 'r(srcs = [\n    "b",\n    # why\n    "a",\n])\n'),
        ("BUILD", "genrule(srcs=['b','a'])", 'genrule(srcs = [\n    "b",\n    "a",\n])\n'),
        ("BUILD", "r(deps=[('//a'), '//a' + ':a'])", 'r(deps = ["//a"])\n'),
        ("WORKSPACE", "a()\nload('b', 'c')", 'a()\n\nload("b", "c")\n'),
        ("a.bzl", "r(srcs=['b','a'],name=010)", 'r(srcs = ["b", "a"], name = 0o10)\n'),
        ("a.bzl", "def f():\n  '''A.\n  '''\n# out\n", 'def f():\n    """A.\n    """\n\n# out\n'),
        ("a.bzl", "x = 1.0e0", "x = 1.0e0\n"),
        ("a.bzl", "x[\n1\n# kept\n]\ny", "x[1]\n\n# kept\ny\n"),
        (
            "MODULE.bazel",
            "bazel_dep(name='a')\n\nbazel_dep(name='b')",
            'bazel_dep(name = "a")\nbazel_dep(name = "b")\n',
        ),
    ],
)
def test_each_kind_of_file_has_its_style(name, text, printed):
    assert format_file(parse(text, name)) == printed


@pytest.mark.parametrize("text", ["x = [a for a,  # why\n b in y]", "x = y[a,\n # why\n b]"])
def test_a_comment_in_a_tuple_without_parentheses_leaves_the_file_readable(text):
    printed = format_file(parse(text, "BUILD"))
    assert "# why" in printed and format_file(parse(printed, "BUILD")) == printed
