"""`plan` on a cluster where something is under way, or has changed since its pods started."""

import pytest

from tests.cli.dumps import ENFORCE, bound_claim, daemons, deployed, members, running, stored
from tests.cli.evictions import DRAIN, surging
from tests.cli.test_plan_verdicts import DRAINS, IN_A, NODES, ZONE, cpu, outcomes
from tests.harness import build

IN_B = {"nodeSelector": {ZONE: "b"}}
WEB, JOB = deployed("web", "b"), stored(build.job("backup"))
BESIDE_WEB = {"owner": JOB, "labels": {"app": "web"}}
CACHE = {"volumes": [{"name": "cache", "emptyDir": {}}]}
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}
RECREATE = {"strategy": {"type": "Recreate"}}


def said(answer):
    return " ".join(each["message"] for each in (*answer["workloads"], *answer["actions"]))


def namespace(name="default", **metadata):
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, **metadata}}


def with_spec(objects, **fields):
    """Changes the workload, and not its pods."""
    return [objects[0] | {"spec": objects[0]["spec"] | fields}, *objects[1:]]


def rolling_to(objects, template, **fields):
    workload, *others = with_spec(objects, template=build.pod_template("web", **template), **fields)
    return [workload | {"status": {"replicas": workload["spec"]["replicas"], "updatedReplicas": 0}}, *others]


def terminating(each):
    return each | {"metadata": each["metadata"] | {"deletionTimestamp": "2026-01-01T00:00:00Z"}}


def counted(healthy, desired, *conditions, **spec):
    allowed = 0 if conditions else healthy - desired
    status = {"disruptionsAllowed": allowed, "currentHealthy": healthy, "desiredHealthy": desired}
    return build.disruption_budget("web", **spec) | {"status": status | {"conditions": conditions}}


def with_ready_replacement(objects):
    *others, new, record = objects
    return [*others, new | {"status": running("p", "a")["status"]}, record]


def with_backup(**options):
    backup = running("backup-x", "b", owner=JOB, claims=["data"], restartPolicy="Never", **options)
    return [*bound_claim("data"), *deployed("web", "b", claims=["data"]), JOB, backup]


SYNC_FAILED = {"type": "DisruptionAllowed", "status": "False", "reason": "SyncFailed"}
ONE_OF_ONE = counted(1, 1, minAvailable=1)
FOLLOWS = build.policy("backups", {"app": "backup-x"}, place={"followVolumes": True})
CLAIM, VOLUME = bound_claim("data")

# Each has the objects, the outcome for `web` of a drain of node b, and words from the answer.
DRAINS_OF_B = {
    "a paused rollout names a new pool": (
        rolling_to(deployed("web", "b", **IN_B), IN_A, paused=True),
        "Stranded",
        "fits on no node",
    ),
    "the same under Drain": (
        [*rolling_to(deployed("web", "b", **IN_B), IN_A, paused=True), DRAIN],
        "Stranded",
        "fits on no node",
    ),
    "a stuck rollout asks for too much": (rolling_to(deployed("web", "ab"), cpu(9)), "Moves", ""),
    "the namespace became restricted": (
        [*deployed("web", "ab"), namespace(labels=RESTRICTED)],
        "Stranded",
        "Pod Security",
    ),
    "restricted, under Drain": ([*WEB, DRAIN, namespace(labels=RESTRICTED)], "Stranded", "runAsNonRoot"),
    "a budget cannot count": ([*WEB, DRAIN, counted(1, 0, SYNC_FAILED, maxUnavailable=1)], "Blocked", "SyncFailed"),
    "a budget also selects a Job's pod": (
        [
            *deployed("web", "ab"),
            JOB,
            running("p", "c", **BESIDE_WEB),
            build.disruption_budget("web", maxUnavailable=1),
        ],
        "Blocked",
        "Job backup",
    ),
    "that pod has finished, and the snapshot has no conditions": (
        [
            *WEB,
            DRAIN,
            JOB,
            running("p", "c", **BESIDE_WEB) | {"status": {"phase": "Succeeded"}},
            counted(1, 1, minAvailable="50%"),
        ],
        "Blocked",
        "Job backup",
    ),
    "a number as minAvailable needs no scale": (
        [*deployed("web", "ab"), JOB, running("p", "c", **BESIDE_WEB), build.disruption_budget("web", minAvailable=1)],
        "Moves",
        "",
    ),
    "a budget expects a replica that is missing": (
        [*deployed("web", "abc")[:-1], build.disruption_budget("web", maxUnavailable=1)],
        "Blocked",
        "needs 2 healthy pods",
    ),
    "a terminating sibling": (
        [*with_spec(deployed("web", "b"), **RECREATE), terminating(running("old", "a", owner=WEB[1]))],
        "Down",
        "",
    ),
    "an emptyDir": (deployed("web", "ab", **CACHE), "Blocked", 'emptyDir "cache"'),
    "an emptyDir in memory": (
        deployed("web", "ab", volumes=[{"name": "shm", "emptyDir": {"medium": "Memory"}}]),
        "Blocked",
        "--delete-emptydir-data",
    ),
    "a daemon's emptyDir": (daemons("web", "abc", **CACHE), None, ""),
    "a surge for another rule": ([*surging(WEB, "a", asker=None), ONE_OF_ONE], "Moves", ""),
    "a surge, with the rule Cordon": ([*surging(WEB, "a", asker=None), ONE_OF_ONE, DRAINS], "Moves", ""),
    "a surge for an eviction": ([*surging(WEB, "a"), ONE_OF_ONE, DRAIN], "Moves", ""),
    "its replacement is Ready": (
        [*with_ready_replacement(surging(WEB, "a", asker=None)), counted(2, 1, minAvailable=1)],
        "Moves",
        "",
    ),
    "the budget has yet to count that": (
        [*with_ready_replacement(surging(WEB, "a", asker=None)), ONE_OF_ONE],
        "Moves",
        "",
    ),
    "a backup shares its claim": (with_backup(), "Down", ""),
    "a backup follows its claim": ([*with_backup(), FOLLOWS], "Down", ""),
    "a backup is tied to the node": (with_backup(nodeSelector={build.HOSTNAME: "b"}), "Down", ""),
    "a backup has affinity to it": (with_backup(affinity=build.pod_affinity({"app": "web"})), "Down", ""),
    "a backup tolerates everything": ([*with_backup(tolerations=[{"operator": "Exists"}]), FOLLOWS], "Down", ""),
    "a backup could go where the app cannot": (
        [*with_backup(**IN_A), running("p", "a", affinity=build.pod_anti_affinity({"app": "web"}))],
        "Down",
        "",
    ),
    "a backup is terminating": ([*with_backup()[:-1], terminating(with_backup()[-1])], "Down", ""),
    "its claim is not in the dump": (
        deployed("web", "ab", claims=["data"]),
        "Unknown",
        'claim "data", which was not read',
    ),
    "its volume is not in the dump": (
        [CLAIM, *deployed("web", "b", claims=["data"])],
        "Unknown",
        "pv-data, which was not read",
    ),
    "its claim is being deleted": (
        [terminating(CLAIM), VOLUME, *deployed("web", "b", claims=["data"])],
        "Stranded",
        "its data may be lost",
    ),
}


@pytest.mark.parametrize("case", DRAINS_OF_B)
def test_a_drain(ask, case):
    objects, outcome, words = DRAINS_OF_B[case]
    answer = ask([*NODES, *objects], "plan", "--drain", "b")
    assert (outcomes(answer).get("web"), words in said(answer)) == (outcome, True), said(answer)


def test_the_flag_that_deletes_an_empty_dir_lets_the_drain_go_on_and_the_data_is_named(ask):
    answer = ask([*NODES, *deployed("web", "ab", **CACHE)], "plan", "--drain", "b", "--delete-emptydir-data")
    assert outcomes(answer) == {"web": "Moves"}
    assert 'It loses the data in emptyDir "cache".' in said(answer)


@pytest.mark.parametrize(("protect", "expected"), [([], {"web": "Down"}), (["LastReplica"], {})])
def test_a_move_that_waits_for_a_terminating_sibling_is_played(ask, protect, expected):
    web = with_spec(deployed("web", "a", **IN_A), **RECREATE)
    sibling = terminating(running("old", "c", owner=web[1], labels={"app": "web"}))
    objects = [*NODES, *web, sibling, build.policy("p", enforce={"protect": protect})]
    answer = ask(objects, "plan", "--label", f"a:{ZONE}-", "--label", f"b:{ZONE}=a", "--fail-on", "Down")
    assert (outcomes(answer), answer["status"]) == (expected, len(expected))


def test_a_move_that_waits_for_a_starting_sibling_counts(ask):
    *web, starting = members("web", "ac", annotations={ENFORCE: "true"}, nodeSelector={"k": "v"})
    nodes = [build.node(name, {"k": "v"}) for name in "abc"]
    answer = ask([*nodes, *web, starting | {"status": {"phase": "Running"}}], "plan", "--label", "a:k-")
    assert outcomes(answer) == {"web": "Moves"}


def test_an_app_waits_for_a_backup_that_outlasts_it_on_the_node(ask):
    objects = [*NODES, *with_backup(tolerations=[{"operator": "Exists"}])]
    answer = ask(objects, "plan", "--taint", "b:k:NoExecute")
    assert (outcomes(answer), "once default/backup-x has finished" in said(answer)) == ({"web": "Down"}, True)


def test_a_bad_outcome_fails_the_gate_although_no_pod_goes_today(ask):
    answer = ask([*NODES, *deployed("web", "a", **IN_A)], "plan", "--label", f"a:{ZONE}-")
    assert (outcomes(answer), answer["actions"], answer["status"]) == ({"web": "Stranded"}, [], 1)


def test_a_running_pod_whose_claim_is_being_deleted_is_warned_about(ask):
    objects = [*NODES, terminating(CLAIM), VOLUME, *deployed("web", "b", claims=["data"])]
    [finding] = ask(objects, "audit")["findings"]
    assert (finding["reason"], "its data may be lost" in finding["message"]) == ("ClaimBeingDeleted", True)
    assert "persistentVolumeReclaimPolicy" in finding["fix"]
    assert "its data may be lost" in ask(objects, "explain", "pod/web-0")["summary"]


def test_empty_nodes_count_in_full_beside_many_that_are_nearly_full(ask):
    objects = [build.node(f"empty-{n}", allocatable={"cpu": "16"}) for n in range(15)]
    for n in range(41):
        objects += [
            build.node(f"full-{n}", allocatable={"cpu": "16"}),
            running(f"p-{n}", f"full-{n}", **cpu(f"{15990 - 10 * n}m")),
        ]
    objects += [build.node(f"old-{n}", {"pool": "old"}) for n in range(6)]
    for n in range(36):
        objects += deployed(f"app-{n}", [f"old-{n % 6}"], **cpu(f"{1000 + 10 * n}m"))
    for n in range(30):
        objects += deployed(f"small-{n}", [f"old-{n % 6}"], **cpu("10m"))
    assert set(outcomes(ask(objects, "plan", "--drain", "pool=old")).values()) == {"Down"}


def test_kubectl_refuses_a_node_for_the_empty_dir_of_a_terminating_pod(ask):
    objects = [*NODES, terminating(running("p", "b", **CACHE))]
    assert outcomes(ask(objects, "plan", "--drain", "b")) == {"p": "Blocked"}
    assert outcomes(ask(objects, "plan", "--drain", "b", "--delete-emptydir-data")) == {}


def test_the_drain_of_a_node_that_is_not_ready_never_ends(ask):
    dead = build.node("dead")
    dead["status"]["conditions"] = [build.node_readiness(False)]
    objects = [*NODES, dead, *deployed("web", ["a", "dead"]), *daemons("agent", ["dead"])]
    answer = ask(objects, "plan", "--drain", "dead", "--batch", "1")
    assert (outcomes(answer), answer["upgrade"]["stuckAt"]) == ({"web": "Blocked"}, "dead")
    assert "no kubelet confirms" in said(answer)
