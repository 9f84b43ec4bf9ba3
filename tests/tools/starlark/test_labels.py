import pytest

from kubewright.starlark import labels


@pytest.mark.parametrize(
    ("text", "absolute", "short"),
    [
        ("a.go", "//pkg:a.go", "//pkg:a.go"),
        (":pkg", "//pkg:pkg", "//pkg"),
        ("//a/b", "//a/b:b", "//a/b"),
        ("@//pkg:x", "//pkg:x", "//pkg:x"),
        ("@@//:x", "//:x", "//:x"),
        ("@repo", "@repo//:repo", "@repo//:repo"),
        ("@@repo+//pkg", "@@repo+//pkg:pkg", "@@repo+//pkg"),
    ],
)
def test_a_label_has_two_spellings(text, absolute, short):
    label = labels.parse(text, "pkg")
    assert (label.absolute(), str(label)) == (absolute, short)


def test_lists_put_files_before_local_absolute_and_external_labels():
    ordered = ["a.go", "a-b.go", "z.go", ":a", "//a", "//a:b", "//a/b", "@a"]
    assert sorted(ordered, key=labels.sort_key) == ordered
