"""The filters' edge cases, one by one. test_against_scheduler.py checks the same rules on the real scheduler."""

import pytest

from podberth.model.messages import Rule
from podberth.model.rules import REQUIRED, Taint, Toleration
from podberth.sandbox.objects import HOSTNAME, ZONE
from podberth.scheduling.fit import check_fit, summarise
from podberth.scheduling.pod_terms import as_stored
from podberth.scheduling.taints import covers
from tests.harness import build
from tests.harness.index import decoded, index

BETA_ZONE = "failure-domain.beta.kubernetes.io/zone"
DELETED = {"deletionTimestamp": "2026-01-01T00:00:00Z"}
ZONES = [build.node("a", {ZONE: "1"}), build.node("b", {ZONE: "1"}), build.node("c", {ZONE: "2"}), build.node("x")]


def fitting(pod, *objects):
    """Node names are single letters, so a set of nodes reads as a word."""
    cluster = index(*objects)
    return "".join(sorted(cluster.nodes.names(check_fit(as_stored(decoded(pod)), cluster).nodes)))


def on(node, app, **options):
    return build.pod(f"{app}-{node}", nodeName=node, labels={"app": app, **options.pop("labels", {})}, **options)


def term(operator, *values, key="n", field="matchExpressions"):
    return {field: [{"key": key, "operator": operator, "values": values}]}


def named(operator, node):
    return term(operator, node, key="metadata.name", field="matchFields")


def storage(name="data", access="ReadWriteOnce", **volume):
    return [build.volume(name, **volume), build.claim(name, access=access, volumeName=name)]


@pytest.mark.parametrize(
    ("terms", "expected"),
    [
        ([{}], ""),
        ([term("In", "7", "")], "be"),
        ([term("NotIn", "7")], "acdef"),
        ([term("DoesNotExist")], "f"),
        ([term("Gt", "6")], "abc"),
        ([term("Gt", "7")], "c"),
        ([term("Lt", "010")], "ab"),
        ([term("Lt", "9223372036854775808")], ""),
        ([term("Gt", "x"), term("In", "10")], "c"),
        ([term("Gt", "-1")], ""),
        ([term("NotIn", "not a value"), named("In", "a")], "a"),
        ([named("NotIn", "a") | term("Lt", "8")], "b"),
    ],
)
def test_node_affinity(terms, expected):
    values = {"a": "007", "b": "7", "c": "10", "d": "1e1", "e": "", "f": None}
    pod = build.pod("p", affinity={"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}})
    assert fitting(pod, *(build.node(name, {"n": value}) for name, value in values.items())) == expected


def test_an_empty_selector_value_needs_the_label():
    assert fitting(build.pod("p", nodeSelector={"n": ""}), build.node("a", {"n": ""}), build.node("b")) == "a"


def test_a_preset_node_name_rules_out_the_others():
    fit = check_fit(decoded(build.pod("p", nodeName="b")), cluster := index(*ZONES))
    assert (list(cluster.nodes.names(fit.nodes)), [each.rule for each in fit.exclusions]) == (["b"], [Rule.NODE_NAME])


@pytest.mark.parametrize(
    ("toleration", "expected"),
    [
        (Toleration(operator="Exists"), True),
        (Toleration(operator="Exists", effect="NoExecute"), False),
        (Toleration("k", "Exists"), True),
        (Toleration("other", "Exists"), False),
        (Toleration("k", value="5"), True),
        (Toleration("k"), False),
        (Toleration("k", "Equal", "5", "NoSchedule"), True),
        (Toleration("k", "Gt", "4"), True),
        (Toleration("k", "Gt", "5"), False),
        (Toleration("k", "Lt", "6"), True),
        (Toleration("k", "Lt", "06"), False),
        (Toleration("k", "Unheard", "5"), False),
    ],
)
def test_tolerations(toleration, expected):
    assert covers(toleration, Taint("k", "NoSchedule", "5")) is expected


def test_only_hard_taints_and_untolerated_cordons_block():
    effects = {"a": "PreferNoSchedule", "b": "NoSchedule", "c": "NoExecute"}
    nodes = [build.node(name, taints=[f"k:{effect}"]) for name, effect in effects.items()]
    nodes.append(build.node("d") | {"spec": {"unschedulable": True}})
    assert fitting(build.pod("p"), *nodes) == "a"
    cordons = [{"key": "node.kubernetes.io/unschedulable", "operator": "Exists"}]
    assert fitting(build.pod("p", tolerations=cordons), *nodes) == "ad"


def drawn_to(*selectors):
    return {"podAffinity": {REQUIRED: [{"labelSelector": each, "topologyKey": ZONE} for each in selectors]}}


DB, FAST = {"matchLabels": {"app": "db"}}, {"matchLabels": {"fast": "yes"}}
TEAM = {"kind": "Namespace", "metadata": {"name": "team", "labels": {"env": "prod"}}}
POD_RULES = {
    "the anchor's zone": (drawn_to(DB), [on("a", "db")], "ab"),
    "one pod must match all terms": (drawn_to(DB, FAST), [on("a", "db"), on("a", "z", labels={"fast": "yes"})], ""),
    "no selector": (drawn_to(None), [on("a", "db")], ""),
    "an empty selector": (drawn_to({}), [on("c", "db")], "c"),
    "a terminating anchor": (drawn_to(DB), [on("c", "db", metadata=DELETED)], "c"),
    "a finished anchor": (drawn_to(DB), [on("c", "db") | {"status": {"phase": "Succeeded"}}], ""),
    "the first of its kind": (build.pod_affinity({"app": "p"}, ZONE), [on("x", "p"), on("gone", "p")], "abc"),
    "not first in another namespace": (build.pod_affinity({"app": "p"}, ZONE, namespaces=["team"]), [], ""),
    "anti-affinity": (build.pod_anti_affinity({"app": "db"}, ZONE), [on("a", "db"), on("x", "db")], "cx"),
    "own namespace": (build.pod_anti_affinity({"app": "db"}), [on("a", "db", namespace="team")], "abcx"),
    "namespaces and selector unite": (
        build.pod_anti_affinity(
            {"app": "db"}, namespaces=["other"], namespaceSelector={"matchLabels": {"env": "prod"}}
        ),
        [TEAM, on("a", "db", namespace="team"), on("b", "db", namespace="other"), on("c", "db")],
        "cx",
    ),
    "label keys": (
        build.pod_anti_affinity({}, matchLabelKeys=["app", "absent"]),
        [on("a", "p"), on("b", "db")],
        "bcx",
    ),
    "another pod repels": (None, [on("a", "db", affinity=build.pod_anti_affinity({"app": "p"}, ZONE))], "cx"),
    "another pod does not attract": (None, [on("a", "db", affinity=build.pod_affinity({"app": "p"}))], "abcx"),
}


@pytest.mark.parametrize(("affinity", "others", "expected"), POD_RULES.values(), ids=POD_RULES)
def test_pod_affinity_and_anti_affinity(affinity, others, expected):
    assert fitting(build.pod("p", affinity=affinity), *ZONES, *others) == expected


IN_ZONE_1 = {"nodeSelector": {ZONE: "1"}}
SPREADS = {
    "the emptier zone": ({}, {}, [on("a", "p")], "c"),
    "terminating pods": ({}, {}, [on("a", "p", metadata=DELETED)], "abc"),
    "another namespace": ({}, {}, [on("a", "p", namespace="team")], "abc"),
    "it does not count itself": ({"labelSelector": DB}, {}, [on("a", "db")], "abc"),
    "an empty selector": ({"labelSelector": {}}, {}, [on("a", "p"), on("b", "p")], "abc"),
    "a preference": ({"whenUnsatisfiable": "ScheduleAnyway"}, {}, [on("a", "p")], "abcx"),
    "too few domains": ({"minDomains": 3}, {}, [on("a", "p"), on("c", "p")], ""),
    "its selector limits the domains": ({}, IN_ZONE_1, [on("a", "p")], "ab"),
    "unless told not to": ({"nodeAffinityPolicy": "Ignore"}, IN_ZONE_1, [on("a", "p")], ""),
}


@pytest.mark.parametrize(("change", "spec", "others", "expected"), SPREADS.values(), ids=SPREADS)
def test_topology_spread(change, spec, others, expected):
    rule = {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    constraint = rule | {"labelSelector": {"matchLabels": {"app": "p"}}} | change
    assert fitting(build.pod("p", topologySpreadConstraints=[constraint], **spec), *ZONES, *others) == expected


def test_a_pod_needs_room_only_for_what_it_requests():
    cluster = [build.node("a", allocatable={"cpu": "1"}), build.node("b", allocatable={"pods": "1"})]
    cluster += [on("a", "hog", requests={"cpu": "2"}), on("b", "hog", metadata=DELETED)]
    assert fitting(build.pod("p", requests={"memory": "64Gi"}), *cluster) == "a"
    assert fitting(build.pod("p", requests={"cpu": "1m"}), *cluster) == ""
    assert fitting(build.pod("p", requests={"example.com/gpu": "1"}), *cluster) == ""


def test_host_ports_clash_by_protocol_and_address():
    def listening(**port):
        return {"containers": [{"ports": [{"hostPort": 80, **port}]}]}

    users = [on("a", "z", **listening()), on("b", "z", **listening(hostIP="::1"))]
    users.append(on("c", "z", **listening(protocol="UDP")))
    assert fitting(build.pod("p", **listening()), *ZONES, *users) == "cx"
    assert fitting(build.pod("p", **listening(hostIP="127.0.0.1")), *ZONES, *users) == "bcx"


VOLUMES = {
    "node affinity": (storage(reachable_from={HOSTNAME: "c"}), "c"),
    "fields match every node": (storage(nodeAffinity={"required": {"nodeSelectorTerms": [named("In", "a")]}}), "abcxy"),
    "a zone, and nodes with none": (storage(labels={ZONE: "2"}), "cx"),
    "a set of zones": (storage(labels={ZONE: "1__2"}), "abcx"),
    "a beta label takes either": (storage(labels={BETA_ZONE: "2"}), "cxy"),
    "a malformed set": (storage(labels={ZONE: "1____2"}), "abcxy"),
    "no claim": ([], ""),
    "a claim being deleted": (
        [build.volume("v"), build.claim("data", volumeName="v") | {"metadata": {"name": "data", **DELETED}}],
        "",
    ),
    "ReadWriteOnce in use": ([*storage(), on("a", "db", claims=["data"])], "abcxy"),
    "ReadWriteOncePod in use": ([*storage(access="ReadWriteOncePod"), on("a", "db", claims=["data"])], ""),
    "its user's node is gone": ([*storage(access="ReadWriteOncePod"), on("gone", "db", claims=["data"])], "abcxy"),
}


@pytest.mark.parametrize(("objects", "expected"), VOLUMES.values(), ids=VOLUMES)
def test_volumes(objects, expected):
    assert fitting(build.pod("p", claims=["data"]), *ZONES, build.node("y", {BETA_ZONE: "2"}), *objects) == expected


def test_a_volume_that_is_attached_already_needs_no_slot():
    drivers = [{"name": "sandbox.podberth.dev", "allocatable": {"count": 1}}]
    limits = [{"kind": "CSINode", "metadata": {"name": name}, "spec": {"drivers": drivers}} for name in "abc"]
    users = [on("a", "db", claims=["data"]), on("b", "db", claims=["other"])]
    assert fitting(build.pod("p", claims=["data"]), *ZONES, *limits, *storage(), *storage("other"), *users) == "acx"


def test_a_volume_that_is_yet_to_be_made_is_unchecked():
    pod = decoded(build.pod("p", claims=["data"], volumes=[{"name": "tmp", "ephemeral": {}}]))
    fit = check_fit(pod, cluster := index(*ZONES, build.claim("data")))
    assert fit.nodes == cluster.nodes.all
    assert fit.unchecked == ('provisioning a volume for claim "data"', 'provisioning a volume for claim "p-tmp"')


@pytest.mark.parametrize(
    ("selector", "doubtful"),
    [
        (None, False),
        ({}, False),
        (term("NotIn", "a") | {"matchLabels": {"env": "prod"}}, False),
        (term("NotIn", "a"), True),
        (term("DoesNotExist"), True),
    ],
)
def test_a_namespace_selector_that_only_excludes_is_unchecked(selector, doubtful):
    for rule in (build.pod_affinity, build.pod_anti_affinity):
        pod = decoded(build.pod("p", affinity=rule({"app": "db"}, namespaceSelector=selector)))
        assert bool(check_fit(pod, index(*ZONES)).unchecked) is doubtful


def test_a_summary_counts_each_node_under_its_first_reason():
    cluster = index(*ZONES, build.node("t", {ZONE: "2"}, taints=["gpu:NoSchedule"]))
    fit = check_fit(decoded(build.pod("p", nodeSelector={ZONE: "2"}, requests={"cpu": "17"})), cluster)
    assert summarise(fit.exclusions, cluster.nodes.all, most=2) == (
        f"3 nodes: lacks label {ZONE}=2; 1 node: has less than 17 cpu free; 1 node: other reasons"
    )
