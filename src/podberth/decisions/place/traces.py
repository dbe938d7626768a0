"""What can be told of an existing pod's placement: what podberth noted, what it missed, what a dry run would add."""

import re
from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from podberth.decisions.limits import (
    LIMIT_EXCEEDED,
    MAX_POLICIES,
    POLICY_LIMIT,
    limit_met_by,
    limit_note,
    within_limits,
)
from podberth.decisions.matching import Matched
from podberth.decisions.place.originals import additions
from podberth.decisions.place.placement import (
    NOTHING_ADDED,
    PlacementResult,
    Stage,
    describe_additions,
    place,
    recorded_additions,
    resubmitted,
)
from podberth.decisions.place.pools import choose_pool
from podberth.decisions.place.ties import CONFLICT, YIELDED
from podberth.model import names
from podberth.model.messages import Note, Rule, some
from podberth.model.objects import Pod
from podberth.model.policy import Policy
from podberth.scheduling.cluster import Cluster

_REASONS = (
    "Pinned",
    YIELDED,
    CONFLICT,
    "WaitExpired",
    "PolicyGone",
    "FellBack",
    "PriorityClassNotFound",
    LIMIT_EXCEEDED,
)
_MAX_NOTES = 8
_MAX_MESSAGE = 1000
_POLICY_IN_OLD_NOTE = re.compile(r" \(policy (\S+)\):")  # Pods placed by 0.2.0 name it only in the message.


def trace(pod: Pod, outcome: PlacementResult) -> dict[str, str]:
    """The annotations that say what was done. Events cannot: a pod in admission has no uid, and may never exist.

    An empty value stands for no annotation.
    """
    notes = sorted(dict.fromkeys(outcome.notes), key=lambda note: not note.warning)[:_MAX_NOTES]
    notes = [replace(note, message=note.message[:_MAX_MESSAGE]) for note in notes]
    added = recorded_additions(pod) | additions(pod.shared.placement, outcome.placement)
    annotations = {
        names.PLACED_BY: ",".join(map(str, outcome.policies)),
        names.PINNED_TO: outcome.pin,
        names.NOTES: msgspec.json.encode(notes).decode() if notes else "",
    }
    if (choice := outcome.pool) and choice.pool:
        annotations |= {names.POOL: choice.pool.name, names.FELL_BACK_FROM: choice.fell_back_from}
        annotations |= {names.REPLACES: choice.replaces}
        annotations |= cost_annotations(choice.deletion_cost) if choice.deletion_cost else {}
    # Karpenter's consolidation does not see a pin, so it would take the pod for movable and cut its work short.
    if outcome.pin and pod.shared.runs_to_completion and pod.shared.annotations.do_not_disrupt is None:
        annotations[names.DO_NOT_DISRUPT] = "true"
        added.add(names.DO_NOT_DISRUPT)
    return annotations | {names.ADDED: ",".join(sorted(added)) or NOTHING_ADDED}


def cost_annotations(cost: int) -> dict[str, str]:
    """The second tells podberth's cost from a user's."""
    return dict.fromkeys((names.DELETION_COST, names.OWN_DELETION_COST), str(cost) if cost else "")


def placing_keys(pod: Pod) -> list[tuple[str, str]]:
    """The namespace and name of each policy in its trace."""
    return [name.rpartition("/")[::2] for name in pod.shared.annotations.placing_policies]


def recorded_notes(pod: Pod) -> tuple[Note, ...]:
    try:
        notes = msgspec.json.decode(pod.shared.annotations.notes or "[]", type=tuple[Note, ...])
    except (ValueError, RecursionError):
        return ()
    # Anyone can write an annotation, and must not get podberth to announce an eviction with it.
    return tuple(_as_written(note) for note in notes[:_MAX_NOTES] if note.reason in _REASONS)


def _as_written(note: Note) -> Note:
    if note.reason == LIMIT_EXCEEDED and not note.policy and (named := _POLICY_IN_OLD_NOTE.search(note.message)):
        return replace(note, policy=named[1])
    return note


def limit_met(pod: Pod, policy: Policy) -> Note | None:
    """What the pod did not get of a policy that matches it, because of a limit."""
    annotations = pod.shared.annotations
    if len(placing := annotations.placing_policies) >= MAX_POLICIES and str(policy) not in placing:
        return limit_note(policy, "the rules", POLICY_LIMIT)  # There may be more of these than notes are kept.
    return limit_met_by(policy, recorded_notes(pod)) if LIMIT_EXCEEDED in annotations.notes else None


def missed_policies(pod: Pod, matched: Matched) -> list[Policy]:
    """Those that were there when the pod was created, and are not in its trace."""
    applied = pod.shared.annotations.placing_policies
    due, _ = within_limits(matched.placing)
    return [p for p in due if str(p) not in applied and p.created <= pod.created and not pod.gated]


def missed_note(pod: Pod, matched: Matched, cluster: Cluster) -> Note | None:
    missed = missed_policies(pod, matched)
    if not (missed and (lost := _effect(pod, missed, cluster))):
        return None
    message = (
        f"was created without policy {some(missed)}, which would {lost}: the webhook was down, or it did not match then"
    )
    return Note(Rule.POLICY, "PlacementMissed", message, warning=True)


def dry_run_note(pod: Pod, matched: Matched, cluster: Cluster, *, everything: bool = False) -> Note | None:
    """What its DryRun policies would do or, if the whole operator is in a dry run, `everything`."""
    rehearsed = [policy for policy in matched.policies if policy.spec.place and (everything or not policy.active)]
    if rehearsed and (effect := _effect(pod, rehearsed, cluster)):
        return Note(Rule.POLICY, "DryRun", f"is left alone in this dry run: policy {some(rehearsed)} would {effect}")
    return None


def _effect(pod: Pod, policies: Sequence[Policy], cluster: Cluster) -> str:
    submitted = resubmitted(pod).with_placement(pod.shared.placement)
    outcome = place(submitted, policies, cluster, Stage.AFRESH, pool=choose_pool(submitted, policies, cluster))
    if outcome.waits_for:
        return f"hold it ({outcome.waits_for})"
    additions = describe_additions(pod.shared.placement, outcome.placement)
    return f"add {', '.join(additions)}" if additions else ""
