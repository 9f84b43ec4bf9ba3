"""Plans changes to who is listed in OWNERS files and aliases, and refuses those that would strand a path."""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache
from operator import attrgetter
from typing import NamedTuple

from kubewright.owners.approval import by_ownership, obstacle
from kubewright.owners.listedit import Document, Keys
from kubewright.owners.names import (
    ALIASES,
    APPROVERS,
    PEOPLE_ROLES,
    REVIEWERS,
    is_emeritus,
    is_login,
    listed,
    normal,
    quoted,
    unnamed_file,
)
from kubewright.owners.ownersfile import OwnersFile, Rule
from kubewright.owners.resolver import Owners, Ownership
from kubewright.repo import patterns
from kubewright.repo.errors import UserError, did_you_mean
from kubewright.repo.paths import ancestors, parent
from kubewright.repo.text import decode
from kubewright.repo.writes import Edit

_NEW_FILE = b"# Who reviews and approves changes here; see `kubewright owners who`.\n"


class Place(NamedTuple):
    """A name in one list of one file."""

    path: str
    keys: Keys
    name: str


class Harm(NamedTuple):
    """What edits would do to some paths."""

    paths: list[str]
    before: Ownership
    after: Ownership
    stranded: bool
    """Too few could approve them. Otherwise, people could who could not before."""


def place_in_file(owners: Owners, path: str, role: str, name: str, pattern: str | None) -> Place:
    """Where a name is added to an OWNERS file. In a file with filters, that is under ".*" unless one is named."""
    if not is_login(normal(name)) and not owners.aliases.get(normal(name)):
        raise UserError(f"{quoted(name)} is neither a GitHub login nor an alias; check its spelling")
    if owners.ignores(parent(path)):
        raise UserError(f"{path}: OWNERS files are not read here; see `ignore` under [owners] in kubewright.toml")
    try:
        patterns.compiled(pattern or "")
    except patterns.PatternError as error:
        raise UserError(f"--filter: this is not a Go regular expression that can be used: {error}") from None
    file = owners.file(path) or OwnersFile(path)
    if file.broken:
        raise UserError(f"{file.broken}\nmend that before editing the file")
    if pattern is not None and any(not rule.filtered for rule in file.rules):
        raise UserError(f'{path}: its top-level lists would disable a filter; move them under a filter ".*" first')
    filtered = pattern is not None or any(rule.filtered for rule in file.rules)
    return Place(path, ("filters", pattern or ".*", role) if filtered else (role,), name)


def place_in_alias(owners: Owners, alias: str, login: str) -> Place:
    found = owners.aliases.get(normal(alias))
    if not found:
        advice = did_you_mean(normal(alias), owners.aliases.groups) or "; define it there first"
        raise UserError(f"{ALIASES}: there is no alias {quoted(alias)}{advice}")
    if found.fault:
        raise UserError(str(owners.aliases.broken or f"{ALIASES}:{found.line}: {found.fault}"))
    if not is_login(normal(login)) or owners.aliases.get(normal(login)):
        raise UserError(f"{quoted(login)} is not a GitHub login; an alias holds logins only")
    return Place(ALIASES, ("aliases", normal(alias)), login)


def places_in_files(files: Iterable[OwnersFile]) -> list[Place]:
    """Every login and alias that some OWNERS files give a role. An edit may enable filters, so disabled ones count."""
    return [
        Place(file.path, _keys(rule, role), entry.name)
        for file in files
        for rule in (*file.rules, *file.disabled)
        for role in PEOPLE_ROLES
        for entry in rule.lists.get(role, ())
    ]


def places_in_aliases(owners: Owners) -> list[Place]:
    """Every member of an alias, less the records of who has stepped down."""
    granting = {place.name for place in places_in_files(owners.files())}
    return [
        Place(ALIASES, ("aliases", name), member.name)
        for name, alias in owners.aliases.groups.items()
        if name in granting or not is_emeritus(name)
        for member in alias.members
    ]


def grouped(places: Iterable[Place], key: Callable[[Place], str]) -> dict[str, list[Place]]:
    groups: dict[str, list[Place]] = {}
    for place in places:
        groups.setdefault(key(place), []).append(place)
    return groups


def refuse_unreadable(owners: Owners, files: Iterable[OwnersFile], names: Collection[str]) -> None:
    """A name left in a broken file would get its rights back with the repair."""
    for broken in filter(None, [owners.aliases.broken, *(file.broken for file in files)]):
        words = re.findall(r"[\w-]+", (owners.source.read(broken.path) or b"").decode(errors="replace").lower())
        if not set(words).isdisjoint(names):
            raise UserError(f"{broken}\nmend that first, since the file names somebody who is to be removed")


def emeritus_places(owners: Owners, removed: Collection[Place]) -> list[Place]:
    """Where removed people are remembered. A former approver is not also listed as a former reviewer."""
    granting = places_in_files(file for file in owners.files() if not file.path.endswith(".md"))
    uses = grouped(granting, attrgetter("name"))
    topmost = cache(lambda alias: _topmost(uses.get(alias, [])))
    siblings = {_without_emeritus(name): name for name in owners.aliases.groups if is_emeritus(name)}
    records, held = [], [place for place in removed if place.path != ALIASES]
    for place in (place for place in removed if place.path == ALIASES):
        if sibling := siblings.get(_without_emeritus(place.keys[1])):
            records.append(place._replace(keys=("aliases", sibling)))
        else:
            held += (use._replace(name=place.name) for use in topmost(place.keys[1]))
    approving = {(place.path, place.name) for place in held if place.keys[-1] == APPROVERS}
    for path, keys, name in held:
        if keys[-1] == APPROVERS or (keys[-1] == REVIEWERS and (path, name) not in approving):
            records.append(Place(path, (*keys[:-1], f"emeritus_{keys[-1]}"), name))
    return records


def plan(owners: Owners, add: Collection[Place] = (), remove: Collection[Place] = ()) -> list[Edit]:
    """The new content of each file that changes."""
    added, removed = (grouped(places, attrgetter("path")) for places in (add, remove))
    paths = sorted({*added, *removed})
    edits = (_edit(path, owners.source.read(path), added.get(path, []), removed.get(path, [])) for path in paths)
    return [edit for edit in edits if edit.before != edit.after]


def edited(owners: Owners, edits: Iterable[Edit]) -> Owners:
    return owners.edited({edit.path: edit.after or b"" for edit in edits})


def harms(owners: Owners, edits: Collection[Edit], *, may_widen: bool) -> Iterator[Harm]:
    """What the edits would break, for the files that exist and for a new one beside each OWNERS file."""
    paths = owners.paths_in({parent(edit.path) for edit in edits})
    paths += [unnamed_file(parent(path)) for path in paths if owners.may_name_owners(path)]
    after = edited(owners, edits)
    pairs: dict[tuple[Ownership, Ownership], list[str]] = {}
    for new, owned in by_ownership(paths, after).items():
        for path in owned if obstacle(new, after) or not may_widen else ():
            pairs.setdefault((owners.of(path), new), []).append(path)
    for (old, new), owned in pairs.items():
        stranded = bool(obstacle(new, after)) and (not obstacle(old, owners) or bool(old.approvers - new.approvers))
        widened = not new.approvers <= old.approvers or new.auto_approved > old.auto_approved
        if stranded or (widened and not may_widen):
            yield Harm(owned, old, new, stranded)


def refuse_harm(owners: Owners, edits: Collection[Edit], *, may_widen: bool) -> None:
    after = edited(owners, edits)
    for edit in edits:
        if edit.path != ALIASES and (file := after.file(edit.path)) and file.broken:
            raise UserError(f"{file.broken}\nthe edit would break the file, so nothing was changed")
    lines = set()
    for harm in harms(owners, edits, may_widen=may_widen):
        paths = listed([path.replace("\0", "*") for path in harm.paths])
        effect = f"leave {paths} without enough approvers" if harm.stranded else f"open {paths} to other people"
        lines.add(f"{harm.before.owners_file}: this would {effect}; add another approver first")
    if lines:
        raise UserError("\n".join([*sorted(lines)[:10], "nothing was changed"]), status=1)


def _edit(path: str, before: bytes | None, add: list[Place], remove: list[Place]) -> Edit:
    data = _NEW_FILE if before is None else before
    text, rest = decode(data, path), ""
    if path.endswith(".md") and (closing := re.search(r"(?<=\n)---[ \t]*\r?$", text, re.MULTILINE)):
        text, rest = text[: closing.start()], text[closing.start() :]
    document = Document(text, path)
    unwanted = {(place.keys, place.name) for place in remove}
    wanted = (document.names() - unwanted) | {(place.keys, normal(place.name)) for place in add}
    document.remove(unwanted)
    document.add((place.keys, place.name) for place in add)
    if document.names() != wanted:
        raise document.refusal(0)
    after = (BOM_UTF8 if data.startswith(BOM_UTF8) else b"") + (document.text + rest).encode()
    return Edit(path, before, None if after == _NEW_FILE else after)


def _keys(rule: Rule, role: str) -> Keys:
    return ("filters", ".*" if rule.pattern is None else rule.pattern, role) if rule.filtered else (role,)


def _without_emeritus(alias: str) -> tuple[str, ...]:
    return tuple(word for word in re.split("[-_]", alias) if word != "emeritus")


def _topmost(uses: list[Place]) -> list[Place]:
    """The uses of an alias that are not below another use in the same role."""
    held = {(parent(use.path), use.keys[-1]) for use in uses}
    return [use for use in uses if held.isdisjoint((above, use.keys[-1]) for above in ancestors(parent(use.path)))]
