"""The pod's policies would place it elsewhere today, because they changed or it slipped past the webhook."""

from collections.abc import Iterable, Iterator

from podberth.decisions.changes import Change, relabelled_keys, versions
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.reasons.node_affinity import unmet_terms
from podberth.decisions.enforce.reasons.node_selector import unmet_selector
from podberth.decisions.enforce.reasons.pod_affinity import PodAffinity
from podberth.decisions.enforce.reasons.pod_anti_affinity import PodAntiAffinity
from podberth.decisions.enforce.reasons.reason import BoundPod, Reason, Sweep, sweeps_for
from podberth.decisions.enforce.replacement import (
    placed_afresh,
    predicted,
    template_owner,
    why_placed_in_vain,
    without_placing,
)
from podberth.decisions.matching import Matched
from podberth.decisions.merge import with_required_pod_terms
from podberth.model import policy as model
from podberth.model.decoding import Object
from podberth.model.messages import Breach, some
from podberth.model.objects import Claim, Namespace, Node, Pod, Volume
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.pod_terms import as_stored
from podberth.scheduling.selectors import selects


class Policy(Reason):
    needs_webhook = True
    rests_on_other_nodes = True

    def breaches(self, bound: BoundPod) -> Iterator[Breach]:
        """What policies would add to this pod today, and its node fails."""
        pod, node, _, matched, cluster = bound
        if matched.undecided or not matched.placing:
            return
        submitted = without_placing(pod)
        outcome = placed_afresh(submitted, matched.placing, cluster)
        if outcome.waits_for or not outcome.policies:
            return
        own, placed = as_stored(submitted).shared.placement, outcome.pod.shared.placement
        selector = {key: value for key, value in placed.node_selector.items() if key not in own.node_selector}
        unmet = [unmet_selector(selector, node)]
        if placed.node_terms != own.node_terms and not unmet_terms(own.node_terms, bound):
            pinned_elsewhere = outcome.pin not in ("", pod.node)
            unmet.append(f"belongs on {outcome.pin}" if pinned_elsewhere else unmet_terms(placed.node_terms, bound))
        beside = placed.affinity_terms if placed.affinity_terms != own.affinity_terms else ()
        apart = tuple(term for term in placed.anti_affinity_terms if term not in own.anti_affinity_terms)
        added = bound._replace(placement=with_required_pod_terms(own, beside, apart))
        found = [Breach(self.rule, message) for message in unmet if message]
        for breach in (*found, *PodAffinity().breaches(added), *PodAntiAffinity().breaches(added)):
            yield Breach(self.rule, f"{breach.message} under policy {some(outcome.policies)}", breach.peers)

    def suspect_nodes(self, pod: Pod, matched: Matched, cluster: Cluster) -> NodeSet:
        if not (placing := matched.placing):
            return 0
        if pod.claims or any(policy.peer_selectors for policy in placing):
            return cluster.nodes.all
        return ~cluster.nodes.selected_by(placed_afresh(without_placing(pod), placing, cluster).pod.shared.placement)

    def unbound_breach(self, pod: Pod, matched: Matched, cluster: Cluster) -> tuple[Breach, float] | None:
        if not (futile := why_placed_in_vain(pod, matched.placing, cluster)):
            return None
        why, patience = futile
        return Breach(self.rule, why), patience

    def futility(self, candidate: Candidate, cluster: Cluster) -> str:
        """A policy that matches by a label that is set after creation never places the replacement."""
        pod, matched = candidate.pod, candidate.matched
        placing, placed_by = matched.placing, pod.shared.annotations.placing_policies
        if template_owner(pod, cluster):
            matching = predicted(pod, matched, cluster)[1].policies
        else:
            # With no template to look at, the only evidence is that the policy did not place this pod either.
            missed = [p for p in placing if p.spec.match.pod_selector and p.active and p.created < pod.created]
            matching = tuple(policy for policy in placing if policy not in missed)
        escaped = [policy for policy in placing if policy not in matching and str(policy) not in placed_by]
        rest = Matched(tuple(p for p in placing if p not in escaped), as_if_active=matched.as_if_active)
        if escaped and not self._is_broken(pod, rest, cluster):
            return f"its replacement may lack the labels that policy {some(escaped)} matches when it is created"
        return ""

    def policies_broken_by(self, pod: Pod, matched: Matched, cluster: Cluster) -> list[model.Policy]:
        if self._is_broken(pod, matched, cluster):
            placing = list(matched.placing)
            return [p for p in placing if placing[1:] and self._is_broken(pod, Matched((p,)), cluster)] or placing
        dry_runs = (policy for policy in matched.policies if policy.spec.place and not policy.active)
        return [policy for policy in dry_runs if self._is_broken(pod, matched._replace(as_if_active=policy), cluster)]

    def watches(self, cluster: Cluster) -> tuple[type, ...]:
        return (Pod, Node, Namespace, Claim, Volume) if cluster.policies.placing else ()

    def affected_by(self, changes: Iterable[Change], cluster: Cluster) -> Iterator[Pod | Sweep]:
        return (each for old, new in changes for each in self._affected(old, new, cluster))

    def _affected(self, old: Object | None, new: Object | None, cluster: Cluster) -> Iterator[Pod | Sweep]:
        for changed in versions(old, new):
            if isinstance(changed, Pod):
                yield from _placed_by(changed, cluster)
            elif isinstance(changed, Claim):
                yield from cluster.pods.using_claim(changed.namespace, changed.name)
            elif isinstance(changed, Volume):
                yield from cluster.pods.using_claim(*changed.claim)
            elif isinstance(changed, Namespace) and cluster.pods.in_namespace(changed.name):
                yield from (each for policy in cluster.policies.with_peers for each in sweeps_for(policy, cluster))
        if isinstance(old, Node | None) and isinstance(new, Node | None):
            for pod in cluster.pods.on_node(versions(old, new)[0].name):
                yield from _placed_by(pod, cluster)
            for namespace in cluster.pods.namespaces() if cluster.policies.with_pools else ():
                yield from (p for p in cluster.pods.unsettled(namespace) if p.shared.annotations.pool and not p.node)
            if relabelled_keys(old, new):
                yield Sweep(may_wait=True)  # A volume ties its pod only as long as no second node can reach it.

    def _is_broken(self, pod: Pod, matched: Matched, cluster: Cluster) -> bool:
        node = cluster.nodes.by_name.get(pod.node)
        if node is None or pod.finished or pod.terminating:
            return False
        return any(self.breaches(BoundPod(pod, node, pod.shared.placement, matched, cluster)))


def _placed_by(pod: Pod, cluster: Cluster) -> Iterator[Pod | Sweep]:
    """The pods whose policies might place them differently because of this one."""
    for name in pod.claims:
        claim = cluster.claims.get((pod.namespace, name))
        if claim and (claim.single_node or claim.single_pod):
            yield from cluster.pods.using_claim(pod.namespace, name)
    for policy in cluster.policies.with_peers:
        if any(selects(selector, pod.labels) for selector in policy.peer_selectors):
            if policy.looks_across_namespaces:
                yield from sweeps_for(policy, cluster, may_wait=True)
            elif policy.namespace in ("", pod.namespace):
                yield Sweep(pod.namespace, policy.spec.match.pod_selector, may_wait=True)
