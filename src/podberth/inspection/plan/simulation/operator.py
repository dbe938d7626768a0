"""Runs the operator's own reasons, gates, ledger and state machine. Only their writes, and time, are simulated."""

import math
from collections import deque
from collections.abc import Iterable
from functools import reduce

from msgspec.structs import replace

from podberth.decisions.enforce.balance.workload import ControllerKey, Replicas, controller_key
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.candidates import candidate_for, suspects, workload_candidates
from podberth.decisions.enforce.decision import Hold
from podberth.decisions.enforce.dependents import TrackedWorkloads, pods_affected_by
from podberth.decisions.enforce.history import KEPT_PER_WORKLOAD
from podberth.decisions.enforce.move import Move
from podberth.decisions.enforce.progress import Write, new_move, next_step
from podberth.decisions.place.pools import pool_given_to
from podberth.inspection.enforcement import Judgement
from podberth.inspection.plan.actions import Verb
from podberth.inspection.plan.simulation.daemons import Daemons
from podberth.inspection.plan.simulation.play import Departure, Pace, Play
from podberth.inspection.plan.simulation.scheduler import Start
from podberth.inspection.pod_fit import describe_room, fit_of
from podberth.model.constraints import ResourceQuota
from podberth.model.moves import Method
from podberth.model.objects import Node, Pod
from podberth.scheduling.budgets import budget_objection

PodKey = tuple[str, str]

_MAX_STEERING_ROUNDS = 20  # A pod moves only once, but daemons that follow one another could go round for ever.
_MOST_AT_ONCE = 50
_SURGE = Pace("surge", 0)


class SimulatedOperator:
    """Owns, for one play, the pods and workloads that are still to be judged, and the moves that are open."""

    def __init__(self, play: Play, tracked: TrackedWorkloads | None, daemons: Daemons) -> None:
        """Without `tracked`, it leaves out the reasons that judge a whole workload."""
        self._play, self._world, self._cluster = play, play.world, play.cluster
        self._tracked, self._daemons, self._ledger = tracked, daemons, play.world.enforcement.ledger
        self._settled: set[Pod] = set()  # Those that have had their move, or that Kubernetes has dealt with.
        self._pods: set[Pod] = set()
        self._workloads: set[ControllerKey] = set()
        self._moves: dict[Move, Departure] = {}
        self._evicted: dict[str, set[Pod]] = {}  # By the uid of their workload.
        self._mended: dict[str, deque[Move]] = {}  # The same.
        self._pending: list[Start] = []

    def run(self, first: Iterable[Pod]) -> list[Start]:
        """Go on until nothing moves. Returns the starts of the pods that were Pending before."""
        play, steering_rounds = self._play, 0
        self._settled.update(filter(None, (self._cluster.pods.get(*key) for key in play.pod_actions)))
        self._add(first)
        while steering_rounds < _MAX_STEERING_ROUNDS:
            self._follow_changes()
            pods, self._pods = sorted(self._pods, key=lambda pod: (pod.namespace, pod.name)), set()
            acted = [*map(self._check, pods), play.scheduler.retry(), *map(self._advance, list(self._moves))]
            steered = self._daemons.steer()
            # Required rules come first, and each optional move may make room for another pod.
            if not (any(acted) or [key for key in sorted(self._workloads) if self._check_workload(key)]):
                if not (steered or self._time_out_holds()):
                    break
                steering_rounds += bool(steered)
        for start in self._pending:
            if start.node and ((pod := start.pod).namespace, pod.name) not in play.pod_actions:
                message = f"{pod} is no longer stuck: it fits on {start.node}."
                play.record(Verb.PLACE, pod, "", "Scheduled", message, start.node)
        return self._pending

    def _follow_changes(self) -> None:
        """What the operator's watches would show it."""
        changes = self._world.take_changes()
        affected = dict.fromkeys(pods_affected_by(changes, self._cluster))
        self._add(pod for each in affected for pod in ([each] if isinstance(each, Pod) else each.pods(self._cluster)))
        if self._tracked is None:
            return
        if any(isinstance(new or old, Node) for old, new in changes):
            self._workloads.update(self._tracked.counted)
            return
        for old, new in changes:
            if isinstance(old, Pod | None) and isinstance(new, Pod | None):
                self._workloads.update(self._tracked.affected_by(old, new))

    def _add(self, pods: Iterable[Pod]) -> None:
        for pod, may_be_in_breach, has_workload_rules in suspects(pods, self._cluster):
            if may_be_in_breach:
                self._pods.add(pod)
            if has_workload_rules and self._tracked:
                self._workloads.add(controller_key(pod))

    def _may_move(self, pod: Pod) -> bool:
        is_there = self._cluster.pods.get(pod.namespace, pod.name) is pod
        return is_there and pod not in self._settled and pod not in self._play.scheduler.created

    def _check(self, pod: Pod) -> bool:
        """Returns whether anything happened. A pod that waits is checked again in each round."""
        if not self._may_move(pod):
            return False
        self._play.pod_actions.pop((pod.namespace, pod.name), None)
        candidate = candidate_for(pod, self._cluster)
        acted = self._judge(candidate) if candidate else not pod.node and self._schedule(pod)
        if not acted and (candidate or not pod.node):
            self._pods.add(pod)
        return acted

    def _check_workload(self, key: ControllerKey) -> bool:
        assert self._tracked
        moved, replicas = False, Replicas(key, self._cluster)
        while True:
            # It stays tracked, since the next trial starts from the cluster as it was.
            has_stake = key in self._tracked.counted or self._tracked.track(replicas)
            candidates = workload_candidates(replicas, self._may_move) if has_stake else []
            if not (gone := [each.pod for each in candidates if each.pod not in self._pods and self._judge(each)]):
                break
            moved, replicas = True, reduce(Replicas.after_move_of, gone, replicas)
        if not candidates:
            self._workloads.discard(key)
        return moved

    def _judge(self, candidate: Candidate) -> bool:
        if candidate.urgency.is_eviction:
            self._make_way_for(candidate.pod)
        judgement, pod = self._world.enforcement.judge_candidate(candidate), candidate.pod
        if judgement.decision.hold == Hold.PACED and (stopping := self._world.stopping(self._world.workload_of(pod))):
            for sibling in stopping:
                self._world.remove(sibling)
            return self._judge(candidate)
        if hold := judgement.decision.hold:
            self._play.record(Verb.HOLD, pod, pod.node, hold, judgement.message)
        else:
            self._play.pod_actions.pop((pod.namespace, pod.name), None)
            self._begin(judgement)
        return not hold

    def _make_way_for(self, pod: Pod) -> None:
        """Each open move is weighed against all the others, so in a large workload only the first run side by side.

        No safe verdict rests on this order, as `SurgeRisks` allows for any other. It would hide that a quota runs out.
        """
        workload = self._cluster.owners.workload(pod)
        if not workload or self._cluster.in_namespace(ResourceQuota, pod.namespace):
            return
        (evicted := self._evicted.setdefault(workload.uid, set())).add(pod)
        for move in self._ledger.of_workload(pod.namespace, workload.uid) if len(evicted) > _MOST_AT_ONCE else ():
            if move in self._moves and self._moves[move].replaced:
                self._advance(move)

    def _begin(self, judgement: Judgement) -> None:
        (candidate, decision), play, cluster = judgement, self._play, self._cluster
        pod, sentence = candidate.pod, judgement.message.removesuffix(".")
        move = new_move(candidate, decision, cluster, self._ledger, self._world.now)
        if move.spec.eviction and (asker := move.spec.requested_by):
            sentence = f"{pod} is evicted from {pod.node} by {asker}; {decision.why}"
        move.begun, move.reserved = True, None  # The replacement is made at once, and takes its own room.
        self._ledger.add(move)
        self._settled.add(pod)
        if decision.method == Method.SURGE:
            departure = play.add_departure(pod, _SURGE, candidate.rule, sentence, overlaps=True)
            workload, noted = cluster.owners.surging_workload(pod), replace(pod.shared.annotations, handed_over="")
            assert workload
            old = replace(pod, shared=replace(pod.shared, controller=workload, owners=(workload,), annotations=noted))
            self._settled.add(old)
            self._world.put(old)
        else:
            pace = play.pace_of_evictions(pod)
            if candidate.needs_replacement and not move.spec.eviction:
                pace = Pace(f"{pace.limit} (paced)", min(pace.at_once, 1))
            departure, move.evicted = play.delete_pod(pod, pace, candidate.rule, sentence), True
        if departure.start and decision.direction:
            departure.start.among &= cluster.nodes.with_terms((decision.direction,))
        if departure.start and decision.replacement:
            departure.start.pool = pool_given_to(decision.replacement, candidate.matched.placing)
            departure.start.may_fall_back = not candidate.urgency.needs_its_pool
        departure.method, self._moves[move] = decision.method, departure
        play.start_replacements([departure])
        if not move.spec.eviction:  # Evictions come all at once, so each must find the others under way.
            self._advance(move)

    def _time_out_holds(self) -> bool:
        """All together, so that no replacement gains by the timeout of another. Returns whether any move ended.

        An optional surge that finds no node ends too, since it costs nothing if no autoscaler helps.
        """
        ending = (move for move in self._moves if move.spec.eviction or move.urgency.spares_others)
        surges = [move for move in ending if move.spec.method == Method.SURGE]
        return any([self._advance(move, to_the_end=True) for move in surges])  # noqa: C419

    def _advance(self, move: Move, *, to_the_end: bool = False) -> bool:
        """Returns whether it has ended. One whose replacement has no node stays open, as an autoscaler may help."""
        play, now, departure = self._play, self._world.now, self._moves[move]
        while move.record.is_open:
            step = next_step(move, self._cluster, self._ledger, self._world.enforcement.conditions, now)
            move.record.status, old = step.status, move.old_pod(self._cluster)
            if old and step.write == Write.EVICT:
                self._evict(move, old)
            elif old and step.write == Write.GIVE_BACK:
                play.put_back(departure, is_tried_again=bool(move.spec.eviction))
                unless = "" if departure.replaced or move.spec.eviction else " unless an autoscaler adds room"
                message = f"{old} stays on {old.node}{unless}, as its surge is undone: {step.status.message}."
                play.record(Verb.HOLD, old, old.node, Hold.SURGE_FAILED, message)
            elif (departure.replaced or to_the_end) and step.look_again_at and now < step.look_again_at:
                # The hold ends first if the budget never lets the pod go.
                now = step.look_again_at if step.look_again_at < math.inf else max(move.deadline, now + 1)
            elif move.record.is_open:
                return False
        self._ledger.close(move)
        del self._moves[move]
        if move.status.mended:
            # The operator keeps no longer a history either.
            (mended := self._mended.setdefault(move.workload, deque())).append(move)
            if len(mended) > KEPT_PER_WORKLOAD:
                self._ledger.forget(mended.popleft())
        return True

    def _evict(self, move: Move, old: Pod) -> None:
        play, departure = self._play, self._moves[move]
        # The gates asked the budget before the surge, but other evictions may have used it up since.
        if move.spec.eviction and (refusal := budget_objection(old, self._cluster, with_extra_pod=departure.replaced)):
            move.refusal, move.retry_at = refusal, math.inf
            return
        move.evicted = True
        self._world.remove(old)
        play.world.count_in_quotas(old, -1)
        if move.status.released_at:
            departure.method, departure.pace = Method.EVICT, play.pace_of_evictions(old)
            departure.sentence = f"{old} is evicted from {old.node} by {move.spec.requested_by}: {move.status.message}"
            if not departure.replaced:
                play.count_in_budgets(old, -1)

    def _schedule(self, pod: Pod) -> bool:
        if pod.gates and not pod.gated:
            return False
        play, cluster = self._play, self._cluster
        fit = fit_of(pod, cluster, play.world.now)
        if fit.waits_for:
            play.record(Verb.HOLD, pod, "", "Held", f"{pod} is held: {fit.waits_for}.")
            return False
        room = describe_room(fit, cluster) if pod.gated or fit.usable else ""
        self._settled.add(pod)
        self._pending.append(start := Start(pod, play.world.workload_of(pod), exists_already=True))
        play.scheduler.start([start])
        if room:
            only_node = start.node if fit.usable.bit_count() == 1 else ""
            reason, what = ("Released", "is released") if pod.gated else ("Scheduled", "is no longer stuck")
            play.record(Verb.PLACE, pod, only_node, reason, f"{pod} {what}: it {room}.", start.node)
        return True
