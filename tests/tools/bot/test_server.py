import json
from http.client import HTTPConnection
from urllib.parse import urlencode, urlsplit

import pytest

from kubewright.bot import dashboard, server
from kubewright.bot.overview import EventRow, Overview, PullRow, QueueRow
from kubewright.bot.webhook import MAX_BYTES, PARSED_BYTES, Inbox, News, Receiver
from tests.support.github.hub import signed_headers

SECRET = "shared"
OVERVIEW = Overview(
    "example/widgets",
    "https://git.example.com/example/widgets",
    queues=(QueueRow("main", (PullRow(1, "<script>x</script>", "contributor", "main"),)),),
    counts={("main", "merged"): 3},
)


class Client:
    def __init__(self, port, inbox):
        self.connection, self.inbox = HTTPConnection("127.0.0.1", port, timeout=60), inbox

    def request(self, *arguments, **options):
        self.connection.request(*arguments, **options)
        response = self.connection.getresponse()
        return response.status, response.read().decode()

    def deliver(self, body, event="pull_request", secret=SECRET, delivery=None):
        return self.request("POST", "/webhook", body, signed_headers(event, body, secret, delivery))[0]


@pytest.fixture
def client(request):
    inbox, secret = Inbox(), getattr(request, "param", SECRET)
    endpoints = server.Endpoints(
        lambda: OVERVIEW, Receiver("Example/Widgets", inbox, "candidate".__eq__), secret, ["queue.test"]
    )
    with server.serving(endpoints, "127.0.0.1", 0) as url:
        connected = Client(urlsplit(url).port, inbox)
        yield connected
        connected.connection.close()


def payload(number=7, repository="example/widgets", kind="pull_request", **fields):
    return json.dumps({"repository": {"full_name": repository}, kind: {"number": number, **fields}}).encode()


def test_a_burst_of_a_thousand_loses_nothing(client):
    assert {client.deliver(payload(number)) for number in range(1, 1001)} == {202}
    assert client.inbox.take(0).pulls == set(range(1, 1001))


def test_only_signed_news_of_our_pull_requests_is_taken(client):
    assert client.deliver(payload(), secret="other") == 401
    assert client.request("POST", "/webhook", payload())[0] == 401
    assert client.request("POST", "/webhook", payload(), {"X-Hub-Signature-256": "sha256=\xe9"})[0] == 401
    assert client.deliver(payload(repository="other/widgets")) == 200
    assert client.deliver(payload(kind="issue"), "issue_comment") == 200
    assert client.deliver(b"{}", "ping") == 200
    for body in (b"", b"[]", b"\xff", b"[" * 100_000, payload("7"), payload(2**40), b"payload="):
        assert client.deliver(body) == 400
    assert client.inbox.take(0) == News(local=True)
    assert client.deliver(payload(8, kind="issue", pull_request={}), "issue_comment") == 202
    assert client.deliver(urlencode({"payload": payload(9)}).encode()) == 202
    assert client.inbox.take(0).pulls == {8, 9}


def test_checks_are_news_only_on_candidates(client):
    assert client.deliver(payload(kind="check_run", head_sha="other"), "check_run") == 200
    assert client.deliver(payload(kind="check_run", head_sha="candidate"), "check_run") == 202


def test_a_repeated_delivery_has_no_effect(client):
    assert (client.deliver(payload(), delivery="same"), client.inbox.take(0).pulls) == (202, {7})
    assert (client.deliver(payload(), delivery="same"), client.inbox.take(0).pulls) == (200, set())


@pytest.mark.parametrize("client", [""], indirect=True)
def test_without_a_secret_every_webhook_is_refused(client):
    assert client.deliver(payload(), secret="") == 401


def test_a_large_payload_starts_a_poll_and_an_oversized_one_is_refused(client):
    assert (client.deliver(payload(body="x" * PARSED_BYTES)), client.inbox.take(0)) == (202, News(poll=True))
    assert client.request("POST", "/webhook", iter([b"x" * (MAX_BYTES + 1)]))[0] == 413
    assert client.request("POST", "/webhook", headers={"Content-Length": str(MAX_BYTES + 1)})[0] == 413


def test_the_pages_are_read_only_and_served_under_known_names(client):
    status, page = client.request("GET", "/", headers={"Host": "Queue.test:443"})
    assert status == 200 and "&lt;script&gt;x" in page and "<script" not in page
    assert 'kubewright_merged_total{base="main"} 3.0' in client.request("GET", "/metrics")[1]
    assert client.request("POST", "/")[0] == 405
    tunnel = {"Host": "tunnel.example.com"}
    assert [client.request("GET", path, headers=tunnel)[0] for path in ("/", "/metrics", "/healthz")] == [421, 421, 200]


def test_the_chart_counts_by_the_hour():
    now = 100 * 3600 + 5
    history = [
        EventRow(now - age, merged, 1, "", "main") for age, merged in ((0, True), (9, True), (9, False), (9e4, True))
    ]
    assert [bar for bar in dashboard.bars(history, now) if bar.merged] == [("03:00", 1, 1), ("04:00", 1, 0)]
