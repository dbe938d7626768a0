"""A workload has no more surges than its maxSurge, none costs it a Ready pod, and a request is met as it was made."""

import math

from tests.harness import is_ready, name_of
from tests.operator.random_day.history import LAG_SECONDS, is_handed_over
from tests.operator.random_day.oracle import labels_of, uid_of
from tests.operator.random_day.verdicts import Allowed, Invariant
from tests.operator.random_day.workloads import TIMEOUT_SECONDS


def surging_beside(history, move):
    """The pods of its workload that were handed over just after its own was."""
    return [pod for pod in history.world(move.first_write.version).pods_of(move.app) if is_handed_over(pod)]


def _keeps_max_surge(round_, incident):
    """A held eviction may go beyond it, since its pod would have gone in any case."""
    history, move = round_.history, incident.about
    worlds = history.worlds(move.first_write, move.cleared)
    replicas = max(world.replicas.get(move.app, 0) for world in worlds)
    most = 3 if move.app == "fleet" else max(math.ceil(replicas / 4), 1)
    held = {each.spec["podUid"] for each in history.moves() if each.rule == "Drain"}
    pods = [name_of(pod) for pod in surging_beside(history, move) if uid_of(pod) not in held]
    if len(pods) <= most:
        return None
    if any(
        each.app == move.app for each in history.moves() if each.name in round_.deleted_records | round_.edited_records
    ):
        return Allowed("the test had deleted or closed the record")
    return f"{pods} were all handed over, and maxSurge is {most}"


def _costs_no_ready_pod(round_, incident):
    history, move = round_.history, incident.about
    entry = move.pod.own_eviction

    def ready(world):
        pods = (pod for pod in world.pods_of(move.app) if is_ready(pod) and uid_of(pod) != uid_of(entry.body))
        return len(list(pods))

    had = 1 + min(map(ready, history.worlds(move.first_write, move.cleared)))
    wanted = min(world.replicas.get(move.app, 0) for world in history.worlds(entry))
    needed = min(had, wanted, *(world.wanted_by(move.spec["controller"]["uid"]) for world in history.worlds(entry)))
    if ready(history.world(entry.version)) >= needed:
        return None
    if any(ready(world) >= needed for world in history.worlds(entry)):
        return Allowed("its Ready sibling was lost to something else while the eviction was on its way")
    return f"{name_of(entry.body)} was evicted, and left fewer than {needed} Ready pods"


def _replaces_one_pod(round_, incident):
    move = incident.about
    others = (each for each in round_.history.moves() if each.phase == "Succeeded" and each.name != move.name)
    twice = [each.name for each in others if each.status.get("replacementUid") == move.status["replacementUid"]]
    if twice and {move.name, *twice} & (round_.deleted_records | round_.edited_records):
        return Allowed("the test had deleted or closed the record")
    return f"{move.name} and {twice} name the same replacement" if twice else None


def _is_met(round_, incident):
    history, move = round_.history, incident.about
    if move.name in round_.edited_records or move.eviction or not move.status.get("to"):
        return None
    asked = history.requests[move.name].options
    if move.method == "Evict" and not asked.get("evict"):
        return f"{move.name} evicted first, which it did not ask for"
    if move.status["to"] == move.spec["from"]:
        return f"{move.name} succeeded on the node that it was to leave"
    wanted = asked.get("to", {}).get("selector", {}).get("matchLabels", {}).items()
    worlds = history.worlds(move.ended, move.pod.departure)
    nodes = [world.nodes[move.status["to"]] for world in worlds if move.status["to"] in world.nodes]
    is_right = not nodes or any(wanted <= labels_of(node).items() for node in nodes)
    return None if is_right else f"{move.name} succeeded on {move.status['to']}, which is not {dict(wanted)}"


def _begins_in_time(_round, incident):
    move = incident.about
    took = move.cleared.seen_at - move.began.seen_at
    return f"{move.name} began after {took:.0f} s" if took > TIMEOUT_SECONDS + 2 * LAG_SECONDS else None


def _moves(test):
    return lambda history: history.move_incidents(test)


def _is_own_surge(move):
    return move.method == "Surge" and move.rule not in (None, "Drain") and move.first_write


INVARIANTS = {
    "no workload surges beyond its maxSurge": Invariant(_moves(_is_own_surge), _keeps_max_surge),
    "no surge costs a Ready pod": Invariant(
        _moves(lambda move: _is_own_surge(move) and not move.eviction and move.spans(move.pod.own_eviction)),
        _costs_no_ready_pod,
    ),
    "a new pod replaces one old pod": Invariant(
        _moves(lambda move: move.phase == "Succeeded" and move.status.get("replacementUid")), _replaces_one_pod
    ),
    "a request is met as it was made": Invariant(
        _moves(lambda move: move.rule == "Request" and move.phase == "Succeeded"), _is_met
    ),
    "no request begins after its timeout": Invariant(
        _moves(lambda move: move.rule == "Request" and move.method), _begins_in_time
    ),
}
