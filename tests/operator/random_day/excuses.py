"""The reasons for which a held pod may go before its replacement is Ready, and how the history bears each one out."""

from tests.harness import condition, is_ready, name_of
from tests.operator.random_day.admission import POD_SECURITY
from tests.operator.random_day.askers import Answer
from tests.operator.random_day.oracle import labels_of
from tests.operator.random_day.workloads import TIMEOUT_SECONDS

_ROUNDING_SECONDS = 1  # A record's times are whole seconds.


def _timed_out(history, move, entry):
    """A shield ends with its surge, which was decided a moment before its record showed."""
    first = min(ask.sent_at for ask in move.pod.answered(Answer.HELD))
    if entry.seen_at >= first + TIMEOUT_SECONDS - _ROUNDING_SECONDS:
        return True
    earlier = [each for each in history.moves() if each.pod is move.pod and each.rule != "Drain"]
    return any(history.wall_time(entry) >= each.started + TIMEOUT_SECONDS for each in earlier)


def _was_not_ready(history, move, entry):
    bodies = (move.pod.at(revision) for revision in history.moments(entry, move.began))
    return any(body and not is_ready(body) for body in bodies)


def _creation_failed(history, move, entry):
    life = history.lives("ReplicaSet")[move.spec["controller"]["uid"]]
    bodies = (life.at(revision) for revision in history.moments(entry, move.began))
    return any(body and condition(body, "ReplicaFailure") for body in bodies)


def _admission_objected(history, move, entry):
    for revision in history.moments(entry, move.began):
        labels = {key for namespace in history.bodies("Namespace", revision) for key in labels_of(namespace)}
        down = [body["webhooks"][0] for body in history.bodies("ValidatingWebhookConfiguration", revision)]
        if labels & {f"UPDATE.{move.app}", POD_SECURITY}:
            return True
        if any(webhook["objectSelector"].get("matchLabels") == {"app": move.app} for webhook in down):
            return True
    return False


def _quota_was_full(history, move, entry):
    """A pod counts until it has gone, and so does one that another move is about to have made."""
    if entry.body["spec"].get("priorityClassName") != "rationed":
        return False
    lives = [
        life for life in history.lives("Pod").values() if life[0].body["spec"].get("priorityClassName") == "rationed"
    ]
    surges = [each for each in history.moves() if each.name != move.name and any(each.pod is life for life in lives)]
    for revision in history.moments(entry, move.began):
        pods = sum(life[0].version <= revision and life.last_before(revision + 1).type != "DELETED" for life in lives)
        promised = sum(each.is_open_at(revision) for each in surges)
        for quota in history.bodies("ResourceQuota", revision):
            # Admission goes by the status, which counts a pod that has gone until the controller catches up.
            used = max(pods, int(quota.get("status", {}).get("used", {}).get("pods", 0)))
            if used + promised >= int(quota["spec"]["hard"]["pods"]):
                return True
    return False


def _stands_in_its_own_way(_history, _move, entry):
    """This shows only that the pod can: by the room that it takes, or by a rule that counts its own kind."""
    spec = entry.body["spec"]
    takes_room = spec["containers"][0].get("resources", {}).get("requests")
    return takes_room or spec.get("topologySpreadConstraints") or "podAntiAffinity" in spec.get("affinity", {})


def _is_recreated(history, move, entry):
    own = [body for body in history.bodies("Deployment", entry.version) if name_of(body) == move.app]
    return any(body["spec"]["strategy"]["type"] == "Recreate" for body in own)


_EXCUSES = {
    "have passed": _timed_out,
    "stopped being Ready": _was_not_ready,
    "it is not Ready": _was_not_ready,
    "its replacement was refused": _creation_failed,
    "handing it to its Deployment is refused": _admission_objected,
    "has the strategy Recreate": _is_recreated,
    "an extra pod could not be created": _quota_was_full,
    "while the old pod still counts": _stands_in_its_own_way,
    "fits only in its place": _stands_in_its_own_way,
}


def excuse_in(words):
    return next((excuse for excuse in _EXCUSES if excuse in words), None)


def is_true(words, history, move, eviction):
    return any(excuse in words and check(history, move, eviction) for excuse, check in _EXCUSES.items())
