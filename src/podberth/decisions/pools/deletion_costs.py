"""Deletion costs under which a ReplicaSet gives up its last seats first, however far it is scaled in."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby

from podberth.decisions.pools.seats import seats
from podberth.decisions.pools.split import Split
from podberth.model.objects import Pod
from podberth.model.policy import Pool


def seat_costs(taken: Sequence[Pool]) -> list[int]:
    """Neighbouring seats of one pool share a cost. So under "two here, the rest there", only those two need one."""
    return [1 - run for run, (_, alike) in enumerate(groupby(pool.name for pool in taken)) for _ in alike]


def deletion_costs(split: Split, *, is_outgoing: bool) -> dict[Pod, int]:
    """A pod keeps its cost wherever that is one of the right ones.

    In a rollout, new pods may be Ready in any order. So an outgoing revision keeps its first pool to the last.
    """
    if is_outgoing:
        return {pod: 1 - position for position, pods in enumerate(split.members.values()) for pod in pods}
    taken = seats(split.pools, split.size)
    by_seat, costs = seat_costs(taken), {}
    surplus = min(by_seat, default=0) - 1
    for name, pods in split.members.items():
        own = [cost for cost, pool in zip(by_seat, taken, strict=True) if pool.name == name][: len(pods)]
        needed, others = Counter(own + [surplus] * (len(pods) - len(own))), []
        for pod in sorted(pods, key=lambda pod: (pod.created, pod.name)):
            if needed[pod.deletion_cost.value]:
                needed[pod.deletion_cost.value] -= 1
                costs[pod] = pod.deletion_cost.value
            else:
                others.append(pod)
        costs |= zip(others, needed.elements(), strict=True)
    return costs


def may_be_given_a_cost(pod: Pod) -> bool:
    """A user's own cost is left alone, and so is the one with which a surge is being undone."""
    cost = pod.deletion_cost
    return (cost.is_podberths or not cost.is_set) and pod.shared.annotations.saved_deletion_cost is None


def outgoing(revisions: dict[str, list[Pod]]) -> set[str]:
    """Of a workload's controllers, by uid, those that a rollout is emptying: all but the one that began last."""
    began = {uid: min(pod.created for pod in pods) for uid, pods in revisions.items()}
    return {uid for uid in began if any(began[other] >= began[uid] for other in began if other != uid)}
