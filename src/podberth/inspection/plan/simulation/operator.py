"""What the operator does once a change has been made. Whether a pod moves is for `Enforcement` alone to say."""

from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property

from podberth.decisions.enforce.balance.workload import is_balanced, layout_of
from podberth.decisions.enforce.directives import has_annotations
from podberth.decisions.enforce.sources import balance_candidate, candidate_for
from podberth.decisions.matching import Matched, match_policies
from podberth.inspection.enforcement import Judgement
from podberth.inspection.plan.actions import Verb
from podberth.inspection.plan.simulation.daemons import Daemons
from podberth.inspection.plan.simulation.play import Pace, Play
from podberth.inspection.plan.simulation.scheduler import Start
from podberth.inspection.pod_fit import describe_room, fit_of
from podberth.model.objects import Pod
from podberth.model.policy import BALANCE_RULES
from podberth.scheduling.cluster import Cluster

PodKey = tuple[str, str]

_MAX_STEERING_ROUNDS = 20  # A pod moves only once, but daemons that follow one another could go round for ever.
_SURGE = Pace("surge", 0)


class Watchlist:
    """The pods that the operator or the scheduler might act on, filed by the changes that could set them off."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._pods: list[tuple[Pod, Matched]] = []
        matches: dict[Hashable, Matched] = {}  # Replicas match the same policies.
        for pod in cluster.pods:
            if not (pod.finished or pod.terminating or pod.shared.is_daemon):
                matched = matches.get(key := pod.replica_key) or matches.setdefault(key, match_policies(pod, cluster))
                if not pod.node or matched.policies or has_annotations(pod.shared.annotations):
                    self._pods.append((pod, matched))

    def everything(self) -> list[PodKey]:
        return [(pod.namespace, pod.name) for pod, _ in self._pods]

    def without_any_change(self) -> list[PodKey]:
        """Those that should move as things stand, and those that such a move could set off."""
        candidates = (pod for pod, matched in self._pods if candidate_for(pod, self._cluster, matched))
        return [*self._dependent, *((pod.namespace, pod.name) for pod in candidates)]

    def set_off_by(self, nodes: Iterable[str], label_keys: Iterable[str] = ()) -> Iterator[PodKey]:
        """After a change to these nodes, which may have set or removed these labels."""
        yield from self._dependent
        for node in nodes:
            yield from ((pod.namespace, pod.name) for pod in self._cluster.pods.on_node(node) if not pod.terminating)
        for key in label_keys:
            yield from self._kept_apart_by.get(key, ())

    @cached_property
    def _dependent(self) -> list[PodKey]:
        return [
            (pod.namespace, pod.name)
            for pod, matched in self._pods
            if not pod.node or pod.shared.placement.affinity_terms or _is_placed_by_others(pod, matched)
        ]

    @cached_property
    def balanced(self) -> list[tuple[str, str]]:
        """The workloads whose spread or preferences are enforced, each as a namespace and the uid of a controller."""
        samples = {
            (pod.namespace, pod.shared.controller.uid): (pod.name, matched)
            for pod, matched in self._pods
            if pod.shared.controller
        }
        ordered = sorted(samples, key=lambda key: (key[0], samples[key][0]))
        return [key for key in ordered if is_balanced(samples[key][1])]

    @cached_property
    def _kept_apart_by(self) -> dict[str, list[PodKey]]:
        by_key: dict[str, list[PodKey]] = {}
        for pod, _ in self._pods:
            for term in pod.shared.placement.anti_affinity_terms:
                by_key.setdefault(term.topology_key, []).append((pod.namespace, pod.name))
        return by_key


def depends_on_other_pods(pod: Pod, matched: Matched) -> bool:
    """Whether what its policies want can change when something happens on another node."""
    return is_balanced(matched) or _is_placed_by_others(pod, matched)


def _is_placed_by_others(pod: Pod, matched: Matched) -> bool:
    for policy in matched.policies:
        place = policy.spec.place
        if place and (pod.claims or place.follow or place.inherit_from):
            return True
        if place and (place.affinity_terms or place.anti_affinity_terms):
            return True
    return False


def run_operator(play: Play, watchlist: Watchlist, concerned: Iterable[PodKey], daemons: Daemons) -> list[Start]:
    """Go on until nothing moves. Returns the starts of the pods that were Pending before."""
    pods = (play.cluster.pods.get(*key) for key in sorted(set(concerned)))
    waiting = (pod for pod in pods if pod and not pod.terminating and pod not in play.scheduler.created)
    remaining = [pod for pod in waiting if (pod.namespace, pod.name) not in play.other_actions]
    pending: dict[Pod, Start] = {}
    steering_rounds = 0
    while steering_rounds < _MAX_STEERING_ROUNDS:
        before = len(remaining)
        remaining = [pod for pod in remaining if not _step(play, pod, pending)]
        rescheduled, steered = play.scheduler.retry(), daemons.steer()
        # Required rules come first, and each move for balance may make room for another pod.
        if not (rescheduled or len(remaining) < before or [key for key in watchlist.balanced if _balance(play, key)]):
            if not steered:
                break
            steering_rounds += 1
    for pod, start in pending.items():
        if start.node and (pod.namespace, pod.name) not in play.other_actions:
            play.record(
                Verb.PLACE, pod, "", "Scheduled", f"{pod} is no longer stuck: it fits on {start.node}.", start.node
            )
    return list(pending.values())


def _step(play: Play, pod: Pod, pending: dict[Pod, Start]) -> bool:
    """Returns whether the pod has been dealt with for good."""
    if play.cluster.pods.get(pod.namespace, pod.name) is not pod:
        return True
    judgement = play.world.enforcement.judge(pod)
    play.other_actions.pop((pod.namespace, pod.name), None)
    if judgement and judgement.hold:
        play.record(Verb.HOLD, pod, pod.node, judgement.hold, judgement.message)
        return False
    if judgement:
        _move(play, pod, judgement)
        return True
    return not pod.node and _schedule(play, pod, pending)


def _balance(play: Play, controller: tuple[str, str]) -> bool:
    """Make the workload's moves for spread and preferences. Returns whether there were any."""
    cluster, moved = play.cluster, False
    while layout := layout_of(cluster.pods.controlled_by(*controller), cluster):
        if not (candidate := balance_candidate(layout, lambda pod: pod not in play.scheduler.created)):
            break
        pod, judgement = candidate.pod, play.world.enforcement.judge_candidate(candidate)
        if judgement.hold:
            if (pod.namespace, pod.name) not in play.other_actions:
                play.record(Verb.HOLD, pod, pod.node, judgement.hold, judgement.message)
            break
        _move(play, pod, judgement)
        moved = True
    return moved


def _move(play: Play, pod: Pod, judgement: Judgement) -> None:
    pace = _SURGE if judgement.method == "Surge" else play.pace_of_evictions(pod)
    if judgement.paced:
        pace = pace._replace(limit=f"{pace.limit} (paced)", at_once=min(pace.at_once, 1))
    departure = play.delete_pod(pod, pace, str(judgement.rules[0]), judgement.message.removesuffix("."))
    departure.method = judgement.method
    if departure.start and judgement.replacement and BALANCE_RULES.issuperset(judgement.rules):
        departure.start.among = play.cluster.nodes.bit(judgement.replacement.node)
    play.start_replacements([departure])


def _schedule(play: Play, pod: Pod, pending: dict[Pod, Start]) -> bool:
    if pod.gates and not pod.gated:
        return False
    cluster = play.cluster
    fit = fit_of(pod, cluster, play.world.now)
    if fit.waits_for:
        play.record(Verb.HOLD, pod, "", "Held", f"{pod} is held: {fit.waits_for}.")
        return False
    room = describe_room(fit, cluster) if pod.gated or fit.usable else ""
    start = pending[pod] = Start(pod, play.world.workload_of(pod), exists_already=True)
    play.scheduler.start([start])
    if room:
        only_node = start.node if fit.usable.bit_count() == 1 else ""
        reason, what = ("Released", "is released") if pod.gated else ("Scheduled", "is no longer stuck")
        play.record(Verb.PLACE, pod, only_node, reason, f"{pod} {what}: it {room}.", start.node)
    return True
