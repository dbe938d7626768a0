"""The pool of a workload's first replica, its second, and so on. No seat depends on how many come after it."""

from collections import Counter
from functools import lru_cache
from math import ceil

from podberth.model.policy import Pool
from podberth.model.units import scaled


def seats(pools: tuple[Pool, ...], replicas: int) -> list[Pool]:
    return [pools[position] for position in _at_least(pools, replicas)[:replicas]]


def seat(pools: tuple[Pool, ...], position: int) -> Pool:
    return pools[_at_least(pools, position + 1)[position]]


def shares(pools: tuple[Pool, ...], replicas: int) -> Counter[str]:
    return Counter(pool.name for pool in seats(pools, replicas))


def _at_least(pools: tuple[Pool, ...], replicas: int) -> list[int]:
    return _order(tuple(pool.replicas or 0 for pool in pools[:-1]), 1 << replicas.bit_length())


@lru_cache(maxsize=128)
def _order(sizes: tuple[int | str, ...], replicas: int) -> list[int]:
    """Each goes to the first pool that is below its share.

    Rounding up every percentage anew would take a replica from the last pool as the workload grows, and cost a move.
    """
    order, taken = [], Counter[int]()
    for total in range(1, replicas + 1):
        below = (position for position, size in enumerate(sizes) if taken[position] < scaled(size, total, ceil))
        order.append(chosen := next(below, len(sizes)))
        taken[chosen] += 1
    return order
