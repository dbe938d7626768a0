"""Workloads for the tests of balance, as plain objects."""

from types import SimpleNamespace

from msgspec.structs import replace

from podberth.decisions.enforce.balance.score import Layout
from podberth.decisions.enforce.balance.workload import Replicas, controller_key
from podberth.decisions.enforce.candidates import best_proposals
from podberth.decisions.enforce.undo import landed_wrong
from podberth.model.moves import PodMoveSpec
from podberth.model.objects import Pod
from podberth.model.rules import PREFERRED
from tests.harness import build
from tests.harness.index import index

BALANCE_RULES = ("TopologySpread", "Preferences")
ZONE, HOST = "zone", build.HOSTNAME
READY = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


def spread(key=ZONE, *, hard=True, labels=None, **fields):
    action = "DoNotSchedule" if hard else "ScheduleAnyway"
    selector = {"matchLabels": labels or {"app": "web"}}
    return {"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": action, "labelSelector": selector, **fields}


def prefers(*weighted):
    terms = [{"weight": weight, "preference": build.node_term(labels)} for weight, labels in weighted]
    return {"nodeAffinity": {PREFERRED: terms}}


def apart(key=HOST, weight=100, app="web"):
    term = {"topologyKey": key, "labelSelector": {"matchLabels": {"app": app}}}
    return {"podAntiAffinity": {PREFERRED: [{"weight": weight, "podAffinityTerm": term}]}}


def replica(name, node, constraints=(), *, app="web", kind="ReplicaSet", labels=None, **fields):
    owner = {"apiVersion": "apps/v1", "kind": kind, "name": app, "uid": f"{kind}-{app}", "controller": True}
    fields |= {"nodeName": node, "topologySpreadConstraints": list(constraints)}
    pod = build.pod(name, labels={"app": app, **(labels or {})}, metadata={"ownerReferences": [owner]}, **fields)
    return pod | {"status": READY}


def replicas(nodes, constraints=(), *, app="web", **fields):
    return [replica(f"{app}-{i:02}", node, constraints, app=app, **fields) for i, node in enumerate(nodes)]


def zoned(names, *objects):
    """Each node is a zone of its own."""
    return index(*(build.node(name, {ZONE: name}) for name in names), *objects)


def layout_of(cluster, app="web"):
    return Layout(next(iter(cluster.pods.controlled_by("default", f"ReplicaSet-{app}"))), cluster)


def balance_move(layout, rules=BALANCE_RULES, is_free=lambda _: True):
    replicas = Replicas(controller_key(layout.model), layout.cluster)
    replicas.layouts = [layout]
    proposals = best_proposals(replicas, lambda rule, _: rule in rules, lambda _, pod: is_free(pod))
    return proposals[0] if proposals else None


def landing_objection(old, newcomers, rule, cluster):
    return landed_wrong(SimpleNamespace(spec=PodMoveSpec(rule=rule)), old, newcomers, cluster)


def make_move(cluster, app="web", rules=BALANCE_RULES, pick=min):
    """Carry out the best move, and return its two nodes."""
    move = balance_move(layout_of(cluster, app), rules)
    if not (move and move.has_room):
        return None
    target = pick(sorted(cluster.nodes.names(move.wanted)))
    cluster.remove(Pod, move.pod.namespace, move.pod.name)
    cluster.put(replace(move.pod, node=target, created=max(pod.created for pod in [move.pod, *cluster.pods]) + 1))
    return move.pod.node, target


def all_moves(cluster, **options):
    moves = []
    while move := make_move(cluster, **options):
        moves.append(move)
        assert len(moves) < 200, "the moves do not end"
    return moves
