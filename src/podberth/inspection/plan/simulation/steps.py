"""The two steps of a plan, each played until nothing moves: first the changes, and then the drains and outages."""

from collections.abc import Hashable
from contextlib import nullcontext
from typing import NamedTuple

from podberth.decisions.enforce.dependents import TrackedWorkloads
from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.changes import Changes, changed, written_objects
from podberth.inspection.plan.simulation import disruptions, rollouts, templates
from podberth.inspection.plan.simulation.bystanders import Bystanders
from podberth.inspection.plan.simulation.daemons import Daemons, Steered
from podberth.inspection.plan.simulation.drain import Drain
from podberth.inspection.plan.simulation.future_drains import FutureDrains
from podberth.inspection.plan.simulation.invalid_workloads import is_refused
from podberth.inspection.plan.simulation.operator import PodKey, SimulatedOperator
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.pools import splits_afterwards, with_splits
from podberth.inspection.plan.simulation.preemption import PREEMPTED
from podberth.inspection.plan.simulation.risks import conclude_shared_fate
from podberth.inspection.plan.simulation.scheduler import Start
from podberth.inspection.plan.simulation.verdicts import conclude_pods, verdicts_of_holds
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.verdict import Verdict
from podberth.model.objects import Budget, Claim, Node, Pod
from podberth.model.reasons import EVICTION_RULE
from podberth.model.rules import Taint
from podberth.scheduling.budgets import covering_budgets
from podberth.scheduling.cluster import Cluster, key_of


class Rest(NamedTuple):
    """What has happened by the time a cluster comes to rest. The next step reports only what goes beyond it."""

    actions: set[Hashable]
    started: set[PodKey]  # The pods that got a node, or whose replacement did.
    pods_to_recheck: set[PodKey]  # Those that something called on to move, or that wait.
    daemons: dict[tuple[str, str], Steered]


class StepResult(NamedTuple):
    verdicts: list[Verdict]  # Of two with the same outcome for a workload, the earlier one counts.
    actions: list[Action]
    rest: Rest
    play: Play | None = None


class Simulation:
    """Owns the world, and what would happen in it without any change, which no step reports."""

    def __init__(self, inventory: Inventory, cluster: Cluster) -> None:
        self._inventory, self._cluster = inventory, cluster
        self.world = World(cluster, inventory.now, inventory.operator)
        self.tracked = TrackedWorkloads(cluster)
        self._uncounted_budgets = disruptions.uncounted_budgets(cluster)
        self.bystanders = Bystanders(inventory, self.world)
        with self.world.trial():
            play, daemons = Play(self.world), Daemons(self.world)
            disruptions.recount_budgets(play, self._uncounted_budgets)
            pending = SimulatedOperator(play, self.tracked, daemons).run(cluster.pods)
            self._anyway = _rest(Rest(set(), set(), set(), {}), play, play.actions(), pending, daemons)
        self.pods_to_recheck = len(self._anyway.pods_to_recheck)
        """How many pods each play has to judge again: those that move or wait anyway."""

    def change(self, changes: Changes, *, last: bool) -> StepResult:
        """Call it in a trial. Unless it is the `last` step, the index is left as the changes leave the cluster."""
        world, cluster = self.world, self._cluster
        if not changes:
            return StepResult([], [], self._anyway)
        written = written_objects(self._inventory, changes)
        touched = [*(item.name for item in written.values() if isinstance(item, Node)), *changes.removed_nodes]
        nodes = [(cluster.nodes.by_name.get(item.name), item) for item in written.values() if isinstance(item, Node)]
        exposed = self.bystanders.exposed_to(changes, touched)

        known = self._inventory.workloads
        future_drains = FutureDrains(world, known, changes)
        daemons = Daemons(world, templates.restarted_daemon_sets(changes.workloads, known))
        for item in written.values():
            world.put(item)
        applied = [templates.as_applied(new, known.get(new.key), world) for new in changes.workloads]
        manifests = [(new, known.get(new.key)) for new in applied if not new.traits.runs_daemons]
        if applied or changes.pods:
            world.add_owners(applied)
            for namespace, name in changed(self._inventory, changes).unread_claims() - cluster.claims.keys():
                world.put(Claim(namespace, name, "", ()))
        play = Play(world)
        for new in (new for new in applied if new.traits.runs_daemons):
            is_refused(play, new, known.get(new.key))
        rollouts.prepare(play, manifests)
        departures = disruptions.remove_nodes(play, changes.removed_nodes)
        departures += disruptions.evict_for_taints(play, {new.name: _new_no_execute(old, new) for old, new in nodes})
        daemons.steer()
        play.start_replacements(departures)
        exposed.compare_admission(but={new.key for new, old in manifests if templates.makes_new_pods(new, old)})
        rollouts.apply_manifests(play, changes.pods, manifests)
        budgets = [budget for new, _ in manifests for budget in covering_budgets(new.template, cluster)]
        budgets += (item for item in written.values() if isinstance(item, Budget))
        disruptions.recount_budgets(play, (*map(key_of, budgets), *self._uncounted_budgets))
        pending = self._run_operator(play, daemons, self._anyway)
        bystanders = [*exposed.judge(play), *future_drains.verdicts(applied)]
        return self.conclude(play, pending, daemons, self._anyway, bystanders, last=last)

    def fail(self, changes: Changes, first: StepResult, lost: list[str], drained: list[str]) -> StepResult:
        """Call it in a trial of its own."""
        world, cluster, touched = self.world, self._cluster, lost + drained
        play, daemons = Play(world), Daemons(world)
        self.begin_failures(play, first, touched)
        exposed = self.bystanders.exposed_to_failure(changes, touched)

        disruptions.cordon(play, drained)
        departures = disruptions.lose_nodes(play, lost)
        drain = Drain(play, drained)
        play.start_replacements(departures + drain.departures)
        drain.stop_at_spent_budgets()
        exposed.compare_admission()
        pending = self._run_operator(play, daemons, first.rest)
        drain.finish()
        bystanders = list(exposed.judge(play, also=[pod for name in drained for pod in cluster.pods.on_node(name)]))
        return self.conclude_drain(play, pending, daemons, drain, first.rest, bystanders)

    def begin_failures(self, play: Play, first: StepResult, touched: list[str]) -> None:
        disruptions.recount_budgets(play, self._uncounted_budgets if first.play is None else ())
        if first.play:
            conclude_shared_fate(play, first.play, self._cluster.nodes.set_of(touched))

    def conclude_drain(
        self, play: Play, pending: list[Start], daemons: Daemons, drain: Drain, before: Rest, bystanders: list[Verdict]
    ) -> StepResult:
        # An eviction that was held already is part of what the drain does to its workload.
        held = (each for each in play.departures.values() if each.reason == EVICTION_RULE)
        if joined := {each.action().identity for each in held if each.workload in drain.workloads} & before.actions:
            before = before._replace(actions=before.actions - joined)
        step = self.conclude(play, pending, daemons, before, bystanders, last=True)
        return step._replace(verdicts=[*step.verdicts, *drain.shared_budget_verdicts(step.verdicts)])

    def _run_operator(self, play: Play, daemons: Daemons, before: Rest) -> list[Start]:
        waiting = filter(None, (self._cluster.pods.get(*key) for key in before.pods_to_recheck))
        return SimulatedOperator(play, self.tracked, daemons).run(waiting)

    def conclude(
        self, play: Play, pending: list[Start], daemons: Daemons, before: Rest, bystanders: list[Verdict], *, last: bool
    ) -> StepResult:
        every_action = play.actions()
        actions = [action for action in every_action if action.identity not in before.actions]
        of_holds = list(verdicts_of_holds(play, actions))
        unchanged = {start for start in pending if bool(start.node) == (_key(start.pod) in before.started)}
        departures = []
        for pod, each in play.departures.items():
            identity = Verb.EVICT, "Pod", pod.namespace, pod.name, each.reason
            may_happen_anyway = each.method or each.reason == PREEMPTED
            if may_happen_anyway and identity in before.actions and each.replaced == (_key(pod) in before.started):
                unchanged.update([each.start] if each.start else [])
            else:
                departures.append(each)
        actions += daemons.actions(before.daemons)
        daemons.conclude(play, before.daemons)
        splits = splits_afterwards(play)
        with nullcontext() if last else self.world.trial():
            conclude_pods(play, departures, unchanged)
        # What the change does to a workload's pods leads, and not a later move that it sets off.
        verdicts = with_splits(play.verdicts + of_holds + bystanders, splits)
        if last:
            return StepResult(verdicts, actions, before)
        return StepResult(verdicts, actions, _rest(before, play, every_action, pending, daemons), play)


def _key(pod: Pod) -> PodKey:
    return pod.namespace, pod.name


def _rest(before: Rest, play: Play, actions: list[Action], pending: list[Start], daemons: Daemons) -> Rest:
    started = {_key(start.pod) for start in pending if start.node}
    started.update(_key(pod) for pod, departure in play.departures.items() if departure.replaced)
    waiting = {(action.namespace, action.name) for action in actions if action.kind == "Pod"}
    waiting.update(_key(start.pod) for batch in play.scheduler.batches for start in batch.starts if not start.node)
    return Rest(
        before.actions | {action.identity for action in actions},
        before.started | started,
        before.pods_to_recheck | waiting,
        daemons.steered,
    )


def _new_no_execute(old: Node | None, new: Node) -> list[Taint]:
    return [taint for taint in new.taints if taint.effect == "NoExecute" and old and taint not in old.taints]
