"""A rolling upgrade: the nodes are drained in batches, each once the last has come to rest.

    turnover   the new nodes that join before a batch, and what becomes of its own nodes afterwards
    waiting    the pods that wait for such a node
    crowding   doubts that the replicas which earlier batches have moved stay apart
    progress   counts the moves, and notes where the upgrade sticks

A batch costs in proportion to its own pods. Whatever takes a look at the whole cluster is done once, at the end.
"""

from collections import Counter

from msgspec.structs import replace

from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.changes import Changes
from podberth.inspection.plan.simulation import disruptions
from podberth.inspection.plan.simulation.crowding import Crowding
from podberth.inspection.plan.simulation.daemons import Daemons
from podberth.inspection.plan.simulation.drain import Drain
from podberth.inspection.plan.simulation.operator import SimulatedOperator
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.progress import Progress
from podberth.inspection.plan.simulation.scheduler import Start
from podberth.inspection.plan.simulation.steps import Simulation, StepResult
from podberth.inspection.plan.simulation.turnover import Turnover
from podberth.inspection.plan.simulation.waiting import WaitingPods
from podberth.inspection.plan.simulation.webhook import ASKER
from podberth.inspection.plan.upgrade import Upgrade
from podberth.inspection.plan.verdict import Outcome, Verdict, worst_of_each
from podberth.model.messages import some
from podberth.model.moves import Method
from podberth.model.objects import Pod
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.budgets import covering_budgets
from podberth.scheduling.cluster import key_of

_FOR_LACK_OF_ROOM = (Outcome.STRANDED, Outcome.UNKNOWN)


class RollingUpgrade:
    """Owns the verdicts and actions of all batches. Make it in a trial, and play it once."""

    def __init__(self, simulation: Simulation, first: StepResult, batches: list[list[str]], *, replaces: bool) -> None:
        self._simulation, self._world, self._cluster = simulation, simulation.world, simulation.world.cluster
        self._first, self._rest, self._batches, self._replaces = first, first.rest, batches, replaces
        self._crowding, self._waiting = Crowding(self._world, batches), WaitingPods(self._cluster)
        self._progress = Progress()
        self._verdicts: list[Verdict] = []
        self._actions: list[Action] = []
        self.added_nodes: list[str] = []
        self.removed_nodes: list[str] = []

    def play(self, changes: Changes, lost: list[str]) -> tuple[list[Verdict], list[Action], Upgrade]:
        """The `lost` nodes go down with the first batch, and stay down."""
        simulation, drained = self._simulation, [name for batch in self._batches for name in batch]
        exposed = simulation.bystanders.exposed_to_failure(changes, lost + drained)
        for number, names in enumerate(self._batches, 1):
            self._play_batch(number, names, lost if number == 1 else [])
        play, daemons = Play(self._world), Daemons(self._world)
        exposed.compare_admission()
        pending = SimulatedOperator(play, simulation.tracked, daemons).run(self._cluster.pods)
        last = simulation.conclude(play, pending, daemons, self._rest, list(exposed.judge(play)), last=True)
        self._note(last, len(self._batches) + 1, "After the last batch")
        self._progress.count_moves(play, last.actions)
        verdicts = self._crowding.lowered(worst_of_each(self._verdicts))
        return verdicts, _without_repeated_holds(self._actions), self._progress.report(self._batches, self._replaces)

    def _play_batch(self, number: int, names: list[str], lost: list[str]) -> None:
        world, cluster = self._world, self._cluster
        play, daemons = Play(world), Daemons(world)
        turnover = Turnover(play, names, replaces=self._replaces)
        if number == 1:
            self._simulation.begin_failures(play, self._first, lost + names)
            recheck = [pod for key in self._rest.pods_to_recheck if (pod := cluster.pods.get(*key))]
        else:
            recheck = self._waiting.suited_by(names)
        self._crowding.before_batch(play, number)
        if added := turnover.add_nodes():
            self.added_nodes += added
            daemons.steer()

        operator = SimulatedOperator(play, None, daemons)
        disruptions.cordon(play, names)
        departures = disruptions.lose_nodes(play, lost)
        drain = Drain(play, names)
        play.start_replacements(departures + drain.departures)
        drain.stop_at_spent_budgets()
        pending = operator.run(recheck)
        drain.finish()
        self._crowding.after_drain(play, number)
        staying = turnover.staying_pods()
        certain = list(play.verdicts)
        step = self._conclude(play, pending, daemons, drain)
        self._progress.note_stuck_nodes(play, number, names, staying, step.verdicts)
        patient = self._those_that_can_wait(play, step.verdicts) - set(map(world.workload_of, staying))
        late = [each.pod for each in play.departures.values() if not (each.replaced and each.pod.ready)]
        extent = _extent(play)

        self.removed_nodes += turnover.finish(stuck={pod.node for pod in staying})
        operator.run(())
        if patient or _extent(play) != extent:
            play.verdicts = certain
            step = _with_second_chance(step, self._conclude(play, pending, daemons, drain), patient)
        self._note(step, number, f"At {some(names)}")
        self._progress.count_moves(play, step.actions)
        self._rest = self._rest._replace(daemons=daemons.steered)
        self._waiting.add(play)
        self._come_to_rest(play, [*late, *(start.pod for start in pending if start.node)], staying, number == 1)

    def _conclude(self, play: Play, pending: list[Start], daemons: Daemons, drain: Drain) -> StepResult:
        with self._world.aside():
            return self._simulation.conclude_drain(play, pending, daemons, drain, self._rest, [])

    def _those_that_can_wait(self, play: Play, verdicts: list[Verdict]) -> set[WorkloadKey]:
        """Of the workloads that may lack room during the drain, those that lose only time if they get it afterwards."""
        doubted = {verdict.workload for verdict in verdicts if verdict.outcome in _FOR_LACK_OF_ROOM}
        down = {verdict.workload for verdict in verdicts if verdict.outcome == Outcome.DOWN}
        batches = [batch for batch in play.scheduler.batches if batch.workload in doubted and batch.fit]
        highest = max((batch.fit.pod.shared.priority for batch in batches if batch.fit), default=0)
        can_wait = {batch.workload for batch in batches}
        for batch in batches:
            assert batch.fit
            may_lose_more = batch.fit.pod.shared.priority < highest and batch.workload not in down  # By preemption.
            if may_lose_more or batch.fit.usable & play.vacated:
                can_wait.discard(batch.workload)
        # A surge that finds no room ends in an eviction, and a pod that takes turns waits for the one before it.
        turns = Counter((each.workload, each.pace) for each in play.departures.values())
        for each in play.departures.values():
            if each.replaced and (each.method == Method.SURGE or turns[each.workload, each.pace] > each.pace.at_once):
                can_wait.discard(each.workload)
        return can_wait

    def _note(self, step: StepResult, number: int, when: str) -> None:
        """Daemons come and go with their nodes, which is worth a word only if they cannot start."""
        for verdict in worst_of_each(step.verdicts):
            if verdict.outcome != Outcome.MOVES:
                self._verdicts.append(replace(verdict, message=f"{when}: {verdict.message}"))
            elif verdict.kind != "DaemonSet":
                self._verdicts.append(verdict)
        self._actions += (replace(action, batch=number) for action in step.actions if action.kind != "DaemonSet")

    def _come_to_rest(self, play: Play, recounted: list[Pod], staying: list[Pod], is_first: bool) -> None:
        """Time passes before the next batch: budgets count the new pods, and no past move is held against a pod."""
        world, cluster, ledger = self._world, self._cluster, self._world.enforcement.ledger
        for pod in [pod for pod in cluster.pods if world.is_stopping(pod)] if is_first else ():
            world.remove(pod)
            play.world.count_in_quotas(pod, -1)
        budgets = {key_of(budget) for pod in recounted for budget in covering_budgets(pod, cluster)}
        disruptions.recount_budgets(play, sorted(budgets))
        for move in [move for move in ledger if not (move.resumed and move.record.is_open)]:
            ledger.forget(move)
        for namespace in {pod.namespace for pod in (*play.departures, *staying)}:
            for record in cluster.moves.open(namespace):
                if record.spec.requested_by == ASKER:
                    world.remove(record)


def _extent(play: Play) -> tuple[int, int]:
    """It grows whenever a pod leaves, or gets a node."""
    return len(play.departures), len(play.scheduler.created)


def _with_second_chance(drained: StepResult, finished: StepResult, patient: set[WorkloadKey]) -> StepResult:
    """The `patient` workloads are judged only by the room that there is once the batch is finished."""
    verdicts = [verdict for verdict in drained.verdicts if verdict.workload not in patient]
    return finished._replace(verdicts=verdicts + finished.verdicts)


def _without_repeated_holds(actions: list[Action]) -> list[Action]:
    """A pod that waits through many batches is named once."""
    holds = {action.identity: action for action in reversed(actions) if action.action == Verb.HOLD}
    return [*(action for action in actions if action.action != Verb.HOLD), *holds.values()]
