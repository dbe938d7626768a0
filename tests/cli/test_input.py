"""What the commands make of files: partial dumps, other people's kinds, and mistakes."""

import json

import pytest

from podberth.cli.files.reader import read_file
from podberth.cli.render.data import as_yaml
from tests.cli.dumps import SHOP, daemons, deployed, running
from tests.harness import build

NODE = build.node("a")
BROKEN = running("p", "a", nodeSelector={"disk": "ssd"})
BY_OWNER = build.policy("p", match={"owners": [{"apiGroup": "apps", "kind": "Deployment"}]}, enforce={})
POLICY = "apiVersion: podberth.dev/v1alpha1\nkind: PlacementPolicy\nmetadata: {name: p}\nspec:\n  match: {}\n"
DEPLOYMENT = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n  template:\n"


@pytest.mark.parametrize(
    ("objects", "gap"),
    [
        ([running("p", "a", claims=["data"])], "persistentvolumeclaims are missing (default/data)"),
        (
            [running("p", "a", claims=["data"]), build.claim("data", volumeName="pv")],
            "persistentvolumes are missing (pv)",
        ),
        ([running("p", "elsewhere")], "pods on nodes that were not read (elsewhere)"),
        (daemons("agent", "a")[1:], "no daemonsets"),
        ([running("p", "a", annotations={"podberth.dev/placed-by": "x"})], "no placementpolicies"),
        ([deployed("web", "a")[-1], BY_OWNER], "owners of kind ReplicaSet were not read"),
    ],
)
def test_a_partial_dump_is_never_clean(podberth, saved, objects, gap):
    result = podberth("audit", "--snapshot", saved(NODE, *objects))
    assert result.status == 2
    assert result.out.startswith("Partial answer. No findings")
    assert gap in result.err


def test_one_page_of_a_list_is_partial(podberth, saved):
    page = {
        "kind": "PodList",
        "apiVersion": "v1",
        "metadata": {"continue": "abc"},
        "items": [{"metadata": {"name": "p"}}],
    }
    result = podberth("audit", "--snapshot", saved(NODE), "--snapshot", "-", stdin=json.dumps(page).encode())
    assert (result.status, "1 pod " in result.out, "<stdin> is one page" in result.err) == (2, True, True)


@pytest.mark.parametrize(
    ("objects", "message"), [([BROKEN], "there are no nodes in"), ([NODE], "there are no pods in")]
)
def test_without_nodes_or_pods_there_is_no_audit(podberth, saved, objects, message):
    result = podberth("audit", "--snapshot", saved(*objects))
    assert (result.status, result.out, message in result.err) == (2, "", True)


def test_other_groups_kinds_of_the_same_name_are_passed_over(ask):
    longhorn = {
        "apiVersion": "longhorn.io/v1beta2",
        "kind": "Node",
        "metadata": {"name": "a", "labels": {"disk": "ssd"}},
    }
    volcano = {
        "metadata": {"name": "j"},
        "spec": {"tasks": []},
        "kind": "Job",
        "apiVersion": "batch.volcano.sh/v1alpha1",
    }
    assert [finding["name"] for finding in ask([NODE, longhorn, volcano, BROKEN], "audit")["findings"]] == ["p"]


def test_of_an_object_in_two_files_the_newer_counts(podberth, saved):
    old, new = build.node("a"), build.node("a", {"disk": "ssd"})
    old["metadata"]["resourceVersion"], new["metadata"]["resourceVersion"] = "99", "100"
    for first, second in ((old, new), (new, old)):
        assert podberth("audit", "--snapshot", saved(first, BROKEN), "--snapshot", saved(second)).status == 0


def test_a_policy_without_a_namespace_does_not_become_a_cluster_policy(ask):
    objects = [NODE, running("p", "a", namespace="other"), build.policy("x", place={"nodeSelector": {"a": "b"}})]
    assert [finding["reason"] for finding in ask(objects, "audit")["findings"]] == ["MatchesNothing"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            POLICY + "  place:\n    nodeSelecter: {a: b}\n",
            "bad.yaml:7: policy p: spec.place.nodeSelecter: unknown field; did you mean nodeSelector?",
        ),
        (
            POLICY + "  place:\n    nodeSelector:\n      a: true\n",
            "bad.yaml:8: policy p: spec.place.nodeSelector.a: must be a string",
        ),
        (POLICY.replace("PlacementPolicy", "PlacmentPolicy"), "Did you mean PlacementPolicy?"),
        (POLICY.replace("v1alpha1", "v1") + "  place: {}\n", "bad.yaml:1: policy p: apiVersion"),
        (DEPLOYMENT + "    metadata:\n      labels:\n        canary: true\n", "bad.yaml:8: "),
        (DEPLOYMENT + "    spec:\n      nodeSelector:\n        ssd: yes\n", "bad.yaml:8: "),
        (
            DEPLOYMENT + "    spec:\n      containers:\n      - resources: {requests: {cpu: 1 core}}\n",
            '"1 core" is not a quantity',
        ),
        (DEPLOYMENT + "    metadata: []\n", "bad.yaml:6: "),
        (DEPLOYMENT + "\tspec: {}\n", "bad.yaml:6"),
        (DEPLOYMENT.replace("template", "replicas"), "template"),
        ("apiVersion: v1\nkind: Pod\nspec: {}\n", "has no `metadata.name`"),
        ("apiVersion: v1\nkind: List\nitems:\n- metadata: {name: p}\n", "bad.yaml:4: the object has no `kind`"),
        ("apiVersion: v1\nkind: List\nitems:\n- 7\n", "bad.yaml:4: this item is"),
        (
            "apiVersion: v1\nkind: Service\nmetadata: {name: s}\n",
            "holds no pod, workload, policy or node, only Service",
        ),
    ],
)
def test_a_mistake_in_a_manifest_is_named_with_its_place(podberth, tmp_path, text, message):
    (tmp_path / "bad.yaml").write_text(text)
    result = podberth("plan", "-f", tmp_path / "bad.yaml", "--snapshot", SHOP)
    assert (result.status, result.out) == (2, "")
    assert message in result.err


def test_a_mistake_in_a_dump_is_named_with_its_place(podberth, saved):
    result = podberth("audit", "--snapshot", saved(NODE, running("p", "a", labels={"canary": True}), name="dump.json"))
    assert (result.status, "dump.json:" in result.err, "canary" in result.err) == (2, True, True)


def test_a_newer_format_version_asks_for_an_upgrade(podberth):
    newer = SHOP.read_bytes().replace(b'"version":1,', b'"version":2,', 1)
    result = podberth("audit", "--snapshot", "-", stdin=newer)
    assert (result.status, "format version 2" in result.err, "Upgrade podberth" in result.err) == (2, True, True)


def test_a_cut_off_snapshot_is_refused(podberth):
    result = podberth("audit", "--snapshot", "-", stdin=SHOP.read_bytes()[:9000])
    assert (result.status, result.out, "cut off" in result.err) == (2, "", True)


def test_written_yaml_reads_back_as_it_was(tmp_path):
    words = [
        "y",
        "no",
        "on",
        "~",
        "",
        "null",
        "1e3",
        "0o17",
        "1_000",
        "0x1F",
        "768e484764",
        "1:30",
        "<<",
        "\x1b[2J",
        "é\u2028",
    ]
    written = {"kind": "Thing", "values": words, "keys": dict.fromkeys(words, 1)}
    (tmp_path / "out.yaml").write_text(as_yaml(written))
    assert next(read_file(str(tmp_path / "out.yaml"))).value(0) == written


def test_a_claim_that_was_not_read_is_not_said_to_be_absent(ask):
    answer = ask([NODE, BROKEN], "explain", manifests=[build.pod("new", claims=["data"])])
    assert [node["fits"] for node in answer["nodes"]] == [True]
    assert "persistentvolumeclaims are missing (default/data)" in answer["gaps"][0]


@pytest.mark.parametrize("kind", ["pod", "POD", "Pod."])
def test_a_mistyped_kind_does_not_hide_a_pod(podberth, saved, kind):
    result = podberth("audit", "--snapshot", saved(NODE, running("fine", "a"), BROKEN | {"kind": kind}))
    assert (result.status, "Did you mean Pod?" in result.err) == (2, True)


def test_a_manifest_does_not_hide_what_a_dump_lacks(ask):
    answer = ask([NODE, *daemons("agent", "a")[1:]], "plan", manifests=[build.daemon_set("other")])
    assert "no daemonsets" in answer["gaps"][0]
