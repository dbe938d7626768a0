"""Plan: what a change would set off, beyond what would happen without it, and what that means for each workload."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import replace

from podberth.inspection.inventory import Inventory
from podberth.inspection.plan.actions import Action
from podberth.inspection.plan.changes import Changes, NodeFailures, selected_nodes
from podberth.inspection.plan.pack.answer import Pack
from podberth.inspection.plan.pack.packer import pack
from podberth.inspection.plan.simulation.disruptions import recount_budgets, uncounted_budgets
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.steps import Simulation
from podberth.inspection.plan.simulation.upgrade import RollingUpgrade
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.plan.upgrade import Upgrade
from podberth.inspection.plan.verdict import Outcome, Verdict, worst_of_each
from podberth.model.rules import LabelSelector
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.selectors import selects


class NodeChange(Struct, frozen=True, order=True):
    name: str
    change: str


@dataclass
class Domain:
    """One row of `--lose-each`."""

    label: str
    nodes: list[str]
    workloads: list[Verdict]


@dataclass
class Plan:
    workloads: list[Verdict]
    actions: list[Action]
    nodes: list[NodeChange]
    domains: list[Domain] = field(default_factory=list)
    upgrade: Upgrade | None = None
    pack: Pack | None = None


class Planner:
    """Tries any number of changes on one index, and leaves it as it was.

    After the first, a change to nodes costs in proportion to the pods that it touches, and not to the cluster.
    """

    def __init__(self, inventory: Inventory, cluster: Cluster, *, deletes_empty_dirs: bool = False) -> None:
        self._inventory, self._cluster = inventory, cluster
        self._simulation = Simulation(inventory, cluster)
        self._simulation.world.deletes_empty_dirs = deletes_empty_dirs
        self.pods_to_recheck = self._simulation.pods_to_recheck

    def play(
        self, changes: Changes, failures: NodeFailures | None = None, selector: LabelSelector | None = None
    ) -> Plan:
        """The changes are made first. Nodes then fail in the cluster that results. Raises UnknownNode and NoNodes."""
        failures, simulation = failures or NodeFailures(), self._simulation
        is_wanted = self._filter(selector, changes)
        nodes = [*_node_changes(changes, self._cluster)]
        with simulation.world.trial():
            first = simulation.change(changes, last=not failures)
            lost = selected_nodes(failures.lost, self._cluster.nodes)
            drained = selected_nodes(failures.drained, self._cluster.nodes)
            nodes += (NodeChange(name, "lost") for name in lost)
            nodes += (NodeChange(name, "drained") for name in drained)
            verdicts, actions, domains = list(first.verdicts), list(first.actions), []
            batches = failures.batches(self._cluster.nodes, lost) if failures.is_upgrade else []
            upgrade, outages = None, failures.domains(self._cluster.nodes) or ([("", [])] if failures else [])
            if batches:
                rolling, outages = RollingUpgrade(simulation, first, batches, replaces=failures.replace), []
                later_verdicts, later_actions, upgrade = rolling.play(changes, lost)
                upgrade.moves = [each for each in upgrade.moves if is_wanted(each.workload)]
                verdicts, actions = _with_moves(verdicts, later_verdicts, upgrade), actions + later_actions
                nodes += (NodeChange(name, "added") for name in rolling.added_nodes)
                nodes += (NodeChange(name, "removed") for name in rolling.removed_nodes)
                nodes += (NodeChange(each.node, "stuck") for each in upgrade.stuck if each.certain)
            for label, members in outages:
                gone = dict.fromkeys(lost + members)
                with simulation.world.trial():
                    step = simulation.fail(changes, first, list(gone), [name for name in drained if name not in gone])
                if label:
                    worst = worst_of_each((*first.verdicts, *step.verdicts))
                    domains.append(Domain(label, members, [each for each in worst if is_wanted(each.workload)]))
                    verdicts += (replace(each, message=f"Without {label}: {each.message}") for each in step.verdicts)
                    actions += (replace(action, domain=label) for action in step.actions)
                else:
                    verdicts += step.verdicts
                    actions += step.actions
        workloads = [verdict for verdict in worst_of_each(verdicts) if is_wanted(verdict.workload)]
        if selector:
            actions = [action for action in actions if is_wanted(action.workload_key)]
        return Plan(workloads, sorted(actions, key=lambda action: action.order), sorted(set(nodes)), domains, upgrade)

    def _filter(self, selector: LabelSelector | None, changes: Changes) -> Callable[[WorkloadKey], bool]:
        """A selector keeps the workloads that have a pod, or a template, with such labels."""
        if selector is None:
            return lambda workload: True
        world, workloads = self._simulation.world, (*self._inventory.workloads.values(), *changes.workloads)
        wanted = {
            world.workload_of(pod) for pod in (*self._cluster.pods, *changes.pods) if selects(selector, pod.labels)
        }
        wanted.update(workload.key for workload in workloads if selects(selector, workload.template.labels))
        return wanted.__contains__


def plan_pack(inventory: Inventory, cluster: Cluster, changes: Changes) -> Plan:
    """The changes are made first, and the cluster that results is packed. Raises UnknownNode.

    With no change it is packed as it stands, since the commands must name pods that exist.
    """
    simulation = Simulation(inventory, cluster) if changes else None
    world = simulation.world if simulation else World(cluster, inventory.now, inventory.operator)
    nodes, verdicts, actions = [*_node_changes(changes, cluster)], list[Verdict](), list[Action]()
    with world.trial():
        if simulation:
            verdicts, actions, *_ = simulation.change(changes, last=False)
        else:
            recount_budgets(Play(world), uncounted_budgets(cluster))
        workloads = inventory.workloads | {workload.key: workload for workload in changes.workloads}
        packed = pack(world, workloads.values(), is_real=not changes)
    nodes += (NodeChange(name, "emptied") for name in packed.pack.nodes)
    actions = sorted((*actions, *packed.actions), key=lambda action: action.order)
    return Plan(worst_of_each((*verdicts, *packed.verdicts)), actions, sorted(set(nodes)), pack=packed.pack)


def _node_changes(changes: Changes, cluster: Cluster) -> Iterator[NodeChange]:
    for kind, item in changes.objects:
        if kind == "Node":
            yield NodeChange(item.name, "labelled" if item.name in cluster.nodes.by_name else "added")
    yield from (NodeChange(name, "labelled") for name, _, _ in changes.labels)
    yield from (NodeChange(name, "tainted") for name, _, _ in changes.taints)
    yield from (NodeChange(name, "removed") for name in changes.removed_nodes)


def _with_moves(of_changes: list[Verdict], of_upgrade: list[Verdict], upgrade: Upgrade) -> list[Verdict]:
    """Each verdict says how often its workload moves. What one batch says of a safe workload need not hold for all."""
    sentences, verdicts = {each.workload: each.sentence for each in upgrade.moves}, []
    for verdict in worst_of_each((*of_changes, *of_upgrade)):
        if sentence := sentences.get(verdict.workload):
            lead = "It stays up." if verdict.outcome == Outcome.MOVES else verdict.message
            verdicts.append(replace(verdict, message=f"{lead} {sentence}"))
        else:
            verdicts.append(verdict)
    return verdicts
