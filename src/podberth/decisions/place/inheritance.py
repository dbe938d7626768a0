"""What `inheritFrom` takes from another pod: the node rules that someone chose for it, and not Kubernetes' own."""

from podberth.decisions.merge import preferred_node_terms, with_node_affinity
from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm, Placement, Toleration
from podberth.scheduling.cluster import Cluster

_NODE_CONDITIONS = "node.kubernetes.io/"
_OF_STATIC_PODS = Toleration(operator="Exists", effect="NoExecute")


def inheritable_rules(source: Pod, cluster: Cluster) -> Placement:
    """A pin or a move's direction concerns the source alone."""
    placement = source.shared.placement
    terms = tuple(
        NodeTerm(term.match_expressions, tuple(r for r in term.match_fields if r.operator != "In"))
        for term in placement.node_terms or ()
        if not term.is_empty
    )
    unrestricted = not terms or any(term.is_empty for term in terms)
    preferred = tuple(
        term
        for term in preferred_node_terms(placement)
        if all(each.key != names.DIRECTION for each in term.preference.match_expressions)
    )
    runtime = cluster.runtime_classes.get(("", source.shared.runtime_class))
    selector = {
        key: value for key, value in placement.node_selector.items() if not (runtime and key in runtime.node_selector)
    }
    rules = with_node_affinity(Placement(selector), None if unrestricted else terms, preferred)
    # Admission adds a toleration only where the author has not, so one that the chosen nodes call for may be theirs.
    chosen = cluster.nodes.selected_by(rules) if selector or not unrestricted else cluster.nodes.all

    def is_from_admission(toleration: Toleration) -> bool:
        for_device = toleration.key in source.shared.requests and toleration.operator == "Exists"
        is_added = for_device or (runtime is not None and toleration in runtime.tolerations)
        return is_added and bool(chosen & ~cluster.nodes.tainted_with((toleration.key,)))

    own = (each for each in placement.tolerations if not (_is_built_in(each, source) or is_from_admission(each)))
    return Placement(selector, rules.affinity, tuple(own))


def _is_built_in(toleration: Toleration, source: Pod) -> bool:
    """With these, a daemon or a static pod outlasts its node's trouble. Any other pod should leave."""
    if not source.shared.belongs_to_its_node:
        return False
    return toleration.key.startswith(_NODE_CONDITIONS) or (
        toleration == _OF_STATIC_PODS and not source.shared.is_daemon
    )
