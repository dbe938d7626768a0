"""What holds for any pod under any policies. Every run sees the same cases."""

import itertools
import random

from podberth.decisions.matching import match_policies
from podberth.decisions.place.originals import additions, without_additions
from podberth.decisions.place.placement import Stage, place
from podberth.model import names
from podberth.model.rules import Placement
from podberth.operator.runtime.patches import plain
from tests.decisions.place import generated
from tests.harness import build, eventually, name_of
from tests.harness.index import decoded, index, put
from tests.operator.place.shapes import ARCH, REQUIRED, annotation, gates

# Every combination of the labels that generated rules speak of, absence included.
EVERY_NODE = [
    build.node(f"n{number}", {"a": a, "b": b, ARCH: arch, build.HOSTNAME: host})
    for number, (a, b, arch, host) in enumerate(
        itertools.product(["1", "2", None], ["1", "2", "3", None], ["amd64", "arm64"], ["n0", "n1", "n2"])
    )
]


def holds(requirement, labels):
    value, values = labels.get(requirement["key"]), requirement.get("values", [])
    return {
        "In": lambda: value in values,
        "NotIn": lambda: value not in values,
        "Exists": lambda: value is not None,
        "DoesNotExist": lambda: value is None,
        "Gt": lambda: value is not None and int(value) > int(values[0]),
        "Lt": lambda: value is not None and int(value) < int(values[0]),
    }[requirement["operator"]]()


def meeting(spec):
    """The nodes that pass the required node affinity, tried one by one."""
    required = spec.get("affinity", {}).get("nodeAffinity", {}).get(REQUIRED)

    def passes(node):
        facts = node["metadata"]["labels"] | {"metadata.name": name_of(node)}
        terms = [
            term.get("matchExpressions", []) + term.get("matchFields", []) for term in required["nodeSelectorTerms"]
        ]
        return any(term and all(holds(requirement, facts) for requirement in term) for term in terms)

    return {name_of(node) for node in EVERY_NODE if required is None or passes(node)}


def test_the_merge_is_the_intersection_loses_nothing_and_a_second_pass_is_empty():
    dice, cluster, narrowed = random.Random(1), index(*EVERY_NODE), 0
    for _ in range(500):
        own = generated.placement(dice, of_pod=True)
        rules = [generated.placement(dice) for _ in range(dice.randint(1, 3))]
        # Under Keep nothing yields, even where the pod names its own node.
        policies = [decoded(build.policy(f"p{i}", place=r | {"onConflict": "Keep"})) for i, r in enumerate(rules)]
        assert not any(policy.problems for policy in policies)
        pod = decoded(build.pod("pod", **own))

        placement = place(pod, policies, cluster, Stage.ADMISSION).placement

        merged, case = plain(placement), (own, rules)
        assert meeting(merged) == set.intersection(*map(meeting, (own, *rules))), case
        narrowed += set() < meeting(merged) < meeting(own)
        selectors = [spec.get("nodeSelector", {}) for spec in (own, *rules)]
        assert placement.node_selector == dict(pair for selector in selectors[::-1] for pair in selector.items()), case
        for field in ("tolerations", "topology_spread_constraints", "affinity_terms", "anti_affinity_terms"):
            before, after = getattr(pod.shared.placement, field), getattr(placement, field)
            assert after[: len(before)] == before, case
            assert len(set(after) - set(before)) == len(after) - len(before), case
        for field in ("affinity_terms", "anti_affinity_terms"):
            assert {t for p in policies for t in getattr(p.spec.place, field)} <= set(getattr(placement, field)), case
        assert place(pod.with_placement(placement), policies, cluster, Stage.ADMISSION).placement == placement, case
    assert narrowed > 100


def test_a_second_pass_is_empty_with_ties_too_and_the_original_can_be_told_apart():
    dice, pinned = random.Random(2), 0
    nodes = [build.node(name, labels, taints=["t=1:NoSchedule"]) for name, labels in generated.NODES.items()]
    for _ in range(800):
        policies = [generated.placing_policy(dice, f"p{number}") for number in range(dice.randint(1, 3))]
        cluster = index(*nodes, *policies, build.claim("data"), build.priority_class("low", 1))
        for name, claims in (("db", []), ("late", []), ("app", ["data"])):
            node = dice.choice(list(generated.NODES))
            put(cluster, build.pod(name, claims=claims, nodeName=node, **generated.placement(dice, of_pod=True)))
        options = {"labels": {name_of(policy): "yes" for policy in policies}, "claims": dice.choice([[], ["data"]])}
        pod = decoded(build.pod("pod", **options, **generated.placement(dice, of_pod=True)))
        placing = match_policies(pod, cluster).placing

        first = place(pod, placing, cluster, Stage.ADMISSION)

        pinned += bool(first.pin)
        second = place(pod.with_placement(first.placement), placing, cluster, Stage.ADMISSION)
        assert plain(second.placement) == plain(first.placement), (pod.shared.placement, policies)
        meddled = decoded(build.pod("pod", **plain(first.placement) | {"priorityClassName": "theirs"})).shared.placement
        own = without_additions(meddled, pod.shared.placement, additions(pod.shared.placement, first.placement))
        assert essence(own) == essence(pod.shared.placement)
    assert pinned > 100


def essence(placement: Placement):
    pod_rules = (placement.affinity_terms, placement.anti_affinity_terms, placement.topology_spread_constraints)
    return placement.node_selector, placement.node_terms, placement.tolerations, pod_rules


def test_the_api_server_accepts_every_mutated_pod_and_its_release(cluster, operator):
    dice = random.Random(4)
    for name, labels in generated.NODES.items():
        cluster.add_node(name, labels, taints=dice.sample(["t=1:NoSchedule", "v:NoSchedule", "w:PreferNoSchedule"], 2))
    for name, value in (("usual", 10), ("low", -1), ("high", 1000)):
        cluster.create(build.priority_class(name, value, globalDefault=name == "usual"))
    cluster.add_claim("local", access="ReadWriteMany", reachable_from={build.HOSTNAME: "n0"})
    cluster.create(build.pod("db", nodeName="n1", **generated.placement(dice)))
    for claim, node in (("steady", "n2"), ("drained", "n0")):
        cluster.add_claim(claim)
        cluster.create(build.pod(claim, claims=[claim], nodeName=node, tolerations=[{"operator": "Exists"}]))
    cluster.cordon("n0")
    policies = [generated.placing_policy(dice, f"p{number:02}") for number in range(30)]
    for policy in policies[:5]:  # These have a webhook of their own, so that some pods are sent twice.
        policy["kind"] = "ClusterPlacementPolicy"
        policy["spec"]["match"]["namespaceSelector"] = {"matchLabels": {names.NAMESPACE_NAME: cluster.namespace}}
    for policy in policies:
        policy["spec"]["place"]["wait"] = "10m"
        cluster.apply(policy)
    for policy in policies:
        cluster.apply_policy(policy)

    held = 0
    for number in range(150):
        chosen = sorted(name_of(policy) for policy in dice.sample(policies, dice.randint(1, 4)))
        extras = [{}] * 4 + [
            {"nodeName": "n3"},
            {"schedulingGates": [{"name": "other"}]},
            {"priorityClassName": "high"},
        ]
        pod = build.pod(
            f"pod-{number}",
            labels=dict.fromkeys(chosen, "yes") | {"generated": "yes", "tenant": "t"},
            claims=dice.choice([[], [], ["steady"], ["drained"], ["drained", "local"], ["steady", "drained"]]),
            schedulerName="nobody",
            **generated.placement(dice, of_pod=True) | dice.choice(extras),
        )
        if "nodeName" in pod["spec"]:
            pod["spec"].pop("volumes", None)
        made = cluster.create(pod)
        assert sorted(name.rpartition("/")[2] for name in annotation(made, names.PLACED_BY).split(",")) == chosen
        held += names.GATE in gates(made)
    assert 40 < held < 130

    cluster.create(build.pod("late", nodeName="n2", **generated.placement(dice, of_pod=True)))
    cluster.uncordon("n0")
    releases = "podberth_releases_total"
    eventually(lambda: operator.metric(releases), equals=held, seconds=60)
    assert not any(names.GATE in gates(pod) for pod in cluster.pods({"generated": "yes"}))
    assert [event["message"] for event in cluster.events(reason="ReleaseRejected")] == []
    assert operator.metric(releases, result="rejected") == 0
    assert operator.metric(releases, result="pinned") > 10
    assert operator.metric("podberth_admission_requests_total", result="error") == 0
