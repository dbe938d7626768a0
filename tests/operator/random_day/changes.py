"""What people, autoscalers and bad luck do to the cluster. To add a change, add a row to CHANGES.

A change takes the round and its dice, and returns what it did in words, or None if it found nothing to do it to.
"""

import copy
import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tests.harness import READY_AFTER, START_AFTER, build, is_ready, name_of, node_of
from tests.operator.random_day import admission
from tests.operator.random_day.askers import DESCHEDULER, DRAINER, REHEARSER, Answer
from tests.operator.random_day.oracle import AGENT_TAINT, REMOVAL_TAINTS, app_of, controller_of, labels_of, uid_of
from tests.operator.random_day.workloads import BUDGETS, NODES, POLICIES, TIMEOUT_SECONDS, WORKLOADS, quota, workload

_ENFORCING = [name for name, spec in POLICIES.items() if "enforce" in spec]


class Change(NamedTuple):
    make: Callable
    share: float = 1  # How often it comes in one pass through the deck. A fraction is a chance.
    in_a_move: bool = False  # It then waits for an open move, which it gets as a third argument.


def _pick(dice, things):
    return dice.choice(things) if things else None


def _some_pod(round_, dice, app=None):
    pods = sorted(round_.history.world().placed(), key=app_of)
    return _pick(dice, [pod for pod in pods if app in (None, app_of(pod)) and is_ready(pod)])


def _some_node(round_, dice, app=None):
    pod = _some_pod(round_, dice, app)
    return pod and node_of(pod)


def _some_app(dice, move):
    return move.app if move else dice.choice(list(WORKLOADS))


def _with_labels(world, labels):
    nodes = {name: copy.deepcopy(world.nodes[name]) for name in labels}
    for name, node in nodes.items():
        labels_of(node).update(labels[name])
    return replace(world, nodes=world.nodes | nodes)


def swap_labels(key, rule, round_, dice, *, app=None, briefly=False):
    """Two nodes trade a label so that a pod breaks the rule. The cluster keeps as many nodes of each kind."""
    world = round_.history.world()
    values = {name: labels_of(node)[key] for name, node in world.nodes.items() if key in labels_of(node)}
    content = [pod for pod in world.placed() if app in (None, app_of(pod)) and not world.breaks(pod, rule)]
    pairs = list(itertools.combinations(sorted(values), 2))
    for one, other in dice.sample(pairs, len(pairs)):
        traded = {one: {key: values[other]}, other: {key: values[one]}}
        then = _with_labels(world, traded)
        if any(then.breaks(pod, rule) for pod in content):
            for node, labels in traded.items():
                round_.cluster.label(node, labels)
                if briefly:
                    back = partial(round_.cluster.label, node, {key: values[node]})
                    round_.later(dice.uniform(0.5, 3), f"{node} has {key}={values[node]} again", back)
            return str(traded)
    return None


def cordon(round_, dice, *, app=None):
    if node := _some_node(round_, dice, app):
        round_.cluster.cordon(node)
        round_.later(dice.uniform(2, 7), f"uncordon {node}", partial(round_.cluster.uncordon, node), may_stay=True)
    return node


def taint(key, round_, dice, *, app=None):
    if node := _some_node(round_, dice, app):
        round_.cluster.taint(node, f"{key}:NoSchedule")
        round_.later(dice.uniform(3, 7), f"untaint {node}", partial(round_.cluster.untaint, node, key), may_stay=True)
    return node and f"{node} {key}"


def remove_node(round_, dice, move=None, *, marked=False):
    """A node like it joins, before or after."""
    node = move.status.get("to") if move else _some_node(round_, dice)
    if not (body := round_.history.world().nodes.get(node)) or node in round_.doomed:
        return None
    round_.doomed.add(node)
    mark = dice.choice(REMOVAL_TAINTS) if marked else ""
    if mark:
        round_.cluster.taint(node, f"{mark}:NoSchedule")
    if mark == "ToBeDeletedByClusterAutoscaler":
        round_.cluster.cordon(node)
    labels = {key: value for key, value in labels_of(body).items() if key != build.HOSTNAME}
    like_it = next(row for row in NODES if row["labels"].keys() <= labels.keys()) | {"labels": labels}
    round_.later(dice.uniform(3, 7) * marked, f"{node} goes", partial(round_.cluster.delete, "Node", node))
    round_.later(dice.uniform(0, 5), f"a node like {node} joins", partial(round_.add_node, like_it))
    return f"{node} {mark}"


def switch_pool(round_, _dice):
    pool = "b" if round_.history.world().policies["pool"]["spec"]["place"]["nodeSelector"]["pool"] == "a" else "a"
    round_.cluster.patch(build.policy("pool"), {"spec": {"place": {"nodeSelector": {"pool": pool}}}})
    return pool


def lose_spot(round_, dice):
    """No spot node takes a new pod for a while, and a replica needs one."""
    world = round_.history.world()
    closed = [name for name, node in world.nodes.items() if labels_of(node).get("capacity") == "spot"]
    for node in closed:
        round_.cluster.taint(node, f"{AGENT_TAINT}:NoSchedule")
        round_.later(dice.uniform(4, 7), f"{node} opens", partial(round_.cluster.untaint, node, AGENT_TAINT))
    pod = _pick(dice, [pod for pod in world.pods_of("split") if node_of(pod) in closed])
    return f"{closed}; {pod and round_.delete_pod(pod)}"


def shrink_node(round_, dice):
    def resize(node, cpu):
        round_.cluster.set_status(build.node(node), {"allocatable": {"cpu": cpu}})

    if node := _some_node(round_, dice, "heavy"):
        resize(node, "8")
        round_.later(dice.uniform(5, 9), f"{node} is whole again", partial(resize, node, "16"), may_stay=True)
    return node


def suspend_policy(round_, dice, move):
    name = next((name for name in _ENFORCING if move.rule in POLICIES[name]["enforce"]["rules"]), _ENFORCING[0])
    policy, how = build.policy(name, **POLICIES[name]), dice.choice(["deleted", "DryRun"])
    if how == "deleted":
        round_.cluster.delete(policy)
    else:
        round_.cluster.apply(build.policy(name, **POLICIES[name], mode=how))
    round_.later(dice.uniform(1, 3), f"policy {name} is back", partial(round_.cluster.apply, policy))
    return f"{name} {how}"


def change_quota(round_, dice):
    pods = dice.choice([2, 3, 3])
    round_.cluster.apply(quota(pods))
    return f"{pods} pods; {cordon(round_, dice, app='twin-a')} and {cordon(round_, dice, app='twin-b')} cordoned"


def obstruct(obstacle, operations, round_, dice):
    """Admission turns against a workload just as one of its pods has to move."""
    app = dice.choice(["solo", "twin-a", "recreate", "web", "members"])
    lift = obstacle(round_, app, operations)
    # A refused update also stops a pod from being given back, so that must end before the round can rest.
    round_.later(dice.uniform(4, 8), f"admission accepts {app} again", lift, may_stay="UPDATE" not in operations)
    key, rule = ("tier", "NodeAffinity") if app in ("web", "members") else ("disk", "NodeSelector")
    return f"{app} {operations}; {swap_labels(key, rule, round_, dice, app=app)}"


def tighten_pod_security(round_, dice):
    round_.later(dice.uniform(2, 4), "Pod Security is lifted", admission.restrict(round_))
    return "restricted"


def scale(round_, dice, move=None):
    app = _some_app(dice, move)
    usual = WORKLOADS[app][1]
    replicas = dice.choice([0, usual - 1, usual + 1, usual + 1])
    round_.cluster.scale(workload(app), replicas)
    round_.later(dice.uniform(2, 6), f"scale {app} to {usual}", partial(round_.cluster.scale, workload(app), usual))
    return f"{app} to {replicas}"


def roll_out(round_, dice, move=None):
    app, start = _some_app(dice, move), dice.choice(["0s", "0s", "never"])

    def change_template(annotations):
        round_.cluster.patch(workload(app), {"spec": {"template": {"metadata": {"annotations": annotations}}}})

    change_template({"release": str(dice.random()), START_AFTER: start})
    if start == "never":
        round_.later(dice.uniform(3, 8), f"mend {app}", partial(change_template, {START_AFTER: "0s"}), may_stay=True)
    return f"{app}, whose new pods start after: {start}"


def delete_some_pod(round_, dice):
    pod = _some_pod(round_, dice)
    return pod and round_.delete_pod(pod)


def crash_some_pod(round_, dice):
    return _crash(round_, dice, _some_pod(round_, dice))


def _crash(round_, dice, pod):
    if pod:
        round_.cluster.set_pod_ready(pod, False)
        recover = partial(round_.cluster.set_pod_ready, pod, True)
        round_.later(dice.uniform(2, 8), f"{name_of(pod)} recovers", recover, may_stay=True)
    return pod and name_of(pod)


def _old_pod(round_, move):
    return next((pod for pod in round_.history.world().pods if uid_of(pod) == move.spec["podUid"]), None)


def _new_pod(round_, move):
    lives = [life for life in round_.history.lives("Pod").values() if move.spans(life[0]) and not life.departure]
    pods = [life[-1].body for life in lives]
    return next((pod for pod in pods if controller_of(pod) == move.spec["controller"]["uid"]), None)


def delete_pod_of(which, round_, _dice, move):
    pod = which(round_, move)
    return pod and round_.delete_pod(pod)


def stall_replacement(round_, _dice, move):
    if not (pod := _new_pod(round_, move)) or is_ready(pod):
        return None
    round_.cluster.annotate(pod, {START_AFTER: "never", READY_AFTER: "never"})
    return name_of(pod)


def crash_replacement(round_, dice, move):
    if pod := _new_pod(round_, move):
        crash = partial(round_.cluster.set_pod_ready, pod, False)
        round_.later(dice.uniform(0.8, 2), f"{name_of(pod)} crashes", crash)
    return pod and name_of(pod)


def edit_hand_over(values, round_, dice, move):
    if move.method != "Surge" or not (pod := _old_pod(round_, move)):
        return None
    value = dice.choice(values)
    round_.cluster.annotate(pod, {"podberth.dev/handed-over": value})
    return f"{name_of(pod)} {value}"


def delete_record(round_, _dice, move):
    round_.deleted_records.add(move.name)
    round_.cluster.delete("PodMove", move.name)
    return move.name


def edit_record(round_, dice, move):
    phase = dice.choice(["Succeeded", "Undone", "Failed"])
    round_.edited_records.add(move.name)
    round_.cluster.patch({"kind": "PodMove", "metadata": {"name": move.name}}, {"status": {"phase": phase}})
    return f"{move.name} {phase}"


def delete_replica_set(round_, _dice, move):
    if move.method != "Surge":
        return None
    round_.cluster.delete("ReplicaSet", move.spec["controller"]["name"])
    return move.spec["controller"]["name"]


def kill_leader(round_, _dice, _move):
    return round_.kill_leader()


def _keep_asking(round_, pod, pause):
    """Until the pod is gone. A budget may refuse for ever, so once the changes stop it takes that for an answer."""
    answer = round_.askers.ask(DRAINER, pod)
    if answer == Answer.HELD or (answer == Answer.REFUSED and not round_.last_change):
        round_.later(pause, "", partial(_keep_asking, round_, pod, pause))


def _evict(round_, dice, pods, *, once=False):
    for pod in pods:
        if once:
            round_.askers.ask(DESCHEDULER, pod)
        else:
            _keep_asking(round_, pod, dice.uniform(0.3, 2))
    return ", ".join(map(name_of, pods))


def drain(round_, dice):
    """As kubectl does. Half the time the node has a pod that the cordon alone does not move."""
    if not (node := cordon(round_, dice, app=dice.choice([None, None, "plain", "guarded"]))):
        return None
    pods = [pod for pod in round_.history.world().pods if node_of(pod) == node]
    return f"{node}: {_evict(round_, dice, pods)}"


def evict_workload(apps, round_, dice, *, once=False):
    """One of its pods or all of them, with no cordon."""
    app = dice.choice(apps)
    pods = [pod for pod in round_.history.world().placed() if app_of(pod) == app]
    return _evict(round_, dice, pods if dice.random() < 0.5 else dice.sample(pods, min(len(pods), 1)), once=once)


def rehearse_drain(round_, dice):
    """kubectl says that it is a dry run in the Eviction, and other clients in the query."""
    node = _some_node(round_, dice)
    for pod in [pod for pod in round_.history.world().placed() if node_of(pod) == node]:
        round_.askers.ask(REHEARSER, pod, **dice.choice([{"dryRun": ["All"]}, {"params": {"dryRun": "All"}}]))
    return node


def evict_pod_of(which, round_, dice, move):
    pod = which(round_, move) if move.method == "Surge" else None
    return pod and node_of(pod) and _evict(round_, dice, [pod], once=dice.random() < 0.5)


def evict_into_a_refusal(round_, dice):
    app, obstacle = dice.choice(["plain", "solo", "web"]), dice.choice([admission.refuse, admission.fail])
    operations = dice.choice([["CREATE"], ["UPDATE"], _BOTH])
    round_.later(dice.uniform(3, 6), f"admission accepts {app} again", obstacle(round_, app, operations))
    return f"{operations}; {evict_workload([app], round_, dice, once=dice.random() < 0.5)}"


def request_moves(apps, round_, dice):
    """Of one pod of a workload or all of them. None is forced, since the invariants are promises about the defaults."""
    app, world = dice.choice(apps), round_.history.world()
    pods = [pod for pod in world.placed() if app_of(pod) == app]
    request = {"timeout": f"{TIMEOUT_SECONDS}s", "evict": dice.random() < 0.5}
    if dice.random() < 0.4:
        request["to"] = {"selector": {"matchLabels": {build.ZONE: dice.choice("abc")}}}
    for pod in pods if app == "fleet" or dice.random() < 0.5 else pods[:1]:
        round_.askers.request_move(pod, **request)
    return pods and f"{app} {request}"


def request_move_of(which, round_, _dice, move):
    if (pod := which(round_, move)) and node_of(pod):
        round_.askers.request_move(pod, timeout=f"{TIMEOUT_SECONDS}s")
        return name_of(pod)
    return None


def crash_old_pod(round_, dice, move):
    return _crash(round_, dice, _old_pod(round_, move))


def in_a_hold(change, round_, dice, move):
    return change(round_, dice, move) if move.eviction and move.method == "Surge" else None


_BOTH = ["CREATE", "UPDATE"]
CHANGES = {
    "relabel disk": Change(partial(swap_labels, "disk", "NodeSelector"), 2),
    "relabel disk briefly": Change(partial(swap_labels, "disk", "NodeSelector", briefly=True)),
    "relabel tier": Change(partial(swap_labels, "tier", "NodeAffinity"), 2),
    "part followers": Change(partial(swap_labels, "rack", "PodAffinity"), 2),
    "join rivals": Change(partial(swap_labels, "rack", "PodAntiAffinity"), 2),
    "skew zones": Change(partial(swap_labels, build.ZONE, "TopologySpread", app="spread"), 2),
    "skew leaders": Change(partial(swap_labels, build.ZONE, "TopologySpread", app="leader")),
    "move spot": Change(partial(swap_labels, "capacity", "Preferences", app="thrifty")),
    "upset the split": Change(partial(swap_labels, "capacity", "Pools", app="split")),
    "lose spot": Change(lose_spot, 0.5),
    "huddle": Change(partial(swap_labels, build.ZONE, "Duplicates", app="huddled")),
    "heat a node": Change(shrink_node),
    "switch pool": Change(switch_pool),
    "cordon": Change(cordon),
    "cordon the vip": Change(partial(cordon, app="vip"), 2),
    "taint": Change(partial(taint, "maintenance", app="web")),
    "restart an agent": Change(partial(taint, AGENT_TAINT, app="members")),
    "mark a node for removal": Change(partial(remove_node, marked=True)),
    "lose a node": Change(remove_node, 0.5),
    "quota": Change(change_quota),
    "admission refuses": Change(partial(obstruct, admission.refuse, _BOTH)),
    "admission refuses new pods": Change(partial(obstruct, admission.refuse, ["CREATE"]), 0.5),
    "a webhook is down": Change(partial(obstruct, admission.fail, _BOTH)),
    "a webhook is down for new pods": Change(partial(obstruct, admission.fail, ["CREATE"]), 0.5),
    "pod security": Change(tighten_pod_security, 0.2),
    "scale": Change(scale),
    "roll out": Change(roll_out),
    "delete a pod": Change(delete_some_pod),
    "crash a pod": Change(crash_some_pod),
    "drain a node": Change(drain, 1.5),
    "evict until gone": Change(partial(evict_workload, list(WORKLOADS))),
    "evict against a budget": Change(partial(evict_workload, list(BUDGETS))),
    "evict once": Change(partial(evict_workload, list(WORKLOADS), once=True), 1.5),
    "rehearse a drain": Change(rehearse_drain),
    "evict into a refusal": Change(evict_into_a_refusal, 0.7),
    "ask for moves": Change(partial(request_moves, list(WORKLOADS)), 2),
    "ask to move the fleet": Change(partial(request_moves, ["fleet"]), 1.5),
    "ask to move the old pod": Change(partial(request_move_of, _old_pod), 0.5, in_a_move=True),
    "ask to move the replacement": Change(partial(request_move_of, _new_pod), 0.5, in_a_move=True),
    "stall a held eviction": Change(partial(in_a_hold, stall_replacement), in_a_move=True),
    "crash a held pod": Change(partial(in_a_hold, crash_old_pod), 0.5, in_a_move=True),
    "evict the old pod": Change(partial(evict_pod_of, _old_pod), 2, in_a_move=True),
    "evict the replacement": Change(partial(evict_pod_of, _new_pod), 0.5, in_a_move=True),
    "scale in a move": Change(scale, in_a_move=True),
    "roll out in a move": Change(roll_out, in_a_move=True),
    "delete the old pod": Change(partial(delete_pod_of, _old_pod), in_a_move=True),
    "delete the replacement": Change(partial(delete_pod_of, _new_pod), in_a_move=True),
    "stall the replacement": Change(stall_replacement, 2, in_a_move=True),
    "crash the replacement": Change(crash_replacement, in_a_move=True),
    "lose the replacement's node": Change(remove_node, 0.3, in_a_move=True),
    "remove the annotation": Change(partial(edit_hand_over, [None]), in_a_move=True),
    "garble the annotation": Change(partial(edit_hand_over, ["", "yes", "{}"]), 0.5, in_a_move=True),
    "delete the record": Change(delete_record, in_a_move=True),
    "edit the record": Change(edit_record, 0.5, in_a_move=True),
    "delete the ReplicaSet": Change(delete_replica_set, 0.3, in_a_move=True),
    "suspend the policy": Change(suspend_policy, in_a_move=True),
    "kill the leader": Change(kill_leader, in_a_move=True),
}


def deal(dice):
    """The names of changes, without end. It shuffles a deck, so that a short day has nearly every kind."""
    while True:
        deck = [name for name, change in CHANGES.items() for _ in range(int(change.share + dice.random()))]
        yield from dice.sample(deck, len(deck))
