"""Which workloads a change makes the balancer score again."""

from types import SimpleNamespace

from podberth.decisions.enforce.moves import Moves
from podberth.decisions.matching import match_policies
from podberth.model.objects import Pod
from podberth.operator.enforce.balancer import Balancer
from tests.decisions.enforce.balance.workloads import replica, replicas, spread, zoned
from tests.harness import build
from tests.harness.index import put


def test_a_pod_event_queues_only_the_workloads_that_count_the_pod():
    apps = [f"app{number}" for number in range(20)]
    pods = [pod for app in apps for pod in replicas("ab", [spread(labels={"app": app})], app=app)]
    pods += replicas("ab", [spread(labels={"team": "x"})], app="counting", labels={"team": "x"})
    cluster = zoned("ab", build.policy("p", enforce={"rules": ["TopologySpread"]}), *pods)
    queued, listeners = set(), {}
    queue = SimpleNamespace(add_after=lambda key, _: queued.add(key))
    cache = SimpleNamespace(listen=listeners.__setitem__)
    balancer = Balancer(SimpleNamespace(cluster=cluster, cache=cache, queue=lambda *_: queue), Moves(cluster))

    def queued_by(old, new):
        queued.clear()
        listeners[Pod](old, new)
        if new:
            balancer.note(new, match_policies(new, cluster))
        return {controller.removeprefix("ReplicaSet-") for _, controller in queued}

    for pod in list(cluster.pods):
        assert queued_by(None, pod) >= {pod.labels["app"]}
    for workload in {(pod.namespace, pod.shared.controller.uid) for pod in cluster.pods}:
        balancer._choose(workload)

    assert queued_by(cluster.remove(Pod, "default", "app3-00"), None) == {"app3"}
    new = put(cluster, replica("new", "a", [spread(labels={"app": "app7"})], app="app7", labels={"team": "x"}))
    assert queued_by(None, new) == {"app7", "counting"}
