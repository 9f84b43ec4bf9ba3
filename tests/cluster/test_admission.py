import base64
import contextlib
import json
import ssl
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from tests.support.cluster import HOME, shipped
from tests.support.cluster_api import PATIENCE, Refused, eventually
from tests.support.cluster_relay import Relay
from tests.support.cluster_webhook import ImageBackend, registered, serving_flags
from tests.support.manifests import container, manifest, pod, preset, priority_class, token_secret

DRY = "?dryRun=All"
PORT = {"name": "PORT", "value": "80"}
FLOATING = [container(image="example.com/app:latest")]


@pytest.fixture(scope="module")
def backend(plane):
    with contextlib.closing(ImageBackend(plane)) as backend:
        yield backend


@pytest.fixture(scope="module")
def configure(plane, backend):
    def configure(**settings):
        policy = {"kubeConfigFile": backend.kubeconfig.name, "retryBackoff": 1} | settings
        plugin = {"name": "ImagePolicyWebhook", "configuration": {"imagePolicy": policy}}
        body = {"apiVersion": "apiserver.config.k8s.io/v1", "kind": "AdmissionConfiguration", "plugins": [plugin]}
        (plane.directory / "admission.json").write_text(json.dumps(body))
        return plane.directory / "admission.json"

    return configure


@pytest.fixture(scope="module", autouse=True)
def webhook(plane, configure):
    flags = (*serving_flags(plane), f"--admission-control-config-file={configure()}")
    process = plane.run("admission", *flags).ready()
    with registered(plane, process):
        yield process
    assert process.stop() == 0


@pytest.fixture(scope="module", autouse=True)
def stranded(plane):
    """A webhook that has lost its API server. It starts first, so the other tests pass the time that it needs."""
    with contextlib.closing(Relay(plane)) as relay:
        process = plane.run("admission", *serving_flags(plane), port=relay.port).ready()
    yield process
    assert process.stop() == 0


@pytest.fixture(autouse=True)
def account(api):
    api.create(manifest("ServiceAccount", "default"))


def refusal(api, subject):
    with pytest.raises(Refused) as caught:
        api.create(subject, DRY)
    return caught.value.status["code"], caught.value.status["reason"], str(caught.value)


def test_priority_classes_are_resolved_and_validated(api):
    api.create(priority_class("gold", 100, preemptionPolicy="Never"))
    spec = api.create(pod("p", priorityClassName="gold"))["spec"]
    assert (spec["priority"], spec["preemptionPolicy"]) == (100, "Never")
    assert api.call("PUT", api.path("pods", "p"), pod("p", **spec | {"priority": None}))["spec"]["priority"] == 100
    assert refusal(api, pod("q", priorityClassName="absent"))[:2] == (403, "Forbidden")
    assert "leave it out" in refusal(api, pod("q", priority=5))[2]

    api.create(priority_class("usual", 7, globalDefault=True))
    assert "already the default" in refusal(api, priority_class("rival", 8, globalDefault=True))[2]
    eventually(lambda: api.create(pod("q"), DRY)["spec"].get("priorityClassName"), "usual")
    api.delete("priorityclasses", "usual")
    eventually(lambda: api.create(pod("q"), DRY)["spec"]["priority"], 0)


@pytest.mark.parametrize(("requests", "expected"), [({}, False), ({"memory": "1Mi"}, True)])
def test_pods_that_are_not_best_effort_tolerate_memory_pressure(api, requests, expected):
    tolerations = api.create(pod("p", requests=requests))["spec"]["tolerations"]
    assert any(each["key"] == "node.kubernetes.io/memory-pressure" for each in tolerations) is expected


def test_presets_apply_in_their_namespace_unless_they_conflict_or_the_pod_opts_out(api):
    def env_of(subject):
        return api.create(subject, DRY)["spec"]["containers"][0].get("env")

    api.create(preset("far", meta={"namespace": "default"}, env=[{"name": "FAR"}]))
    volumes = [{"name": "key", "secret": {"secretName": "key"}}]
    api.create(
        preset("web", {"app": "web"}, env=[PORT], volumes=volumes, volumeMounts=[{"name": "key", "mountPath": "/k"}])
    )
    eventually(lambda: env_of(pod("p", {"app": "web"})), [PORT])
    assert env_of(pod("p", {"app": "web"}, volumes=volumes)) == [PORT]
    assert env_of(pod("p", {"app": "db"})) is None
    assert (
        env_of(pod("p", {"app": "web"}, meta={"annotations": {"podpreset.admission.kubernetes.io/exclude": "true"}}))
        is None
    )

    clashing = pod("clashing", {"app": "web"}, containers=[container(env=[PORT | {"value": "81"}])])
    answer = api.send("POST", api.path("pods"), clashing)
    assert "no PodPreset was applied" in answer.headers["Warning"]
    assert "key" not in [volume["name"] for volume in answer.json()["spec"]["volumes"]]
    api.delete("podpresets", "web")
    eventually(lambda: env_of(pod("p", {"app": "web"})), None)


def test_the_account_is_defaulted_and_its_first_referenced_token_preferred(api):
    spec = api.create(pod("p"))["spec"]
    assert spec["serviceAccountName"] == "default"
    assert "serviceAccountToken" in spec["volumes"][0]["projected"]["sources"][0]
    assert "no service account" in refusal(api, pod("q", serviceAccountName="builder"))[2]

    api.create_all([manifest("Secret", "opaque"), *(token_secret(name, "builder") for name in ("a-second", "z-first"))])
    references = [{"name": name} for name in ("absent", "opaque", "z-first", "a-second")]
    api.create(manifest("ServiceAccount", "builder", secrets=references))
    assert api.create(pod("q", serviceAccountName="builder"))["spec"]["volumes"][0]["secret"]["secretName"] == "z-first"
    api.delete("serviceaccounts", "builder")
    assert api.patch("pods", "q", {"metadata": {"labels": {"still": "editable"}}})


def test_a_mirror_pod_is_not_changed(api):
    mirror = {"annotations": {"kubernetes.io/config.mirror": "x"}}
    spec = api.create(pod("p", requests={"cpu": "1"}, meta=mirror, nodeName="a"))["spec"]
    assert not spec.keys() & {"priority", "serviceAccountName", "volumes"}
    assert "memory-pressure" not in str(spec["tolerations"])


@pytest.mark.parametrize("namespace", ["kube-system", HOME])
def test_the_system_namespaces_are_exempt(api, namespace):
    [deployment] = [each for each in shipped("admission") if each["kind"] == "Deployment"]
    subject = pod("p", priorityClassName="absent", **deployment["spec"]["template"]["spec"])
    assert "priority" not in api.within(namespace).create(subject, DRY)["spec"]
    assert refusal(api, subject)[0] == 403


def test_the_backend_decides_on_images_and_its_answers_are_remembered(api, backend):
    backend.asked.clear()
    for _ in range(2):
        assert refusal(api, pod("p", initContainers=FLOATING[:1], containers=[container("app")]))[0] == 403
    [(path, credentials, review)] = backend.asked
    assert (path, credentials, review["kind"], review["spec"]["namespace"]) == (
        "/review",
        "Bearer backend-token",
        "ImageReview",
        api.namespace,
    )

    ticket = {"break-glass.image-policy.k8s.io/ticket": "1"}
    api.create(pod("excused", containers=FLOATING, meta={"annotations": ticket | {"private": "note"}}))
    assert backend.asked[-1][2]["spec"]["annotations"] == ticket

    api.create(pod("pinned"))
    with pytest.raises(Refused, match="pin the tag"):
        api.patch("pods", "pinned", {"spec": {"containers": FLOATING}}, "strategic-merge")
    debugger = {"name": "debug", "image": "example.com/debug:latest"}
    with pytest.raises(Refused, match="pin the tag"):
        api.patch("pods", "pinned/ephemeralcontainers", {"spec": {"ephemeralContainers": [debugger]}})


def test_a_broken_backend_fails_closed_until_the_reloaded_configuration_says_otherwise(
    api, backend, configure, webhook
):
    def status():
        return api.send("POST", api.path("pods") + DRY, pod("p")).status

    backend.broken = True
    assert refusal(api, pod("p"))[:2] == (503, "ServiceUnavailable")
    configure(defaultAllow=True)
    eventually(status, 201)
    configure(defaultAllow="perhaps")
    eventually(lambda: "imagePolicy.defaultAllow" in webhook.output())
    eventually(lambda: webhook.metric("kubewright_admission_reload_failing"), 1)
    assert status() == 201
    configure()
    eventually(status, 503)
    backend.broken = False


def ask(plane, webhook, body, identity=True):
    """Call the webhook directly, on a new connection, by default with the API server's certificate."""
    context = ssl.create_default_context(cafile=plane.authority)
    if identity:
        (plane.webhook_identity if identity is True else identity).configure_cert(context)
    with urllib3.PoolManager(ssl_context=context, timeout=PATIENCE) as pool:
        return pool.request("POST", f"https://127.0.0.1:{webhook.port('reviews')}/mutate", body=body, retries=False)


def test_only_the_api_server_sees_what_a_preset_holds(plane, api, webhook):
    api.create(preset("web", env=[PORT]))
    review = json.dumps({"request": {"uid": "u", "namespace": api.namespace, "object": pod("p")}})
    eventually(lambda: b"PORT" in base64.b64decode(ask(plane, webhook, review).json()["response"].get("patch", "")))
    for identity in (None, plane.ca.issue_cert("kube-apiserver")):
        with pytest.raises(urllib3.exceptions.HTTPError):
            ask(plane, webhook, review, identity)


def test_the_shipped_configurations_are_valid_as_they_are(api):
    configurations = [each for each in shipped("admission") if each["kind"].endswith("WebhookConfiguration")]
    assert len(configurations) == 2
    for configuration in configurations:
        api.create(configuration | {"metadata": {"name": "another"}}, DRY)


def test_callers_need_no_certificate_only_if_that_is_asked_for(plane, run):
    flags = [flag for flag in serving_flags(plane) if not flag.startswith("--client-ca-file")]
    assert run("admission", *flags, "--client-ca-file=").child.wait(PATIENCE) == 2
    webhook = run("admission", *flags, "--allow-any-caller")
    assert ask(plane, webhook, json.dumps({"request": {"uid": "u"}}), None).status == 200


def test_requests_are_held_until_the_first_load_and_refused_if_it_does_not_come(plane, api, run, relay):
    relay.offline = True
    webhook = run("admission", *serving_flags(plane), port=relay.port)
    review = json.dumps({"request": {"uid": "u", "namespace": api.namespace, "object": pod("p")}})
    status = ask(plane, webhook, review).json()["response"]["status"]
    assert (status["code"], status["reason"]) == (503, "ServiceUnavailable")
    assert (webhook.probe("/healthz").status, webhook.probe("/readyz").status) == (200, 503)

    relay.lagging, relay.offline = "podpresets", False
    eventually(lambda: relay.count("podpresets"))
    with ThreadPoolExecutor() as threads:
        held = threads.submit(ask, plane, webhook, review)
        eventually(lambda: webhook.metric("kubewright_admission_in_flight"), 1)
        relay.lagging = None
        assert held.result().json()["response"]["allowed"]


def test_a_renewed_certificate_is_served_without_a_restart(plane, run, tmp_path):
    certificate, key = plane.issue(tmp_path)
    webhook = run("admission", *serving_flags(plane, (certificate, key)))
    address = ("127.0.0.1", webhook.port("reviews"))
    served = ssl.get_server_certificate(address)
    key.write_bytes(plane.key.read_bytes())
    eventually(lambda: "keeping the last good certificate" in webhook.output())
    assert ssl.get_server_certificate(address) == served
    certificate.write_bytes(plane.certificate.read_bytes())
    eventually(lambda: ssl.get_server_certificate(address), plane.certificate.read_text())


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"{", 400),
        (b"{}", 400),
        (b'"\xff"', 400),
        pytest.param(b'{"request":{"object":' + b'{"a":' * 10**6, 400, id="deep"),
        pytest.param(b" " * (8 << 20 | 1), 413, id="huge"),
    ],
)
def test_what_is_not_a_review_is_turned_away(plane, webhook, body, status):
    assert ask(plane, webhook, body).status == status


def test_a_webhook_that_has_long_been_out_of_touch_fails_closed(plane, stranded):
    eventually(lambda: stranded.probe("/readyz").status, 503)
    review = json.dumps({"request": {"uid": "u", "namespace": "default", "object": pod("p")}})
    status = ask(plane, stranded, review).json()["response"]["status"]
    assert (status["reason"], status["message"]) == (
        "ServiceUnavailable",
        "not ready: out of touch with the API server",
    )
