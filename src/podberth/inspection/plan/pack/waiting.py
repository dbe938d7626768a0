"""The pods that have no node yet. A plan must not take away the node or the room that they wait for."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from podberth.inspection.plan.pack.answer import NEXT_RUN, PENDING, Pin
from podberth.inspection.plan.pack.groups import Groups
from podberth.inspection.plan.simulation.any_order import pool_of
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.simulation.scheduler import Start
from podberth.inspection.plan.simulation.world import World
from podberth.inspection.pod_fit import fit_of
from podberth.inspection.workloads import next_pod
from podberth.model.objects import Pod, one_of_each
from podberth.model.workloads.workload import Workload
from podberth.scheduling.admission import with_admission_defaults
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.room import NodeAmounts


def start_pending_pods(world: World) -> set[Pod]:
    """Those that fit are about to be bound, or will be once their gate is lifted, so their room is not free."""
    play = Play(world)
    play.scheduler.start(Start(pod, world.workload_of(pod), exists_already=True) for pod in list(_unbound(world)))
    return {pod for pod in play.scheduler.created if pod.node}


def still_pending(world: World) -> list[Pod]:
    return sorted((pod for pod in _unbound(world) if not pod.shared.is_daemon), key=str)


class Awaited:
    """Owns, for each pod that fits nowhere now and each CronJob's next, the nodes that could take it."""

    def __init__(self, world: World, groups: Groups, workloads: Iterable[Workload]) -> None:
        self._world, self._groups, cluster = world, groups, world.cluster
        self._most_room: dict[str, NodeAmounts] = {}  # By resource.
        pods = [
            (pod, Pin("", PENDING, f"{pod} is Pending, and could start here if other pods made way.", str(pod)))
            for pod in one_of_each(still_pending(world))
        ]
        for each in sorted((each for each in workloads if each.traits.is_periodic), key=lambda each: each.key):
            pin = Pin("", NEXT_RUN, f"{each.key} needs such a node for its next run.")
            pods.append((with_admission_defaults(next_pod(each, cluster), cluster), pin))
        self._wants = []
        for pod, pin in pods:
            fit = fit_of(pod, cluster, world.now)
            suited = pool_of(fit, cluster) & groups.open
            self._wants.append((fit.pod, suited, pin))

    def is_stranded_by(self, kept: NodeSet) -> bool:
        return any(
            not self._takers(pod, suited & kept) and self._takers(pod, suited & ~kept) for pod, suited, _ in self._wants
        )

    def pin_nodes(self) -> None:
        """For each pod that no pinned node could take, the node that would cost most moves to empty."""
        groups, nodes = self._groups, self._world.cluster.nodes
        pinned = nodes.set_of(groups.pins)
        for pod, suited, pin in self._wants:
            if (takers := self._takers(pod, suited)) and not takers & pinned:
                name = max(nodes.names(takers), key=lambda name: len(groups.on_node[name]))
                groups.pins[name] = replace(pin, node=name)
                pinned |= nodes.bit(name)

    def _takers(self, pod: Pod, among: NodeSet) -> NodeSet:
        """Those that have room for it once all pods have left that could."""
        nodes = self._world.cluster.nodes
        for resource, amount in pod.shared.requests.items():
            most = self._most_room.setdefault(resource, NodeAmounts())
            for name in nodes.names(among & ~most.current):
                most.put(nodes.bit(name), max(self._room_at_best(name, resource), 0))
            among &= ~most.below(amount, among)
        return among

    def _room_at_best(self, node: str, resource: str) -> int:
        cluster, movable = self._world.cluster, self._groups.of
        pods = cluster.pods.on_node(node)
        leaving = (pod for pod in pods if pod in movable or pod.terminating or pod.shared.runs_to_completion)
        return cluster.room.left(node).get(resource, 0) + sum(pod.shared.requests.get(resource, 0) for pod in leaving)


def _unbound(world: World) -> Iterator[Pod]:
    pods = world.cluster.pods
    unsettled = (pod for namespace in pods.namespaces() for pod in pods.unsettled(namespace))
    return (pod for pod in unsettled if not (pod.node or pod.terminating))
