import pytest

from admission.core.configuration import ImagePolicy, read_image_policy
from admission.core.draft import draft_of
from admission.core.images import image_review
from admission.core.protocol import Request
from kubekit.cli.errors import InputError
from tests.support.manifests import container, pod

HEADER = "apiVersion: apiserver.config.k8s.io/v1\nkind: AdmissionConfiguration\n"


def question(subject, **request):
    return image_review(draft_of(Request("u", object=subject, **request)))


def test_an_update_is_reviewed_only_if_it_brings_a_new_image():
    assert question(pod("p", {"new": "label"}), operation="UPDATE", old_object=pod("p")) is None
    changed = pod("p", containers=[container(image="other")])
    assert question(changed, operation="UPDATE", old_object=pod("p"))["spec"]["containers"] == [{"image": "other"}]


def test_a_pod_from_a_server_that_writes_null_timestamps_can_be_read():
    assert question(pod("p", meta={"creationTimestamp": None}))["spec"]["namespace"] == "default"


@pytest.fixture
def read(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/policy.yaml").write_text("imagePolicy: {kubeConfigFile: backend, denyTTL: -1}")

    def read(text):
        (tmp_path / "admission.yaml").write_text(text)
        return read_image_policy(str(tmp_path / "admission.yaml"))

    return read


@pytest.mark.parametrize(
    "text",
    [
        "imagePolicy: {kubeConfigFile: inner/backend, denyTTL: -1}",
        HEADER + "plugins: [{name: ImagePolicyWebhook, path: inner/policy.yaml}]",
    ],
)
def test_paths_are_relative_to_the_file_that_holds_them(read, tmp_path, text):
    policy = read(text)
    assert policy == ImagePolicy(str(tmp_path / "inner/backend"), deny_ttl=-1)
    assert (policy.seconds_to_keep(allowed=True), policy.seconds_to_keep(allowed=False)) == (300, -1)


def test_only_an_empty_list_of_plugins_switches_the_policy_off(read):
    assert read(HEADER + "plugins: []") is None
    for unfinished in ("", HEADER, HEADER + "plugins:", HEADER + "plugins:\n- name: ImagePolicyWebhook"):
        with pytest.raises(InputError):
            read(unfinished)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("imagePolicy: {kubeConfigFile: k, allowTtl: 5}", "unknown field `allowTtl`"),
        ("imagePolicy: {kubeConfigFile: k, allowTTL: 5000}", "<= 1800"),
        (HEADER + "plugins: [{name: PodSecurity, path: x}]", "PodSecurity"),
    ],
)
def test_a_setting_that_would_do_nothing_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)
