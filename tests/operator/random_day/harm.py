"""podberth takes no workload's last Ready pod, and costs no other workload a pod."""

from dataclasses import replace

from tests.harness import is_ready, name_of, node_of
from tests.operator.random_day.history import LAG_SECONDS
from tests.operator.random_day.oracle import OPTIONAL_RULES, app_of, controller_of, labels_of, priority_of, uid_of
from tests.operator.random_day.verdicts import Allowed, Invariant


def _evictions(history):
    """Those that podberth decided on. drains.py judges the ones that someone else asked for."""
    return history.pod_incidents(lambda life: [life.own_eviction])


def _worlds_before(history, eviction):
    """An eviction that comes first is decided before its record is written."""
    move = history.move_at(eviction)
    return history.worlds(eviction, move.cleared if move and move.method == "Evict" else None)


def _is_last_ready(world, pod):
    return [uid_of(each) for each in world.pods_of(app_of(pod)) if is_ready(each)] == [uid_of(pod)]


def _wants_no_pods(world, app):
    own = [body for body in world.controllers.values() if app_of(body["spec"]["template"]) == app]
    return bool(own) and not any(body["spec"]["replicas"] for body in own)


def _evicts_no_last_ready_pod(round_, incident):
    history, entry = round_.history, incident.entry
    if not _is_last_ready(history.world(entry.version - 1), entry.body):
        return None
    pods = history.lives("Pod")
    if _wants_no_pods(history.world(entry.version), incident.app):
        return None
    for world in _worlds_before(history, entry):
        if _wants_no_pods(world, incident.app):
            return Allowed("the workload was scaled up from zero while the eviction was on its way")
        ready = [pods[uid_of(pod)] for pod in world.pods_of(incident.app) if is_ready(pod)]
        if any(not life.eviction or life.eviction.version > entry.version for life in ready):
            return Allowed("its Ready sibling was lost to something else while the eviction was on its way")
    return f"{name_of(entry.body)} was evicted as the last Ready pod"


def _undo_keeps_a_ready_pod(round_, incident):
    """A ReplicaSet that gets a pod back removes its surplus, which must not be the pod that serves."""
    history, life, gone = round_.history, incident.about, incident.about.departure
    if not gone or gone.seen_at > incident.entry.seen_at + LAG_SECONDS or life.any_eviction or life.preemption:
        return None
    before = history.world(gone.version - 1)
    if uid_of(gone.body) in round_.deleted_pods or not _is_last_ready(before, gone.body):
        return None
    if controller_of(gone.body) not in before.controllers or _wants_no_pods(before, incident.app):
        return None  # The test deleted its ReplicaSet, or scaled it to zero.
    for world in history.worlds(gone, incident.entry):
        if any(is_ready(pod) and uid_of(pod) != uid_of(gone.body) for pod in world.pods_of(incident.app)):
            return Allowed("its Ready sibling was lost while the pod was being given back")
        if _wants_no_pods(world, incident.app):
            return Allowed("the workload was scaled to zero and back while the pod was being given back")
    return f"{name_of(gone.body)} was the last Ready pod, and was removed as surplus when it was given back"


def _keeps_local_data(_round, incident):
    mounts = incident.entry.body["spec"]["containers"][0].get("volumeMounts", ())
    return "its data in /data is lost" if any(mount["mountPath"] == "/data" for mount in mounts) else None


def _heeds_a_refusal(round_, incident):
    """Admission that refuses both an update and a new pod has shown that nothing would come back."""
    history, entry = round_.history, incident.entry
    move = history.move_at(entry)
    if not move or move.method != "Evict":
        return None

    def refuses(revision):
        labels = [labels_of(namespace).keys() for namespace in history.bodies("Namespace", revision)]
        return any({f"CREATE.{incident.app}", f"UPDATE.{incident.app}"} <= keys for keys in labels)

    if not refuses(entry.version):
        return None
    if not all(map(refuses, history.moments(entry, move.cleared))):
        return Allowed("admission turned stricter while the eviction was on its way")
    return f"{name_of(entry.body)} was evicted first, although admission refused both it and its replacement"


def _strands(world, leader):
    without = replace(world, pods=[pod for pod in world.pods if uid_of(pod) != uid_of(leader)])
    stranded = [pod for pod in without.placed() if without.breaks(pod, "PodAffinity")]
    return [name_of(pod) for pod in stranded if not world.breaks(pod, "PodAffinity")]


def _optional_evictions(history):
    return [
        each for each in _evictions(history) if (move := history.move_at(each.entry)) and move.rule in OPTIONAL_RULES
    ]


def _strands_no_follower(round_, incident):
    history, entry = round_.history, incident.entry
    if not (stranded := _strands(history.world(entry.version - 1), entry.body)):
        return None
    if not all(_strands(world, entry.body) for world in _worlds_before(history, entry)):
        return Allowed("a follower came to depend on the pod while its eviction was on its way")
    return f"an optional move of {name_of(entry.body)} broke the required affinity of {stranded}"


def _was_ready_for_a_while(life, until):
    since = None
    for entry in [*(entry for entry in life if entry.version < until.version), until]:
        if since and entry.seen_at - since.seen_at > LAG_SECONDS:
            return True
        since = (since or entry) if is_ready(entry.body) else None
    return False


def _waits_for_the_last_replacement(round_, incident):
    """Otherwise nodes on which new pods crash would take a whole workload, one successful move after another."""
    move = incident.about
    for earlier in round_.history.moves():
        if (earlier.app, earlier.phase) == (move.app, "Succeeded") and earlier.rule in OPTIONAL_RULES:
            new, is_before = earlier.replacement, earlier.ended.version < move.began.version
            is_there = new and new.at(move.began.version) and earlier.spec["controller"] == move.spec["controller"]
            is_known = earlier.name not in round_.deleted_records | round_.edited_records
            is_same_wave = earlier.spec.get("wave") == move.spec.get("wave") > 1
            if is_before and not is_same_wave and is_there and is_known and not _was_ready_for_a_while(new, move.began):
                return f"{move.name} began although {name_of(new[0].body)}, from {earlier.name}, had not stayed Ready"
    return None


def _replacements(history):
    """The first pod that a controller made after each move set it going, by uid.

    A held eviction is left out, since its replacement would have come without podberth too.
    """
    born = sorted((life[0] for life in history.lives("Pod").values()), key=lambda entry: entry.version)
    found = {}
    for move in history.moves():
        if move.rule != "Drain" and (write := move.first_write):
            own = (e for e in born if controller_of(e.body) == move.spec["controller"]["uid"] and move.spans(e))
            own = (entry for entry in own if uid_of(entry.body) not in found)
            if first := next((entry for entry in own if entry.version > write.version), None):
                found[uid_of(first.body)] = move, first.body
    return found


def _overlap(move, other):
    return move.spans(other.began) or other.spans(move.began)


def _preempts_nobody(round_, incident):
    history, victim = round_.history, incident.entry.body
    told = [e.body for e in history.entries("Event") if e.body["involvedObject"].get("uid") == uid_of(victim)]
    preemptors = [event["related"]["uid"] for event in told if event["reason"] == "Preempted"]
    replacements = _replacements(history)
    if priority_of(victim) < 0 or not preemptors or preemptors[0] not in replacements:
        return None
    move, pod = replacements[preemptors[0]]
    seen = list(history.worlds(move.first_write, move.cleared))
    if not (room := set().union(*(world.room_for(pod) for world in seen))):
        if not all(world.room_for(pod, below=priority_of(pod)) for world in seen):
            return Allowed("a node opened to preemption only after the move was decided")
    elif not room & (then := history.world(incident.entry.version - 1)).room_for(pod):
        arrived = [each for each in then.placed() if node_of(each) in room and uid_of(each) in replacements]
        rivals = [each for each in arrived if _overlap(move, replacements[uid_of(each)][0])]
        if not room & replace(then, pods=[each for each in then.pods if each not in rivals]).room_for(pod):
            return Allowed("something other than a move took the room after the move was decided")
    return f"{name_of(pod)}, the replacement in {move.name}, preempted {name_of(victim)}"


INVARIANTS = {
    "no eviction takes the last Ready pod": Invariant(_evictions, _evicts_no_last_ready_pod),
    "no undo takes the last Ready pod": Invariant(
        lambda history: history.pod_incidents(lambda life: life.returns), _undo_keeps_a_ready_pod
    ),
    "no eviction loses local data": Invariant(_evictions, _keeps_local_data),
    "no pod is evicted into a refusal": Invariant(_evictions, _heeds_a_refusal),
    "no optional move strands a follower": Invariant(_optional_evictions, _strands_no_follower),
    "no optional move follows one that crashed": Invariant(
        lambda history: history.move_incidents(lambda move: move.rule in OPTIONAL_RULES),
        _waits_for_the_last_replacement,
    ),
    "no replacement preempts": Invariant(
        lambda history: history.pod_incidents(lambda life: [life.preemption]), _preempts_nobody
    ),
}
