"""Karpenter with its kwok provider, and one NodePool."""

import json
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import yaml

from neighbours.plane import kubeconfig_for
from neighbours.web import PATIENCE, SSD
from podberth.kube.errors import ignoring
from podberth.sandbox.processes import free_port
from podberth.sandbox.waiting import http_get
from tests.harness import build, condition, eventually
from tests.operator.journal import Journal

# A small node has room for one pod of the workload, so capacity that is provisioned twice shows as a second node.
SMALL, LARGE = "c-2x-amd64-linux", "c-8x-amd64-linux"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
_NODE_CLASS = {"apiVersion": "karpenter.kwok.sh/v1alpha1", "kind": "KWOKNodeClass", "metadata": {"name": "default"}}
_POOL = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "default"}}


def read_crds(folder):
    found = (yaml.safe_load(path.read_text()) for path in sorted(Path(folder).glob("*.yaml")))
    return [each for each in found if each.get("kind") == "CustomResourceDefinition"]


def only_loopback_is_up():
    links = json.loads(subprocess.check_output(["ip", "-json", "link", "show", "up"]))
    return all("LOOPBACK" in link["flags"] for link in links if link)


class Karpenter(ExitStack):
    def __init__(self, cluster):
        super().__init__()
        self._cluster = cluster
        self._claims = self.enter_context(Journal(cluster, "NodeClaim"))

    def start(self, binary):
        health_port = free_port()
        flags = ["--disable-leader-election", f"--health-probe-port={health_port}", f"--metrics-port={free_port()}"]
        environment = {"KUBECONFIG": str(kubeconfig_for(self._cluster, "karpenter"))}
        self._process = self._cluster.plane.processes.start(f"karpenter-{health_port}", [binary, *flags], environment)
        self.callback(self._process.kill)
        self._process.wait_until(lambda: http_get(f"http://127.0.0.1:{health_port}/readyz")[0] == 200, PATIENCE)

        stopped = threading.Event()
        kubelets = threading.Thread(target=self._report_nodes_ready, args=[stopped])
        kubelets.start()
        self.callback(kubelets.join)
        self.callback(stopped.set)
        self._cluster.create(_NODE_CLASS)

    def set_pool(self, *, types=(SMALL,), capacity=("on-demand",), image="1", expire_after="Never", **disruption):
        """Create the pool or change it. Another `image` makes its nodes drift. By default nothing is consolidated."""
        allowed = {"node.kubernetes.io/instance-type": types, CAPACITY_TYPE: capacity}
        template = {
            "metadata": {"labels": SSD | {"image": image}},
            "spec": {
                "requirements": build.node_term(allowed)["matchExpressions"],
                "nodeClassRef": {"group": "karpenter.kwok.sh", "kind": "KWOKNodeClass", "name": "default"},
                "expireAfter": expire_after,
            },
        }
        disruption = {"consolidateAfter": "Never", **disruption}
        self._cluster.apply(_POOL | {"spec": {"template": template, "disruption": disruption}})

    def claim_of(self, node):
        """Once the node is initialized."""

        def initialized():
            claims = self._cluster.list("NodeClaim")
            return [claim for claim in claims if condition(claim, "Initialized").get("status") == "True"]

        return eventually(lambda: [claim for claim in initialized() if claim["status"]["nodeName"] == node])[0]

    def nodes_launched(self):
        """Not counting the one on which the workload started."""
        return len(self._claims.first_by_uid()) - 1

    def log(self):
        """Without the hundreds of lines in which its controllers start."""
        return "\n".join(line for line in self._process.log().splitlines() if '"message":"Starting ' not in line)

    def _report_nodes_ready(self, stopped):
        """The provider's nodes come with no conditions, and the simulated kubelets report only on pods."""
        while not stopped.wait(0.2):
            for node in self._cluster.list("Node"):
                if not condition(node):
                    with ignoring(404):
                        self._cluster.set_status(node, {"conditions": [build.node_readiness(True)]})
