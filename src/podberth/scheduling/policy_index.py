"""The policies, filed so that a pod is compared with just those that might match it."""

from collections.abc import Iterator

from podberth.model.objects import Pod
from podberth.model.policy import LoadLimits, Policy
from podberth.model.rules import LabelSelector
from podberth.scheduling.selectors import ANY_NAMESPACE, SelectorIndex


class PolicyIndex:
    """Owns the policies, and the selectors of those that are valid."""

    def __init__(self) -> None:
        self.by_key: dict[tuple[str, str], Policy] = {}
        self.placing: dict[Policy, None] = {}
        self.with_peers: dict[Policy, None] = {}  # Those whose placement depends on other pods.
        self.with_pools: dict[Policy, None] = {}
        self.load_limits: dict[Policy, LoadLimits] = {}
        self._selectors: SelectorIndex[tuple[str, str]] = SelectorIndex()

    def __iter__(self) -> Iterator[Policy]:
        return iter(self.by_key.values())

    def put(self, policy: Policy) -> Policy | None:
        old = self.remove(policy.namespace, policy.name)
        self.by_key[policy.key] = policy
        if policy.spec.place:
            self.placing[policy] = None
        if policy.peer_selectors:
            self.with_peers[policy] = None
        if policy.pools:
            self.with_pools[policy] = None
        if limits := policy.load_limits:
            self.load_limits[policy] = limits
        if not policy.problems:
            selector = policy.spec.match.pod_selector or LabelSelector()
            self._selectors.add(policy.key, (policy.namespace or ANY_NAMESPACE,), selector)
        return old

    def remove(self, namespace: str, name: str) -> Policy | None:
        self._selectors.remove((namespace, name))
        if old := self.by_key.pop((namespace, name), None):
            self.placing.pop(old, None)
            self.with_peers.pop(old, None)
            self.with_pools.pop(old, None)
            self.load_limits.pop(old, None)
        return old

    def candidates(self, pod: Pod) -> list[Policy]:
        """In the order in which they apply."""
        if not self.by_key:
            return []
        policies = [self.by_key[key] for key in self._selectors.candidates(pod.namespace, pod.labels)]
        return sorted(policies, key=lambda policy: policy.order)
