"""Applying policies' node rules and tolerations to a pod. A rule that would keep it from its volume yields."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.limits import CROSSING_LIMIT, MAX_RULE_BYTES, MAX_TERMS, can_cross, json_size, limit_note
from podberth.decisions.merge import (
    Terms,
    cross,
    cross_each,
    extended,
    narrow,
    part_about,
    preferred_node_terms,
    with_node_affinity,
    with_tolerations,
)
from podberth.decisions.place.contradictions import PossibleNodes, selector_terms
from podberth.decisions.place.ties import CONFLICT, YIELDED, Dependencies, Placing, Tie
from podberth.decisions.place.tolerations import with_policy_tolerations
from podberth.decisions.pools.rules import PoolChoice
from podberth.model import names
from podberth.model.messages import Note, Rule
from podberth.model.objects import Pod
from podberth.model.policy import Policy
from podberth.model.rules import NodeTerm, Placement, Requirement, Toleration, describe_terms
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.fit import check_fit
from podberth.scheduling.node_index import NodeSet
from podberth.scheduling.taints import BLOCKING_EFFECTS, covers, tolerates


class Applied(NamedTuple):
    placement: Placement
    pin: str
    notes: list[Note]
    tied_to: str


class _Source(NamedTuple):
    """The rules of a policy, of one of its pools, or those that it inherits from another pod."""

    policy: Policy
    rules: Placement
    yields: bool
    is_pool: bool  # A pool that the pod's rules contradict has its fallback, and its own report.


def pin_to(node: str) -> Requirement:
    return Requirement("metadata.name", "In", (node,))


def apply_node_rules(
    pod: Pod, placing: Placing, needs: Dependencies, cluster: Cluster, *, gated: bool, pool: PoolChoice | None
) -> Applied:
    """For a `gated` pod, which exists already, the number of its required terms cannot change."""
    sources = [
        _Source(policy, rules, place.on_conflict == "Yield", is_pool)
        for policy, place in placing
        for rules, is_pool in (
            (place, False),
            (needs.inherited.get(policy.key), False),
            (pool.rules if pool and pool.policy is policy else None, True),
        )
        if rules is not None
    ]
    applied = _NodeRuleMerge(pod, sources, needs, needs.tie, cluster).run(gated)
    conflicts = [note for note in applied.notes if note.reason == CONFLICT]
    if conflicts and needs.tie and needs.tie.optional and needs.tie.needs_pin:
        untied = _NodeRuleMerge(pod, sources, needs, None, cluster).run(gated)
        dropped = [replace(note, message=f"{note.message}; so it is not pinned") for note in conflicts]
        return untied._replace(notes=dropped + untied.notes)
    return applied


def _why_it_stays(platform: bool) -> str:
    return "the operating system and architecture never yield" if platform else "onConflict is Keep"


class _NodeRuleMerge:
    """Owns the selector, the nodes left and the notes of one pod while its policies' rules are added in turn."""

    def __init__(
        self, pod: Pod, sources: list[_Source], needs: Dependencies, tie: Tie | None, cluster: Cluster
    ) -> None:
        self._pod, self._sources, self._needs, self._tie = pod, sources, needs, tie
        self._cluster, self._nodes, self._own = cluster, cluster.nodes, pod.shared.placement
        self._tied = cluster.nodes.bit(tie.node) if tie else 0
        self._selector = dict(self._own.node_selector)
        self._notes: list[Note] = []
        wanted = [(source.policy, source.rules.tolerations) for source in sources]
        self._tolerant = with_policy_tolerations(self._own, wanted, self._notes)
        # The nodes that meet the rules so far. They are tracked only while volumes confine a pod that has no tie.
        self._pool = self._firm_pool() if needs.confined_by and not (tie or needs.doubt) else None
        self._own_nodes = PossibleNodes().meeting(selector_terms(self._selector)).meeting(self._own.node_terms)
        self._possible = self._own_nodes.meeting((needs.domain,) if needs.domain else None)

    def run(self, gated: bool) -> Applied:
        tie, preferred = self._tie, preferred_node_terms(self._own)
        kept: list[tuple[Policy, tuple[NodeTerm, ...]]] = []
        for source in self._sources:
            may_yield = tie is not None or bool(self._needs.doubt) or self._is_out_of_reach(source)
            self._add_selector(source, may_yield)
            if terms := self._kept_terms(source, may_yield):
                kept.append((source.policy, terms))
            preferred = extended(preferred, preferred_node_terms(source.rules))
        placement = self._tolerant
        if self._selector != placement.node_selector:
            placement = replace(placement, node_selector=self._selector)
        if tie and self._tied:
            placement = with_tolerations(placement, list(self._borrowed_tolerations(tie, placement)))
        required = self._required_terms(kept, gated)
        pin = tie.node if tie and tie.needs_pin else ""
        if tie and pin:
            required = narrow(required, NodeTerm(match_fields=(pin_to(pin),)))
            if not any(note.rule == tie.rule or note.reason == CONFLICT for note in self._notes):
                self._notes.append(Note(tie.rule, "Pinned", f"runs on {pin}: {tie.why}"))
        return Applied(with_node_affinity(placement, required, preferred), pin, self._notes, tie.node if tie else "")

    def _firm_pool(self) -> NodeSet:
        """The nodes that meet every rule that never yields."""
        nodes, domain = self._nodes, self._needs.domain
        pool = nodes.selected_by(self._own) & nodes.with_terms((domain,) if domain else None)
        decided = set(self._own.node_selector)
        for _, rules, yields, _ in self._sources:
            for key in rules.node_selector.keys() - decided:
                if key in names.PLATFORM_LABELS or not yields:
                    pool &= nodes.labelled(key, rules.node_selector[key])
                    decided.add(key)
            pool &= nodes.with_terms(
                part_about(names.PLATFORM_LABELS, rules.node_terms) if yields else rules.node_terms
            )
        return pool

    def _is_out_of_reach(self, source: _Source) -> bool:
        """Whether the source's pool has nodes, but only where the pod's volumes cannot be reached."""
        if self._pool is None:
            return False
        selector = {key: value for key, value in source.rules.node_selector.items() if key not in self._selector}
        wanted = self._nodes.with_labels(selector) & self._nodes.with_terms(source.rules.node_terms)
        if not wanted:
            # A pool without any node keeps its rules, if an autoscaler could add one that reaches the volumes.
            return self._needs.on_named_hosts and bool(self._needs.reachable)
        return not (wanted & self._pool or wanted) & self._needs.reachable

    def _suits(self, nodes: NodeSet) -> bool:
        """Whether a rule that these nodes meet leaves the pod a node that its tie or its volumes allow."""
        if self._pool is None:
            return bool(nodes & self._tied)
        within_reach = self._pool & self._needs.reachable
        return bool(nodes & (within_reach & self._fitting or within_reach or self._needs.reachable))

    def _add_selector(self, source: _Source, may_yield: bool) -> None:
        for key, value in source.rules.node_selector.items():
            wanted = f"{key}={value}"
            if key not in self._selector:
                nodes, platform = self._nodes.labelled(key, value), key in names.PLATFORM_LABELS
                if not may_yield or self._suits(nodes):
                    stays = self._outlasts_earlier_rules(source, selector_terms({key: value}), platform=platform)
                else:
                    stays = self._rule_stays(source, wanted, platform=platform)
                if stays:
                    self._selector[key] = value
                    self._pool = self._pool and self._pool & nodes
            elif self._selector[key] != value:
                winner = "its own selector" if key in self._own.node_selector else "an earlier rule"
                message = f"keeps {key}={self._selector[key]} from {winner}, not {wanted} (policy {source.policy})"
                self._notes.append(Note(Rule.NODE_SELECTOR, YIELDED, message))

    def _kept_terms(self, source: _Source, may_yield: bool) -> Terms:
        terms = source.rules.node_terms
        if terms and may_yield and not self._suits(self._nodes.with_terms(terms)):
            platform = part_about(names.PLATFORM_LABELS, terms)
            if platform == terms or not self._rule_stays(source, describe_terms(terms), platform=False):
                if platform and not self._suits(self._nodes.with_terms(platform)):
                    self._rule_stays(source, describe_terms(platform), platform=True)
                terms = platform
        elif terms:
            platform = part_about(names.PLATFORM_LABELS, terms)
            if not self._outlasts_earlier_rules(source, terms, platform=platform == terms):
                self._outlasts_earlier_rules(source, terms := platform, platform=True)
        self._pool = self._pool and self._pool & self._nodes.with_terms(terms)
        return terms

    def _outlasts_earlier_rules(self, source: _Source, terms: Terms, *, platform: bool) -> bool:
        """False for a rule that yields because it contradicts them. One that stays all the same is noted too."""
        if not terms or source.is_pool:
            return True
        if (possible := self._possible.meeting(terms)).alternatives:
            self._possible = possible
            return True
        winner = "an earlier rule" if self._own_nodes.meeting(terms).alternatives else "its own node rules"
        rule, stays = f"{describe_terms(terms)} (policy {source.policy})", platform or not source.yields
        if stays:
            message = f"can run nowhere: {rule} contradicts {winner}, and {_why_it_stays(platform)}"
        else:
            message = f"does not run in {rule}, which contradicts {winner}"
        self._notes.append(Note(Rule.NODE_AFFINITY, CONFLICT if stays else YIELDED, message, warning=stays))
        return stays

    def _rule_stays(self, source: _Source, wanted: str, *, platform: bool) -> bool:
        """Whether a rule stays although it keeps the pod from its tie or its volumes. Either way, that is noted."""
        tie, stays, rule = self._tie, platform or not source.yields, f"{wanted} (policy {source.policy})"
        cause = _why_it_stays(platform)
        if tie and not stays:
            message = f"runs on {tie.node or 'the host that it names'}, not in {rule}: {tie.why}"
        elif tie and tie.node:
            message = f"should run on {tie.node}, as {tie.why}, but that node fails {rule}, and {cause}"
        elif self._needs.doubt:
            if stays:
                return True
            message = f"is not sent to {rule}: {self._needs.doubt}"
        elif not stays:
            message = f"does not run in {rule}: no node there that it could use can reach {self._needs.confined_by}"
        elif not tie and self._needs.reachable:
            message = f"needs a node that can reach {self._needs.confined_by}, but none meets {rule}, and {cause}"
        else:
            return True
        about = tie.rule if tie else Rule.VOLUME_AFFINITY
        self._notes.append(Note(about, CONFLICT if stays else YIELDED, message, warning=stays))
        return stays

    def _required_terms(self, kept: list[tuple[Policy, tuple[NodeTerm, ...]]], gated: bool) -> Terms:
        """Cross the pod's own terms with those of each policy in turn, as far as Kubernetes and the limits allow."""
        own, domain = self._own.node_terms, self._needs.domain
        required = narrow(own, domain) if domain else own
        # The alternatives for one policy are chosen with the later ones in mind, so that all can be met together.
        for position, (policy, terms) in enumerate(kept):
            fixed = gated and own is not None
            if required is None or (not fixed and can_cross(required, terms)):
                required = cross(required, terms)
                continue
            narrowed = self._with_best_alternatives(required, terms, [later for _, later in kept[position + 1 :]])
            if narrowed is None:
                self._notes.append(limit_note(policy, "the required node affinity", CROSSING_LIMIT))
            elif narrowed != required and len(terms) > 1 and not self._tied:
                what = "every alternative of the required node affinity"
                best = "so it has the one that most nodes meet"
                if fixed:
                    message = f"can take only one alternative of the node affinity of policy {policy}, {best}"
                    self._notes.append(Note(Rule.NODE_AFFINITY, YIELDED, message))
                else:
                    self._notes.append(limit_note(policy, what, f"{CROSSING_LIMIT}, {best}"))
            required = narrowed or required
        return required

    def _with_best_alternatives(
        self, own: tuple[NodeTerm, ...], alternatives: tuple[NodeTerm, ...], later: list[tuple[NodeTerm, ...]]
    ) -> Terms:
        """Extend each term by just one alternative, so that their number stays. None if even that is too large."""
        if len(alternatives) > 1 and max(len(own), len(alternatives)) > MAX_TERMS:
            return None
        nodes = self._nodes
        allowed = nodes.with_labels(self._selector) & self._needs.reachable & (self._tied or nodes.all)
        for terms in later:
            allowed &= nodes.with_terms(terms)
        fitting = allowed & self._fitting if len(alternatives) > 1 else 0
        meeting = [nodes.with_terms((alternative,)) for alternative in alternatives]
        chosen = []
        for term in own:
            here = nodes.with_terms((term,))
            scores = [((here & met & fitting).bit_count(), (here & met & allowed).bit_count()) for met in meeting]
            chosen.append(alternatives[scores.index(max(scores))])
        if sum(map(json_size, (own, *chosen))) > MAX_RULE_BYTES:
            return None
        return cross_each(own, alternatives, chosen)

    @cached_property
    def _fitting(self) -> NodeSet:
        """The nodes that the scheduler would accept, with the policies' tolerations but not their node rules."""
        return check_fit(self._pod.with_placement(self._tolerant), self._cluster).nodes

    def _borrowed_tolerations(self, tie: Tie, placement: Placement) -> Iterator[Toleration]:
        lenders = [toleration for anchor in tie.anchors for toleration in anchor.shared.placement.tolerations]
        for taint in self._nodes.by_name[tie.node].taints:
            if taint.effect not in BLOCKING_EFFECTS or tolerates(placement.tolerations, taint):
                continue
            covering = [toleration.toleration_seconds for toleration in lenders if covers(toleration, taint)]
            if covering and taint.key != names.CORDON_TAINT:
                limits = [seconds for seconds in covering if seconds is not None and taint.effect == "NoExecute"]
                yield Toleration(taint.key, "Equal", taint.value, taint.effect, min(limits, default=None))
            elif tie.rule != Rule.NODE_NAME:
                message = f"should run on {tie.node}, as {tie.why}, but does not tolerate its taint {taint}"
                self._notes.append(Note(Rule.TAINTS, CONFLICT, message, warning=True))
