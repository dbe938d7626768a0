import pytest
from hypothesis import given
from hypothesis import strategies as st

from podberth.decisions.enforce.candidates import candidate_for
from podberth.decisions.enforce.decision import Conditions
from podberth.decisions.enforce.evaluate import evaluate
from podberth.decisions.enforce.ledger import Ledger
from podberth.decisions.enforce.progress import new_move
from tests.decisions.enforce.models import EPOCH, own, pod
from tests.harness import build
from tests.harness.index import index, put
from tests.operator.enforce.scenes import ALWAYS, CAREFUL, HDD, SSD

A, B = build.node("a", HDD), build.node("b", SSD)
TO_SSD = build.policy("ssd", place={"nodeSelector": SSD})


def careful(name="p", node="a", **options):
    return pod(name, node, **{"nodeSelector": SSD, "annotations": CAREFUL, "born": 10, **options})


def rash(name="p", **options):
    return careful(name, annotations=ALWAYS, **options)


def verdict_on(name, cluster, moves=None, now=EPOCH, **conditions):
    candidate = candidate_for(cluster.pods.get("default", name), cluster)
    return evaluate(candidate, cluster, moves or Ledger(cluster), Conditions(**conditions), now).decision


NEAR_DB = build.pod_affinity({"app": "db"})
EPHEMERAL = [{"name": "v", "ephemeral": {"volumeClaimTemplate": {"spec": {}}}}]
CASES = {
    "room elsewhere": ([careful(), B], None),
    "no other node": ([careful()], "NowhereToGo"),
    "tainted": ([careful(), build.node("b", SSD, taints=["x"])], "NowhereToGo"),
    "unready": ([careful(tolerations=[{"operator": "Exists"}]), build.node("b", SSD, ready=False)], "NowhereToGo"),
    "too small": ([careful(requests={"cpu": "17"}), B], "NowhereToGo"),
    "policy sends it nowhere": ([careful(), B, build.policy("x", place={"nodeSelector": {"x": "y"}})], "NowhereToGo"),
    "anchor elsewhere": ([careful(affinity=NEAR_DB), B, pod("db", "b", of="")], None),
    "anchor terminating": ([careful(affinity=NEAR_DB), B, pod("db", "b", of="", state="Terminating")], "NowhereToGo"),
    "another anchor stays": (
        [
            careful(affinity=NEAR_DB),
            B,
            build.node("c", SSD),
            pod("db", "b", of="", state="Terminating"),
            pod("db2", "c", of="", labels={"app": "db"}),
        ],
        None,
    ),
    "first of its kind": ([careful(affinity=build.pod_affinity({"app": "p"})), B], None),
    "always, with no room": ([rash()], None),
    "bare": ([careful(of=""), B], "NotReplaceable"),
    "job": ([careful(kind="Job"), B], "NotReplaceable"),
    "a workflow step": ([careful(kind="Workflow", restartPolicy="Never"), B], "NotReplaceable"),
    "restarts on failure": ([careful(restartPolicy="OnFailure"), B], "NotReplaceable"),
    "the last Ready replica": ([careful(), B, careful("q", "b", born=0, ready=False)], "Paced"),
    "another scheduler": ([careful(schedulerName="x"), B], "NotReplaceable"),
    "resource claim": ([careful(resourceClaims=[{"name": "gpu"}]), B], "NotReplaceable"),
    "ephemeral volume": ([careful(volumes=EPHEMERAL), B], "NotReplaceable"),
    "always, bare": ([rash(of="")], None),
    "sibling terminating": ([careful(), B, careful("q", state="Terminating")], "Paced"),
    "replacement pending": ([careful(), B, careful("q", "", born=20)], "Paced"),
    "replacement of another ReplicaSet": ([careful(), B, careful("q", "", born=20, of="rs2")], "Paced"),
    "replacement unready and in breach": ([careful(), B, careful("q", born=20, ready=False)], "Paced"),
    "all unready and in breach": ([careful(ready=False), B, careful("q", ready=False)], None),
    "older sibling unready": ([careful(), B, careful("q", "b", born=0, ready=False), careful("r", "b")], None),
    "older sibling of a StatefulSet unready": (
        [careful(kind="StatefulSet"), B, careful("q", "b", born=0, ready=False, kind="StatefulSet")],
        "Paced",
    ),
    "another workload unready": ([careful(), B, careful("q", "", born=20, of="other")], None),
    "always is not paced": ([rash(), B, careful("q", "", born=20)], None),
    "owner unread": (
        [rash(of="unread"), build.policy("x", match={"owners": [{"apiGroup": "x.io", "kind": "X"}]}, enforce={})],
        "OwnerUnreadable",
    ),
}


@pytest.mark.parametrize(("objects", "expected"), CASES.values(), ids=CASES)
def test_each_protection_holds_the_pods_that_it_should(objects, expected):
    cluster = index(A, *objects)
    own(cluster, "web", "rs", "rs2")
    assert verdict_on("p", cluster).hold == expected


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([rash(nodeSelector={}), TO_SSD], "WebhookUnavailable"),
        ([careful(), TO_SSD], "WebhookUnavailable"),
        ([careful()], None),
        ([rash(), TO_SSD], None),
    ],
)
def test_without_the_webhook_only_evictions_that_count_on_it_pause(objects, expected):
    assert verdict_on("p", index(A, B, *objects), webhook_up=False).hold == expected


def foe(name, **options):
    apart = {"labels": {"app": "foe"}, "affinity": build.pod_anti_affinity({"app": "foe"})}
    return pod(name, **{"of": name, "annotations": CAREFUL, **apart, **options})


@pytest.mark.parametrize(
    ("objects", "expected"),
    [
        ([foe("p"), foe("q", born=1)], ["PeerGoes", None]),
        ([foe("p"), foe("q", born=1, priority=5)], [None, "PeerGoes"]),
        ([foe("p", ready=False), foe("q", of="p")], [None, "Paced"]),
        ([foe("p"), foe("q", born=1, of="")], [None, "NotReplaceable"]),
        ([foe("p"), foe("q", born=1, nodeSelector=HDD)], [None, "NowhereToGo"]),
        (
            [
                foe("p", annotations={}),
                foe("q", born=1, annotations={}),
                build.policy("x", mode="DryRun", enforce={"protect": []}),
            ],
            ["PeerGoes", "DryRun"],
        ),
    ],
)
def test_of_two_pods_in_conflict_the_junior_goes_if_it_can(objects, expected):
    cluster = index(A, B, *objects)
    assert [verdict_on(name, cluster).hold for name in "pq"] == expected


def clear_in_order(cluster, names):
    moves, cleared = Ledger(cluster), []
    for name in names:
        if not (verdict := verdict_on(name, cluster, moves)).hold:
            candidate = candidate_for(cluster.pods.get("default", name), cluster)
            moves.add(new_move(candidate, verdict, cluster, moves, EPOCH))
            cleared.append((name, verdict.replacement))
    return cleared


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=2, max_size=5), st.randoms())
def test_of_pods_that_all_repel_each_other_the_most_senior_is_the_one_left(ranks, random):
    cluster = index(A, *(build.node(f"n{i}") for i in range(10)))
    names = [put(cluster, foe(f"p{i}", priority=p, born=born)).name for i, (p, born) in enumerate(ranks)]
    senior = names[min(range(len(ranks)), key=lambda i: (-ranks[i][0], ranks[i][1]))]
    cleared = clear_in_order(cluster, random.sample(names, len(names)))
    assert {name for name, _ in cleared} == set(names) - {senior}
    assert len({replacement.node for _, replacement in cleared}) == len(cleared)


@given(
    st.lists(st.integers(1, 4), min_size=1, max_size=3),
    st.lists(st.tuples(st.sampled_from("uvwxyz"), st.integers(1, 3)), min_size=1, max_size=8),
)
def test_no_room_is_promised_twice_and_no_workload_moves_two_pods(sizes, pods):
    cluster = index(A, *(build.node(str(i), SSD, allocatable={"cpu": str(size)}) for i, size in enumerate(sizes)))
    wants = {f"p{i}": entry for i, entry in enumerate(pods)}
    for name, (workload, cpu) in wants.items():
        put(cluster, careful(name, of=workload, requests={"cpu": str(cpu)}))
    cleared, free = clear_in_order(cluster, wants), list(sizes)
    for name, replacement in cleared:
        free[int(replacement.node)] -= wants[name][1]
    moving = [wants[name][0] for name, _ in cleared]
    assert min(free) >= 0
    assert len(set(moving)) == len(moving)
    assert all(workload in moving or cpu > max(free) for workload, cpu in wants.values())


def test_a_decision_reads_no_more_when_other_workloads_have_unready_pods(monkeypatch):
    def owner_look_ups(strangers):
        cluster = index(A, B, careful(), *(careful(f"s{i}", "", of=f"s{i}") for i in range(strangers)))
        for workload in ("rs", *(f"s{i}" for i in range(strangers))):
            own(cluster, workload)
        moves, calls, look_up = Ledger(cluster), [], cluster.owners.workload
        verdict_on("p", cluster, moves)
        monkeypatch.setattr(cluster.owners, "workload", lambda each: calls.append(each) or look_up(each))
        assert verdict_on("p", cluster, moves).hold is None
        return len(calls)

    assert owner_look_ups(100) == owner_look_ups(1)
