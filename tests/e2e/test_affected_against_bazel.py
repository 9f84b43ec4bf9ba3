"""Holds `affected` against what `bazel cquery` says of a workspace before and after each change."""

import json
import random
from functools import cache

from kubewright.index.affected import affected
from kubewright.index.tree import Index
from kubewright.repo.workspace import Workspace
from tests.support.bazel import bazel_workspace, run_bazel
from tests.support.target_graphs import Island

ISLANDS, ROUNDS = 16, 5


def fingerprints(root):
    """For each rule, a value that changes with its attributes and with all that it depends on; and the tests."""
    query = ("cquery", "deps(//...)", "--output=jsonproto", "--noproto:default_values")
    targets = [result["target"] for result in json.loads(run_bazel(root, *query).stdout)["results"]]
    rules = {target["rule"]["name"]: target["rule"] for target in targets if "rule" in target}
    makers = {made["name"]: made["generatingRule"] for target in targets if (made := target.get("generatedFile"))}

    @cache
    def fingerprint(label):
        if label.startswith("@"):
            return label
        if label in makers:
            return fingerprint(makers[label])
        if label not in rules:
            return (root / label.removeprefix("//").replace(":", "/")).read_text()
        attributes = [value for value in rules[label]["attribute"] if value["name"] != "generator_location"]
        return hash((json.dumps(attributes), *map(fingerprint, rules[label].get("ruleInput", ()))))

    ours = {label: fingerprint(label) for label in rules if label.startswith("//")}
    return ours, {label for label in ours if "test" in rules[label]["ruleClass"]}


def test_no_target_that_a_change_alters_is_left_out_and_few_others_are_named(repo):
    dice = random.Random(1)
    altered_count = named_count = narrow_count = 0
    with bazel_workspace(repo.root):
        islands = [Island(dice, repo, f"i{number}") for number in range(ISLANDS)]
        before, _ = fingerprints(repo.root)
        for _ in range(ROUNDS):
            paths = [island.change() for island in islands]
            after, tests = fingerprints(repo.root)
            index = Index(Workspace(str(repo.root)))
            for island, path in zip(islands, paths, strict=True):
                answer = affected(index, [path])
                named = {*answer.labels, *answer.manual}
                own = {label for label in after if label.startswith((f"//{island.top}/", f"//{island.top}:"))}
                altered = {label for label in own if after[label] != before.get(label)}
                assert not answer.notes
                assert altered <= named, path
                assert {*answer.tests, *answer.manual_tests} == named & tests
                if answer.everything:
                    assert named == after.keys() and not altered, answer.reason
                else:
                    assert named <= own, path
                    narrow_count += 1
                    altered_count, named_count = altered_count + len(altered), named_count + len(named)
            index.save()
            before = after
    assert narrow_count > ISLANDS * ROUNDS / 2
    assert named_count / 2 < altered_count
