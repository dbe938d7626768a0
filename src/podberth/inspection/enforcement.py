"""What the operator would do about a pod, for the commands that have no operator to ask."""

from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.candidates import candidate_for, requested_candidate
from podberth.decisions.enforce.decision import Decision, Hold, describe
from podberth.decisions.enforce.destination import find_room
from podberth.decisions.enforce.directives import Directive, Mode, directive_for, opt_in_of
from podberth.decisions.enforce.evaluate import evaluate
from podberth.decisions.enforce.evictions import Answer, Eviction, answer_eviction, would_be_held
from podberth.decisions.enforce.holds import why_hands_off
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.protections import marked_never
from podberth.decisions.enforce.replacement import as_submitted
from podberth.decisions.enforce.route import find_route, why_it_never_surges
from podberth.decisions.matching import match_policies
from podberth.inspection.operator_state import OperatorState
from podberth.model import names
from podberth.model.moves import Method, PodMove
from podberth.model.objects import Pod
from podberth.model.reasons import CORDON_RULE, EVICTION_RULE
from podberth.model.units import format_duration
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster

_HOLDS_THAT_END_BY_THEMSELVES = (Hold.MOVING, Hold.PACED, Hold.PEER_GOES, Hold.RATE_LIMITED, Hold.OUTSIDE_WINDOW)


class Judgement(NamedTuple):
    candidate: Candidate
    decision: Decision

    @property
    def message(self) -> str:
        """The sentence of the operator's Event."""
        return describe(*self)

    @property
    def advice(self) -> str:
        """How to let podberth move the pod."""
        directive, decision = self.candidate.directive, self.decision
        if self.candidate.urgency.is_eviction:
            return f"wait for podberth: it {self.candidate}"
        if decision.hold == Hold.DRY_RUN:
            return f"make policy {directive.policy} Active, and podberth evicts it"
        # A hold that restarts the delay lies in the cluster, as with a sibling that is not Ready.
        if decision.hold in _HOLDS_THAT_END_BY_THEMSELVES and not decision.restarts_delay:
            return f"wait for podberth: {decision.why}"
        if decision.hold:
            return f"clear what keeps podberth from evicting it: {decision.why}"
        first = ", once its replacement is Ready" if decision.method == Method.SURGE else ""
        return f"let the operator evict it, {format_duration(directive.after)} after it noticed{first}"


class Enforcement:
    """Owns a ledger of the moves on record, as a new leader would have it."""

    def __init__(self, cluster: Cluster, now: float, operator: OperatorState | None = None) -> None:
        """With no `operator`, it is taken to run with its default settings."""
        self._cluster, self._now, self._operator = cluster, now, operator or OperatorState()
        self.conditions = self._operator.conditions

    @cached_property
    def ledger(self) -> Ledger:
        ledger = Ledger(self._cluster)
        ledger.resume(self._cluster.moves.by_key.values(), self._now)
        return ledger

    def judge(self, pod: Pod) -> Judgement | None:
        """None if nothing calls for the pod to move. Its delay is taken to have passed."""
        candidate = candidate_for(pod, self._cluster)
        return self.judge_candidate(candidate) if candidate else None

    def judge_candidate(self, candidate: Candidate) -> Judgement:
        conditions = self.conditions
        if not candidate.is_delayed:
            # Other moves can wait for the operator to come back, but a drain cannot.
            conditions = conditions._replace(cannot_record=self._operator.outage)
        return Judgement(*evaluate(candidate, self._cluster, self.ledger, conditions, self._now))

    def answer_eviction(self, pod: Pod, asker: str) -> Answer:
        """What the webhook would say. It is silent about a pod that opts out of its policy, but a reader would ask."""
        cluster = self._cluster
        answer = answer_eviction(Eviction(pod, asker), cluster.moves.last_eviction(pod), cluster, self._now)
        if answer.held and (why := self._operator.why_it_holds_nothing(is_handed_over(pod))):
            return would_be_held(why)
        if answer.held or answer.why:
            return answer
        blocks = (policy.spec.enforce for policy in match_policies(pod, cluster).policies)
        is_listed = any(EVICTION_RULE in block.rules for block in blocks if block)
        return Answer(why=why_hands_off(pod, None, cluster, self._now)) if is_listed else answer

    def outlook(self, pod: Pod, request: PodMove) -> str:
        """What would become of the replacement of a pod whose eviction is held."""
        candidate = requested_candidate(pod, request, match_policies(pod, self._cluster), self._cluster)
        return find_route(candidate, self._cluster, self.ledger, self.conditions).destination.why if candidate else ""

    def has_drain(self, pod: Pod) -> bool:
        directive = directive_for(EVICTION_RULE, pod, match_policies(pod, self._cluster).policies)
        return bool(directive and not directive.dry_run)

    def why_it_never_surges(self, pod: Pod) -> str:
        """Even when it is Ready, there is room, and a policy has the rule Drain for it."""
        matched = match_policies(pod, self._cluster)
        if opt_in_of(pod, ()).never:
            return f"its pods opt out by {names.ENFORCE}"
        default = Directive(Mode.IF_REPLACEABLE, 0.0, frozenset({EVICTION_RULE}))
        directive = directive_for(EVICTION_RULE, pod, matched.policies) or default
        candidate = Candidate(replace(pod, ready=True), directive, (), matched)
        return marked_never(pod, self._cluster) or why_it_never_surges(candidate, self._cluster, self.conditions)

    def surges_in_a_drain(self, pod: Pod) -> bool:
        """Whether a policy would have its replacement start first, which gets it past a budget that allows nothing."""
        policies = match_policies(pod, self._cluster).policies
        directives = (directive_for(rule, pod, policies) for rule in (EVICTION_RULE, CORDON_RULE))
        is_covered = any(each and not each.dry_run and each.settings.method != "Evict" for each in directives)
        return is_covered and not (self.conditions.stopped or self.why_it_never_surges(pod))

    def replacement(self, pod: Pod) -> Pod:
        """The pod that its controller would submit in its place."""
        return as_submitted(pod, self._cluster)

    def costs_readiness(self, pod: Pod, ready: int) -> bool:
        """Whether moving it, once no gate holds it, can take the last of so many Ready replicas."""
        candidate = candidate_for(pod, self._cluster)
        if (
            candidate is None
            or find_route(candidate, self._cluster, self.ledger, self.conditions).method == Method.SURGE
        ):
            return False
        return ready <= 1 or not candidate.needs_replacement

    def other_node(self, pod: Pod) -> tuple[bool, str]:
        """Whether the replacement of a pod would fit on another node, and the words that say so."""
        room = find_room(pod, match_policies(pod, self._cluster), self._cluster)
        return room.replacement is not None, room.why
