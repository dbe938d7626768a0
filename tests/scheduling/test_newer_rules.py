"""The scheduler's rules of Kubernetes 1.35 and later, for which there is no control plane to compare with."""

import pytest

from podberth.scheduling.fit import check_fit
from tests.harness import build
from tests.harness.index import decoded, index

RESTARTS = {"name": "c", "restartPolicy": "Never", "restartPolicyRules": [{"action": "RestartAllContainers"}]}
GPUS = {"kind": "DeviceClass", "metadata": {"name": "gpus"}, "spec": {"extendedResourceName": "example.com/gpu"}}


@pytest.mark.parametrize(
    ("pod", "cause"),
    [
        (build.pod("p", schedulingGroup={"podGroupName": "g"}), "gang scheduling"),
        (build.pod("p", workloadRef={"name": "w"}), "gang scheduling"),
        (build.pod("p", containers=[RESTARTS]), "RestartAllContainers"),
        (build.pod("p", initContainers=[RESTARTS]), "RestartAllContainers"),
        (build.pod("p", hostNetwork=True, hostUsers=False), "user namespace"),
        (build.pod("p", requests={"example.com/gpu": "1"}), "devices that serve example.com/gpu"),
        (build.pod("p", requests={"deviceclass.resource.kubernetes.io/tpu": "1"}), "devices that serve"),
        (build.pod("p") | {"status": {"extendedResourceClaimStatus": {"resourceClaimName": "c"}}}, "resource claims"),
        (build.pod("p", requests={"example.com/fpga": "1"}, hostUsers=False), None),
        (build.pod("p", containers=[RESTARTS | {"restartPolicyRules": [{"action": "Restart"}]}]), None),
    ],
)
def test_what_is_not_modelled_is_unchecked(pod, cause):
    found = check_fit(decoded(pod), index(build.node("a"), GPUS)).unchecked
    assert [cause in each for each in found] == ([True] if cause else [])


@pytest.mark.parametrize(
    ("wanted", "allocated", "actual", "infeasible", "counted"),
    [
        ("1", "3", "2", False, 3000),
        ("1", "2", "3", False, 3000),
        ("4", "2", "2", False, 4000),
        ("4", "2", "2", True, 2000),
    ],
)
def test_a_resize_of_pod_level_requests(wanted, allocated, actual, infeasible, counted):
    pending = {"type": "PodResizePending", "status": "True", "reason": "Infeasible" if infeasible else "Deferred"}
    status = {"resources": {"requests": {"cpu": actual}}, "allocatedResources": {"cpu": allocated}}
    pod = build.pod("p", resources={"requests": {"cpu": wanted}}) | {"status": status | {"conditions": [pending]}}
    assert decoded(pod).shared.requests["cpu"] == counted


@pytest.mark.parametrize(("prevent", "expected"), [(True, "a"), (False, "abc")])
def test_a_driver_can_rule_out_the_nodes_that_lack_it(prevent, expected):
    def csi_node(name, driver):
        return {"kind": "CSINode", "metadata": {"name": name}, "spec": {"drivers": [{"name": driver}]}}

    driver = {"kind": "CSIDriver", "metadata": {"name": "disk"}, "spec": {"preventPodSchedulingIfMissing": prevent}}
    volume = build.volume("data", csi={"driver": "disk", "volumeHandle": "1"})
    objects = [*map(build.node, "abc"), driver, volume, build.claim("data", volumeName="data")]
    pod = decoded(build.pod("p", claims=["data"]))
    cluster = index(*objects, csi_node("a", "disk"), csi_node("b", "other"))
    assert "".join(sorted(cluster.nodes.names(check_fit(pod, cluster).nodes))) == expected
    assert bool(check_fit(pod, index(*objects)).unchecked) == prevent
