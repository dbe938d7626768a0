"""Every record and Event says what really happened, and all that happened has its record and its Event."""

from functools import partial

from tests.harness import is_ready, name_of, node_of
from tests.operator.random_day.history import LAG_SECONDS, Incident, is_handed_over
from tests.operator.random_day.oracle import RULES, app_of, labels_of, uid_of
from tests.operator.random_day.verdicts import Allowed, Invariant
from tests.operator.random_day.workloads import DRAINED

MOVE_EVENTS = ("Surging", "Evicted", "MoveUndone", "MoveCancelled", "MoveFailed", "EvictionPassed", "EvictionReleased")
# Events and statuses are written in the background, and die with the leader. A busy machine has a long backlog.
_UNWRITTEN_SECONDS = 30


def _was_killed_after(round_, entry):
    return any(-LAG_SECONDS < kill - entry.seen_at < _UNWRITTEN_SECONDS for kill in round_.kills)


def _has_gone(move):
    return move.pod.departure and move.pod.departure.version < move.ended.version


def _names_its_pod(_round, incident):
    move = incident.about
    pod = move.pod and move.pod[-1].body
    real = pod and (name_of(pod), node_of(pod) or False, app_of(pod))
    if move.method and not move.spec.get("from") and real and real[1]:
        return Allowed("a Pending pod got a node while its eviction was on its way")
    # A request for a pod that has gone is never completed.
    claimed = move.spec["pod"], move.spec.get("from", real and not move.method and real[1]), move.app
    return None if claimed == real else f"{move.name} says {claimed}, but its pod is {real}"


def _names_a_broken_rule(round_, incident):
    move = incident.about
    if move.rule == "Drain":
        worlds = round_.history.worlds(move.began)
        is_covered = labels_of(move.pod[0].body)["care"] in DRAINED and any(world.holds_evictions() for world in worlds)
        is_shielded = any(entry.version < move.began.version for entry in move.pod.hand_overs)
        return None if is_covered or is_shielded else f"{move.name} holds an eviction that no policy covers"
    if move.rule == "Request":
        return None if move.name in round_.history.requests else f"nobody asked for {move.name}"
    if move.rule == "Policy" and not move.spec.get("from"):
        is_waiting = move.app == "split" and not node_of(move.pod[0].body)
        return None if is_waiting else f"{move.name} says that its pod waited for a pool, but it did not"
    if move.rule not in RULES:
        return f"{move.name} names the rule {move.rule}, which no policy has"
    for age, world in enumerate(round_.history.worlds(move.began)):
        if world.breaks(move.pod[-1].body, move.rule):
            return Allowed("the rule was mended while the record was on its way") if age else None
    return f"{move.name} says that its pod broke {move.rule}, but it did not"


def _names_its_method(_round, incident):
    move = incident.about
    surged = is_handed_over(move.first_write.body)
    return None if surged == (move.method == "Surge") else f"{move.name} says {move.method}, which is not what happened"


def _names_its_replacement(_round, incident):
    move, status = incident.about, incident.about.status
    new = move.replacement and move.replacement[-1].body
    if not new or (name_of(new), app_of(new)) != (status["replacement"], move.app) or move.replacement is move.pod:
        return f"{move.name} names a replacement that its workload never had"
    if status.get("to", "") != (node_of(new) or "") and (status.get("to") or move.phase == "Succeeded"):
        return f"{move.name} says to={status.get('to')}, but {name_of(new)} got {node_of(new)}"
    return None


def _succeeded(round_, move):
    if not _has_gone(move):
        return "its pod was still there"
    if not move.first_write and move.method == "Surge" and move.rule:
        return "podberth never touched its pod"
    if new := move.replacement:
        was_ready = any(is_ready(entry.body) for entry in new if entry.version < move.ended.version)
        return None if was_ready else f"its replacement {name_of(new[0].body)} had never been Ready"
    worlds = round_.history.worlds(move.ended, move.pod.departure)
    needed = all(world.lacks_pods(move.spec["controller"]["uid"], ready=False) for world in worlds)
    return "it names no replacement, although one was wanted" if needed else None


def _undone(_round, move):
    pod, gone = move.pod.at(move.ended.version), move.pod.departure
    if move.spans(move.pod.eviction):
        return "podberth evicted its pod"
    if pod and is_handed_over(pod):
        return "its pod was still handed over"
    if _has_gone(move) and is_handed_over(gone.body):
        if move.record.first(lambda entry: entry.body["status"].get("undoing")):
            return Allowed("someone removed the pod while it was being given back")
        return "its pod went without ever being given back"
    return None


def _ended_early(move):
    if not _has_gone(move):
        is_mere_request = (
            (move.eviction or move.rule == "Request")
            and not move.first_write
            and "pod went" not in move.status["message"]
        )
        return None if is_mere_request else "its pod was still there"
    if move.pod.eviction is move.pod.departure and "someone else" in move.status.get("message", ""):
        return "it blames someone else for podberth's own eviction"
    return None


def _cancelled(_round, move):
    return "it starts a back-off" if move.status.get("mended") is False else _ended_early(move)


def _failed(_round, move):
    is_blameless = move.method == "Surge" and not move.eviction
    return "a surge that serves no eviction costs nothing" if is_blameless else _ended_early(move)


_OUTCOMES = {"Succeeded": _succeeded, "Undone": _undone, "Cancelled": _cancelled, "Failed": _failed}


def _names_its_outcome(round_, incident):
    move = incident.about
    if move.name in round_.edited_records:
        return None
    later = {entry.body["status"]["phase"] for entry in move.record if entry.version > move.ended.version}
    verdict = f"it turned {later} afterwards" if later - {move.phase} else _OUTCOMES[move.phase](round_, move)
    return f"{move.name} says {move.phase}, but {verdict}" if isinstance(verdict, str) else verdict


def _has_its_record(round_, incident):
    entry = incident.entry
    if round_.history.move_at(entry):
        return None
    own = {move.name for move in round_.history.moves() if move.spec["podUid"] == uid_of(entry.body)}
    if own & (round_.deleted_records | round_.edited_records):
        return Allowed("the test had deleted or closed the record")
    return f"no PodMove was open when podberth wrote to {name_of(entry.body)}"


def _event_is_there(round_, entry, uid, reason):
    told = [(event.body["involvedObject"]["uid"], event.body["reason"]) for event in round_.history.events()]
    if (uid, reason) in told:
        return None
    if _was_killed_after(round_, entry):
        return Allowed("the leader was killed before it wrote the Event")
    return f"the Event {reason} is missing for {name_of(entry.body)}"


def _has_its_event(reason, round_, incident):
    return _event_is_there(round_, incident.entry, uid_of(incident.entry.body), reason)


def _outcome_has_its_event(round_, incident):
    move = incident.about
    if move.name in round_.edited_records or move.ended.version > round_.end:
        return None
    if (move.eviction or move.rule == "Request") and not move.first_write and move.pod and _has_gone(move):
        return None  # Whoever asked has what they wanted.
    return _event_is_there(round_, move.ended, move.spec["podUid"], f"Move{move.phase}")


def _move_events(history):
    pods, events = history.lives("Pod"), [e for e in history.events() if e.body["reason"] in MOVE_EVENTS]
    lives = [pods[event.body["involvedObject"]["uid"]] for event in events]
    return [Incident(app_of(life[0].body), event, life) for event, life in zip(events, lives, strict=True)]


def _was_overtaken(round_, life):
    """The API server accepts the eviction of a pod that is leaving, and it leaves no trace."""
    move = life.any_eviction and round_.history.move_at(life.any_eviction)
    return move and (move.method == "Evict" or move.status.get("releasedAt") or move.phase == "Succeeded")


def _event_is_true(round_, incident):
    event, life = incident.entry.body, incident.about
    pod, reason = life[-1].body, event["reason"]
    if reason in ("Surging", "Evicted"):
        names_its_node = (node_of(pod) or "") in event["message"] or "found no node" in event["message"]
        happened = (life.hand_overs if reason == "Surging" else life.eviction) and names_its_node
        if not happened and reason == "Evicted" and _was_overtaken(round_, life):
            return Allowed("someone else's eviction landed while podberth's was on its way")
    elif reason in ("EvictionPassed", "EvictionReleased"):
        happened = any(not ask.is_dry_run for ask in life.asks)
    else:
        own = [move for move in round_.history.moves() if move.spec["podUid"] == uid_of(pod)]
        happened = any(f"Move{entry.body['status']['phase']}" == reason for move in own for entry in move.record)
        if not happened and _was_killed_after(round_, incident.entry):
            return Allowed("the leader was killed between an Event and its record")
    return None if happened else f"this did not happen: {reason}: {event['message']}"


def _moves(test):
    return lambda history: history.move_incidents(test)


def _evictions(history):
    return history.pod_incidents(lambda life: [life.eviction])


def _hand_overs(history):
    return history.pod_incidents(lambda life: life.hand_overs)


INVARIANTS = {
    "a record names its pod": Invariant(_moves(lambda _move: True), _names_its_pod),
    # The record that stands in for a lost one has no rule.
    "a record names a broken rule": Invariant(_moves(lambda move: move.rule and move.pod), _names_a_broken_rule),
    "a record names its method": Invariant(_moves(lambda move: move.first_write), _names_its_method),
    "a record names its replacement": Invariant(
        _moves(lambda move: move.ended and move.status.get("replacement")), _names_its_replacement
    ),
    "a record names its outcome": Invariant(_moves(lambda move: move.ended and move.pod), _names_its_outcome),
    "an eviction has its record": Invariant(_evictions, _has_its_record),
    "a hand-over has its record": Invariant(_hand_overs, _has_its_record),
    "an eviction has its Event": Invariant(_evictions, partial(_has_its_event, "Evicted")),
    "a hand-over has its Event": Invariant(_hand_overs, partial(_has_its_event, "Surging")),
    "a setback has its Event": Invariant(
        _moves(lambda m: m.phase in ("Undone", "Cancelled", "Failed")), _outcome_has_its_event
    ),
    "an Event is true": Invariant(_move_events, _event_is_true),
}
