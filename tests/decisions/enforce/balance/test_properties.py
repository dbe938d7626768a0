"""Random workloads on random clusters."""

from collections import Counter
from itertools import permutations
from random import Random

import pytest
from msgspec.structs import replace

from podberth.decisions.enforce.balance.workload import Replicas, controller_key
from podberth.decisions.enforce.candidates import best_proposals
from podberth.decisions.enforce.destination import destinations
from podberth.model.objects import OwnerRef
from podberth.scheduling.fit import check_fit
from tests.decisions.enforce.balance.workloads import (
    BALANCE_RULES,
    HOST,
    ZONE,
    all_moves,
    apart,
    balance_move,
    landing_objection,
    layout_of,
    make_move,
    prefers,
    replicas,
    spread,
)
from tests.harness import build
from tests.harness.index import index

TEAM = {"team": "shop"}


def random_nodes(dice):
    def node(name):
        labels = {ZONE: dice.choice("xyz"), "rack": dice.choice(["1", "2", "3", None]), "pool": dice.choice("ppq")}
        taints = dice.choice([[]] * 6 + [["gpu"], ["leaving:PreferNoSchedule"]])
        return build.node(name, labels, taints=taints, allocatable={"pods": dice.choice(["3", "110", "110"])})

    return [node(name) for name in "abcdefg"]


def random_workload(dice, app="web", counted=None):
    constraints = []
    for key in dice.sample([ZONE, "rack", HOST], dice.randint(0, 3)):
        hard = dice.random() < 0.4
        fields = {"maxSkew": dice.choice([1, 1, 2]), "minDomains": dice.choice([None, None, 4]) if hard else None}
        fields["nodeAffinityPolicy"], fields["nodeTaintsPolicy"] = dice.choices(["Honor", "Ignore"], k=2)
        constraints.append(spread(key, hard=hard, labels=counted or {"app": app}, **fields))
    wishes = [(dice.randint(1, 100), labels) for labels in ({ZONE: "x"}, {"rack": "2"}) if dice.random() < 0.5]
    affinity = prefers(*wishes) | (apart(dice.choice([HOST, "rack"]), 40, app) if dice.random() < 0.4 else {})
    nodes = dice.choices("abcdefg"[: dice.randint(1, 7)], k=dice.randint(1, 9))
    selector = dice.choice([{}, {}, {"pool": "p"}])
    return replicas(nodes, constraints, app=app, labels=TEAM, affinity=affinity, nodeSelector=selector)


def reachable_scores(cluster):
    """By trying every move of every pod, and scoring each from scratch."""
    before = layout_of(cluster)
    fitting = check_fit(replace(before.model, name="new", node=""), cluster, destinations(before.model, cluster)).nodes
    for pod in {pod.node: pod for pod in before.pods}.values():
        for node in cluster.nodes.names(fitting):
            cluster.put(replace(pod, node=node))
            after = layout_of(cluster)
            score = after.score
            cluster.put(pod)
            pairs = list(zip(before.spread, after.spread, strict=True))
            hides = any(old.level(pod.node) is not None and old.level(node) is None for old, _ in pairs)
            if not hides and all(new.excess <= old.excess for old, new in pairs if old.part == 0):
                yield score


def test_every_move_is_the_best_improvement_and_the_moves_end():
    moved = 0
    for seed in range(250):
        dice = Random(seed)
        cluster = index(*random_nodes(dice), *random_workload(dice))
        while True:
            before, best = layout_of(cluster).score, min(reachable_scores(cluster), default=None)
            if not make_move(cluster, pick=dice.choice):
                assert best is None or best >= before, f"seed {seed}"
                break
            assert layout_of(cluster).score == best < before, f"seed {seed}"
            moved += 1
    assert moved > 200


def test_the_landing_check_accepts_every_node_that_a_move_wants():
    checked = 0
    for seed in range(250):
        dice = Random(seed)
        cluster = index(*random_nodes(dice), *random_workload(dice))
        if not ((move := balance_move(layout_of(cluster))) and move.has_room):
            continue
        deployment = OwnerRef("apps/v1", "Deployment", "web", "deployment", True)
        cluster.put(old := replace(move.pod, shared=replace(move.pod.shared, controller=deployment)))
        for node in (*cluster.nodes.names(move.wanted), old.node):
            cluster.put(new := replace(move.pod, name="new", node=node))
            assert bool(landing_objection(old, [new], move.breach.rule, cluster)) == (node == old.node), f"seed {seed}"
            checked += 1
    assert checked > 200


def test_workloads_that_count_each_other_come_to_rest():
    moved = 0
    for seed in range(250):
        dice, apps = Random(seed), ("web", "db", "cache")
        cluster = index(*random_nodes(dice), *(pod for app in apps for pod in random_workload(dice, app, TEAM)))
        rounds = 0
        while [app for app in apps if make_move(cluster, app, pick=dice.choice)]:
            rounds += 1
            assert rounds < 60, f"seed {seed}"
        moved += rounds
    assert moved > 200


def fewest_moves(counts, max_skew):
    """By breadth-first search."""
    level, moves = {tuple(sorted(counts))}, 0
    while not any(state[-1] - state[0] <= max_skew for state in level):
        steps = list(permutations(range(len(counts)), 2))
        level = {
            tuple(sorted(count - (i == origin) + (i == target) for i, count in enumerate(state)))
            for state in level
            for origin, target in steps
            if state[origin]
        }
        moves += 1
    return moves


@pytest.mark.parametrize("hard", [True, False])
def test_with_one_constraint_the_moves_are_the_fewest_possible(hard):
    for seed in range(150):
        dice = Random(seed)
        zones, max_skew = "uvwxy"[: dice.randint(2, 5)], dice.randint(1, 3)
        nodes = {f"{zone}{i}": zone for zone in zones for i in range(dice.randint(1, 2))}
        placed = dice.choices(list(nodes), [dice.random() ** 4 + 1e-6 for _ in nodes], k=dice.randint(1, 16))
        pods = replicas(placed, [spread(hard=hard, maxSkew=max_skew)])
        cluster = index(*(build.node(name, {ZONE: zone}) for name, zone in nodes.items()), *pods)
        counts = Counter(nodes[node] for node in placed)
        expected = fewest_moves([counts[zone] for zone in zones], max_skew)
        assert len(all_moves(cluster, pick=dice.choice)) == expected, f"seed {seed}"
        assert layout_of(cluster).spread[0].skew <= max_skew


@pytest.mark.parametrize("key", [ZONE, HOST])
def test_a_large_workload_that_is_not_read_again_gets_the_same_proposals(key):
    dice, rules = Random(2), [spread(key, hard=False)]
    nodes = [build.node(name, {ZONE: zone}) for name, zone in zip("abcdef", "xxyyzz", strict=True)]
    cluster = index(*nodes, *replicas(dice.choices("aaabc", k=90), rules, affinity=prefers((1, {ZONE: "y"}))))
    owner, unmoved = controller_key(next(iter(cluster.pods))), set(cluster.pods)

    def proposals(of):
        return best_proposals(of, lambda rule, pod: rule in BALANCE_RULES and pod in unmoved)

    kept = Replicas(owner, cluster)
    while found := proposals(Replicas(owner, cluster)):
        assert proposals(kept) == found
        unmoved.remove(pod := found[0].pod)
        cluster.put(replace(pod, node=dice.choice(sorted(cluster.nodes.names(found[0].wanted)))))
        kept = kept.after_move_of(pod)
    assert not proposals(kept)
    assert len(unmoved) <= 60
