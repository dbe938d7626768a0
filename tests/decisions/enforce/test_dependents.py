"""Which pods and workloads a change has judged again."""

import pytest

from podberth.decisions.enforce.balance.workload import Replicas, controller_key
from podberth.decisions.enforce.dependents import TrackedWorkloads, pods_affected_by
from podberth.model.objects import Pod
from tests.decisions.enforce.balance.workloads import replica, replicas, spread, zoned
from tests.harness import build
from tests.harness.index import put


def test_a_pod_event_concerns_only_the_workloads_that_count_the_pod():
    apps = [f"app{number}" for number in range(20)]
    pods = [pod for app in apps for pod in replicas("ab", [spread(labels={"app": app})], app=app)]
    pods += replicas("ab", [spread(labels={"team": "x"})], app="counting", labels={"team": "x"})
    cluster = zoned("ab", build.policy("p", enforce={"rules": ["TopologySpread"]}), *pods)
    tracked = TrackedWorkloads(cluster)
    assert all(tracked.track(Replicas(controller_key(pod), cluster)) for pod in cluster.pods)

    def concerned(old, new):
        return {key.uid.removeprefix("ReplicaSet-") for key in tracked.affected_by(old, new)}

    assert concerned(cluster.remove(Pod, "default", "app3-00"), None) == {"app3"}
    new = put(cluster, replica("new", "a", [spread(labels={"app": "app7"})], app="app7", labels={"team": "x"}))
    assert concerned(None, new) == {"app7", "counting"}


def test_a_pod_that_leaves_concerns_its_followers_and_nobody_else():
    follower = replica("cache", "a", app="cache", affinity=build.pod_affinity({"app": "web"}))
    cluster = zoned("ab", replica("web", "a"), follower, replica("other", "a", app="other"))
    change = (cluster.remove(Pod, "default", "web"), None)
    assert {pod.name for pod in pods_affected_by([change], cluster)} == {"web", "cache"}


@pytest.mark.parametrize(
    ("staying", "going", "coming", "concerned"), [(40, 1, 0, 0), (40, 0, 1, 0), (1, 40, 0, 1), (1, 0, 40, 1)]
)
def test_in_a_crowded_domain_only_changes_that_start_or_end_a_breach_concern_the_others(
    staying, going, coming, concerned
):
    apart = build.pod_anti_affinity({"app": "web"}, "zone")
    named = {"stays": "a" * staying, "goes": "a" * going, "far": "b" * 40}
    pods = (replica(f"{name}-{n}", on, affinity=apart) for name, nodes in named.items() for n, on in enumerate(nodes))
    cluster = zoned("ab", *pods)
    changes = [(cluster.remove(Pod, "default", f"goes-{n}"), None) for n in range(going)]
    changes += [(None, put(cluster, replica(f"comes-{n}", "a", affinity=apart))) for n in range(coming)]
    others = {pod.name for pod in pods_affected_by(changes, cluster) if pod.name.startswith(("stays", "far"))}
    assert len(others) == concerned
