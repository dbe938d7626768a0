"""A pool is upgraded node by node."""

import random
from collections import Counter

from tests.harness import READY_AFTER, build, eventually, node_of
from tests.operator.enforce.scenes import RECREATE, History
from tests.operator.evictions.drains import DRAIN, add_budget, ask

NODES = [f"old-{number}" for number in range(15)]


def test_only_workloads_that_cannot_surge_lose_a_replica(cluster, operator):
    cluster.apply_policy(build.cluster_policy("drains", enforce=DRAIN))
    for node in NODES:
        cluster.add_node(node)
    chance, options = random.Random(1), {"annotations": {READY_AFTER: "300ms"}, "requests": {"cpu": "1"}}
    surging = {f"web-{number}": chance.choice((1, 1, 2, 3)) for number in range(24)}
    for name, replicas in surging.items():
        spread = {"topologyKey": build.HOSTNAME, "maxSkew": 1, "whenUnsatisfiable": "ScheduleAnyway"}
        extras = (
            {},
            {"affinity": build.pod_anti_affinity({"app": name})},
            {"topologySpreadConstraints": [spread | {"labelSelector": {"matchLabels": {"app": name}}}]},
        )
        cluster.create(build.deployment(name, replicas, **options, **chance.choice(extras)))
    for name in list(surging)[::4]:
        add_budget(cluster, name, **chance.choice(({"minAvailable": 1}, {"maxUnavailable": 0}, {"maxUnavailable": 1})))
    cluster.create(build.stateful_set("db", 1, **options))
    cluster.create(build.stateful_set("queue", 1, **options))
    cluster.create(build.deployment("singleton", 1, spec=RECREATE, **options))
    wanted = surging | {"db": 1, "queue": 1, "singleton": 1}
    cluster.wait_pods(None, sum(wanted.values()), seconds=60)
    history = History(cluster)

    for node in NODES:
        cluster.add_node(node.replace("old", "new"))
        cluster.cordon(node)

        def is_empty(node=node):
            return not [ask(cluster, pod) for pod in cluster.pods() if node_of(pod) == node]

        eventually(is_empty, message=f"the drain of {node} has ended")
        cluster.delete("Node", node)

    pods = cluster.wait_pods(None, sum(wanted.values()))
    assert Counter(pod["metadata"]["labels"]["app"] for pod in pods) == wanted
    fewest = {name: extremes.fewest_ready for name, extremes in history.extremes().items()}
    assert fewest == surging | {"db": 0, "queue": 0, "singleton": 0}
