"""The part of a round's history that led to a violation, in words."""

from tests.harness import condition, is_ready, is_terminating, name_of, node_of
from tests.operator.enforce.apps import controller_kind
from tests.operator.random_day.oracle import app_of, labels_of

_BEFORE_SECONDS, _AFTER_SECONDS = 15, 8


def _pod(pod):
    marks = {
        "Ready": is_ready(pod),
        "terminating": is_terminating(pod),
        "annotated": "podberth.dev/handed-over" in pod["metadata"].get("annotations", ()),
        condition(pod, "DisruptionTarget").get("reason"): condition(pod, "DisruptionTarget"),
    }
    words = " ".join(mark for mark, holds in marks.items() if holds)
    return app_of(pod), f"of a {controller_kind(pod)}, on {node_of(pod)} {words}"


def _node(node):
    labels = ",".join(f"{key.split('/')[-1]}={value}" for key, value in labels_of(node).items() if key[:3] != "kub")
    return None, f"{labels} {[taint['key'] for taint in node['spec'].get('taints', ())]}"


def _controller(body):
    return app_of(body["spec"]["template"]), f"wants {body['spec']['replicas']}"


def _move(move):
    spec, status = (
        move["spec"],
        {key: value for key, value in move.get("status", {}).items() if key != "replacementUid"},
    )
    if "workload" not in spec:  # It is a request that the leader has not filled in.
        return None, f"asks for {spec['pod']}: {status}"
    more = "".join(f" {key}={spec[key]}" for key in ("eviction", "whyNotSurge") if key in spec)
    return spec["workload"]["name"], f"{spec.get('rule')} {spec.get('method')} from {spec['from']}{more}: {status}"


_DESCRIBE = {"Pod": _pod, "Node": _node, "ReplicaSet": _controller, "StatefulSet": _controller, "PodMove": _move}


def tell(round_, incident, fault):
    """It covers the incident's workload, any other that the fault names, the nodes, and all that the test did."""
    history, lines = round_.history, [(at, f"        TEST {words}") for at, words in round_.acts]
    pods = [life[0].body for life in history.lives("Pod").values()]
    apps = {incident.app, None} | {app_of(pod) for pod in pods if name_of(pod) in fault}
    for kind, describe in _DESCRIBE.items():
        for life in history.lives(kind).values():
            last = None
            for entry in life:
                app, words = describe(entry.body)
                words = "is gone" if entry.type == "DELETED" else words
                if app in apps and words != last:
                    lines.append((entry.seen_at, f"{entry.version:7} {kind} {name_of(entry.body)} {words}"))
                last = words
    for ask in history.asks:
        if app_of(ask.pod) in apps:
            who = ask.user.rpartition(":")[2]
            lines.append(
                (
                    ask.answered_at,
                    f"        TEST {who} evicts {name_of(ask.pod)}, grace {ask.grace}: {ask.answer.value}",
                )
            )
    names = {name_of(pod) for pod in pods if app_of(pod) in apps}
    for entry in history.events():
        if entry.body["involvedObject"]["name"] in names:
            lines.append((entry.seen_at, f"{entry.version:7} Event {entry.body['reason']}: {entry.body['message']}"))
    at = incident.entry.seen_at
    then = history.world(incident.entry.version - 1)
    state = [f"Node {name} {_node(node)[1]}" for name, node in then.nodes.items()]
    state += [f"Pod {name_of(pod)} {_pod(pod)[1]}" for pod in then.pods if app_of(pod) in apps]
    lines.append((at, f"{incident.entry.version:7} <<< {fault}"))
    near = sorted(line for line in lines if -_BEFORE_SECONDS < line[0] - at < _AFTER_SECONDS)
    timeline = [f"{when - round_.started:6.1f} s {words}" for when, words in near]
    return "\n  ".join([f"Just before revision {incident.entry.version}:", *state, "Around it:", *timeline])
