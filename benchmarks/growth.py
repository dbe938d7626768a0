"""What each command costs at ten times the input, for each shape of cluster. In CPU time, which other load spares."""

import statistics
import tempfile
from contextlib import contextmanager
from pathlib import Path

import msgspec

from benchmarks.growth_shapes import NAMESPACE, cluster_of
from benchmarks.measuring import command_seconds
from benchmarks.objects import etcd_item
from podberth.sandbox.objects import ZONE
from tests.harness.chart import install_operator_identity
from tests.harness.control_plane import ControlPlane

FACTOR = 10
_START_UP_PODS = 60  # What a command takes with so few counts as its start-up, and is left out.
_SHORT_RUNS = 3  # The difference of two short times is noisy.
ON_A_FILE = {
    "audit": ["audit", "-A"],
    "audit-page": ["audit", "-A", "-o", "html"],
    "explain": ["explain", "deployment/app-0", "-n", NAMESPACE],
    "explain-policy": ["explain", "placementpolicy/policy-0", "-n", NAMESPACE],
    "plan-label": ["plan", "--label", "node-0:disk-"],
    "plan-drain": ["plan", "--drain", f"{ZONE}=zone-0"],
    "plan-lose-each": ["plan", "--lose-each", ZONE],
    "plan-batch": ["plan", "--drain", "disk=ssd", "--batch", "10"],
    "plan-pack": ["plan", "--pack"],
}
COMMANDS = (*ON_A_FILE, "snapshot")


def run(results, shapes, commands, pods):
    for shape in shapes:
        least, small, large = (cluster_of(shape, size) for size in (_START_UP_PODS, pods, FACTOR * pods))
        for command in commands:
            start_up = _seconds(command, least, _SHORT_RUNS)
            seconds = [_seconds(command, small, _SHORT_RUNS) - start_up, _seconds(command, large, 1) - start_up]
            results.note("growth", shape, command, value=seconds)


def _seconds(command, objects, runs):
    with _on_a_control_plane(objects) if command == "snapshot" else _on_a_file(command, objects) as measure:
        return statistics.median(measure() for _ in range(runs))


@contextmanager
def _on_a_file(command, objects):
    with tempfile.TemporaryDirectory() as folder:
        dump = Path(folder, "cluster.json")
        dump.write_bytes(msgspec.json.encode({"apiVersion": "v1", "items": objects, "kind": "List"}))
        yield lambda: command_seconds([*ON_A_FILE[command], "--snapshot", dump])


@contextmanager
def _on_a_control_plane(objects):
    idle = {"scheduler": False, "controller_manager": False, "kubelets": False}
    with ControlPlane(**idle, preload=lambda etcd: etcd.put(map(etcd_item, objects))) as plane:
        install_operator_identity(plane.binaries.path("helm"), plane.binaries.path("kubectl"), plane.kubeconfig)
        yield lambda: command_seconds(["snapshot", "-o", "json"], env=plane.environment())
