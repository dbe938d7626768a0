"""What an upgrade does to the nodes of one batch, besides draining them."""

from collections.abc import Collection

from msgspec.structs import replace

from podberth.decisions.enforce.reasons.taints import is_passing
from podberth.inspection.plan.simulation import disruptions
from podberth.inspection.plan.simulation.play import Play
from podberth.model.names import HOSTNAME
from podberth.model.objects import Node, Pod
from podberth.scheduling.node_index import NodeIndex


class Turnover:
    """Owns the batch's nodes as they were before the cordon."""

    def __init__(self, play: Play, names: list[str], *, replaces: bool) -> None:
        self._play, self._replaces = play, replaces
        self._nodes = [play.cluster.nodes.by_name[name] for name in names]

    def add_nodes(self) -> list[str]:
        """Returns their names."""
        play, added = self._play, []
        for old in self._nodes if self._replaces else ():
            play.world.put(new := _node_like(old, play.cluster.nodes))
            if limits := play.cluster.attach_limits.get(("", old.name)):
                play.world.put(limits._replace(name=new.name))
            added.append(new.name)
        return added

    def staying_pods(self) -> list[Pod]:
        """Once the drain has done all it can: the pods that it still waits for."""
        play = self._play
        pods = (pod for node in self._nodes for pod in disruptions.pods_on(play, node.name))
        return [pod for pod in pods if disruptions.is_displaceable(pod) and pod not in play.scheduler.created]

    def finish(self, stuck: Collection[str]) -> list[str]:
        """Each node comes back as it was, or is deleted unless it is `stuck`. Returns those that are deleted."""
        play = self._play
        # A pod that has stayed needs no replacement any more.
        for start in [start for batch in play.scheduler.batches for start in batch.starts]:
            if start.replaces and start.replaces not in play.departures:
                play.scheduler.withdraw(start)
        removed = [node.name for node in self._nodes if self._replaces and node.name not in stuck]
        play.vacated &= ~play.cluster.nodes.set_of(node.name for node in self._nodes)
        for old in () if self._replaces else self._nodes:
            play.world.put(replace(play.cluster.nodes.by_name[old.name], taints=old.taints, cordoned=old.cordoned))
        play.start_replacements(disruptions.remove_nodes(play, removed))
        return removed


def _node_like(old: Node, nodes: NodeIndex) -> Node:
    """Its pool gives it the same size, labels and taints. The old one's name and state stay behind."""
    name, own_names = f"{old.name}-(new)", (old.name, old.labels.get(HOSTNAME))
    # A driver of local storage names the node in a label of its own.
    naming = {HOSTNAME, *(key for key, value in old.labels.items() if value in own_names and nodes.is_unique(key))}
    labels = {key: name if key in naming else value for key, value in old.labels.items()}
    taints = tuple(taint for taint in old.taints if not is_passing(taint.key))
    return replace(old, name=name, labels=labels, taints=taints, cordoned=False, ready=True)
