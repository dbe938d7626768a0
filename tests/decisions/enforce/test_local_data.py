"""Which volumes LocalData takes for data, in a cluster and in a snapshot of it."""

import json

import pytest

from podberth.cli.sources.snapshot_format import cut_down
from podberth.decisions.enforce.protections import protection
from podberth.model import names
from podberth.model.policy import Enforce
from podberth.scheduling.cluster import Cluster
from tests.decisions.enforce.world import World
from tests.harness import build
from tests.harness.index import decoded, put

DISK, HOST = {"emptyDir": {}}, {"hostPath": {"path": "/private/place"}}


def box(container, **mounts):
    """A path that ends in :ro is mounted read-only."""
    listed = [
        {"name": name, "mountPath": path.removesuffix(":ro"), "readOnly": path.endswith(":ro")}
        for name, path in mounts.items()
    ]
    return {"name": container, "volumeMounts": listed}


def pod(volumes, *containers, safe=None, **spec):
    listed = [{"name": name, **source} for name, source in volumes.items()]
    annotations = {names.SAFE_TO_EVICT_VOLUMES: safe} if safe else {}
    return build.pod("p", volumes=listed, containers=list(containers), annotations=annotations, **spec)


def at(path, source=DISK, name="v", **options):
    return pod({name: source}, box("app", **{name: path}), **options)


def hold(body):
    return protection(decoded(body), Enforce().protect, 0, Cluster())


def in_snapshot(body):
    return json.loads(cut_down("v1", "Pod", json.dumps(body).encode(), owner_only=False))


SCRATCH = ("/tmp", "/tmp/", "//tmp/x", "/run/x", "/var/run", "/var/tmp/a/b", "/var/cache/nginx")
DATA = ("/data", "/", "/var", "/tmpdata", "/runner", "/app/tmp", "/tmp/../data", "/var/lib/mysql")
CASES = {
    **{path: (at(path), False) for path in SCRATCH},
    **{path: (at(path), True) for path in DATA},
    "in memory": (at("/data", {"emptyDir": {"medium": "Memory"}}), False),
    "scratch beside data": (pod({"t": DISK, "v": DISK}, box("app", t="/tmp", v="/data")), True),
    "scratch for one container only": (pod({"v": DISK}, box("a", v="/tmp"), box("b", v="/data")), True),
    "filled by an init container": (at("/tmp", initContainers=[box("init", v="/data")]), True),
    "mounted by nobody": (pod({"t": DISK, "v": DISK}, box("app", t="/tmp")), False),
    "mounts not known": (pod({"v": DISK}, {"name": "app"}), True),
    "null mounts": (pod({"v": DISK}, {"name": "app", "volumeMounts": None}), True),
    "declared safe": (at("/data", safe="a, v"), False),
    "another is declared safe": (at("/data", safe="a,vv"), True),
    "a hostPath": (at("/data", HOST), True),
    "a hostPath is never scratch": (at("/tmp", HOST, safe="v"), True),
    "a read-only hostPath": (at("/data:ro", HOST), False),
    "a hostPath with one writer": (pod({"v": HOST}, box("a", v="/x:ro"), box("b", v="/x")), True),
    "a hostPath with mounts not known": (pod({"v": HOST}, {"name": "app"}), True),
    "Istio": (at("/var/lib/istio/data", name="istio-data"), False),
    "Istio with mounts not known": (pod({"istio-data": DISK}, {"name": "app"}), False),
    "Linkerd": (pod({"v": DISK}, box("app"), initContainers=[box("linkerd-proxy", v="/x")]), False),
    "Consul": (at("/consul/connect-inject", name="consul-connect-inject-data"), False),
    "Consul's access log": (pod({"v": DISK}, box("app"), box("consul-dataplane", v="/var/log/envoy")), False),
    "Kuma": (pod({"kuma-sidecar-tmp": DISK}, box("kuma-sidecar", **{"kuma-sidecar-tmp": "/tmp"})), False),
    "data that a sidecar sees too": (pod({"v": DISK}, box("istio-proxy", v="/data"), box("app", v="/data")), True),
}


@pytest.mark.parametrize(("body", "held"), CASES.values(), ids=CASES)
def test_the_default_holds_data_and_lets_scratch_go(body, held):
    assert bool(hold(body)) == held
    assert hold(in_snapshot(body)) == hold(body)


def test_the_hold_names_the_volume_and_the_way_out():
    assert hold(at("/data")).startswith('its emptyDir "v" at /data may hold data, and its policy protects LocalData; ')
    assert names.SAFE_TO_EVICT_VOLUMES in hold(at("/data"))
    assert "readOnly" in hold(at("/data", HOST))
    assert "mounts are not known" in hold(pod({"v": DISK}, {"name": "app"}))


def test_a_snapshot_keeps_no_path_of_the_host_or_within_a_volume():
    body = at("/data", HOST)
    body["spec"]["containers"][0]["volumeMounts"][0]["subPath"] = "private-part"
    assert "private" not in json.dumps(in_snapshot(body))


def test_replicas_share_their_spec_although_their_tokens_have_random_names():
    first, second = (decoded(pod({"v": DISK}, box("app", v="/data", **{token: "/token"}))) for token in "ab")
    assert first.shared is second.shared


@pytest.mark.parametrize(
    ("body", "held"),
    [
        (at("/tmp"), True),
        (at("/data", {"emptyDir": {"medium": "Memory"}}), True),
        (at("/data:ro", HOST), True),
        (at("/data", safe="v"), True),
        (at("/data", {"configMap": {"name": "c"}}), False),
    ],
)
def test_local_storage_holds_what_local_data_passes_over(body, held):
    assert not hold(body)
    for each in (body, in_snapshot(body)):
        assert bool(protection(decoded(each), ("LocalStorage",), 0, Cluster())) == held


ON_A = {"reachable_from": {build.HOSTNAME: "a"}}
FOLDER = HOST | {"csi": None}
MEMBERS = {
    "a network volume": ({}, {}, True, None),
    "its sibling is not Ready": ({}, {}, False, "Paced"),
    "it has no sibling": ({}, {}, None, "Protected"),
    "an emptyDir": ({}, {"volumes": [{"name": "v", **DISK}]}, True, "Protected"),
    "a local volume": (ON_A, {}, True, "NowhereToGo"),
    "a hostPath volume that names its node": (FOLDER | ON_A, {}, True, "NowhereToGo"),
    "a hostPath volume that does not": (FOLDER, {}, True, "Protected"),
    "a hostPath volume that is only read": (FOLDER | {"access": "ReadOnlyMany"}, {}, True, None),
}


@pytest.mark.parametrize(("volume", "own", "sibling_is_ready", "hold"), MEMBERS.values(), ids=MEMBERS)
def test_by_default_a_database_keeps_its_data_and_its_last_ready_member(volume, own, sibling_is_ready, hold):
    world, member = World(0), {"of": "db", "kind": "StatefulSet"}
    put(world.cluster, build.volume("pv", **volume))
    put(world.cluster, build.claim("data", access=volume.get("access", "ReadWriteOnce"), volumeName="pv"))
    world.put("db-0", "a", claims=["data"], **member, **own)
    if sibling_is_ready is not None:
        world.put("db-1", "b", ready=sibling_is_ready, **member)
    assert world.verdict("db-0").hold == hold, world.verdict("db-0").why
