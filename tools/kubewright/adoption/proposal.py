"""Looks at a repository and proposes its kubewright.toml."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from kubewright.adoption.gazelle import Source, kazel_config, sources, stated_names
from kubewright.buildfiles.model.inputs import Inputs
from kubewright.buildfiles.model.remarks import FATAL
from kubewright.buildfiles.plan import Plan, bazel_roots, configured_options, plan
from kubewright.buildfiles.repositories import read_module_files
from kubewright.imports.discovery import discover
from kubewright.imports.layout import Layout
from kubewright.index.tree import Index
from kubewright.repo import config, templates
from kubewright.repo.paths import BUILD_NAMES
from kubewright.repo.workspace import Workspace


@dataclass(frozen=True)
class Proposal:
    uses_bazel: bool
    staging: list[str]
    sources: list[Source] = field(default_factory=list)
    kazel_config: str = ""
    foreign_directives: list[str] = field(default_factory=list)
    keep_listed_tests: bool = False
    python: bool = False
    pytest: bool = False
    stale: int = 0
    """How many BUILD files these settings would change."""
    blocker: str = ""
    """What kept the settings from being tried."""

    def text(self) -> str:
        environment = templates.environment("adoption/templates")
        # A JSON string is a TOML string too.
        environment.filters["toml"] = lambda value: json.dumps(value, ensure_ascii=False)
        return environment.get_template("kubewright.toml.j2").render(vars(self))

    def caveats(self) -> Iterator[str]:
        """What to know before relying on these settings."""
        for source in self.sources:
            for text in source.left_out:
                yield f"{source.name}: `{text}` was not taken over; if it matters, spell it out in build-files.flags"
        if self.blocker:
            yield self.blocker
            yield f"These settings are untried; mend that, delete {config.FILE_NAME} and run `kubewright init` again."
        if self.stale:
            files = "1 BUILD file" if self.stale == 1 else f"{self.stale} BUILD files"
            yield f"With these settings {files} would change; `kubewright verify` shows how."


def propose(root: str) -> Proposal:
    index = Index(_with_settings(root, ""))
    inputs = Inputs(index)
    layout, roots = discover(inputs), bazel_roots(index)
    proposal = Proposal(uses_bazel=bool(roots), staging=layout.libraries)
    if not proposal.uses_bazel:
        return proposal
    # `verify` gives the settings to each workspace, so those of one suit only where there is no other.
    if len(roots) == 1 and roots[0]:
        root = index.workspace.path(roots[0])
        inputs = Inputs(Index(_with_settings(root, "")))
        layout = discover(inputs)
    found = sources(inputs)
    found.append(Source("the files that are here", _inferred_flags(inputs, layout, stated_names(found))))
    found = [source for source in found if source.flags or source.left_out]
    proposal = replace(proposal, sources=found, kazel_config=kazel_config(inputs), keep_listed_tests=True)
    result = _try(root, proposal)
    # A team that moves over should see no diff, so a better behaviour that would cause one is only suggested.
    if result.edits and result.edits != (faithful := _try(root, replace(proposal, keep_listed_tests=False))).edits:
        proposal, result = replace(proposal, keep_listed_tests=False), faithful
    python = _generates_python(inputs)
    proposal = replace(proposal, foreign_directives=_foreign_directives(result), python=python, pytest=python)
    if python or result.blocked:
        result = _try(root, proposal)
    fatal = Plan([], [remark for remark in result.remarks if remark[0] == FATAL], []).findings()
    return replace(proposal, stale=len(result.edits), blocker=str(fatal[0]) if fatal else "")


def _with_settings(root: str, text: str) -> Workspace:
    workspace = Workspace(root)
    workspace.config = config.parse(text)
    return workspace


def _try(root: str, proposal: Proposal) -> Plan:
    workspace = _with_settings(root, proposal.text())
    return plan(Index(workspace), configured_options(workspace))


def _inferred_flags(inputs: Inputs, layout: Layout, stated: set[str]) -> list[str]:
    index = inputs.index
    root = _root_build_file(inputs)
    has_module = bool(inputs.stamp("go.mod"))
    prefix = "" if has_module or re.search(rb"gazelle:prefix|go_prefix\(", root) else layout.modules.get("", "")
    candidates = {
        "bzlmod": "true" if any(b"go_deps" in (file.content or b"") for file in read_module_files(inputs)) else "",
        "go_prefix": prefix,
        "external": "vendored" if index.stamp("vendor") and prefix else "",
        "build_file_name": "BUILD,BUILD.bazel" if len(index.find("BUILD")) > len(index.find("BUILD.bazel")) else "",
    }
    return [f"-{name}={value}" for name, value in candidates.items() if value and name not in stated]


def _foreign_directives(result: Plan) -> list[str]:
    """The unknown directives that are not near enough to one of ours to be a slip."""
    matches = (re.match(r"gazelle:(\w+) .*foreign-directives$", finding.message) for finding in result.findings())
    return sorted({match[1] for match in matches if match})


def _generates_python(inputs: Inputs) -> bool:
    """Whether rules_python's plugin is in use. Hand-written Python rules are left to their authors."""
    root = _root_build_file(inputs)
    if re.search(rb"gazelle:python_extension\s+disabled", root):
        return False
    return (
        b"gazelle:python_" in root
        or b"rules_python_gazelle_plugin" in root
        or bool(inputs.stamp("gazelle_python.yaml"))
    )


def _root_build_file(inputs: Inputs) -> bytes:
    return b"".join(inputs.read(name) or b"" for name in BUILD_NAMES)
