"""The leader is killed before and after each write of a move, and the next one finishes or undoes it."""

import base64
import json
import signal
import ssl
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from podberth.model import names
from tests.harness import READY_AFTER, ApiError, build, eventually
from tests.operator.enforce.apps import NO_LIMIT, App, controller_kind
from tests.operator.enforce.scenes import History

WRITES = {
    "surge": ("record", "handover", "evict", "finish"),
    "undo": ("mark", "cost", "giveback"),
    "evict": ("record", "evict"),
}


def name_of_write(request):
    new, old = request["object"], request["oldObject"]
    if new["kind"] == "Eviction":
        return "evict"
    if new["kind"] == "PodMove":
        status = new["status"]
        return "record" if not old else "mark" if status.get("undoing") else "finish" * ("finishedAt" in status)
    kinds = controller_kind(old), controller_kind(new)
    return {("ReplicaSet", "Deployment"): "handover", ("Deployment", "ReplicaSet"): "giveback"}.get(kinds, "cost")


class Trap(ThreadingHTTPServer):
    """A validating webhook. For the app `KIND-WRITE-MOMENT` it holds that write until the leader is frozen."""

    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), TrapHandler)
        self.caught, self.frozen = set(), threading.Event()

    def allows(self, request):
        app = "-".join(request["name"].split("-")[:3])
        if app == "probe":
            return False
        _, write, moment = app.split("-")
        if self.frozen.is_set() or request["dryRun"] or write != name_of_write(request):
            return True
        self.caught.add(app)
        self.frozen.wait(30)
        return moment == "after"


class TrapHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        body = json.dumps(review | {"response": {"uid": request["uid"], "allowed": self.server.allows(request)}})
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def trap_for(cluster, user, folder):
    authority, tls = cluster.plane.authority, ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    (folder / "tls.pem").write_bytes(b"".join(authority.issue("trap")))
    tls.load_cert_chain(folder / "tls.pem")
    with Trap() as trap:
        trap.socket = tls.wrap_socket(trap.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=trap.serve_forever, daemon=True).start()
        rule = {"apiGroups": ["*"], "apiVersions": ["*"], "operations": ["CREATE", "UPDATE"]}
        webhook = {
            "name": "trap.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "clientConfig": {
                "url": f"https://127.0.0.1:{trap.server_port}",
                "caBundle": base64.b64encode(authority.certificate).decode(),
            },
            "rules": [rule | {"resources": ["pods", "pods/eviction", "podmoves"]}],
            "namespaceSelector": {"matchLabels": {names.NAMESPACE_NAME: cluster.namespace}},
            "matchConditions": [
                {
                    "name": "ours",
                    "expression": f"request.userInfo.username == '{user}' || request.?name == optional.of('probe')",
                }
            ],
        }
        kind = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration"}
        cluster.create(kind | {"metadata": {"name": "trap"}, "webhooks": [webhook]})

        def is_set():
            try:
                cluster.create(build.pod("probe"), dry_run=True)
            except ApiError as error:
                return "denied the request" in str(error)

        eventually(is_set)
        try:
            yield trap
        finally:
            trap.frozen.set()
            trap.shutdown()


def has_happened(app):
    """Whether the write that the trap let through is in the cluster."""
    write, moves, pods = app.name.split("-")[1], app.moves(), app.pods()
    return {
        "record": lambda: moves,
        "handover": lambda: "Deployment" in map(controller_kind, pods),
        "evict": lambda: sum(pod["spec"].get("nodeName") == app.old_node for pod in pods) < app.replicas,
        "finish": lambda: "finishedAt" in moves[0]["status"],
        "mark": lambda: moves[0]["status"].get("undoing"),
        "cost": lambda: any(names.SAVED_DELETION_COST in pod["metadata"]["annotations"] for pod in pods),
        "giveback": lambda: "Deployment" not in map(controller_kind, pods),
    }[write]()


def test_a_leader_is_killed_before_and_after_each_write(cluster, start_operator, identity, tmp_path):
    slowly = {"annotations": {READY_AFTER: "300ms"}}
    options = {"surge": slowly, "undo": {}, "evict": slowly | {"replicas": 2, "enforce": {"method": "Evict"}}}
    apps = [
        App(cluster, f"{kind}-{write}-{moment}", **options[kind])
        for kind, writes in WRITES.items()
        for write in writes
        for moment in ("before", "after")
    ]
    undone = [app for app in apps if app.name.startswith("undo")]
    operator = start_operator(NO_LIMIT, "--lease-duration=4s")
    for app in apps:
        app.start()
    history = History(cluster)

    with trap_for(cluster, identity.user, tmp_path) as trap:
        for app in undone:
            app.displace()
        for app in undone:
            app.await_surge()
        for app in apps:
            cluster.label(app.old_node, app.pool) if app in undone else app.displace()
        eventually(lambda: trap.caught, equals={app.name for app in apps})
        # A frozen process keeps its connections, so the API server carries out what it has begun.
        operator.signal(signal.SIGSTOP)
        trap.frozen.set()
        for app in apps:
            eventually(lambda app=app: bool(has_happened(app)), equals=app.name.endswith("after"), message=app.name)
        operator.kill()

        operator.start()
        for app in apps:
            app.await_undone() if app in undone else app.await_rest([app.new_node] * app.replicas, helping=False)
    assert history.extremes() == {app.name: (1, 2) for app in apps}
