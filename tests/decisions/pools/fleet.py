"""ReplicaSets under a policy with pools. The test plays Kubernetes, and podberth's decisions do the rest."""

import json
from collections import Counter
from itertools import count

from msgspec.structs import replace

from podberth.decisions.enforce.balance.workload import ControllerKey, Replicas
from podberth.decisions.enforce.candidates import candidate_for, workload_candidates
from podberth.decisions.enforce.destination import find_room
from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import Stage, as_placed, place
from podberth.decisions.place.pools import choose_pools
from podberth.decisions.pools.deletion_costs import deletion_costs, outgoing
from podberth.decisions.pools.split import Split
from podberth.model import names
from podberth.model.objects import DeletionCost, Node, Pod
from podberth.scheduling.fit import check_fit
from tests.decisions.enforce.models import pod
from tests.harness import build
from tests.harness.index import decoded, index, put

KIND = "capacity"
SPOT_TAINT = {"key": "spot", "operator": "Exists"}


def pool(name, replicas=None, **fields):
    share = {} if replicas is None else {"replicas": replicas}
    tolerations = {"tolerations": [SPOT_TAINT]} if name == "spot" else {}
    return {"name": name, "nodeSelector": {KIND: name}} | share | tolerations | fields


def node(name, **labels):
    kind = name.partition("-")[0]
    return build.node(name, {KIND: kind} | labels, taints=["spot:NoSchedule"] if kind == "spot" else [])


TWO_STEADY = [pool("steady", 2), pool("spot")]


class Fleet:
    def __init__(self, pools=TWO_STEADY, nodes=("steady-1", "spot-1"), *, rules=("Pools",), **template):
        self.cluster, self.current, self._among = index(*map(node, nodes)), "rs0", -1
        self.template, self.rules, self._serials = template, list(rules), count(1)
        if pools:
            self.set_pools(pools)

    def set_pools(self, pools):
        self.policy = put(self.cluster, build.policy("p", place={"pools": pools}, enforce={"rules": self.rules}))

    def pods(self, of=None):
        return [each for each in self.cluster.pods if of in (None, each.shared.controller.uid)]

    def standing(self, *, ready=False):
        return dict(Counter(p.node.partition("-")[0] or "Pending" for p in self.pods() if p.ready or not ready))

    def scale(self, replicas, of=None, *, ready=True):
        of = of or self.current
        # A ReplicaSet removes pods without a node first, then unready ones, then the cheapest, and then the newest.
        ranked = sorted(self.pods(of), key=lambda p: (not p.node, not p.ready, -p.deletion_cost.value, p.created))
        for surplus in ranked[replicas:]:
            self.remove(surplus)
        gated = [self._create(of) for _ in range(replicas - len(ranked))]
        placing = match_policies(gated[0], self.cluster).placing if gated else ()
        choices = list(choose_pools(gated, placing, self.cluster)) if gated else []
        for new, choice in zip(gated, choices or [None] * len(gated), strict=True):
            placed = as_placed(new, place(new, placing, self.cluster, Stage.RELEASE, pool=choice))
            self._bind(replace(placed, gates=()), ready=ready)
        self.write_costs()

    def write_costs(self):
        revisions = {each.shared.controller.uid: self.pods(each.shared.controller.uid) for each in self.pods()}
        for uid, pods in revisions.items() if self.cluster.policies.with_pools else ():
            split = Split(self.policy, pods[0], self.cluster)
            for each, cost in deletion_costs(split, is_outgoing=uid in outgoing(revisions)).items():
                self.cluster.put(replace(each, deletion_cost=DeletionCost(cost, True, True)))

    def remove(self, gone):
        self.cluster.remove(Pod, gone.namespace, gone.name)

    def add_node(self, name, **labels):
        put(self.cluster, node(name, **labels))

    def lose(self, name):
        replicas = len(self.pods())
        for each in list(self.cluster.pods.on_node(name)):
            self.remove(each)
        self.cluster.remove(Node, "", name)
        self.scale(replicas)

    def fall_back(self):
        """Every `wait` runs out, until no Pending pod has anywhere else to go. Returns how many were replaced."""
        for replaced in range(1000):
            waiting = [each for each in self.pods() if not each.node]
            for each in waiting:
                self._bind(each)
            stuck = next(filter(None, (candidate_for(p, self.cluster) for p in self.pods() if not p.node)), None)
            if not stuck:
                return replaced
            room = find_room(stuck.pod, stuck.matched, self.cluster)
            self._replace(stuck.pod, room.replacement or room.unbound)
        raise AssertionError("pods fall back for ever")

    def mend(self):
        """Make every move that has room, and return how many there were."""
        for moves in range(1000):
            found = workload_candidates(Replicas(ControllerKey("default", self.current), self.cluster))
            if not (
                found and (new := find_room(found[0].pod, found[0].matched, self.cluster, found[0].wanted).replacement)
            ):
                return moves
            self._replace(found[0].pod, new, found[0].wanted)
        raise AssertionError("the moves do not end")

    def _replace(self, old, predicted, among=-1):
        replicas, reserved, self._among = len(self.pods(self.current)), replace(predicted, uid=old.uid), among
        self.cluster.reserve(reserved)
        self.remove(old)
        self.scale(replicas)
        self.cluster.unreserve(reserved)
        self._among = -1
        self.write_costs()

    def _create(self, of):
        serial, gates = next(self._serials), [{"name": names.GATE}]
        marks = {names.ORIGINAL: json.dumps(self.template)}
        body = pod(
            f"{of}-{serial}",
            "",
            of=of,
            labels={"app": "web"},
            annotations=marks,
            schedulingGates=gates,
            **self.template,
        )
        new = replace(decoded(body), created=float(serial))
        self.cluster.put(new)
        return new

    def _bind(self, new, *, ready=True):
        fitting = check_fit(new, self.cluster).nodes
        names_that_fit = self.cluster.nodes.names(fitting & self._among or fitting)
        emptiest = min(names_that_fit, key=lambda name: (len(self.cluster.pods.on_node(name)), name), default="")
        self.cluster.put(replace(new, node=emptiest, ready=ready and bool(emptiest)))
