import gc
import json
import weakref

import pytest

from podberth.model.objects import OwnerRef
from podberth.model.pods import decode_pod, pod_from_template
from podberth.model.rules import Placement
from tests.harness import build
from tests.harness.index import decoded

MI = 2**20


def box(name="main", limits=None, **requests):
    return {"name": name, "resources": {"requests": requests, "limits": limits}}


def sidecar(name="side", **requests):
    return box(name, **requests) | {"restartPolicy": "Always"}


def requests_of(status=None, **spec):
    requests = dict(decoded(build.pod("p", **spec) | {"status": status}).shared.requests)
    assert requests.pop("pods") == 1
    return requests


REQUESTS = {
    "none": ({}, {}),
    "zeros": ({"containers": [box(cpu="0", memory=0)]}, {}),
    "containers add up": (
        {"containers": [box(cpu="100m"), box("b", cpu=1, memory="1Mi")]},
        {"cpu": 1100, "memory": MI},
    ),
    "a limit stands in": ({"containers": [box(cpu="1", limits={"cpu": 2, "a/b": 1})]}, {"cpu": 1000, "a/b": 1}),
    "a zero request beats a limit": ({"containers": [box(cpu="0", limits={"cpu": 2})]}, {}),
    "init containers peak by resource": (
        {"containers": [box(cpu=2, memory="1Mi")], "initContainers": [box("a", cpu=1), box("b", memory="3Mi")]},
        {"cpu": 2000, "memory": 3 * MI},
    ),
    "a sidecar adds": ({"containers": [box(cpu=1)], "initContainers": [sidecar(cpu=2)]}, {"cpu": 3000}),
    "init after a sidecar": ({"initContainers": [sidecar(cpu=2), box("a", cpu=3)]}, {"cpu": 5000}),
    "init before a sidecar": ({"initContainers": [box("a", cpu=3), sidecar(cpu=2)]}, {"cpu": 3000}),
    "overhead comes last": ({"initContainers": [box(cpu=3)], "overhead": {"cpu": "250m"}}, {"cpu": 3250}),
    "pod-level requests replace": (
        {"containers": [box(cpu=1, memory="1Mi")], "resources": {"requests": {"cpu": 4}}, "overhead": {"cpu": 1}},
        {"cpu": 5000, "memory": MI},
    ),
    "a pod-level limit stands in where no container asks": (
        {"containers": [box(cpu=1)], "resources": {"limits": {"cpu": 4, "memory": "2Mi"}}},
        {"cpu": 1000, "memory": 2 * MI},
    ),
    "fractions are rounded after adding": (
        {"containers": [box(memory="500m"), box("b", memory="500m")]},
        {"memory": 1},
    ),
}


@pytest.mark.parametrize(("spec", "expected"), REQUESTS.values(), ids=REQUESTS)
def test_requests_add_up_as_in_the_scheduler(spec, expected):
    assert requests_of(**spec) == expected


@pytest.mark.parametrize(
    ("wanted", "allocated", "actual", "reason", "counted"),
    [(3, 2, 1, "Deferred", 3), (1, 3, 2, "", 3), (1, 2, 3, "", 3), (9, 2, 1, "Infeasible", 2)],
)
def test_a_resize_counts_its_largest_feasible_figure(wanted, allocated, actual, reason, counted):
    state = {"name": "main", "allocatedResources": {"cpu": allocated}, "resources": {"requests": {"cpu": actual}}}
    status = {"containerStatuses": [state], "conditions": [{"type": "PodResizePending", "reason": reason}]}
    assert requests_of(status, containers=[box(cpu=wanted)]) == {"cpu": counted * 1000}


def test_only_the_resize_condition_can_call_a_resize_infeasible():
    state = {"name": "main", "resources": {"requests": {"cpu": 1}}}
    status = {"containerStatuses": [state], "conditions": [{"type": "example.com/Gate", "reason": "Infeasible"}]}
    assert requests_of(status, containers=[box(cpu=2)]) == {"cpu": 2000}


def test_host_ports_are_those_of_lasting_containers():
    def ports(**spec):
        return set(decoded(build.pod("p", **spec)).shared.host_ports)

    main = {"ports": [{"containerPort": 1}, {"containerPort": 2, "hostPort": 20, "protocol": "UDP", "hostIP": "::1"}]}
    early = [{"ports": [{"hostPort": 30}]}, sidecar() | {"ports": [{"hostPort": 40}]}]
    assert ports(containers=[main], initContainers=early) == {("::1", "UDP", 20), ("0.0.0.0", "TCP", 40)}
    assert ports(containers=[{"ports": [{"containerPort": 1}]}], hostNetwork=True) == {("0.0.0.0", "TCP", 1)}


def test_claims_are_listed_once_and_ephemeral_ones_are_named_after_the_pod():
    pod = decoded(build.pod("p", claims=["a", "a"], volumes=[{"name": "tmp", "ephemeral": {}}, {"name": "x"}]))
    assert (pod.claims, pod.ephemeral_claims) == (("a", "p-tmp"), ("p-tmp",))


@pytest.mark.parametrize(
    ("spec", "unchecked"),
    [
        ({"schedulerName": "default-scheduler", "volumes": [{"name": "v", "emptyDir": {}}]}, ()),
        ({"schedulerName": "volcano"}, ("the scheduler volcano",)),
        ({"resourceClaims": [{"name": "gpu"}]}, ("resource claims",)),
        ({"volumes": [{"name": "v", "iscsi": {"lun": 0}}]}, ("a disk that is named in the pod itself",)),
    ],
)
def test_what_is_not_modelled_is_listed(spec, unchecked):
    assert decoded(build.pod("p", **spec)).shared.unchecked == unchecked


def test_null_means_absent_at_any_depth():
    fields = ["nodeName", "volumes", "tolerations", "nodeSelector", "priority", "overhead", "initContainers"]
    spec = dict.fromkeys(fields) | {"containers": [{"name": "a", "ports": None, "resources": {"requests": None}}]}
    metadata = {"name": "p"} | dict.fromkeys(["labels", "annotations", "ownerReferences", "creationTimestamp"])
    pod = decode_pod(json.dumps({"metadata": metadata, "spec": spec | {"affinity": None}, "status": None}).encode())
    assert (pod.node, pod.labels, pod.created, pod.shared.requests) == ("", {}, 0, {"pods": 1})
    assert pod.shared.placement == Placement()
    nested = decoded(build.pod("p", affinity={"nodeAffinity": None}, tolerations=[{"key": "a", "value": None}]))
    assert (nested.shared.placement.node_terms, nested.shared.placement.tolerations[0].value) == (None, "")


def test_a_null_label_or_selector_value_is_the_empty_string_as_in_go():
    pod = decoded(build.pod("p", labels={"canary": None}, nodeSelector={"node-role.kubernetes.io/worker": None}))
    assert pod.labels == {"app": "p", "canary": ""}
    assert pod.shared.placement.node_selector == {"node-role.kubernetes.io/worker": ""}


@pytest.mark.parametrize(
    "spec", [{"nodeSelector": {"a": 1}}, {"tolerations": {}}, {"requests": {"cpu": "lots"}}, {"priority": "high"}]
)
def test_a_malformed_pod_is_a_value_error(spec):
    with pytest.raises(ValueError, match=r"Expected|not a quantity"):
        decoded(build.pod("p", **spec))


def test_state_comes_from_the_phase_the_ready_condition_and_the_deletion_time():
    def state(phase, ready, **metadata):
        status = {"phase": phase, "conditions": [{"type": "Ready", "status": ready}]}
        pod = decoded(build.pod("p", nodeName="n", metadata=metadata) | {"status": status})
        return [name for name in ("running", "ready", "finished", "terminating", "occupies") if getattr(pod, name)]

    assert state("Running", "True") == ["running", "ready", "occupies"]
    assert state("Pending", "Unknown", deletionTimestamp="2026-01-01T00:00:00Z") == ["terminating", "occupies"]
    assert state("Failed", "False") == state("Succeeded", "False") == ["finished"]


def replica(name, **spec):
    return decoded(build.pod(name, labels={"app": "shared"}, affinity=build.pod_affinity({"app": "shared"}), **spec))


def test_replicas_share_their_parts_until_the_last_one_goes():
    first, second = replica("a", nodeName="n1", claims=["a"]), replica("b", nodeName="n2", claims=["b"])
    assert first.shared is second.shared
    assert first.labels is second.labels
    parts = [weakref.ref(part) for part in (first.shared, first.labels, first.shared.placement.affinity)]
    del first
    assert all(part() is not None for part in parts)
    del second
    gc.collect()
    assert all(part() is None for part in parts)


@pytest.mark.parametrize(
    "difference",
    [
        {"annotations": {"podberth.dev/enforce": "Never"}},
        {"metadata": {"ownerReferences": [{"kind": "Job", "name": "j", "controller": True}]}},
        {"requests": {"cpu": "1"}},
        {"nodeSelector": {"a": "b"}},
        {"priority": 1},
        {"volumes": [{"name": "v", "rbd": {}}]},
    ],
)
def test_pods_that_differ_share_no_spec(difference):
    assert replica("a").shared is not replica("b", **difference).shared


def test_a_template_makes_a_pod_of_its_owner():
    owner = OwnerRef("apps/v1", "DaemonSet", "agent", "u", controller=True)
    pod = pod_from_template({"metadata": None, "spec": {"nodeSelector": {"a": "b"}}}, "ops", "agent", (owner,))
    assert (str(pod), pod.shared.controller, pod.shared.is_daemon) == ("ops/agent", owner, True)
    assert pod.shared.placement.node_selector == {"a": "b"}


@pytest.mark.parametrize(
    ("status", "time", "expected"),
    [("True", "2026-01-01T00:00:05Z", 1767225605), ("True", None, 0), ("False", "2026-01-01T00:00:05Z", 0)],
)
def test_a_pod_knows_since_when_it_is_ready(status, time, expected):
    conditions = [{"type": "Ready", "status": status, "lastTransitionTime": time}]
    assert decoded(build.pod("p") | {"status": {"conditions": conditions}}).ready_since == expected


@pytest.mark.parametrize("policy", ["Never", "PreemptLowerPriority", None])
def test_a_pod_knows_whether_it_may_preempt(policy):
    assert decoded(build.pod("p", preemptionPolicy=policy)).shared.never_preempts == (policy == "Never")
