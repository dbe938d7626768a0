"""Which required rules a bound pod breaks where it runs. Only its own terms count, and its policies'."""

from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import islice

from msgspec.structs import replace

from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.replacement import placed_afresh, without_placing
from podberth.decisions.matching import Matched
from podberth.decisions.merge import with_node_affinity
from podberth.model.messages import Breach, Rule, some
from podberth.model.objects import Node, Pod
from podberth.model.policy import Policy
from podberth.model.rules import Affinity, Placement, PodAffinity, PodTerm, describe_terms
from podberth.scheduling.affinity import affinity_allows, describe_affinity, pods_on
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.pod_index import Query, seniority
from podberth.scheduling.pod_terms import all_pick, as_stored
from podberth.scheduling.taints import tolerates

_POLICY_RULE = (Rule.POLICY,)
_MAX_PEERS = 16
# A cordon or a node's own trouble is for drains and the node controller to act on.
_NODE_STATE_TAINTS = "node.kubernetes.io/"


def policies_at_fault(pod: Pod, candidate: Candidate | None, matched: Matched, cluster: Cluster) -> set[Policy]:
    """The policies that enforce a rule which the pod breaks, or would place it elsewhere, enforced or not."""
    at_fault = {candidate.directive.policy} if candidate and candidate.directive.policy else set()
    placing = matched.placing
    if find_breaches(pod, _POLICY_RULE, matched, cluster):
        alone = [p for p in placing if placing[1:] and find_breaches(pod, _POLICY_RULE, Matched((p,)), cluster)]
        at_fault.update(alone or placing)
    elif len(placing) < len(matched.policies):
        dry_runs = (p for p in matched.policies if p.spec.place and not p.active)
        at_fault.update(
            p for p in dry_runs if find_breaches(pod, _POLICY_RULE, matched._replace(as_if_active=p), cluster)
        )
    return at_fault


def find_breaches(pod: Pod, rules: Collection[Rule], matched: Matched, cluster: Cluster) -> tuple[Breach, ...]:
    node = cluster.nodes.by_name.get(pod.node)
    if node is None or pod.finished or pod.terminating:
        return ()
    found = _against_own_rules(pod, pod.shared.placement, node, rules, cluster)
    if found and pod.shared.annotations.original:
        found = _against_own_rules(pod, _rules_still_asked_for(pod, matched, cluster), node, rules, cluster)
    if matched.policies and Rule.POLICY in rules and not matched.undecided and matched.placing:
        found += _against_policies(pod, matched, cluster)
    return tuple(found)


def _rules_still_asked_for(pod: Pod, matched: Matched, cluster: Cluster) -> Placement:
    """The pod's rules, without those that podberth added and that no policy would add any more."""
    running, today = pod.shared.placement, placed_afresh(without_placing(pod), matched.placing, cluster).pod
    asked, own = today.shared.placement, without_placing(pod).shared.placement
    affinity = Affinity(
        pod_affinity=PodAffinity(tuple(t for t in running.affinity_terms if t in asked.affinity_terms)),
        pod_anti_affinity=PodAffinity(tuple(t for t in running.anti_affinity_terms if t in asked.anti_affinity_terms)),
    )
    selector = {key: value for key, value in running.node_selector.items() if asked.node_selector.get(key) == value}
    terms = running.node_terms if running.node_terms == asked.node_terms else own.node_terms
    return with_node_affinity(replace(running, node_selector=selector, affinity=affinity), terms, ())


def _against_own_rules(
    pod: Pod, placement: Placement, node: Node, rules: Collection[Rule], cluster: Cluster
) -> list[Breach]:
    found: list[Breach] = []
    if Rule.NODE_SELECTOR in rules and not placement.node_selector.items() <= node.labels.items():
        found.append(Breach(Rule.NODE_SELECTOR, _unmet_labels(placement.node_selector, node.labels)))
    if placement.affinity:
        terms = placement.node_terms
        if terms is not None and Rule.NODE_AFFINITY in rules and not _on(pod, cluster.nodes.with_terms(terms), cluster):
            found.append(Breach(Rule.NODE_AFFINITY, f"needs a node with {describe_terms(terms)}"))
        if Rule.POD_AFFINITY in rules:
            found += _unmet_affinity(pod, placement.affinity_terms, cluster)
        if Rule.POD_ANTI_AFFINITY in rules:
            found += _unmet_anti_affinity(pod, placement.anti_affinity_terms, cluster)
    if node.taints and Rule.TAINTS in rules:
        found += (
            Breach(Rule.TAINTS, f"does not tolerate taint {taint}")
            for taint in node.taints
            if taint.effect == "NoSchedule"
            and not taint.key.startswith(_NODE_STATE_TAINTS)
            and not tolerates(placement.tolerations, taint)
        )
    return found


def _on(pod: Pod, nodes: int, cluster: Cluster) -> bool:
    return bool(nodes & cluster.nodes.bit(pod.node))


def _unmet_labels(selector: dict[str, str], labels: dict[str, str]) -> str:
    return "needs " + ",".join(f"{key}={value}" for key, value in selector.items() if labels.get(key) != value)


def _unmet_affinity(pod: Pod, terms: tuple[PodTerm, ...], cluster: Cluster) -> Iterator[Breach]:
    if not terms or _on(pod, affinity_allows(pod, terms, cluster, absent=pod), cluster):
        return
    peers: tuple[Pod, ...] = ()
    has_keys = all(cluster.nodes.domain_of(pod.node, term.topology_key) for term in terms)
    if has_keys and all_pick(terms, pod.namespace, pod, cluster.namespaces):
        # A pod with affinity to its own labels is not in breach while it is the only such pod.
        staying = (
            p for p in pods_on(cluster, Query(terms, pod.namespace), cluster.nodes.all, pod) if not p.terminating
        )
        peers = tuple(islice(staying, _MAX_PEERS))
        if not peers:
            return
    yield Breach(Rule.POD_AFFINITY, f"needs a {describe_affinity(terms)}", peers)


def _unmet_anti_affinity(pod: Pod, terms: tuple[PodTerm, ...], cluster: Cluster) -> Iterator[Breach]:
    for term in terms:
        domain = cluster.nodes.domain_of(pod.node, term.topology_key)
        nearby = cluster.pods.by_seniority(Query((term,), pod.namespace), domain)
        if peers := tuple(other for other in nearby[: _MAX_PEERS + 1] if other is not pod)[:_MAX_PEERS]:
            place = bisect_left(nearby, seniority(pod), key=seniority)
            more = len(nearby) - 2 - (pod in nearby[place : place + 1])
            message = f"must not share a {term.topology_key} with {some(peers[:2])}" + f" and {more} more" * (more > 0)
            yield Breach(Rule.POD_ANTI_AFFINITY, message, peers)


def _against_policies(pod: Pod, matched: Matched, cluster: Cluster) -> Iterator[Breach]:
    """What policies would add to this pod today, and its node fails."""
    submitted = without_placing(pod)
    outcome = placed_afresh(submitted, matched.placing, cluster)
    if outcome.waits_for or not outcome.policies:
        return
    own, placed = as_stored(submitted).shared.placement, outcome.pod.shared.placement
    labels, nodes = cluster.nodes.by_name[pod.node].labels, cluster.nodes
    found: list[Breach] = []
    selector = {key: value for key, value in placed.node_selector.items() if key not in own.node_selector}
    if not selector.items() <= labels.items():
        found.append(Breach(Rule.POLICY, _unmet_labels(selector, labels)))
    if placed.node_terms != own.node_terms and _on(pod, nodes.with_terms(own.node_terms), cluster):
        if outcome.pin not in ("", pod.node):
            found.append(Breach(Rule.POLICY, f"belongs on {outcome.pin}"))
        elif not _on(pod, nodes.with_terms(placed.node_terms), cluster):
            found.append(Breach(Rule.POLICY, f"needs a node with {describe_terms(placed.node_terms or ())}"))
    if placed.affinity_terms != own.affinity_terms:
        found += _unmet_affinity(pod, placed.affinity_terms, cluster)
    found += _unmet_anti_affinity(
        pod, tuple(t for t in placed.anti_affinity_terms if t not in own.anti_affinity_terms), cluster
    )
    for breach in found:
        yield Breach(Rule.POLICY, f"{breach.message} under policy {some(outcome.policies)}", breach.peers)
