"""What can be told of an existing pod's placement: what podberth noted, what it missed, what a dry run would add."""

from collections.abc import Sequence

import msgspec

from podberth.decisions.matching import Matched
from podberth.decisions.place.placement import Outcome, Stage, describe_additions, pin_of, place, resubmitted
from podberth.model.objects import Pod
from podberth.model.policy import Policy
from podberth.model.verdicts import Note, Rule, some
from podberth.scheduling.cluster import Cluster

_REASONS = ("Pinned", "RuleYielded", "PlacementConflict", "WaitExpired", "PolicyGone", "PriorityClassNotFound")


def recorded_notes(pod: Pod) -> tuple[Note, ...]:
    try:
        notes = msgspec.json.decode(pod.traits.marks.notes or "[]", type=tuple[Note, ...])
    except (ValueError, RecursionError):
        return ()
    # Anyone can write an annotation, and must not get podberth to announce an eviction with it.
    return tuple(note for note in notes if note.reason in _REASONS)


def with_earlier_account(pod: Pod, outcome: Outcome) -> Outcome:
    """For a pod that was placed before, by an earlier call of the webhook.

    Its pin and its policies' rules now pass for its own, so the earlier account of them is the true one.
    """
    if not pod.traits.marks.placed_by:
        return outcome
    earlier, news = recorded_notes(pod), outcome.notes
    if pod.traits.marks.placed_by == ",".join(map(str, outcome.policies)):
        told = {(note.rule, note.reason) for note in earlier}
        changed = outcome.placement != pod.traits.placement
        news = tuple(note for note in news if changed and (note.rule, note.reason) not in told)
    return outcome._replace(pin=outcome.pin or pin_of(pod), notes=tuple(dict.fromkeys((*earlier, *news))))


def missed_policies(pod: Pod, matched: Matched) -> list[Policy]:
    """Those that were there when the pod was created, and are not in its trace."""
    applied = pod.traits.marks.placed_by.split(",")
    return [p for p in matched.placing if str(p) not in applied and p.created <= pod.created and not pod.gated]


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
    submitted = resubmitted(pod).with_placement(pod.traits.placement)
    outcome = place(submitted, policies, cluster, Stage.AFRESH)
    if outcome.waits_for:
        return f"hold it ({outcome.waits_for})"
    additions = describe_additions(pod.traits.placement, outcome.placement)
    return f"add {', '.join(additions)}" if additions else ""
