"""Someone has asked for the pod to move, by a PodMove. `requests` has what becomes of such a record."""

from podberth.decisions.enforce.move import furthest
from podberth.decisions.enforce.reasons.reason import Reason, Surge
from podberth.decisions.matching import Matched
from podberth.model.messages import Breach
from podberth.model.moves import MoveRequest, Nodes, PodMove
from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeIndex, NodeSet, union


class Request(Reason):
    def requested_breach(self, request: PodMove) -> Breach | None:
        if not (asked := request.spec.request):
            return None
        where = f" to {asked.to}" if asked.to else ""
        return Breach(self.rule, f"was asked to move{where} by {request.spec.requested_by or 'someone'}")

    def requested_nodes(self, request: PodMove, pod: Pod, cluster: Cluster) -> NodeSet:
        return _wanted(request.spec.request or MoveRequest(), pod.node, cluster.nodes)

    def suspect_nodes(self, pod: Pod, matched: Matched, cluster: Cluster) -> NodeSet:
        return 0

    def landing_objection(self, surge: Surge) -> str:
        asked, nodes, new = surge.spec.request or MoveRequest(), surge.cluster.nodes, furthest(surge.newcomers)
        if new is None or _wanted(asked, surge.spec.from_node, nodes) & nodes.bit(new.node):
            return ""
        return (
            f"is not {asked.to}"
            if asked.to and not _named(asked.to, nodes) & nodes.bit(new.node)
            else "it was to leave"
        )


def _wanted(request: MoveRequest, origin: str, nodes: NodeIndex) -> NodeSet:
    shunned = nodes.bit(origin) | union(_named(each, nodes) for each in request.not_to)
    return (_named(request.to, nodes) if request.to else nodes.all) & ~shunned


def _named(named: Nodes, nodes: NodeIndex) -> NodeSet:
    if (selector := named.selector) is None:
        return nodes.bit(named.name)
    terms = (NodeTerm(selector.match_expressions),) if selector.match_expressions else None
    return nodes.with_labels(selector.match_labels) & nodes.with_terms(terms)
