"""Pods without rules: the lower bound is never too high, the answer comes close to it, and every move has room."""

import random

import pytest

from tests.cli.dumps import deployed
from tests.cli.pack.plain_clusters import LARGE_CPUS, NODE_TYPES, Plain, fewest_nodes, plain_cluster
from tests.harness import build


def check_moves(cluster, answer):
    """Plays the moves that name their node in their order, and then the rest, with no help from podberth."""
    pods = {f"app{n}-{i}": (size, host) for n, (size, hosts) in enumerate(cluster.apps) for i, host in enumerate(hosts)}
    named = [word[4:] for line in answer["pack"]["commands"] for word in line.split() if word.startswith("pod/")]
    destinations = {action["name"]: action["to"] for action in answer["actions"]}
    assert (len(named), len(destinations)) == (answer["pack"]["directed"], answer["pack"]["moves"])
    for name in dict.fromkeys([*named, *destinations]):
        pods[name] = pods[name][0], (node := destinations[name])
        used = map(sum, zip(*(size for size, host in pods.values() if host == node), strict=True))
        assert all(amount <= most for amount, most in zip(used, cluster.nodes[node], strict=True)), name
    assert not {host for _, host in pods.values()} & set(answer["pack"]["nodes"])


@pytest.mark.parametrize("seed", range(20))
def test_an_exact_solver_lies_between_the_lower_bound_and_the_answer(ask, seed):
    count = random.Random(seed).randint(3, 7)
    cluster = plain_cluster(seed, count, cpus=LARGE_CPUS, types=NODE_TYPES[:3], most_pods=9)
    answer = ask(cluster.objects(), "plan", "--pack")
    bound, kept = answer["pack"]["lowerBound"], count - len(answer["pack"]["nodes"])
    assert bound <= fewest_nodes(cluster) <= kept <= bound + 1
    check_moves(cluster, answer)


@pytest.mark.parametrize(("seed", "count"), [(1, 15), (5, 15), (3, 40), (4, 120)])
def test_it_keeps_at_most_two_percent_or_one_node_more_than_the_bound(ask, seed, count):
    cluster = plain_cluster(seed, count)
    answer = ask(cluster.objects(), "plan", "--pack")
    bound = answer["pack"]["lowerBound"]
    assert bound <= count - len(answer["pack"]["nodes"]) <= max(bound * 1.02, bound + 1)
    check_moves(cluster, answer)


def test_the_bound_knows_that_large_pods_waste_room(ask):
    cluster = Plain({f"n{i}": (8000, 32768) for i in range(12)}, [((3000, 1024), [f"n{i}" for i in range(12)])])
    pack = ask(cluster.objects(), "plan", "--pack")["pack"]
    assert (pack["lowerBound"], len(pack["nodes"]), pack["moves"], pack["directed"]) == (6, 6, 6, 0)


def test_of_like_nodes_those_with_the_fewest_pods_go(ask):
    objects = [*map(build.node, "abcd"), *deployed("web", "aaaaaabccccccdd", requests={"cpu": "2"})]
    pack = ask(objects, "plan", "--pack")["pack"]
    assert (pack["nodes"], pack["moves"]) == (["b", "d"], 3)
    assert pack["commands"] == ["kubectl cordon b d", "podberth move --from b --from d -A"]


def test_a_large_pod_is_sent_to_its_node_before_small_ones_can_take_its_room(ask):
    nodes = {"a": (8000, 32768), "b": (8000, 32768), "c": (4000, 32768)}
    apps = [((5000, 100), ["a"]), ((6900, 100), ["b"]), ((3000, 100), ["c"]), ((1000, 100), ["c"])]
    assert ask(Plain(nodes, apps).objects(), "plan", "--pack")["pack"]["commands"] == [
        "kubectl cordon c",
        "podberth move pod/app2-0 -n default --to a",
        "podberth move --from c -A",
    ]


def test_a_pod_of_a_node_that_stays_makes_room(ask):
    nodes = {"a": (8000, 32768), "b": (8000, 32768), "c": (4000, 32768)}
    apps = [((4000, 100), ["a"]), ((2000, 100), ["a"]), ((6000, 100), ["b"]), ((4000, 100), ["c"])]
    answer = ask((cluster := Plain(nodes, apps)).objects(), "plan", "--pack")
    assert (answer["pack"]["nodes"], answer["pack"]["moves"]) == (["c"], 2)
    assert "leaves a to make room there" in answer["actions"][0]["message"]
    check_moves(cluster, answer)


def test_no_request_names_more_nodes_than_a_pod_move_can_hold(ask):
    names = [f"n{i}" for i in range(150)]
    commands = ask([*map(build.node, names), *deployed("web", names)], "plan", "--pack")["pack"]["commands"]
    assert sorted(command.count("--from") for command in commands if "--from" in command) == [20, 64, 64]
