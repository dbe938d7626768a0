"""The descheduler evicts the one replica of a workload, and never asks again."""

import pytest

from neighbours.descheduler import run_once
from neighbours.plane import evictions_answered
from neighbours.web import NEEDS_SSD, SSD
from tests.harness import is_ready


def start_on_a_wrong_node(cluster, web, **options):
    cluster.add_node("home", SSD)
    web.start(affinity=NEEDS_SSD, **options)
    cluster.add_node("spare", SSD)
    cluster.label("home", {"disk": "hdd"})


def test_one_eviction_moves_the_pod(descheduler_binary, podberth, cluster, web):
    podberth.enforce("Drain")
    start_on_a_wrong_node(cluster, web)

    run_once(cluster, descheduler_binary)
    assert web.wait_moved() == "spare"
    assert (web.outages(), web.pods_created()) == ([], 2)
    podberth.assert_one_surge("Drain", asked_by="descheduler")


@pytest.mark.parametrize("rules", [["NodeAffinity", "Drain"], ["NodeAffinity"]], ids="+".join)
def test_a_pod_in_a_surge_is_shielded(descheduler_binary, podberth, cluster, web, rules):
    podberth.enforce(*rules)
    start_on_a_wrong_node(cluster, web, start_seconds=30)
    replacement = web.replacement()

    before = evictions_answered(cluster)
    run_once(cluster, descheduler_binary)
    assert evictions_answered(cluster) > before
    assert not is_ready(cluster.get(replacement)), "the descheduler ended too late to test anything"
    assert web.wait_moved() == "spare"
    assert (web.outages(), web.pods_created()) == ([], 2)
    podberth.assert_one_surge("NodeAffinity", asked_by="descheduler")
