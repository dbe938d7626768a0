"""The controller of Argo Rollouts, and a Rollout whose pods are Ready only when a test lets them be."""

from contextlib import suppress

from neighbours.plane import NAMESPACE, kubeconfig_for
from neighbours.web import PATIENCE, SSD
from podberth.sandbox.processes import free_port
from podberth.sandbox.waiting import http_get
from tests.harness import READY_AFTER, ApiError, argo, build, eventually, is_ready, name_of, node_of
from tests.operator.enforce.apps import controller_kind


def start(cluster, binary):
    port, kubeconfig = free_port(), str(kubeconfig_for(cluster, "argo-rollouts"))
    flags = [f"--kubeconfig={kubeconfig}", f"--healthzPort={port}", f"--metricsPort={free_port()}"]
    environment = {"KUBECONFIG": kubeconfig, "POD_NAMESPACE": NAMESPACE}
    process = cluster.plane.processes.start(f"argo-{port}", [binary, *flags, "--leader-elect=false"], environment)
    process.wait_until(lambda: http_get(f"http://127.0.0.1:{port}/healthz")[0] == 200, PATIENCE)
    return process


class Rollout:
    """It is named web, needs an SSD, and starts on the nodes that exist."""

    def __init__(self, cluster, replicas=1, *, borrows=False, **options):
        self._cluster, self._replicas = cluster, replicas
        for name in ("active", "preview"):
            spec = {"selector": {"app": "web"}, "ports": [{"port": 80}]}
            cluster.create({"apiVersion": "v1", "kind": "Service", "metadata": {"name": name}, "spec": spec})
        body = argo.rollout("web", replicas, nodeSelector=SSD, annotations={READY_AFTER: "never"}, **options)
        template = {"template": body["spec"]["template"]}
        source = cluster.create(build.deployment("web", 0, spec=template)) if borrows else None
        self.body = cluster.create(argo.by_reference(body) if borrows else body)
        self._template_holder = source or self.body
        self.await_phase("Healthy")
        self.first = self.pods()

    def pods(self):
        return self._cluster.pods("web")

    def status(self):
        return self._cluster.get(self.body).get("status", {})

    def step(self):
        status = self.status()
        return {key: status.get(key) for key in ("phase", "currentStepIndex", "stableRS", "currentPodHash", "replicas")}

    def helping(self, probe, **options):
        """Wait for the probe, and meanwhile make each running pod Ready."""
        __tracebackhide__ = True

        def helped():
            for pod in self.pods():
                if pod["status"]["phase"] == "Running" and not is_ready(pod):
                    with suppress(ApiError):  # It may have gone.
                        self._cluster.set_pod_ready(pod, True)
            return probe()

        return eventually(helped, seconds=60, **options)

    def await_phase(self, phase):
        __tracebackhide__ = True
        self.helping(lambda: self.status().get("phase"), equals=phase)

    def await_surge(self):
        """Returns the pod that was handed over, once a replacement runs."""
        [old] = eventually(lambda: [pod for pod in self.pods() if controller_kind(pod) == "Rollout"], seconds=60)
        eventually(lambda: len(self._cluster.placement("web")), equals=self._replicas + 1)
        return old

    def await_rest(self, nodes):
        """Until it is Healthy, with the pods of its ReplicaSet on these nodes and no other."""
        __tracebackhide__ = True

        def state():
            pods = sorted((node_of(pod) or "", controller_kind(pod), is_ready(pod)) for pod in self.pods())
            return pods, self.status()["phase"]

        self.helping(state, equals=([(node, "ReplicaSet", True) for node in nodes], "Healthy"))

    def update(self):
        self._cluster.patch(self._template_holder, {"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}})

    def promote(self):
        """A controller that has only just paused can write its pause again, so this is repeated until it works."""
        __tracebackhide__ = True

        def is_promoted():
            if (status := self.status()).get("pauseConditions"):
                self._cluster.patch(self.body, {"status": {"pauseConditions": None}}, subresource="status")
            return status["stableRS"] == status["currentPodHash"]

        self.helping(is_promoted)

    def names(self):
        return [name_of(pod) for pod in self.pods()]
