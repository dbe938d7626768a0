"""Karpenter grows the pools of a split, and its consolidation does not fight Duplicates and Load."""

import time
from collections import Counter
from pathlib import Path

import yaml

from neighbours.karpenter import CAPACITY_TYPE, LARGE, SMALL
from neighbours.web import PATIENCE
from tests.harness import build, eventually, is_ready, name_of, node_of
from tests.operator.enforce.scenes import History
from tests.operator.journal import Journal

RECIPE = Path(__file__).parents[1] / "examples" / "pools" / "karpenter.yaml"
MIXED = {"labels": {"capacity": "mixed"}, "requests": {"cpu": "500m"}}
BOTH = ("on-demand", "spot")
QUIET_SECONDS = 60  # Karpenter looks for something to consolidate every 10 s, and thinks it over for 15.


def split(cluster):
    kinds = {name_of(node): node["metadata"]["labels"].get(CAPACITY_TYPE) for node in cluster.list("Node")}
    return dict(Counter(kinds.get(node_of(pod)) if is_ready(pod) else "unready" for pod in cluster.pods("web")))


def test_both_pools_grow_from_nothing(karpenter, podberth, cluster):
    karpenter.set_pool(capacity=BOTH)
    cluster.apply_policy(yaml.safe_load(RECIPE.read_text()))
    cluster.create(build.deployment("web", 7, **MIXED))
    eventually(lambda: split(cluster), equals={"on-demand": 2, "spot": 5}, seconds=PATIENCE)
    assert cluster.list("PodMove") == []


def test_replicas_fall_back_and_return_once_spot_can_be_had(karpenter, podberth, cluster):
    karpenter.set_pool()
    policy = yaml.safe_load(RECIPE.read_text())
    policy["spec"]["place"]["wait"], policy["spec"]["enforce"]["after"] = "20s", "0s"
    cluster.apply_policy(policy)
    cluster.create(build.deployment("web", 5, **MIXED))
    eventually(lambda: split(cluster).get("on-demand"), equals=5, seconds=PATIENCE)
    history = History(cluster)

    karpenter.set_pool(capacity=BOTH)
    eventually(lambda: split(cluster), equals={"on-demand": 2, "spot": 3}, seconds=PATIENCE)
    returns = [move["status"]["phase"] for move in cluster.list("PodMove") if move["spec"]["rule"] == "Pools"]
    assert (len(returns), history.fewest_available("web")) == (3, 5)


def test_duplicates_and_load_come_to_rest_beside_consolidation(karpenter, podberth, cluster):
    karpenter.set_pool(types=[LARGE])
    for app in ("a", "b", "c"):
        cluster.wait_pods(cluster.create(build.deployment(app, 6, requests={"cpu": "1"})), 6, seconds=PATIENCE)
    cluster.scale(build.deployment("c"), 2)
    cluster.wait_pods("c", 2)
    history = History(cluster)

    with Journal(cluster, "Pod", lambda kind, _: kind == "ADDED") as created:
        podberth.enforce("Duplicates", "Load", "Drain")
        eventually(lambda: created.entries, message="podberth parts replicas that Karpenter has packed")
        karpenter.set_pool(types=[LARGE, SMALL], consolidateAfter="0s")
        launched = karpenter.nodes_launched()

        def is_quiet():
            return time.monotonic() > created.entries[-1].seen_at + QUIET_SECONDS

        eventually(is_quiet, seconds=2 * PATIENCE + QUIET_SECONDS, message="the moves end")
    moves = Counter(move["spec"]["rule"] for move in cluster.list("PodMove"))
    print(
        f"moves {dict(moves)}, {karpenter.nodes_launched() - launched} nodes launched, {len(cluster.list('Node'))} left"
    )
    assert moves["Drain"], "Karpenter consolidated nothing, so this shows nothing"
    assert [history.fewest_available(app) for app in "abc"] == [6, 6, 2]
