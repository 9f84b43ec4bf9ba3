from concurrent.futures import ThreadPoolExecutor

import pytest

from kubewright.forge.github import pulls
from kubewright.forge.github.errors import RateLimitError, RefusedError, UnavailableError
from kubewright.forge.github.limits import WriteBudget, pause_asked
from tests.support.github.records import Fault


@pytest.mark.parametrize("status", [502, 0])
@pytest.mark.parametrize("after", [False, True])
def test_a_comment_is_posted_once_whenever_the_failure_comes(github, repository, status, after):
    issue = github.open_issue()
    github.comment(issue, "imitator", "Hello")
    github.fail("POST .*/comments", status, after=after, times=2)
    comment = pulls.add_comment(repository, issue.number, "Hello", lambda login, _: login == github.login)
    assert [(remark.author, remark.id) for remark in issue.comments[1:]] == [(github.login, comment)]


def test_a_steady_server_error_ends_in_an_error_for_users(github, repository, pauses):
    github.fail(status=500, times=99)
    with pytest.raises(UnavailableError, match=r"GET /repos/example/widgets/labels with 500 .* try again later"):
        pulls.known_labels(repository)
    assert len(pauses) == 4 and pauses == sorted(pauses)


def test_a_page_from_a_proxy_is_not_taken_for_an_answer(github, repository):
    github.faults.append(Fault("", 99, False, 200, reply=b"<html>Sign in</html>"))
    with pytest.raises(UnavailableError, match="not JSON"):
        pulls.known_labels(repository)


def test_bad_credentials_are_named_and_not_retried(github, repository):
    github.tokens.clear()
    with pytest.raises(RefusedError, match=r"401 \(Bad credentials\); check GITHUB_TOKEN") as error:
        pulls.known_labels(repository)
    assert len(github.exchanges) == 1 and github.token not in str(error.value)


@pytest.mark.parametrize(
    ("status", "headers", "message", "pause"),
    [
        (403, {"retry-after": "7", "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1100"}, "", 7),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1100"}, "", 100),
        (403, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "900"}, "", 1),
        (403, {}, "You have exceeded a secondary rate limit", 60),
        (429, {}, "", 60),
        (403, {"x-ratelimit-remaining": "12"}, "Resource not accessible", None),
        (200, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1100"}, "", None),
    ],
)
def test_the_pause_that_a_reply_asks_for(status, headers, message, pause):
    assert pause_asked(status, headers, message, now=1000) == pause


def test_a_limited_write_waits_and_is_sent_again(github, repository, pauses):
    issue = github.open_issue()
    github.limit("POST", 429, headers={})
    pulls.add_comment(repository, issue.number, "Hello", lambda login, _: login == github.login)
    assert len(issue.comments) == 1 and pauses == [pytest.approx(60, abs=5)]


def test_graphql_hides_its_rate_limit_in_a_200(github, repository, pauses):
    reset = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(github.now()) + 300)}
    github.faults.append(Fault("graphql", 1, False, 200, reset, {"errors": [{"type": "RATE_LIMITED"}]}))
    assert repository.query("nameWithOwner") == {"nameWithOwner": github.name}
    assert pauses == [pytest.approx(300, abs=10)]


def test_only_what_is_hidden_in_other_repositories_may_be_missing_from_a_reply(github, repository):
    for field in ("closingIssuesReferences", "comments"):
        reply = {"data": {"repository": {}}, "errors": [{"type": "FORBIDDEN", "path": ["repository", "n1", field]}]}
        github.faults.append(Fault("graphql", 1, False, 200, reply=reply))
    assert repository.query("nameWithOwner") == {}
    with pytest.raises(RefusedError, match="check the permissions"):
        repository.query("nameWithOwner")


def test_a_limit_longer_than_we_may_wait_is_an_error(github, repository):
    github.limit(headers={"Retry-After": "9000"})
    with pytest.raises(RateLimitError, match="s more"):
        pulls.known_labels(repository)


def test_writes_are_paced_within_every_window():
    budget = WriteBudget(((2, 60), (4, 3600)))
    now, times = 0, []
    for _ in range(5):
        now += budget.delay(now)
        budget.spend(now)
        times.append(now)
    assert times == [0, 0, 60, 60, 3600]


def test_an_unchanged_list_costs_nothing_the_second_time(github, repository):
    github.labels = {f"area/{number:03}" for number in range(250)}
    assert pulls.known_labels(repository) == sorted(github.labels)
    assert pulls.known_labels(repository) == sorted(github.labels)
    assert [exchange.status for exchange in github.exchanges] == [200] * 3 + [304] * 3


def test_a_page_after_a_full_unchanged_one_is_found(github, repository):
    github.labels = {f"area/{number:03}" for number in range(100)}
    pulls.known_labels(repository)
    github.labels.add("sig/last")
    assert pulls.known_labels(repository)[-1] == "sig/last"


def test_threads_get_their_own_replies(github, repository):
    github.roles |= {f"person-{number}": f"role-{number}" for number in range(40)}

    def role(number):
        return repository.api.get(f"{repository.path}/collaborators/person-{number}/permission")["role_name"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(role, range(40))) == [f"role-{number}" for number in range(40)]
