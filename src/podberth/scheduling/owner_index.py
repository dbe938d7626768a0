"""What is known of pods' owners, and of the owners of those."""

from collections.abc import Iterable
from typing import NamedTuple

from podberth.model import names
from podberth.model.objects import OwnerRef, Pod
from podberth.model.owners import Owner
from podberth.model.workloads import kind_of
from podberth.model.workloads.workload import Workload

MAX_DEPTH = 5


class Ancestry(NamedTuple):
    owners: tuple[OwnerRef, ...]
    unknown: tuple[OwnerRef, ...]  # Those whose own owners have not been read, so that the chain may be longer.


class OwnerIndex:
    """Owns the links from each owner to those above it. All of them come in through `put`."""

    def __init__(self, groups: Iterable[str] = names.OWNER_GROUPS) -> None:
        self.groups = frozenset(groups)
        """A chain ends at an owner outside these API groups, unless its kind is one that podberth knows."""
        self.parents: dict[str, tuple[OwnerRef, ...]] = {}
        """By uid: the owner's own references. Empty for one that has none, or is gone."""
        self.controllers: dict[str, Workload] = {}
        """By uid. The operator reads one only when it considers a move."""
        self.never_enforce: set[str] = set()
        self.gone: set[str] = set()  # Deleted or terminating.

    def follows(self, owner: OwnerRef) -> bool:
        """Whether the owner is read. A custom workload is, but not the rest of its group, such as Argo's Workflows."""
        return owner.group in self.groups or kind_of(owner).is_custom

    def put(self, uid: str, owner: Owner | None) -> None:
        """None stands for one that does not exist."""
        self.parents[uid] = owner.owners if owner else ()
        (self.never_enforce.add if owner and owner.never_enforce else self.never_enforce.discard)(uid)
        if owner is None or owner.terminating:
            self.gone.add(uid)

    def put_workload(self, workload: Workload) -> None:
        """For the commands, which also ask about the pods that it would make next."""
        if workload.traits.keeps_replicas:
            self.controllers[workload.uid] = workload
        if workload.traits.group in self.groups or workload.traits.is_custom:
            for owner in filter(None, (workload.as_owner, workload.go_between)):
                self.put(owner.uid, owner)
        elif workload.as_owner.never_enforce:
            self.never_enforce.add(workload.uid)

    def copy(self) -> "OwnerIndex":
        other = OwnerIndex(self.groups)
        other.parents, other.controllers = dict(self.parents), dict(self.controllers)
        other.never_enforce, other.gone = set(self.never_enforce), set(self.gone)
        return other

    def forget(self, uid: str) -> None:
        del self.parents[uid]
        self.controllers.pop(uid, None)
        self.never_enforce.discard(uid)
        self.gone.discard(uid)

    def ancestry(self, pod: Pod) -> Ancestry:
        return self.chain(pod.shared.owners)

    def chain(self, level: Iterable[OwnerRef]) -> Ancestry:
        """These owners, and all that are above them."""
        found: dict[str, OwnerRef] = {}
        unknown: list[OwnerRef] = []
        for depth in range(1, MAX_DEPTH + 1):
            above: list[OwnerRef] = []
            for owner in level:
                if owner.uid in found:
                    continue
                found[owner.uid] = owner
                if owner.uid in self.parents:
                    above += self.parents[owner.uid]
                elif depth < MAX_DEPTH and self.follows(owner):
                    unknown.append(owner)
            if not above:
                break
            level = above
        return Ancestry(tuple(found.values()), tuple(unknown))

    def workload(self, pod: Pod) -> OwnerRef | None:
        """The topmost controller that is known."""
        top = pod.shared.controller
        for _ in range(MAX_DEPTH - 1):
            above = top and next((owner for owner in self.parents.get(top.uid, ()) if owner.controller), None)
            if not above:
                break
            top = above
        return top

    def surging_workload(self, pod: Pod) -> OwnerRef | None:
        """The workload that a surge would hand the pod to, or has handed it to."""
        owner = pod.shared.controller
        if owner and kind_of(owner).is_go_between:
            owner = next((above for above in self.parents.get(owner.uid, ()) if above.controller), None)
        return owner if kind_of(owner).can_surge else None

    def read_surging_workload(self, pod: Pod) -> Workload | None:
        """The same, if it has been read in full."""
        owner = self.surging_workload(pod)
        return self.controllers.get(owner.uid) if owner else None

    def why_left_alone(self, pod: Pod) -> str:
        """Why no move may touch the pod until its workload has finished an update in steps; empty if one may."""
        if not ((workload := self.read_surging_workload(pod)) and (promotion := workload.promotion)):
            return ""
        if promotion.unfinished:
            return f"{workload} {promotion.unfinished}"
        is_promoted = pod.labels.get(workload.traits.hash_label, promotion.pod_hash) == promotion.pod_hash
        return "" if is_promoted else f"{workload} has promoted another template"

    def unreadable_end(self, pod: Pod) -> OwnerRef | None:
        """An owner outside the groups that are followed, which may have owners of its own."""
        return next((owner for owner in self.ancestry(pod).owners if not self.follows(owner)), None)
