"""Asks the real kube-scheduler which nodes pass its filters.

The scheduler runs its default profile, plus an extender, which it consults after its own filters. The extender turns
down each node that got that far, with the node's name as the reason. So no probe is ever bound, or even assumed, all
are judged against the same cluster, and a probe's PodScheduled message names exactly the nodes that fit.
"""

import json
import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from podberth.sandbox.cluster import condition, name_of
from tests.harness import eventually
from tests.harness.control_plane import ControlPlane
from tests.scheduling.worlds import NAMESPACES, RUNTIME_CLASS

KINDS = ("Namespace", "Node", "PersistentVolume", "PersistentVolumeClaim", "CSINode", "Pod")
_FOLDERS = ("pods", "minions", "persistentvolumes", "persistentvolumeclaims", "csinodes", "events")


class _Extender(BaseHTTPRequestHandler):
    def do_POST(self):
        nodes = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["NodeNames"]
        refusals = {node: f"passed:{node}" for node in nodes}
        with suppress(ConnectionError):  # The scheduler is killed while it retries the probes.
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"NodeNames": [], "FailedAndUnresolvableNodes": refusals}).encode())

    def log_message(self, *_):
        pass


class Oracle:
    def __init__(self, plane, extender_port):
        self._plane, self._api = plane, plane.cluster
        self.version = self._api.request("GET", "/version")["gitVersion"]
        self.minor = int(self.version.split(".")[1])
        self._config = plane.folder / "scheduler.json"
        extender = {"urlPrefix": f"http://127.0.0.1:{extender_port}", "filterVerb": "filter", "nodeCacheCapable": True}
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(plane.kubeconfig), "qps": 1000, "burst": 2000},
            "leaderElection": {"leaderElect": False},
            "percentageOfNodesToScore": 100,
            "extenders": [extender | {"httpTimeout": "60s"}],
        }
        self._config.write_text(json.dumps(config))
        self._api.create(RUNTIME_CLASS)
        for name in NAMESPACES:
            self._api.add_namespace(name)

    def judge(self, world):
        """The objects as they were stored, and the scheduler's message for each probe."""
        etcd = self._plane.etcd
        etcd.delete([key for folder in _FOLDERS for key in etcd.keys(f"/registry/{folder}/")])
        for body in (*world.objects, *world.probes):
            self._store(body)
        stored = [item for kind in KINDS for item in self._api.list(kind, namespace="*")]
        # A scheduler that starts now has seen the whole cluster before its first verdict.
        command = [self._plane.binaries.path("kube-scheduler"), f"--config={self._config}", "--secure-port=0"]
        scheduler = self._plane.processes.start("kube-scheduler", command)
        try:
            scheduler.wait_until(lambda: condition(self._api.get(world.probes[-1]), "PodScheduled"), 120)
            return stored, eventually(self._messages, seconds=120)
        finally:
            scheduler.kill()

    def _messages(self):
        probes = self._api.list("Pod", namespace="*", fields="spec.nodeName=")
        states = {name_of(probe): condition(probe, "PodScheduled") for probe in probes}
        assert {state.get("reason") for state in states.values()} == {"Unschedulable"}, states
        return {name: state["message"] for name, state in states.items()}

    def _store(self, body):
        if body["kind"] == "Namespace":
            self._api.replace(body)
            return
        self._api.create(body)
        if body["kind"] == "Pod" and "status" in body:
            self._api.patch(body, {"status": body["status"]}, subresource="status", strategic=True)
        if "deletionTimestamp" in body["metadata"]:
            self._api.delete(body)  # No kubelet or controller runs that would finish this.


def passed_nodes(message):
    return set(re.findall(r"passed:(node-\d+)", message))


@contextmanager
def running_oracle():
    with (
        ControlPlane(scheduler=False, controller_manager=False, kubelets=False) as plane,
        ThreadingHTTPServer(("127.0.0.1", 0), _Extender) as extender,
    ):
        threading.Thread(target=extender.serve_forever, daemon=True).start()
        try:
            yield Oracle(plane, extender.server_port)
        finally:
            extender.shutdown()
