"""Place, Steer and Enforce together, while everything changes and podberth is killed now and then.

PODBERTH_CHURN_SECONDS sets the length and PODBERTH_CHURN_SEED the seed. Run with -s to see the figures.
"""

import os
import random
import statistics
import time
from collections import Counter

import pytest

from tests.harness import condition, consistently, eventually, is_ready, is_terminating, name_of, node_of
from tests.operator.churn import CAREFUL_ROLES, QUOTA, Churn
from tests.operator.enforce.apps import FINAL_PHASES, controller_kind
from tests.operator.journal import Journal, evicted, leaving

SECONDS = float(os.environ.get("PODBERTH_CHURN_SECONDS", "20"))
SEED = int(os.environ.get("PODBERTH_CHURN_SEED", "1"))
IS_LONG = SECONDS >= 300
STEPS_PER_SECOND = 1 if IS_LONG else 4
SECONDS_BETWEEN_KILLS = 45 if IS_LONG else 5  # Counted from when it leads again.
KILLS_END = 0.45 if IS_LONG else 0.7  # Of the run. One process lives through the rest.
LAG_SECONDS = 1.0  # A rule can be mended while the eviction is on its way.
MEBIBYTE = 2**20


def assert_settled(churn):
    """Returns the pods that stay in breach because their workload is backed off."""
    cluster, nodes = churn.cluster, churn.facts.nodes
    churn.collect_garbage()
    pods = cluster.pods(terminating=True)
    workloads = [pod for pod in pods if "role" in pod["metadata"]["labels"]]
    assert [name_of(pod) for pod in workloads if is_terminating(pod) or not is_ready(pod)] == []
    assert [name_of(pod) for pod in pods if pod["metadata"]["labels"].get("role") == "follower"] == []
    assert [name_of(pod) for pod in pods if controller_kind(pod) == "Deployment"] == []
    assert [name_of(move) for move in cluster.list("PodMove") if move["status"]["phase"] not in FINAL_PHASES] == []
    assert Counter(pod["metadata"]["labels"]["app"] for pod in workloads) == churn.facts.replicas
    holds = cluster.events(reason="BackedOff") + cluster.events(reason="SurgeFailed")
    backed_off = {event["involvedObject"]["name"] for event in holds}
    in_breach = [pod for pod in pods if churn.facts.condemn(pod)]
    assert [name_of(pod) for pod in in_breach if name_of(pod) not in backed_off] == []

    labelled = churn.labelled()
    expected = {}
    if churn.steered["beside"]:
        expected["beside"] = sorted({node_of(pod) for pod in cluster.pods({"role": "bystander"})})
    if churn.steered["per-rack"]:
        expected["per-rack"] = labelled["per-rack"]
        racks = sorted(nodes[name]["rack"] for name in labelled["per-rack"])
        assert racks == sorted({labels["rack"] for labels in nodes.values()})
    if churn.daemon_pool:
        expected["named"] = sorted(name for name, labels in nodes.items() if labels["pool"] == churn.daemon_pool)
    assert labelled == expected
    for daemon_set in cluster.list("DaemonSet"):
        name = name_of(daemon_set)
        assert bool(daemon_set["spec"]["template"]["spec"].get("nodeSelector")) == (name in expected), name
        assert name not in expected or cluster.placement(daemon_set) == expected[name], name
    for policy in cluster.list("PlacementPolicy"):
        assert condition(policy)["status"] == "True"
        assert policy["status"]["observedGeneration"] == policy["metadata"]["generation"]
    return {"backed off": {pod["metadata"]["uid"] for pod in in_breach}}


def did_harm(eviction, changes, churn):
    """Whether it left a careful workload with more than one pod missing, or with none Ready.

    Others may have scaled it or removed a pod while the eviction was on its way, so the last moments count too.
    """
    uid, labels = eviction.body["metadata"]["uid"], eviction.body["metadata"]["labels"]
    if labels["role"] not in CAREFUL_ROLES:
        return False
    others, states, began = {}, [], eviction.seen_at
    for change in changes:
        pod = change.body
        if change.version < eviction.version and pod["metadata"]["labels"]["app"] == labels["app"]:
            if change.seen_at > eviction.seen_at - LAG_SECONDS:
                states.append(dict(others))
            if pod["metadata"]["uid"] == uid:
                began = min(began, change.seen_at) if controller_kind(pod) == "Deployment" else eviction.seen_at
            elif leaving(change.type, pod):
                others.pop(pod["metadata"]["uid"], None)
            else:
                others[pod["metadata"]["uid"]] = is_ready(pod)
    facts = churn.facts_around(eviction.version, eviction.seen_at, LAG_SECONDS + eviction.seen_at - began)
    wanted = min(each.replicas.get(labels["app"], 0) for each in facts)
    return not any(len(state) >= wanted - 1 and (wanted < 2 or any(state.values())) for state in [*states, others])


def steering_state(churn):
    return churn.labelled(), [each["metadata"]["generation"] for each in churn.cluster.list("DaemonSet")]


@pytest.mark.timeout(SECONDS + 400)
def test_churn_ends_as_a_fresh_start_would_have_it_with_every_eviction_justified(cluster, start_operator):
    operator = start_operator("--lease-duration=3s", "--max-evictions-per-minute=600")
    churn, fate = Churn(cluster, SEED), random.Random(SEED)
    steps, kills, memory = int(SECONDS * STEPS_PER_SECOND), 0, []
    with Journal(cluster, "Pod") as journal:
        churn.populate()
        started, next_kill = time.monotonic(), SECONDS_BETWEEN_KILLS * fate.uniform(0.5, 1)
        for step in range(steps):
            due = step / STEPS_PER_SECOND
            time.sleep(max(0, started + due - time.monotonic()))
            churn.step()
            if next_kill is None and operator.ready() and operator.metric("podberth_leader"):
                next_kill = due + SECONDS_BETWEEN_KILLS * fate.uniform(0.7, 1.3)
            elif next_kill is not None and next_kill <= due < SECONDS * KILLS_END:
                operator.kill()
                operator.start(wait=False)
                kills, next_kill = kills + 1, None
            elif IS_LONG and due > SECONDS * KILLS_END + 30 and step % 10 == 0:
                memory.append(operator.metric("process_resident_memory_bytes") / MEBIBYTE)
        cluster.delete(QUOTA)
        eventually(lambda: operator.ready() and operator.metric("podberth_leader"), seconds=60)
        churn.displace_a_new_deployment()
        backed_off = eventually(lambda: assert_settled(churn), seconds=90)["backed off"]
        before, settled_at = steering_state(churn), cluster.plane.etcd.revision()

        operator.restart()
        assert eventually(lambda: assert_settled(churn), seconds=60)["backed off"] <= backed_off
        consistently(lambda: steering_state(churn), equals=before, seconds=3)
        changes = journal.entries
    evictions = {entry.body["metadata"]["uid"]: entry for entry in reversed(changes) if evicted(entry.type, entry.body)}
    entries = list(evictions.values())[::-1]

    # Once all has settled, only a back-off that runs out can lead to another move.
    assert {entry.body["metadata"]["uid"] for entry in entries if entry.version > settled_at} <= backed_off
    verdicts = [
        [facts.condemn(entry.body) for facts in churn.facts_around(entry.version, entry.seen_at, LAG_SECONDS)]
        for entry in entries
    ]
    roles = Counter(entry.body["metadata"]["labels"].get("role") for entry in entries)
    print(f"\n{steps} changes, {kills} kills, {len(entries)} evictions {dict(roles)}, {len(backed_off)} backed off;")
    moves = Counter(f"{move['spec']['method']} {move['status']['phase']}" for move in cluster.list("PodMove"))
    print(f"moves on record: {dict(moves)};")
    print(f"{sum(not each[0] for each in verdicts)} of them met a change made in the last {LAG_SECONDS:g} s")
    print(f"resident MiB, each minute: {[round(sample, 1) for sample in memory[::6]]}")
    assert [name_of(entry.body) for entry, each in zip(entries, verdicts, strict=True) if not any(each)] == []
    assert [name_of(entry.body) for entry in entries if did_harm(entry, changes, churn)] == []
    assert moves["Surge Succeeded"]
    assert kills
    if IS_LONG:
        quarter = len(memory) // 4
        assert statistics.median(memory[-quarter:]) - statistics.median(memory[quarter : 2 * quarter]) < 2
