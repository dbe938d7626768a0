"""The commands read HorizontalPodAutoscalers, in whatever version a chart still writes them."""

import json

import pytest

from podberth.model.decoding import DECODERS
from tests.decisions.enforce.test_neighbours import WEB, hpa, metric
from tests.harness import build

OLDER = {
    "autoscaling/v1": {"targetCPUUtilizationPercentage": 80},
    "autoscaling/v2beta1": {"metrics": [{"resource": {"name": "memory", "targetAverageUtilization": 80}}]},
}


@pytest.mark.parametrize("version", OLDER)
def test_a_manifest_of_an_older_version_is_read(ask, version):
    manifest = hpa() | {"apiVersion": version, "spec": {"scaleTargetRef": WEB, "maxReplicas": 3, **OLDER[version]}}
    answer = ask([build.node("a"), build.pod("p", nodeName="a")], "plan", manifests=[manifest])
    assert (answer["status"], answer["actions"]) == (0, [])


def test_a_snapshot_has_what_a_real_api_server_says_of_one(cluster):
    wanted, reading = metric(65)
    wanted["resource"]["target"]["type"] = "Utilization"
    created = cluster.create(hpa((wanted | {"type": "Resource"}, reading)) | {"status": None})
    cluster.set_status(created, {"desiredReplicas": 1, "currentMetrics": [reading | {"type": "Resource"}]})
    (item,) = (
        each for each in json.loads(cluster.podberth("snapshot").stdout)["items"] if each["kind"] == created["kind"]
    )
    found = DECODERS[item["kind"]](json.dumps(item).encode())
    assert (found.target.name, found.grows_below, found.usage_known) == ("web", 5, True)
