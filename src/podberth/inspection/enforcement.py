"""What the operator would do about a pod, for the commands that have no operator to ask."""

from typing import NamedTuple

from podberth.decisions.enforce.directives import Mode
from podberth.decisions.enforce.evaluate import Hold, Verdict, decide, describe, find_room
from podberth.decisions.enforce.moves import Ledger
from podberth.decisions.enforce.sources import candidate_for
from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import resubmitted
from podberth.model.objects import Pod
from podberth.model.units import format_duration
from podberth.model.verdicts import Rule
from podberth.scheduling.budgets import budget_objection
from podberth.scheduling.cluster import Cluster


class Judgement(NamedTuple):
    rules: tuple[Rule, ...]  # Those that call for the move, the first broken one first.
    hold: str  # The reason why the pod stays. Empty if it moves.
    method: str  # Surge or Evict, if it moves.
    replacement: Pod | None  # On a node that it fits, if there is one.
    message: str  # The sentence of the operator's Event.
    advice: str  # How to let podberth move the pod.
    paced: bool  # Whether the operator takes the workload's pods one at a time.


class Enforcement:
    def __init__(self, cluster: Cluster, now: float) -> None:
        self._cluster, self._now = cluster, now
        self._moves = Ledger(cluster, watched=True)

    def observe(self, old: Pod | None, new: Pod | None) -> None:
        """A simulation must report each pod that it adds to the index, replaces or removes."""
        self._moves.siblings.observe(old, new)

    def judge(self, pod: Pod) -> Judgement | None:
        """None if nothing calls for the pod to move. Its delay is taken to have passed."""
        cluster = self._cluster
        if not (violation := candidate_for(pod, cluster)):
            return None
        verdict = decide(pod, violation, cluster, self._moves, self._now, webhook_up=True)
        policy = violation.directive.policy
        advice = f"let the operator evict it, {format_duration(violation.directive.after)} after it noticed"
        if not verdict.hold and violation.directive.rehearsal:
            verdict = Verdict(Hold.DRY_RUN, f"it would be evicted, but policy {policy} is a dry run")
            advice = f"make policy {policy} Active, and podberth evicts it"
        elif not verdict.hold and (objection := budget_objection(pod, cluster)):
            verdict = Verdict(Hold.DISRUPTION_BUDGET, objection)
        if verdict.hold and verdict.hold != Hold.DRY_RUN:
            advice = f"clear what keeps podberth from evicting it: {verdict.why}"
        rules = tuple(breach.rule for breach in violation.breaches)
        method, message = "" if verdict.hold else "Evict", describe(pod, violation, verdict)
        paced = violation.directive.mode != Mode.ALWAYS
        return Judgement(rules, verdict.hold or "", method, verdict.replacement, message, advice, paced)

    def replacement(self, pod: Pod) -> Pod:
        """The pod that its controller would submit in its place."""
        return resubmitted(pod)

    def other_node(self, pod: Pod) -> tuple[bool, str]:
        """Whether the replacement of a pod would fit on another node, and the words that say so."""
        verdict = find_room(pod, match_policies(pod, self._cluster), self._cluster)
        return not verdict.hold, verdict.why
