"""What an administrator or a storage driver would do to a cluster, in one call each."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any

from podberth.kube.client import Json
from podberth.kube.errors import ApiError, ignoring
from podberth.sandbox import objects
from podberth.sandbox.api import ALL_NAMESPACES, Api, Selector
from podberth.sandbox.errors import SandboxError
from podberth.sandbox.waiting import wait_for

CORDON_TAINT = "node.kubernetes.io/unschedulable:NoSchedule"


def name_of(body: Json) -> str:
    return str(body["metadata"]["name"])


def node_of(pod: Json) -> str | None:
    return pod["spec"].get("nodeName") or None


def condition(body: Json, kind: str = "Ready") -> Json:
    """The status condition of this type, or {}."""
    return next((entry for entry in body.get("status", {}).get("conditions") or () if entry["type"] == kind), {})


def is_ready(body: Json) -> bool:
    return condition(body).get("status") == "True"


def is_terminating(body: Json) -> bool:
    return "deletionTimestamp" in body["metadata"]


class Cluster(Api):
    """A node or pod can be given as an object or by name."""

    def add_namespace(self, name: str, labels: Mapping[str, str] | None = None) -> str:
        """Pods can be created in it at once."""
        self.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": labels or {}}})
        self.add_service_account("default", name)
        return name

    def add_service_account(self, name: str, namespace: str = "") -> None:
        metadata = {"name": name, "namespace": namespace or self.namespace}
        with ignoring(409):
            self.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})

    def install_crds(self, definitions: Iterable[Json]) -> None:
        """Returns once their kinds are served."""
        for definition in [self.apply(definition) for definition in definitions]:
            self._await_served(definition["spec"])

    def add_node(self, name: str, labels: Mapping[str, str | None] | None = None, **options: Any) -> Json:
        """Takes the keywords of `objects.node`."""
        return self.create(objects.node(name, labels, **options))

    def label(self, target: Json | str, labels: Mapping[str, str | None]) -> Json:
        """Of any object, or of the node with this name. None removes a label."""
        return self.patch(named("Node", target), {"metadata": {"labels": labels}})

    def annotate(self, target: Json, annotations: Mapping[str, str | None]) -> Json:
        return self.patch(target, {"metadata": {"annotations": annotations}})

    def evict(self, pod: Json | str) -> None:
        pod = named("Pod", pod)
        eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}}
        self.request("POST", self.path(pod, subresource="eviction"), eviction)

    def trigger(self, cron_job: Json, name: str = "") -> Json:
        """Start a Job of this CronJob now, as `kubectl create job --from` does."""
        owner = self.get(cron_job)
        template = owner["spec"]["jobTemplate"]
        metadata = {
            **template.get("metadata", {}),
            **({"name": name} if name else {"generateName": f"{name_of(owner)}-"}),
            "namespace": owner["metadata"]["namespace"],
            "ownerReferences": [objects.owner_reference(owner)],
        }
        return self.create({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": template["spec"]})

    def add_claim(self, name: str, *, namespace: str = "", access: str = "ReadWriteOnce", **volume: Any) -> Json:
        """A claim, bound to a new volume NAMESPACE-NAME. Takes the keywords of `objects.volume`."""
        namespace = namespace or self.namespace
        reference = {"namespace": namespace, "name": name}
        made = self.create(objects.volume(f"{namespace}-{name}", access=access, claimRef=reference, **volume))
        # The volume controller would retry only after 15 s if it met the claim first.
        wait_for(lambda: self.get(made)["status"]["phase"] != "Pending", f"the volume of claim {name}")
        claim = self.create(objects.claim(name, namespace=namespace, access=access, volumeName=name_of(made)))
        wait_for(lambda: self.get(claim)["status"]["phase"] == "Bound", f"claim {name} to be bound")
        return self.get(claim)

    def pods(self, selector: Json | Selector = None, *, namespace: str = "", terminating: bool = False) -> list[Json]:
        """The pods with these labels, or of this workload, or with `app: NAME` for a plain name; sorted by name.

        Terminating pods are left out unless asked for.
        """
        labels: Any = selector
        if isinstance(selector, dict) and isinstance(selector.get("metadata"), dict):
            namespace = namespace or selector["metadata"].get("namespace", "")
            labels = _pod_labels(selector)
        elif isinstance(selector, str) and not set(selector) & set("=!(, "):
            labels = {"app": selector}
        found = self.list("Pod", labels, namespace=namespace)
        return [pod for pod in found if terminating or not is_terminating(pod)]

    def placement(self, selector: Json | Selector = None, *, namespace: str = "") -> list[str]:
        """The sorted node names of those of `pods` that are Running."""
        pods = self.pods(selector, namespace=namespace)
        return sorted(pod["spec"]["nodeName"] for pod in pods if pod["status"]["phase"] == "Running")

    def events(self, about: Json | None = None, reason: str = "", *, namespace: str = "") -> list[Json]:
        """Oldest first. `about` is matched by kind and name, so it may be gone."""
        fields = [f"reason={reason}"] if reason else []
        if about:
            fields += [f"involvedObject.kind={about['kind']}", f"involvedObject.name={name_of(about)}"]
            namespaced = self.resource(about["kind"], about.get("apiVersion", "")).namespaced
            namespace = namespace or (about["metadata"].get("namespace", "") if namespaced else ALL_NAMESPACES)
        found = self.list("Event", namespace=namespace, fields=",".join(fields))
        return sorted(found, key=lambda event: int(event["metadata"]["resourceVersion"]))

    def apply_policy(self, policy: Json, *, ready: bool = True, seconds: float = 60) -> Json:
        """Returns it once the operator has reported on this generation, with the expected Ready status."""
        generation = self.apply(policy)["metadata"]["generation"]

        def reported() -> Json | None:
            current = self.get(policy)
            state = condition(current)
            seen = state.get("observedGeneration", current.get("status", {}).get("observedGeneration", 0))
            return current if seen >= generation and state.get("status") == str(ready) else None

        def what() -> str:
            return f"policy {name_of(policy)} to have Ready={ready}; its status is {self.get(policy).get('status')}"

        return wait_for(reported, what, seconds)

    def _await_served(self, spec: Json) -> None:
        kind = spec["names"]["kind"]
        version = next(version["name"] for version in spec["versions"] if version["served"])

        def served() -> Any:
            with suppress(ApiError, SandboxError):
                return self.request("GET", self.resource(kind, f"{spec['group']}/{version}").path())

        wait_for(served, f"the kind {kind} to be served")


def named(kind: str, target: Json | str) -> Json:
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": target}} if isinstance(target, str) else target


def _pod_labels(workload: Json) -> Json:
    spec = workload["spec"]
    if workload["kind"] == "Job":
        return {"batch.kubernetes.io/job-name": name_of(workload)}
    if workload["kind"] == "CronJob":
        return dict(spec["jobTemplate"]["spec"]["template"]["metadata"]["labels"])
    return dict(spec["selector"]["matchLabels"])
