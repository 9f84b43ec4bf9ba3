"""Says in GitHub's CODEOWNERS format who may approve, and names what that format cannot say."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kubewright.owners.names import APPROVERS, OWNERS, ROLES, listed, unnamed_file
from kubewright.owners.resolver import Owners, Ownership
from kubewright.repo.errors import UserError
from kubewright.repo.paths import parent

MAX_BYTES = 3_000_000
"""GitHub does not load a larger file."""

# CODEOWNERS has an escape for a space, and none for these.
_UNWRITABLE = re.compile(r"[\\*?\[\]#]")


class Export(NamedTuple):
    text: str
    losses: list[str]
    """What the OWNERS files say and the text does not."""


def export(owners: Owners, *, nearest: bool = False) -> Export:
    """GitHub takes only the last line that matches, so each line repeats the approvers from further up."""
    files = owners.files()
    for broken in filter(None, [owners.aliases.broken, *(file.broken for file in files)]):
        raise UserError(f"{broken}\nCODEOWNERS cannot block a directory, so mend that first", status=1)

    @cache
    def handles(ownership: Ownership) -> tuple[list[str], set[str]]:
        layers = ownership.layers[APPROVERS]
        logins = dict.fromkeys(login for layer in layers[: 1 if nearest else None] for login in sorted(layer.grants))
        people = [f"@{login}" for login in logins if not login.endswith("[bot]")]
        return people, set(people)

    directories = sorted(parent(file.path) for file in files if file.path.endswith(OWNERS))
    lines, unwritable = [], []
    written: dict[str, set[str]] = {}
    entries = [(f"{directory}/", unnamed_file(directory)) for directory in directories]
    for target, path in (*entries, *((path, path) for path in owners.source.paths())):
        people, unordered = handles(owners.of(path))
        if unordered == _inherited(written, parent(target.removesuffix("/"))):
            continue
        if _UNWRITABLE.search(target) or not target.isprintable():
            unwritable.append(target)
            continue
        if target.endswith("/"):
            written[target[:-1]] = unordered
        lines.append(" ".join(["*" if target == "/" else "/" + target.replace(" ", "\\ "), *people]))
    losses = list(_losses(owners, unwritable, sum(len(line.encode()) + 1 for line in lines)))
    header = ["# Generated from the OWNERS files by `kubewright owners codeowners`. Edit those, not this."]
    header += [f"# Not expressed: {loss}" for loss in losses]
    return Export("\n".join([*header, "", *lines, ""]), losses)


def _inherited(written: dict[str, set[str]], directory: str) -> set[str]:
    while directory and directory not in written:
        directory = parent(directory)
    return written.get(directory, set())


def _losses(owners: Owners, unwritable: list[str], size: int) -> Iterator[str]:
    files = owners.files()
    rules = [(file.path, rule) for file in files for rule in file.rules]
    losing = {
        "filters; the files that match today are listed one by one, and new ones are not": [
            path for path, rule in rules if rule.pattern and APPROVERS in rule.lists
        ],
        "auto_approve_unowned_subfolders; those folders need approval here": [
            file.path for file in files if file.auto_approve_unowned_subfolders
        ],
        **{f"{role}; GitHub knows only owners": [p for p, rule in rules if role in rule.lists] for role in ROLES[1:]},
        "bot accounts, which cannot be code owners": [
            path
            for path, rule in rules
            for entry in rule.lists.get(APPROVERS, ())
            if any(login.endswith("[bot]") for login in owners.logins(entry.name))
        ],
        "paths with characters that CODEOWNERS cannot escape; they get their parent's owners": unwritable,
    }
    for loss, paths in losing.items():
        if paths:
            yield f"{loss} ({listed(list(dict.fromkeys(paths)))})"
    if owners.required_approvers > 1:
        yield f"required-approvers = {owners.required_approvers}; GitHub is content with one code owner"
    if size > MAX_BYTES:
        yield "anything, since GitHub does not load a file of more than 3 MB; try --nearest"
