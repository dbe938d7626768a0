"""The pod that would take another's place. This is the only module of Enforce that knows how pods are placed."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.matching import Matched, match_policies
from podberth.decisions.place.placement import Stage, as_placed, patience, pin_of, place, resubmitted, wrong_pin
from podberth.decisions.place.pools import pools_for_replacement, why_it_falls_back, why_its_pool_is_outdated
from podberth.decisions.pools.rules import PoolChoice
from podberth.model.objects import Labels, Pod, SharedPodSpec
from podberth.model.policy import Policy
from podberth.model.rules import Placement
from podberth.model.wire import seconds
from podberth.model.workloads import HASH_LABELS
from podberth.model.workloads.stateful_set import REVISION_LABEL
from podberth.model.workloads.workload import Workload
from podberth.scheduling.admission import with_admission_defaults
from podberth.scheduling.cluster import Cluster

ADDED_BY_CONTROLLERS = (
    *HASH_LABELS,
    REVISION_LABEL,
    "statefulset.kubernetes.io/pod-name",
    "apps.kubernetes.io/pod-index",
)


class Placed(NamedTuple):
    pod: Pod  # As the scheduler would see it.
    policies: tuple[Policy, ...]
    pin: str
    waits_for: str


def placed_afresh(
    submitted: Pod, policies: Sequence[Policy], cluster: Cluster, pool: PoolChoice | None = None
) -> Placed:
    """Without `pool` it gets no pool's rules. Only the rule Pools moves a pod for those."""
    outcome = place(submitted, policies, cluster, Stage.AFRESH, pool=pool)
    return Placed(as_placed(submitted, outcome), outcome.policies, outcome.pin, outcome.waits_for)


def without_placing(pod: Pod) -> Pod:
    """The pod with the fields that it had before podberth placed it, on no node."""
    return resubmitted(pod)


def possible_pools(pod: Pod, policies: Sequence[Policy], cluster: Cluster) -> Sequence[PoolChoice | None]:
    """Those that its replacement may get, the best first. Just None if it has no pools."""
    return pools_for_replacement(pod, policies, cluster) or (None,)


def why_placed_in_vain(pod: Pod, policies: Sequence[Policy], cluster: Cluster) -> tuple[str, float] | None:
    """Why a Pending pod should not wait for its pin or its pool any more, and how long its policies let it wait."""
    if why := wrong_pin(pod, policies, cluster):
        return f"waits for {pod.shared.annotations.pinned_to}, but {why}", patience(policies)
    if not pod.shared.annotations.pool or pin_of(pod):
        return None
    why = why_its_pool_is_outdated(pod, policies, cluster) or why_it_falls_back(pod, policies, cluster)
    wait = patience([policy for policy in policies if policy.pools][:1])
    # The pod that it replaces is kept only until its move's deadline, so half of that time is left for the fallback.
    moves = (each.spec for each in cluster.moves.open(pod.namespace))
    limits = (
        seconds(m.deadline) - seconds(m.started_at) for m in moves if m.pod_uid == pod.shared.annotations.replaces
    )
    return (why, min(wait, next(limits, math.inf) / 2)) if why else None


def template_owner(pod: Pod, cluster: Cluster) -> Workload | None:
    """The workload or ReplicaSet whose template the replacement comes from, if it has been read."""
    controller, owners = pod.shared.controller, cluster.owners
    if controller is None:
        return None
    return owners.read_surging_workload(pod) or owners.controllers.get(controller.uid)


def surge_slots(pod: Pod, cluster: Cluster) -> int:
    """How many pods of its workload may surge at once: as many as a rollout would add, and at least one."""
    owner = template_owner(pod, cluster)
    return max(owner.traits.most_extra(owner.strategy, owner.replicas), 1) if owner else 1


def as_submitted(pod: Pod, cluster: Cluster) -> Pod:
    """The replacement as its controller would send it: from the current template, or else like the running pod.

    In a rollout that is paused or stuck, a ReplicaSet's template is not its Deployment's. The commands read only the
    Deployment's, so there the running pod stands in for the other.
    """
    own, controller = resubmitted(pod), pod.shared.controller
    owner = (cluster.owners.controllers.get(controller.uid) if controller else None) or template_owner(pod, cluster)
    if owner is None or not owner.has_template or keeps_its_revision(pod, owner):
        return own
    if owner.traits.go_between and (owner.paused or owner.outdated or owner.unobserved):
        return own
    template = owner.template
    labels = Labels(template.labels | {key: pod.labels[key] for key in ADDED_BY_CONTROLLERS if key in pod.labels})
    own = replace(own, labels=pod.labels if labels == pod.labels else labels, node=template.node)
    if _is_made_from(pod, own.shared.placement, owner):
        return replace(own, shared=_with_what_webhooks_add(template.shared, own.shared))
    member_claims = tuple(claim for claim in pod.claims if claim.endswith(f"-{pod.name}"))
    return replace(
        own,
        shared=_owned_like(template.shared, pod.shared),
        claims=template.claims + member_claims,
        ephemeral_claims=template.ephemeral_claims,
    )


def predicted(pod: Pod, matched: Matched, cluster: Cluster) -> tuple[Pod, Matched]:
    """The replacement as podberth's webhook would receive it, and the policies that would match it then."""
    submitted = with_admission_defaults(as_submitted(pod, cluster), cluster)
    if submitted.labels is pod.labels:
        return submitted, matched
    return submitted, match_policies(submitted, cluster)._replace(as_if_active=matched.as_if_active)


def keeps_its_revision(pod: Pod, owner: Workload) -> bool:
    """Whether it is a member of a StatefulSet that a partition keeps on an older template."""
    return _is_outdated(pod, owner) and owner.is_below_partition(pod)


def is_rolling_out(pod: Pod, owner: Workload, cluster: Cluster) -> bool:
    if owner.unobserved or not (owner.outdated and owner.revision):
        return owner.unobserved or owner.outdated
    # A StatefulSet's status also looks outdated while a member is terminating, so its pods decide.
    members = (p for p in cluster.pods.select(pod.namespace, owner.selector) if p.shared.controller)
    return any(_is_outdated(member, owner) and not keeps_its_revision(member, owner) for member in members)


def _is_outdated(pod: Pod, owner: Workload) -> bool:
    return bool(owner.revision) and pod.labels.get(REVISION_LABEL, owner.revision) != owner.revision


def _is_made_from(pod: Pod, own: Placement, owner: Workload) -> bool:
    """A ReplicaSet records no revision, so a pod that lacks a rule of the template is taken to be older than it."""
    template = owner.template.shared.placement
    return (
        not _is_outdated(pod, owner)
        and template.node_selector.items() <= own.node_selector.items()
        and template.node_terms in (None, own.node_terms)
        and len(template.affinity_terms) <= len(own.affinity_terms)
        and len(template.anti_affinity_terms) <= len(own.anti_affinity_terms)
    )


@lru_cache(maxsize=512)
def _owned_like(template: SharedPodSpec, running: SharedPodSpec) -> SharedPodSpec:
    return replace(template, owners=running.owners, controller=running.controller)


@lru_cache(maxsize=512)
def _with_what_webhooks_add(template: SharedPodSpec, running: SharedPodSpec) -> SharedPodSpec:
    """The running pod differs from its template by what webhooks added, which will be added again, and by later edits.

    The two cannot be told apart, so the prediction takes whichever is harder to schedule.
    """
    placement, plain = running.placement, template.placement
    requests = running.requests | {
        name: max(amount, running.requests.get(name, 0)) for name, amount in template.requests.items()
    }
    if (placement.node_selector, placement.node_terms) == (plain.node_selector, plain.node_terms):
        # A webhook that picks nodes brings its own tolerations, and so does a request for an extended resource.
        for_resources = tuple(t for t in placement.tolerations if t.key in requests and t not in plain.tolerations)
        placement = replace(placement, tolerations=plain.tolerations + for_resources)
    return replace(
        _owned_like(template, running),
        placement=placement,
        requests=requests,
        annotations=running.annotations,
        host_ports=running.host_ports,
        priority=running.priority,
        unchecked=running.unchecked,
        security=running.security,
    )
