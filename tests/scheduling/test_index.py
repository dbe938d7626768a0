"""What the index remembers must never show: it answers as one that was just built does."""

import pytest
from msgspec.structs import replace

from podberth.model.objects import Pod
from podberth.model.rules import REQUIRED, LabelSelector, Requirement
from podberth.scheduling import pod_index
from podberth.scheduling.cluster import Cluster, key_of
from podberth.scheduling.fit import check_fit, find_node, remaining
from podberth.scheduling.pod_index import Query, seniority
from podberth.scheduling.pod_terms import all_pick
from podberth.scheduling.room import lacks
from podberth.scheduling.selectors import SelectorIndex, selects
from tests.harness import build
from tests.harness.index import decoded, index, put
from tests.scheduling.worlds import NAMESPACES, Dice, make_world


def reasons(pod, cluster, among=None):
    """In names, since two indexes may give a node different bits."""
    fit = check_fit(pod, cluster, None if among is None else cluster.nodes.set_of(among))
    excluded = {(each.rule, each.message, node) for each in fit.exclusions for node in cluster.nodes.names(each.nodes)}
    return set(cluster.nodes.names(fit.nodes)), excluded, fit.unchecked


class History:
    """An index that lives through random changes, and the plain record of what it should hold."""

    def __init__(self, seed):
        self.dice, self.cluster = Dice(seed, nodes=6), Cluster()
        self.objects, self.promises = {}, {}
        for body in make_world(seed, nodes=6, probes=0).objects:
            self.put(body)

    def put(self, body):
        item = put(self.cluster, body)
        self.objects[type(item), *key_of(item)] = item

    def step(self):
        dice = self.dice
        action = dice.choice(("pod", "pod", "pod", "node", "storage", "namespace", "remove", "remove", "promise"))
        if action == "pod":
            name = f"resident-{dice.randrange(20)}"
            owners = [{"kind": "ReplicaSet", "uid": dice.choice("ab"), "controller": True}]
            body = dice.resident(name) if dice.chance(0.9) else dice.probe(name)
            self.put(body | {"metadata": body["metadata"] | {"ownerReferences": owners}})
        elif action == "node":
            self.put(dice.choice((dice.node, dice.node, dice.attach_limits))(dice.choice(dice.nodes)))
        elif action == "storage":
            self.put(dice.choice(dice.storage(*dice.choice(dice.claims))))
        elif action == "namespace":
            self.put(dice.namespace(dice.choice(NAMESPACES)))
        elif action == "remove":
            key = dice.choice(list(self.objects))
            assert self.cluster.remove(*key) == self.objects.pop(key)
        elif self.promises and dice.chance(0.3):
            self.cluster.unreserve(self.promises.pop(dice.choice(list(self.promises))))
        else:
            pod = decoded(dice.resident(f"promised-{dice.randrange(6)}"))
            self.cluster.reserve(pod)
            self.promises[key_of(pod)] = pod

    def rebuilt(self):
        fresh = Cluster()
        for item in self.objects.values():
            fresh.put(item)
        for pod in self.promises.values():
            fresh.reserve(pod)
        return fresh

    @property
    def pods(self):
        return [item for item in self.objects.values() if isinstance(item, Pod)]


@pytest.mark.parametrize("seed", range(8))
def test_an_index_with_a_history_answers_as_a_fresh_one(seed, monkeypatch):
    if seed % 4 == 3:
        monkeypatch.setattr(pod_index, "_MAX_STANDING_QUERIES", 5)
    history = History(seed)
    dice, cluster = history.dice, history.cluster
    # The same questions again and again, so that their answers are remembered across the changes.
    probes = [decoded(dice.probe(f"probe-{i}")) for i in range(30)]
    probes += [decoded(build.pod("user", namespace=namespace, claims=[name])) for namespace, name in dice.claims[:4]]
    for step in range(120):
        for _ in range(dice.randint(1, 3)):
            history.step()
        fresh = history.rebuilt()
        for pod in (*dice.few(probes, 8, 8), *dice.few(history.pods)):
            among = dice.few(dice.nodes, 1, 4) if dice.chance(0.3) else None
            assert reasons(pod, cluster, among) == reasons(pod, fresh, among), f"step {step}, {pod}"


@pytest.mark.parametrize("seed", range(4))
def test_look_ups_agree_with_a_scan_of_all_pods(seed, monkeypatch):
    monkeypatch.setattr(pod_index, "_MOST_SORTED_AGAIN", 0)
    history = History(seed)
    dice, cluster = history.dice, history.cluster
    drawn = [
        decoded(
            build.pod("p", affinity={"podAffinity": {REQUIRED: [dice.pod_term({}) for _ in range(dice.randint(1, 2))]}})
        )
        for _ in range(15)
    ]
    filters = [{}, {}, {"not_controlled_by": frozenset("a")}, {"controlled_by": "a"}]
    queries = [
        Query(pod.shared.placement.affinity_terms, dice.choice(NAMESPACES), **dice.choice(filters)) for pod in drawn
    ]
    for _ in range(200):
        history.step()
        pods, query = history.pods, dice.choice(queries)
        controllers = {pod: pod.shared.controller and pod.shared.controller.uid for pod in pods}
        expected = {
            pod
            for pod in pods
            if pod.occupies and all_pick(query.terms, query.home, pod, cluster.namespaces)
            if controllers[pod] not in query.not_controlled_by and query.controlled_by in (None, controllers[pod])
        }
        presence = cluster.pods.presence(query)
        assert sorted(id(pod) for group in presence.by_node.values() for pod in group) == sorted(map(id, expected))
        assert presence.nodes == cluster.nodes.set_of(pod.node for pod in expected)
        nodes = cluster.nodes
        staying = (pod for pod in expected if nodes.bit(pod.node) and not pod.terminating)
        assert cluster.pods.by_seniority(query, nodes.all) == sorted(staying, key=seniority)
        for resource in ("cpu", "memory", "pods"):
            free = {name: cluster.room.free(name) for name in nodes.by_name}
            for amount in (max(left[resource] + step, 0) for left in free.values() for step in (0, 1)):
                short = (name for name in free if lacks(free[name], resource, amount))
                assert cluster.room.short_of(resource, amount, nodes.all) == nodes.set_of(short)
        selector, at_home = query.terms[0].label_selector, [pod for pod in pods if pod.namespace == query.home]
        assert set(cluster.pods.select(query.home, selector)) == {p for p in at_home if selects(selector, p.labels)}
        unsettled = {pod for pod in at_home if not pod.finished and (pod.terminating or not pod.ready)}
        assert set(cluster.pods.unsettled(query.home)) == unsettled
        assert (set(cluster.pods), cluster.pods.count) == (set(pods), len(pods))


@pytest.mark.parametrize("seed", range(4))
def test_find_node_agrees_with_check_fit(seed):
    world = make_world(seed, nodes=40)
    searched, checked, dice = index(*world.objects), index(*world.objects), Dice(seed, nodes=40)
    outcomes = set()
    for pod in (*map(decoded, world.probes), *checked.pods):
        among = checked.nodes.set_of(dice.few(dice.nodes, 0, 40))
        node, why = find_node(pod, searched, among)
        fitting = set(checked.nodes.names(check_fit(pod, checked, among).nodes))
        assert node in fitting if node else not fitting and not remaining(among, why)
        outcomes.add(bool(node))
    assert outcomes == {True, False}


def test_find_node_looks_past_many_full_nodes():
    nodes = [build.node(f"n{i}", allocatable={"cpu": "4" if i == 15 else "1"}) for i in range(30)]
    cluster = index(*nodes)
    assert find_node(decoded(build.pod("p", requests={"cpu": "2"})), cluster, cluster.nodes.all) == ("n15", [])


@pytest.mark.parametrize("seed", range(8))
def test_a_bound_pod_is_judged_as_if_it_were_not_there(seed):
    world = make_world(seed, nodes=6)
    dice, cluster = Dice(seed, nodes=6), index(*world.objects)
    for probe in map(decoded, world.probes):
        before = reasons(probe, cluster)
        bound = replace(probe, node=dice.choice(dice.nodes))
        cluster.put(bound)
        assert reasons(bound, cluster) == before
        cluster.remove(Pod, bound.namespace, bound.name)


def test_a_promise_takes_room_and_repels_but_attracts_nobody():
    cluster = index(build.node("a", allocatable={"cpu": "2"}))
    promised = decoded(build.pod("db", nodeName="a", requests={"cpu": "1500m"}))
    specs = [{"requests": {"cpu": "1"}}, {"affinity": build.pod_anti_affinity({"app": "db"})}]
    pods = [decoded(build.pod("p", **spec)) for spec in (*specs, {"affinity": build.pod_affinity({"app": "db"})})]

    def fits():
        return [bool(check_fit(pod, cluster).nodes) for pod in pods]

    assert fits() == [True, True, False]
    cluster.reserve(promised)
    assert fits() == [False, False, False]
    cluster.unreserve(promised)
    assert fits() == [True, True, False]


def test_a_promised_pod_takes_an_attach_slot_once_its_claim_is_bound():
    drivers = [{"name": "sandbox.podberth.dev", "allocatable": {"count": 1}}]
    limits = {"kind": "CSINode", "metadata": {"name": "a"}, "spec": {"drivers": drivers}}
    cluster = index(build.node("a"), limits, build.volume("v"), build.volume("w"), build.claim("own", volumeName="v"))
    cluster.reserve(decoded(build.pod("db", nodeName="a", claims=["data"])))
    pod = decoded(build.pod("p", claims=["own"]))
    assert check_fit(pod, cluster).nodes
    put(cluster, build.claim("data", volumeName="w"))
    assert not check_fit(pod, cluster).nodes


def test_a_selector_with_many_namespaces_and_values_is_filed_a_few_times_and_still_found():
    many = tuple(map(str, range(1000)))
    selectors = SelectorIndex()
    selectors.add("wide", many, LabelSelector(match_expressions=(Requirement("app", "In", many),)))
    assert len(selectors._filed["wide"]) == 1
    assert list(selectors.candidates("7", {"app": "9"})) == ["wide"]
