"""The stand-in's records as GitHub's REST API spells them, with every field that its schema requires."""

import hashlib
from datetime import UTC, datetime

APP_ID, APP_SLUG = 4242, "merge-app"

_REPOSITORY_LINKS = """archive assignees blobs branches collaborators comments commits compare contents contributors
deployments downloads events forks git_commits git_refs git_tags hooks html issue_comment issue_events issues keys
labels languages merges milestones notifications pulls releases stargazers statuses subscribers subscription tags teams
trees clone git ssh svn"""
_REPOSITORY_FLAGS = """fork private has_downloads has_issues has_projects has_wiki has_pages has_discussions archived
disabled"""
_REPOSITORY_COUNTS = """forks forks_count open_issues open_issues_count size stargazers_count watchers watchers_count
network_count subscribers_count"""
_USER_LINKS = "avatar events followers following gists html organizations received_events repos starred subscriptions"


def stamp(seconds):
    return seconds and datetime.fromtimestamp(int(seconds), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _each(names, value):
    return dict.fromkeys(names.split(), value)


def _node(number, url, links=""):
    times = _each("created_at updated_at", stamp(1))
    return {"id": number, "node_id": f"N{number}", "url": url, **times, **{f"{n}_url": url for n in links.split()}}


def user(hub, login):
    kind = "Bot" if (login or "").endswith("[bot]") else "User"
    fields = {"login": login or "ghost", "type": kind, "site_admin": False, "gravatar_id": None}
    return _node(1, f"{hub.url}/user", _USER_LINKS) | fields


def repository(hub, name):
    owner, _, short = name.partition("/")
    return (
        _node(1, f"{hub.url}/{name}", _REPOSITORY_LINKS)
        | _each(_REPOSITORY_FLAGS, False)
        | _each(_REPOSITORY_COUNTS, 0)
        | _each("description homepage language mirror_url license", None)
        | {"name": short, "full_name": name, "owner": user(hub, owner), "pushed_at": stamp(1)}
        | {"default_branch": hub.default_branch}
    )


def label(hub, name):
    fields = {"name": name, "description": "", "color": "ededed", "default": False}
    return _node(1, hub.url) | fields | _each("archived_at archived_by", None)


def issue(hub, item):
    return _node(item.number, f"{hub.url}/{hub.name}/pull/{item.number}", "comments events html labels repository") | {
        "number": item.number,
        "title": item.title,
        "body": item.body or None,
        "state": item.state,
        "user": user(hub, item.author),
        "labels": [label(hub, name) for name in sorted(item.labels)],
        "assignees": [user(hub, login) for login in sorted(item.assignees)],
        "comments": len(item.comments),
        "updated_at": stamp(item.updated),
        "locked": False,
        "author_association": "NONE",
        **_each("assignee closed_at milestone", None),
    }


def pull(hub, item):
    def end(name, ref, commit):
        owner = name.partition("/")[0]
        return {"label": f"{owner}:{ref}", "ref": ref, "sha": commit, "repo": repository(hub, name)} | {
            "user": user(hub, owner)
        }

    link = {"href": hub.url}
    return (
        _node(item.number, hub.url, "commits diff issue patch review_comment review_comments statuses")
        | issue(hub, item)
        | _each("additions changed_files commits deletions review_comments", 0)
        | _each("auto_merge mergeable merged_by", None)
        | {
            "_links": _each("comments commits statuses html issue review_comments review_comment self", link),
            "base": end(hub.name, item.base, "0" * 40),
            "head": end(item.fork or hub.name, item.branch, item.head),
            "draft": item.draft,
            "merged": item.merged,
            "merged_at": stamp(item.updated) if item.merged else None,
            "merge_commit_sha": item.merge_commit,
            "mergeable_state": "unknown",
            "maintainer_can_modify": False,
        }
    )


def comment(hub, remark):
    return _node(remark.id, hub.url, "html issue") | {"body": remark.body, "user": user(hub, remark.author)}


def app(hub, number=APP_ID):
    fields = {"slug": APP_SLUG, "name": APP_SLUG, "owner": user(hub, "example"), "description": None}
    return _node(number, hub.url, "external html") | fields | {"permissions": {}, "events": []}


def installation(hub):
    # GitHub's description wants the account to be a user and an enterprise at once.
    account = user(hub, "example") | {"name": "example", "slug": "example"}
    return (
        _node(7, hub.url, "access_tokens html repositories")
        | _each("single_file_name suspended_by suspended_at", None)
        | {"app_id": APP_ID, "app_slug": APP_SLUG, "target_id": 1, "target_type": "Organization", "events": []}
        | {"repository_selection": "selected", "account": account, "permissions": hub.app_permissions}
    )


def status(hub, check):
    fields = {"context": check.name, "state": check.state, "description": None}
    fields["creator"] = user(hub, f"ci-{check.app}[bot]" if check.app else "ci-user")
    return _node(check.id, f"{hub.url}/ci/{check.id}", "avatar target") | fields


def check_run(hub, check, commit):
    done = check.state != "pending"
    return _node(check.id, f"{hub.url}/ci/{check.id}", "html details") | {
        "name": check.name,
        "head_sha": commit,
        "status": "completed" if done else "in_progress",
        "conclusion": check.state if done else None,
        "app": app(hub, check.app),
        "output": _each("title summary text", None) | {"annotations_count": 0, "annotations_url": hub.url},
        "pull_requests": [],
        **_each("started_at completed_at external_id check_suite", None),
    }


def branch(hub, name, commit):
    checks = [{"context": context, "app_id": number} for context, number in hub.protection.get(name, {}).items()]
    required = {"enforcement_level": "non_admins", "contexts": [c["context"] for c in checks], "checks": checks}
    details = {"url": hub.url, "author": None, "committer": None, "message": "", "comment_count": 0}
    details["tree"] = {"sha": commit, "url": hub.url}
    return {
        "name": name,
        "commit": _node(1, hub.url, "html comments")
        | {"sha": commit, "commit": details, "author": None, "committer": None, "parents": []},
        "_links": _each("html self", hub.url),
        "protected": name in hub.protection or name in hub.rules,
        "protection": {"enabled": name in hub.protection, "required_status_checks": required},
        "protection_url": hub.url,
    }


def asset(hub, item):
    return _node(item.id, hub.url, "browser_download") | {
        "name": item.name,
        "size": len(item.content),
        "digest": f"sha256:{hashlib.sha256(item.content).hexdigest()}",
        "state": item.state,
        "content_type": "application/octet-stream",
        "download_count": 0,
        **_each("label uploader", None),
    }


def release(hub, item):
    return _node(item.id, f"{hub.url}/{hub.name}/releases/tag/{item.tag}", "assets html tarball zipball") | {
        "upload_url": f"{hub.url}/api/uploads/repos/{hub.name}/releases/{item.id}/assets{{?name,label}}",
        "tag_name": item.tag,
        "name": item.name,
        "body": item.body,
        "draft": item.draft,
        "prerelease": item.prerelease,
        "assets": [asset(hub, each) for each in item.assets],
        "author": user(hub, hub.login),
        "target_commitish": "main",
        "published_at": None,
    }
