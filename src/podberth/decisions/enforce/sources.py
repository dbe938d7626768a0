"""The sources of candidates: each says why a pod should move."""

from podberth.decisions.enforce.breaches import Violation, find_violation
from podberth.decisions.enforce.directives import Directive, Mode, orders_for
from podberth.decisions.matching import Matched, match_policies
from podberth.decisions.place.placement import patience, wrong_pin
from podberth.model.objects import Pod
from podberth.model.verdicts import Breach, Rule
from podberth.scheduling.cluster import Cluster


def candidate_for(pod: Pod, cluster: Cluster, matched: Matched | None = None) -> Violation | None:
    """Why a pod should go: a rule that it breaks or, if it is not bound, a pin that has gone wrong."""
    if pod.node:
        return find_violation(pod, cluster, matched)
    matched = matched or match_policies(pod, cluster)
    if not pod.traits.controller or matched.undecided or orders_for(pod, matched.policies).never:
        return None
    if not (why := wrong_pin(pod, matched.placing, cluster)):
        return None
    # Even at the cost of a Job's retry: left Pending, it would block a CronJob for ever.
    directive = Directive(Mode.ALWAYS, patience(matched.placing), frozenset({Rule.POLICY}))
    return Violation(directive, (Breach(Rule.POLICY, f"waits for {pod.traits.marks.pinned_to}, but {why}"),))
