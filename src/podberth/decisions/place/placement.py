"""Place: what policies make of a pod, or why it must wait."""

import math
from collections.abc import Collection, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.limits import within_limits
from podberth.decisions.merge import with_pod_rules
from podberth.decisions.place.circles import dependencies_without_circles
from podberth.decisions.place.doubts import with_doubts
from podberth.decisions.place.node_rules import apply_node_rules, pin_to
from podberth.decisions.place.originals import additions, without_additions
from podberth.decisions.place.ties import Dependencies, Placing, Wait, find_dependencies, is_long_running, placing_of
from podberth.decisions.pools.rules import PoolChoice, nodes_of, pooling_policy
from podberth.model import names
from podberth.model.messages import Note, Rule, some
from podberth.model.objects import DeletionCost, Pod
from podberth.model.policy import DEFAULT_WAIT, Policy
from podberth.model.rules import Placement, describe_terms, label_pairs
from podberth.model.units import format_duration, parse_duration
from podberth.model.wire import decode
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.pod_terms import as_stored

MAX_WAIT_SECONDS = 24 * 3600.0
NOTHING_ADDED = "none"
_MAX_REASONS = 8


class Stage(Enum):
    ADMISSION = auto()
    """The pod is being created, and the index may not have heard of pods made just before it."""
    BLIND_ADMISSION = auto()
    """The pod is being created while a watch is down, so whatever depends on other pods is put off."""
    AFRESH = auto()
    """The pod is only predicted: this is what would become of it if it were created now."""
    RELEASE = auto()
    """The pod exists and is gated. It is in the index, so every pod made before it is too."""


class PlacementResult(NamedTuple):
    policies: tuple[Policy, ...]
    placement: Placement
    notes: tuple[Note, ...] = ()
    pin: str = ""
    waits_for: str = ""  # Why the pod must stay gated. It is empty if the pod may be scheduled.
    wait_until: float = 0.0
    tied_to: str = ""  # The one node that it can run on, with or without a pin.
    pool: PoolChoice | None = None


def place(
    pod: Pod,
    policies: Sequence[Policy],
    cluster: Cluster,
    stage: Stage,
    now: float = 0.0,
    *,
    vacated: Mapping[str, float] | None = None,
    pool: PoolChoice | None = None,
    unwatched: Collection[str] = (),
) -> PlacementResult:
    """`pod.node`, if set, is a preset nodeName. `now` and `vacated` matter for a release only.

    `vacated` gives the claims whose holder has just gone, each with the time until which a replacement is expected.
    `pool` is what `pools` chose for it. Admission cannot count a workload's pods, so there it is gated instead.
    `unwatched` has the kinds whose watch is down.
    """
    kept, notes = within_limits(policies)
    placing, applied_policies, placement = placing_of(kept), tuple(kept), pod.shared.placement
    if stage == Stage.RELEASE:
        notes += _policies_gone(pod, applied_policies)
    if not placing:
        return PlacementResult((), placement, tuple(notes))
    if stage != Stage.RELEASE:
        for _, rules in placing:
            placement = with_pod_rules(placement, rules)
        placement = _with_priority_class(placement, placing, cluster, notes)
        pod = pod if placement is pod.shared.placement else pod.with_placement(placement)
    needs = (dependencies_without_circles if stage == Stage.RELEASE else find_dependencies)(pod, placing, cluster)
    if not pod.node:
        needs = with_doubts(needs, pod, placing, cluster, unwatched) if unwatched else needs
        started = pod.created if stage == Stage.RELEASE else now
        waits = [(started + _wait_seconds(wait.policy), wait) for wait in _waits(pod, placing, needs, stage)]
        if vacated:
            waits += _waits_for_replacements(pod, needs, vacated)
        if stage in (Stage.ADMISSION, Stage.BLIND_ADMISSION) and (pooling := pooling_policy(kept)):
            waits.append((math.inf, Wait(pooling, "podberth has yet to give it a pool", precautionary=True)))
        if pending := [(deadline, wait) for deadline, wait in waits if deadline > now]:
            why = "; ".join(list(dict.fromkeys(wait.why for _, wait in pending))[:_MAX_REASONS])
            return PlacementResult(
                applied_policies, placement, tuple(notes), waits_for=why, wait_until=min(d for d, _ in pending)
            )
        notes += [_wait_expired_note(wait) for _, wait in waits if not wait.precautionary]
    pool = pool and _pool_of_its_tie(pool, needs, cluster)
    applied = apply_node_rules(pod, placing, needs, cluster, gated=stage == Stage.RELEASE, pool=pool)
    notes += needs.notes + applied.notes
    if pool and pool.pool and pool.fell_back_from:
        message = f"runs in pool {pool.pool.name}, as no node of pool {pool.fell_back_from} would take it"
        notes.append(Note(Rule.POOLS, "FellBack", f"{message} (policy {pool.policy})"))
    return PlacementResult(
        applied_policies, applied.placement, tuple(notes), applied.pin, tied_to=applied.tied_to, pool=pool
    )


def _pool_of_its_tie(choice: PoolChoice, needs: Dependencies, cluster: Cluster) -> PoolChoice:
    """To leave out the pool's selector would not do, since the node of the tie may need another pool's tolerations."""
    tied, pools = cluster.nodes.bit(needs.tie.node) if needs.tie else 0, choice.policy.pools
    there = [pool for pool in pools if nodes_of(pool, pools, cluster.nodes) & tied] if tied else []
    keeps = choice.policy.spec.place and choice.policy.spec.place.on_conflict == "Keep"
    return (
        PoolChoice(choice.policy, there[0], replaces=choice.replaces)
        if there and not keeps and choice.pool not in there
        else choice
    )


def _waits_for_replacements(pod: Pod, needs: Dependencies, vacated: Mapping[str, float]) -> list[tuple[float, Wait]]:
    """A StatefulSet makes the new holder only after the old one has gone. In between, the claim looks unused."""
    if is_long_running(pod) or (needs.tie and needs.tie.rule != Rule.FOLLOW):
        return []
    return [
        (
            min(vacated[claim], pod.created + _wait_seconds(wait.policy)),
            wait._replace(why=f'claim "{claim}" has just lost its holder, which may be replaced'),
        )
        for wait in needs.waits
        if (claim := wait.unused_claim) in vacated
    ]


def _policies_gone(pod: Pod, policies: Sequence[Policy]) -> list[Note]:
    gone = [name for name in pod.shared.annotations.placing_policies if name not in map(str, policies)]
    message = f"is released without policy {some(gone)}, which was deleted or no longer applies"
    return [Note(Rule.HELD, "PolicyGone", message)] if gone else []


def _waits(pod: Pod, placing: Placing, needs: Dependencies, stage: Stage) -> list[Wait]:
    if stage in (Stage.AFRESH, Stage.RELEASE):
        return [wait for wait in needs.waits if not wait.precautionary]
    if stage == Stage.ADMISSION:
        return needs.waits
    return needs.waits + [
        Wait(policy, "podberth has yet to look at the pods that it depends on", precautionary=True)
        for policy, rules in placing
        if rules.follow or rules.inherit_from or (rules.follow_volumes and pod.claims)
    ]


def _wait_seconds(policy: Policy) -> float:
    return min(parse_duration(policy.spec.place.wait), MAX_WAIT_SECONDS) if policy.spec.place else 0.0


def _wait_expired_note(wait: Wait) -> Note:
    message = (
        f"is released after waiting {format_duration(_wait_seconds(wait.policy))} (policy {wait.policy}): {wait.why}"
    )
    return Note(Rule.HELD, "WaitExpired", message, warning=True)


def _with_priority_class(placement: Placement, placing: Placing, cluster: Cluster, notes: list[Note]) -> Placement:
    own = cluster.priority_classes.get(("", placement.priority_class_name))
    if placement.priority_class_name and not (own and own.global_default):
        return placement
    for policy, rules in placing:
        if ("", rules.priority_class_name) in cluster.priority_classes:
            return replace(placement, priority_class_name=rules.priority_class_name)
        if rules.priority_class_name:
            message = f'does not get PriorityClass "{rules.priority_class_name}" (policy {policy}): it does not exist'
            notes.append(Note(Rule.POLICY, "PriorityClassNotFound", message, warning=True))
    return placement


def original_placement(pod: Pod) -> Placement:
    """The fields from before podberth changed them."""
    return _decode_original(pod.shared.annotations.original) or pod.shared.placement


def _decode_original(annotation: str) -> Placement | None:
    try:
        return decode(annotation.encode(), Placement) if annotation else None
    except (ValueError, RecursionError):
        return None


def recorded_additions(pod: Pod) -> set[str]:
    """The entries of `podberth.dev/added`. Version 0.1 kept none, so there the whole difference counts."""
    if (added := pod.shared.annotations.added) is None:
        return additions(original_placement(pod), pod.shared.placement)
    return set(added.split(",")) - {NOTHING_ADDED}


def as_first_submitted(pod: Pod, cluster: Cluster) -> Pod:
    """A pod in admission without the rules, the gate and the trace that podberth gave it before, in any cluster."""
    current, annotations = pod.shared.placement, pod.shared.annotations
    if not (annotations.original or annotations.added or pod.gated):
        return pod
    own, original, added = current, _decode_original(annotations.original), set()
    # A restored pod has a name and no owner yet. Into a controller's template, the annotation was only copied.
    if original is not None and (annotations.added is not None or (pod.name and not pod.shared.controller)):
        added = recorded_additions(pod)
        own = without_additions(current, original, added)
    own_class = own.priority_class_name
    if own_class != current.priority_class_name and ("", own_class) not in cluster.priority_classes:
        own = replace(own, priority_class_name="")  # It was the global default of the cluster that the pod came from.
    do_not_disrupt = None if names.DO_NOT_DISRUPT in added else annotations.do_not_disrupt
    annotations = replace(annotations, original="", added=None, do_not_disrupt=do_not_disrupt)
    gates = tuple(gate for gate in pod.gates if gate != names.GATE)
    return replace(pod, shared=replace(pod.shared, placement=own, annotations=annotations), gates=gates)


def resubmitted(pod: Pod) -> Pod:
    """The pod as its controller would send it again: with its original fields, and on no node."""
    original = original_placement(pod)
    shared = pod.shared if original is pod.shared.placement else replace(pod.shared, placement=original)
    return Pod(pod.namespace, pod.name, "", "", 0.0, pod.labels, shared, "", pod.claims, pod.ephemeral_claims)


def as_placed(pod: Pod, outcome: PlacementResult) -> Pod:
    """The pod as the scheduler would see it."""
    placed, choice = pod, outcome.pool
    if outcome.placement is not pod.shared.placement:
        placed = pod.with_placement(outcome.placement)
    if choice or pod.shared.annotations.pool:
        name, origin = (choice.pool.name, choice.fell_back_from) if choice and choice.pool else ("", "")
        replaces = choice.replaces if choice else ""
        annotations = replace(pod.shared.annotations, pool=name, fell_back_from=origin, replaces=replaces)
        cost = DeletionCost(choice.deletion_cost, True, True) if choice and choice.deletion_cost else pod.deletion_cost
        placed = replace(placed, shared=replace(placed.shared, annotations=annotations), deletion_cost=cost)
    return as_stored(placed)


def pin_of(pod: Pod) -> str:
    """The node that podberth pinned it to. An annotation that was merely copied from another pod does not count."""
    node = pod.shared.annotations.pinned_to
    return node if node and any(pin_to(node) in t.match_fields for t in pod.shared.placement.node_terms or ()) else ""


def wrong_pin(pod: Pod, policies: Sequence[Policy], cluster: Cluster) -> str:
    """Why a pod that still waits for the node of its pin would not be pinned there today; empty if it would."""
    if pod.node or pod.gated or pod.terminating or pod.finished or not (pinned := pin_of(pod)):
        return ""
    fresh = place(resubmitted(pod), policies, cluster, Stage.AFRESH)
    if fresh.tied_to == pinned:
        return ""
    return fresh.waits_for or (
        f"it now belongs on {fresh.tied_to}" if fresh.tied_to else "nothing ties it there any more"
    )


def patience(policies: Sequence[Policy]) -> float:
    """The longest `wait` among these policies, or the default if there are none."""
    waits = [_wait_seconds(policy) for policy in policies if policy.spec.place]
    return max(waits, default=parse_duration(DEFAULT_WAIT))


def describe_additions(before: Placement, after: Placement) -> list[str]:
    """Describe, for a message, each rule that placing added."""
    added = []
    if selector := {key: value for key, value in after.node_selector.items() if key not in before.node_selector}:
        added.append(f"nodeSelector {','.join(label_pairs(selector))}")
    if after.node_terms is not None and after.node_terms != before.node_terms:
        added.append(f"node affinity {describe_terms(after.node_terms)}")
    added += [f"toleration {t}" for t in after.tolerations if t not in before.tolerations]
    added += [f"pod affinity to {t}" for t in after.affinity_terms if t not in before.affinity_terms]
    added += [f"anti-affinity to {t}" for t in after.anti_affinity_terms if t not in before.anti_affinity_terms]
    if _preferences(after) > _preferences(before):
        added.append("preferred affinity")
    spreads = after.topology_spread_constraints
    added += [f"spread over {s.topology_key}" for s in spreads if s not in before.topology_spread_constraints]
    if after.priority_class_name != before.priority_class_name:
        added.append(f"priority class {after.priority_class_name}")
    return added


def _preferences(placement: Placement) -> int:
    affinity = placement.affinity
    parts = (affinity.node_affinity, affinity.pod_affinity, affinity.pod_anti_affinity) if affinity else ()
    return sum(len(part.preferred) for part in parts if part)
