"""Holds our requests, and the stand-in's replies, against the descriptions that GitHub publishes.

GITHUB_OPENAPI names api.github.com.json from npm's @octokit/openapi, and GITHUB_GRAPHQL names schema.graphql from
@octokit/graphql-schema.
"""

import json
import os
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import graphql
import jsonschema
import pytest

from kubewright.forge.github import history, releases, reviewers, updates
from kubewright.forge.github.repository import connect_to
from kubewright.repo.settings.github import GithubSettings
from tests.support.github import graph, rest
from tests.support.github.records import Exchange

# Read now: every test's environment is cleared of GitHub's variables.
FILES = {name: Path(os.environ[name]) for name in ("GITHUB_OPENAPI", "GITHUB_GRAPHQL")}


@pytest.fixture(scope="module")
def openapi():
    def with_nulls(node):
        """OpenAPI's `nullable`, as JSON Schema says it."""
        return {"anyOf": [{"type": "null"}, node]} if node.get("nullable") is True else node

    return json.loads(FILES["GITHUB_OPENAPI"].read_text("utf-8"), object_hook=with_nulls)


@pytest.fixture(scope="module")
def published():
    return graphql.build_schema(FILES["GITHUB_GRAPHQL"].read_text("utf-8"), assume_valid=True, no_location=True)


def resolved(openapi, node):
    return openapi["components"][node["$ref"].split("/")[2]][node["$ref"].split("/")[3]] if "$ref" in node else node


def violations(openapi, schema, value):
    validator = jsonschema.Draft4Validator({**schema, "components": openapi["components"]})
    errors = (jsonschema.exceptions.best_match([error]) for error in validator.iter_errors(value))
    return [f"{error.json_path}: {error.message[:200]}" for error in errors]


def rest_faults(openapi, exchange):
    operation = openapi["paths"][rest.ROUTER.find(exchange)[0]][exchange.method.lower()]
    parameters = {each["name"]: each for each in (resolved(openapi, p) for p in operation.get("parameters", ()))}
    for name, value in exchange.query.items():
        if name not in parameters:
            yield f"no parameter {name}"
        else:
            yield from violations(openapi, parameters[name]["schema"], int(value) if value.isdecimal() else value)
    if isinstance(exchange.body, dict):
        schema = operation["requestBody"]["content"]["application/json"]["schema"]
        yield from violations(openapi, schema, exchange.body)
        yield from (f"no field {name}" for name in exchange.body if f'"{name}": {{' not in json.dumps(schema))
    if exchange.status < 300:
        content = resolved(openapi, operation["responses"][str(exchange.status)]).get("content")
        yield from violations(
            openapi, content["application/json"]["schema"] if content else {"type": "null"}, exchange.reply
        )
    elif exchange.status != 304:
        yield from violations(openapi, {"$ref": "#/components/schemas/basic-error"}, exchange.reply)


def query_faults(published, query):
    rules = [*graphql.specified_rules, graphql.NoDeprecatedCustomRule]
    return [error.message for error in graphql.validate(published, graphql.parse(query), rules)]


def use_everything(github, project, monkeypatch):
    github.commit("release-1", {}, start="main")
    github.roles[github.login], github.protection["main"] = "admin", {"unit": 7}
    github.rules["main"] = [{"type": "deletion"}]
    github.ci = lambda commit: (
        github.report(commit, "unit", "success", 7) or github.report(commit, "unit", "success", 7, as_status=True) or {}
    )
    project.configure('[queue]\nmethod = "squash"')
    github.open_issue()
    pull = project.ready(
        body="Fixes #1\n/release-note-none\n/kind bug\n/unassign\n/uncc writer", labels={"needs-rebase"}
    )
    for _ in range(101):
        github.comment(pull, "passer-by", "Me too")
    github.comment(pull, "writer", "/cherry-pick release-1")
    github.review(pull, "net-approver")
    github.fail("POST .*/comments", after=True)
    project.once()
    github.comment(github.pulls[3], "writer", "/hold")
    project.once()
    github.comment(github.pulls[3], "writer", "/unhold")
    project.once()

    for name, value in github.install_app().items():
        monkeypatch.setenv(name, value)
    repository = connect_to(github.name, GithubSettings())
    github.add_merged(9, "a" * 40)
    assert [*history.merged_by_number(repository, [9, 99]), *history.merged_by_commit(repository, ["a" * 40])]
    assert reviewers.recent_reviewers(repository, datetime(2000, 1, 1, tzinfo=UTC))
    assert updates.updated_since(repository, 0, 1)
    release = releases.ensure_draft(repository, "v1.0.0", "v1.0.0", "Notes")
    for content in ("first", "second"):
        project.machine.write({"asset": content})
        releases.upload_asset(repository, release, str(project.machine.root / "asset"))


def test_every_request_and_reply_agrees_with_githubs_descriptions(github, project, monkeypatch, openapi, published):
    use_everything(github, project, monkeypatch)
    queries = {each.body["query"] for each in github.exchanges if each.path == "/api/graphql"}
    assert {query: faults for query in queries if (faults := query_faults(published, query))} == {}
    calls = [each for each in github.exchanges if not each.is_git and not each.injected and each.path != "/api/graphql"]
    assert {each.line: faults for each in calls if (faults := list(rest_faults(openapi, each)))} == {}
    used = {(each.method, rest.ROUTER.find(each)[0]) for each in calls if each.status < 300}
    assert used == {route[:2] for route in rest.ROUTER.routes}


def test_the_stand_ins_graphql_schema_is_a_part_of_githubs(published):
    """So its replies, which a GraphQL engine holds to its own schema, have GitHub's types."""
    for name, ours in graph.schema().type_map.items():
        theirs = published.type_map[name]
        assert type(ours) is type(theirs), name
        assert {*getattr(ours, "values", ())} <= {*getattr(theirs, "values", ())}, name
        for field_name, field in getattr(ours, "fields", {}).items():
            assert str(field.type) == str(theirs.fields[field_name].type), (name, field_name)
            for argument_name, argument in getattr(field, "args", {}).items():
                assert str(argument.type) == str(theirs.fields[field_name].args[argument_name].type), argument_name


def test_the_checks_can_fail(openapi, published):
    good = Exchange("POST", "/repos/a/b/issues/1/labels", {}, {"labels": ["lgtm"]}, status=200, reply=[])
    assert not list(rest_faults(openapi, good))
    for change in ({"query": {"pgae": "1"}}, {"body": {"labels": "x"}}, {"body": {"tags": []}}, {"reply": [{}]}):
        assert list(rest_faults(openapi, replace(good, **change))), change
    assert query_faults(published, "{ viewer { nickname } }")
