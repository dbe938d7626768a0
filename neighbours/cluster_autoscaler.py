"""Cluster Autoscaler with its kwok provider, and one node group."""

import yaml

from neighbours.plane import NAMESPACE, kubeconfig_for
from podberth.sandbox.processes import free_port
from tests.harness import build

_GROUP_LABEL = "node-group"
# Only its wait for a node to be unneeded is shortened. It drains with its default timing.
_SOON = ["--scan-interval=2s", "--scale-down-unneeded-time=2s", "--scale-down-delay-after-add=0s"]


def add_node(cluster, name):
    """A node of the group, with four CPUs."""
    node = build.node(name, {_GROUP_LABEL: "default"}, allocatable={"cpu": "4"})
    node["metadata"]["annotations"] = {
        "kwok.x-k8s.io/node": "fake",
        "cluster-autoscaler.kwok.nodegroup/name": "default",
    }
    node["spec"]["providerID"] = f"kwok:{name}"
    return cluster.create(node)


def start(cluster, binary):
    """The provider takes its node template from the nodes that exist by now."""
    config = {
        "apiVersion": "v1alpha1",
        "readNodesFrom": "cluster",
        "nodegroups": {"fromNodeLabelKey": _GROUP_LABEL},
        "nodes": {"skipTaint": True},
    }
    literal = f"--from-literal=config={yaml.safe_dump(config)}"
    cluster.kubectl("create", "configmap", "kwok-provider-config", "--namespace", NAMESPACE, literal)
    kubeconfig, port = kubeconfig_for(cluster, "cluster-autoscaler"), free_port()
    flags = [
        "--cloud-provider=kwok",
        f"--kubeconfig={kubeconfig}",
        f"--address=127.0.0.1:{port}",
        "--leader-elect=false",
        "--v=2",
        *_SOON,
    ]
    environment = {"KUBECONFIG": str(kubeconfig), "KWOK_PROVIDER_MODE": "local", "POD_NAMESPACE": NAMESPACE}
    return cluster.plane.processes.start(f"cluster-autoscaler-{port}", [binary, *flags], environment)
