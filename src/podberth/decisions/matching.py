"""Which policies apply to a pod."""

from collections.abc import Iterator
from typing import NamedTuple

from podberth.model import names
from podberth.model.objects import DaemonSet, OwnerRef, Pod
from podberth.model.policy import Match, OwnerMatch, Peer, Policy
from podberth.model.rules import LabelSelector
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import narrowed, selects


class Matched(NamedTuple):
    policies: tuple[Policy, ...] = ()
    undecided: tuple[Policy, ...] = ()  # These depend on an owner that has not been read, and are not applied.
    as_if_active: Policy | None = None  # A DryRun policy to treat as Active.

    @property
    def placing(self) -> tuple[Policy, ...]:
        return tuple(p for p in self.policies if p.spec.place and (p.active or p is self.as_if_active))


_NOTHING = Matched()


def out_of_reach(pod: Pod) -> bool:
    """Nothing reaches mirror pods or podberth's own, or those whose rules were too large to keep."""
    own = pod.labels.get(names.APP_LABEL) == names.APP_NAME
    return own or pod.shared.annotations.mirror is not None or names.TOO_LARGE in pod.shared.unchecked


def match_policies(pod: Pod, cluster: Cluster) -> Matched:
    """In the order in which they apply, DryRun ones included. Daemon pods match none; see `steering_policies`."""
    candidates = cluster.policies.candidates(pod)
    if not candidates or pod.shared.is_daemon:
        return _NOTHING
    verdicts = [(policy, applies(policy, pod, cluster)) for policy in candidates]
    return Matched(
        tuple(policy for policy, verdict in verdicts if verdict),
        tuple(policy for policy, verdict in verdicts if verdict is None),
    )


def steering_policies(daemon_set: DaemonSet, cluster: Cluster) -> list[Policy]:
    pod = daemon_set.template
    return [
        policy
        for policy in cluster.policies.candidates(pod)
        if policy.spec.place and daemon_set.name in named_daemon_sets(policy) and applies(policy, pod, cluster)
    ]


def named_daemon_sets(policy: Policy) -> list[str]:
    owners = policy.spec.match.owners
    return [owner.name for owner in owners if (owner.api_group, owner.kind) == ("apps", "DaemonSet") and owner.name]


def selected_pods(policy: Policy, cluster: Cluster) -> Iterator[Pod]:
    """The pods that the policy's selector picks. `applies` tells which of them it matches."""
    steered = named_daemon_sets(policy)
    for namespace in [policy.namespace] if policy.namespace else cluster.pods.namespaces():
        for pod in cluster.pods.select(namespace, policy.spec.match.pod_selector or LabelSelector()):
            if not pod.shared.is_daemon or (pod.shared.controller and pod.shared.controller.name in steered):
                yield pod


def applies(policy: Policy, pod: Pod, cluster: Cluster) -> bool | None:
    """None if that depends on an owner that has not been read."""
    if policy.namespace != pod.namespace and (policy.namespace or pod.namespace in names.SYSTEM_NAMESPACES):
        return False
    if policy.problems or out_of_reach(pod):
        return False
    included = _meets(policy.spec.match, pod, cluster)
    if included is False:
        return False
    excluded = [_meets(entry, pod, cluster) for entry in policy.spec.exclude]
    if True in excluded:
        return False
    return None if None in excluded else included


def peer_selector(peer: Peer, pod: Pod) -> LabelSelector | None:
    if all(key in pod.labels for key in peer.match_label_keys):
        return narrowed(peer.pod_selector, peer.match_label_keys, pod.labels, "In")
    return None


def _meets(match: Match, pod: Pod, cluster: Cluster) -> bool | None:
    if match.pod_selector and not selects(match.pod_selector, pod.labels):
        return False
    if match.namespace_selector and not selects(match.namespace_selector, cluster.namespaces[pod.namespace]):
        return False
    if not match.owners:
        return True
    ancestry = cluster.owners.ancestry(pod)
    if any(_is(owner, wanted) for owner in ancestry.owners for wanted in match.owners):
        return True
    if pod.shared.is_daemon:
        return False
    return None if ancestry.unknown or _may_lie_beyond(match, ancestry.owners, cluster) else False


def _may_lie_beyond(match: Match, owners: tuple[OwnerRef, ...], cluster: Cluster) -> bool:
    """Whether the chain stops, for want of access, at another kind of the very operator whose kind is wanted."""
    index = cluster.owners
    ends = [owner for owner in owners if owner.group not in index.groups and owner.uid not in index.parents]
    return any(end.group == wanted.api_group and end.kind != wanted.kind for end in ends for wanted in match.owners)


def _is(owner: OwnerRef, wanted: OwnerMatch) -> bool:
    return owner.is_a(wanted.api_group, wanted.kind) and wanted.name in ("", owner.name)
