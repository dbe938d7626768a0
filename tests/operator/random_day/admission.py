"""Other vendors' admission. Each obstacle returns the call that lifts it."""

import uuid
from functools import partial

_GROUP = "admissionregistration.k8s.io/v1"
_PODS = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}
POD_SECURITY = "pod-security.kubernetes.io/enforce"
REFUSALS = ("it lacks a cost centre", "down.example.com", "violates PodSecurity")


def install(cluster):
    """A policy that a namespace's labels switch on. That acts at once, where a new policy takes a second."""
    allowed = "!(request.operation + '.' + object.metadata.labels.app in namespaceObject.metadata.labels)"
    selector = {"matchExpressions": [{"key": "app", "operator": "Exists"}]}
    pods = {"resourceRules": [_PODS | {"operations": ["CREATE", "UPDATE"]}], "objectSelector": selector}
    spec = {"matchConstraints": pods, "validations": [{"expression": allowed, "message": "it lacks a cost centre"}]}
    common = {"apiVersion": _GROUP, "metadata": {"name": "stricter"}}
    cluster.create(common | {"kind": "ValidatingAdmissionPolicy", "spec": spec})
    enforced = {"policyName": "stricter", "validationActions": ["Deny"]}
    cluster.create(common | {"kind": "ValidatingAdmissionPolicyBinding", "spec": enforced})


def refuse(round_, app, operations):
    return _label_namespace(round_.cluster, {f"{operation}.{app}": "refused" for operation in operations})


def restrict(round_):
    return _label_namespace(round_.cluster, {POD_SECURITY: "restricted"})


def fail(round_, app, operations):
    webhook = {
        "name": "down.example.com",
        "clientConfig": {"url": f"https://127.0.0.1:{round_.closed_port}/"},
        "rules": [_PODS | {"operations": operations}],
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": round_.cluster.namespace}},
        "objectSelector": {"matchLabels": {"app": app}},
        "failurePolicy": "Fail",
        "sideEffects": "None",
        "admissionReviewVersions": ["v1"],
    }
    metadata = {"name": f"down-{uuid.uuid4()}"}
    body = {"apiVersion": _GROUP, "kind": "ValidatingWebhookConfiguration", "metadata": metadata, "webhooks": [webhook]}
    round_.cluster.create(body)
    return partial(round_.cluster.delete, body)


def _label_namespace(cluster, labels):
    namespace = cluster.get("Namespace", cluster.namespace)
    cluster.label(namespace, labels)
    return partial(cluster.label, namespace, dict.fromkeys(labels))
