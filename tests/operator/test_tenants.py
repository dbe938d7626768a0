"""What one namespace writes affects that namespace alone."""

from podberth.model import names
from tests.harness import build, condition, eventually
from tests.operator.place.shapes import POOL, annotation, gates, lands, node_terms, told, wide_affinity, wide_value
from tests.operator.service import is_placed, place_everything
from tests.operator.steer.daemons import settles_on


def steers(*daemon_sets):
    return {"owners": [{"apiGroup": "apps", "kind": "DaemonSet", "name": name} for name in daemon_sets]}


def limit_of(cluster, policy):
    return condition(cluster.get(policy), "LimitExceeded").get("message", "")


def test_crossed_terms_stop_at_a_limit_that_the_policys_status_names(cluster, operator):
    cluster.add_node("fits", dict.fromkeys("abcdef", wide_value(7, 0)))
    cluster.add_node("plain")
    wide = [
        cluster.apply(build.policy(key, {"app": "pod"}, place={"affinity": wide_affinity(key, 16, 100)}))
        for key in "ab"
    ]
    steering = [
        cluster.apply(
            build.policy(f"steer-{key}", match=steers("agent"), place={"affinity": wide_affinity(key, 16, 1)})
        )
        for key in "abcdef"
    ]
    cluster.apply_policy(build.policy("rocket", match=steers("agent🚀"), place=POOL))

    pod, agent = cluster.create(build.pod("pod")), cluster.create(build.daemon_set("agent"))

    assert (lands(cluster, pod), len(node_terms(pod))) == ("fits", 16)
    told(cluster, pod, "LimitExceeded", "/b)", "256 KiB")
    settles_on(cluster, agent, ["fits"])
    eventually(lambda: ["256 KiB" in limit_of(cluster, policy) for policy in wide], equals=[False, True])
    eventually(lambda: ["256 terms" in limit_of(cluster, p) for p in steering], equals=[False] * 2 + [True] * 4)
    assert condition(cluster.get(wide[1]))["status"] == "True"

    cluster.delete(steering[0])
    cluster.delete(pod)
    eventually(lambda: [limit_of(cluster, policy) for policy in (wide[1], steering[2])], equals=["", ""])


def test_a_namespace_past_its_allowance_loses_only_its_own_placement(cluster, operator):
    cluster.add_node("n")
    greedy = cluster.add_namespace()

    def large(number):
        values = [f"{number}-{each:04}".ljust(63, "x") for each in range(1000)]
        expressions = [{"key": f"key-{key}", "operator": "In", "values": values} for key in range(12)]
        match = {"podSelector": {"matchExpressions": expressions}}
        return build.policy(f"large-{number}", namespace=greedy, match=match, place=POOL)

    for number in range(2):
        cluster.apply_policy(large(number))
    refused = cluster.apply_policy(large(2), ready=False)
    assert "2 MiB" in condition(refused)["message"]
    cluster.apply_policy(build.policy("all", namespace=greedy, place={"nodeSelector": {"kubernetes.io/os": "linux"}}))

    oversized = [
        build.pod(
            f"pod-{number}",
            namespace=greedy,
            affinity=wide_affinity(f"key-{number}", 16, 800),
            schedulingGates=[{"name": names.GATE}, {"name": "example.com/theirs"}],
        )
        for number in range(3)
    ]
    pods = [cluster.create(pod) for pod in oversized]
    assert [annotation(pod, names.PLACED_BY) for pod in pods] == [None] * 3
    told(cluster, pods[2], "LimitExceeded", "2 MiB")
    eventually(lambda: gates(cluster.get(pods[2])), equals=["example.com/theirs"])

    place_everything(cluster)
    assert is_placed(cluster)
