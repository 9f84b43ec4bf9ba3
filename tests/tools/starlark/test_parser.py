import random
import subprocess
import sys

import pytest

from kubewright.starlark.errors import StarlarkError
from kubewright.starlark.parser import MAX_CHARACTERS, parse
from kubewright.starlark.printer import format_file
from kubewright.starlark.syntax import Call, CommentBlock, Load, PlainCall, String, walk
from tests.support import starlark_samples

ORDINARY = """\
# gazelle:prefix example.com/m

load("@io_bazel_rules_go//go:def.bzl", "go_library")

# keep
go_library(
    name = "a",
    testonly = True,
    srcs = [
        "a.go",
        "b.go",
    ],
    embed = [],
    visibility = ["//visibility:public"],
)
"""


def test_an_ordinary_file_is_read_as_plain_values():
    comments, load, rule = parse(ORDINARY, "pkg/BUILD.bazel").statements
    assert isinstance(comments, CommentBlock) and comments.after == ["# gazelle:prefix example.com/m"]
    assert isinstance(load, Load) and (load.line, load.symbols[0].local) == (3, "go_library")
    assert isinstance(rule, PlainCall) and (rule.kind, rule.line, rule.before) == ("go_library", 6, ["# keep"])
    assert rule.attrs == {
        "name": "a",
        "testonly": True,
        "srcs": ["a.go", "b.go"],
        "embed": [],
        "visibility": ["//visibility:public"],
    }


def test_an_ordinary_file_is_read_and_printed_without_loading_the_grammar():
    script = f"""if True:
        import sys
        sys.path[:] = {sys.path!r}
        from kubewright.starlark import parser, printer
        printer.format_file(parser.parse({ORDINARY!r}, "BUILD"))
        print(*sys.modules)"""
    modules = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "kubewright.starlark.printer" in modules
    assert not {"kubewright.starlark.tokens", "kubewright.starlark.layout"} & set(modules)


def test_comments_belong_to_the_outermost_node_beside_them():
    (call,) = parse(
        'f(\n  # above\n  a = [\n    "x",  # keep\n    # last\n  ],  # beside\n)  # end\n', "BUILD"
    ).statements
    assert isinstance(call, Call) and call.suffix == ["# end"]
    assert (call.args[0].before, call.args[0].suffix) == (["# above"], ["# beside"])
    assert (call.keyword("a").items[0].suffix, call.keyword("a").closing) == (["# keep"], ["# last"])


@pytest.mark.parametrize(
    ("literal", "value"),
    [(r'"\303\251"', "é"), (r"'\u00e9\x41\n'", "éA\n"), (r'r"\n"', "\\n"), (r'"\d"', "\\d"), ('"""a\\\nb"""', "ab")],
)
def test_a_string_has_the_value_that_its_escapes_spell(literal, value):
    assert [node.value for node in walk(parse(literal, "BUILD")) if isinstance(node, String)] == [value]


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("a/BUILD", "build"),
        ("BUILD.bazel", "build"),
        ("third_party/zlib.BUILD", "build"),
        ("WORKSPACE.bzlmod", "workspace"),
        ("go.MODULE.bazel", "module"),
        ("build.bzl", "bzl"),
    ],
)
def test_a_file_has_the_kind_that_its_name_implies(path, kind):
    assert parse("", path).kind == kind


@pytest.mark.parametrize("saved", ["\ufeff" + ORDINARY, ORDINARY.replace("\n", "\r\n"), ORDINARY.rstrip()])
def test_a_file_reads_the_same_however_it_was_saved(saved):
    assert format_file(parse(saved, "BUILD")) == ORDINARY


@pytest.mark.parametrize(
    ("text", "line", "problem"),
    [
        ('a()\nb(\n  name = "b",\n', 2, 'this "(" is never closed'),
        ('a(\n  name = "a"\n  srcs = [],\n)', 3, 'expected "," or ")", but found "srcs"'),
        ('x = ["a" "b"]', 1, 'expected "," or "]", but found "b"'),
        ('\nx = "a\n', 2, "this string is never closed"),
        ("x = \u201ca\u201d", 1, "typographic quote"),
        ("x =\u00a01", 1, "U+00A0"),
        ('x = "\\x4"', 1, "\\x4 is not a valid escape"),
        ("a()\n  b()", 2, "no block has begun"),
        ("def f():\n\treturn", 2, "indented with spaces"),
        ("if a:\n    b\n  c", 3, "matches no block"),
        ('load("a")', 1, 'expected ","'),
        ('load(\n    a = "b",\n)\n', 2, "expected a string"),
        ("<<<<<<< HEAD\n", 1, "expected a value"),
    ],
)
def test_a_mistake_is_reported_at_its_line(text, line, problem):
    with pytest.raises(StarlarkError) as caught:
        parse(text, "pkg/BUILD")
    assert str(caught.value) == f"pkg/BUILD:{line}: {caught.value.problem}"
    assert problem in caught.value.problem


NESTINGS = {
    "brackets": lambda count: "x = " + "[" * count + "]" * count,
    "calls": lambda count: "f(deps = " * count + "1" + ")" * count,
    "signs": lambda count: "x = " + "-" * count + "1",
    "lambdas": lambda count: "x = " + "lambda: " * count + "1",
    "sums": lambda count: "f(deps = []" + " +\n[]" * count + ")",
    "attributes": lambda count: "x" + ".y" * count,
    "chained calls": lambda count: "x" + "(1)" * count,
    "conditions": lambda count: "x = 1" + " if y else 1" * count,
    "branches": lambda count: "if x: pass\n" + "elif x: pass\n" * count,
    "blocks": lambda count: "".join(" " * depth + "if x:\n" for depth in range(count)) + " " * count + "pass",
}


@pytest.mark.parametrize("shape", NESTINGS)
def test_any_nesting_is_either_printed_or_refused(shape):
    assert format_file(parse(NESTINGS[shape](25), "BUILD"))
    with pytest.raises(StarlarkError, match="limit of"):
        for count in (30, 49, 99, 290, 2000):
            format_file(parse(NESTINGS[shape](count), "BUILD"))


def test_a_huge_file_is_refused():
    with pytest.raises(StarlarkError, match="longer than the limit"):
        parse("#" * (MAX_CHARACTERS + 1), "BUILD")


def test_damaged_files_are_printed_readably_or_refused():
    dice = random.Random(3)
    refused = 0
    for _ in range(1000):
        text = starlark_samples.source(dice)
        cut = dice.randrange(len(text))
        text = (
            text[:cut] + dice.choice([*"()[]{}\"'\\#\n\t\0,:=. *", "", "else", "not"]) + text[cut + dice.randrange(3) :]
        )
        try:
            printed = format_file(parse(text, "BUILD"))
        except StarlarkError as error:
            assert 1 <= error.line <= text.count("\n") + 1
            refused += 1
        else:
            parse(printed, "BUILD")
    assert 100 < refused < 900
