"""Which pods and workloads must be judged again after a change. The operator and `plan` both ask here."""

from collections.abc import Iterable, Iterator

from podberth.decisions.changes import Change, matters, pod_moved, versions
from podberth.decisions.enforce.balance.workload import ControllerKey, Replicas, controller_key
from podberth.decisions.enforce.reasons import reasons
from podberth.decisions.enforce.reasons.reason import Sweep, sweeps_for
from podberth.decisions.matching import match_policies
from podberth.model.moves import PodMove
from podberth.model.objects import Namespace, Node, Pod, one_of_each
from podberth.model.policy import Policy
from podberth.model.rules import LabelSelector
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import SelectorIndex, selects


def pods_affected_by(changes: Iterable[Change], cluster: Cluster) -> Iterator[Pod | Sweep]:
    """Ask once the index holds the changes. A pod may be named twice, or in a version that has gone."""
    changes = [(old, new) for old, new in changes if matters(old, new)]
    for old, new in changes:
        changed = new or old
        if isinstance(changed, Pod):
            yield changed
        elif isinstance(changed, Node):
            yield from cluster.pods.on_node(changed.name)
        elif isinstance(changed, Namespace):
            yield Sweep(changed.name)
        elif isinstance(changed, PodMove) and changed.is_requested:
            yield from filter(None, [cluster.pods.get(changed.namespace, changed.spec.pod)])
        elif isinstance(changed, Policy):
            yield from (each for p in versions(old, new) if isinstance(p, Policy) for each in sweeps_for(p, cluster))
    for reason in reasons() if changes else ():
        if kinds := reason.watches(cluster):
            watched = ((old, new) for old, new in changes if isinstance(new or old, kinds))
            yield from reason.affected_by(watched, cluster)


class TrackedWorkloads:
    """Owns the set of workloads that a reason judges as a whole, each filed under the pods that it counts.

    A change to a node concerns them all.
    """

    def __init__(self, cluster: Cluster) -> None:
        self.counted: dict[ControllerKey, list[LabelSelector | None]] = {}
        self._cluster = cluster
        self._counters: SelectorIndex[tuple[ControllerKey, int]] = SelectorIndex()

    def track(self, replicas: Replicas) -> bool:
        """Returns whether any reason may have proposals for these replicas."""
        key, cluster = replicas.key, self._cluster
        policies = {policy for pod in one_of_each(replicas.pods) for policy in match_policies(pod, cluster).policies}
        rules = frozenset(rule for policy in policies if policy.spec.enforce for rule in policy.spec.enforce.rules)
        stakes = [reason.counted_pods(replicas) for reason in reasons(rules, for_workloads=True)]
        selectors = list(dict.fromkeys(selector for each in stakes for selector in each or ()))
        has_stake = any(each is not None for each in stakes)
        if self.counted.get(key) != (selectors if has_stake else None):
            for number in range(len(self.counted.pop(key, ()))):
                self._counters.remove((key, number))
            if has_stake:
                self.counted[key] = selectors
            for number, selector in enumerate(selectors):
                self._counters.add((key, number), (key.namespace,), selector)
        return has_stake

    def affected_by(self, old: Pod | None, new: Pod | None) -> Iterator[ControllerKey]:
        """Those that the pod has left, that count it, or whose node it has joined."""
        if new and new.occupies and not (old and old.node and old.shared.requests == new.shared.requests):
            yield from self.on_node(new.node)
        for pod in versions(old, new) if self.counted else ():
            if (own := controller_key(pod)) in self.counted and (new is None or controller_key(new) != own):
                yield own
            if pod.node and pod_moved(old, new):
                counters = self._counters.candidates(pod.namespace, pod.labels)
                yield from (key for key, number in counters if selects(self.counted[key][number], pod.labels))

    def on_node(self, node: str) -> Iterator[ControllerKey]:
        """Those that may have new proposals, now that the node carries more."""
        for reason in reasons(for_workloads=True) if self.counted else ():
            keys = map(controller_key, reason.neighbours_affected(node, self._cluster))
            yield from (key for key in keys if key in self.counted)
