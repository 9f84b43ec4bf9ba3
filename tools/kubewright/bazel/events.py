"""Turns the lines of a `--build_event_json_file` into a result for each target."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from kubewright.bazel.results import Status, TargetResult

Json = dict[str, Any]

_TEST_STATUSES = {
    "PASSED": Status.PASSED,
    "FLAKY": Status.FLAKY,
    "FAILED": Status.FAILED,
    "TIMEOUT": Status.TIMED_OUT,
    "FAILED_TO_BUILD": Status.FAILED_TO_BUILD,
}
_FAULTS = ("LOADING_FAILURE", "ANALYSIS_FAILURE")
_BEST_TO_WORST = list(Status)


def read_events(lines: Iterable[str]) -> dict[str, TargetResult]:
    """The result of each target, by label. A target that the stream announces and never finishes has not run."""
    stream = _Stream()
    for line in lines:
        # A Bazel that is killed stops in mid-line.
        if line.endswith("\n"):
            stream.add(json.loads(line))
    return stream.results()


class _Stream:
    """The events that matter. They refer to each other in no fixed order, so results are made at the end."""

    def __init__(self) -> None:
        self.execution_root = ""
        self.announced: dict[str, bool] = {}
        self.file_sets: dict[str, Json] = {}
        self.action_logs: dict[str, str | None] = {}
        self.summarised: set[str] = set()
        self.endings: list[tuple[str, Json]] = []

    def add(self, event: Json) -> None:
        kind, name = next(iter(event["id"].items()))
        if "aspect" in name:
            return
        if kind == "workspace":
            self.execution_root = event.get("workspaceInfo", {}).get("localExecRoot", "")
        elif kind == "namedSet":
            self.file_sets[name["id"]] = event.get("namedSetOfFiles", {})
        elif kind == "actionCompleted":
            self.action_logs[name.get("primaryOutput", "")] = _local(event.get("action", {}).get("stderr", {}))
        elif kind == "targetConfigured" and "configured" in event:
            self.announced[_label(name["label"])] = "testSize" in event["configured"]
        elif kind in ("targetConfigured", "targetCompleted", "testSummary"):
            self.endings.append((_label(name["label"]), event))
            if kind == "testSummary":
                self.summarised.add(_label(name["label"]))
        elif kind in ("pattern", "patternSkipped") and "aborted" in event and len(name.get("pattern", ())) == 1:
            self.endings.append((name["pattern"][0], event))

    def results(self) -> dict[str, TargetResult]:
        found: dict[str, TargetResult] = {}
        for label, event in self.endings:
            result = self._result(label, event)
            found[label] = _combine(found[label], result) if label in found else result
        for label, is_test in self.announced.items():
            found[label] = replace(found.get(label, TargetResult(label, Status.NOT_RUN)), is_test=is_test)
        return dict(sorted(found.items()))

    def _result(self, label: str, event: Json) -> TargetResult:
        if (aborted := event.get("aborted")) is not None:
            status = Status.FAILED_TO_BUILD if aborted.get("reason") in _FAULTS else Status.NOT_RUN
            return TargetResult(label, status, message=aborted.get("description", ""))
        if (summary := event.get("testSummary")) is not None:
            return _test_result(label, summary)
        completed = event.get("completed", {})
        if completed.get("success"):
            # A test that is to be run announces its summary, and has not passed until that comes.
            awaited = any("testSummary" in child for child in event.get("children", ()))
            status = Status.NOT_RUN if awaited and label not in self.summarised else Status.PASSED
            return TargetResult(label, status, outputs=tuple(self._outputs(completed)))
        actions = (child.get("actionCompleted", {}).get("primaryOutput") for child in event.get("children", ()))
        return TargetResult(
            label,
            Status.FAILED_TO_BUILD,
            log=next(filter(None, map(self.action_logs.get, actions)), None),
            message=completed.get("failureDetail", {}).get("message", ""),
        )

    def _outputs(self, completed: Json) -> Iterator[str]:
        groups = [group for group in completed.get("outputGroup", ()) if group.get("name") == "default"]
        pending = [reference["id"] for group in groups for reference in group.get("fileSets", ())]
        seen = set(pending)
        for name in pending:
            for file in self.file_sets[name].get("files", ()):
                # With a remote cache the URI names the cache, but the file is in the output tree all the same.
                yield _local(file) or os.path.join(self.execution_root, *file.get("pathPrefix", ()), file["name"])
            nested = [item["id"] for item in self.file_sets[name].get("fileSets", ()) if item["id"] not in seen]
            seen.update(nested)
            pending += nested


def _test_result(label: str, summary: Json) -> TargetResult:
    logs = [*summary.get("failed", ()), *summary.get("passed", ())]
    return TargetResult(
        label,
        _TEST_STATUSES.get(summary.get("overallStatus", ""), Status.NOT_RUN),
        cached=0 < summary.get("totalRunCount", 0) <= summary.get("totalNumCached", 0),
        log=next(filter(None, map(_local, logs)), None),
    )


def _combine(first: TargetResult, second: TargetResult) -> TargetResult:
    """One result from two: a test is built and then run, and a target may be built in several configurations."""
    better, worse = sorted((first, second), key=lambda result: _BEST_TO_WORST.index(result.status))
    return replace(
        worse,
        cached=first.cached or second.cached,
        log=worse.log or better.log,
        outputs=first.outputs + second.outputs,
        message=worse.message or better.message,
    )


def _label(text: str) -> str:
    """A label of the main repository without the `@` or `@@` that some versions put before it."""
    bare = text.lstrip("@")
    return bare if bare.startswith("//") else text


def _local(file: Json) -> str | None:
    uri: str = file.get("uri", "")
    return unquote(uri.removeprefix("file://"), errors="surrogateescape") if uri.startswith("file://") else None
