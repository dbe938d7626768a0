"""The account of an upgrade: how often each workload moves, and which nodes stick."""

from collections import Counter

from podberth.inspection.plan.actions import Action, Verb
from podberth.inspection.plan.simulation.play import Play
from podberth.inspection.plan.upgrade import StuckNode, Upgrade, WorkloadMoves
from podberth.inspection.plan.verdict import Outcome, Verdict
from podberth.model.objects import Pod
from podberth.model.workloads.workload import WorkloadKey
from podberth.scheduling.budgets import covering_budgets


class Progress:
    """Owns the counts, and for each pod that a batch has made, how many moves led to it."""

    def __init__(self) -> None:
        self._stuck: dict[str, StuckNode] = {}
        self._moves, self._batches, self._most = Counter[WorkloadKey](), Counter[WorkloadKey](), Counter[WorkloadKey]()
        self._moves_behind: dict[tuple[str, str], int] = {}

    def note_stuck_nodes(
        self, play: Play, number: int, names: list[str], staying: list[Pod], verdicts: list[Verdict]
    ) -> None:
        """A drain may also stick where a budget waits for a replacement that is in doubt."""
        for pod in staying:
            hold = play.pod_actions.get((pod.namespace, pod.name))
            message = hold.message if hold else f"{pod} waits for a replacement that has no node."
            self._stuck.setdefault(pod.node, StuckNode(pod.node, number, certain=True, message=message))
        for hold in play.pod_actions.values():
            if hold.reason in ("EmptyDir", "NodeNotReady"):
                self._stuck.setdefault(hold.node, StuckNode(hold.node, number, certain=True, message=hold.message))
        doubts = {each.workload: each.message for each in reversed(verdicts) if each.outcome == Outcome.UNKNOWN}
        doubted = [each for each in play.departures.values() if each.workload in doubts and each.pod.node in names]
        counts = Counter(each.workload for each in doubted)
        for each in doubted:
            budgets = covering_budgets(each.pod, play.cluster)
            if budgets and counts[each.workload] > play.pace_of_evictions(each.pod).at_once:
                message = f"Disruption budget {budgets[0].name} may keep {each.pod}. {doubts[each.workload]}"
                self._stuck.setdefault(each.pod.node, StuckNode(each.pod.node, number, certain=False, message=message))

    def count_moves(self, play: Play, actions: list[Action]) -> None:
        """Only those with an action, which leaves out what would happen anyway."""
        reported, moved = {(each.namespace, each.name) for each in actions if each.action == Verb.EVICT}, set()
        for pod, departure in play.departures.items():
            if departure.start and (key := (pod.namespace, pod.name)) in reported:
                count = self._moves_behind.pop(key, 0) + 1
                self._moves_behind[pod.namespace, departure.start.pod.name] = count
                self._moves[departure.workload] += 1
                self._most[departure.workload] = max(self._most[departure.workload], count)
                moved.add(departure.workload)
        self._batches.update(moved)

    def report(self, batches: list[list[str]], replaces: bool) -> Upgrade:
        stuck = [self._stuck[name] for batch in batches for name in batch if name in self._stuck]
        moves = [WorkloadMoves(*key, count, self._batches[key], self._most[key]) for key, count in self._moves.items()]
        moves.sort(key=lambda each: (-each.moves, each.namespace, each.kind, each.name))
        return Upgrade(replaces, batches, next((each.node for each in stuck if each.certain), ""), stuck, moves)
