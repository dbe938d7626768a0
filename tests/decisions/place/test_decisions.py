"""Tables for the pure decisions of Place."""

import json

import pytest

from podberth.decisions.matching import match_policies
from podberth.decisions.place.placement import Stage, place, wrong_pin
from podberth.decisions.place.ties import find_peer
from podberth.decisions.place.traces import recorded_notes
from podberth.model import names
from podberth.model.objects import OwnerRef
from podberth.model.rules import describe_terms
from tests.harness import build
from tests.harness.index import decoded, index, put
from tests.operator.place.shapes import ARCH, FOLLOW_DB, NFS, NFS_DRIVER, OS, POOL, REQUIRED

NODES = [
    build.node("n1", {build.ZONE: "east"}),
    build.node("n2", {build.ZONE: "west"}),
    build.node("n3", {build.ZONE: "west", "pool": "backup"}),
    build.node("arm", {ARCH: "arm64"}),
    build.node("down", ready=False),
    build.node("scaled-in", taints=["karpenter.sh/disrupted:NoSchedule"]),
    build.node("tainted", taints=["gpu:NoSchedule"]),
]
STORAGE = [
    build.claim("data"),
    build.claim("more"),
    build.claim("nfs", volumeName="nfs"),
    build.volume("nfs", **NFS),
    NFS_DRIVER,
    build.claim("solo", access="ReadWriteOncePod"),
    build.claim("eastern", volumeName="eastern"),
    build.volume("eastern", reachable_from={build.ZONE: "east"}),
    build.claim("western", volumeName="western"),
    build.volume("western", reachable_from={build.ZONE: "west"}),
]
OLD, GATED = {"creationTimestamp": "2025-01-01T00:00:00Z"}, [{"name": names.GATE}]
LEAVING = {"deletionTimestamp": "2026-01-01T00:00:00Z"}
FOLLOW, BY_ZONE = {"follow": FOLLOW_DB}, {"follow": FOLLOW_DB | {"topologyKey": build.ZONE}}
RUNNING, READY = {"phase": "Running"}, {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


def user(name, node="", *claims, status=RUNNING, **pod):
    return build.pod(name, claims=claims, nodeName=node, **pod) | {"status": status}


def reference(kind, name="x", api_version="apps/v1", controller=True):
    return {"apiVersion": api_version, "kind": kind, "name": name, "uid": name, "controller": controller}


def controlled_by(kind, api_version="apps/v1"):
    return {"ownerReferences": [reference(kind, api_version=api_version)]}


def decide(others, pod, rules, *, age=0, **options):
    cluster = index(*NODES, *STORAGE, *others, build.policy("p", place=POOL | rules))
    held = put(cluster, build.pod("pod", schedulingGates=GATED, **pod))
    return place(held, match_policies(held, cluster).placing, cluster, Stage.RELEASE, held.created + age, **options)


def summary(outcome):
    """Where it goes, whether the pool's selector applies, and the reasons of its Events."""
    if outcome.waits_for:
        return f"held: {outcome.waits_for}"
    terms = outcome.placement.node_terms
    pool = "pool" if "pool" in outcome.placement.node_selector else ""
    return " ".join(filter(None, [describe_terms(terms) if terms else "", pool, *(n.reason for n in outcome.notes)]))


DATA, ON_HOST_N1 = {"claims": ["data"]}, {build.HOSTNAME: "n1"}
ON_N1 = "metadata.name=n1 RuleYielded"
CASES = {
    "no tie": ([], {}, {}, "pool"),
    "unused claim": ([], DATA, {}, "pool"),
    "holder": ([user("a", "n1", "data")], DATA, {}, ON_N1),
    "holder in the pool": ([user("a", "n3", "data")], DATA, {}, "metadata.name=n3 pool Pinned"),
    "failed holder": ([user("a", "n1", "data", status={"phase": "Failed"})], DATA, {}, "pool"),
    "running over terminating": (
        [user("a", "n2", "data", metadata=OLD | LEAVING), user("b", "n1", "data")],
        DATA,
        {},
        ON_N1,
    ),
    "running over starting": (
        [user("a", "n2", "data", metadata=OLD, status={}), user("b", "n1", "data")],
        DATA,
        {},
        ON_N1,
    ),
    "two claims on one node": (
        [user("a", "n1", "data"), user("b", "n1", "more")],
        {"claims": ["data", "more"]},
        {},
        ON_N1,
    ),
    "volume over follow": ([user("a", "n1", "data"), user("db", "n2")], DATA, FOLLOW, f"{ON_N1} RuleYielded"),
    "no follow while claims are split": (
        [user("a", "n1", "data"), user("db", "n2", "more")],
        {"claims": ["data", "more"]},
        FOLLOW,
        "pool PlacementConflict",
    ),
    "a zone of one node, and a pool elsewhere": ([], {"claims": ["eastern"]}, {}, "RuleYielded"),
    "a zone of one node, and an empty pool": ([], {"claims": ["eastern"]}, {"nodeSelector": {"pool": "new"}}, "pool"),
    **{
        f"a volume for {key}, and an empty pool": (
            [
                build.node("n4", {key: value}),
                build.claim("own", volumeName="own"),
                build.volume("own", reachable_from={key: value}),
            ],
            {"claims": ["own"]},
            {"nodeSelector": {"pool": "new"}},
            outcome,
        )
        for key, value, outcome in (
            (build.HOSTNAME, "n4", "RuleYielded"),
            ("openebs.io/nodeid", "7", "RuleYielded"),
            ("example.com/machine", "n4", "RuleYielded"),
            ("topology.ebs.csi.aws.com/zone", "north", "pool"),
            ("csi.hetzner.cloud/location", "fsn1", "pool"),
            ("topology.rook.io/rack", "r1", "pool"),
        )
    },
    **{
        f"a volume for two of {key}, and an empty pool": (
            [
                *(build.node(f"n{number}", {key: value}) for number, value in enumerate(values, 4)),
                build.claim("own", volumeName="own"),
                build.volume("own", reachable_from={key: values}),
            ],
            {"claims": ["own"]},
            {"nodeSelector": {"pool": "new"}},
            outcome,
        )
        for key, values, outcome in (
            (build.HOSTNAME, ["n4", "n5"], "RuleYielded"),
            ("linbit.com/hostname", ["x", "y"], "RuleYielded"),
            ("example.com/machine", ["n4", "n5"], "RuleYielded"),
            ("topology.rook.io/rack", ["r1", "r2"], "pool"),
        )
    },
    "its holder is pinned to, as the zone may grow": ([user("a", "n1", "eastern")], {"claims": ["eastern"]}, {}, ON_N1),
    "a pool in another zone": (
        [],
        {"claims": ["western"]},
        {"nodeSelector": {ARCH: "amd64", build.ZONE: "east"}},
        "RuleYielded",
    ),
    "a pool in another zone, kept": (
        [],
        {"claims": ["western"]},
        {"nodeSelector": {build.ZONE: "east"}, "onConflict": "Keep"},
        "PlacementConflict",
    ),
    "a pool with no nodes": ([], {"claims": ["western"]}, {"nodeSelector": {"pool": "empty"}}, "pool"),
    "a visitor joins the holder of a claim on NFS": ([user("a", "n1", "nfs")], {"claims": ["nfs"]}, {}, ON_N1),
    "unless it could not run there": ([user("a", "tainted", "nfs")], {"claims": ["nfs"]}, {}, "pool"),
    "a replica does not": (
        [user("a", "n1", "nfs")],
        {"claims": ["nfs"], "metadata": controlled_by("ReplicaSet")},
        {},
        "pool",
    ),
    "a volume that two nodes reach": ([], {"claims": ["western"]}, {}, "pool"),
    "holder out of another volume's reach": (
        [user("a", "n1", "data")],
        {"claims": ["data", "western"]},
        {},
        "pool PlacementConflict",
    ),
    "own hostname": ([], {"nodeSelector": {build.HOSTNAME: "n1"}}, {}, "RuleYielded"),
    "own hostname that no node has": ([], {"nodeSelector": {build.HOSTNAME: "x"}}, {}, "PlacementConflict RuleYielded"),
    "follow": ([user("db", "n1")], {}, FOLLOW, ON_N1),
    "follow out of the volume's reach": ([user("db", "n1")], {"claims": ["western"]}, FOLLOW, "pool PlacementConflict"),
    "follow to a taint that neither tolerates": ([user("db", "tainted")], {}, FOLLOW, "pool PlacementConflict"),
    "zone": ([user("db", "n2")], {}, BY_ZONE, f"{build.ZONE}=west pool Pinned"),
    "zone without a pool node yet": ([user("db", "n1")], {}, BY_ZONE, f"{build.ZONE}=east pool Pinned"),
    "zone of a node that has none": ([user("db", "arm")], {}, BY_ZONE, "pool PlacementConflict"),
    "zone against its own": (
        [user("db", "n1")],
        {"nodeSelector": {build.ZONE: "west"}},
        BY_ZONE,
        "pool PlacementConflict",
    ),
    "zone against the policy's": (
        [user("db", "n1")],
        {},
        BY_ZONE | {"affinity": build.node_affinity({build.ZONE: "west"})},
        f"{build.ZONE}=west pool PlacementConflict",
    ),
    "affinity yields whole, but for the platform": (
        [user("a", "n1", "data")],
        DATA,
        {"affinity": build.node_affinity({"disk": "ssd", build.ZONE: "east", OS: "linux"})},
        f"{OS}=linux and metadata.name=n1 RuleYielded RuleYielded",
    ),
    "the architecture in an affinity stays": (
        [user("a", "arm", "data")],
        DATA,
        {"affinity": build.node_affinity({ARCH: "amd64"})},
        f"{ARCH}=amd64 and metadata.name=arm RuleYielded PlacementConflict",
    ),
}


@pytest.mark.parametrize(("others", "pod", "rules", "expected"), CASES.values(), ids=CASES)
def test_where_a_pod_goes(others, pod, rules, expected):
    assert sorted(summary(decide(others, pod, rules)).split()) == sorted(expected.split())


def wanting(*terms):
    return {"affinity": build.node_affinity(*terms)}


def requiring(key, operator, *values):
    term = {"matchExpressions": [{"key": key, "operator": operator, "values": list(values)}]}
    return {"affinity": {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": [term]}}}}


JOBS, REPO, ANYWHERE = wanting({"tier": "jobs"}), wanting({"tier": "repo"}), {"nodeSelector": {}}
INHERIT = {"inheritFrom": FOLLOW_DB}
CLASHES = {
    "inherited affinity": (JOBS, INHERIT, "tier=jobs RuleYielded"),
    "affinity": (JOBS, REPO, "tier=jobs RuleYielded"),
    "affinity against its selector": ({"nodeSelector": {"tier": "jobs"}}, REPO, "RuleYielded"),
    "selector against its affinity": (wanting({"pool": "jobs"}), POOL, "pool=jobs RuleYielded"),
    "an earlier rule": ({}, JOBS | INHERIT, "tier=jobs RuleYielded"),
    "NotIn": (requiring("tier", "NotIn", "repo"), REPO, "tier!=repo RuleYielded"),
    "DoesNotExist": (requiring("tier", "DoesNotExist"), requiring("tier", "Exists"), "!tier RuleYielded"),
    "both hold without the label": (
        requiring("tier", "DoesNotExist"),
        requiring("tier", "NotIn", "a"),
        "!tier and tier!=a",
    ),
    "a node that may yet come": (JOBS, wanting({"disk": "ssd"}), "tier=jobs and disk=ssd"),
    "a value in common": (wanting({"tier": ["jobs", "repo"]}), REPO, "tier in (jobs, repo) and tier=repo"),
    "Keep": (JOBS, REPO | {"onConflict": "Keep"}, "tier=jobs and tier=repo PlacementConflict"),
    "the platform's part": (JOBS, wanting({"tier": "repo", OS: "linux"}), f"tier=jobs and {OS}=linux RuleYielded"),
    "the platform": (wanting({ARCH: "arm64"}), {"nodeSelector": {ARCH: "amd64"}}, f"{ARCH}=arm64 PlacementConflict"),
}


@pytest.mark.parametrize(("pod", "rules", "expected"), CLASHES.values(), ids=CLASHES)
def test_a_rule_that_contradicts_the_pods_own_yields_or_is_reported(pod, rules, expected):
    assert summary(decide([user("db", "n1", **REPO)], pod, ANYWHERE | rules)) == expected


UNREAD = {"claims": ["unread"]}
DOUBTS = {
    "volumes": ("PersistentVolume", UNREAD, {}, "RuleYielded"),
    "claims": ("PersistentVolumeClaim", DATA, {}, "RuleYielded"),
    "nodes": ("Node", {"claims": ["western"]}, {}, "RuleYielded"),
    "holders": ("Pod", DATA, {}, "RuleYielded"),
    "a holder that may have gone": ("Pod", {"claims": ["more"]}, {}, "RuleYielded"),
    "a holder that is known": ("PersistentVolumeClaim", {"claims": ["more"]}, {}, ON_N1),
    "affinity": ("PersistentVolume", UNREAD, wanting({"a": "b", OS: "linux"}), f"{OS}=linux RuleYielded RuleYielded"),
    "follow": ("PersistentVolume", UNREAD, FOLLOW, "RuleYielded"),
    "follow by zone": ("PersistentVolume", UNREAD, BY_ZONE, "RuleYielded"),
    "Keep": ("PersistentVolume", UNREAD, {"onConflict": "Keep"}, "pool"),
    "no claim": ("PersistentVolume", {}, {}, "pool"),
    "a volume that is known": ("PersistentVolume", {"claims": ["western"]}, {}, "pool"),
    "a kind that does not matter": ("PodDisruptionBudget", DATA, {}, "pool"),
}


@pytest.mark.parametrize(("kind", "pod", "rules", "expected"), DOUBTS.values(), ids=DOUBTS)
def test_without_a_watch_a_pod_gets_no_rule_that_could_keep_it_from_its_volume(kind, pod, rules, expected):
    others = [build.claim("unread", volumeName="unread"), user("db", "n1", "more")]
    assert summary(decide(others, pod, rules, age=120, unwatched={kind})) == expected


WAITS = {
    "does not exist": ([], {"claims": ["absent"]}, {}),
    "not bound": ([user("z", "", "data")], DATA, {}),
    "default/older, which is not bound": ([user("older", "", "data", metadata=OLD, schedulingGates=GATED)], DATA, {}),
    "default/z, which is not bound": (
        [user("z", "", "data", metadata=controlled_by("StatefulSet"), schedulingGates=GATED)],
        DATA | {"metadata": OLD | controlled_by("Job", "batch/v1")},
        {},
    ),
    "terminating": ([user("a", "n1", "data", metadata=LEAVING), user("db", "n2")], DATA, FOLLOW),
    '"solo" is in use': ([user("a", "n1", "solo", metadata=LEAVING)], {"claims": ["solo"]}, {}),
    "not ready": ([user("a", "down", "data")], DATA, {}),
    "being drained": ([user("a", "scaled-in", "data")], DATA, {}),
    "no pod with app=db to follow": ([], {}, FOLLOW),
    "it follows default/db": ([user("db", "down")], {}, FOLLOW),
    "lacks the label cluster": ([user("db", "n1")], {}, {"follow": FOLLOW_DB | {"matchLabelKeys": ["cluster"]}}),
    "to inherit from": ([], {}, {"inheritFrom": FOLLOW_DB}),
    "no node rules yet": ([user("db", schedulingGates=GATED)], {}, {"inheritFrom": FOLLOW_DB}),
}


@pytest.mark.parametrize("words", WAITS)
def test_a_pod_is_held_until_wait_is_over_and_then_goes_unpinned(words):
    assert words in decide(*WAITS[words], age=119).waits_for
    assert summary(decide(*WAITS[words], age=120)) == "pool WaitExpired"


@pytest.mark.parametrize("key", [*names.REMOVAL_TAINTS, names.CORDON_TAINT])
def test_no_pod_is_pinned_to_a_node_that_is_being_emptied(key):
    others = [build.node("leaving", taints=[f"{key}:NoSchedule"]), user("a", "leaving", "data")]
    assert "being drained" in decide(others, DATA, {}).waits_for


@pytest.mark.parametrize(("stage", "held"), [(Stage.ADMISSION, True), (Stage.RELEASE, False)])
def test_a_pod_joins_a_sibling_only_once_it_is_known_not_to_replace_it(stage, held):
    sibling = {"metadata": controlled_by("ReplicaSet")}
    cluster = index(*NODES, *STORAGE, user("old", "n1", "data", **sibling), build.policy("p", place=POOL))
    pod = put(cluster, build.pod("new", **DATA, **sibling))
    outcome = place(pod, match_policies(pod, cluster).placing, cluster, stage, pod.created)
    assert (bool(outcome.waits_for), outcome.pin) == (held, "" if held else "n1")


def test_a_younger_held_user_of_the_claim_is_not_waited_for():
    assert summary(decide([user("a", "", "data", schedulingGates=GATED)], DATA | {"metadata": OLD}, {})) == "pool"


@pytest.mark.parametrize(
    ("pod", "age", "held"),
    [({}, 4, True), ({}, 5, False), ({"metadata": controlled_by("StatefulSet")}, 0, False)],
    ids=["a visitor waits", "but not for long", "the replacement itself does not"],
)
def test_a_claim_that_has_just_lost_its_holder(pod, age, held):
    outcome = decide([], DATA | pod, {}, age=age, vacated={"data": decoded(build.pod("any")).created + 5})
    assert (bool(outcome.waits_for), outcome.notes) == (held, ())


@pytest.mark.parametrize(
    ("pod", "rules", "stage", "held"),
    [
        (DATA, {}, Stage.ADMISSION, True),
        (DATA, {"wait": "0"}, Stage.ADMISSION, False),
        (DATA, {"followVolumes": False}, Stage.ADMISSION, False),
        (DATA | {"nodeName": "n1"}, FOLLOW, Stage.ADMISSION, False),
        (DATA, {}, Stage.AFRESH, False),
        ({"claims": ["more"]}, {}, Stage.ADMISSION, False),
        ({"claims": ["more"]}, {}, Stage.BLIND_ADMISSION, True),
        ({}, {}, Stage.BLIND_ADMISSION, False),
    ],
)
def test_admission_holds_a_pod_only_if_the_index_could_be_behind(pod, rules, stage, held):
    cluster = index(*NODES, *STORAGE, user("a", "n1", "more"), build.policy("p", place=rules))
    assert bool(place(decoded(build.pod("pod", **pod)), list(cluster.policies), cluster, stage).waits_for) == held


@pytest.mark.parametrize(
    ("candidates", "chosen"),
    [
        ({"a": (OLD, RUNNING), "b": ({}, READY)}, "b"),
        ({"a": ({}, READY), "b": (OLD, READY)}, "b"),
        ({"b": ({}, READY), "a": ({}, READY)}, "a"),
        ({"a": (OLD | LEAVING, READY), "b": ({}, RUNNING)}, "b"),
        ({"pod": (OLD, READY), "a": ({}, {"phase": "Succeeded"})}, None),
    ],
)
def test_the_peer_is_ready_then_oldest_then_first_by_name_and_never_the_pod_itself(candidates, chosen):
    pods = (user(name, "n1", labels={"app": "db"}, metadata=m, status=s) for name, (m, s) in candidates.items())
    peer = decoded(build.policy("p", place=FOLLOW)).spec.place.follow
    found = find_peer(decoded(build.pod("pod")), peer, index(*pods))
    assert (found and found.name) == chosen


PIN = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["n1"]}]}
PINNED = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [PIN]}}}


@pytest.mark.parametrize(
    ("others", "pod", "why"),
    [
        ([user("a", "n1", "data")], {}, ""),
        ([user("a", "n2", "data")], {}, "it now belongs on n2"),
        ([], {}, "nothing ties it there any more"),
        ([build.claim("own", volumeName="v"), build.volume("v", reachable_from=ON_HOST_N1)], {"claims": ["own"]}, ""),
        ([], {"affinity": {}}, ""),
        ([], {"nodeName": "n1"}, ""),
    ],
    ids=["right", "moved", "gone", "its volume is there", "only a copied annotation", "bound"],
)
def test_when_a_pin_is_wrong(others, pod, why):
    cluster = index(*NODES, *STORAGE, *others, build.policy("p", place=POOL))
    marks = {names.PINNED_TO: "n1", names.ORIGINAL: "{}"}
    pinned = put(cluster, build.pod("pod", annotations=marks, **DATA | {"affinity": PINNED} | pod))
    assert wrong_pin(pinned, list(cluster.policies), cluster) == why


UNREACHABLE = {"key": "node.kubernetes.io/unreachable", "operator": "Exists", "effect": "NoExecute"}


@pytest.mark.parametrize(
    ("own", "added", "seconds", "reasons"),
    [
        (300, UNREACHABLE | {"tolerationSeconds": 2}, 2, []),
        (300, {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 900}, 900, []),
        (300, UNREACHABLE, None, []),
        (300, {"operator": "Exists"}, 300, []),
        (60, UNREACHABLE | {"tolerationSeconds": 2}, 60, ["RuleYielded"]),
    ],
    ids=["shorter", "longer, for any taint", "for ever", "a blanket one", "the pod's own choice"],
)
def test_a_policys_toleration_seconds_replace_the_default_only(own, added, seconds, reasons):
    outcome = decide([], {"tolerations": [UNREACHABLE | {"tolerationSeconds": own}]}, {"tolerations": [added]})
    assert outcome.placement.tolerations[0].toleration_seconds == seconds
    assert [note.reason for note in outcome.notes] == reasons


def chain(*kinds):
    """A pod's references, and the references of each owner, for a chain of these kinds in the batch group."""
    links = [OwnerRef("batch/v9", kind, kind.lower(), kind) for kind in kinds]
    parents = {link.uid: tuple(links[i + 1 : i + 2]) for i, link in enumerate(links)}
    return [reference(kinds[0], kinds[0], "batch/v1", controller=False)], parents


@pytest.mark.parametrize(
    ("owners", "parents", "wanted", "verdict"),
    [
        (*chain("A", "B", "C", "D", "E"), {"kind": "E"}, True),
        (*chain("A", "B", "C", "D", "E", "F"), {"kind": "F"}, False),
        (*chain("A", "B"), {"kind": "B", "name": "b"}, True),
        (*chain("A", "B"), {"kind": "B", "name": "other"}, False),
        (*chain("A", "B"), {"kind": "B", "apiGroup": "apps"}, False),
        (*chain("A", "B", "A"), {"kind": "C"}, False),
        (chain("A")[0], {}, {"kind": "A"}, True),
        (chain("A")[0], {}, {"kind": "B"}, None),
        ([reference("Run", api_version="x.io/v1")], {}, {"kind": "Plan", "apiGroup": "x.io"}, None),
        ([reference("Run", api_version="x.io/v1")], {}, {"kind": "CronJob"}, False),
        ([reference("DaemonSet")], {}, {"kind": "DaemonSet", "apiGroup": "apps"}, False),
    ],
)
def test_owners_match_up_the_chain_and_an_unread_one_leaves_it_undecided(owners, parents, wanted, verdict):
    cluster = index(build.policy("p", match={"owners": [{"apiGroup": "batch"} | wanted]}, place=POOL))
    cluster.owners.parents |= parents
    matched = match_policies(decoded(build.pod("pod", metadata={"ownerReferences": owners})), cluster)
    assert (None if matched.undecided else bool(matched.policies)) is verdict


@pytest.mark.parametrize(
    "text",
    ["{", "7", '[{"x":' + "[" * 50_000, json.dumps([{"rule": "Policy", "reason": "Evicted", "message": "x"}])],
    ids=["cut short", "no list", "nested", "another reason"],
)
def test_notes_that_podberth_would_not_write_are_ignored(text):
    assert recorded_notes(decoded(build.pod("pod", annotations={names.NOTES: text}))) == ()
