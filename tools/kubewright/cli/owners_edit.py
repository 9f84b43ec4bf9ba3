"""`kubewright owners add`, `remove` and `prune`."""

import argparse
import os
import sys
import time
from datetime import UTC, datetime

from kubewright.cli.output import print_json
from kubewright.cli.owners_tree import Tree
from kubewright.owners import edits, history
from kubewright.owners import prune as pruning
from kubewright.owners.edits import Place
from kubewright.owners.names import ALIASES, OWNERS, REVIEWERS, is_emeritus, listed, normal, owners_path
from kubewright.owners.resolver import Owners
from kubewright.repo.errors import UserError
from kubewright.repo.paths import ancestors, base, parent
from kubewright.repo.workspace import Workspace
from kubewright.repo.writes import Edit, apply_edits, unified_diff


def add(arguments: argparse.Namespace) -> int:
    tree = _tree(arguments)
    if arguments.alias:
        places = [edits.place_in_alias(tree.owners, arguments.alias, login) for login in arguments.logins]
    else:
        places = [
            edits.place_in_file(tree.owners, owners_path(_directory(tree, path)), role, login, arguments.filter)
            for path in arguments.paths or ["."]
            for role in arguments.roles or [REVIEWERS]
            for login in arguments.logins
        ]
    planned = edits.plan(tree.owners, add=places)
    edits.refuse_harm(tree.owners, planned, may_widen=True)
    if not planned:
        print("already listed; nothing was changed", file=sys.stderr)
    _finish(tree, planned, write=not arguments.dry_run)
    return 0


def remove(arguments: argparse.Namespace) -> int:
    tree = _tree(arguments)
    owners, names = tree.owners, set(map(normal, arguments.logins))
    places = [place for place in _within_reach(tree, arguments, names) if place.name in names]
    if absent := sorted(names - {place.name for place in places}):
        raise UserError(f"{listed(absent)}: not listed there{_alias_advice(owners, set(absent))}", status=1)
    planned = _removal(owners, places, emeritus=arguments.emeritus)
    edits.refuse_harm(owners, planned, may_widen=False)
    _finish(tree, planned, write=not arguments.dry_run)
    if not arguments.alias and (advice := _alias_advice(edits.edited(owners, planned), names)):
        print(f"aliases were left alone{advice}", file=sys.stderr)
    return 0


def prune(arguments: argparse.Namespace) -> int:
    tree = Tree(Workspace.find())
    owners, git = tree.owners, tree.workspace.git
    days = owners.settings.inactive_days if arguments.days is None else arguments.days
    if days < 1:
        raise UserError("the number of days must be 1 or more")
    if git.run("rev-parse", "--is-shallow-repository") == "true":
        raise UserError("this clone is shallow, so active people would look inactive; run `git fetch --unshallow`")
    head = git.commit("HEAD")
    # Counted from the newest commit, so that a stale clone or a quiet year does not make everybody inactive.
    cutoff = max(min(history.commit_time(git, head), int(time.time())) - days * history.DAY, 1)
    seen = history.last_seen(git, head, owners.settings) | _reviews(tree.workspace, cutoff, offline=arguments.offline)
    seen |= dict.fromkeys(map(normal, arguments.keep), cutoff)
    earlier = git.run("rev-list", "-1", "--first-parent", f"--min-age={cutoff}", head, "--")
    decided = pruning.decide(owners, seen, cutoff, Owners.at(git, earlier, owners.settings) if earlier else None)
    planned = _removal(owners, decided.removed, emeritus=arguments.emeritus)
    people = decided.people()
    dates = {person.login: _date(seen[person.login]) for person in people if person.login in seen}
    if arguments.format == "json":
        if arguments.write:
            _write(tree, planned)
        inactive = {
            login: {"last_seen": dates.get(login), "removed_from": removed_from, "kept_in": kept_in}
            for login, removed_from, kept_in in people
        }
        print_json({"since": _date(cutoff), "inactive": inactive, "written": arguments.write})
        return 0
    for person in people:
        kept = f"; kept as a last approver in {listed(person.kept_in)}" if person.kept_in else ""
        print(f"{person.login}: last seen {dates.get(person.login, 'never')}{kept}")
    _finish(tree, planned, write=arguments.write)
    advice = "; this was a dry run, and --write makes the change" if planned and not arguments.write else ""
    print(f"{len(people)} inactive since {_date(cutoff)}{advice}", file=sys.stderr)
    return 0


def _tree(arguments: argparse.Namespace) -> Tree:
    if not arguments.logins:
        raise UserError("kubewright owners: name at least one login")
    if arguments.alias and (arguments.paths or arguments.roles or arguments.filter):
        raise UserError("kubewright owners: an alias has no directory, role or filter; give --alias alone")
    return Tree(Workspace.find())


def _directory(tree: Tree, argument: str) -> str:
    path = tree.path(argument)
    directory = parent(path) if base(path) in (OWNERS, "") else path
    if directory and not tree.owners.source.is_directory(directory):
        raise UserError(f"{argument}: this is not a directory; separate several logins with commas")
    return directory


def _within_reach(tree: Tree, arguments: argparse.Namespace, names: set[str]) -> list[Place]:
    """The listed names that the options of `remove` select."""
    owners = tree.owners
    if arguments.alias:
        keys = edits.place_in_alias(owners, arguments.alias, "anybody").keys
        return [Place(ALIASES, keys, member.name) for member in owners.aliases.groups[keys[1]].members]
    directories = [_directory(tree, path) for path in arguments.paths]
    if directories and not arguments.recursive:
        files = [file for directory in directories if (file := owners.file(owners_path(directory)))]
    else:
        tops = {*directories} or {""}
        files = [file for file in owners.files() if not tops.isdisjoint(ancestors(file.path))]
    edits.refuse_unreadable(owners, files, names)
    places = [
        place
        for place in edits.places_in_files(files)
        if not arguments.roles or place.keys[-1] in arguments.roles
        if arguments.filter is None or place.keys[1:2] == (arguments.filter,)
    ]
    everywhere = not (directories or arguments.roles or arguments.filter)
    return places + edits.places_in_aliases(owners) if everywhere else places


def _alias_advice(owners: Owners, names: set[str]) -> str:
    groups = owners.aliases.groups.items()
    holding = [name for name, alias in groups if any(m.name in names for m in alias.members) and not is_emeritus(name)]
    return f"; still a member of {listed(holding)}, which --alias edits" if holding else ""


def _removal(owners: Owners, places: list[Place], *, emeritus: bool) -> list[Edit]:
    return edits.plan(owners, add=edits.emeritus_places(owners, places) if emeritus else (), remove=places)


def _finish(tree: Tree, planned: list[Edit], *, write: bool) -> None:
    if write:
        _write(tree, planned)
    for edit in planned:
        sys.stdout.write(f"changed {edit.path}\n" if write else unified_diff(edit))


def _write(tree: Tree, planned: list[Edit]) -> None:
    for edit in planned:
        if edit.before is not None and not os.path.exists(tree.workspace.path(edit.path)):
            raise UserError(f"{edit.path}: this is outside the sparse checkout; add it with `git sparse-checkout add`")
    apply_edits(tree.workspace.root, planned)


def _reviews(workspace: Workspace, cutoff: int, *, offline: bool) -> dict[str, int]:
    """Who has reviewed on GitHub since the cutoff. A failure ends the run, since half an answer would prune them."""
    from kubewright.forge.github.site import has_credentials, repository_name

    if offline or not has_credentials() or not repository_name(workspace):
        print("GitHub was not asked, so reviews count only where a commit's trailers record them", file=sys.stderr)
        return {}
    from kubewright.forge.github.repository import connect
    from kubewright.forge.github.reviewers import recent_reviewers

    reviewers = recent_reviewers(connect(workspace), datetime.fromtimestamp(cutoff, UTC))
    return {login: int(when.timestamp()) for login, when in reviewers.items()}


def _date(seconds: int) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))
