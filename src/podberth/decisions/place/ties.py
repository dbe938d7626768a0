"""What ties a pod to one node, and what it must wait for before that can be told."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from podberth.decisions.matching import peer_selector
from podberth.decisions.merge import preferred_node_terms, with_node_affinity
from podberth.model import names
from podberth.model.objects import Pod
from podberth.model.policy import Follow, Peer, Place, Policy
from podberth.model.rules import NodeTerm, Placement, Requirement
from podberth.model.verdicts import Note, Rule
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import selector_exclusions
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.volumes import holders, other_users, reach

CONFLICT = "PlacementConflict"
YIELDED = "RuleYielded"

# Node autoscalers drain under a taint of their own, without a cordon.
_DRAIN_TAINTS = (names.CORDON_TAINT, "ToBeDeletedByClusterAutoscaler", "karpenter.sh/disrupted")

Placing = list[tuple[Policy, Place]]


class Tie(NamedTuple):
    node: str  # Empty where the pod asks for a host that no known node is.
    rule: Rule
    why: str
    anchors: tuple[Pod, ...] = ()  # The pods that it joins there, whose tolerations it may borrow.
    needs_pin: bool = False


class Wait(NamedTuple):
    policy: Policy
    why: str
    precautionary: bool = False  # Nothing is in the way, unless the index has yet to hear of it.
    unused_claim: str = ""


@dataclass
class Dependencies:
    """What the pod's volumes and other pods mean for its node."""

    tie: Tie | None = None
    domain: NodeTerm | None = None  # From `follow` on a key other than the hostname.
    reachable: NodeSet = -1  # The nodes that can reach all its volumes.
    inherited: dict[tuple[str, str], Placement] = field(default_factory=dict)  # By policy key.
    waits: list[Wait] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def conflict(self, rule: Rule, message: str) -> None:
        self.notes.append(Note(rule, CONFLICT, message, warning=True))


def find_dependencies(pod: Pod, placing: Placing, cluster: Cluster) -> Dependencies:
    """`pod.node`, if set, is a preset nodeName."""
    found = Dependencies(tie=_own_tie(pod, cluster))
    if claims := [claim for claim in pod.claims if claim not in pod.ephemeral_claims]:
        _tie_to_local_volume(pod, claims, cluster, found)
        if follower := next((policy for policy, place in placing if place.follow_volumes), None):
            _tie_to_holders(pod, claims, follower, cluster, found)
    # The volume outranks `follow` even while its node is in doubt.
    in_doubt = found.notes or (not found.tie and any(not wait.precautionary for wait in found.waits))
    following = next(((policy, place.follow) for policy, place in placing if place.follow), None)
    if following and not in_doubt:
        _follow(pod, *following, placing, cluster, found)
    for policy, place in placing:
        if place.inherit_from:
            source = find_peer(pod, place.inherit_from, cluster)
            if source is None:
                found.waits.append(Wait(policy, _describe_missing_peer("inherit from", place.inherit_from, pod)))
                continue
            found.inherited[policy.key] = _inheritable_rules(source)
            if source.gated:
                found.waits.append(Wait(policy, f"it inherits from {source}, which is held and has no node rules yet"))
    if found.tie and not found.tie.node and not pod.node and not found.notes:
        found.conflict(Rule.NODE_SELECTOR, f"can run nowhere: {found.tie.why}{_hostname_hint(pod, cluster)}")
    return found


def find_peer(pod: Pod, peer: Peer, cluster: Cluster) -> Pod | None:
    selector = peer_selector(peer, pod)
    others = (o for o in cluster.pods.select(pod.namespace, selector) if o.name != pod.name and not o.finished)
    return min(others, key=lambda o: (o.terminating, not o.ready, o.created, o.name), default=None)


def _own_tie(pod: Pod, cluster: Cluster) -> Tie | None:
    if pod.node:
        return Tie(pod.node if cluster.nodes.bit(pod.node) else "", Rule.NODE_NAME, f"its nodeName is {pod.node}")
    placement = pod.traits.placement
    host = placement.node_selector.get(names.HOSTNAME)
    named = _host_named_by(placement.node_terms or ())
    if host is not None and not (named and named.match_fields):
        nodes, rule = cluster.nodes.labelled(names.HOSTNAME, host), Rule.NODE_SELECTOR
        why = f"its own selector asks for {names.HOSTNAME}={host}"
    elif named:
        nodes, rule = cluster.nodes.with_terms((named,)), Rule.NODE_AFFINITY
        why = f"its own node affinity asks for {named}"
    else:
        return None
    return None if nodes.bit_count() > 1 else Tie(next(cluster.nodes.names(nodes), ""), rule, why)


def _host_named_by(terms: tuple[NodeTerm, ...]) -> NodeTerm | None:
    """A requirement for a single host that every alternative has. A pin, which is added last, comes first."""
    first, *others = [term for term in terms if not term.is_empty] or [NodeTerm()]
    for requirement in reversed(first.match_fields):
        if requirement.operator == "In" and all(requirement in term.match_fields for term in others):
            return NodeTerm(match_fields=(requirement,))
    for requirement in first.match_expressions:
        single = (requirement.key, requirement.operator, len(requirement.values)) == (names.HOSTNAME, "In", 1)
        if single and all(requirement in term.match_expressions for term in others):
            return NodeTerm((requirement,))
    return None


def _hostname_hint(pod: Pod, cluster: Cluster) -> str:
    node = cluster.nodes.by_name.get(pod.traits.placement.node_selector.get(names.HOSTNAME, ""))
    label = node and node.labels.get(names.HOSTNAME)
    if node and label != node.name:
        return f', but the node named {node.name} has the hostname label "{label or ""}"'
    return ", which no node has" if not node and names.HOSTNAME in pod.traits.placement.node_selector else ""


def _tie_to_local_volume(pod: Pod, claims: list[str], cluster: Cluster, found: Dependencies) -> None:
    for claim in claims:
        volume = cluster.volume_of(pod.namespace, claim)
        if volume and (volume.node_terms is not None or volume.zone_labels):
            nodes = reach(volume, cluster.nodes)
            found.reachable &= nodes
            if nodes.bit_count() == 1:
                why = f'only that node can reach volume {volume.name} of claim "{claim}"'
                _tie(pod, Tie(next(cluster.nodes.names(nodes)), Rule.VOLUME_AFFINITY, why), cluster, found)


def _tie_to_holders(pod: Pod, claims: list[str], policy: Policy, cluster: Cluster, found: Dependencies) -> None:
    in_use: dict[str, Pod] = {}
    for name in claims:
        claim = cluster.claims.get((pod.namespace, name))
        if claim is None:
            found.waits.append(Wait(policy, f'claim "{name}" does not exist'))
        elif claim.single_pod or claim.single_node:
            holder = next(iter(holders(pod, name, cluster)), None)
            if holder is None:
                found.waits.append(_wait_for_first_user(pod, name, policy, cluster))
            elif claim.single_pod and not holder.terminating:
                message = f'cannot start: claim "{name}" is ReadWriteOncePod and in use by {holder} on {holder.node}'
                found.conflict(Rule.VOLUME_IN_USE, message)
            elif obstacle := _why_not_joinable(holder, cluster):
                found.waits.append(Wait(policy, f'claim "{name}" is in use by {holder}, which {obstacle}'))
            else:
                in_use[name] = holder
    if len({holder.node for holder in in_use.values()}) > 1:
        uses = ", ".join(f'"{name}" on {holder.node} by {holder}' for name, holder in in_use.items())
        found.conflict(
            Rule.VOLUME_IN_USE, f"is not pinned: its ReadWriteOnce claims are in use on different nodes: {uses}"
        )
    elif in_use and not any(note.rule == Rule.VOLUME_IN_USE for note in found.notes):
        name, holder = next(iter(in_use.items()))
        why = f'claim "{name}" is ReadWriteOnce and in use there by {holder}'
        _tie(pod, Tie(holder.node, Rule.VOLUME_IN_USE, why, tuple(in_use.values()), needs_pin=True), cluster, found)


def is_long_running(pod: Pod) -> bool:
    """Whether a controller keeps it running, as with the application that a backup Job only visits."""
    return pod.traits.controller is not None and not pod.traits.controller.is_a("batch", "Job")


def release_order(pod: Pod) -> tuple[bool, float, str]:
    """The order in which gated pods that share an unused claim get to choose its node."""
    return not is_long_running(pod), pod.created if pod.uid else float("inf"), pod.name


def _wait_for_first_user(pod: Pod, claim: str, policy: Policy, cluster: Cluster) -> Wait:
    # A user that is not gated is already on its way to a node, wherever it stands in the order.
    users = other_users(pod, claim, cluster)
    if ahead := [
        user for user in users if not user.terminating and (not user.gated or release_order(user) < release_order(pod))
    ]:
        first = min(ahead, key=release_order)
        return Wait(policy, f'claim "{claim}" is also used by {first}, which is not bound to a node yet')
    why = f'claim "{claim}" may have a user that was created a moment ago'
    return Wait(policy, why, precautionary=True, unused_claim=claim)


def _why_not_joinable(pod: Pod, cluster: Cluster) -> str:
    """Why it is not safe to pin another pod beside this one. Empty if it is safe."""
    node = cluster.nodes.by_name.get(pod.node)
    if not pod.node:
        return "is not bound to a node yet"
    if pod.terminating:
        return "is terminating"
    if node is None or not node.ready:
        return f"is on {pod.node}, a node that is not ready"
    if node.cordoned:
        return f"is on {pod.node}, a node that is cordoned"
    draining = any(taint.key in _DRAIN_TAINTS for taint in node.taints)
    return f"is on {pod.node}, a node that is being drained" if draining else ""


def _follow(pod: Pod, policy: Policy, peer: Follow, placing: Placing, cluster: Cluster, found: Dependencies) -> None:
    target, key = find_peer(pod, peer, cluster), peer.topology_key
    node = target and cluster.nodes.by_name.get(target.node)
    domain = 0
    if node:
        domain = cluster.nodes.bit(node.name) if key == names.HOSTNAME else cluster.nodes.domain_of(node.name, key)
    if found.tie:
        if target and found.tie.node == target.node:
            found.tie = found.tie._replace(anchors=(*found.tie.anchors, target))
        elif target and found.tie.node and not domain & cluster.nodes.bit(found.tie.node):
            message = f"runs on {found.tie.node}, not beside {target} (policy {policy}): {found.tie.why}"
            found.notes.append(Note(Rule.FOLLOW, YIELDED, message))
    elif target is None:
        found.waits.append(Wait(policy, _describe_missing_peer("follow", peer, pod)))
    elif not node or target.terminating or (key == names.HOSTNAME and _why_not_joinable(target, cluster)):
        found.waits.append(Wait(policy, f"it follows {target}, which {_why_not_joinable(target, cluster)}"))
    elif not domain:
        found.conflict(Rule.FOLLOW, f"cannot follow {target}: its node {node.name} has no label {key}")
    elif not domain & found.reachable:
        found.conflict(Rule.FOLLOW, f"cannot follow {target} to {node.name}: its volumes cannot be reached there")
    elif key == names.HOSTNAME:
        _tie(pod, Tie(node.name, Rule.FOLLOW, f"it follows {target}", (target,), needs_pin=True), cluster, found)
    elif objector := _rules_out(key, domain, pod, placing, cluster):
        found.conflict(Rule.FOLLOW, f"cannot follow {target} to {key}={node.labels[key]}: {objector} rules that out")
    else:
        found.domain = NodeTerm((Requirement(key, "In", (node.labels[key],)),))
        found.notes.append(Note(Rule.FOLLOW, "Pinned", f"runs in {found.domain}: it follows {target}"))


def _rules_out(key: str, domain: NodeSet, pod: Pod, placing: Placing, cluster: Cluster) -> str:
    """Say whose rule on this label excludes the domain. Other labels do not count, since a pool may grow there."""
    for whose, rules in (("its own spec", pod.traits.placement), *((f"policy {p}", place) for p, place in placing)):
        parts = [NodeTerm(tuple(r for r in term.match_expressions if r.key == key)) for term in rules.node_terms or ()]
        allowed = cluster.nodes.with_terms(parts if parts and not any(part.is_empty for part in parts) else None)
        if key in rules.node_selector:
            allowed &= cluster.nodes.labelled(key, rules.node_selector[key])
        if not allowed & domain:
            return whose
    return ""


def _tie(pod: Pod, tie: Tie, cluster: Cluster, found: Dependencies) -> None:
    """Adopt a tie, unless the pod's own rules or an earlier tie point elsewhere."""
    earlier = found.tie
    if earlier and earlier.node == tie.node:
        if tie.needs_pin:
            # A zonal volume may be within reach of one node today and of two tomorrow.
            found.tie = tie._replace(needs_pin=earlier.rule == Rule.VOLUME_AFFINITY)
    elif objection := next(_objections(pod, tie.node, found, cluster), None):
        found.conflict(tie.rule, f"should run on {tie.node}, as {tie.why}, but {objection}")
    else:
        found.tie = tie


def _objections(pod: Pod, node: str, found: Dependencies, cluster: Cluster) -> Iterator[str]:
    if found.tie:
        yield found.tie.why + _hostname_hint(pod, cluster)
    if not found.reachable & cluster.nodes.bit(node):
        yield "that node cannot reach all of its volumes"
    for exclusion in selector_exclusions(pod.traits.placement, cluster.nodes):
        if exclusion.nodes & cluster.nodes.bit(node):
            yield f"its own rules forbid it: the node {exclusion.message}"


def _describe_missing_peer(purpose: str, peer: Peer, pod: Pod) -> str:
    if selector := peer_selector(peer, pod):
        return f"there is no pod with {selector} to {purpose}"
    missing = ", ".join(key for key in peer.match_label_keys if key not in pod.labels)
    return f"it lacks the label {missing}, which picks the pod to {purpose}"


def _inheritable_rules(source: Pod) -> Placement:
    """The node rules and tolerations of the source, without its pin."""
    placement = source.traits.placement
    terms = [
        NodeTerm(term.match_expressions, tuple(r for r in term.match_fields if r.operator != "In"))
        for term in placement.node_terms or ()
        if not term.is_empty
    ]
    unrestricted = not terms or any(term.is_empty for term in terms)
    rules = Placement(placement.node_selector, tolerations=placement.tolerations)
    return with_node_affinity(rules, None if unrestricted else tuple(terms), preferred_node_terms(placement))
