"""Which pods are balanced together, and by whose rules."""

from collections.abc import Collection

from podberth.decisions.enforce.balance.goals import goals_of
from podberth.decisions.enforce.balance.score import Layout, is_handed_over
from podberth.decisions.enforce.directives import Directive, as_seen_by, opt_in_of
from podberth.decisions.enforce.replacement import placed_afresh, without_placing
from podberth.decisions.matching import Matched, match_policies, out_of_reach
from podberth.model.objects import Pod
from podberth.model.policy import BALANCE_RULES
from podberth.scheduling.cluster import Cluster


def can_be_balanced(pod: Pod) -> bool:
    """Only a controller's long-running pods have a layout that lasts."""
    shared = pod.shared
    if shared.controller is None or shared.is_daemon or shared.runs_to_completion:
        return False
    return not (out_of_reach(pod) or is_handed_over(pod))


def is_balanced(matched: Matched) -> bool:
    """A quick test, which passes every pod that has a `balance_directive`."""
    return any(policy.balances for policy in matched.policies)


def balance_directive(pod: Pod, matched: Matched) -> Directive | None:
    return next((each for each in opt_in_of(pod, matched.policies).directives if each.rules & BALANCE_RULES), None)


def model_of(pod: Pod, matched: Matched, cluster: Cluster) -> Pod:
    """A new replica as policies would place it today, so that a preference which a policy adds reaches old pods too."""
    directive = balance_directive(pod, matched)
    placing = (as_seen_by(directive, matched) if directive else matched).placing
    return placed_afresh(without_placing(pod), placing, cluster).pod


def layout_of(replicas: Collection[Pod], cluster: Cluster) -> Layout | None:
    """None if they ask for nothing, or if they disagree, since nobody could tell what a replacement would ask for."""
    staying = [pod for pod in replicas if pod.node and not pod.terminating]
    newest = max(staying, key=lambda pod: (pod.created, pod.name), default=None)
    if newest is None or not can_be_balanced(newest):
        return None
    model = model_of(newest, match_policies(newest, cluster), cluster)
    if not any(goals_of(model, cluster)):
        return None
    distinct = {pod.shared: pod for pod in staying}.values()
    if len({goals_of(without_placing(pod), cluster) for pod in distinct}) > 1:
        return None
    return Layout(model, cluster)
