"""What Kubernetes itself does to the pods of a node."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from podberth.decisions.enforce.replacement import template_owner
from podberth.inspection.budgets import why_it_cannot_count
from podberth.inspection.plan.actions import Verb
from podberth.inspection.plan.simulation.play import ALL_AT_ONCE, Departure, Play
from podberth.inspection.plan.verdict import Outcome
from podberth.model.constraints import ResourceQuota
from podberth.model.objects import Pod, one_of_each
from podberth.model.rules import Taint
from podberth.model.units import format_duration, scaled
from podberth.model.workloads import is_handed_over, kind_of
from podberth.scheduling.cluster import Cluster
from podberth.scheduling.quota import admission_objection
from podberth.scheduling.taints import CORDON, covers

_UNREACHABLE = "node.kubernetes.io/unreachable"
_UNREACHABLE_NO_EXECUTE = Taint(_UNREACHABLE, "NoExecute")


def is_displaceable(pod: Pod) -> bool:
    """A terminating pod has been dealt with."""
    return not (pod.terminating or pod.shared.belongs_to_its_node)


def remove_nodes(play: Play, names: Iterable[str]) -> list[Departure]:
    departures = []
    for name in dict.fromkeys(names):
        for pod in pods_on(play, name):
            departures += _delete(play, pod, "NodeRemoved", f"{pod} goes with its node {name}")
        play.world.remove(play.cluster.nodes.by_name[name])
    return departures


def evict_for_taints(play: Play, added: Mapping[str, list[Taint]]) -> list[Departure]:
    """`added` has the new NoExecute taints of each node."""
    departures = []
    play.vacated |= play.cluster.nodes.set_of(name for name, taints in added.items() if taints)
    for name, taints in added.items():
        for taint in taints:
            for pod in pods_on(play, name):
                if (seconds := _tolerated_seconds(pod, taint)) < math.inf:
                    delay = f" after {format_duration(seconds)}" if seconds else ""
                    sentence = f"{pod} is evicted from {name} by Kubernetes{delay}, for taint {taint}"
                    departures += _delete(play, pod, "NoExecute", sentence)
    return departures


def cordon(play: Play, names: list[str]) -> None:
    _mark(play, names, (CORDON,), cordoned=True)


def lose_nodes(play: Play, names: list[str]) -> list[Departure]:
    """An outage. The nodes stay in the cluster, and so do their pods, which no kubelet reports as stopped."""
    _mark(play, names, (Taint(_UNREACHABLE, "NoSchedule"), _UNREACHABLE_NO_EXECUTE), ready=False)
    departures = []
    for name in names:
        for pod in filter(is_displaceable, pods_on(play, name)):
            if _tolerated_seconds(pod, _UNREACHABLE_NO_EXECUTE) == math.inf:
                message = f"{pod} tolerates an unreachable node for ever, so it stays on {name} and is not recreated"
                play.record(Verb.HOLD, pod, name, "NodeLost", f"{message}.")
                play.conclude(play.world.workload_of(pod), Outcome.LOST, message)
                continue
            awaited = _why_replacement_waits(play, pod)
            sentence = f"{pod} is lost with its node {name}"
            departures.append(play.delete_pod(pod, ALL_AT_ONCE, "NodeLost", sentence, lingers=not awaited))
            if awaited:
                message = f"{pod} is replaced only once node {name} is deleted or marked out of service, as {awaited}"
                play.conclude(departures[-1].workload, Outcome.UNKNOWN, message)
    _doubt_quotas(play, departures)
    return departures


def uncounted_budgets(cluster: Cluster) -> list[tuple[str, str]]:
    """Those whose status cannot be taken as it is."""
    budgets = cluster.budgets.items()
    return [key for key, budget in budgets if not budget.counted or why_it_cannot_count(budget, cluster)]


def recount_budgets(play: Play, keys: Iterable[tuple[str, str]]) -> None:
    """Work out what each allows, as its controller would. That needs its spec, which an old snapshot lacks."""
    for budget in map(play.cluster.budgets.__getitem__, keys):
        if failure := why_it_cannot_count(budget, play.cluster):
            play.world.put(budget._replace(allowed=0, counted=True, failure=failure))
            continue
        pods = play.covered_by(budget)
        expected = _expected_by(play, pods)
        if budget.max_unavailable is not None:
            desired = max(expected - scaled(budget.max_unavailable, expected, math.ceil), 0)
        elif budget.min_available is not None:
            desired = scaled(budget.min_available, expected, math.ceil)
        else:
            continue
        healthy = sum(pod.ready for pod in pods)
        budget = budget._replace(healthy=healthy, desired=desired, counted=True)
        play.world.put(budget._replace(allowed=max(healthy - desired, 0), healthy_enough=healthy >= desired > 0))


def _expected_by(play: Play, pods: list[Pod]) -> int:
    """A budget goes by what each workload wants, whether a pod is missing, extra or handed over."""
    counts = Counter(play.world.workload_of(pod) for pod in pods if not is_handed_over(pod))
    for pod in one_of_each(pods):
        if owner := template_owner(pod, play.cluster):
            counts[play.world.workload_of(pod)] = owner.replicas
    return counts.total()


def pods_on(play: Play, node: str) -> list[Pod]:
    return sorted(play.cluster.pods.on_node(node), key=lambda pod: (pod.namespace, pod.name))


def _mark(play: Play, names: list[str], taints: tuple[Taint, ...], **state: bool) -> None:
    nodes = play.cluster.nodes
    for name in names:
        node = nodes.by_name[name]
        play.world.put(replace(node, taints=tuple(dict.fromkeys(node.taints + taints)), **state))
    play.vacated |= nodes.set_of(names)


def _delete(play: Play, pod: Pod, reason: str, sentence: str) -> list[Departure]:
    if is_displaceable(pod):
        return [play.delete_pod(pod, ALL_AT_ONCE, reason, sentence)]
    play.world.remove(pod)
    if pod.shared.is_daemon and not pod.terminating:
        play.world.count_in_quotas(pod, -1)
    return []


def _tolerated_seconds(pod: Pod, taint: Taint) -> float:
    covering = [each.toleration_seconds for each in pod.shared.placement.tolerations if covers(each, taint)]
    limits = [max(seconds, 0) for seconds in covering if seconds is not None]
    return min(limits, default=math.inf if covering else 0)


def _doubt_quotas(play: Play, lost: list[Departure]) -> None:
    """A quota counts a pod on a dead node beside its replacement, and any replacement may be the one refused."""
    cluster = play.cluster
    limited = [
        (each, each.start.pod)
        for each in lost
        if each.start and cluster.in_namespace(ResourceQuota, each.pod.namespace)
    ]
    both = [pod for each, new in limited for pod in (each.pod, new)]
    for pod in both:
        play.world.count_in_quotas(pod, 1)
    for each, new in limited:
        if objection := admission_objection(new, cluster, replacing=new):
            until = f"which lasts some minutes, or under count/pods until node {each.pod.node} is deleted"
            message = f"While the lost {each.pod} still counts, {until}, its replacement may wait, as {objection}"
            play.conclude(each.workload, Outcome.UNKNOWN, message)
    for pod in both:
        play.world.count_in_quotas(pod, -1)


def _why_replacement_waits(play: Play, pod: Pod) -> str:
    """Why the replacement of a pod on a dead node cannot start while that pod is still Terminating."""
    controller = pod.shared.controller
    if controller and kind_of(controller).has_members:
        return f"a {controller.kind} waits until the old pod is gone"
    for name in pod.claims if controller else ():
        claim = play.cluster.claims.get((pod.namespace, name))
        if claim and (claim.single_node or claim.single_pod) and name not in pod.ephemeral_claims:
            return f'claim "{name}" stays attached there'
    return ""
