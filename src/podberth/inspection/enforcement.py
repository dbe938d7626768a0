"""What the operator would do about a pod, for the commands that have no operator to ask."""

from functools import cached_property
from typing import NamedTuple

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.decision import Conditions, Decision, Hold, describe
from podberth.decisions.enforce.evaluate import evaluate
from podberth.decisions.enforce.moves import Moves
from podberth.decisions.enforce.replacement import as_submitted
from podberth.decisions.enforce.route import find_room, find_route
from podberth.decisions.enforce.sources import candidate_for
from podberth.decisions.matching import match_policies
from podberth.model.messages import Rule
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.model.units import format_duration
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

    @cached_property
    def _moves(self) -> Moves:
        moves = Moves(self._cluster)
        moves.resume(self._cluster.pod_moves.values(), self._now)
        return moves

    def observe(self, old: Pod | None, new: Pod | None) -> None:
        """A simulation must report each pod that it adds to the index, replaces or removes."""
        self._moves.siblings.observe(old, new)

    def judge(self, pod: Pod) -> Judgement | None:
        """None if nothing calls for the pod to move. Its delay is taken to have passed."""
        candidate = candidate_for(pod, self._cluster)
        return self.judge_candidate(candidate) if candidate else None

    def judge_candidate(self, candidate: Candidate) -> Judgement:
        verdict = evaluate(candidate, self._cluster, self._moves, Conditions(), self._now)
        return Judgement(
            candidate.rules,
            verdict.hold or "",
            "" if verdict.hold else verdict.method,
            verdict.replacement,
            describe(candidate, verdict),
            _advice(candidate, verdict),
            candidate.needs_replacement,
        )

    def replacement(self, pod: Pod) -> Pod:
        """The pod that its controller would submit in its place."""
        return as_submitted(pod, self._cluster)

    def costs_readiness(self, pod: Pod, ready: int) -> bool:
        """Whether moving it, once no gate holds it, can take the last of so many Ready replicas."""
        candidate = candidate_for(pod, self._cluster)
        if candidate is None or find_route(candidate, self._cluster, "").method == Method.SURGE:
            return False
        return ready <= 1 or not candidate.needs_replacement

    def other_node(self, pod: Pod) -> tuple[bool, str]:
        """Whether the replacement of a pod would fit on another node, and the words that say so."""
        room = find_room(pod, match_policies(pod, self._cluster), self._cluster)
        return room.replacement is not None, room.why


def _advice(candidate: Candidate, verdict: Decision) -> str:
    if verdict.hold == Hold.DRY_RUN:
        return f"make policy {candidate.directive.policy} Active, and podberth evicts it"
    if verdict.hold == Hold.MOVING:
        return f"wait for podberth: {verdict.why}"
    if verdict.hold:
        return f"clear what keeps podberth from evicting it: {verdict.why}"
    first = ", once its replacement is Ready" if verdict.method == Method.SURGE else ""
    return f"let the operator evict it, {format_duration(candidate.directive.after)} after it noticed{first}"
