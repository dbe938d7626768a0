"""Applying policies' node rules and tolerations to a pod. A rule that would keep it from its volume yields."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from podberth.decisions.merge import (
    MAX_TERMS,
    Terms,
    cross,
    cross_in_place,
    extended,
    preferred_node_terms,
    with_node_affinity,
    with_tolerations,
)
from podberth.decisions.place.ties import CONFLICT, YIELDED, Dependencies, Placing, Tie
from podberth.model import names
from podberth.model.policy import Policy
from podberth.model.rules import NodeTerm, Placement, Requirement, Toleration, describe_terms
from podberth.model.verdicts import Note, Rule
from podberth.scheduling.node_index import NodeIndex
from podberth.scheduling.taints import BLOCKING_EFFECTS, covers, tolerates


class Applied(NamedTuple):
    placement: Placement
    pin: str
    notes: list[Note]
    tied_to: str


class _Source(NamedTuple):
    policy: Policy
    rules: Placement
    yields: bool


def pin_to(node: str) -> Requirement:
    return Requirement("metadata.name", "In", (node,))


def apply_node_rules(
    own: Placement, placing: Placing, needs: Dependencies, nodes: NodeIndex, *, gated: bool
) -> Applied:
    """For a `gated` pod, which exists already, the number of its required terms cannot change."""
    sources = [
        _Source(policy, rules, place.on_conflict == "Yield")
        for policy, place in placing
        for rules in (place, needs.inherited.get(policy.key))
        if rules is not None
    ]
    applied = _NodeRuleMerge(own, needs, needs.tie, nodes).run(sources, gated)
    conflicts = [note for note in applied.notes if note.reason == CONFLICT]
    if conflicts and needs.tie and needs.tie.rule == Rule.FOLLOW and needs.tie.needs_pin:
        # Away from the pod that it follows it can still do its work; away from its volume it could not.
        untied = _NodeRuleMerge(own, needs, None, nodes).run(sources, gated)
        dropped = [replace(note, message=f"{note.message}; so it is not pinned") for note in conflicts]
        return untied._replace(notes=dropped + untied.notes)
    return applied


class _NodeRuleMerge:
    def __init__(self, own: Placement, needs: Dependencies, tie: Tie | None, nodes: NodeIndex) -> None:
        self._own, self._needs, self._tie, self._nodes = own, needs, tie, nodes
        self._tied = nodes.bit(tie.node) if tie else 0
        self._selector = dict(own.node_selector)
        self._notes: list[Note] = []

    def run(self, sources: list[_Source], gated: bool) -> Applied:
        placement, tie = self._own, self._tie
        preferred = preferred_node_terms(placement)
        for source in sources:
            self._add_selector(source)
            preferred = extended(preferred, preferred_node_terms(source.rules))
            placement = with_tolerations(placement, source.rules.tolerations)
        pin = tie.node if tie and tie.needs_pin else ""
        added: Terms = (self._needs.domain,) if self._needs.domain else None
        for source in sources:
            added = self._cross(added, self._kept_terms(source), in_place=False)
        if pin:
            added = cross(added, (NodeTerm(match_fields=(pin_to(pin),)),))
        required = self._cross(placement.node_terms, added, in_place=gated)
        if self._selector != placement.node_selector:
            placement = replace(placement, node_selector=self._selector)
        if tie and self._tied:
            placement = with_tolerations(placement, list(self._borrowed_tolerations(tie, placement)))
            if pin and not any(note.rule == tie.rule or note.warning for note in self._notes):
                self._notes.append(Note(tie.rule, "Pinned", f"runs on {pin}: {tie.why}"))
        return Applied(with_node_affinity(placement, required, preferred), pin, self._notes, tie.node if tie else "")

    def _add_selector(self, source: _Source) -> None:
        for key, value in source.rules.node_selector.items():
            wanted = f"{key}={value}"
            if key not in self._selector:
                suits = not self._tie or self._nodes.labelled(key, value) & self._tied
                if suits or self._rule_stays(source, wanted, platform=key in names.PLATFORM_LABELS):
                    self._selector[key] = value
            elif self._selector[key] != value:
                winner = "its own selector" if key in self._own.node_selector else "an earlier rule"
                message = f"keeps {key}={self._selector[key]} from {winner}, not {wanted} (policy {source.policy})"
                self._notes.append(Note(Rule.NODE_SELECTOR, YIELDED, message))

    def _kept_terms(self, source: _Source) -> Terms:
        terms = source.rules.node_terms
        if terms is None or not self._tie or self._nodes.with_terms(terms) & self._tied:
            return terms
        platform = _platform_part(terms)
        if platform != terms and self._rule_stays(source, describe_terms(terms), platform=False):
            return terms
        if platform and not self._nodes.with_terms(platform) & self._tied:
            self._rule_stays(source, describe_terms(platform), platform=True)
        return platform

    def _rule_stays(self, source: _Source, wanted: str, *, platform: bool) -> bool:
        """Whether a rule stays although the node of the tie fails it. Either way, that is noted."""
        assert self._tie
        node, why, stays = self._tie.node, self._tie.why, platform or not source.yields
        if stays and node:
            cause = "the operating system and architecture never yield" if platform else "onConflict is Keep"
            message = (
                f"should run on {node}, as {why}, but that node fails {wanted} (policy {source.policy}), and {cause}"
            )
            self._notes.append(Note(self._tie.rule, CONFLICT, message, warning=True))
        elif not stays:
            message = f"runs on {node or 'the host that it names'}, not in {wanted} (policy {source.policy}): {why}"
            self._notes.append(Note(self._tie.rule, YIELDED, message))
        return stays

    def _cross(self, own: Terms, added: Terms, *, in_place: bool) -> Terms:
        if own is None or added is None:
            return cross(own, added)
        if not in_place and len(own) * len(added) <= MAX_TERMS:
            return cross(own, added)
        among = self._nodes.with_labels(self._selector) & self._needs.reachable & (self._tied or -1)
        chosen = cross_in_place(own, added, lambda term: (self._nodes.with_terms((term,)) & among).bit_count())
        if len(added) > 1 and chosen != own and not self._tied:
            message = (
                "can take only one alternative of its policies' node affinity, and has the one that most nodes meet"
            )
            self._notes.append(Note(Rule.NODE_AFFINITY, YIELDED, message))
        return chosen

    def _borrowed_tolerations(self, tie: Tie, placement: Placement) -> Iterator[Toleration]:
        lenders = [toleration for anchor in tie.anchors for toleration in anchor.traits.placement.tolerations]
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


def _platform_part(terms: tuple[NodeTerm, ...]) -> Terms:
    """What these terms demand of the operating system and architecture; None if one of them demands nothing."""
    parts = [NodeTerm(tuple(r for r in term.match_expressions if r.key in names.PLATFORM_LABELS)) for term in terms]
    return None if any(part.is_empty for part in parts) else tuple(dict.fromkeys(parts))
