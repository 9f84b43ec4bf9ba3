"""The import check of `verify`. While nothing that it read has changed, it repeats its last answer."""

from kubewright.buildfiles.model.inputs import unchanged
from kubewright.index.tree import Index
from kubewright.repo.findings import Finding
from kubewright.repo.writes import Edit

FIX_ADVICE = "run `kubewright imports fix`"

_CACHE_NAME = "imports-check"


def check(index: Index) -> list[Finding]:
    """The imports that go through staging/ or vendor/, or that break a restriction."""
    workspace = index.workspace
    directories = list(index.walk())
    stamps = list(map(index.stamp, directories))
    key = repr(workspace.config), "\0".join(directories)
    last_key, last_stamps, inputs, findings, state = workspace.cache.load(_CACHE_NAME) or (None, [], {}, [], b"")
    if last_key != key or last_stamps != stamps or not unchanged(inputs, index):
        from kubewright.imports.examination import examine

        if last_key != key:
            last_stamps, state = stamps, b""
        changed = [
            directory for directory, old, new in zip(directories, last_stamps, stamps, strict=True) if old != new
        ]
        inputs, findings, state = examine(index, directories, changed, state)
        workspace.cache.store(_CACHE_NAME, (key, stamps, inputs, findings, state))
    return [Finding(*finding) for finding in findings]


def are_settled(findings: list[Finding], edits: list[Edit]) -> bool:
    """Whether a fix surely leaves no finding, which saves a second check.

    Rules judge a Go import by its published name already. A Python import may come to mean another module.
    """
    edited = {edit.path for edit in edits if edit.path.endswith(".go")}
    return all(is_fixable(finding) and finding.path in edited for finding in findings)


def is_fixable(finding: Finding) -> bool:
    """Whether `fix_edits` mends a finding."""
    return finding.message.endswith(FIX_ADVICE)
