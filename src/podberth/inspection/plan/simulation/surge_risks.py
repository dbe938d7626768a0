"""Why a held eviction that surges in the simulation might not on the real cluster, where the order is anyone's guess.

podberth waits for no obstacle to such a surge, so the pod that loses a race is evicted first.
"""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from podberth.decisions.enforce.evictions import Answer
from podberth.inspection.plan.simulation.any_order import AnyOrder
from podberth.inspection.plan.simulation.play import Departure, Play
from podberth.inspection.plan.simulation.scheduler import required_spreads
from podberth.inspection.plan.verdict import Outcome
from podberth.model.constraints import ResourceQuota
from podberth.model.moves import Method
from podberth.model.objects import Pod, one_of_each
from podberth.model.workloads import kind_of
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.pod_terms import picks
from podberth.scheduling.quota import admission_objection
from podberth.scheduling.selectors import selects

_OVER_QUOTA = "a ResourceQuota has no room for all the replacements at once"
_IN_THE_WAY = "pods that leave with it may be in the way of its replacement"


class SurgeRisks:
    """Make it before the first eviction. Owns the held pods that may lose the race for a quota."""

    def __init__(self, play: Play, answers: Mapping[Pod, Answer]) -> None:
        self._play, self._cluster = play, play.cluster
        self._held = [pod for pod, answer in answers.items() if answer.held]
        self._over_quota = set(self._find_over_quota([*answers, *play.departures])) if self._held else set()

    def mark_departures(self) -> None:
        """Once nothing moves any more. A surge at risk counts as an eviction that only its budget paces."""
        play = self._play
        departures = list(filter(None, map(play.departures.get, self._held)))
        surges = [departure for departure in departures if departure.method == Method.SURGE]
        hindered = self._find_hindered(surges) if surges else set()
        hindered |= set(self._in_the_same_race(departures, hindered))
        for departure in surges:
            pod, pace = departure.pod, play.pace_of_evictions(departure.pod)
            if departure in hindered:
                departure.risk = _IN_THE_WAY
            else:
                departure.risk = _OVER_QUOTA if pod in self._over_quota else play.slow_starts.get(pod.uid, "")
            if departure.risk:
                departure.pace = pace
            # A quota has room again once the other surges are over. The other obstacles may stay.
            if departure.risk not in ("", _OVER_QUOTA) and pace.at_once < 1:
                message = f"Its disruption budget lets {pod} go only by a surge, and {departure.risk}"
                play.conclude(departure.workload, Outcome.UNKNOWN, message)

    def _find_over_quota(self, leaving: list[Pod]) -> Iterator[Pod]:
        """An evicted pod counts until it has stopped, so every replacement but a member's needs room of its own."""
        play, cluster = self._play, self._cluster
        limited = {name for name in {pod.namespace for pod in self._held} if cluster.in_namespace(ResourceQuota, name)}
        extras = {
            pod: play.replacement(pod, f"{pod.name}-(new)")
            for pod in leaving
            if pod.namespace in limited and pod.shared.controller and not kind_of(pod.shared.controller).has_members
        }
        for extra in extras.values():
            play.world.count_in_quotas(extra, 1)
        for pod in filter(extras.__contains__, self._held):
            play.world.count_in_quotas(extras[pod], -1)
            if admission_objection(extras[pod], cluster):
                yield pod
            play.world.count_in_quotas(extras[pod], 1)
        for extra in extras.values():
            play.world.count_in_quotas(extra, -1)

    def _find_hindered(self, surges: list[Departure]) -> set[Departure]:
        """Those whose replacement is not sure of a node in every order while all the old pods still count."""
        play, world = self._play, self._play.world
        leaving = list(one_of_each(play.departures))
        any_repels = any(pod.shared.placement.anti_affinity_terms for pod in leaving)
        # Without such rules an old pod matters only on its own node, which is cordoned.
        tied = [each for each in surges if any_repels or _needs_other_pods(each.pod)]
        if not tied:
            return set()
        with world.aside():
            for pod in play.departures:
                world.put(replace(pod, name=f"{pod.name}-(old)"))
            any_order = AnyOrder(world, play.scheduler.batches)
            by_start = {start: each for each in any_order.contenders for start in each.batch.starts}
            unsure = {each for each in tied if not (each.start in by_start and any_order.is_sure(by_start[each.start]))}
        needy = (each for each in tied if _needs_other_pods(each.pod))
        return unsure | {each for each in needy if any(self._relies_on(each.pod, other) for other in leaving)}

    def _in_the_same_race(self, held: list[Departure], hindered: set[Departure]) -> Iterator[Departure]:
        """Once one replica can lose its surge to a hard spread, the order decides how many do. Only one is sure."""
        by_workload: dict[WorkloadKey, list[Departure]] = {}
        for each in held:
            if required_spreads(each.pod):
                by_workload.setdefault(each.workload, []).append(each)
        for replicas in by_workload.values():
            surges = [each for each in replicas if each.method == Method.SURGE]
            keys = (spread.topology_key for spread in required_spreads(replicas[0].pod))
            domains = ({self._cluster.nodes.domain_of(each.pod.node, key) for each in replicas} for key in keys)
            # They take turns only once podberth has heard of the evictions in another domain.
            may_pass_early = any(1 < len(each) < len(replicas) for each in domains)
            if may_pass_early or len(surges) < len(replicas) or hindered.intersection(surges):
                yield from surges[1:]

    def _relies_on(self, pod: Pod, other: Pod) -> bool:
        """Whether the gap between another workload's old pod and its new one could close every domain to this one."""
        world, placement = self._play.world, pod.shared.placement
        counted = (selects(spread.label_selector, other.labels) for spread in required_spreads(pod))
        beside = placement.affinity_terms if placement.anti_affinity_terms else ()
        followed = (picks(term, pod.namespace, other, self._cluster.namespaces) for term in beside)
        is_tied = (pod.namespace == other.namespace and any(counted)) or any(followed)
        return is_tied and world.workload_of(pod) != world.workload_of(other)


def _needs_other_pods(pod: Pod) -> bool:
    return bool(pod.shared.placement.affinity_terms or required_spreads(pod))
