"""Each workload's split over pools, wanted and actual. The structs are public JSON."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from podberth.decisions.matching import match_policies
from podberth.decisions.place.pools import why_split_is_unmet
from podberth.decisions.pools.rules import pooling_policy
from podberth.decisions.pools.split import Split, revision_of
from podberth.inspection.workloads import workload_of
from podberth.model.messages import counted
from podberth.model.objects import Pod
from podberth.model.policy import Policy
from podberth.model.workloads import is_handed_over
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster


class PoolCount(Struct, frozen=True, gc=False):
    name: str
    wanted: int
    actual: int  # The pods that have a node there.


class WorkloadSplit(Struct, frozen=True, gc=False):
    kind: str
    namespace: str
    name: str
    policy: str
    pools: tuple[PoolCount, ...]
    outside: int  # The pods on nodes of no pool.
    pending: int
    obstacles: tuple[str, ...]  # Each completes "The workload ...".
    message: str
    moving: int = 0  # The pods in a surge. Each counts where it still serves, in place of its replacement.

    @property
    def workload(self) -> WorkloadKey:
        return WorkloadKey(self.kind, self.namespace, self.name)

    @property
    def is_right(self) -> bool:
        return all(pool.actual == pool.wanted for pool in self.pools)


def splits_of(pods: Iterable[Pod], cluster: Cluster) -> list[WorkloadSplit]:
    """For the workloads of these pods. The revisions of a rollout are added up."""
    if not cluster.policies.with_pools:
        return []
    live = [pod for pod in pods if pod.shared.controller and not (pod.finished or pod.terminating)]
    models = {(pod.namespace, pod.shared.controller): pod for pod in live if not is_handed_over(pod)}
    # Every pod of a revision can be in a surge, with no replacement made yet.
    known = {(pod.namespace, revision_of(pod)) for pod in models.values()}
    in_surges = {(pod.namespace, revision_of(pod)): pod for pod in live if is_handed_over(pod)}
    revisions: dict[WorkloadKey, list[tuple[Split, tuple[Policy, ...]]]] = {}
    for pod in (*models.values(), *(pod for key, pod in in_surges.items() if key not in known)):
        matched = match_policies(pod, cluster)
        if policy := pooling_policy(matched.placing) or pooling_policy(matched.policies):
            placing = matched._replace(as_if_active=policy).placing
            revisions.setdefault(workload_of(pod, cluster), []).append((Split(policy, pod, cluster), placing))
    return [_added_up(key, revisions[key], cluster) for key in sorted(revisions, key=lambda key: (key.namespace, key))]


def _added_up(key: WorkloadKey, revisions: list[tuple[Split, tuple[Policy, ...]]], cluster: Cluster) -> WorkloadSplit:
    wanted, actual, obstacles = Counter[str](), Counter[str](), list[str]()
    moving = 0
    for planned, placing in revisions:
        split = planned.as_it_serves()
        wanted += split.shares
        moving += sum(map(is_handed_over, split.pods))
        actual.update(name for name, pods in split.members.items() for pod in pods if pod.node)
        obstacles += (why for _, why in why_split_is_unmet(planned, placing, cluster))
    names = dict.fromkeys(pool.name for split, _ in revisions for pool in split.pools)
    pools = tuple(PoolCount(name, wanted[name], actual[name]) for name in names)
    policy, pending = revisions[0][0].policy, wanted.total() - actual.total()
    parts = [f"{pool.name} has {pool.actual} of {pool.wanted}" for pool in pools]
    parts += [f"{actual['']} in no pool"] if actual[""] else []
    parts += [f"{pending} Pending"] if pending else []
    message = ", ".join(parts) + (f", with {counted(moving, 'move')} under way" if moving else "")
    message += "" if policy.active else f" (policy {policy} is a dry run)"
    return WorkloadSplit(*key, str(policy), pools, actual[""], pending, tuple(obstacles), message, moving)
