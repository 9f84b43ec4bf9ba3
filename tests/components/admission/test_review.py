import base64
import copy
import json

import pytest

from admission.__main__ import build_parser
from tests.support.manifests import container, manifest, pod, preset, priority_class, token_secret
from tests.support.offline import run_on

ACCOUNT = manifest("ServiceAccount", "default")
MIRROR = {"annotations": {"kubernetes.io/config.mirror": "x"}}
PRESSURE = {"key": "node.kubernetes.io/memory-pressure", "operator": "Exists", "effect": "NoSchedule"}
PORT = {"name": "PORT", "value": "80"}


def review(subject, **request):
    request = {"uid": "u", "namespace": "default", "operation": "CREATE", "object": subject} | request
    return {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request}


def respond(subject, *cluster, **request):
    answer = run_on(build_parser(), ["review"], [review(subject, **request), *cluster]).json()
    assert (answer["kind"], answer["response"]["uid"]) == ("AdmissionReview", "u")
    return answer["response"]


def admitted(subject, *cluster, **request):
    """The object with the response's patch applied."""
    response = respond(subject, *cluster, **request)
    assert response["allowed"], response
    result = copy.deepcopy(subject)
    for operation in json.loads(base64.b64decode(response.get("patch", "W10="))):
        *path, last = (part.replace("~1", "/").replace("~0", "~") for part in operation["path"].split("/")[1:])
        target = result
        for part in path:
            target = target[int(part) if isinstance(target, list) else part]
        if last == "-":
            target.append(operation["value"])
        else:
            target[last] = operation["value"]
    return result


def refusal(subject, *cluster, **request):
    response = respond(subject, *cluster, **request)
    assert (response["allowed"], response["status"]["code"], response["status"]["reason"]) == (False, 403, "Forbidden")
    return response["status"]["message"]


def test_a_class_name_becomes_a_priority_and_a_preemption_policy():
    spec = admitted(pod("p", priorityClassName="gold"), priority_class("gold", 7, preemptionPolicy="Never"))["spec"]
    assert (spec["priority"], spec["preemptionPolicy"]) == (7, "Never")
    assert admitted(pod("p", priorityClassName="system-node-critical"))["spec"]["priority"] == 2_000_001_000


def test_a_pod_with_no_class_gets_the_lowest_default_or_zero():
    assert admitted(pod("p"), priority_class("gold", 7))["spec"]["priority"] == 0
    defaults = [priority_class(name, value, globalDefault=True) for name, value in {"a": 5, "b": 3}.items()]
    spec = admitted(pod("p"), *defaults)["spec"]
    assert (spec["priorityClassName"], spec["priority"]) == ("b", 3)


def test_a_pod_cannot_name_a_missing_class_or_choose_its_own_number():
    assert 'no PriorityClass named "gold"' in refusal(pod("p", priorityClassName="gold"))
    assert "spec.priority is 9" in refusal(pod("p", priority=9))


def test_an_update_keeps_its_priority_and_is_otherwise_left_alone():
    subject = pod("p", requests={"cpu": 1}, priorityClassName="deleted")
    result = admitted(subject, preset("all", env=[PORT]), operation="UPDATE", oldObject=pod("p", priority=7))
    assert result["spec"] == subject["spec"] | {"priority": 7}


def test_classes_are_validated():
    default = priority_class("usual", 1, globalDefault=True)
    assert "already the default" in refusal(priority_class("other", 2, globalDefault=True), default)
    assert "at most 1000000000" in refusal(priority_class("huge", 1_000_000_001))
    assert "reserved" in refusal(priority_class("system-mine", 1))
    assert admitted(default, default, operation="UPDATE") == default
    assert respond(priority_class("system-cluster-critical", 2_000_000_000))["allowed"]


def test_only_pods_that_are_not_best_effort_tolerate_memory_pressure():
    other, everything = {"key": "gpu", "operator": "Exists"}, {"operator": "Exists"}
    assert "tolerations" not in admitted(pod("p"))["spec"]
    assert admitted(pod("p", requests={"cpu": 1}, tolerations=[other]))["spec"]["tolerations"] == [other, PRESSURE]
    assert admitted(pod("p", requests={"cpu": 1}, tolerations=[everything]))["spec"]["tolerations"] == [everything]


def test_a_preset_reaches_every_container_of_the_pods_that_it_selects_in_its_namespace():
    volume, mount = {"name": "cache", "emptyDir": {}}, {"name": "cache", "mountPath": "/cache"}
    source = {"configMapRef": {"name": "settings"}}
    presets = [
        preset("web", {"app": "web"}, env=[PORT], envFrom=[source], volumes=[volume], volumeMounts=[mount]),
        preset("db", {"app": "db"}, env=[{"name": "DB"}]),
        preset("far", meta={"namespace": "other"}, env=[{"name": "FAR"}]),
    ]
    result = admitted(pod("p", {"app": "web"}, initContainers=[container("init")], meta={"annotations": {}}), *presets)
    for each in result["spec"]["containers"] + result["spec"]["initContainers"]:
        assert (each["env"], each["envFrom"], each["volumeMounts"]) == ([PORT], [source], [mount])
    assert result["spec"]["volumes"] == [volume]
    assert list(result["metadata"]["annotations"]) == ["podpreset.admission.kubernetes.io/podpreset-web"]
    assert admitted(result, *presets) == result


@pytest.mark.parametrize(
    "clash",
    [
        {"env": [{"name": "PORT", "value": "81"}]},
        {"volumes": [{"name": "data", "hostPath": {"path": "/"}}]},
        {"volumeMounts": [{"name": "other", "mountPath": "/data"}]},
        {"volumeMounts": [{"name": "data", "mountPath": "/other"}]},
    ],
)
def test_one_conflict_keeps_every_preset_off(clash):
    containers = [container(env=[PORT], volumeMounts=[{"name": "data", "mountPath": "/data"}])]
    subject = pod("p", containers=containers, volumes=[{"name": "data", "emptyDir": {}}])
    presets = [preset("a-harmless", env=[{"name": "OTHER"}]), preset("clashing", **clash)]
    assert admitted(subject, *presets) == admitted(subject)
    assert "clashing conflicts" in respond(subject, *presets)["warnings"][0]


def test_a_default_filled_in_by_the_api_server_is_no_conflict():
    subject = pod("p", volumes=[{"name": "key", "secret": {"secretName": "key", "defaultMode": 420}}])
    result = admitted(subject, preset("key", env=[PORT], volumes=[{"name": "key", "secret": {"secretName": "key"}}]))
    assert (result["spec"]["volumes"], result["spec"]["containers"][0]["env"]) == (subject["spec"]["volumes"], [PORT])


def test_a_pod_can_opt_out_of_presets():
    subject = pod("p", meta={"annotations": {"podpreset.admission.kubernetes.io/exclude": "true"}})
    assert admitted(subject, preset("all", env=[PORT])) == admitted(subject)


def test_the_default_account_brings_a_bound_token_and_its_pull_secrets():
    account = ACCOUNT | {"imagePullSecrets": [{"name": "registry"}]}
    result = admitted(pod("p"), account)
    spec = result["spec"]
    assert (spec["serviceAccountName"], spec["imagePullSecrets"]) == ("default", [{"name": "registry"}])
    assert "serviceAccountToken" in spec["volumes"][0]["projected"]["sources"][0]
    assert spec["containers"][0]["volumeMounts"][0]["name"] == spec["volumes"][0]["name"]
    assert admitted(result, account) == result


def test_the_first_referenced_token_of_the_account_is_preferred():
    account = ACCOUNT | {
        "secrets": [{"name": name} for name in ("missing", "opaque", "foreign", "z-first", "a-second")]
    }
    secrets = [manifest("Secret", "opaque"), token_secret("foreign", "admin")]
    secrets += [token_secret(name, "default") for name in ("a-second", "unreferenced", "z-first")]
    assert admitted(pod("p"), account, *secrets)["spec"]["volumes"][0]["secret"]["secretName"] == "z-first"


def test_the_pods_choice_to_mount_a_token_overrides_the_accounts():
    account = ACCOUNT | {"automountServiceAccountToken": False}
    assert "volumes" not in admitted(pod("p"), account)["spec"]
    assert "volumes" in admitted(pod("p", automountServiceAccountToken=True), account)["spec"]


def test_an_account_must_exist_and_may_limit_secrets():
    assert "no service account default/builder" in refusal(pod("p", serviceAccountName="builder"), ACCOUNT)
    meta = {"annotations": {"kubernetes.io/enforce-mountable-secrets": "true"}}
    strict = manifest("ServiceAccount", "default", meta=meta, secrets=[{"name": "listed"}])
    listed, unlisted = (pod("p", containers=[container(envFrom=[{"secretRef": {"name": n}}])]) for n in ("listed", "x"))
    assert respond(listed, strict)["allowed"]
    assert 'does not list the secret "x"' in refusal(unlisted, strict)


def test_a_mirror_pod_is_never_changed_and_may_use_no_secret():
    assert "patch" not in respond(pod("p", requests={"cpu": 1}, meta=MIRROR), ACCOUNT, preset("all", env=[PORT]))
    assert "mirror pod" in refusal(pod("p", meta=MIRROR, volumes=[{"secret": {"secretName": "x"}}]), ACCOUNT)


@pytest.mark.parametrize("kind", [{"kind": "PriorityClass"}, {"kind": "PriorityClass", "group": "scheduling.k8s.io"}])
def test_a_class_is_validated_whether_or_not_the_request_names_its_group(kind):
    assert "reserved" in refusal(priority_class("system-mine", 1), kind=kind)
    assert respond(priority_class("system-mine", 1), kind=kind | {"group": "example.com"})["allowed"]


def test_the_older_field_names_the_account_too():
    accounts = (ACCOUNT, manifest("ServiceAccount", "builder"))
    assert admitted(pod("p", serviceAccount="builder"), *accounts)["spec"]["serviceAccountName"] == "builder"
    assert "mirror pod" in refusal(pod("p", meta=MIRROR, serviceAccount="builder"), *accounts)


def test_other_kinds_and_deletions_pass():
    assert respond(manifest("ConfigMap", "c")) == respond(None, operation="DELETE") == {"uid": "u", "allowed": True}


@pytest.mark.parametrize(
    ("manifests", "message"),
    [
        ([pod("p")], "holds 0 AdmissionReviews"),
        ([{"kind": "AdmissionReview"}], "missing required field `request`"),
        ([review(None)], "has no request.object"),
        ([review({"spec": {"priorityClassName": "absent"}})], "has neither request.kind nor request.object.kind"),
        ([review(priority_class("c", 1, preemptionPolicy="never"))], "preemptionPolicy"),
        ([review(pod("p", containers="main"))], "spec.containers"),
        ([review(pod("p", containers=[container(env=["A=1"])]))], "spec.containers[0].env[0]"),
    ],
)
def test_bad_input_ends_with_status_2(manifests, message):
    outcome = run_on(build_parser(), ["review"], manifests)
    assert outcome.status == 2
    assert message in outcome.stderr
