"""Random clusters whose pods have no rules, and an exact solver for the small ones."""

import random
from functools import cache
from typing import NamedTuple

from tests.cli.dumps import deployed
from tests.harness import build

NODE_TYPES = ((4000, 16384), (8000, 16384), (8000, 32768), (16000, 32768), (16000, 65536))
CPUS = (100, 250, 250, 500, 500, 1000, 1000, 1500, 2000, 3000)
LARGE_CPUS = (700, 1000, 1300, 1500, 2000, 2500, 3000, 3500)


class Plain(NamedTuple):
    """Sizes are millicores and MiB."""

    nodes: dict[str, tuple[int, int]]
    apps: list[tuple[tuple[int, int], list[str]]]  # The size of a pod, and the node of each.

    def objects(self):
        found = [build.node(name, allocatable=quantities(size)) for name, size in self.nodes.items()]
        for number, (size, hosts) in enumerate(self.apps):
            found += deployed(f"app{number}", hosts, requests=quantities(size))
        return found


def quantities(size):
    return {"cpu": f"{size[0]}m", "memory": f"{size[1]}Mi"}


def plain_cluster(seed, count, *, cpus=CPUS, types=NODE_TYPES, most_pods=10**9, load=None):
    dice = random.Random(seed)
    types, usual = dice.sample(types, dice.randint(1, min(3, len(types)))), dice.uniform(0.25, 0.7)
    nodes = {f"n{number}": dice.choice(types) for number in range(count)}
    left, apps = dict(nodes), []
    wanted = [(load or usual) * sum(size[resource] for size in nodes.values()) for resource in (0, 1)]
    while min(wanted) > 0 and most_pods > 0:
        cpu, hosts = dice.choice(cpus), []
        size = cpu, int(cpu * dice.choice([1, 2, 2, 4, 4, 6]) * 1.024)
        for _ in range(min(dice.choice([1, 1, 2, 3, 3, 6]), most_pods)):
            most_pods, wanted = most_pods - 1, [a - b for a, b in zip(wanted, size, strict=True)]
            tried = dice.sample(list(nodes), min(count, 20))
            if host := next((name for name in tried if _fits(size, left[name])), None):
                left[host] = _minus(left[host], size)
                hosts.append(host)
        apps += [(size, hosts)] if hosts else []
    return Plain(nodes, apps)


def fewest_nodes(cluster):
    """By trying every set of pods on each node, as if any pod could go anywhere at once."""
    pods = [size for size, hosts in cluster.apps for _ in hosts]
    sums = [(0, 0)]
    for cpu, memory in pods:
        sums += [(a + cpu, b + memory) for a, b in sums]
    sizes = list(cluster.nodes.values())

    @cache
    def fewest(node, rest):
        if not rest or node == len(sizes):
            return len(sizes) + 1 if rest else 0
        best, some = fewest(node + 1, rest), rest
        while some:
            if _fits(sums[some], sizes[node]):
                best = min(best, 1 + fewest(node + 1, rest & ~some))
            some = (some - 1) & rest
        return best

    return fewest(0, len(sums) - 1)


def _fits(size, room):
    return size[0] <= room[0] and size[1] <= room[1]


def _minus(room, size):
    return room[0] - size[0], room[1] - size[1]
