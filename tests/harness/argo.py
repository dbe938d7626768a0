"""Argo Rollouts as plain objects, and a CRD that is just enough to store them."""

from tests.harness import build

API_VERSION, HASH_LABEL, HASH = "argoproj.io/v1alpha1", "rollouts-pod-template-hash", "5d9c"
CANARY = {"canary": {"steps": [{"setWeight": 50}, {"pause": {}}]}}
BLUE_GREEN = {"blueGreen": {"activeService": "active", "previewService": "preview", "autoPromotionEnabled": False}}
CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "rollouts.argoproj.io"},
    "spec": {
        "group": "argoproj.io",
        "scope": "Namespaced",
        "names": {"kind": "Rollout", "plural": "rollouts"},
        "versions": [
            {
                "name": "v1alpha1",
                "served": True,
                "storage": True,
                "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}},
            }
        ],
    },
}


def rollout(name, replicas=1, *, strategy=CANARY, spec=None, **options):
    """Takes the keywords of `build.deployment`."""
    body = build.deployment(name, replicas, spec={"strategy": strategy, **(spec or {})}, **options)
    return body | {"apiVersion": API_VERSION, "kind": "Rollout"}


def by_reference(body, kind="Deployment"):
    """The same Rollout, but with its template and selector in another object of its name."""
    own = {key: value for key, value in body["spec"].items() if key not in ("template", "selector")}
    reference = {"apiVersion": "apps/v1", "kind": kind, "name": body["metadata"]["name"]}
    return body | {"spec": own | {"workloadRef": reference}}


def promoted(replicas=1, **changes):
    """The status of a Rollout that is fully promoted, under either strategy."""
    hashes = {"stableRS": HASH, "currentPodHash": HASH, "blueGreen": {"activeSelector": HASH}}
    return {"observedGeneration": "1", "replicas": replicas, "updatedReplicas": replicas, **hashes, **changes}
