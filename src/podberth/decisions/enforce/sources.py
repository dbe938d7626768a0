"""The sources of candidates. Each finds reasons why a pod should move, and a new rule is a new source."""

from podberth.decisions.enforce.breaches import find_breaches
from podberth.decisions.enforce.candidate import Candidate
from podberth.decisions.enforce.directives import Directive, Mode, as_seen_by, orders_for
from podberth.decisions.enforce.replacement import stale_pin
from podberth.decisions.matching import Matched, match_policies
from podberth.model.objects import Pod
from podberth.model.verdicts import Breach, Rule
from podberth.scheduling.cluster import Cluster


def candidate_for(pod: Pod, cluster: Cluster, matched: Matched | None = None) -> Candidate | None:
    """Why a pod should move, by the rules that someone asked to have enforced."""
    if pod.finished or pod.terminating:
        return None
    matched = matched or match_policies(pod, cluster)
    if not pod.node:
        return _wrongly_pinned(pod, matched, cluster)
    for directive in orders_for(pod, matched.policies).directives:
        seen = as_seen_by(directive, matched)
        if breaches := (*find_breaches(pod, directive.rules, seen, cluster), *_cordoned(pod, directive, cluster)):
            return Candidate(pod, directive, breaches, seen)
    return None


def _cordoned(pod: Pod, directive: Directive, cluster: Cluster) -> tuple[Breach, ...]:
    if Rule.DRAIN in directive.rules and cluster.nodes.cordoned & cluster.nodes.bit(pod.node):
        return (Breach(Rule.DRAIN, "runs on a cordoned node"),)
    return ()


def _wrongly_pinned(pod: Pod, matched: Matched, cluster: Cluster) -> Candidate | None:
    if not pod.traits.controller or matched.undecided or orders_for(pod, matched.policies).never:
        return None
    if not (stale := stale_pin(pod, matched.placing, cluster)):
        return None
    why, patience = stale
    # This may cost a Job a retry, but a pod that stayed Pending would block its CronJob for ever.
    directive = Directive(Mode.ALWAYS, patience, frozenset({Rule.POLICY}))
    breach = Breach(Rule.POLICY, f"waits for {pod.traits.marks.pinned_to}, but {why}")
    return Candidate(pod, directive, (breach,), matched)
