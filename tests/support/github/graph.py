"""The part of GitHub's GraphQL API that kubewright asks for, run by a real GraphQL engine."""

import re
from functools import cache

import graphql

from tests.support.github.records import Pull
from tests.support.github.shapes import stamp

_PAGE = "first: Int, last: Int, after: String, before: String"
_CONNECTIONS = {
    "PullRequestConnection": "PullRequest",
    "LabelConnection": "Label",
    "IssueConnection": "Issue",
    "IssueCommentConnection": "IssueComment",
    "PullRequestReviewConnection": "PullRequestReview",
    "PullRequestTimelineItemsConnection": "PullRequestTimelineItems",
}
_REMARK = """fullDatabaseId: BigInt, author: Actor, editor: Actor, body: String!, createdAt: DateTime!
  lastEditedAt: DateTime, authorAssociation: CommentAuthorAssociation!"""

SCHEMA = f"""
scalar DateTime scalar URI scalar GitObjectID scalar BigInt
enum OrderDirection {{ ASC DESC }}
enum IssueOrderField {{ UPDATED_AT }}
enum IssueState {{ OPEN CLOSED }}
enum PullRequestState {{ OPEN CLOSED MERGED }}
enum PullRequestReviewState {{ APPROVED CHANGES_REQUESTED COMMENTED DISMISSED PENDING }}
enum CommentAuthorAssociation {{ COLLABORATOR MEMBER NONE }}
enum PullRequestTimelineItemsItemType {{
  HEAD_REF_FORCE_PUSHED_EVENT BASE_REF_CHANGED_EVENT AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT REOPENED_EVENT
}}
input IssueOrder {{ field: IssueOrderField!, direction: OrderDirection! }}
interface Actor {{ login: String!, url: URI! }}
interface GitObject {{ oid: GitObjectID! }}
union PullRequestTimelineItems = HeadRefForcePushedEvent | BaseRefChangedEvent | AutomaticBaseChangeSucceededEvent
  | ReopenedEvent
type Query {{ repository(owner: String!, name: String!): Repository, viewer: User! }}
type User implements Actor {{ login: String!, url: URI! }}
type Bot implements Actor {{ login: String!, url: URI! }}
type Label {{ name: String! }}
type PageInfo {{ hasNextPage: Boolean!, hasPreviousPage: Boolean!, startCursor: String, endCursor: String }}
type HeadRefForcePushedEvent {{ createdAt: DateTime! }}
type ReopenedEvent {{ createdAt: DateTime! }}
type BaseRefChangedEvent {{ createdAt: DateTime! }}
type AutomaticBaseChangeSucceededEvent {{ createdAt: DateTime! }}
type Issue {{ number: Int!, state: IssueState!, repository: Repository! }}
type IssueComment {{ {_REMARK} }}
type PullRequestReview {{ {_REMARK}, state: PullRequestReviewState!, submittedAt: DateTime, commit: Commit }}
type PullRequestCommitConnection {{ totalCount: Int! }}
type ReviewRequestConnection {{ totalCount: Int! }}
type Commit implements GitObject {{ oid: GitObjectID!, associatedPullRequests({_PAGE}): PullRequestConnection }}
type Repository {{
  nameWithOwner: String!, pullRequest(number: Int!): PullRequest, object(oid: GitObjectID): GitObject
  pullRequests({_PAGE}, orderBy: IssueOrder, states: [PullRequestState!]): PullRequestConnection!
}}
type PullRequest {{
  number: Int!, title: String!, body: String!, url: URI!, author: Actor, authorAssociation: CommentAuthorAssociation!
  state: PullRequestState!, merged: Boolean!, isDraft: Boolean!, updatedAt: DateTime!, mergeCommit: Commit
  baseRefName: String!, headRefName: String!, headRefOid: GitObjectID!, repository: Repository!
  headRepository: Repository, commits: PullRequestCommitConnection!, reviewRequests: ReviewRequestConnection
  labels({_PAGE}): LabelConnection, closingIssuesReferences({_PAGE}): IssueConnection
  comments({_PAGE}): IssueCommentConnection!, reviews({_PAGE}): PullRequestReviewConnection
  timelineItems({_PAGE}, itemTypes: [PullRequestTimelineItemsItemType!]): PullRequestTimelineItemsConnection!
}}
""" + "\n".join(f"type {name} {{ nodes: [{node}], pageInfo: PageInfo! }}" for name, node in _CONNECTIONS.items())


@cache
def schema():
    return graphql.build_schema(SCHEMA)


@cache
def _checked(query):
    document = graphql.parse(query, no_location=True)
    # Comparing every pair of a hundred aliases is most of validation's cost.
    rules = [rule for rule in graphql.specified_rules if rule is not graphql.OverlappingFieldsCanBeMergedRule]
    errors = graphql.validate(schema(), document, rules)
    assert not errors, errors
    return document


def answer(hub, exchange):
    def repository(_, owner, name):
        if f"{owner}/{name}" != hub.name:
            raise LookupError(f"Could not resolve to a Repository with the name '{owner}/{name}'.")
        return _repository(hub)

    root = {"repository": repository, "viewer": {"login": exchange.viewer}}
    result = graphql.execute_sync(
        schema(), _checked(exchange.body["query"]), root, variable_values=exchange.body.get("variables")
    )
    assert all(type(error.original_error) is LookupError for error in result.errors or ()), result.errors
    errors = [{"type": "NOT_FOUND", "path": error.path, "message": error.message} for error in result.errors or ()]
    return {"data": result.data} | ({"errors": errors} if errors else {})


def _connection(items, shape):
    def page(_, first=None, last=None, after=None, before=None, **filters):
        assert 0 < (first or last or 0) <= 100, "a connection needs `first` or `last`, of at most 100"
        start, end = int(after) + 1 if after else 0, int(before) if before else len(items)
        start, end = (start, min(end, start + first)) if first else (max(start, end - last), end)
        cursors = {"startCursor": str(start), "endCursor": str(end - 1)}
        info = {"hasNextPage": end < len(items), "hasPreviousPage": start > 0} | cursors
        return {"nodes": [shape(item) for item in items[start:end]], "pageInfo": info}

    return page


def _repository(hub):
    pulls = hub.pulls

    def pull_request(_, number):
        if number not in pulls:
            raise LookupError(f"Could not resolve to a PullRequest with the number of {number}.")
        return _pull(hub, pulls[number])

    def commit(_, oid):
        holding = [pull for pull in pulls.values() if oid in (pull.merge_commit, pull.head, *pull.commits)]
        associated = _connection(holding, lambda pull: _pull(hub, pull))
        return {"__typename": "Commit", "oid": oid, "associatedPullRequests": associated} if holding else None

    def latest(info, states=None, **arguments):
        chosen = [pull for pull in pulls.values() if not states or _state(pull) in states]
        ordered = sorted(chosen, key=lambda pull: -pull.updated)
        return _connection(ordered, lambda pull: _pull(hub, pull))(info, **arguments)

    return {"nameWithOwner": hub.name, "pullRequest": pull_request, "object": commit, "pullRequests": latest}


def _state(pull):
    return "MERGED" if pull.merged else pull.state.upper()


def _actor(hub, login):
    # Unlike REST, GraphQL leaves "[bot]" off an App's login.
    kind = "Bot" if login and login.endswith("[bot]") else "User"
    return login and {"__typename": kind, "login": login.removesuffix("[bot]"), "url": f"{hub.url}/{login}"}


def _association(hub, login):
    return "COLLABORATOR" if (login or "").lower() in hub.roles else "NONE"


def _remark(hub, remark):
    return {
        "fullDatabaseId": str(remark.id),
        "author": _actor(hub, remark.author),
        "authorAssociation": _association(hub, remark.author),
        "editor": _actor(hub, remark.editor),
        "body": remark.body,
        "createdAt": stamp(remark.created),
        "submittedAt": None if remark.state == "PENDING" else stamp(remark.created),
        "lastEditedAt": stamp(remark.edited),
        "state": remark.state,
        "commit": remark.commit and {"oid": remark.commit},
    }


def _pull(hub, pull):
    def timeline(info, itemTypes, **arguments):
        wanted = {kind.title().replace("_", "") for kind in itemTypes}
        events = [{"__typename": kind, "createdAt": stamp(when)} for kind, when in pull.events if kind in wanted]
        return _connection(events, dict)(info, **arguments)

    here = {"nameWithOwner": hub.name}
    named = (hub.issues.get(int(n)) for n in re.findall(r"(?i)\b(?:fixes|closes|resolves) #(\d+)", pull.body))
    fixed = [issue for issue in named if issue and not isinstance(issue, Pull) and pull.base == hub.default_branch]
    return {
        "number": pull.number,
        "title": pull.title,
        "body": pull.body,
        "url": f"{hub.url}/{hub.name}/pull/{pull.number}",
        "author": _actor(hub, pull.author),
        "authorAssociation": _association(hub, pull.author),
        "state": _state(pull),
        "merged": pull.merged,
        "isDraft": pull.draft,
        "updatedAt": stamp(pull.updated),
        "mergeCommit": pull.merge_commit and {"oid": pull.merge_commit},
        "baseRefName": pull.base,
        "headRefName": pull.branch,
        "headRefOid": pull.head,
        "repository": here,
        "headRepository": None if pull.fork == "deleted" else {"nameWithOwner": pull.fork or hub.name},
        "commits": {"totalCount": len(pull.commits) or len(pull.pushes) or 1},
        "reviewRequests": {"totalCount": len(pull.requested)},
        "labels": _connection(sorted(pull.labels), lambda name: {"name": name}),
        "comments": _connection(pull.comments, lambda remark: _remark(hub, remark)),
        "reviews": _connection(pull.reviews, lambda remark: _remark(hub, remark)),
        "timelineItems": timeline,
        "closingIssuesReferences": _connection(
            fixed, lambda issue: {"number": issue.number, "state": issue.state.upper(), "repository": here}
        ),
    }
