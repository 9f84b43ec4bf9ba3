import asyncio
import contextlib
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from kubekit.api.pod import Pod
from kubekit.cli.errors import InputError
from kubekit.live.client import Client
from kubekit.live.connection import ApiError, Connection, read_kubeconfig
from kubekit.live.informer import Informer


def kubeconfig(server, user=None, **cluster):
    return json.dumps(
        {
            "clusters": [{"name": "c", "cluster": {"server": server} | cluster}],
            "users": [{"name": "u", "user": user or {}}],
            "contexts": [{"name": "x", "context": {"cluster": "c", "user": "u"}}],
            "current-context": "x",
        }
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("clusters: [", "config:2: "),
        ("kind: Config", "'clusters' is missing"),
        ("clusters: 3", "not a kubeconfig"),
        (kubeconfig("127.0.0.1"), "does not start with https://"),
        (kubeconfig("https://127.0.0.1:port"), "port"),
        (kubeconfig("http://127.0.0.1", {"token": "t"}), "unencrypted"),
        (kubeconfig("https://127.0.0.1", **{"certificate-authority": "absent"}), "a certificate that it names"),
    ],
)
def test_a_bad_kubeconfig_is_named_before_anything_is_sent(tmp_path, text, message):
    (tmp_path / "config").write_text(text)
    with pytest.raises(InputError, match=message):
        Connection(read_kubeconfig(str(tmp_path / "config")), "test")


@pytest.fixture
def get_pod(tmp_path):
    """Fetches a pod from a server that gives these answers in turn."""

    async def get_pod(*answers):
        remaining = iter(answers)

        async def answer(request):
            status, body = next(remaining)
            return web.Response(status=status, text=body, headers={"Retry-After": "0"})

        async with RawTestServer(answer, host="127.0.0.1") as server:
            (tmp_path / "config").write_text(kubeconfig(f"http://127.0.0.1:{server.port}"))
            async with contextlib.aclosing(Connection(read_kubeconfig(str(tmp_path / "config")), "test")) as connection:
                return await Client(connection).get(Pod, "default/p")

    return lambda *answers: asyncio.run(get_pod(*answers))


def test_a_throttled_request_is_sent_again(get_pod):
    assert get_pod((429, ""), (429, ""), (200, '{"metadata": {"name": "p"}}')).key == "default/p"


@pytest.mark.parametrize(
    ("answers", "message", "uncertain"),
    [
        ([(403, '{"message": "no"}')], "no", False),
        ([(429, "")] * 10, "HTTP status 429", False),
        ([(502, "bad gateway")], "bad gateway", True),
        ([(200, "<html>")], "cannot be read", True),
        ([(200, '{"a":' * 100_000)], "cannot be read", True),
    ],
)
def test_a_failure_says_whether_the_request_may_have_been_carried_out(get_pod, answers, message, uncertain):
    with pytest.raises(ApiError, match=message) as caught:
        get_pod(*answers)
    assert caught.value.may_have_succeeded is uncertain


def test_an_object_that_has_become_unreadable_still_leaves_the_cache(tmp_path):
    def version(number, **spec):
        return {"metadata": {"namespace": "a", "name": "p", "resourceVersion": str(number)}, "spec": spec}

    async def answer(request):
        if "watch" not in request.query:
            return web.json_response({"metadata": {"resourceVersion": "1"}, "items": [version(1)]})
        events = [
            {"type": kind, "object": version(n, nodeName=[])} for n, kind in enumerate(("MODIFIED", "DELETED"), 2)
        ]
        return web.Response(text="".join(f"{json.dumps(event)}\n" for event in events))

    async def follow():
        async with RawTestServer(answer, host="127.0.0.1") as server:
            (tmp_path / "config").write_text(kubeconfig(f"http://127.0.0.1:{server.port}"))
            async with contextlib.aclosing(Connection(read_kubeconfig(str(tmp_path / "config")), "test")) as connection:
                informer, seen = Informer(Client(connection), Pod, {}), []
                informer.on_change(lambda old, new: seen.append(new and new.key))
                running = asyncio.create_task(informer.run())
                await informer.reach(3)
                running.cancel()
                return seen

    assert asyncio.run(follow()) == ["a/p", None]
