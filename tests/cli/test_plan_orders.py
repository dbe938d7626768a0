"""A safe verdict holds in every order of events. A real cluster shows one order; here many are tried, at random.

PLAN_SITES=20000 tries more sites.
"""

import json
import math
import os
import random
from collections import Counter

from msgspec.structs import replace

from podberth.cli.sources.saved import read_snapshots
from podberth.decisions.enforce.evictions import Eviction, answer_eviction
from podberth.inspection.inventory import Inventory
from podberth.model.decoding import DECODERS
from podberth.model.units import scaled
from podberth.scheduling.budgets import covering_budgets
from podberth.scheduling.fit import check_fit
from podberth.scheduling.taints import CORDON
from tests.cli.dumps import deployed, members, running
from tests.cli.evictions import DRAIN
from tests.cli.random_sites import FATE_FLAGS, Seen, is_wrongly_safe, random_site

SITES, ORDERS = int(os.environ.get("PLAN_SITES", "100")), 8


def dump(site, nodes_of):
    objects = [*site.nodes, *site.budgets]
    for kind, name, _, options, zones in site.apps:
        if kind == "Pod":
            objects += [running(name, node, **options) for node in nodes_of[name]]
        elif kind == "StatefulSet":
            objects += members(name, nodes_of[name], zones=zones, **options)
        else:
            objects += deployed(name, nodes_of[name], **options)
    return objects


def index(objects):
    inventory = Inventory()
    for each in objects:
        if decoder := DECODERS.get(each["kind"]):
            namespace = {} if each["kind"] in ("Node", "PersistentVolume") else {"namespace": "default"}
            item = decoder(json.dumps(each | {"metadata": each["metadata"] | namespace}).encode())
            inventory.objects[each["kind"]][namespace.get("namespace", ""), item.name] = item
    return inventory.index()


def app_of(pod):
    return pod.labels["app"]


def fitting(pod, cluster):
    return list(cluster.nodes.names(check_fit(pod, cluster).nodes))


def populated(site, dice):
    """Each workload has as many pods as found a node, and a Deployment sometimes one more that is Pending."""
    cluster = index(dump(site, {app.name: [""] * app.replicas for app in site.apps}))
    nodes_of = {app.name: [] for app in site.apps}
    for app in site.apps:
        for pod in sorted((pod for pod in cluster.pods if app_of(pod) == app.name), key=str):
            if not (nodes := fitting(pod, cluster)):
                nodes_of[app.name] += [None] * (app.kind == "Deployment" and dice.random() < 0.3)
                break
            nodes_of[app.name].append(dice.choice(nodes))
            cluster.put(replace(pod, node=nodes_of[app.name][-1]))
    return dump(site, nodes_of)


class Race:
    """The drainer, the controllers, the kubelets and a scheduler with no scoring, each as slow as the dice say."""

    def __init__(self, site, file):
        read_snapshots([str(file)], False, inventory := Inventory())
        self.site, self.cluster = site, inventory.index()
        for budget in list(self.cluster.budgets.values()):
            self.cluster.put(budget._replace(allowed=1))
        self.surging = set()  # The names of the pods whose replacement has started first.
        self.originals = list(self.cluster.pods)

    def run(self, dice):
        cluster, site = self.cluster, self.site
        for name in site.failing:
            cluster.put(replace(cluster.nodes.by_name[name], cordoned=True, taints=(CORDON,)))
        for pod in list(cluster.pods):
            cluster.remove(type(pod), pod.namespace, pod.name)
        for pod in self.originals:
            cluster.put(pod)
        self.surging.clear()
        least = before = self.ready()
        for pod in self.originals:
            if site.fate == "lost" and pod.node in site.failing:
                self.delete(pod)
        # Some pods are always quicker than others, which gives lopsided orders too.
        speeds = {app.name: dice.choice([1, 1, 20]) for app in site.apps}
        while True:
            least &= self.ready()
            pods = sorted(cluster.pods, key=lambda pod: dice.random() / speeds[app_of(pod)])
            if not (any(self.advance(pod, dice) for pod in pods) or self.time_out(pods)):
                break
        after = Counter(app_of(pod) for pod in cluster.pods if pod.ready and pod.node not in site.failing)
        return {app.name: Seen(before[app.name], least[app.name], after[app.name]) for app in site.apps}

    def ready(self):
        return Counter(app_of(pod) for pod in self.cluster.pods if pod.ready)

    def advance(self, pod, dice):
        cluster = self.cluster
        if pod.terminating:
            if self.site.fate == "lost":
                return False
            cluster.remove(type(pod), pod.namespace, pod.name)
            self.recreate(pod, "StatefulSet", pod.name)
        elif not pod.node:
            if not (nodes := fitting(pod, cluster)):
                return False
            cluster.put(replace(pod, node=dice.choice([nodes[0], dice.choice(nodes)])))
        elif not pod.ready:
            cluster.put(replace(pod, running=True, ready=True))
        else:
            return pod.node in self.site.failing and self.evict(pod)
        return True

    def evict(self, pod):
        if pod.name in self.surging:
            if not self.cluster.pods.get(pod.namespace, f"{pod.name}-new").ready:
                return False
        elif self.is_held(pod):
            self.surging.add(pod.name)
            self.recreate(pod, "ReplicaSet", f"{pod.name}-new")
            return True
        return self.may_evict(pod) and self.delete(pod)

    def is_held(self, pod):
        # With every budget open, as if the hold always helped. `may_evict` still has the last word.
        return answer_eviction(Eviction(pod, "drainer"), None, self.cluster, 0).held

    def time_out(self, pods):
        held = [pod for pod in pods if pod.name in self.surging and pod.ready]
        return [pod for pod in held if self.may_evict(pod) and self.delete(pod)]

    def delete(self, pod):
        self.cluster.put(replace(pod, terminating=True, ready=False))
        if pod.name not in self.surging:
            self.recreate(pod, "ReplicaSet", f"{pod.name}-new")
        return True

    def recreate(self, pod, kind, name):
        if pod.shared.controller and pod.shared.controller.kind == kind:
            self.cluster.put(replace(pod, name=name, node="", running=False, ready=False, terminating=False))

    def may_evict(self, pod):
        budgets = covering_budgets(pod, self.cluster)
        if len(budgets) != 1:
            return not budgets
        [budget] = budgets
        expected = sum(budget in covering_budgets(other, self.cluster) for other in self.originals)
        healthy = sum(other.ready for other in self.cluster.pods.select(pod.namespace, budget.selector))
        if budget.min_available is None:
            return healthy > expected - scaled(budget.max_unavailable, expected, math.ceil)
        return healthy > scaled(budget.min_available, expected, math.ceil)


def test_no_order_of_events_belies_a_safe_verdict(ask, saved):
    tally, wrong = Counter(), set()
    for seed in range(SITES):
        site, dice = random_site(seed), random.Random(seed)
        objects = populated(site, dice) + ([DRAIN] if seed % 2 else [])
        if not any(each["kind"] == "Pod" for each in objects):
            continue
        answer = ask(objects, "plan", *FATE_FLAGS[site.fate])
        outcomes = {workload["name"]: workload["outcome"] for workload in answer["workloads"]}
        tally.update(outcomes.values())
        race = Race(site, saved(*objects))
        for _ in range(ORDERS):
            runs = race.run(dice).items()
            wrong |= {
                (name, outcomes.get(name), seen) for name, seen in runs if is_wrongly_safe(outcomes.get(name), seen)
            }
    assert not wrong
    assert tally["Unknown"] < tally["Moves"] + tally["Down"], "a plan that doubts everything is never wrong"
