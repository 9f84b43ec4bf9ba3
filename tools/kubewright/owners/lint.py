"""Finds what is wrong across a tree's OWNERS files. Only what breaks approval fails; the rest warns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice

from kubewright.owners.approval import by_ownership, obstacle
from kubewright.owners.names import ALIASES, APPROVERS, LABELS, OWNERS, is_login, listed, quoted
from kubewright.owners.ownersfile import MAX_FINDINGS, Entry, OwnersFile, Rule
from kubewright.owners.resolver import Owners
from kubewright.repo.errors import did_you_mean
from kubewright.repo.findings import Finding
from kubewright.repo.paths import parent

_ALIAS_LIKE = re.compile(r"^(sig|wg)-|(^|[-_])(approvers|reviewers|maintainers|leads|owners)$")


def findings(owners: Owners) -> list[Finding]:
    """Everything that `owners check` reports, for a work tree or a revision. Nothing if there is no OWNERS file."""
    files = owners.files()
    if not files:
        return []
    found = _capped(_in_aliases(owners, files))
    for file in files:
        found += [*file.findings, *_capped(_in_names(file, owners))]
    if not owners.aliases.broken and not covers_any_path(owners):
        found += _unapprovable(owners)
    return sorted(set(found))


def covers_any_path(owners: Owners) -> bool:
    """Whether the OWNERS files alone prove that every path has enough approvers, whichever files exist."""

    def suffice(rules: list[Rule]) -> bool:
        names = {entry.name for rule in rules for entry in rule.lists.get(APPROVERS, ())}
        return len({login for name in names for login in owners.logins(name)}) >= owners.required_approvers

    root = owners.file(OWNERS)
    ends = [file for file in owners.files() if file is root or file.no_parent_owners]
    return root in ends and all(suffice([rule for rule in file.rules if rule.pattern is None]) for file in ends)


def _capped(found: Iterator[Finding]) -> list[Finding]:
    """All of a file's findings up to the limit, and past it the first that fails."""
    kept: list[Finding] = []
    for finding in found:
        if len(kept) < MAX_FINDINGS:
            kept.append(finding)
        elif not finding.warning:
            return [*kept, finding]
    return kept


def _in_aliases(owners: Owners, files: list[OwnersFile]) -> Iterator[Finding]:
    yield from owners.aliases.findings
    if owners.aliases.broken:
        return
    approving = {entry.name for file in files for rule in file.rules for entry in rule.lists.get(APPROVERS, ())}
    for name, alias in owners.aliases.groups.items():
        harmless = name not in approving
        if alias.fault:
            yield Finding(ALIASES, alias.line, alias.fault, harmless)
        for member in alias.members:
            if member.name != name and owners.aliases.get(member.name):
                message = f"{quoted(member.name)} is an alias inside an alias and grants nothing; list its members"
                yield Finding(ALIASES, member.line, message, harmless)
            elif not is_login(member.name):
                yield Finding(ALIASES, member.line, _not_a_login(member), harmless)


def _in_names(file: OwnersFile, owners: Owners) -> Iterator[Finding]:
    named = ((role, entry) for rule in file.rules for role, entries in rule.lists.items() for entry in entries)
    for count, (role, entry) in enumerate(named):
        name, alias = quoted(entry.name), owners.aliases.get(entry.name)
        if role == LABELS:
            if owners.bans(entry.name):
                yield Finding(file.path, entry.line, f"the label {name} is banned from OWNERS files; remove it")
        elif alias:
            if not alias.members and not alias.fault:
                message = f"the alias {name} has no members; add some to {ALIASES}, or remove it here"
                yield Finding(file.path, entry.line, message, warning=True)
        elif not is_login(entry.name):
            yield Finding(file.path, entry.line, _not_a_login(entry), warning=role != APPROVERS)
        elif _ALIAS_LIKE.search(entry.name) and not owners.aliases.broken:
            # Looking for a near name takes time in proportion to the aliases.
            known = islice(owners.aliases.groups, 500 if count < MAX_FINDINGS else 0)
            advice = did_you_mean(entry.name, get_close_matches(entry.name[:80], known, n=1, cutoff=0.9))
            message = f"{name} is not in {ALIASES}, so it is read as a login{advice or '; define the alias'}"
            yield Finding(file.path, entry.line, message, warning=True)


def _not_a_login(entry: Entry) -> str:
    return f"{quoted(entry.name)} is neither a GitHub login nor an alias; give one name a line, evenly indented"


def _unapprovable(owners: Owners) -> Iterator[Finding]:
    """One finding for each OWNERS file that falls short, at the file where more approvers would mend it."""
    broken = {file.path for file in owners.files() if file.broken}
    stranded: dict[tuple[str, str], list[str]] = {}
    for ownership, paths in by_ownership(owners.source.paths(), owners).items():
        if not ownership.blocked_by and (reason := obstacle(ownership, owners)):
            for path in set(paths) - broken:
                chain = owners.chain(parent(path))
                place = ownership.owners_file or (chain[0].path if chain else OWNERS)
                stranded.setdefault((place, reason), []).append(path)
    for (path, reason), paths in stranded.items():
        file = owners.file(path)
        lines = [rule.lists[APPROVERS][0].line for rule in (file.rules if file else ()) if APPROVERS in rule.lists]
        message = f"nobody can approve {listed(_tops(paths, parent(path)))}: {reason}; run `kubewright owners add`"
        yield Finding(path, min(lines, default=1 if file else 0), message)


def _tops(paths: list[str], directory: str) -> list[str]:
    """The directories, and then the files, directly in a directory that the paths are in."""
    start = len(directory) + 1 if directory else 0
    tops = {path[: path.find("/", start) + 1] or path for path in paths}
    return sorted(tops, key=lambda top: (not top.endswith("/"), top))
