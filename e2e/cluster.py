"""The test harness's view of a cluster, for one that a kubeconfig names."""

import asyncio
import os
import subprocess
import sys
import threading
from contextlib import suppress

import msgspec

from podberth.kube import resources
from podberth.kube.client import JSON, Client
from podberth.kube.config import connection_from
from podberth.kube.flags import ConnectionFlags
from podberth.sandbox.binaries import find_binaries
from tests.harness import is_ready, name_of
from tests.harness.cluster import HarnessCluster
from tests.harness.waiting import eventually

PATIENCE = 180
"""Seconds. Images are pulled and containers start here."""
POOL = "e2e.podberth.dev/pool"


def soon(probe, **options):
    __tracebackhide__ = True
    return eventually(probe, seconds=PATIENCE, **options)


class RealCluster(HarnessCluster):
    def __init__(self, kubeconfig):
        self.kubeconfig, self.namespace = kubeconfig, "default"
        self._resources = [each for each in vars(resources).values() if isinstance(each, resources.Resource)]
        self._binaries = find_binaries()
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._client = self._await(Client(connection_from(ConnectionFlags(kubeconfig=str(kubeconfig)))).__aenter__())

    def close(self):
        self._await(self._client.__aexit__())

    def request(self, method, path, body=None, params=None, media=JSON):
        reply = self._await(self._client.request(method, path, body=body, params=params, content_type=media))
        with suppress(msgspec.DecodeError):
            return msgspec.json.decode(reply.body)
        return reply.body.decode()

    def kubectl(self, *args, **options):
        return self._run([self._binaries.path("kubectl"), *args], options)

    def helm(self, *args, **options):
        return self._run([self._binaries.path("helm"), *args], options)

    def podberth(self, *args, **options):
        return self._run([sys.executable, "-m", "podberth", *args], {"check": False, **options})

    def wait_pods(self, selector, count=1, *, namespace=""):
        return super().wait_pods(selector, count, namespace=namespace, seconds=PATIENCE)

    def logs(self, pod):
        return self.kubectl("logs", name_of(pod), "-n", pod["metadata"]["namespace"]).stdout

    def execute(self, pod, *command, **options):
        return self.kubectl("exec", name_of(pod), "-n", pod["metadata"]["namespace"], "--", *command, **options).stdout

    def remove(self, kind, name):
        self.delete(kind, name)
        soon(lambda: not self.find(kind, name), message=f"{kind} {name} is gone")

    def workers(self):
        nodes = self.list("Node", {"kubernetes.io/os": "linux"})
        return [name_of(node) for node in nodes if is_ready(node) and not node["spec"].get("taints")]

    def footprint(self):
        """All that the tests or podberth could leave outside a namespace of their own."""
        kinds = self.kubectl("api-resources", "--namespaced=false", "--verbs=list,delete", "-o", "name").stdout.split()
        names = self.kubectl("get", ",".join(kinds), "-o", "name").stdout.split()
        left = [name for name in names if "podberth" in name and not name.startswith("node/")]
        for node in self.list("Node"):
            left += [f"label {key} on {name_of(node)}" for key in node["metadata"]["labels"] if "podberth.dev/" in key]
            left += [f"the cordon of {name_of(node)}"] if node["spec"].get("unschedulable") else []
        return sorted(left)

    def _await(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _run(self, command, options):
        environment = os.environ | {"KUBECONFIG": str(self.kubeconfig)}
        done = subprocess.run(
            command, input=options.get("stdin", ""), env=environment, capture_output=True, text=True, timeout=600
        )
        if done.returncode and options.get("check", True):
            raise RuntimeError(f"{' '.join(map(str, command))} exited with {done.returncode}: {done.stderr}")
        return done
