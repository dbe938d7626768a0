"""When the changes stop, the moves stop, and nothing is left half done."""

import time

from tests.harness import is_ready, name_of
from tests.operator.random_day.history import LAG_SECONDS, Incident, is_handed_over
from tests.operator.random_day.oracle import app_of, labels_of, uid_of
from tests.operator.random_day.records import MOVE_EVENTS
from tests.operator.random_day.verdicts import Invariant
from tests.operator.random_day.workloads import WORKLOADS

_BACK_OFF_SECONDS = 30
_FUTILE_MOVES = 4  # Of one pod within a back-off. Each of a few changes may stop one before it touches the pod.
# A pod that breaks one of these is moved or held, whatever its peers do.
_PLAIN_RULES = ("NodeSelector", "NodeAffinity", "Policy", "Taints", "Cordon")


def _is_retry(move, moves):
    """A failed move is tried again after its back-off, for as long as its cause lasts."""
    earlier = [each for each in moves if each.app == move.app and each.began.version < move.began.version]
    last = earlier[-1] if earlier else None
    return last and last.status.get("mended") is False and last.began.seen_at < move.began.seen_at - _BACK_OFF_SECONDS


def _awaits_its_replacement(move, world):
    """That has no time limit once the old pod has gone."""
    gone = move.method == "Evict" and move.pod and move.pod.departure
    return gone and world.lacks_pods(move.spec["controller"]["uid"], ready=True)


def unrest(round_, since, quiet_seconds):
    """What keeps the round from ending, as incidents that are about their own description."""
    history, quiet_from = round_.history, time.monotonic() - quiet_seconds
    world, moves, pods = history.world(), history.moves(), history.lives("Pod")
    found = [Incident("", pods[uid_of(world.pods[0])][-1], "it is too early to tell")] if since > quiet_from else []
    for move in moves:
        if move.is_open and not _awaits_its_replacement(move, world):
            found.append(Incident(move.app, move.record[-1], f"{move.name} stays open without cause"))
        elif move.began.seen_at > quiet_from and not _is_retry(move, moves):
            found.append(Incident(move.app, move.began, f"the moves do not stop: {move.name}"))
    held = {e.body["involvedObject"]["uid"] for e in history.events() if e.body["reason"] not in MOVE_EVENTS}
    moving = {move.spec["podUid"] for move in moves if move.is_open}
    for pod in world.pods:
        is_enforced = labels_of(pod)["care"] not in ("none", "drains")
        broken = [rule for rule in _PLAIN_RULES if is_enforced and world.breaks(pod, rule)]
        if is_handed_over(pod):
            words = "is left handed over"
        elif "podberth.dev/handed-over" in pod["metadata"].get("annotations", ()):
            words = "keeps the annotation of a hand-over"
        elif broken and is_ready(pod) and uid_of(pod) not in held | moving:
            words = f"breaks {broken}, and is neither moved nor said to be held"
        else:
            continue
        found.append(Incident(app_of(pod), pods[uid_of(pod)][-1], f"{name_of(pod)} {words}"))
    return found


def _is_no_loop(round_, incident):
    """In a cluster that stands still a pod may move for a rule, and once more for balance."""
    move = incident.about
    late = [each for each in round_.history.moves() if round_.last_change < each.began.version <= move.began.version]
    done = [
        each for each in late if each.app == move.app and each.phase == "Succeeded" and not each.spec.get("requestedBy")
    ]
    is_one_too_many = len(done) == 2 * WORKLOADS[move.app][1] + 2 and done[-1].name == move.name
    return f"{move.name} is move {len(done)} since the changes stopped" if is_one_too_many else None


def _is_no_flood(round_, incident):
    move = incident.about
    same = [each for each in round_.history.moves() if each.spec["podUid"] == move.spec["podUid"]]
    same = [each for each in same if each.name not in round_.history.requests]
    ages = [move.began.seen_at - each.began.seen_at for each in same if not each.first_write]
    count = sum(0 <= age < _BACK_OFF_SECONDS for age in ages)
    return f"{count} records in a row never touched {move.spec['pod']}" if count == _FUTILE_MOVES + 1 else None


def _backs_off(round_, incident):
    failed = incident.about
    if failed.name in round_.deleted_records | round_.edited_records:
        return None
    for move in round_.history.moves():
        is_same = (move.spec["podUid"], move.rule) == (failed.spec["podUid"], failed.rule)
        if is_same and move.method and move.began.version > failed.ended.version:
            # The back-off runs from podberth's verdict, which its record may show much later on a busy machine.
            verdict = failed.record.first(lambda entry: entry.body["status"].get("mended") is False)
            since = [each for each in round_.history.moves() if each.app == move.app and each.status.get("mended")]
            was_reset = any(failed.began.version < each.ended.version < move.cleared.version for each in since)
            if not was_reset and move.cleared.seen_at - verdict.seen_at < _BACK_OFF_SECONDS - 5 * LAG_SECONDS:
                return f"{move.name} began without a back-off after {failed.name}"
    return None


INVARIANTS = {
    "no workload moves in a loop": Invariant(lambda history: history.move_incidents(), _is_no_loop),
    "no pod gets a flood of records": Invariant(
        lambda history: history.move_incidents(lambda move: not move.first_write), _is_no_flood
    ),
    "a failed surge backs off": Invariant(
        lambda history: history.move_incidents(lambda m: m.phase == "Undone" and m.status.get("mended") is False),
        _backs_off,
    ),
}
