"""Which pods are balanced together, and by whose rules."""

from functools import cached_property
from typing import NamedTuple

from podberth.decisions.enforce.balance.goals import goals_of
from podberth.decisions.enforce.balance.score import Layout
from podberth.decisions.enforce.directives import as_seen_by, opt_in_of
from podberth.decisions.enforce.replacement import placed_afresh, without_placing
from podberth.decisions.matching import Matched, match_policies, out_of_reach
from podberth.model.objects import Pod
from podberth.model.reasons import URGENCIES
from podberth.model.workloads import is_handed_over
from podberth.scheduling.cluster import Cluster


class ControllerKey(NamedTuple):
    namespace: str
    uid: str


def controller_key(pod: Pod) -> ControllerKey:
    return ControllerKey(pod.namespace, pod.shared.controller.uid if pod.shared.controller else "")


def can_be_balanced(pod: Pod) -> bool:
    """Only a controller's long-running pods have a layout that lasts."""
    shared = pod.shared
    if shared.controller is None or shared.is_daemon or shared.runs_to_completion:
        return False
    return not (out_of_reach(pod) or is_handed_over(pod))


def model_of(pod: Pod, matched: Matched, cluster: Cluster) -> Pod:
    """A new replica as policies would place it today, so that a preference which a policy adds reaches old pods too."""
    for directive in opt_in_of(pod, matched.policies).directives:
        if any(URGENCIES[rule].spares_others for rule in directive.rules):
            matched = as_seen_by(directive, matched)
            break
    return placed_afresh(without_placing(pod), matched.placing, cluster).pod


class Replicas:
    """The running pods of one controller at one moment. It keeps what several reasons work out about them."""

    def __init__(self, key: ControllerKey, cluster: Cluster) -> None:
        self.key, self.cluster = key, cluster
        pods = [pod for pod in cluster.pods.controlled_by(*key) if pod.node and not pod.terminating]
        self.pods = pods if pods and can_be_balanced(pods[0]) else []

    @cached_property
    def model(self) -> Pod:
        newest = max(self.pods, key=lambda pod: (pod.created, pod.name))
        return model_of(newest, match_policies(newest, self.cluster), self.cluster)

    @cached_property
    def layout(self) -> Layout | None:
        """None if they ask for nothing, or disagree, since nobody could tell what a replacement would ask for."""
        if not (self.pods and any(goals_of(self.model, self.cluster))):
            return None
        goals = {goals_of(without_placing(pod), self.cluster) for pod in {p.shared: p for p in self.pods}.values()}
        return Layout(self.model, self.cluster) if len(goals) == 1 else None
