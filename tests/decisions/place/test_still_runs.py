"""A pod that would run without podberth runs with it, unless a policy's own rule forbids it.

`check_fit` stands in for the scheduler here. tests/scheduling compares it with the real one.
"""

import random
from collections import Counter

from msgspec.structs import replace

from podberth.decisions.matching import match_policies
from podberth.decisions.merge import with_tolerations
from podberth.decisions.place.placement import MAX_WAIT_SECONDS, Stage, as_placed, place
from podberth.model import names
from podberth.scheduling.fit import check_fit, remaining
from podberth.scheduling.volumes import attach_exclusions, reach
from tests.harness import build
from tests.harness.index import decoded, index, put
from tests.operator.place.shapes import ARCH, FOLLOW_DB, NFS, NFS_DRIVER

LABELS = {build.ZONE: ["a", "b", "c"], "pool": ["x", "y"], "disk": ["ssd", "hdd"]}
TOLERATION = [{"key": "t", "operator": "Exists"}]
REPLICA = {"ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "r", "controller": True}]}
CLAIMS = ["one", "two"]


def some(dice, fields, chance):
    return {key: value for key, value in fields.items() if dice.random() < chance}


def node_labels(dice, chance):
    return some(dice, {key: dice.choice(values) for key, values in LABELS.items()}, chance)


def node_rules(dice, chance):
    alternatives = [node_labels(dice, 0.4) or {"disk": "ssd"} for _ in range(dice.randint(1, 3))]
    rules = {"nodeSelector": node_labels(dice, 0.5), "affinity": build.node_affinity(*alternatives)}
    return some(dice, rules | {"tolerations": TOLERATION}, chance)


def random_cluster(dice):
    nodes = [f"n{number}" for number in range(dice.randint(2, 7))]
    objects = [NFS_DRIVER]
    for name in nodes:
        labels = node_labels(dice, 0.9) | some(dice, {ARCH: "arm64"}, 0.1)
        taints = dice.choice([[]] * 5 + [["t:NoSchedule"], ["karpenter.sh/disrupted:NoSchedule"]])
        objects.append(build.node(name, labels, taints=taints, allocatable={"cpu": dice.choice(["1", "4", "4"])}))
    for claim in CLAIMS:
        where = dice.choice([None, {build.ZONE: dice.choice("abc")}, {build.HOSTNAME: dice.choice(nodes)}])
        objects.append(build.volume(claim, **dice.choice([{"reachable_from": where}] * 2 + [NFS])))
        objects.append(
            build.claim(claim, volumeName=claim, access=dice.choice(["ReadWriteOnce"] * 3 + ["ReadWriteMany"]))
        )
    for name in ("db", "web"):
        claims = [claim for claim in CLAIMS if dice.random() < 0.3]
        extras = some(dice, {"tolerations": TOLERATION, "affinity": build.pod_anti_affinity({"app": "pod"})}, 0.2)
        objects.append(build.pod(name, claims=claims, nodeName=dice.choice(nodes), requests={"cpu": "1"}, **extras))
    for number in range(dice.randint(1, 3)):
        follow = FOLLOW_DB | {"topologyKey": dice.choice([build.HOSTNAME, build.ZONE])}
        extras = some(dice, {"follow": follow, "onConflict": "Keep", "followVolumes": False}, 0.1)
        objects.append(build.policy(f"p{number}", {"app": "pod"}, place=node_rules(dice, 0.5) | extras))
    return index(*objects)


def random_pod(dice):
    own = node_rules(dice, 0.15) | some(dice, {"metadata": REPLICA}, 0.3)
    if dice.random() < 0.2:
        own["affinity"] = own.get("affinity", {}) | build.pod_anti_affinity({"app": "web"})
    return build.pod("pod", claims=dice.sample(CLAIMS, dice.choice([0, 1, 1, 1, 2])), requests={"cpu": "1"}, **own)


def runs_on(pod, cluster):
    return remaining(check_fit(pod, cluster).nodes, list(attach_exclusions(pod, cluster)))


def admitted_and_released(pod, cluster):
    policies = match_policies(pod, cluster).placing
    outcome = place(pod, policies, cluster, Stage.ADMISSION)
    if outcome.waits_for:
        cluster.put(pod := replace(as_placed(pod, outcome), gates=(names.GATE,)))
        outcome = place(pod, policies, cluster, Stage.RELEASE, pod.created + MAX_WAIT_SECONDS)
    assert not outcome.waits_for
    return as_placed(pod, outcome), outcome


def asked_for(pod, rules, cluster):
    """The nodes that meet every rule as it is written, but for selector keys that an earlier one has taken."""
    nodes, selector = cluster.nodes, pod.shared.placement.node_selector
    allowed = nodes.all
    for each in rules:
        selector = each.node_selector | selector
        allowed &= nodes.with_terms(each.node_terms)
    if follow := next((each.follow for each in rules if each.follow), None):
        allowed &= nodes.domain_of(cluster.pods.get("default", "db").node, follow.topology_key)
    return allowed & nodes.with_labels(selector)


def must_yield(pod, rules, cluster):
    """Whether a claim in use, or the volumes' place, outranks every one of the policies' pools."""
    if any(each.on_conflict == "Keep" or each.follow for each in rules):
        return False
    if any(each.follow_volumes for each in rules) and any(attach_exclusions(pod, cluster)):
        return True
    reachable = cluster.nodes.all
    for claim in pod.claims:
        reachable &= reach(cluster.volume_of("default", claim), cluster.nodes)
    pools = [cluster.nodes.selected_by(each) for each in rules if each.node_selector or each.node_terms]
    simple = not pod.shared.placement.node_selector and len(pools) == 1
    return simple and bool(pools[0]) and not pools[0] & reachable


def test_a_pod_that_ran_without_podberth_still_runs_unless_a_rule_forbids_it():
    seen = Counter()
    for seed in range(2500):
        dice = random.Random(seed)
        cluster, pod = random_cluster(dice), decoded(random_pod(dice))
        if not runs_on(pod, cluster):
            continue
        rules = [policy.spec.place for policy in match_policies(pod, cluster).placing]
        tolerant = with_tolerations(pod.shared.placement, (t for each in rules for t in each.tolerations))
        allowed = runs_on(pod.with_placement(tolerant), cluster) & asked_for(pod, rules, cluster)
        expected = "allowed" if allowed else "yields" if must_yield(pod, rules, cluster) else "forbidden"

        placed, outcome = admitted_and_released(pod, cluster)

        assert expected == "forbidden" or runs_on(placed, cluster), (seed, expected, outcome)
        seen.update([expected, "pinned" if outcome.pin else "free"])
    assert min(seen.values()) > 40, seen
    assert len(seen) == 5


def waiting_pods(dice):
    """They follow, inherit from and share claims with each other at random. Only their own affinity has no circle."""
    pods = [f"p{number}" for number in range(dice.randint(2, 7))]
    dice.shuffle(pods)
    for position, name in enumerate(pods):
        others = [other for other in pods if other != name]
        peers = {
            key: {"podSelector": {"matchLabels": {"app": dice.choice(others)}}} for key in ("follow", "inheritFrom")
        }
        yield build.policy(name, {"app": name}, place=some(dice, peers, 0.4))
        own = some(dice, {"metadata": REPLICA}, 0.3)
        if position and dice.random() < 0.4:
            own["affinity"] = build.pod_affinity({"app": dice.choice(pods[:position])}, build.ZONE)
        claims = [claim for claim in CLAIMS if dice.random() < 0.35]
        yield build.pod(name, claims=claims, schedulingGates=[{"name": names.GATE}], **own)


def test_no_pods_wait_for_each_other_in_a_circle():
    """Time stands still, so no `wait` ever ends, and yet every pod is bound."""
    broken = 0
    for seed in range(250):
        dice = random.Random(seed)
        cluster = index(*(build.node(name, {build.ZONE: "a"}) for name in "mn"), *map(build.claim, CLAIMS))
        for each in waiting_pods(dice):
            put(cluster, each)
        progress = True
        while progress:
            progress = False
            for pod in [pod for pod in cluster.pods if not pod.node]:
                if pod.gated:
                    outcome = place(pod, match_policies(pod, cluster).placing, cluster, Stage.RELEASE, pod.created)
                    changed = None if outcome.waits_for else replace(as_placed(pod, outcome), gates=())
                    broken += any("in turn waiting" in note.message for note in outcome.notes)
                else:
                    nodes = list(cluster.nodes.names(check_fit(pod, cluster).nodes))
                    changed = replace(pod, node=dice.choice(nodes)) if nodes else None
                if changed:
                    cluster.put(changed)
                    progress = True
        assert [pod.name for pod in cluster.pods if not pod.node] == [], seed
    assert broken > 100
