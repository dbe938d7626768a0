"""What `inheritFrom` takes from another pod: the node rules that someone chose for it, and not Kubernetes' own."""

import re
from collections.abc import Iterable

from msgspec.structs import replace

from podberth.decisions.limits import can_cross, within_limits
from podberth.decisions.matching import steering_policies
from podberth.decisions.merge import Terms, cross, own_preferences, with_node_affinity
from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.rules import NodeTerm, Placement, Toleration
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.taints import covers

_NODE_CONDITIONS = "node.kubernetes.io/"
# These taints say that a node is not ready for pods yet, or no longer takes any.
_PASSING_STATE = re.compile(r"^node\.(cloudprovider\.)?kubernetes\.io/|not-ready$|/(uninitialized|unregistered)$")
_OF_STATIC_PODS = Toleration(operator="Exists", effect="NoExecute")


def inheritable_rules(source: Pod, cluster: Cluster) -> Placement:
    """A pin or a move's direction concerns the source alone."""
    placement = source.shared.placement
    labels, terms = _of_daemon(source, cluster) if source.shared.is_daemon else _without_pin(placement)
    runtime = cluster.runtime_classes.get(("", source.shared.runtime_class))
    selector = {key: value for key, value in labels.items() if not (runtime and key in runtime.node_selector)}
    rules = with_node_affinity(Placement(selector), terms, own_preferences(placement))
    # Admission adds a toleration only where the author has not, so one that the chosen nodes call for may be theirs.
    chosen = cluster.nodes.selected_by(rules) if selector or terms else cluster.nodes.all

    def is_from_admission(toleration: Toleration) -> bool:
        for_device = toleration.key in source.shared.requests and toleration.operator == "Exists"
        is_added = for_device or (runtime is not None and toleration in runtime.tolerations)
        return is_added and bool(chosen & ~cluster.nodes.tainted_with((toleration.key,)))

    own = (each for each in placement.tolerations if not (_is_built_in(each, source) or is_from_admission(each)))
    tolerations = _spelled_out(own, cluster) if source.shared.belongs_to_its_node else own
    return Placement(selector, rules.affinity, tuple(tolerations))


def _without_pin(placement: Placement) -> tuple[dict[str, str], Terms]:
    terms = tuple(
        NodeTerm(term.match_expressions, tuple(r for r in term.match_fields if r.operator != "In"))
        for term in placement.node_terms or ()
        if not term.is_empty
    )
    return placement.node_selector, None if not terms or any(term.is_empty for term in terms) else terms


def _of_daemon(source: Pod, cluster: Cluster) -> tuple[dict[str, str], Terms]:
    """Kubernetes replaces a DaemonSet's required terms with a pin in each pod, so they come from the template.

    Steering's label goes when steering ends, so the node rules of the policies behind it take its place.
    """
    labels, terms = _without_pin(source.shared.placement)
    selector = {key: value for key, value in labels.items() if not key.startswith(names.STEER_PREFIX)}
    owner = source.shared.controller
    if not (owner and owner.is_a("apps", "DaemonSet")):
        return selector, terms
    if daemon_set := cluster.daemon_sets.get((source.namespace, owner.name)):
        terms = daemon_set.template.shared.placement.node_terms
        steering = steering_policies(daemon_set, cluster) if selector != labels else ()
        for policy in within_limits([each for each in steering if each.active])[0]:
            if (place := policy.spec.place) and can_cross(terms, place.node_terms):
                selector, terms = place.node_selector | selector, cross(terms, place.node_terms)
    return selector, terms


def _spelled_out(tolerations: Iterable[Toleration], cluster: Cluster) -> Iterable[Toleration]:
    """A toleration of every taint becomes one for each that sets nodes apart, so that cordons and drains still hold."""
    spelled: list[Toleration] = []
    for toleration in tolerations:
        if toleration.key:
            spelled.append(toleration)
        else:
            keys = {taint.key for taint in cluster.nodes.by_taint if covers(toleration, taint)}
            lasting = (key for key in keys if not (key in names.REMOVAL_TAINTS or _PASSING_STATE.search(key)))
            spelled += [replace(toleration, key=key) for key in sorted(lasting)]
    return dict.fromkeys(spelled)


def _is_built_in(toleration: Toleration, source: Pod) -> bool:
    """With these, a daemon or a static pod outlasts its node's trouble. Any other pod should leave."""
    if not source.shared.belongs_to_its_node:
        return False
    return toleration.key.startswith(_NODE_CONDITIONS) or (
        toleration == _OF_STATIC_PODS and not source.shared.is_daemon
    )
