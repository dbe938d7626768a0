"""Another vendor's validating webhook, on loopback."""

import base64
import json
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from podberth.model import names
from tests.harness import ApiError, build, eventually


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        allowed = request.get("name") != "probe" and self.server.allows(request)
        answer = {"allowed": False, "status": allowed} if isinstance(allowed, dict) else {"allowed": allowed}
        body = json.dumps(review | {"response": {"uid": request["uid"], **answer}})
        self.send_response(503 if allowed is None else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def other_webhook(cluster, allows, condition="true"):
    """It sees writes of the namespace's pods, evictions and PodMoves that meet the CEL condition.

    `allows(request)` may take its time. None stands for an error, which `failurePolicy: Fail` turns into a 500,
    and a dict for a denial with that status.
    """
    authority, tls = cluster.plane.authority, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (key_pair := cluster.plane.folder / "other-webhook.pem").write_bytes(b"".join(authority.issue("other")))
    tls.load_cert_chain(key_pair)
    with _Server(("127.0.0.1", 0), _Handler) as server:
        server.allows = allows
        server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"]}
        webhook = {
            "name": "other.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "clientConfig": {
                "url": f"https://127.0.0.1:{server.server_port}",
                "caBundle": base64.b64encode(authority.certificate).decode(),
            },
            "rules": [rule | {"resources": ["pods", "pods/eviction", "podmoves"]}],
            "namespaceSelector": {"matchLabels": {names.NAMESPACE_NAME: cluster.namespace}},
            "matchConditions": [
                {"name": "seen", "expression": f"request.?name == optional.of('probe') || {condition}"}
            ],
        }
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
        configuration = cluster.create(kind | {"metadata": {"name": "other"}, "webhooks": [webhook]})
        try:
            eventually(lambda: _is_in_force(cluster))
            yield
            cluster.delete(configuration)
            eventually(lambda: not _is_in_force(cluster))
        finally:
            server.shutdown()


def _is_in_force(cluster):
    try:
        cluster.create(build.pod("probe"), dry_run=True)
    except ApiError:
        return True
    return False
