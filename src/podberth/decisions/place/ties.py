"""What ties a pod to one node, and what it must wait for before that can be told."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from podberth.decisions.limits import MAX_RULE_BYTES, RULE_BYTES_LIMIT, json_size, limit_note
from podberth.decisions.matching import peer_selector
from podberth.decisions.merge import part_about, with_tolerations
from podberth.decisions.place.inheritance import inheritable_rules
from podberth.model import names
from podberth.model.messages import Note, Rule, some
from podberth.model.objects import Pod
from podberth.model.policy import Follow, Peer, Place, Policy
from podberth.model.rules import NodeTerm, Placement, Requirement
from podberth.model.workloads import kind_of
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit, selector_exclusions
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.pod_terms import as_stored, picks
from podberth.scheduling.volumes import (
    holders,
    is_on_named_hosts,
    needs_attachment,
    node_of_local_volume,
    other_users,
    reach,
)

CONFLICT = "PlacementConflict"
YIELDED = "RuleYielded"

# Node autoscalers drain under a taint of their own, without a cordon.
_DRAIN_TAINTS = (names.CORDON_TAINT, *names.REMOVAL_TAINTS)

Placing = list[tuple[Policy, Place]]


class Tie(NamedTuple):
    node: str  # Empty where the pod asks for a host that no known node is.
    rule: Rule
    why: str
    anchors: tuple[Pod, ...] = ()  # The pods that it joins there, whose tolerations it may borrow.
    needs_pin: bool = False
    optional: bool = False  # The pod may work elsewhere too, so a rule that stays drops the tie.


class Wait(NamedTuple):
    policy: Policy
    why: str
    precautionary: bool = False  # Nothing is in the way, unless the index has yet to hear of it.
    unused_claim: str = ""
    other: Pod | None = None  # The pod that is waited for, if there is one.
    rule: Rule = Rule.VOLUME_IN_USE  # `follow` has FOLLOW, and `inheritFrom` has POLICY.


@dataclass
class Dependencies:
    """What the pod's volumes and other pods mean for its node."""

    tie: Tie | None = None
    domain: NodeTerm | None = None  # From `follow` on a key other than the hostname.
    reachable: NodeSet = -1  # The nodes that can reach all its volumes.
    confined_by: str = ""  # The volumes that some nodes cannot reach, in words.
    on_named_hosts: bool = False  # No node that an autoscaler adds will reach them.
    doubt: str = ""  # Why it cannot be told where its volumes let it run.
    skipped: Collection[tuple[Rule, str]] = ()  # The waits that the pod gives up, by rule and the other pod's name.
    inherited: dict[tuple[str, str], Placement] = field(default_factory=dict)  # By policy key.
    waits: list[Wait] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    def conflict(self, rule: Rule, message: str) -> None:
        self.notes.append(Note(rule, CONFLICT, message, warning=True))


def placing_of(policies: Sequence[Policy]) -> Placing:
    return [(policy, policy.spec.place) for policy in policies if policy.spec.place]


def find_dependencies(
    pod: Pod, placing: Placing, cluster: Cluster, skipped: Collection[tuple[Rule, str]] = ()
) -> Dependencies:
    """`pod.node`, if set, is a preset nodeName."""
    found = Dependencies(tie=_own_tie(pod, cluster), skipped=skipped)
    ephemeral = set(pod.ephemeral_claims)
    if claims := [claim for claim in pod.claims if claim not in ephemeral]:
        _tie_to_local_volume(pod, claims, cluster, found)
        if follower := next((policy for policy, place in placing if place.follow_volumes), None):
            _tie_to_holders(pod, claims, follower, placing, cluster, found)
    # The volume outranks `follow` even while its node is in doubt.
    in_doubt = found.notes or (not found.tie and any(not wait.precautionary for wait in found.waits))
    following = next(((policy, place.follow) for policy, place in placing if place.follow), None)
    if following and not in_doubt:
        _follow(pod, *following, placing, cluster, found)
    _inherit(pod, placing, cluster, found)
    if found.tie and not found.tie.node and not pod.node and not found.notes:
        found.conflict(Rule.NODE_SELECTOR, f"can run nowhere: {found.tie.why}{_hostname_hint(pod, cluster)}")
    return found


def find_peer(pod: Pod, peer: Peer, cluster: Cluster) -> Pod | None:
    selector = peer_selector(peer, pod)
    others = (o for o in cluster.pods.select(pod.namespace, selector) if o.name != pod.name and not o.finished)
    return min(others, key=lambda o: (o.terminating, not o.ready, o.created, o.name), default=None)


def _inherit(pod: Pod, placing: Placing, cluster: Cluster, found: Dependencies) -> None:
    room = MAX_RULE_BYTES
    for policy, place in placing:
        if not place.inherit_from:
            continue
        if not (source := find_peer(pod, place.inherit_from, cluster)):
            found.waits.append(Wait(policy, _describe_missing_peer("inherit from", place.inherit_from, pod)))
        elif (size := json_size(rules := inheritable_rules(source, cluster))) > room:
            found.notes.append(limit_note(policy, f"the rules of {source}", f"they exceed {RULE_BYTES_LIMIT}"))
        else:
            found.inherited[policy.key], room = rules, room - size
            if source.gated and (Rule.POLICY, source.name) not in found.skipped:
                why = f"it inherits from {source}, which is held and has no node rules yet"
                found.waits.append(Wait(policy, why, other=source, rule=Rule.POLICY))


def _own_tie(pod: Pod, cluster: Cluster) -> Tie | None:
    if pod.node:
        return Tie(pod.node if cluster.nodes.bit(pod.node) else "", Rule.NODE_NAME, f"its nodeName is {pod.node}")
    placement = pod.shared.placement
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
    node = cluster.nodes.by_name.get(pod.shared.placement.node_selector.get(names.HOSTNAME, ""))
    label = node and node.labels.get(names.HOSTNAME)
    if node and label != node.name:
        return f', but the node named {node.name} has the hostname label "{label or ""}"'
    return ", which no node has" if not node and names.HOSTNAME in pod.shared.placement.node_selector else ""


def _tie_to_local_volume(pod: Pod, claims: list[str], cluster: Cluster, found: Dependencies) -> None:
    confining = []
    for claim in claims:
        volume = cluster.volume_of(pod.namespace, claim)
        if volume and (volume.node_terms is not None or volume.zone_labels):
            nodes = reach(volume, cluster.nodes)
            found.reachable &= nodes
            on_named_hosts = is_on_named_hosts(volume, cluster.nodes)
            found.on_named_hosts |= on_named_hosts
            is_confining = on_named_hosts or nodes != cluster.nodes.all
            confining += [f'volume {volume.name} of claim "{claim}"'] if is_confining else []
            if node := node_of_local_volume(volume, cluster.nodes):
                why = f'only that node can reach volume {volume.name} of claim "{claim}"'
                _tie(pod, Tie(node, Rule.VOLUME_AFFINITY, why), cluster, found)
    found.confined_by = some(confining)


def _tie_to_holders(
    pod: Pod, claims: list[str], policy: Policy, placing: Placing, cluster: Cluster, found: Dependencies
) -> None:
    in_use: dict[str, Pod] = {}
    unattached: dict[str, Pod] = {}
    for name in claims:
        claim = cluster.claims.get((pod.namespace, name))
        if claim is None:
            found.waits.append(Wait(policy, f'claim "{name}" does not exist'))
        elif claim.single_pod or claim.single_node:
            bound = holders(pod, name, cluster)
            # Kubernetes enforces ReadWriteOnce when it attaches a volume. Without that step, as on NFS, nodes can
            # usually share the claim. Some block drivers skip it too, so a visiting pod still joins a lone holder.
            attached = claim.single_pod or needs_attachment(claim, cluster)
            if not attached and (is_long_running(pod) or len({holder.node for holder in bound}) > 1):
                continue
            if not bound:
                found.waits.append(_wait_for_first_user(pod, name, policy, cluster, found))
            elif claim.single_pod and not bound[0].terminating:
                message = f'claim "{name}" is ReadWriteOncePod and in use by {bound[0]} on {bound[0].node}'
                found.conflict(Rule.VOLUME_IN_USE, f"cannot start: {message}")
            elif obstacle := _why_not_joinable(bound[0], cluster):
                found.waits.append(Wait(policy, f'claim "{name}" is in use by {bound[0]}, which {obstacle}'))
            else:
                (in_use if attached else unattached)[name] = bound[0]
                if pod.shared.controller and pod.shared.controller == bound[0].shared.controller:
                    # The controller may have heard of the holder's deletion before the index has.
                    why = f'it may replace {bound[0]}, which has claim "{name}"'
                    found.waits.append(Wait(policy, why, precautionary=True))
    optional = not in_use
    if optional and unattached and _can_surely_join(pod, list(unattached.values()), placing, cluster):
        in_use = unattached
    if len({holder.node for holder in in_use.values()}) > 1:
        uses = some((f'"{name}" on {holder.node} by {holder}' for name, holder in in_use.items()), 10)
        found.conflict(
            Rule.VOLUME_IN_USE, f"is not pinned: its ReadWriteOnce claims are in use on different nodes: {uses}"
        )
    elif in_use and not any(note.rule == Rule.VOLUME_IN_USE for note in found.notes):
        name, holder = next(iter(in_use.items()))
        why = f'claim "{name}" is ReadWriteOnce and in use there by {holder}'
        anchors = tuple(dict.fromkeys(in_use.values()))
        _tie(pod, Tie(holder.node, Rule.VOLUME_IN_USE, why, anchors, True, optional), cluster, found)


def _can_surely_join(pod: Pod, others: list[Pod], placing: Placing, cluster: Cluster) -> bool:
    """Whether the others share a node that would take the pod, even if its siblings are pinned there with it."""
    placement, node = pod.shared.placement, others[0].node
    if pod.shared.host_ports or _repel(pod, pod, cluster) or any(other.node != node for other in others):
        return False
    for lender in (others[0].shared.placement, *(place for _, place in placing)):
        placement = with_tolerations(placement, lender.tolerations)
    return bool(check_fit(as_stored(pod.with_placement(placement)), cluster, cluster.nodes.bit(node)).nodes)


def _repel(pod: Pod, other: Pod, cluster: Cluster) -> bool:
    """Whether required anti-affinity keeps two pods of one namespace from sharing the other's node."""
    node = cluster.nodes.by_name.get(other.node)
    return any(
        picks(term, pod.namespace, picked, cluster.namespaces) and (node is None or term.topology_key in node.labels)
        for owner, picked in ((as_stored(pod), other), (other, pod))
        for term in owner.shared.placement.anti_affinity_terms
    )


def is_long_running(pod: Pod) -> bool:
    """Whether a controller keeps it running, as with the application that a backup Job only visits."""
    return pod.shared.controller is not None and not kind_of(pod.shared.controller).runs_to_completion


def release_order(pod: Pod) -> tuple[bool, float, str]:
    """The order in which gated pods that share an unused claim get to choose its node."""
    return not is_long_running(pod), pod.created if pod.uid else float("inf"), pod.name


def _wait_for_first_user(pod: Pod, claim: str, policy: Policy, cluster: Cluster, found: Dependencies) -> Wait:
    ahead = [
        user
        for user in other_users(pod, claim, cluster)
        if not user.terminating and (Rule.VOLUME_IN_USE, user.name) not in found.skipped
        # A user that is not gated is already on its way to a node, wherever it stands in the order.
        if not user.gated or release_order(user) < release_order(pod)
    ]
    if first := min(ahead, key=release_order, default=None):
        return Wait(policy, f'claim "{claim}" is also used by {first}, which is not bound to a node yet', other=first)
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
        if (Rule.FOLLOW, target.name) not in found.skipped:
            why = f"it follows {target}, which {_why_not_joinable(target, cluster)}"
            found.waits.append(Wait(policy, why, other=target, rule=Rule.FOLLOW))
    elif not domain:
        found.conflict(Rule.FOLLOW, f"cannot follow {target}: its node {node.name} has no label {key}")
    elif not domain & found.reachable:
        found.conflict(Rule.FOLLOW, f"cannot follow {target} to {node.name}: its volumes cannot be reached there")
    elif key == names.HOSTNAME:
        tie = Tie(node.name, Rule.FOLLOW, f"it follows {target}", (target,), needs_pin=True, optional=True)
        _tie(pod, tie, cluster, found)
    elif objector := _rules_out(key, domain, pod, placing, cluster):
        found.conflict(Rule.FOLLOW, f"cannot follow {target} to {key}={node.labels[key]}: {objector} rules that out")
    else:
        found.domain = NodeTerm((Requirement(key, "In", (node.labels[key],)),))
        found.notes.append(Note(Rule.FOLLOW, "Pinned", f"runs in {found.domain}: it follows {target}"))


def _rules_out(key: str, domain: NodeSet, pod: Pod, placing: Placing, cluster: Cluster) -> str:
    """Say whose rule on this label excludes the domain. Other labels do not count, since a pool may grow there."""
    for whose, rules in (("its own spec", pod.shared.placement), *((f"policy {p}", place) for p, place in placing)):
        allowed = cluster.nodes.with_terms(part_about((key,), rules.node_terms))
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
            # The labels that a volume asks for may come to fit a second node.
            found.tie = tie._replace(needs_pin=earlier.rule == Rule.VOLUME_AFFINITY, optional=False)
    elif objection := next(_objections(pod, tie, found, cluster), None):
        found.conflict(tie.rule, f"should run on {tie.node}, as {tie.why}, but {objection}")
    else:
        found.tie = tie


def _objections(pod: Pod, tie: Tie, found: Dependencies, cluster: Cluster) -> Iterator[str]:
    node = tie.node
    if found.tie:
        yield found.tie.why + _hostname_hint(pod, cluster)
    if not found.reachable & cluster.nodes.bit(node):
        yield "that node cannot reach all of its volumes"
    for exclusion in selector_exclusions(pod.shared.placement, cluster.nodes):
        if exclusion.nodes & cluster.nodes.bit(node):
            yield f"its own rules forbid it: the node {exclusion.message}"
    yield from (f"anti-affinity keeps it from {anchor}" for anchor in tie.anchors if _repel(pod, anchor, cluster))


def _describe_missing_peer(purpose: str, peer: Peer, pod: Pod) -> str:
    if selector := peer_selector(peer, pod):
        return f"there is no pod with {selector} to {purpose}"
    missing = ", ".join(key for key in peer.match_label_keys if key not in pod.labels)
    return f"it lacks the label {missing}, which picks the pod to {purpose}"
