"""A held eviction ends in time, costs a Ready pod only for a true reason, and is recorded as it was asked for."""

import itertools

from tests.harness import is_ready, name_of
from tests.operator.random_day.askers import Answer
from tests.operator.random_day.excuses import is_true
from tests.operator.random_day.history import LAG_SECONDS, Incident, grace_of
from tests.operator.random_day.oracle import app_of, labels_of, uid_of
from tests.operator.random_day.verdicts import Allowed, Invariant
from tests.operator.random_day.workloads import BUDGETS, TIMEOUT_SECONDS

_MARGIN_SECONDS = 8  # For the leader to act on a timeout, on a busy machine.
_LAST_CALL_SECONDS = 15  # A surge outlasts its hold by this.


def _asks(test):
    def incidents(history):
        lives = history.lives("Pod")
        for ask in history.asks:
            if test(ask, (life := lives[uid_of(ask.pod)]).asks):
                yield Incident(
                    app_of(ask.pod), life.last_before(ask.revisions.start)._replace(seen_at=ask.sent_at), ask
                )

    return incidents


def _begins_a_hold(ask, asks):
    earlier = [each for each in asks if each.grace < ask.grace and not each.is_dry_run]
    return ask.answer == Answer.HELD and not ask.is_dry_run and not (earlier and earlier[-1].answer == Answer.HELD)


def _records_of(history, ask):
    """Those that held its pod's eviction, then or later."""
    own = [move for move in history.moves() if move.spec["podUid"] == uid_of(ask.pod) and move.eviction]
    return [move for move in own if not move.last or move.last.seen_at > ask.sent_at - LAG_SECONDS]


def _was_tampered_with(round_, pod):
    own = {move.name for move in round_.history.moves() if move.spec["podUid"] == uid_of(pod)}
    return own & (round_.deleted_records | round_.edited_records)


def _leader_was_killed(round_, since, until):
    return any(since - _MARGIN_SECONDS < kill < until for kill in round_.kills)


def _is_not_held_too_long(round_, incident):
    """Every replica goes by the clock, so this holds even with no leader."""
    first = incident.about
    asks = round_.history.lives("Pod")[uid_of(first.pod)].asks
    later = [ask for ask in asks if ask.grace >= first.grace and not ask.is_dry_run]
    last = list(itertools.takewhile(lambda ask: ask.answer == Answer.HELD, later))[-1]
    if (took := last.sent_at - first.answered_at) < TIMEOUT_SECONDS + LAG_SECONDS:
        return None
    if _was_tampered_with(round_, first.pod):
        return Allowed("the test had deleted or closed the record")
    ends = [move.release for move in _records_of(round_.history, first) if move.release]
    if any(_drain_was_switched_off(round_.history, end) for end in ends):
        return Allowed("the hold ended with its policy, and began anew when that was back")
    return f"the eviction of {name_of(first.pod)} was still held {took:.0f} s after its first refusal"


def _drain_was_switched_off(history, entry):
    return not all(world.holds_evictions() for world in history.worlds(entry))


def _is_carried_out(round_, incident):
    """Whether or not anyone asks again. Only a budget, or the end of the policy, may keep the pod."""
    history, ask = round_.history, incident.about
    gone, due = history.lives("Pod")[uid_of(ask.pod)].departure, ask.answered_at + TIMEOUT_SECONDS + _MARGIN_SECONDS
    if gone and gone.seen_at < due:
        return None
    ends = [move.release for move in _records_of(history, ask) if move.release]
    for end in ends:
        if _drain_was_switched_off(history, end) or not all(w.budget_allows(ask.pod) for w in history.worlds(end)):
            return None
    if _was_tampered_with(round_, ask.pod):
        return Allowed("the test had deleted or closed the record")
    if (gone or ends) and _leader_was_killed(round_, ask.sent_at, due):
        return Allowed("the leader was killed while an eviction was held")
    outcome = f"went only after {gone.seen_at - ask.sent_at:.0f} s" if gone else "never went"
    return f"the eviction of {name_of(ask.pod)} was held, nothing kept the pod, and it {outcome}"


def _ends_in_time(round_, incident):
    """A record stays open for longer only to wait for the replacement of a pod that was evicted first."""
    move = incident.about
    end = move.record.first(lambda entry: entry.body["status"]["phase"] == "Replacing") or move.last
    due = move.eviction.seen_at + TIMEOUT_SECONDS + _LAST_CALL_SECONDS + _MARGIN_SECONDS
    if end and end.seen_at < due:
        return None
    if end and _leader_was_killed(round_, move.began.seen_at, due):
        return Allowed("the leader was killed while an eviction was held")
    return f"{move.name} was open for {end.seen_at - move.eviction.seen_at:.0f} s" if end else f"{move.name} stays open"


def _had_a_ready_replacement(history, move, entry):
    """One that came after the move began, and that stands in for no other pod."""
    named = {each.body["status"].get("replacementUid") for each in move.record}
    others = (each for each in history.moves() if each.name != move.name and each.phase == "Succeeded")
    named -= {each.status.get("replacementUid") for each in others if each.method == "Surge"}
    new = [life for uid, life in history.lives("Pod").items() if uid in named and life[0].version > move.began.version]
    return any((pod := life.at(revision)) and is_ready(pod) for life in new for revision in history.moments(entry))


def _lost_no_ready_pod(history, move, entry):
    """Whether its ReplicaSet was left with as many Ready pods as it had when the move began, or as it wants."""
    version = labels_of(entry.body).get("pod-template-hash")

    def ready(world):
        own = [pod for pod in world.pods_of(move.app) if labels_of(pod).get("pod-template-hash") == version]
        return {uid_of(pod) for pod in own if is_ready(pod)} - {uid_of(entry.body)}

    had = 1 + min(len(ready(world)) for world in history.worlds(move.first_write or entry, move.began))
    controller = move.spec["controller"]["uid"]
    return any(len(ready(world)) >= min(had, world.wanted_by(controller)) for world in history.worlds(entry))


def _goes_early_for_a_reason(round_, incident):
    history, entry = round_.history, incident.entry
    if not (move := history.move_at(entry)):
        return None  # Another invariant misses the record.
    if move.method == "Surge" and (
        _had_a_ready_replacement(history, move, entry) or _lost_no_ready_pod(history, move, entry)
    ):
        return None
    statuses = [each.body["status"] for each in move.record]
    given = [move.spec.get("whyNotSurge"), *(status["message"] for status in statuses if status.get("releasedAt"))]
    if any(is_true(words, history, move, entry) for words in given if words):
        return None
    if not any(given) and any(0 < kill - entry.seen_at < _MARGIN_SECONDS for kill in round_.kills):
        return Allowed("the leader was killed between an eviction and its record")
    if not any(given) and _was_tampered_with(round_, entry.body):
        return Allowed("the test had deleted or closed the record")
    said = sorted(set(filter(None, given))) or "no reason"
    return f"{name_of(entry.body)} was evicted before a replacement was Ready, and {move.name} gives {said}: untrue"


def _keeps_its_budget(round_, incident):
    history, entry = round_.history, incident.entry
    if entry is not incident.about.departure or history.world(entry.version - 1).budget_allows(entry.body):
        return None
    lives = history.lives("Pod").items()
    evicted = {uid for uid, life in lives if life.any_eviction and life.any_eviction.version < entry.version}
    if any(world.budget_allows(entry.body, without=evicted) for world in history.worlds(entry)):
        return Allowed("the budget's status was behind a loss that was no eviction")
    return f"the eviction of {name_of(entry.body)} broke the budget {BUDGETS[incident.app]}"


def _starts_nothing(round_, incident):
    history, ask = round_.history, incident.about
    gone = history.lives("Pod")[uid_of(ask.pod)].departure
    if ask.answer == Answer.HELD:
        return f"a dry run for {name_of(ask.pod)} was held, which a drain would repeat for ever"
    if gone and grace_of(gone.body) == ask.grace:
        return f"a dry run evicted {name_of(ask.pod)}"
    started = [move.name for move in history.moves() if move.spec.get("requestedBy") == ask.user]
    return f"a dry run started {started}" if started else None


def _names_its_asker(round_, incident):
    move = incident.about
    real = {(ask.user, ask.grace) for ask in move.pod.asks if not ask.is_dry_run}
    for entry in move.record:
        spec = entry.body["spec"]
        claimed = spec.get("requestedBy"), spec.get("eviction", {}).get("gracePeriodSeconds")
        if (request := round_.history.requests.get(move.name)) and claimed == (request.user, None):
            continue
        if (any(claimed) or move.rule in ("Drain", "Request")) and claimed not in real:
            return f"{move.name} names the asker and grace period {claimed}, but those that asked are {sorted(real)}"
    return None


def _keeps_the_grace_period(round_, incident):
    entry, move = incident.entry, round_.history.move_at(incident.entry)
    if entry is not incident.about.departure or not (move and "eviction" in move.spec):
        return None
    if grace_of(entry.body) == move.spec["eviction"]["gracePeriodSeconds"]:
        return None
    if move.rule != "Drain" and entry.seen_at < move.eviction.seen_at + LAG_SECONDS:
        return Allowed("a surge's own eviction was on its way when someone else asked")
    return f"{name_of(entry.body)} got {grace_of(entry.body)} s of grace, which is not what {move.name} holds"


def _evictions(which):
    return lambda history: history.pod_incidents(lambda life: [which(life)])


INVARIANTS = {
    "no eviction is held past its timeout": Invariant(_asks(_begins_a_hold), _is_not_held_too_long),
    "a held eviction is carried out": Invariant(_asks(_begins_a_hold), _is_carried_out),
    "a held eviction's record ends": Invariant(
        lambda history: history.move_incidents(lambda move: move.eviction), _ends_in_time
    ),
    "a held pod goes early only for a true reason": Invariant(
        _evictions(lambda life: life.held_eviction), _goes_early_for_a_reason
    ),
    "a held eviction keeps its grace period": Invariant(
        _evictions(lambda life: life.answered(Answer.HELD) and life.eviction), _keeps_the_grace_period
    ),
    "no budget is broken": Invariant(
        _evictions(lambda life: app_of(life[0].body) in BUDGETS and life.any_eviction), _keeps_its_budget
    ),
    "a dry run starts nothing": Invariant(_asks(lambda ask, _asks: ask.is_dry_run), _starts_nothing),
    "a record names its asker": Invariant(
        lambda history: history.move_incidents(lambda move: move.pod), _names_its_asker
    ),
}
