"""What is known of pods' owners, and of the owners of those."""

from collections.abc import Iterable
from typing import NamedTuple

from podberth.model import names
from podberth.model.objects import OwnerRef, Pod

MAX_DEPTH = 5


class Ancestry(NamedTuple):
    owners: tuple[OwnerRef, ...]
    unknown: tuple[OwnerRef, ...]  # Those whose own owners have not been read, so that the chain may be longer.


class OwnerIndex:
    def __init__(self, groups: Iterable[str] = names.OWNER_GROUPS) -> None:
        self.groups = frozenset(groups)
        """A chain ends at an owner outside these API groups."""
        self.parents: dict[str, tuple[OwnerRef, ...]] = {}
        """By uid: the owner's own references. Empty for one that has none, or is gone."""

    def ancestry(self, pod: Pod) -> Ancestry:
        found: dict[str, OwnerRef] = {}
        unknown: list[OwnerRef] = []
        level: Iterable[OwnerRef] = pod.traits.owners
        for depth in range(1, MAX_DEPTH + 1):
            above: list[OwnerRef] = []
            for owner in level:
                if owner.uid in found:
                    continue
                found[owner.uid] = owner
                if owner.uid in self.parents:
                    above += self.parents[owner.uid]
                elif depth < MAX_DEPTH and owner.group in self.groups:
                    unknown.append(owner)
            if not above:
                break
            level = above
        return Ancestry(tuple(found.values()), tuple(unknown))

    def workload(self, pod: Pod) -> OwnerRef | None:
        """The topmost controller that is known."""
        top = pod.traits.controller
        for _ in range(MAX_DEPTH - 1):
            above = top and next((owner for owner in self.parents.get(top.uid, ()) if owner.controller), None)
            if not above:
                break
            top = above
        return top
