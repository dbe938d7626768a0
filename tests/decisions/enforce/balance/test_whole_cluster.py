"""The rules Duplicates and Load."""

import random
from collections import Counter

import pytest
from msgspec.structs import replace

from podberth.decisions.enforce.balance.workload import Replicas, controller_key
from podberth.decisions.enforce.candidates import workload_candidates
from podberth.model import names
from podberth.model.objects import Pod
from podberth.scheduling.fit import check_fit
from tests.decisions.enforce.balance.workloads import apart, landing_objection, prefers, replica, replicas, spread
from tests.harness import build
from tests.harness.index import index, put

CORES = {"cpu": "10", "memory": "100Gi"}
OPTIONAL_RULES = ["TopologySpread", "Preferences", "Duplicates", "Load"]


def site(nodes, *pods, rules=("Load",), **enforce):
    """A node whose name has two letters is in the zone of the first."""
    built = (build.node(name, {names.ZONE: name[0]} if name[1:] else {}, allocatable=CORES) for name in nodes)
    return index(*built, *pods, build.policy("p", enforce={"rules": list(rules)} | enforce))


def sized(name, node, cpu, memory=0, **options):
    return replica(name, node, app=name, requests={"cpu": str(cpu), "memory": f"{memory}Gi"}, **options)


def candidates(cluster, held=()):
    keys = sorted(set(map(controller_key, cluster.pods)))
    return [each for key in keys for each in workload_candidates(Replicas(key, cluster, lambda pod: pod.name in held))]


def settle(cluster):
    moves = []
    while movable := [each for each in candidates(cluster) if has_room(each, cluster)]:
        pod, target = movable[0].pod, min(cluster.nodes.names(has_room(movable[0], cluster)))
        cluster.put(replace(pod, node=target))
        moves.append((pod.labels["app"], pod.node, target))
        assert len(moves) < 200, "the moves do not end"
    return moves


def has_room(candidate, cluster):
    return check_fit(replace(candidate.pod, name="new", node=""), cluster, candidate.wanted).nodes


@pytest.mark.parametrize(
    ("nodes", "before", "options", "after", "moves"),
    [
        ("abc", "ccc", {}, "abc", 2),
        ("ab", "aab", {}, "aab", 0),
        ("ab", "aaaab", {}, "aaabb", 1),
        (["a1", "a2", "b1"], ["a1", "a2"], {}, ["a2", "b1"], 1),
        (["a1", "a2", "a3", "b1"], ["a1", "a2", "b1", "b1"], {}, ["a1", "a2", "b1", "b1"], 0),
        (["a1", "a2", "b1", "b2"], ["a1"] * 4, {}, ["a1", "a2", "b1", "b2"], 3),
        ("abc", "ccc", {"constraints": [spread("rack", hard=False)]}, "ccc", 0),
        ("abc", "ccc", {"affinity": prefers((1, {build.HOSTNAME: "c"}))}, "ccc", 0),
        ("abc", "ccc", {"nodeSelector": {build.HOSTNAME: "c"}}, "ccc", 0),
        ("abc", "ccc", {"affinity": build.pod_affinity({"app": "web"})}, "ccc", 0),
    ],
)
def test_duplicates_are_parted_in_the_fewest_moves(nodes, before, options, after, moves):
    cluster = site(nodes, *replicas(before, **options), rules=["Duplicates"])
    assert (len(settle(cluster)), sorted(pod.node for pod in cluster.pods)) == (moves, list(after))
    assert candidates(cluster) == []


def test_duplicates_wait_in_silence_for_room_and_heat_no_node():
    pair = replicas("aa", requests={"cpu": "1"})
    full = site("ab", *pair, sized("hog", "b", 10), rules=["Duplicates"])
    waiting = Replicas(controller_key(full.pods.get("default", "web-00")), full)
    assert (workload_candidates(waiting), waiting.awaits_room) == ([], True)
    assert settle(site("ab", *pair, sized("hog", "b", 7.5), rules=["Duplicates", "Load"])) == []
    [found] = candidates(site("ab", *pair, sized("hog", "b", 7.5), rules=["Duplicates"]))
    assert str(found) == "is one of 2 replicas on a, while b has 0"


SMALL = [sized(f"small{n}", "a", 0.45) for n in range(10)]
CRUMBS = [sized(f"crumb{n}", "a", 0.04) for n in range(3)]
NEVER = {"annotations": {names.ENFORCE: "Never"}}
LOADS = {
    "one large pod": ([sized("large", "a", 5), *SMALL], ["large"]),
    "the smallest that is enough": ([sized("large", "a", 5), sized("mid", "a", 2), sized("x", "a", 2.5)], ["mid"]),
    "at the limit": ([sized("large", "a", 5), sized("mid", "a", 3)], []),
    "memory": ([sized("cpu", "a", 5, 20), sized("fat", "a", 1, 30), sized("fatter", "a", 1, 45)], ["fat"]),
    "the large one would heat the other node": (
        [sized("large", "a", 5), *SMALL, sized("other", "b", 2.1)],
        ["small0", "small1", "small2", "small3"],
    ),
    "the large one is protected": ([sized("large", "a", 5, **NEVER), *SMALL], ["small0", "small1", "small2", "small3"]),
    "the large one cannot surge": ([sized("large", "a", 7.5, kind="StatefulSet"), sized("x", "a", 1)], ["x"]),
    "it prefers its node": (
        [sized("x", "a", 5, affinity=prefers((1, {build.HOSTNAME: "a"}))), sized("y", "a", 4, **NEVER)],
        [],
    ),
    "no node stays 10 below": ([sized("x", "a", 1), sized("y", "a", 8, **NEVER), sized("other", "b", 6.1)], []),
    "crumbs that are enough": ([sized("y", "a", 7.95, **NEVER), *CRUMBS], ["crumb0", "crumb1"]),
    "crumbs that are not": ([sized("y", "a", 9, **NEVER), *CRUMBS], []),
    "a pod that asks for nothing": ([sized("x", "a", 0), sized("y", "a", 9, **NEVER)], []),
}


@pytest.mark.parametrize(("pods", "moved"), LOADS.values(), ids=LOADS)
def test_load_takes_the_fewest_pods_that_cool_a_node(pods, moved):
    assert [name for name, _, _ in settle(site("ab", *pods))] == moved


def test_load_names_the_figures_and_goes_to_the_coolest_node():
    cluster = site("abc", sized("large", "a", 5), *SMALL, sized("other", "b", 1), load={"cpu": 90})
    [found] = candidates(cluster)
    assert str(found) == "runs on a node that has 95% of its cpu requested (the limit is 90%)"
    assert list(cluster.nodes.names(found.wanted)) == ["c"]


def test_a_held_pod_lets_others_cool_its_node_and_a_move_under_way_counts_as_done():
    cluster = site("ab", sized("large", "a", 5), sized("mid", "a", 2), sized("x", "a", 2.5))
    assert [each.pod.name for each in candidates(cluster, {"mid"})] == ["mid", "x"]
    cluster.reserve(replace(cluster.pods.get("default", "x"), node="b"))
    assert candidates(cluster) == []


def test_a_replacement_on_a_hot_node_is_taken_back():
    cluster = site("abc", sized("web", "a", 9), sized("other", "c", 1))
    old = cluster.pods.get("default", "web")
    cluster.remove(Pod, "default", "web")
    for node, cpu, why in (("b", 5, ""), ("c", 7.5, "its replacement new landed on c, which is hot too")):
        new = put(cluster, replica("new", node, requests={"cpu": str(cpu)}))
        assert landing_objection(old, [new], "Load", cluster) == why


class Metered:
    """Node a carries a pod that uses 4 cores, and whatever else a test gives it."""

    def __init__(self):
        self.cluster = site(
            "ab", sized("busy", "a", 0.1), sized("idle", "a", 0.1), sized("busier", "a", 0.1), load={"by": "Usage"}
        )
        self.now = 0.0

    def run(self, seconds, a, b=0.0):
        for _ in range(seconds // 15):
            self.now += 15
            used = {"busy": 4000, "idle": 10, "busier": 4500}
            self.cluster.usage.record_pods({p: (used[p.name], 0) for p in self.cluster.pods.on_node("a")})
            self.cluster.usage.record_nodes(
                self.now, {"a": (str(self.now), (a * 100, 0)), "b": (str(self.now), (b * 100, 0))}, 180
            )
        return [each.pod.name for each in candidates(self.cluster)]


def test_usage_moves_nothing_for_a_spike_or_before_it_has_seen_a_whole_window():
    assert Metered().run(165, 100) == []
    metered = Metered()
    assert [metered.run(600, 79), metered.run(60, 100), metered.run(60, 79)] == [[], [], []]
    assert metered.run(180, 95) == ["busy"]
    metered.cluster.usage.fail("it has gone")
    assert candidates(metered.cluster) == []


def test_usage_shuns_a_node_that_was_busy_of_late():
    metered = Metered()
    assert [metered.run(300, 95, 60), metered.run(60, 95, 0), metered.run(180, 95, 0)] == [[], [], ["busy"]]


def test_usage_that_lags_behind_a_move_causes_no_second_one():
    metered = Metered()
    put(metered.cluster, build.node("c", allocatable=CORES))
    assert metered.run(300, 95) == ["busy"]
    gone = metered.cluster.remove(Pod, "default", "busy")
    metered.cluster.usage.note_departure(gone, metered.now)
    assert [metered.run(45, 95), metered.run(300, 55)] == [[], []]


@pytest.mark.parametrize("seed", range(30))
def test_with_every_rule_on_the_moves_end_and_none_heats_a_node_for_load(seed):
    dice = random.Random(seed)
    nodes = [f"{zone}{number}" for zone in "abc" for number in range(dice.randint(1, 3))]
    pods, used = [], Counter()
    for app in "uvwxyz":
        own = dice.choice([{}, {}, {"affinity": apart(app=app)}, {"affinity": prefers((50, {names.ZONE: "a"}))}])
        constraints = [spread(names.ZONE, hard=False, labels={"app": app})] if dice.random() < 0.3 else []
        cpu = dice.choice([0.5, 1, 2, 3])
        for number in range(dice.randint(1, 6)):
            if node := next((name for name in nodes if used[name] + cpu <= 10), None):
                used[node] += cpu
                pods.append(replica(f"{app}-{number}", node, constraints, app=app, requests={"cpu": str(cpu)}, **own))
    strict = {"rules": ["Load"], "load": {"cpu": dice.choice([50, 80])}}
    cluster = site(nodes, *pods, build.policy("a-strict", {"app": "u"}, enforce=strict), rules=OPTIONAL_RULES)
    assert len(settle(cluster)) <= 2 * len(pods)

    cluster = site(nodes, *pods)
    moves = settle(cluster)
    assert all(cluster.room.left(target)["cpu"] >= 3000 for _, _, target in moves)
    assert not {origin for _, origin, _ in moves if used[origin] <= 8}
