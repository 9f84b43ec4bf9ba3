import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kubekit.api.node import Node
from kubekit.api.pod import Pod
from kubekit.cli.documents import objects, read_manifests
from kubekit.cli.errors import InputError
from kubekit.cli.syntax import parse

TWO = "kind: Node\nmetadata: {name: a}\n---\nkind: Node\nmetadata: {name: b}\n"
A, B = ({"kind": "Node", "metadata": {"name": name}} for name in "ab")


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(content, kind=Node):
        (tmp_path / "in.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return objects(read_manifests(["in.yaml"]), kind)

    return read


@pytest.mark.parametrize(
    "content",
    [
        TWO,
        f"---\n# nothing here\n---\n{TWO}---\n",
        TWO.replace("\n", "\r\n").encode("utf-8-sig"),
        TWO.encode("utf-16"),
        json.dumps({"kind": "List", "items": [A, B]}, indent="\t"),
        json.dumps({"kind": "NodeList", "items": [{"metadata": {"name": name}} for name in "ab"]}),
        json.dumps([A, B]),
        f"{json.dumps(A)}\n{json.dumps(B)}\n",
        f"{json.dumps(A)}\n---\n{json.dumps(B)}\n",
        "kind: List\nitems:\n- &a {kind: Node, metadata: {name: a, labels: null}}\n- {<<: *a, metadata: {name: b}}\n",
        f"{TWO}---\n{TWO}---\nkind: Service\n---\napiVersion: longhorn.io/v1\nkind: Node\nmetadata: {{name: c}}\n",
    ],
)
def test_objects_are_read_however_they_were_saved(read, content):
    assert list(read(content)) == ["a", "b"]


def test_a_dash_reads_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(TWO.encode())))
    assert list(objects(read_manifests(["-"]), Node)) == ["a", "b"]


def test_an_unquoted_date_or_time_stays_text(read):
    [node] = read("kind: Node\nmetadata: {name: a, annotations: {built: 2024-01-02, at: 12:30}}").values()
    assert node.metadata.annotations == {"built": "2024-01-02", "at": "12:30"}


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("kind: Pod\nmetadata: {name: a}\nkind: Pod\n", 'in.yaml:3: "kind" is given twice; is a --- missing'),
        ('{"kind": "Pod", "kind": "Node"}', 'in.yaml:1: "kind" is given twice'),
        ("kind: Pod\nmetadata:\n\tname: a\n", "in.yaml:3: .*YAML is indented with spaces"),
        ("```yaml\nkind: Pod\n```", "in.yaml:1: .*Markdown fence"),
        ("apiVersion:\xa0v1\nkind: Pod", "in.yaml:2: .*non-breaking space"),
        ('// a pod\n{\n  "kind": "Pod"}', "// comments"),
        ('{"kind": "Pod "}', "cannot be a kind"),
        ('{"kind": "Pod", "x": "\\ud800"}', "half of a surrogate pair"),
        ("kind: Pods", 'the kind is spelled "Pod"'),
        ('{"kind": "Pod",\n "metadata": }}', "in.yaml:2: not valid JSON"),
        ("kind: Pod\nmetadata: {name: {{ .Name }}}", "in.yaml:2: a key must be text"),
        ("kind: Pod\nx: !!python/object:os.system x", "in.yaml:2: the tag"),
        ("kind: Pod\n# caf\xe9".encode("latin-1"), "in.yaml:2: not UTF-8"),
        ("kind: Pod\nx: \x01", "in.yaml:2: control characters"),
        ("just words", 'in.yaml:1: expected a Kubernetes object, found "just words"'),
        ("metadata: {name: a}", 'in.yaml:1: a: has no "kind"'),
        ("kind: pod\nmetadata: {name: a}", 'the kind is spelled "Pod"'),
        ("kind: Pod", "has no metadata.name"),
        ("\n\nkind: Pod\nmetadata: {name: a, labels: {v: 1.0}}", "in.yaml:3: Pod a: .*labels.*in quotes"),
        ("kind: Pod\nmetadata: {name: a}\nspec: {overhead: {memory: 1GB}}", '"1GB" is not a quantity'),
        ("kind: Pod\nmetadata: {name: a}\n---\nkind: Pod\nmetadata: {name: a, uid: u}", "in.yaml:4: Pod a: differs"),
        pytest.param("a: " + "[" * 100_000, "nest", id="deep YAML"),
        pytest.param("[" * 100_000, "nested", id="deep JSON"),
        pytest.param('{"a":' * 500 + "1" + "}" * 500, "nested", id="fairly deep JSON"),
        ("a: &a [*a]", "nested"),
        pytest.param(BOMB, "aliases expand", id="alias bomb"),
    ],
)
def test_bad_input_is_named_with_its_place(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content, Pod)


PIECES = [
    *"{}[]:,-?&*!|>'\"#%\n\t a1",
    "---",
    "<<",
    ": ",
    "- ",
    "!!int ",
    "!!float ",
    "!!bool ",
    "0x",
    "0b_",
    "\\ud800",
]


@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_text_gives_values_that_json_can_hold_or_a_message(text):
    try:
        json.dumps(parse(text, "in"))
    except InputError as error:
        assert str(error).startswith("in:")
