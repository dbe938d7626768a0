"""The commands on a saved cluster, in CPU time. A download would hide the differences between them."""

import statistics
import tempfile
import time
from pathlib import Path

import msgspec
import yaml

from benchmarks import objects
from benchmarks.measuring import command_seconds
from podberth.cli.sources.items import RESOURCES
from podberth.cli.sources.snapshot_format import HEADER, VERSION, Header, cut_down
from podberth.inspection.inventory import qualified
from podberth.model.reasons import POLICY_RULES
from podberth.sandbox import objects as build

ON_A_SNAPSHOT = {
    "audit": ["audit", "-A"],
    "lose_each": ["plan", "--lose-each", build.ZONE],
    "pack": ["plan", "--pack"],
    "batch": ["plan", "--drain", f"{objects.POOL}=general", "--batch", "50"],
}
STEPS = (*ON_A_SNAPSHOT, "yaml")
_YAML_NODES = 300
_ONLY_READS = ["explain", "deployment/service-00000", "-n", objects.namespace_of(0)]


def run(results, nodes, shape, steps, runs, baseline_python):
    def measure(commands):
        """They take turns, so that a slow minute of the machine weighs on both sides of a ratio."""
        rounds = [[command() for command in commands.values()] for _ in range(runs)]
        for name, seconds in zip(commands, zip(*rounds, strict=True), strict=True):
            results.note("commands", shape, str(nodes), name, value=statistics.median(seconds))

    def on(path, arguments, **options):
        return lambda: command_seconds([*arguments, "--snapshot", path], **options)

    with tempfile.TemporaryDirectory() as folder:
        snapshot, dump = Path(folder, "snapshot.json"), Path(folder, "dump.yaml")
        if commands := {step: on(snapshot, ON_A_SNAPSHOT[step]) for step in steps if step in ON_A_SNAPSHOT}:
            write_snapshot(snapshot, nodes, objects.SHAPES[shape])
            measure(commands)
        if "yaml" in steps:
            write_yaml_dump(dump, min(nodes, _YAML_NODES), objects.SHAPES[shape])
            other = {"yaml_baseline": on(dump, _ONLY_READS, python=baseline_python)} if baseline_python else {}
            measure({"yaml": on(dump, _ONLY_READS), **other})


def write_snapshot(path, nodes, shape):
    """As `podberth snapshot` would, with one policy that has every rule for every workload."""
    match = {"podSelector": {"matchExpressions": [{"key": objects.PART_OF, "operator": "Exists"}]}}
    policy = build.cluster_policy("keep", match=match, enforce={"after": "0s", "rules": POLICY_RULES})
    policy["metadata"] |= {"uid": "keep", "generation": 1}
    names = dict.fromkeys(map(objects.namespace_of, range(nodes)))
    namespaces = ({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "uid": name}} for name in names)

    def kept(body):
        kind, raw = body["kind"], msgspec.json.encode(body)
        return msgspec.Raw(cut_down(body["apiVersion"], kind, raw, owner_only=kind not in RESOURCES))

    items = [*map(kept, (policy, *namespaces)), *map(kept, objects.cluster_of(nodes, shape))]
    listed = [qualified(kind, resource.group) for kind, resource in RESOURCES.items()]
    header = Header(VERSION, time.time(), listed=[*listed, "ReplicaSet.apps"], keeps_security=True)
    path.write_bytes(msgspec.json.encode({"apiVersion": "v1", HEADER: header, "items": items, "kind": "List"}))


def write_yaml_dump(path, nodes, shape):
    """As `kubectl get -o yaml` would: with sorted keys, and with neither anchors nor managed fields."""
    with path.open("w") as file:
        file.write("apiVersion: v1\nitems:\n")
        for body in objects.cluster_of(nodes, shape):
            item = msgspec.json.decode(msgspec.json.encode(body))
            item["metadata"].pop("managedFields", None)
            yaml.dump([item], file, Dumper=yaml.CSafeDumper)
        file.write("kind: List\n")
