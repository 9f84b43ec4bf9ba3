"""Says what became of each branch that `queue run` was given."""

from dataclasses import dataclass

from kubewright.cli.output import print_json
from kubewright.cli.queue_progress import Progress
from kubewright.submitqueue.branches import Branches
from kubewright.submitqueue.records import Step


@dataclass(frozen=True)
class Report:
    merged: dict[str, str]
    """In the order of landing, each with a remark if it needed no commit of its own."""
    rejected: dict[str, str]
    """Each with the reason."""
    waiting: list[str]
    paused: str
    runs: int
    flaky: dict[str, str]


def summarize(step: Step, branches: Branches, progress: Progress) -> Report:
    merged = {verdict.change.name: "" if verdict.batch else " (already in the base)" for verdict in step.merged}
    merged |= {name: f" (the same as {first})" for name, first in branches.aliases.items() if first in merged}
    reasons = {verdict.change.name: verdict.reason for verdict in step.rejected}
    unsettled = {change.name for change in step.waiting}
    rejected, waiting = {}, []
    for name in branches.names:
        change = branches.aliases.get(name, name)
        if change in unsettled:
            waiting.append(name)
        elif name not in merged:
            rejected[name] = reasons.get(change, "the branch was deleted")
    return Report(merged, rejected, waiting, step.paused.reason if step.paused else "", progress.runs, progress.flaky)


def print_report(report: Report, output_format: str, dry_run: bool) -> None:
    if output_format == "json":
        rejected = [{"change": name, "reason": reason} for name, reason in report.rejected.items()]
        always = {"merged": list(report.merged), "rejected": rejected, "test_runs": report.runs}
        extras = {"flaky": sorted(report.flaky), "waiting": report.waiting, "paused": report.paused}
        print_json(always | {key: value for key, value in extras.items() if value})
        return
    merge, reject = ("would merge", "would reject") if dry_run else ("merged", "rejected")
    for name, remark in report.merged.items():
        print(f"{merge} {name}{remark}")
    for name, reason in report.rejected.items():
        print(f"{reject} {name}: {reason}")
    for target, log in sorted(report.flaky.items()):
        print(f"flaky: {target} failed and then passed; see {log}")
    if report.paused and report.waiting:
        print(f"paused: {report.paused}")
        print(f"still waiting: {', '.join(report.waiting)}; mend the base, or name the branch that does with --urgent")
    runs = f"{report.runs} test run{'' if report.runs == 1 else 's'}"
    rehearsal = "; a dry run, so nothing moved" if dry_run else ""
    print(f"{len(report.merged)} merged, {len(report.rejected)} rejected, {runs}{rehearsal}")
