"""Our webhook registered with the test's API server, and an image policy backend for it to ask."""

import base64
import contextlib
import json
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.cluster import shipped
from tests.support.cluster_api import eventually
from tests.support.manifests import pod, priority_class


def serving_flags(plane, pair=None):
    """`pair` is a certificate and a key in place of the plane's."""
    certificate, key = pair or (plane.certificate, plane.key)
    files = {"tls-cert": certificate, "tls-private-key": key, "client-ca": plane.directory / "callers.pem"}
    return *(f"--{name}-file={path}" for name, path in files.items()), "--secure-port=0"


@contextlib.contextmanager
def registered(plane, webhook):
    """The shipped configurations, calling a loopback address instead of the Service."""

    def refusals():
        probes = {
            "pods": pod("probe", priorityClassName="absent"),
            "priorityclasses": priority_class("probe", 1, globalDefault=True),
        }
        answers = [api.send("POST", api.path(plural) + "?dryRun=All", probe) for plural, probe in probes.items()]
        return [b"admission webhook" in answer.data if answer.status >= 400 else None for answer in answers]

    api = plane.api.within("default")
    configurations = [each for each in shipped("admission") if each["kind"].endswith("WebhookConfiguration")]
    for configuration in configurations:
        [hook] = configuration["webhooks"]
        path = hook["clientConfig"]["service"]["path"]
        url = f"https://127.0.0.1:{webhook.port('reviews')}{path}"
        hook["clientConfig"] = {"url": url, "caBundle": base64.b64encode(plane.authority.read_bytes()).decode()}
        api.create(configuration, "?fieldValidation=Strict")
    try:
        # The API server takes up a configuration some time after storing it. Each probe is refused by one phase.
        api.create(priority_class("probed", 1, globalDefault=True))
        eventually(refusals, [True, True])
        api.delete("priorityclasses", "probed")
        yield
    finally:
        for configuration in configurations:
            api.delete(f"{configuration['kind'].lower()}s")
        api.send("POST", api.path("priorityclasses"), priority_class("probed", 1, globalDefault=True))
        eventually(refusals, [None, None])
        api.delete("priorityclasses", "probed")


class ImageBackend(ThreadingHTTPServer):
    """Denies the tag `latest`, unless an annotation overrides that."""

    def __init__(self, plane):
        super().__init__(("127.0.0.1", 0), _Reviewer)
        self.asked, self.broken = [], False
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(plane.certificate, plane.key)
        self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.kubeconfig = plane.kubeconfig(f"https://127.0.0.1:{self.server_port}/review", "backend-token")
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Reviewer(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.asked.append((self.path, self.headers["Authorization"], review))
        floating = any(each["image"].endswith(":latest") for each in review["spec"]["containers"])
        status = {"allowed": not floating or bool(review["spec"]["annotations"]), "reason": "pin the tag"}
        self.send_response(500 if self.server.broken else 200)
        self.end_headers()
        self.wfile.write(json.dumps(review | {"status": status}).encode())

    def log_message(self, *arguments):
        pass
