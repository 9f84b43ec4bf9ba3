"""The reader of users' YAML."""

import pytest

from kubewright.repo import yamlfile


def load(text):
    return yamlfile.plain(yamlfile.parse(text, "f"))


def test_plain_data_converts_only_what_is_unmistakable():
    text = "1: [12, -3, 007, 1.10, no, true, 'true', ~, 2020-13-45, !!python/name:os.system x]"
    assert load(text) == {"1": [12, -3, "007", "1.10", "no", True, "true", None, "2020-13-45", "x"]}


def test_nodes_know_their_line_and_slice():
    text = "# é😀\r\nkey:\r\n- 'value'\r\n"
    [item] = yamlfile.parse(b"\xef\xbb\xbf" + text.encode(), "f").get("key").items
    assert (item.line, text[item.start : item.end]) == (3, "'value'")


def test_a_mappings_own_keys_override_merged_ones():
    assert load("a: &a {x: 1, y: 2}\nb: {<<: *a, y: 3}")["b"] == {"x": 1, "y": 3}


def test_empty_documents_are_left_out():
    assert [yamlfile.plain(node) for node in yamlfile.parse_all("---\n---\na: 1\n---\nb: 2\n---\n", "f")] == [
        {"a": 1},
        {"b": 2},
    ]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("a: 1\nb: 'open\n\n", "f:2: this is not valid YAML"),
        ("a: 1\nb: \0", "f:2: .* control character"),
        ("a:\xa0\n  - b: 1\n", "f:2: .* no-break spaces"),
        ("a: !%ed%a0%80 b", "not valid YAML"),
        ("a: &a [*a]", "f:1: .* no finished anchor"),
        ("? [a]\n: b", "f:1: a key must be text"),
        ("a: 1".encode("utf-16"), "f:1: this is not UTF-8"),
        pytest.param("[" * 200_000, "f:1: .*nest", id="deep"),
        pytest.param("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)), "nest", id="chain"),
        pytest.param(f"a: &a {'x' * 99_999}\nb: [{'*a, ' * 99}]", "f:2: the file expands", id="long text"),
        pytest.param("#" * (yamlfile.MAX_BYTES + 1), "f: the file is larger", id="huge"),
    ],
)
def test_a_refusal_names_the_place_and_the_cause(source, message):
    with pytest.raises(yamlfile.YamlError, match=message):
        yamlfile.parse(source, "f")
