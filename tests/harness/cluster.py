"""One test's view of the shared control plane, and the sweep that follows the test."""

import sys
from collections.abc import Callable
from itertools import count
from urllib.parse import urlsplit

from podberth.kube.client import Json
from podberth.kube.errors import ApiError
from podberth.model.names import OWN_NAMESPACE, PAUSE_NOTE, PAUSED
from podberth.sandbox import objects, pod_status
from podberth.sandbox.cluster import CORDON_TAINT, Cluster, is_ready, name_of, named, node_of
from tests.harness.waiting import eventually

_namespace_numbers = count(1)

# Kept by the API server for itself, or costly to install again.
_KEPT = (
    "/registry/apiextensions.k8s.io/",
    "/registry/apiregistration.k8s.io/",
    "/registry/leases/kube-system/",
    "/registry/ranges/",
)
# In this order, so that nothing makes replacements for what goes next.
_MAKERS = ("namespaces", "cronjobs", "deployments", "statefulsets", "daemonsets", "replicasets", "jobs")
# Controllers may still be creating these as the sweep ends, so they go whatever their age.
_STRAGGLERS = ("replicasets", "controllerrevisions", "jobs", "pods", "events")
# A slow watcher is cut off, and then skips the rest of that revision. The scheduler would keep these as ghosts.
_ONE_BY_ONE = ("minions", "pods")


class HarnessCluster(Cluster):
    def __init__(self, plane):
        super().__init__(plane.server, plane.authority.certificate, plane.token)
        self.plane = plane
        self._delete([key for key in plane.etcd.keys("/registry/") if _kind(key) in _STRAGGLERS])
        self._kept_until = plane.etcd.revision()
        self.namespace = self.add_namespace()
        self.kubeconfig = plane.write_kubeconfig(namespace=self.namespace)

    def sweep(self):
        """Deletes in etcd: no finalizer, webhook or grace period can delay that, and watchers see it as usual."""
        own, pause = self.find("Namespace", OWN_NAMESPACE), {PAUSED: None, PAUSE_NOTE: None}
        if own and pause.keys() & own["metadata"].get("annotations", {}).keys():
            self.annotate(own, pause)
        for _ in range(20):
            keys = self.plane.etcd.keys("/registry/").items()
            if not (new := [key for key, born in keys if born > self._kept_until and not key.startswith(_KEPT)]):
                return
            self._delete(new)
        raise AssertionError(f"something keeps creating objects after the test: {new}")

    def add_namespace(self, name="", labels=None):
        return super().add_namespace(name or f"test-{next(_namespace_numbers)}", labels)

    def update(self, target: Json, change: Callable[[Json], object]) -> Json:
        """Read the object, let `change` edit it in place, and write it; again if someone else wrote in between."""
        while True:
            current = self.get(target)
            change(current)
            try:
                return self.replace(current)
            except ApiError as error:
                if error.reason != "Conflict":
                    raise

    def taint(self, node: Json | str, *taints: str | Json) -> Json:
        """Each is `KEY[=VALUE]:EFFECT`, and replaces one of the same key and effect."""
        added = [objects.taint(taint) for taint in taints]
        replaced = {(taint["key"], taint["effect"]) for taint in added}

        def change(body: Json) -> None:
            kept = [
                taint for taint in body["spec"].get("taints", ()) if (taint["key"], taint["effect"]) not in replaced
            ]
            body["spec"]["taints"] = kept + added

        return self.update(named("Node", node), change)

    def cordon(self, node: Json | str) -> Json:
        """Nothing monitors the nodes, so this also sets the taint that would follow."""
        self.patch(named("Node", node), {"spec": {"unschedulable": True}})
        return self.taint(node, CORDON_TAINT)

    def untaint(self, node, key):
        def change(body):
            body["spec"]["taints"] = [taint for taint in body["spec"].get("taints", ()) if taint["key"] != key]

        return self.update(named("Node", node), change)

    def uncordon(self, node):
        self.patch(named("Node", node), {"spec": {"unschedulable": None}})
        return self.untaint(node, objects.taint(CORDON_TAINT)["key"])

    def set_node_ready(self, node, ready):
        """The status of its pods stays as it is."""
        self.set_status(named("Node", node), {"conditions": [objects.node_readiness(ready)]})
        taints = objects.not_ready_taints()
        return self.untaint(node, taints[0]["key"]) if ready else self.taint(node, *taints)

    def set_status(self, target, status):
        """For built-in kinds. Conditions are merged by type."""
        return self.patch(target, {"status": status}, subresource="status", strategic=True)

    def set_pod_ready(self, pod, ready):
        return self.set_status(named("Pod", pod), pod_status.readiness(ready))

    def finish_pod(self, pod, *, succeeded=True):
        current = self.get(named("Pod", pod))
        return self.set_status(current, pod_status.finished(current["spec"]["containers"], succeeded))

    def scale(self, workload, replicas):
        return self.patch(workload, {"spec": {"replicas": replicas}})

    def wait_running(self, pod, seconds=30):
        __tracebackhide__ = True
        pod = {"kind": "Pod", "metadata": {"name": pod}} if isinstance(pod, str) else pod
        message = f"the phase of pod {name_of(pod)}"
        eventually(lambda: self.get(pod)["status"]["phase"], equals="Running", seconds=seconds, message=message)
        return self.get(pod)

    def wait_pods(self, selector, count=1, *, namespace="", seconds=30):
        """Return the selected pods once there are exactly this many, all Ready."""
        __tracebackhide__ = True

        def all_ready():
            pods = self.pods(selector, namespace=namespace)
            assert [is_ready(pod) for pod in pods] == [True] * count, [_describe(pod) for pod in pods]
            return [pods]

        return eventually(all_ready, seconds=seconds, message=f"{count} Ready pods")[0]

    def wait_gone(self, body, seconds=30):
        """A successor of the same name does not count."""
        __tracebackhide__ = True

        def gone():
            found = self.find(body)
            return not found or body["metadata"].get("uid") not in (None, found["metadata"]["uid"])

        eventually(gone, seconds=seconds, message=f"{body['kind']} {name_of(body)} is gone")

    def webhook_path(self, route="mutate"):
        """The secret path at which podberth's configuration has the API server call it."""
        webhooks = self.get("MutatingWebhookConfiguration", "podberth")["webhooks"]
        return next(path for each in webhooks if (path := urlsplit(each["clientConfig"]["url"]).path).endswith(route))

    def kubectl(self, *args, **options):
        return self._run([self.plane.binaries.path("kubectl"), *args], options)

    def helm(self, *args, **options):
        return self._run([self.plane.binaries.path("helm"), *args], options)

    def podberth(self, *args, **options):
        """Never raises for the exit status, since 1 means findings."""
        return self._run([sys.executable, "-m", "podberth", *args], {"check": False, **options})

    def describe(self):
        """The nodes, pods and latest Events, for the report of a failed test."""
        lines = [
            f"node {name_of(node)} {node['metadata'].get('labels')} {node['spec'].get('taints', '')}"
            for node in self.list("Node")[:30]
        ]
        lines += [f"pod {_describe(pod)}" for pod in self.list("Pod", namespace="*")[:60]]
        lines += [
            f"event {event['involvedObject'].get('name')} {event.get('reason')}: {event.get('message')}"
            for event in self.events(namespace="*")[-30:]
        ]
        return "\n".join(lines)

    def _run(self, command, options):
        return self.plane.run(command, **{"kubeconfig": self.kubeconfig, **options})

    def _delete(self, keys):
        order = {kind: rank for rank, kind in enumerate(_MAKERS)}
        together = [key for key in keys if _kind(key) not in _ONE_BY_ONE]
        self.plane.etcd.delete(sorted(together, key=lambda key: order.get(_kind(key), len(order))))
        for key in keys:
            if _kind(key) in _ONE_BY_ONE:
                self.plane.etcd.delete([key])


def _kind(key):
    return key.split("/")[2]


def _describe(pod):
    marks = [
        "Ready" if is_ready(pod) else "",
        "Terminating" if "deletionTimestamp" in pod["metadata"] else "",
        "gated" if pod["spec"].get("schedulingGates") else "",
    ]
    where = f"{pod['metadata']['namespace']}/{name_of(pod)} on {node_of(pod) or 'no node'}"
    return " ".join(filter(None, [where, pod["status"]["phase"], *marks]))
