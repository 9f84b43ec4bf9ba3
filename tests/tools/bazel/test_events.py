"""Build events that a local, healthy Bazel 7 does not send. The end-to-end tests cover those that it does."""

import json

from kubewright.bazel.events import read_events
from kubewright.bazel.results import Status


def stream(*events):
    return [json.dumps(event) + "\n" for event in events]


def completed(label, files=(), **fields):
    groups = [{"name": "default", "fileSets": [{"id": name} for name in files]}]
    return {"id": {"targetCompleted": {"label": label}}, "completed": {"success": True, "outputGroup": groups}} | fields


def summary(label, status):
    return {"id": {"testSummary": {"label": label}}, "testSummary": {"overallStatus": status}}


def test_a_test_whose_summary_is_cut_off_has_not_passed():
    lines = stream(completed("//a:t", children=[{"testSummary": {"label": "//a:t"}}]), summary("//a:t", "PASSED"))

    assert read_events(lines)["//a:t"].status is Status.PASSED
    assert read_events([lines[0], lines[1][:20]])["//a:t"].status is Status.NOT_RUN


def test_the_worst_of_two_configurations_counts_however_the_label_is_spelt():
    results = read_events(stream(summary("@@//a:t", "FAILED"), summary("@//a:t", "PASSED")))

    assert {label: result.status for label, result in results.items()} == {"//a:t": Status.FAILED}


def test_outputs_in_a_remote_cache_are_found_in_the_output_tree_once_each():
    file = {"name": "a/x.tar", "uri": "bytestream://cache/blobs/1/2", "pathPrefix": ["bazel-out", "k8", "bin"]}
    lines = stream(
        {"id": {"workspace": {}}, "workspaceInfo": {"localExecRoot": "/root"}},
        {"id": {"namedSet": {"id": "0"}}, "namedSetOfFiles": {"files": [file]}},
        {"id": {"namedSet": {"id": "1"}}, "namedSetOfFiles": {"fileSets": [{"id": "0"}]}},
        completed("//a:x", ["0", "1"]),
    )

    assert read_events(lines)["//a:x"].outputs == ("/root/bazel-out/k8/bin/a/x.tar",)
