"""Which pools a controller's pods are in, and which they should be in."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from podberth.decisions.pools.rules import nodes_of
from podberth.decisions.pools.seats import seat, seats, shares
from podberth.model.moves import hand_over_of
from podberth.model.objects import Pod
from podberth.model.policy import Policy, Pool
from podberth.model.wire import seconds
from podberth.model.workloads import is_handed_over, kind_of
from podberth.model.workloads.stateful_set import ordinal_of
from podberth.scheduling.cluster import Cluster

_MAX_ORDINAL = 100_000  # Anyone can name a pod.


def revision_of(pod: Pod) -> str:
    """The name of its controller, or of the one that it had before a surge."""
    if note := hand_over_of(pod):
        return note.replica_set
    return pod.shared.controller.name if pod.shared.controller else ""


class Split:
    """The pods of one controller at one moment. Each revision of a rollout has a split of its own.

    Moves that are under way count as done. `unplaced` count as pods that have no pool yet, whether they run, or are
    only predicted.
    """

    def __init__(
        self, policy: Policy, like: Pod, cluster: Cluster, unplaced: Sequence[Pod] = (), instead: Sequence[Pod] = ()
    ) -> None:
        """With `instead`, it is the split of these pods, and takes no notice of moves."""
        self.policy, self.pools, self._cluster, self._like = policy, policy.pools, cluster, like
        self.by_name = {pool.name: pool for pool in self.pools}
        self.nodes = {pool.name: nodes_of(pool, self.pools, cluster.nodes) for pool in self.pools}
        self._controller = controller = like.shared.controller
        self.has_members = kind_of(controller).has_members
        reserved = cluster.reserved.in_namespace(like.namespace) if controller and not instead else ()
        expected = {pod.uid: pod for pod in reserved if pod.shared.controller == controller}
        siblings = instead or (cluster.pods.controlled_by(like.namespace, controller.uid) if controller else ())
        named = {pod.name for pod in unplaced}
        pods = [pod for pod in siblings if not (pod.terminating or pod.uid in expected or pod.name in named)]
        self.unplaced = [pod for pod in pods if pod.gated] + list(unplaced)
        self.pods = [pod for pod in pods if not pod.gated]
        answered = {pod.shared.annotations.replaces for pod in self.pods} if expected else ()
        self.promised = [pod for uid, pod in expected.items() if uid not in answered]
        """The replacements that moves count on, and that have not been given their pools yet."""
        self.size = len(self.pods) + max(len(self.unplaced), len(self.promised))
        self.members: dict[str, list[Pod]] = {name: [] for name in (*self.by_name, "")}
        """By pool. Those that are in none stand under the empty name."""
        self._sort_into_pools()

    def as_it_serves(self) -> "Split":
        """For a reader: a pod in a surge counts where it still serves, and its replacement does not count yet."""
        like, cluster, controller = self._like, self._cluster, self._controller
        if not (controller and (workload := cluster.owners.surging_workload(like))):
            return self
        revision = revision_of(like)
        handed_over = cluster.pods.controlled_by(like.namespace, workload.uid)
        if not (old := [pod for pod in handed_over if not pod.terminating and revision_of(pod) == revision]):
            return self
        since = int(min(seconds(note.since) for pod in old if (note := hand_over_of(pod))))  # Ages are whole seconds.
        own = [] if is_handed_over(like) else self.pods + self.unplaced
        # Without the time of the hand-over, only a pod that is not Ready can be taken for a replacement.
        new = [pod for pod in own if (pod.created >= since if since else not pod.ready)]
        uids = {pod.uid for pod in old}
        new.sort(key=lambda pod: (pod.shared.annotations.replaces not in uids, bool(pod.node), pod.ready, -pod.created))
        replacements = set(new[: len(old)])
        return Split(self.policy, like, cluster, instead=[pod for pod in own if pod not in replacements] + old)

    @cached_property
    def shares(self) -> Counter[str]:
        if self.has_members:
            return Counter(self.seat_of(pod).name for pod in self.pods + self.unplaced)
        return shares(self.pools, self.size)

    @property
    def counts(self) -> Counter[str]:
        present = Counter({name: len(pods) for name, pods in self.members.items()})
        return present + Counter(pod.shared.annotations.pool for pod in self.promised)

    def vacancies(self, counts: Counter[str] | None = None) -> list[tuple[int, Pool]]:
        """The seats that nobody has, in order."""
        left, vacant = Counter(self.counts if counts is None else counts), []
        for position, pool in enumerate(seats(self.pools, self.size)):
            left[pool.name] -= 1
            if left[pool.name] < 0:
                vacant.append((position, pool))
        return vacant

    def misplaced(self) -> dict[Pod, list[Pool]]:
        """The bound pods whose move would bring the split one closer, each with the pools that it could go to."""
        pods = [(name, pod) for name, members in self.members.items() for pod in members if pod.node]
        if self.has_members:
            return {pod: [own] for name, pod in pods if (own := self.seat_of(pod)).name != name}
        counts, short = self.counts, list({pool.name: pool for _, pool in self.vacancies()}.values())
        return {pod: short for name, pod in pods if short and counts[name] > self.shares[name]}

    def pool_of(self, pod: Pod) -> str:
        return self._pool_names.get(pod.uid, "")

    @cached_property
    def _pool_names(self) -> dict[str, str]:
        return {pod.uid: name for name, pods in self.members.items() for pod in pods}

    def seat_of(self, member: Pod) -> Pool:
        return seat(self.pools, min(max((ordinal_of(member) or 0) - self._first_ordinal, 0), _MAX_ORDINAL))

    def pools_at(self, pod: Pod) -> list[Pool]:
        """Those that it can count in. The one that it was given comes first, and then the smallest."""
        given, bit = pod.shared.annotations.pool, self._cluster.nodes.bit(pod.node)
        if not bit:
            return [self.by_name[given]] if given in self.by_name else []
        found = [pool for pool in self.pools if self.nodes[pool.name] & bit]
        return sorted(found, key=lambda pool: (pool.name != given, self.nodes[pool.name].bit_count()))

    @cached_property
    def _first_ordinal(self) -> int:
        owner = self._cluster.owners.controllers.get(self._controller.uid) if self._controller else None
        return owner.first_ordinal if owner else min((ordinal_of(p) or 0 for p in self.pods + self.unplaced), default=0)

    def _sort_into_pools(self) -> None:
        """Where pools overlap, a pod counts where it is needed, so that none moves in vain."""
        known: dict[tuple[str, str], list[Pool]] = {}
        for pod in self.pods:
            if (place := (pod.node, pod.shared.annotations.pool)) not in known:
                known[place] = self.pools_at(pod)
        choices = [(pod, known[pod.node, pod.shared.annotations.pool]) for pod in self.pods]
        for pod, pools in sorted(choices, key=lambda choice: len(choice[1])):
            needing = (pool for pool in pools if self._needs(pool, pod)) if pools[1:] else iter(())
            self.members[next(needing, pools[0]).name if pools else ""].append(pod)

    def _needs(self, pool: Pool, pod: Pod) -> bool:
        if self.has_members:
            return self.seat_of(pod) is pool
        return len(self.members[pool.name]) < self.shares[pool.name]
