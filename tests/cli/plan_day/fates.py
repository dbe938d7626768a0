"""What really became of each workload, from the watch history alone, and how a verdict compares with that."""

from collections import Counter
from enum import Enum
from typing import NamedTuple

from tests.harness import READY_AFTER, START_AFTER, is_ready, name_of, node_of
from tests.operator.journal import leaving
from tests.operator.random_day.oracle import RULES, app_of, uid_of
from tests.operator.random_day.workloads import WORKLOADS

UNAFFECTED = "unaffected"
_SAFE = (UNAFFECTED, "Moves", "Down")  # Each promises that the workload is whole again in the end.


class Mark(Enum):
    RIGHT = "right"
    WRONGLY_SAFE = "wrongly safe"
    UNKNOWN = "Unknown"
    NEEDLESSLY_BAD = "needlessly bad"
    NEVER_READY = "a pod fits but is rigged never to start"


class Fate(NamedTuple):
    outcome: str
    touched: bool
    dipped: bool  # Whether it had fewer Ready pods for a while.
    had_none_ready: bool
    never_ready: bool
    counts: str


def mark_of(said, fate):
    if said == "Unknown":
        return Mark.UNKNOWN
    real = fate.outcome
    if said not in _SAFE:
        return Mark.NEEDLESSLY_BAD if real in _SAFE else Mark.RIGHT
    if real not in _SAFE:
        return Mark.NEVER_READY if fate.never_ready else Mark.WRONGLY_SAFE
    if (real == "Down" and said != "Down") or (said == UNAFFECTED and fate.dipped):
        return Mark.NEVER_READY if fate.never_ready else Mark.WRONGLY_SAFE
    return Mark.NEEDLESSLY_BAD if said == "Down" and real != "Down" and not fate.had_none_ready else Mark.RIGHT


class Fates:
    """Owns the cluster as it was just before the deed."""

    def __init__(self, history, deed, revision):
        self._history, self._deed, self._revision = history, deed, revision

    def now(self):
        history, deed = self._history, self._deed
        before, after = history.world(self._revision), history.world()
        entries = [entry for entry in history.entries("Pod") if entry.version > self._revision]
        had, has = self._count(before, ()), self._count(after, deed.dead_nodes)
        least, calm = self._least_ready(before, entries), self._calm(before)
        stored = {name_of(body): body for kind in ("Deployment", "StatefulSet") for body in history.bodies(kind)}
        preempted = {app_of(life[0].body) for life in history.lives("Pod").values() if self._is_preempted(life)}
        left = {app_of(entry.body) for entry in entries if leaving(entry.type, entry.body)}
        waits = deed.blocked | {app_of(pod) for pod, _ in deed.awaited.values()}
        fates = {}
        for app in WORKLOADS:
            wanted = after.replicas[app]
            ready, bound = (min(count[app], before.replicas[app]) for count in had)
            # What befalls a workload that was already on the move, and that the deed did not touch, is not its doing.
            touched = app in deed.touched or app in preempted or (app in calm and app in left)
            if app in deed.rolled or app in deed.scaled:
                bound = wanted
            is_short = has[0][app] < ready or has[1][app] < bound or (app in deed.rolled and _lags(stored[app]))
            if not touched:
                outcome = UNAFFECTED
            elif app in waits:
                outcome = "Blocked"
            elif is_short:
                outcome = "Stranded"
            else:
                outcome = "Down" if ready and not least[app] else "Moves"
            counts = f"Ready: {had[0][app]}, at least {least[app]}, then {has[0][app]} of {wanted}"
            rigged = any(node_of(pod) and _is_rigged(pod) for pod in after.pods_of(app))
            fates[app] = Fate(outcome, touched, touched and least[app] < ready, not ready, rigged, counts)
        return fates

    @staticmethod
    def _count(world, dead_nodes):
        """The Ready pods of each workload, and those that have a node."""
        pods = [pod for pod in world.placed() if node_of(pod) not in dead_nodes]
        return Counter(app_of(pod) for pod in pods if is_ready(pod)), Counter(map(app_of, pods))

    def _least_ready(self, before, entries):
        dead = self._deed.dead_nodes
        serving = {uid_of(pod): pod for pod in before.placed() if is_ready(pod) and node_of(pod) not in dead}
        now = Counter(map(app_of, serving.values()))
        least = now.copy()
        for kind, pod, _ in entries:
            app = app_of(pod)
            now[app] -= bool(serving.pop(uid_of(pod), None))
            if is_ready(pod) and not leaving(kind, pod) and node_of(pod) not in dead:
                serving[uid_of(pod)] = pod
                now[app] += 1
            least[app] = min(least[app], now[app])
        return least

    def _calm(self, before):
        """The workloads that had just their Ready pods, and no cause to move."""
        moving = {move.app for move in self._history.moves() if move.is_open_at(self._revision + 0.5)}
        return {
            app
            for app in WORKLOADS
            if len(pods := before.pods_of(app)) == before.replicas[app] and app not in moving
            if all(is_ready(pod) and node_of(pod) in before.nodes for pod in pods)
            if not any(before.breaks(pod, rule) for pod in pods for rule in RULES)
        }

    def _is_preempted(self, life):
        return bool(life.preemption) and life.preemption.version > self._revision


def _lags(workload):
    """Whether its rollout has not ended."""
    status, wanted = workload["status"], workload["spec"]["replicas"]
    is_current = status.get("observedGeneration") == workload["metadata"]["generation"]
    return not (is_current and status.get("updatedReplicas", 0) == status.get("replicas", 0) == wanted)


def _is_rigged(pod):
    """`plan` takes every pod that fits to become Ready. Nothing in the cluster's state could tell it otherwise."""
    annotations = pod["metadata"]["annotations"]
    return not is_ready(pod) and "never" in (annotations.get(START_AFTER), annotations.get(READY_AFTER))
