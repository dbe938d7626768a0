"""The descheduler, run once as its CronJob would be."""

import yaml

from neighbours.plane import kubeconfig_for

_PLUGIN = "RemovePodsViolatingNodeAffinity"
_PROFILE = {
    "name": "affinity",
    "pluginConfig": [
        {"name": _PLUGIN, "args": {"nodeAffinityType": ["requiredDuringSchedulingIgnoredDuringExecution"]}}
    ],
    "plugins": {"deschedule": {"enabled": [_PLUGIN]}},
}


def run_once(cluster, binary):
    """Evict the pods that break their node affinity, and return when the descheduler has ended."""
    policy = cluster.plane.folder / "descheduler.yaml"
    kind = {"apiVersion": "descheduler/v1alpha2", "kind": "DeschedulerPolicy"}
    policy.write_text(yaml.safe_dump(kind | {"profiles": [_PROFILE]}))
    kubeconfig = kubeconfig_for(cluster, "descheduler")
    flags = [f"--client-connection-kubeconfig={kubeconfig}", f"--policy-config-file={policy}"]
    result = cluster.plane.run([binary, *flags, "--bind-address=127.0.0.1", "--secure-port=0"], kubeconfig=kubeconfig)
    print(result.stderr)
