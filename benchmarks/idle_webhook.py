"""The floor for any webhook: a server that decides nothing, gives every pod one patch, and lets evictions pass."""

import base64
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from aiohttp import web

from podberth.kube.key_pairs import issue_pair, load_pair
from podberth.sandbox.processes import free_port

PATCH = [
    {"op": "add", "path": "/spec/nodeSelector", "value": {"pool": "backup"}},
    {"op": "add", "path": "/spec/tolerations/-", "value": {"key": "backups", "operator": "Exists"}},
]
POD_CREATION = {
    "apiGroups": [""],
    "apiVersions": ["v1"],
    "operations": ["CREATE"],
    "resources": ["pods", "pods/eviction"],
}
NAMESPACE = "kube-node-lease"  # One that podberth's own webhook is never called for.


class _Request(msgspec.Struct, rename="camel"):
    uid: str
    sub_resource: str = ""


class _Review(msgspec.Struct):
    request: _Request


@asynccontextmanager
async def registered(rig):
    pair, port, folder = issue_pair("127.0.0.1", 3600), free_port(), rig.plane.folder
    (folder / "idle.crt").write_bytes(pair.certificate)
    (folder / "idle.key").write_bytes(pair.key)
    server = rig.plane.processes.start("idle-webhook", [sys.executable, __file__, str(folder), str(port)])
    rig.plane.cluster.add_namespace(NAMESPACE)
    webhook = {
        "name": "idle.bench.example",
        "rules": [POD_CREATION],
        "clientConfig": {"url": f"https://127.0.0.1:{port}", "caBundle": base64.b64encode(pair.certificate).decode()},
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": NAMESPACE}},
        "failurePolicy": "Ignore",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "MutatingWebhookConfiguration"}
    configuration = rig.plane.cluster.create(kind | {"metadata": {"name": "idle"}, "webhooks": [webhook]})
    try:
        yield
    finally:
        rig.plane.cluster.delete(configuration)
        server.kill()


async def _answer(http):
    request = msgspec.json.decode(await http.read(), type=_Review).request
    patch = {} if request.sub_resource else {"patchType": "JSONPatch", "patch": msgspec.json.encode(PATCH)}
    response = {"uid": request.uid, "allowed": True} | patch
    review = {"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "response": response}
    return web.Response(body=msgspec.json.encode(review), content_type="application/json")


if __name__ == "__main__":
    certificate, key = (Path(sys.argv[1], name).read_bytes() for name in ("idle.crt", "idle.key"))
    application = web.Application()
    application.router.add_post("/", _answer)
    tls = load_pair(certificate, key, b"").context
    web.run_app(application, host="127.0.0.1", port=int(sys.argv[2]), ssl_context=tls, access_log=None)
