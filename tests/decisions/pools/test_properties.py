"""After any order of scaling, rollouts and lost nodes, the split ends right in the fewest moves."""

import random
from math import ceil

import pytest
from msgspec.structs import replace

from tests.decisions.pools.fleet import Fleet, pool

NODES = ("steady-1", "steady-2", "reserved-1", "spot-1", "spot-2")


def random_pools(dice):
    first = dice.choice([1, 2, 5, "10%", "30%", "50%", "67%"])
    middle = [pool("reserved", dice.randint(1, 3))] if dice.random() < 0.3 else []
    return [pool("steady", first), *middle, pool("spot")]


def right_split(pools, replicas):
    """As the reference says it: each pool in turn gets its number, or its percentage rounded up."""
    split, left = {}, replicas
    for each in pools:
        share = each.get("replicas", left)
        split[each["name"]] = min(left, share if isinstance(share, int) else ceil(int(share[:-1]) * replicas / 100))
        left -= split[each["name"]]
    return {name: pods for name, pods in split.items() if pods}


def roll_out(fleet, pools, replicas, dice, revision):
    """As a Deployment does, with new pods that become Ready in any order."""
    surge, unavailable = dice.choice([(1, 0), (0, 1), (3, 0), (3, 2), (replicas, 0)])
    old, fleet.current = fleet.current, revision
    share = right_split(pools, replicas).get("steady", 0)
    while True:
        fleet.scale(min(replicas, replicas + surge - len(fleet.pods(old))), ready=False)
        ready = [each for each in fleet.pods(revision) if each.ready]
        fleet.scale(min(len(fleet.pods(old)), max(replicas - unavailable - len(ready), 0)), old)
        assert fleet.standing(ready=True).get("steady", 0) >= share - unavailable
        if len(ready) == replicas and not fleet.pods(old):
            return
        if starting := [each for each in fleet.pods(revision) if not each.ready]:
            # The first pool is the slowest, which is the worst case.
            first = min(starting, key=lambda each: (each.node.startswith("steady"), dice.random()))
            fleet.cluster.put(replace(first, ready=True))


@pytest.mark.parametrize("seed", range(25))
def test_the_split_ends_right_in_the_fewest_moves(seed):
    dice = random.Random(seed)
    pools, replicas = random_pools(dice), dice.randint(1, 16)
    fleet = Fleet(pools, NODES)
    fleet.scale(replicas)
    for step in range(8):
        event = dice.choice(["scale", "scale", "rollout", "lose a node", "lose a pool", "edit", "delete"])
        if event == "scale":
            fleet.scale(replicas := dice.randint(1, 16))
        elif event == "rollout":
            roll_out(fleet, pools, replicas, dice, f"rs{step + 1}")
        elif event == "delete":
            fleet.remove(dice.choice(fleet.pods()))
            fleet.scale(replicas)
        elif event == "lose a node":
            fleet.lose(lost := dice.choice(["steady-1", "spot-2"]))
            fleet.add_node(lost)
        elif event == "lose a pool":
            kind = dice.choice(["steady", "spot"])
            for name in (f"{kind}-1", f"{kind}-2"):
                fleet.lose(name)
            fleet.fall_back()
            assert sum(fleet.standing(ready=True).values()) == replicas
            fleet.scale(replicas := dice.randint(1, replicas))
            for name in (f"{kind}-1", f"{kind}-2"):
                fleet.add_node(name)
        else:
            fleet.set_pools(pools := random_pools(dice))
        right, standing = right_split(pools, replicas), fleet.standing()
        fewest = sum(max(pods - standing.get(name, 0), 0) for name, pods in right.items())
        assert fewest == 0 or event in ("lose a pool", "edit"), event
        assert (fleet.mend(), fleet.standing()) == (fewest, right), event
