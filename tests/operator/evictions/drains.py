"""What the tests of held evictions share."""

import subprocess
from contextlib import contextmanager

from tests.harness import ApiError, build, eventually, name_of
from tests.operator.enforce.apps import App
from tests.operator.enforce.scenes import uids

DRAIN = {"rules": ["Drain"]}


def drained_app(cluster, name, replicas=1, *, enforce=None, **options):
    return App(cluster, name, replicas, enforce=DRAIN | (enforce or {}), **options)


def await_policies(cluster):
    """Until the leader has seen them all, and its webhook has been called."""
    for policy in cluster.list("PlacementPolicy"):
        cluster.apply_policy({"apiVersion": policy["apiVersion"], "kind": policy["kind"]} | _desired(policy))


def _desired(policy):
    return {"metadata": {"name": name_of(policy)}, "spec": policy["spec"]}


def ask(cluster, pod, *, query="", **options):
    """Try to evict it once. Returns the words of a 429, or None if the eviction went through."""
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name_of(pod)}}
    try:
        path = cluster.path(pod, subresource="eviction") + query
        cluster.request("POST", path, eviction | {"deleteOptions": options})
    except ApiError as error:
        if error.status != 429:
            raise
        return error.message
    return None


def is_held(cluster, pod, **options):
    return "leaves when its replacement is Ready" in (ask(cluster, pod, **options) or "")


def await_readiness_seen(cluster, *apps):
    """A dry run of kubectl says whether an eviction would be held, and starts nothing."""
    for app in apps:

        def would_be_held(app=app):
            drain = ("drain", app.old_node, "--dry-run=server", "--timeout=1s")
            return cluster.kubectl(*drain, check=False).stderr.count("would leave when its replacement is Ready")

        eventually(would_be_held, message=f"the pods of {app.name} would be held")


def is_gone(cluster, pod):
    return pod["metadata"]["uid"] not in uids(cluster.pods())


def add_budget(cluster, name, **spec):
    budget = cluster.create(build.disruption_budget(name, **spec))
    eventually(lambda: cluster.get(budget)["status"]["observedGeneration"])
    return budget


@contextmanager
def kubectl_drain(cluster, *nodes, again=False):
    """A real kubectl for each node, which retries every 5 s. Yields their output's file, and waits for success.

    kubectl gives up if the API server does not answer, so `again` runs one that has failed once more.
    """
    output = cluster.plane.folder / f"drain-{cluster.namespace}-{nodes[0]}.log"
    command = [cluster.plane.binaries.path("kubectl"), f"--kubeconfig={cluster.kubeconfig}", "drain"]
    with output.open("a") as file:
        drains = [subprocess.Popen([*command, node], stdout=file, stderr=file) for node in nodes]
        try:
            yield output
            for number, node in enumerate(nodes):
                if again and drains[number].wait(90):
                    drains[number] = subprocess.Popen([*command, node], stdout=file, stderr=file)
            assert [drain.wait(90) for drain in drains] == [0] * len(nodes), output.read_text()
        finally:
            for drain in drains:
                drain.kill()
                drain.wait()
