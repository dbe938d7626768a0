"""What each command costs at ten times the input, for each shape of cluster. In CPU time, which other load spares."""

import tempfile
from pathlib import Path

import msgspec

from benchmarks.growth_shapes import NAMESPACE, cluster_of
from benchmarks.measuring import command_seconds
from benchmarks.objects import etcd_item
from podberth.sandbox.objects import ZONE
from tests.harness.chart import install_operator_identity
from tests.harness.control_plane import ControlPlane

FACTOR = 10
ON_A_FILE = {
    "audit": ["audit", "-A"],
    "audit-page": ["audit", "-A", "-o", "html"],
    "explain": ["explain", "deployment/app-0", "-n", NAMESPACE],
    "explain-policy": ["explain", "placementpolicy/policy-0", "-n", NAMESPACE],
    "plan-label": ["plan", "--label", "node-0:disk-"],
    "plan-drain": ["plan", "--drain", f"{ZONE}=zone-0"],
    "plan-lose-each": ["plan", "--lose-each", ZONE],
    "plan-pack": ["plan", "--pack"],
}
COMMANDS = (*ON_A_FILE, "snapshot")


def run(results, shapes, commands, pods):
    for shape in shapes:
        sizes = {size: cluster_of(shape, size) for size in (pods, FACTOR * pods)}
        for command in commands:
            seconds = {str(size): _seconds(command, objects) for size, objects in sizes.items()}
            results.note("growth", shape, command, value=seconds)


def _seconds(command, objects):
    if command == "snapshot":
        return _snapshot_seconds(objects)
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder, "cluster.json")
        dump.write_bytes(msgspec.json.encode({"apiVersion": "v1", "items": objects, "kind": "List"}))
        return command_seconds([*ON_A_FILE[command], "--snapshot", dump])


def _snapshot_seconds(objects):
    idle = {"scheduler": False, "controller_manager": False, "kubelets": False}
    with ControlPlane(**idle, preload=lambda etcd: etcd.put(map(etcd_item, objects))) as plane:
        install_operator_identity(plane.binaries.path("helm"), plane.binaries.path("kubectl"), plane.kubeconfig)
        return command_seconds(["snapshot", "-o", "json"], env=plane.environment())
