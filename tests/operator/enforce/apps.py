"""Workloads with a policy and two nodes of their own, so that one operator can play many cases at once."""

from contextlib import suppress

from podberth.model import names
from tests.harness import READY_AFTER, ApiError, argo, build, eventually, is_ready, name_of, node_of

FINAL_PHASES = ("Succeeded", "Undone", "Cancelled", "Failed")
NO_LIMIT = "--max-evictions-per-minute=600"


def controller_kind(pod):
    return next((owner["kind"] for owner in pod["metadata"].get("ownerReferences", ()) if owner["controller"]), None)


class App:
    """Its pods start on `old_node`, and are Ready only when the test says so."""

    def __init__(self, cluster, name, replicas=1, *, kind=build.deployment, enforce=None, **options):
        self.cluster, self.name, self.replicas = cluster, name, replicas
        self.old_node, self.new_node, self.pool = f"{name}-old", f"{name}-new", {"pool": name}
        cluster.add_node(self.old_node, self.pool)
        options["annotations"] = {READY_AFTER: "never"} | options.get("annotations", {})
        self.workload = cluster.create(kind(name, replicas, nodeSelector=self.pool, **options))
        self.policy = cluster.apply(build.policy(name, {"app": name}, enforce={"after": "0s"} | (enforce or {})))

    def start(self, *, new_node=True):
        eventually(lambda: self.make_ready() == self.replicas, message=f"{self.name} has started")
        self.old = self.pods()
        if new_node:
            self.cluster.add_node(self.new_node, self.pool)
        return self

    def pods(self):
        return self.cluster.pods(self.name)

    def make_ready(self):
        """Returns how many pods were Ready already."""
        pods = self.pods()
        for pod in pods:
            if pod["status"]["phase"] == "Running" and not is_ready(pod):
                with suppress(ApiError):  # It may have gone.
                    self.cluster.set_pod_ready(pod, True)
        return sum(map(is_ready, pods))

    def displace(self):
        self.cluster.label(self.old_node, {"pool": None})

    def await_surge(self):
        """Returns the pod that was handed over and its replacement, once that is running."""

        def both():
            pods = self.pods()
            old = [pod for pod in pods if controller_kind(pod) == self.workload["kind"]]
            new = [pod for pod in pods if node_of(pod) == self.new_node and pod["status"]["phase"] == "Running"]
            return old[0], new[0]

        self.handed_over, self.replacement = eventually(both, message=f"{self.name} surges")
        return self.handed_over, self.replacement

    def block_eviction(self):
        """Take an open surge to the phase Evicting, and keep it there."""
        self.budget = self.cluster.create(build.disruption_budget(self.name, minAvailable=9))
        eventually(lambda: self.cluster.get(self.budget)["status"]["observedGeneration"])
        self.cluster.set_pod_ready(self.replacement, True)

    def moves(self):
        moves = [move for move in self.cluster.list("PodMove") if move["spec"]["workload"]["name"] == self.name]
        return sorted(moves, key=lambda move: move["spec"]["startedAt"])

    def await_phase(self, phase):
        """Returns the status of its first move."""
        __tracebackhide__ = True
        eventually(lambda: self.moves()[0]["status"]["phase"], equals=phase, message=f"the move of {self.name}")
        return self.moves()[0]["status"]

    def await_rest(self, nodes, *, helping=True):
        """Wait until its pods are on these nodes and show no trace of a move, and no move is open."""
        __tracebackhide__ = True

        def state():
            if helping:
                self.make_ready()
            pods = self.pods()
            assert [move for move in self.moves() if move["status"]["phase"] not in FINAL_PHASES] == []
            for pod in pods:
                assert is_ready(pod), name_of(pod)
                assert controller_kind(pod) in ("ReplicaSet", "StatefulSet"), name_of(pod)
                traces = {names.HANDED_OVER, names.SAVED_DELETION_COST} & pod["metadata"]["annotations"].keys()
                assert not traces, name_of(pod)
            return sorted(map(node_of, pods))

        eventually(state, equals=nodes, seconds=60, message=f"{self.name} has come to rest")

    def await_moved(self):
        __tracebackhide__ = True
        self.await_rest([self.new_node] * self.replicas)

    def await_undone(self):
        """The very same pods are left. Returns why."""
        __tracebackhide__ = True
        self.await_rest([self.old_node] * self.replicas, helping=False)
        assert list(map(name_of, self.pods())) == list(map(name_of, self.old))
        return self.await_phase("Undone")["message"]


class Rollout(App):
    """An Argo Rollout of one replica. The test stands in for its controller, and needs `argo.CRD`."""

    def __init__(self, cluster, name, **options):
        super().__init__(cluster, name, kind=argo.rollout, **options)
        self.report()
        labels = {"app": name, argo.HASH_LABEL: argo.HASH}
        template = self.workload["spec"]["template"]
        template = template | {"metadata": template["metadata"] | {"labels": labels}}
        metadata = {"name": f"{name}-{argo.HASH}", "ownerReferences": [build.owner_reference(self.workload)]}
        spec = {"replicas": 1, "selector": {"matchLabels": labels}, "template": template}
        cluster.create({"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": metadata, "spec": spec})

    def report(self, **changes):
        self.cluster.patch(self.workload, {"status": argo.promoted(**changes)}, subresource="status")


def deny(cluster, name, operation, resource, allowed, probe):
    """An admission policy that allows only what the CEL expression does. `probe` must raise once it is in force."""
    admission = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": name}}
    rule = {"apiGroups": [""], "apiVersions": ["v1"], "operations": [operation], "resources": [resource]}
    spec = {"matchConstraints": {"resourceRules": [rule]}, "validations": [{"expression": allowed, "message": name}]}
    cluster.create(admission | {"kind": "ValidatingAdmissionPolicy", "spec": spec})
    enforced = {"policyName": name, "validationActions": ["Deny"]}
    binding = cluster.create(admission | {"kind": "ValidatingAdmissionPolicyBinding", "spec": enforced})

    def in_force():
        try:
            probe()
        except ApiError as error:
            return f"denied request: {name}" in str(error)

    eventually(in_force)
    return binding
