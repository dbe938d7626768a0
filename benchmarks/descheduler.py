"""The descheduler, set up to do its best at the rules that podberth enforces."""

import yaml

from podberth.sandbox.processes import free_port

_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_AFFINITY = "RemovePodsViolatingNodeAffinity"
_SPREAD = "RemovePodsViolatingTopologySpreadConstraint"

# It checks that a pod fits elsewhere, which is off by default.
MOST_CAREFUL = {
    "pluginConfig": [
        {"name": "DefaultEvictor", "args": {"nodeFit": True}},
        {"name": _AFFINITY, "args": {"nodeAffinityType": [_REQUIRED, _PREFERRED]}},
        {"name": _SPREAD, "args": {"constraints": ["DoNotSchedule", "ScheduleAnyway"]}},
    ],
    "plugins": {"deschedule": {"enabled": [_AFFINITY]}, "balance": {"enabled": [_SPREAD]}},
}
# One rule and no fit check, for the comparisons of speed and memory.
LEANEST = {
    "pluginConfig": [{"name": _AFFINITY, "args": {"nodeAffinityType": [_REQUIRED]}}],
    "plugins": {"deschedule": {"enabled": [_AFFINITY]}},
}


def high_node_utilization(threshold):
    """It empties the nodes that are below this percentage in both CPU and memory."""
    plugin = {"name": "HighNodeUtilization", "args": {"thresholds": {"cpu": threshold, "memory": threshold}}}
    evictor = {"name": "DefaultEvictor", "args": {"nodeFit": True}}
    return {"pluginConfig": [evictor, plugin], "plugins": {"balance": {"enabled": [plugin["name"]]}}}


def start(plane, binary, profile, interval="1s"):
    """With an interval of 0s, it ends after one cycle."""
    policy = plane.folder / "descheduler.yaml"
    kind = {"apiVersion": "descheduler/v1alpha2", "kind": "DeschedulerPolicy"}
    policy.write_text(yaml.safe_dump(kind | {"profiles": [{"name": "benchmark", **profile}]}))
    command = [
        binary,
        f"--client-connection-kubeconfig={plane.kubeconfig}",
        f"--policy-config-file={policy}",
        f"--descheduling-interval={interval}",
        # Its default of 5 requests a second would dominate the time to the last eviction.
        "--client-connection-qps=1000",
        "--client-connection-burst=1000",
        "--bind-address=127.0.0.1",
        f"--secure-port={free_port()}",
        f"--cert-dir={plane.folder / 'descheduler'}",
    ]
    return plane.processes.start("descheduler", command)
