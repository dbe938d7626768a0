"""podberth's prediction of built-in admission, against a dry run on the real API server."""

import pytest

from podberth.model.rules import Toleration
from podberth.scheduling.admission import with_admission_defaults
from podberth.scheduling.fit import unchecked
from podberth.scheduling.quota import admission_objection, with_pod_counted
from tests.harness import ApiError, build, eventually
from tests.harness.index import decoded, index

SANDBOXED = {
    "apiVersion": "node.k8s.io/v1",
    "kind": "RuntimeClass",
    "metadata": {"name": "sandboxed"},
    "handler": "runsc",
    "overhead": {"podFixed": {"cpu": "250m"}},
    "scheduling": {"nodeSelector": {"runtime": "runsc"}, "tolerations": [{"key": "runsc", "operator": "Exists"}]},
}


def quota(hard, **spec):
    return {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}, "spec": {"hard": hard, **spec}}


def limit_range(kind="Container", **limit):
    limits = [{"type": kind, **limit}]
    return {"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "l"}, "spec": {"limits": limits}}


def by_priority(operator, *values):
    return {"matchExpressions": [{"scopeName": "PriorityClass", "operator": operator, "values": values}]}


def container(name="main", requests=None, limits=None, **fields):
    return {"name": name, "image": "x", "resources": {"requests": requests or {}, "limits": limits or {}}, **fields}


SMALL = [container(requests={"cpu": "200m", "memory": "64Mi"}, limits={"cpu": "400m", "memory": "64Mi"})]
PODS = {
    "bare": {},
    "small": {"containers": SMALL},
    "large": {"containers": [container(requests={"cpu": "900m"})]},
    "limited": {"containers": [container(limits={"cpu": "2", "example.com/gpu": "1"})]},
    "bare-init": {"containers": SMALL, "initContainers": [container("init")]},
    "sidecar": {"containers": SMALL, "initContainers": [container("s", limits={"cpu": "1"}, restartPolicy="Always")]},
    "sandboxed": {"containers": SMALL, "runtimeClassName": "sandboxed"},
    "contrary": {"runtimeClassName": "sandboxed", "nodeSelector": {"runtime": "runc"}},
    "no-runtime": {"runtimeClassName": "gone"},
    "urgent": {"priorityClassName": "urgent", "tolerations": [{"key": "node.kubernetes.io/not-ready"}]},
    "no-priority": {"priorityClassName": "gone"},
    "deadline": {"activeDeadlineSeconds": 60, "tolerations": [{"operator": "Exists"}]},
    "nosy": {"affinity": build.pod_anti_affinity({"app": "x"}, namespaceSelector={})},
}
NAMESPACES = [
    [],
    [limit_range(default={"cpu": "500m"}, defaultRequest={"memory": "32Mi"})],
    [limit_range(min={"cpu": "300m"}, max={"cpu": "1"})],
    [limit_range(maxLimitRequestRatio={"cpu": "1500m"})],
    [limit_range("Pod", max={"cpu": "1"})],
    [quota({"requests.cpu": "400m"})],
    [quota({"limits.cpu": "600m", "memory": "1Gi"})],
    [quota({"cpu": "1"}), limit_range(defaultRequest={"cpu": "100m"})],
    [quota({"requests.example.com/gpu": "0"})],
    [quota({"count/pods": "0"})],
    *([quota({"pods": "0"}, scopes=[scope])] for scope in ("Terminating", "NotTerminating", "BestEffort")),
    *([quota({"pods": "0"}, scopes=[scope])] for scope in ("NotBestEffort", "CrossNamespacePodAffinity")),
    [quota({"pods": "0"}, scopeSelector=by_priority("In", "usual"))],
    [quota({"pods": "0"}, scopeSelector=by_priority("NotIn", "usual"))],
]


def essentials(pod):
    placement = pod.shared.placement
    scheduling = placement.node_selector, set(placement.tolerations), placement.priority_class_name
    return *scheduling, pod.shared.priority, pod.shared.requests


def test_the_api_server_admits_and_changes_pods_as_predicted(cluster):
    for each in (SANDBOXED, build.priority_class("urgent", 9), build.priority_class("usual", 5, globalDefault=True)):
        cluster.create(each)
    homes = [cluster.add_namespace() for _ in NAMESPACES]
    for home, objects in zip(homes, NAMESPACES, strict=True):
        for each in objects:
            cluster.create(each | {"metadata": each["metadata"] | {"namespace": home}})
    eventually(lambda: all(each["status"].get("used") for each in cluster.list("ResourceQuota", namespace="*")))
    kinds = ("ResourceQuota", "LimitRange", "RuntimeClass", "PriorityClass")
    known = index(*(each | {"kind": kind} for kind in kinds for each in cluster.list(kind, namespace="*")))

    def agree(pod, row):
        predicted = with_admission_defaults(decoded(pod), known)
        objection = admission_objection(decoded(pod), known)
        assert with_admission_defaults(predicted, known) is predicted
        try:
            admitted = cluster.create(pod, dry_run=True)
        except ApiError as refusal:
            assert objection, (row, str(refusal))
        else:
            assert (objection, essentials(predicted)) == (None, essentials(decoded(admitted))), row
        return True

    for home, objects in zip(homes, NAMESPACES, strict=True):
        for name, spec in PODS.items():
            pod = build.pod(name, namespace=home, **spec)
            eventually(lambda pod=pod, row=(name, objects): agree(pod, row))


@pytest.mark.parametrize("status", [{}, {"used": {"requests.cpu": "800m"}}], ids=["manifest", "counted"])
def test_a_pod_that_will_be_gone_frees_its_share(status):
    old, new = (build.pod(name, requests={"cpu": "800m"}) for name in ("old", "new"))
    cluster = index(quota({"requests.cpu": "1"}) | {"status": status}, old)
    objection = "ResourceQuota q would refuse it: it needs 800m of requests.cpu, and 200m of 1 is left"
    assert admission_objection(decoded(new), cluster) == objection
    assert admission_objection(decoded(new), cluster, replacing=decoded(old)) is None

    cluster.put(with_pod_counted(cluster.quotas["default", "q"], cluster.pods.remove("default", "old"), -1))
    assert admission_objection(decoded(new), cluster) is None


def test_a_runtime_class_that_cannot_be_read_is_unchecked_and_refuses_nothing():
    cluster = index()
    cluster.unreadable.add("RuntimeClass")
    pod = with_admission_defaults(decoded(build.pod("p", runtimeClassName="sandboxed")), cluster)
    assert unchecked(pod, cluster) == ("the RuntimeClass sandboxed, which cannot be read",)
    assert admission_objection(pod, cluster) is None
    assert (
        Toleration("node.kubernetes.io/not-ready", "Exists", "", "NoExecute", 300) in pod.shared.placement.tolerations
    )
