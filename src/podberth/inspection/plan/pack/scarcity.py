"""Sizes of pods and of room, in which each resource counts by how scarce the moves of one attempt make it."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

Amounts = Mapping[str, int]


class Scarcity:
    def __init__(self, leaving: Iterable[tuple[Amounts, int]], rooms: list[Amounts], focus: float) -> None:
        """`leaving` has the requests of pods with their number, and `rooms` what is left on each node that stays."""
        wanted = Counter[str]()
        for requests, count in leaving:
            for resource, amount in requests.items():
                wanted[resource] += amount * count
        self._weights: dict[str, float] = {}  # Of one unit, in a size.
        self._scales: dict[str, float] = {}  # Of one unit, in a shape.
        self._wanted = +wanted
        for resource, amount in self._wanted.items():
            offered = max(sum(max(room.get(resource, 0), 0) for room in rooms), amount)
            self._weights[resource] = (amount / offered) ** focus / offered
            self._scales[resource] = (amount / offered) ** 2 / offered * max(len(rooms), 1)

    def size(self, amounts: Amounts) -> float:
        return sum(amounts.get(resource, 0) * weight for resource, weight in self._weights.items())

    def share(self, requests: Amounts) -> float:
        """A pod's largest share in what all leaving pods request."""
        return max((requests.get(resource, 0) / total for resource, total in self._wanted.items()), default=0.0)

    def gain(self, left: Amounts, allocatable: Amounts, requests: Amounts, sign: int) -> float:
        """How much more of the leaving pods' mix a node could take, once such a pod has gone (1) or come (-1)."""
        before = after = math.inf
        for resource, total in self._wanted.items():
            if allocatable.get(resource):
                before = min(before, left[resource] / total)
                after = min(after, (left[resource] + sign * requests.get(resource, 0)) / total)
        return after - before if before < math.inf else 0.0

    def best_fit(self, requests: Amounts, rooms: Iterable[tuple[str, Amounts]], snugness: float) -> str:
        """The node whose room is most like the pod in shape, so that no resource is left over without the others."""
        wants = [(resource, scale, requests.get(resource, 0) * scale) for resource, scale in self._scales.items()]
        length = math.hypot(*(want for _, _, want in wants)) or 1.0
        best, best_score = "", -math.inf
        for name, left in rooms:
            along, square = 0.0, 1e-18
            for resource, scale, want in wants:
                room = left.get(resource, 0) * scale
                along += room * want
                square += room * room
            if (score := along / length / math.sqrt(square) + snugness * along / square) > best_score:
                best, best_score = name, score
        return best
