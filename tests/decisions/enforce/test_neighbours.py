"""When a surge would make an HPA scale up for good, or upset a controller that watches its Deployment."""

import json
import math

import pytest

from podberth.cli.sources.snapshot_format import cut_down
from podberth.decisions.enforce.neighbours import harm_to_controllers
from podberth.model.objects import OwnerRef
from tests.decisions.enforce.models import deploy, own, pod
from tests.harness import build
from tests.harness.index import decoded, index

WEB = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}


def metric(used, target=80, name="memory", source="resource", unit="averageUtilization", **more):
    """Its entries in the spec and in the status."""
    named = ({"name": name} if "esource" in source else {"metric": {"name": name}}) | more
    reading = {"type": ""} if used is None else {source: named | {"current": {unit: used}}}
    return {source: named | {"target": {unit: target}}}, reading


def hpa(*metrics, **spec):
    spec = {"scaleTargetRef": WEB, "maxReplicas": 20, "metrics": [wanted for wanted, _ in metrics]} | spec
    head = {"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler", "metadata": {"name": "h"}}
    return head | {"spec": spec, "status": {"currentMetrics": [reading for _, reading in metrics]}}


def world(replicas, *objects, owner=None, unready=0, labels=None, **options):
    pods = [pod(f"p{n}", labels=labels, ready=n < replicas - unready) for n in range(replicas)]
    cluster = index(build.node("a"), *objects, *pods)
    deploy(cluster, replicas, **options)
    cluster.owners.parents["web"] = (OwnerRef(*owner, "above", "above"),) if owner else ()
    return cluster


def harm(cluster):
    return harm_to_controllers(cluster.pods.get("default", "p0"), cluster)


CPU = metric(79, name="cpu")
AUTOSCALERS = {
    "memory at 65 of 80": (1, hpa(metric(65)), True),
    "four replicas": (4, hpa(metric(65)), True),
    "five replicas absorb it": (5, hpa(metric(65)), False),
    "two pods fit in one's target": (1, hpa(metric(40)), False),
    "just not": (1, hpa(metric(41)), True),
    "a light new pod leaves the tolerance": (2, hpa(metric(78)), True),
    "many pods stay in the tolerance": (9, hpa(metric(78)), False),
    "a narrow tolerance": (9, hpa(metric(78), behavior={"scaleDown": {"tolerance": "10m"}}), True),
    "above the target": (12, hpa(metric(100)), True),
    "at maxReplicas": (3, hpa(metric(65), maxReplicas=3), False),
    "a fixed size": (2, hpa(metric(65), minReplicas=2, maxReplicas=2), False),
    "at minReplicas": (2, hpa(metric(65), minReplicas=2), True),
    "it never scales up": (1, hpa(metric(65), behavior={"scaleUp": {"selectPolicy": "Disabled"}}), False),
    "an average value": (1, hpa(metric("681574400", "800Mi", unit="averageValue")), True),
    "a low average value": (1, hpa(metric("100Mi", "1Gi", unit="averageValue")), False),
    "a container's memory": (1, hpa(metric(65, source="containerResource", container="app")), True),
    "a container's CPU": (1, hpa(metric(65, name="cpu", source="containerResource", container="app")), False),
    "CPU": (1, hpa(CPU), False),
    "CPU with no usage": (1, hpa(metric(None, name="cpu")), False),
    "no metrics means CPU": (1, hpa(), False),
    "CPU and memory": (1, hpa(CPU, metric(65)), True),
    "CPU and little memory": (1, hpa(CPU, metric(10)), False),
    "no usage": (8, hpa(metric(None)), True),
    "no usage among many": (9, hpa(metric(None)), False),
    "no status": (1, hpa(metric(10)) | {"status": None}, True),
    "the status is of another metric": (1, hpa((metric(10)[0], metric(10, name="cpu")[1])), True),
    "a custom metric": (1, hpa(metric("65", "80", "heap_bytes", "pods", "averageValue")), True),
    "a rate that pods share": (1, hpa(metric("65", "80", "packets-per-second", "pods", "averageValue")), False),
    "KEDA's queue": (1, hpa(metric("65", "80", "s0-queue", "external", "averageValue")), False),
    "a value that is multiplied by the pods": (1, hpa(metric("65", "80", "latency", "external", "value")), True),
    "such a value in the tolerance": (1, hpa(metric("78", "80", "latency", "object", "value")), False),
    "another Deployment": (1, hpa(metric(65), scaleTargetRef=WEB | {"name": "db"}), False),
    "another kind": (1, hpa(metric(65), scaleTargetRef=WEB | {"kind": "StatefulSet"}), False),
    "another namespace": (1, hpa(metric(65)) | {"metadata": {"name": "h", "namespace": "other"}}, False),
}


@pytest.mark.parametrize(("replicas", "autoscaler", "held"), AUTOSCALERS.values(), ids=AUTOSCALERS)
def test_an_autoscaler_holds_a_surge_only_if_it_would_keep_the_extra_pod(replicas, autoscaler, held):
    assert bool(harm(world(replicas, autoscaler))) == held
    saved = cut_down("autoscaling/v2", autoscaler["kind"], json.dumps(autoscaler).encode(), owner_only=False)
    assert decoded(json.loads(saved)) == decoded(autoscaler)


def test_every_size_and_usage_at_which_the_controllers_formula_grows_is_held():
    for used in range(1, 130):
        ratio, autoscaler = used / 100, decoded(hpa(metric(used, 100)))
        for replicas in range(1, 20):
            grows = not 0.9 <= ratio <= 1.1 and math.ceil(ratio * (replicas + 1)) > replicas
            assert grows == (replicas < autoscaler.grows_below) or (not grows and 0.9 <= ratio <= 1.1)


def test_the_hold_names_the_autoscaler_and_its_metric():
    assert harm(world(1, hpa(CPU, metric(65)))).startswith("HorizontalPodAutoscaler h scales on memory, so ")
    assert "reports no usage" in harm(world(1, hpa(metric(None))))


def test_an_autoscaler_may_scale_the_deployments_owner():
    target = {"apiVersion": "example.com/v1", "kind": "App", "name": "above"}
    assert harm(world(1, hpa(metric(65), scaleTargetRef=target), owner=("example.com/v1", "App")))


@pytest.mark.parametrize("usages", [(54, 59), (5, 39), (72, 80)])
def test_a_change_of_usage_that_decides_nothing_is_no_change_to_the_index(usages):
    assert len({decoded(hpa(metric(used, name="cpu"), metric(used))) for used in usages}) == 1


KNATIVE, FLAGGER = ("serving.knative.dev/v1", "Revision"), ("flagger.app/v1beta1", "Canary")
NONE_UNAVAILABLE = {"strategy": {"rollingUpdate": {"maxUnavailable": 0}}}
WATCHERS = {
    "nobody watches": (1, {}, ""),
    "another owner": (1, {"owner": ("example.com/v1", "Revision")}, ""),
    "Knative": (8, {"owner": KNATIVE, "spec": NONE_UNAVAILABLE}, "Knative"),
    "OLM": (1, {"owner": ("operators.coreos.com/v1alpha1", "ClusterServiceVersion")}, "OLM"),
    "OpenFaaS": (1, {"labels": {"faas_function": "web"}}, "OpenFaaS"),
    "25% of three is none": (3, {"owner": FLAGGER}, "Flagger"),
    "25% of four is one": (4, {"owner": FLAGGER}, ""),
    "which is used up": (4, {"owner": FLAGGER, "unready": 1}, "Flagger"),
    "one of one may be unavailable": (
        1,
        {"owner": FLAGGER, "spec": {"strategy": {"rollingUpdate": {"maxUnavailable": 1}}}},
        "",
    ),
}


@pytest.mark.parametrize(("replicas", "options", "watcher"), WATCHERS.values(), ids=WATCHERS)
def test_a_watcher_holds_a_surge_only_if_the_deployment_would_become_unavailable(replicas, options, watcher):
    why = harm(world(replicas, **options))
    assert f"Available=False for a while, and {watcher} acts" in why if watcher else why == ""


def test_flaggers_canary_is_known_by_its_primary():
    cluster = world(1, pod("copy", of="web-primary-abc", labels={"app": "web-primary"}))
    assert "Flagger" in harm(cluster)  # The owners of the copy have not been read.
    own(cluster, "web-primary", "web-primary-abc")
    assert harm(cluster) == ""
    cluster.owners.parents["web-primary"] = (OwnerRef(*FLAGGER, "web", "canary"),)
    assert "Flagger" in harm(cluster)


def test_a_pod_that_cannot_surge_harms_nobody():
    assert harm(index(hpa(metric(65)), pod("p0", of="web", kind="StatefulSet"))) == ""
