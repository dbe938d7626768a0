"""Files as people have them: cluster-info dumps, support bundles and the folders of a repository."""

import json

import pytest

from tests.cli.dumps import SHOP, running
from tests.harness import build

NODE = build.node("a")
BROKEN = running("p", "a", nodeSelector={"disk": "ssd"}, namespace="shop")
OTHER_FILES = {
    "chart/Chart.yaml": "apiVersion: v2\nname: web\n",
    "chart/values.yaml": "extra:\n- apiVersion: v1\n  kind: Pod\n",
    "chart/off.yaml": "# Source: off.yaml\n",
    "overlay/patch.yaml": "- {op: remove, path: /spec}\n",
    "tsconfig.json": '{\n// Comments are allowed here.\n"strict": true}',
    "README.md": "kind: of a manual",
}


def typed(kind, *items):
    return json.dumps({"kind": f"{kind}List", "apiVersion": "v1", "items": items}, indent=2) + "\n"


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def logs(text):
    marker = b"==== %s logs for container c of pod shop/p ====\n"
    return marker % b"START" + text + marker % b"END"


def test_a_cluster_info_dump_gives_the_findings_of_its_cluster(cluster, podberth, tmp_path):
    cluster.add_node("a")
    cluster.create(build.pod("p", nodeName="a", nodeSelector={"disk": "ssd"}))
    audit = ["audit", "-n", cluster.namespace, "-o", "json"]
    expected = podberth(*audit, "--kubeconfig", cluster.kubeconfig).json()["findings"]
    assert [finding["name"] for finding in expected] == ["p"]
    for form in ("json", "yaml"):
        dump = ["cluster-info", "dump", "--namespaces", cluster.namespace, "-o", form]
        stream = cluster.kubectl(*dump).stdout
        assert "==== START logs" in stream
        cluster.kubectl(*dump, "--output-directory", str(tmp_path / form))
        for source in ("-", tmp_path / form):
            result = podberth(*audit, "--snapshot", source, stdin=stream.encode())
            assert result.json()["findings"] == expected
            assert "take it with `kubectl cluster-info dump -A`" in result.err


@pytest.mark.parametrize("log", [b"", b"no line end", b"\xff\0\x1b[0m\n", typed("Pod", running("q", "b")).encode()])
def test_nothing_in_a_log_is_read(podberth, log):
    stream = typed("Node", NODE).encode() + logs(log) + typed("Pod", BROKEN).encode() + logs(log)
    answer = podberth("audit", "--snapshot", "-", "-o", "json", stdin=stream).json()
    assert ([finding["name"] for finding in answer["findings"]], answer["gaps"]) == (["p"], [])


def test_a_dump_that_ends_in_a_log_is_refused_at_its_line(podberth):
    stream = typed("Node", NODE).encode() + logs(b"a\nb\n")
    result = podberth("audit", "--snapshot", "-", stdin=stream + logs(b"c\n")[:-20])
    line = stream.count(b"\n") + 1
    assert (result.status, f"<stdin>:{line}: the dump is cut off" in result.err) == (2, True)


@pytest.mark.parametrize("given", [".", "cluster-resources"])
def test_a_support_bundle_is_read_with_what_it_says_it_lacks(podberth, tmp_path, given):
    policy = build.policy(
        "unused", namespace="shop", match={"owners": [{"apiGroup": "batch", "kind": "Job"}]}, enforce={}
    )
    files = {
        "version.yaml": "apiVersion: troubleshoot.sh/v1beta2\nkind: SupportBundle\n",
        "host/manifests/etcd.json": json.dumps(BROKEN | {"metadata": {"name": "etcd"}}),
        "cluster-resources/nodes.json": typed("Node", NODE),
        "cluster-resources/groups.json": '[{"name": "apps", "versions": []}]',
        "cluster-resources/pods/shop.json": typed("Pod", BROKEN),
        "cluster-resources/pods/logs/shop/p/c.log": "started",
        "cluster-resources/pods-errors.json": '{"vault": "pods is forbidden"}',
        "cluster-resources/custom-resources/placementpolicies.podberth.dev/shop.json": json.dumps([policy]),
    }
    result = podberth("audit", "--snapshot", fill(tmp_path, files) / given, "-o", "json")
    assert sorted(finding["name"] for finding in result.json()["findings"]) == ["p", "unused"]
    (gap,) = result.json()["gaps"]
    assert gap.startswith("the support bundle lacks some or all pods")
    assert "groups.json" in result.err


@pytest.mark.parametrize(
    ("kind", "items", "token", "is_partial"),
    [
        ("Pod", [BROKEN], "eyJ2IjoxfQ", True),
        ("Pod", [], "eyJ2IjoxfQ", True),
        ("Pod", [BROKEN], "null", False),
        ("Event", [{"metadata": {"name": "e"}}], "null", False),
        ("Event", [{"metadata": {"name": "e"}}], "eyJ2IjoxfQ", False),
        ("Event", [], "eyJ2IjoxfQ", False),
    ],
)
def test_only_a_cut_list_of_a_kind_that_is_read_makes_the_answer_partial(
    podberth, tmp_path, kind, items, token, is_partial
):
    page = json.dumps(json.loads(typed(kind, *items)) | {"metadata": {"continue": token}})
    fill(tmp_path, {"nodes.json": typed("Node", NODE), "a.json": typed("Pod", running("p", "a")), "page.json": page})
    result = podberth("audit", "-n", "default", "--snapshot", tmp_path)
    assert (result.status, "one page of a longer list" in result.err) == (2 if is_partial else 0, is_partial)


def test_a_folder_of_manifests_says_in_one_line_what_it_skips(podberth, tmp_path):
    fill(tmp_path, OTHER_FILES | {"apps/web/pod.json": json.dumps(build.pod("new"))})
    result = podberth("explain", "-f", tmp_path, "-R", "--snapshot", SHOP, "-o", "json")
    assert result.json()["name"] == "new"
    (line,) = result.err.splitlines()
    assert line.startswith(f"note: skipping what is not a Kubernetes object in {tmp_path}/chart/Chart.yaml, ")
    assert line.endswith(" 1 more")
    assert "holds no pod" in podberth("explain", "-f", tmp_path, "--snapshot", SHOP).err
    assert "has no `kind`" in podberth("explain", "-f", tmp_path / "chart/values.yaml", "--snapshot", SHOP).err


@pytest.mark.parametrize(
    "text",
    [
        "apiVersion: v1\nKind: Pod\nmetadata: {name: p}\n",
        "apiVersion: v1\nkind: Pod\nmetadata:\n\tname: p\n",
        "apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Release.Name }}\n",
        "apiVersion: v1\nitems:\n- kind: Pod\n",
        typed("Pod", BROKEN)[:90],
        "Error from server (Forbidden): pods is forbidden\n",
    ],
)
def test_a_manifest_with_a_mistake_is_never_skipped(podberth, tmp_path, text):
    fill(tmp_path, {"good.json": json.dumps(build.pod("new")), "sub/bad.yaml": text})
    result = podberth("plan", "-f", tmp_path, "-R", "--snapshot", SHOP)
    assert (result.status, result.out, "bad.yaml:" in result.err) == (2, "", True)


def test_an_empty_file_in_a_folder_of_dumps_makes_the_answer_partial(podberth, tmp_path):
    fill(tmp_path, {"nodes.json": typed("Node", NODE), "a.json": typed("Pod", running("p", "a")), "b.json": ""})
    result = podberth("audit", "--snapshot", tmp_path)
    assert (result.status, f"there is nothing in {tmp_path}/b.json" in result.err) == (2, True)
