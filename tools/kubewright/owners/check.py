"""The OWNERS check of `verify`. While nothing that it read has changed, it repeats its last answer."""

from typing import Any

from kubewright.index.tree import Index
from kubewright.repo.findings import Finding
from kubewright.repo.paths import child, directories_of, parent
from kubewright.repo.settings.owners import OwnersSettings

_CACHE_NAME = "owners-check"


def check(index: Index) -> list[Finding]:
    """What is wrong with the work tree's OWNERS files. Files that git ignores do not count."""
    workspace = index.workspace
    settings = workspace.config.get(OwnersSettings)
    found = index.find("OWNERS")
    if not found:
        return []
    if settings.markdown:
        found += _markdown_files(index)
    key = repr(settings), _stamps(index, [*found, "OWNERS_ALIASES", ".bazelignore"])
    last_key, inputs, findings = workspace.cache.load(_CACHE_NAME) or (None, {}, [])
    if last_key != key or _stamps(index, list(inputs)) != inputs:
        inputs, findings = _examine(index, settings, found)
        workspace.cache.store(_CACHE_NAME, (key, inputs, findings))
    return [Finding(*finding) for finding in findings]


def _examine(index: Index, settings: OwnersSettings, found: list[str]) -> tuple[dict[str, int], list[Any]]:
    """The findings, and the stamps of whatever else they depend on than the files found."""
    from kubewright.owners import lint
    from kubewright.owners.resolver import Owners

    owners = Owners.in_work_tree(index.workspace.root, settings)
    paths = owners.source.paths()
    # The index does not walk what .bazelignore lists, but OWNERS files count there too.
    tops = tuple(f"{top}/" for top in index.bazel_ignored())
    unwalked = [path for path in paths if path.startswith(tops)]
    holders = [directory for directory in directories_of(unwalked) if f"{directory}/".startswith(tops)]
    inputs = {*tops, *filter(owners.may_name_owners, unwalked)}
    inputs |= {f"{directory}/{name}" for directory in holders for name in index.listing(directory).subdirs}
    if owners.files() and not lint.covers_any_path(owners):
        # Which files exist matters too, and a directory's own stamp shows that.
        inputs |= {*index.walk(), *(path for path in paths if path.endswith(".gitignore"))}
    findings = lint.findings(owners)
    git_ignored = [path for path in {*found} - {*paths} if not owners.ignores(parent(path))]
    if git_ignored or not all(finding.warning for finding in findings):
        inputs.add(".git/index")  # An ignored file counts while it is tracked.
    deciding = directories_of([*git_ignored, *(finding.path for finding in findings)])
    inputs |= {child(directory, ".gitignore") for directory in deciding} | {".git/info/exclude"}
    return _stamps(index, sorted(inputs)), [tuple(finding) for finding in findings]


def _stamps(index: Index, paths: list[str]) -> dict[str, int]:
    return {path: index.file_stamp(path) for path in paths}


def _markdown_files(index: Index) -> list[str]:
    return [child(top, name) for top in index.walk() for name in index.listing(top).files if name.endswith(".md")]
