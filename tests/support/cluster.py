"""etcd and kube-apiserver on loopback, and the programs that tests run against them."""

import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
from pathlib import Path

import trustme
import urllib3
import yaml

from tests.support.cluster_api import PATIENCE, Api, eventually
from tests.support.manifests import manifest

HOME = "kubewright-system"
COMPONENTS = Path(__file__).parents[2] / "components"
STOCK_ROLES = {
    "kube-controller-manager": ("system:controller:daemon-set-controller",),
    "kube-scheduler": ("system:kube-scheduler", "system:volume-scheduler"),
}
OUR_PLUGINS = "Priority,ServiceAccount,PodTolerationRestriction,ImagePolicyWebhook"


def free_ports(count):
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


def shipped(component):
    """The manifests that the component ships, in the order that `kubectl apply -f DIRECTORY` takes them."""
    files = sorted((COMPONENTS / component / "deploy").glob("*.yaml"))
    return [each for file in files for each in yaml.safe_load_all(file.read_text())]


class Process:
    def __init__(self, command, log):
        self.log = log
        if not shutil.which(command[0]):
            raise SystemExit(f"{command[0]} is missing; run this through `python3 hack/dev.py -s cluster`")
        with log.open("w") as output:
            self.child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=subprocess.STDOUT)

    def output(self):
        return self.log.read_text()

    def wait_for(self, probe):
        """Like `eventually`, for a server that may not be listening yet, and failing at once if it has ended."""

        def attempt():
            assert self.child.poll() is None, self.output()[-4000:]
            with contextlib.suppress(urllib3.exceptions.HTTPError):
                return probe()

        return eventually(attempt)

    def stop(self):
        """Ask it to end, and return its exit status."""
        self.child.terminate()
        return self.child.wait(PATIENCE)

    def kill(self):
        self.child.kill()
        self.child.wait()


class Component(Process):
    """One of our built programs. It is given port 0, and says in its log which port it got."""

    def port(self, purpose):
        marker = f"serving {purpose} on 127.0.0.1:"
        return int(self.wait_for(lambda: self.output().partition(marker)[2].partition("\n")[0]))

    def probe(self, path):
        return urllib3.request("GET", f"http://127.0.0.1:{self.port('health')}{path}", retries=False, timeout=PATIENCE)

    def metric(self, name):
        """The sum of the series whose name and labels start like this."""
        lines = self.probe("/metrics").data.decode().splitlines()
        return sum(float(line.rpartition(" ")[2]) for line in lines if line.startswith(name))

    def ready(self):
        self.wait_for(lambda: self.probe("/readyz").status == 200)
        return self


class ControlPlane(contextlib.ExitStack):
    """Everything that it starts is killed when it closes."""

    def __init__(self, directory):
        super().__init__()
        self.directory = directory
        self.processes = []
        self.ca = trustme.CA()
        self.authority = directory / "ca.pem"
        self.ca.cert_pem.write_to_path(self.authority)
        self.certificate, self.key = self.issue(directory)
        self.callers = trustme.CA()
        self.callers.cert_pem.write_to_path(directory / "callers.pem")
        self.webhook_identity = self.callers.issue_cert("kube-apiserver")
        """What the API server shows to webhooks."""

    def issue(self, directory):
        """Write a new serving certificate and key for 127.0.0.1."""
        issued = self.ca.issue_cert("127.0.0.1")
        issued.cert_chain_pems[0].write_to_path(directory / "tls.crt")
        issued.private_key_pem.write_to_path(directory / "tls.key")
        return directory / "tls.crt", directory / "tls.key"

    def spawn(self, *command, kind=Process):
        process = kind(command, self.directory / f"{len(self.processes)}-{Path(command[0]).stem}.log")
        self.processes.append(process)
        self.callback(process.kill)
        return process

    def start(self):
        client, peer, self.port = free_ports(3)
        client, peer = (f"http://127.0.0.1:{port}" for port in (client, peer))
        token = secrets.token_hex()
        (self.directory / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        self.spawn(
            "etcd",
            f"--data-dir={self.directory / 'etcd'}",
            "--unsafe-no-fsync",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
        )
        server = self.spawn(
            "kube-apiserver",
            f"--etcd-servers={client}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            f"--tls-cert-file={self.certificate}",
            f"--tls-private-key-file={self.key}",
            f"--token-auth-file={self.directory / 'tokens.csv'}",
            "--service-account-issuer=https://127.0.0.1",
            f"--service-account-key-file={self.key}",
            f"--service-account-signing-key-file={self.key}",
            "--service-cluster-ip-range=10.0.0.0/24",
            "--authorization-mode=RBAC",
            # The strictest that a cluster can be about who may set owner references.
            "--enable-admission-plugins=OwnerReferencesPermissionEnforcement",
            f"--disable-admission-plugins={OUR_PLUGINS},TaintNodesByCondition",
            f"--admission-control-config-file={self._webhook_credentials()}",
        )
        self.api = Api(f"https://127.0.0.1:{self.port}", self.authority, token)
        server.wait_for(lambda: self.api.send("GET", "readyz").status == 200)

    def _webhook_credentials(self):
        pair, kubeconfig, settings = (self.directory / f"webhooks.{ending}" for ending in ("pem", "kubeconfig", "json"))
        self.webhook_identity.private_key_and_cert_chain_pem.write_to_path(pair)
        user = {"name": "*", "user": {"client-certificate": str(pair), "client-key": str(pair)}}
        kubeconfig.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", "users": [user]}))
        version = {"apiVersion": "apiserver.config.k8s.io/v1"}
        each = version | {"kind": "WebhookAdmissionConfiguration", "kubeConfigFile": str(kubeconfig)}
        plugins = [{"name": f"{phase}AdmissionWebhook", "configuration": each} for phase in ("Mutating", "Validating")]
        settings.write_text(json.dumps(version | {"kind": "AdmissionConfiguration", "plugins": plugins}))
        return settings

    def install(self, component):
        """Apply the shipped manifests, but for the webhook configurations, which need a running webhook."""
        for each in shipped(component):
            if each["kind"] == "Namespace" and self.api.send("GET", f"api/v1/namespaces/{HOME}").status == 200:
                continue
            if not each["kind"].endswith("WebhookConfiguration"):
                self.api.create(each, "?fieldValidation=Strict")

    def kubeconfig(self, url, token):
        path = self.directory / f"kubeconfig-{secrets.token_hex(4)}"
        config = {
            "clusters": [{"name": "local", "cluster": {"server": url, "certificate-authority": str(self.authority)}}],
            "users": [{"name": "local", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local", "namespace": HOME}}],
            "current-context": "local",
        }
        path.write_text(json.dumps(config))
        return path

    def kubeconfig_for(self, account, port=None):
        """Credentials for one of the service accounts in our namespace, reaching the API server through `port`."""
        request = self.api.call("POST", self.api.path("serviceaccounts", f"{account}/token", HOME), {"spec": {}})
        return self.kubeconfig(f"https://127.0.0.1:{port or self.port}", request["status"]["token"])

    def run(self, component, *flags, port=None):
        """Start the built artifact as its shipped service account."""
        if not (artifacts := os.environ.get("ARTIFACTS_DIR")):
            raise SystemExit("ARTIFACTS_DIR is not set; run this through `python3 hack/dev.py -s cluster`")
        kubeconfig = self.kubeconfig_for(f"kubewright-{component}", port)
        options = (f"--kubeconfig={kubeconfig}", "--bind-address=127.0.0.1", "--health-port=0", *flags)
        return self.spawn(Path(artifacts, f"{component}.pyz"), "run", *options, kind=Component)

    def run_stock(self, program, *flags):
        """Start one of Kubernetes' own programs under its own roles, with no port and its rate limit out of the way."""
        account = f"{program}-{len(self.processes)}"
        self.api.create(manifest("ServiceAccount", account, meta={"namespace": HOME}))
        subjects = [{"kind": "ServiceAccount", "name": account, "namespace": HOME}]
        for role in STOCK_ROLES[program]:
            grant = {"roleRef": {"kind": "ClusterRole", "name": role}, "subjects": subjects}
            self.api.create(
                manifest("ClusterRoleBinding", f"{account}:{role}", "rbac.authorization.k8s.io/v1", **grant)
            )
        alone = ("--leader-elect=false", "--secure-port=0", "--bind-address=127.0.0.1")
        unlimited = ("--kube-api-qps=5000", "--kube-api-burst=5000")
        return self.spawn(program, f"--kubeconfig={self.kubeconfig_for(account)}", *alone, *unlimited, *flags)
