"""The sources of candidates. Each finds reasons why a pod should move, and a new rule is a new source."""

from collections.abc import Callable
from functools import cache

from podberth.decisions.enforce.balance.choice import balance_move
from podberth.decisions.enforce.balance.score import Layout
from podberth.decisions.enforce.balance.workload import balance_directive
from podberth.decisions.enforce.breaches import find_breaches
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.directives import Directive, Mode, as_seen_by, opt_in_of
from podberth.decisions.enforce.protections import marked_never, protection
from podberth.decisions.enforce.replacement import stale_pin
from podberth.decisions.matching import Matched, match_policies
from podberth.model.messages import Breach, Rule
from podberth.model.objects import Pod
from podberth.scheduling.cluster import Cluster


def candidate_for(pod: Pod, cluster: Cluster, matched: Matched | None = None) -> Candidate | None:
    """Why a pod should move, by the rules that someone asked to have enforced."""
    if pod.finished or pod.terminating:
        return None
    matched = matched or match_policies(pod, cluster)
    if not pod.node:
        return _wrongly_pinned(pod, matched, cluster)
    for directive in opt_in_of(pod, matched.policies).directives:
        seen = as_seen_by(directive, matched)
        if breaches := (*find_breaches(pod, directive.rules, seen, cluster), *_cordoned(pod, directive, cluster)):
            return Candidate(pod, directive, breaches, seen)
    return None


def balance_candidate(layout: Layout, may_move: Callable[[Pod], bool] = lambda _: True) -> Candidate | None:
    """The one pod whose move would improve its workload's spread or preferences most, where a policy enforces them."""
    cluster = layout.cluster

    @cache
    def opt_in(pod: Pod) -> tuple[Directive | None, Matched]:
        matched = match_policies(pod, cluster)
        return balance_directive(pod, matched), matched

    def rules_of(pod: Pod) -> frozenset[Rule]:
        directive = opt_in(pod)[0]
        return directive.rules if directive and may_move(pod) else frozenset()

    def is_free(pod: Pod) -> bool:
        """A protection that runs out counts here, which only puts its pod last."""
        directive, matched = opt_in(pod)
        if not (directive and pod.ready) or marked_never(pod, cluster) or protection(pod, directive.protect, 0):
            return False
        return candidate_for(pod, cluster, matched) is None

    if not (move := balance_move(layout, rules_of, is_free)):
        return None
    directive, matched = opt_in(move.pod)
    assert directive
    return Candidate(move.pod, directive, (move.breach,), as_seen_by(directive, matched), move.wanted)


def _cordoned(pod: Pod, directive: Directive, cluster: Cluster) -> tuple[Breach, ...]:
    if Rule.DRAIN in directive.rules and cluster.nodes.cordoned & cluster.nodes.bit(pod.node):
        return (Breach(Rule.DRAIN, "runs on a cordoned node"),)
    return ()


def _wrongly_pinned(pod: Pod, matched: Matched, cluster: Cluster) -> Candidate | None:
    if not pod.shared.controller or matched.undecided or opt_in_of(pod, matched.policies).never:
        return None
    if not (stale := stale_pin(pod, matched.placing, cluster)):
        return None
    why, patience = stale
    # This may cost a Job a retry, but a pod that stayed Pending would block its CronJob for ever.
    directive = Directive(Mode.ALWAYS, patience, frozenset({Rule.POLICY}))
    breach = Breach(Rule.POLICY, f"waits for {pod.shared.annotations.pinned_to}, but {why}")
    return Candidate(pod, directive, (breach,), matched)
