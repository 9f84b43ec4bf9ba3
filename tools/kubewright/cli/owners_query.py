"""`kubewright owners who`, `approved` and `suggest`."""

import argparse
import sys

from kubewright.cli.output import print_json
from kubewright.cli.owners_tree import Tree, typed_paths
from kubewright.owners import approval
from kubewright.owners.names import ROLES, listed, normal, printable
from kubewright.owners.resolver import Grant, Owners, Ownership
from kubewright.repo.errors import UserError
from kubewright.repo.workspace import Workspace

_USUAL_BASES = ("upstream/HEAD", "origin/HEAD", "origin/main", "origin/master", "main", "master")


def who(arguments: argparse.Namespace) -> int:
    workspace = Workspace.find()
    tree = Tree(workspace, arguments.rev, typed_paths(workspace, arguments.paths))
    answers = {argument: tree.owners.of(tree.path(argument)) for argument in arguments.paths}
    if arguments.format == "json":
        print_json({argument: _as_json(ownership, tree.owners) for argument, ownership in answers.items()})
    else:
        print("\n\n".join(_as_text(argument, ownership, tree.owners) for argument, ownership in answers.items()))
    if broken := tree.owners.aliases.broken:
        print(broken, file=sys.stderr)
    return int(bool(broken) or any(ownership.blocked_by for ownership in answers.values()))


def approved(arguments: argparse.Namespace) -> int:
    if not arguments.paths and arguments.since is None:
        raise UserError("kubewright owners approved: name the changed paths, or give --since REF")
    tree, paths = _change(Workspace.find(), arguments, arguments.since)
    decision = approval.decide(paths, arguments.by, tree.owners)
    if arguments.format == "json":
        areas = [area._asdict() for area in decision.areas]
        print_json({"approved": decision.approved, "uncovered": decision.uncovered, "areas": areas})
    elif decision.approved:
        print(f"approved: {len(paths):,} of {len(paths):,} files")
    elif not paths:
        print("not approved: nothing has changed")
    else:
        print(f"not approved: {len(decision.uncovered):,} of {len(paths):,} files are uncovered")
        for area in (area for area in decision.areas if area.missing):
            others = ", ".join(login for login in area.approvers if login not in area.approved_by)
            need = area.obstacle or f"{printable(area.owners_file)}: needs {area.missing} of {others}"
            print(need, *(f"  {printable(path)}" for path in area.paths), sep="\n")
    return int(not decision.approved)


def suggest(arguments: argparse.Namespace) -> int:
    from kubewright.owners import history, suggestion

    workspace, since = Workspace.find(), arguments.since
    if since is None and not arguments.paths:
        since = next((base for base in _USUAL_BASES if workspace.git.find_commit(base)), "HEAD")
    tree, paths = _change(workspace, arguments, since)
    if not paths:
        print(f"nothing has changed since {since}" if since else "no path was given", file=sys.stderr)
    commit = tree.commit or _head(workspace)
    activity = history.recent_activity(workspace.git, commit, paths, tree.owners.settings) if commit else {}
    author = arguments.author
    if author is None:
        author = _guess_author(tree, paths, since) if commit else ""
    picked = suggestion.suggest(paths, tree.owners, author=author, approved_by=arguments.by, activity=activity)
    if arguments.format == "json":
        print_json(picked._asdict() | {"author": normal(author)})
    else:
        for role in ("approvers", "reviewers", "required_reviewers"):
            if logins := getattr(picked, role):
                print(f"{role.replace('_', ' ')}: {', '.join(logins)}")
        if picked.uncovered:
            nobody, advice = "nobody but the author" if author else "nobody", "name an approver with `owners add`"
            print(f"{nobody} can complete the approval of {listed(picked.uncovered)}; {advice}")
    return int(bool(picked.uncovered))


def _change(workspace: Workspace, arguments: argparse.Namespace, since: str | None) -> tuple[Tree, list[str]]:
    changed = [] if since is None else [path.removesuffix("/") for path in workspace.git.changed_since(since)]
    revision = since if arguments.rev is None else arguments.rev
    tree = Tree(workspace, revision, [*changed, *typed_paths(workspace, arguments.paths)])
    return tree, sorted({*changed, *tree.files(arguments.paths)})


def _head(workspace: Workspace) -> str | None:
    try:
        return workspace.git.find_commit("HEAD")
    except UserError:
        return None


def _guess_author(tree: Tree, paths: list[str], since: str | None) -> str:
    """The owner of these paths, if there is one, who wrote the change's commits or is running the command."""
    from kubewright.owners.history import Identities

    git, identities = tree.workspace.git, Identities(tree.owners.settings)
    login, email, name = (git.run("config", "--default=", key) for key in ("github.user", "user.email", "user.name"))
    guesses = [{normal(login)}, identities.logins(email, name)]
    if since is not None:
        authors = git.run("log", "--no-show-signature", "--format=%aN <%aE>", f"{git.commit(since)}..HEAD", "--")
        guesses[:0] = map(identities.in_trailer, dict.fromkeys(authors.splitlines()))
    groups = approval.by_ownership(paths, tree.owners)
    involved = {login for owned in groups for login in owned.approvers | owned.reviewers | owned.required_reviewers}
    return next((min(guess & involved) for guess in guesses if guess & involved), "")


def _as_json(ownership: Ownership, owners: Owners) -> dict[str, object]:
    grants = {role: ownership.grants(role) for role in ROLES}
    return {
        **{role: sorted(grant.name for grant in grants[role]) for role in ROLES},
        "grants": {role: [grant._asdict() for grant in grants[role]] for role in ROLES},
        "auto_approved": ownership.auto_approved,
        "obstacle": approval.obstacle(ownership, owners),
    }


def _as_text(argument: str, ownership: Ownership, owners: Owners) -> str:
    lines = [argument]
    if obstacle := approval.obstacle(ownership, owners):
        lines.append(f"  cannot be approved: {obstacle}")
    if ownership.auto_approved:
        lines.append("  needs no approval, by auto_approve_unowned_subfolders")
    grants = {role: ownership.grants(role) for role in ROLES if ownership.grants(role)}
    width = max((len(grant.name) for role in grants for grant in grants[role]), default=0)
    for role in grants:
        lines.append(f"  {role.replace('_', ' ')}")
        lines += (f"    {printable(grant.name):{width}}  {_origin(grant)}" for grant in grants[role])
    return "\n".join(lines)


def _origin(grant: Grant) -> str:
    return printable(f"{grant.path}:{grant.line}" + (f" through {grant.alias}" if grant.alias else ""))
