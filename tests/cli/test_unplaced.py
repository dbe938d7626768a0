"""`audit` after an outage of the webhook, against a real operator."""

from tests.harness import build


def test_audit_finds_just_the_pods_that_were_created_unplaced(cluster, operator, podberth):
    cluster.add_node("right", {"pool": "batch"})
    cluster.add_node("wrong")
    cluster.apply_policy(build.policy("pool", {"tier": "batch"}, place={"nodeSelector": {"pool": "batch"}}))
    matched = {"labels": {"tier": "batch"}}
    pods = [cluster.create(build.pod("placed", **matched))]
    operator.stop()
    pods += [cluster.create(build.pod(f"on-{node}", nodeName=node, **matched)) for node in ("right", "wrong")]
    pods += [cluster.create(build.pod("unmatched"))]
    for pod in pods:
        cluster.wait_running(pod)

    result = podberth("audit", "-n", cluster.namespace, "-o", "json", "--kubeconfig", cluster.kubeconfig)
    assert [(finding["name"], finding["reason"]) for finding in result.json()["findings"]] == [
        ("on-right", "PlacementMissed"),
        ("on-wrong", "PlacementMissed"),
        ("on-wrong", "RuleBroken"),
    ]
    assert result.status == 1
