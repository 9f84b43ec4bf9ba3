"""The REST operations that kubewright uses, each under the path that GitHub's OpenAPI description gives it."""

from functools import partial

from tests.support.github import shapes
from tests.support.github.records import Asset, Pull, Release, Remark
from tests.support.github.routing import Listing, Refusal, Router

ROUTER = Router()
route = ROUTER.route


def _one(items, **fields):
    for item in items:
        if all(getattr(item, name) == value for name, value in fields.items()):
            return item
    raise Refusal(404, "Not Found")


def _touch(hub, number):
    if number not in hub.issues:
        raise Refusal(404, "Not Found")
    hub.issues[number].updated = hub.now()
    return hub.issues[number]


def _text(request):
    if len(request.body.get("body", "")) > 65536:
        raise Refusal(422, "Body is too long (maximum is 65536 characters)")
    return request.body.get("body", "").rstrip()


@route("GET", "~/installation")
def _(hub, request):
    return shapes.installation(hub)


@route("POST", "/app/installations/{installation_id}/access_tokens", 201)
def _(hub, request, installation):
    token, login = f"ghs_stand_in_{next(hub.ids)}", f"{shapes.APP_SLUG}[bot]"
    hub.tokens[token], hub.roles[login] = login, hub.app_permissions.get("contents", "read")
    return {"token": token, "expires_at": shapes.stamp(hub.now() + 3600), "permissions": hub.app_permissions}


@route("GET", "~")
def _(hub, request):
    role = "none" if request.viewer.endswith("[bot]") else hub.roles.get(request.viewer)
    permissions = {"admin": role == "admin", "push": role in ("write", "maintain", "admin"), "pull": role != "none"}
    return shapes.repository(hub, hub.name) | {"permissions": permissions}


@route("GET", "~/collaborators/{username}/permission")
def _(hub, request, login):
    role = hub.roles.get(str(login).lower(), "read")
    return {"permission": {"maintain": "write", "triage": "read"}.get(role, role), "role_name": role, "user": None}


@route("GET", "~/branches/{branch}")
def _(hub, request, name):
    if not (commit := hub.storage.branches().get(name)):
        raise Refusal(404, "Branch not found")
    return shapes.branch(hub, name, commit)


@route("GET", "~/branches/{branch}/protection")
def _(hub, request, name):
    if hub.roles.get(request.viewer) != "admin":
        raise Refusal(404, "Not Found")
    return hub.classic_rules


@route("GET", "~/rules/branches/{branch}")
def _(hub, request, name):
    return Listing(hub.rules.get(name, []), lambda hub, rule: rule | {"ruleset_id": 9})


@route("GET", "~/rulesets/{ruleset_id}")
def _(hub, request, number):
    fields = {"id": number, "name": "protect", "source": hub.name, "enforcement": "active"}
    return fields | {"current_user_can_bypass": hub.bypass}


@route("GET", "~/activity")
def _(hub, request):
    if not hub.shows_activity:
        raise Refusal(404, "Not Found")
    name, ref = request.path.removeprefix("/repos/").removesuffix("/activity"), request.query["ref"]
    pulls = [p for p in hub.pulls.values() if (p.fork or hub.name, f"refs/heads/{p.branch}") == (name, ref)]
    fixed = {"id": 1, "node_id": "A", "before": "0" * 40, "ref": ref, "activity_type": "push", "actor": None}
    pushes = [push for pull in pulls for push in pull.pushes][::-1]
    return Listing(pushes, lambda hub, push: fixed | {"timestamp": shapes.stamp(push[0]), "after": push[1]})


@route("GET", "~/labels")
def _(hub, request):
    return Listing(sorted(hub.labels), shapes.label)


@route("GET", "~/pulls")
def _(hub, request):
    wanted = {"state": "open"} | request.query
    pulls = [
        pull
        for pull in hub.pulls.values()
        if wanted["state"] in ("all", pull.state)
        and wanted.get("base") in (None, pull.base)
        and wanted.get("head") in (None, f"{(pull.fork or hub.name).partition('/')[0]}:{pull.branch}")
    ]
    by_update = wanted.get("sort") == "updated"
    descending = wanted.get("direction", "asc" if by_update else "desc") == "desc"
    return Listing(sorted(pulls, key=lambda p: p.updated if by_update else p.number, reverse=descending), shapes.pull)


@route("POST", "~/pulls", 201)
def _(hub, request):
    owner, _, branch = request.body["head"].rpartition(":")
    base, tips = request.body["base"], hub.storage.branches()
    if branch not in tips or base not in tips:
        raise Refusal(422, "Validation Failed")
    if any((pull.state, pull.branch, pull.base) == ("open", branch, base) for pull in hub.pulls.values()):
        raise Refusal(422, f"A pull request already exists for {branch}.")
    number, fork = max(hub.issues, default=0) + 1, f"{owner}/{hub.name.partition('/')[2]}"
    pull = Pull(number, request.body["title"], _text(request), request.viewer, hub.now(), base=base, branch=branch)
    hub.issues[number], pull.fork = pull, fork if owner and fork != hub.name else None
    hub.follow(pull, tips[branch])
    hub.emit("pull_request", pull)
    return shapes.pull(hub, pull)


@route("PATCH", "~/pulls/{pull_number}")
def _(hub, request, number):
    if _touch(hub, number).merged:
        raise Refusal(422, "Validation Failed")
    hub.issues[number].state = request.body["state"]
    return shapes.pull(hub, hub.issues[number])


@route("PATCH", "~/issues/{issue_number}")
def _(hub, request, number):
    _touch(hub, number).state = request.body["state"]
    return shapes.issue(hub, hub.issues[number])


@route("POST", "~/pulls/{pull_number}/requested_reviewers", 201)
def _(hub, request, number):
    if any(login not in hub.roles or login == hub.issues[number].author for login in request.body["reviewers"]):
        raise Refusal(422, "Reviews may only be requested from collaborators.")
    _touch(hub, number).requested.update(request.body["reviewers"], request.body.get("team_reviewers", ()))
    return shapes.pull(hub, hub.issues[number])


@route("DELETE", "~/pulls/{pull_number}/requested_reviewers")
def _(hub, request, number):
    _touch(hub, number).requested.difference_update(request.body["reviewers"], request.body.get("team_reviewers", ()))
    return shapes.pull(hub, hub.issues[number])


@route("POST", "~/issues/{issue_number}/assignees", 201)
def _(hub, request, number):
    issue = _touch(hub, number)
    issue.assignees.update(login for login in request.body["assignees"] if login in {*hub.roles, issue.author})
    return shapes.issue(hub, issue)


@route("DELETE", "~/issues/{issue_number}/assignees")
def _(hub, request, number):
    _touch(hub, number).assignees.difference_update(request.body["assignees"])
    return shapes.issue(hub, hub.issues[number])


@route("POST", "~/issues/{issue_number}/labels")
def _(hub, request, number):
    if any(len(name) > 50 for name in request.body["labels"]):
        raise Refusal(422, "Validation Failed")
    spelled = {name.lower(): name for name in hub.labels}
    names = {spelled.get(name.lower(), name) for name in request.body["labels"]}
    hub.labels |= names
    _touch(hub, number).labels |= names
    return [shapes.label(hub, name) for name in sorted(hub.issues[number].labels)]


@route("DELETE", "~/issues/{issue_number}/labels/{name}")
def _(hub, request, number, name):
    name = next((each for each in hub.issues[number].labels if each.lower() == name.lower()), None)
    if not name:
        raise Refusal(404, "Label does not exist")
    _touch(hub, number).labels.remove(name)
    return [shapes.label(hub, name) for name in sorted(hub.issues[number].labels)]


@route("GET", "~/issues/{issue_number}/comments")
def _(hub, request, number):
    return Listing(hub.issues[number].comments, shapes.comment)


@route("POST", "~/issues/{issue_number}/comments", 201)
def _(hub, request, number):
    remark = Remark(next(hub.ids), request.viewer, _text(request), hub.now())
    _touch(hub, number).comments.append(remark)
    hub.emit("issue_comment", hub.issues[number])
    return shapes.comment(hub, remark)


@route("PATCH", "~/issues/comments/{comment_id}")
def _(hub, request, number):
    for issue in hub.issues.values():
        for remark in issue.comments:
            if remark.id == number:
                remark.body, remark.editor, remark.edited = _text(request), request.viewer, hub.now()
                hub.emit("issue_comment", _touch(hub, issue.number))
                return shapes.comment(hub, remark)
    raise Refusal(404, "Not Found")


@route("GET", "~/commits/{ref}/statuses")
def _(hub, request, commit):
    return Listing([check for check in hub.checks.get(commit, ()) if check.is_status][::-1], shapes.status)


@route("GET", "/apps/{app_slug}")
def _(hub, request, slug):
    return shapes.app(hub, int(slug.removeprefix("ci-")))


@route("GET", "~/commits/{ref}/check-runs")
def _(hub, request, commit):
    if commit not in hub.checks and not any(commit == pushed for _, pushed in hub.pushed):
        raise Refusal(422, f"No commit found for SHA: {commit}")
    runs = [check for check in hub.checks.get(commit, ()) if not check.is_status]
    latest = list({(check.name, check.app): check for check in runs}.values())
    shape = partial(shapes.check_run, commit=commit)
    return Listing(latest[::-1], shape, lambda page: {"total_count": len(latest), "check_runs": page})


@route("GET", "~/releases")
def _(hub, request):
    return Listing(hub.releases[::-1], shapes.release)


@route("POST", "~/releases", 201)
def _(hub, request):
    fields = [request.body[name] for name in ("tag_name", "name", "body", "draft", "prerelease")]
    hub.releases.append(Release(next(hub.ids), *fields))
    return shapes.release(hub, hub.releases[-1])


@route("GET", "~/releases/{release_id}/assets")
def _(hub, request, number):
    return Listing(_one(hub.releases, id=number).assets, shapes.asset)


@route("POST", "~/releases/{release_id}/assets", 201)
def _(hub, request, number):
    assets = _one(hub.releases, id=number).assets
    if any(asset.name == request.query["name"] for asset in assets):
        raise Refusal(422, "Validation Failed")
    assets.append(Asset(next(hub.ids), request.query["name"], request.body or b""))
    return shapes.asset(hub, assets[-1])


@route("DELETE", "~/releases/assets/{asset_id}", 204)
def _(hub, request, number):
    asset = _one((asset for release in hub.releases for asset in release.assets), id=number)
    next(release for release in hub.releases if asset in release.assets).assets.remove(asset)
