"""Karpenter takes the node of a workload that has one replica."""

import pytest

from neighbours.karpenter import LARGE, SMALL
from neighbours.web import NEEDS_SSD, PATIENCE, SSD
from podberth.sandbox.cluster import named
from tests.harness import build, eventually, is_ready, name_of

ROOM_FOR_ONE = {"cpu": "1500m"}


def wait_drained(cluster, web):
    """Return the workload's new node, once the old one has gone."""
    __tracebackhide__ = True
    eventually(lambda: web.home not in nodes(cluster), seconds=PATIENCE, message="the drain ends")
    return web.wait_moved()


def nodes(cluster):
    return [name_of(node) for node in cluster.list("Node")]


def test_consolidation_onto_another_node(karpenter, podberth, cluster, web):
    podberth.enforce("Drain")
    karpenter.set_pool()
    web.start()
    cluster.add_node("spare", allocatable=ROOM_FOR_ONE)

    karpenter.set_pool(consolidateAfter="0s")
    assert [wait_drained(cluster, web)] == nodes(cluster) == ["spare"]
    assert (web.outages(), karpenter.nodes_launched(), web.pods_created()) == ([], 0, 2)
    podberth.assert_one_surge("Drain", asked_by="karpenter")


def test_consolidation_onto_a_cheaper_node(karpenter, podberth, cluster, web):
    podberth.enforce("Drain")
    karpenter.set_pool(types=[LARGE])
    web.start()

    karpenter.set_pool(types=[LARGE, SMALL], consolidateAfter="0s")
    new = wait_drained(cluster, web)
    assert (web.outages(), karpenter.nodes_launched(), web.pods_created()) == ([], 1, 2)
    assert nodes(cluster) == [new]
    podberth.assert_one_surge("Drain", asked_by="karpenter")


def test_a_drifted_node_is_replaced(karpenter, podberth, cluster, web):
    podberth.enforce("Drain")
    karpenter.set_pool(image="1")
    web.start()

    karpenter.set_pool(image="2")
    new = wait_drained(cluster, web)
    assert (web.outages(), karpenter.nodes_launched(), web.pods_created()) == ([], 1, 2)
    assert nodes(cluster) == [new]
    podberth.assert_one_surge("Drain", asked_by="karpenter")


def test_an_expired_node_is_drained_past_a_budget(karpenter, podberth, cluster, web):
    podberth.enforce("Drain")
    cluster.create(build.disruption_budget("web", minAvailable=1))
    karpenter.set_pool(expire_after="40s")
    web.start()

    # The first node keeps its expiry, and the next gets none. That is drift too, which this pool may not act on.
    karpenter.set_pool(budgets=[{"nodes": "0"}])
    new = wait_drained(cluster, web)
    assert (web.outages(), karpenter.nodes_launched(), web.pods_created()) == ([], 1, 2)
    assert nodes(cluster) == [new]
    podberth.assert_one_surge("Drain", asked_by="karpenter")


@pytest.mark.parametrize("rules", [["NodeAffinity", "Drain"], ["NodeAffinity"]], ids="+".join)
def test_a_pod_in_a_surge_is_shielded(karpenter, podberth, cluster, web, rules):
    podberth.enforce(*rules)
    karpenter.set_pool()
    web.start(start_seconds=30, affinity=NEEDS_SSD)
    claim = karpenter.claim_of(web.home)
    cluster.add_node("spare", SSD, allocatable=ROOM_FOR_ONE)
    cluster.label(web.home, {"disk": "hdd"})
    replacement = web.replacement()

    # Karpenter heeds the annotation that podberth puts on the old pod, so its drain waits without asking the webhook.
    cluster.delete(claim)
    eventually(lambda: cluster.events(named("Node", web.home), "FailedDraining"), message="the drain begins")
    assert not is_ready(cluster.get(replacement)), "Karpenter came too late to test anything"
    assert wait_drained(cluster, web) == "spare"
    assert (web.outages(), karpenter.nodes_launched(), web.pods_created()) == ([], 0, 2)
    podberth.assert_one_surge("NodeAffinity")
