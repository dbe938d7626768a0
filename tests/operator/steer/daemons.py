"""Building steered DaemonSets, and looking at what became of them."""

import json
from pathlib import Path

from podberth.decisions.steer.opt_in import steer_key
from podberth.model import names
from tests.harness import build, eventually, is_ready, is_terminating, name_of, node_of

RECIPES = Path(__file__).parents[3] / "examples" / "daemonsets"
RACK = "example.com/rack"
OPT_IN = {names.STEER: "true"}
SURGE = {"updateStrategy": {"rollingUpdate": {"maxSurge": 1, "maxUnavailable": 0}}}
NEW_IMAGE = "example.invalid/app:2"


def steered(name, affinity=None, *, remove_after="0s", steer="true", metadata=None, **options):
    annotations = {names.STEER: steer, names.REMOVE_AFTER: remove_after}
    return build.daemon_set(
        name, affinity=affinity, metadata={"annotations": annotations} | (metadata or {}), **options
    )


def beside(app, key=build.HOSTNAME, **term):
    return build.pod_affinity({"app": app}, key, **term)


def apart_from(app, key=build.HOSTNAME, **term):
    return build.pod_anti_affinity({"app": app}, key, **term)


def add_nodes(cluster, *nodes):
    """A node such as a1 is in rack a."""
    for node in nodes:
        cluster.add_node(node, {RACK: node[0]} if node[1:] else {})


def run_app(cluster, app, *nodes, **options):
    return [cluster.create(build.pod(f"{app}-{node}", labels={"app": app}, nodeName=node, **options)) for node in nodes]


def apply_recipe(cluster, file):
    return json.loads(cluster.kubectl("apply", "-f", RECIPES / file, "-o", "json").stdout)


def key_of(daemon_set):
    return steer_key(daemon_set["metadata"]["namespace"], name_of(daemon_set))


def labelled(cluster, daemon_set):
    return sorted(map(name_of, cluster.list("Node", key_of(daemon_set))))


def pod_spec(cluster, daemon_set):
    return cluster.get(daemon_set)["spec"]["template"]["spec"]


def is_keyed(cluster, daemon_set):
    return key_of(daemon_set) in pod_spec(cluster, daemon_set).get("nodeSelector", {})


def uids(cluster, daemon_set):
    """Of its pods that are not terminating, by node."""
    return {node_of(pod): pod["metadata"]["uid"] for pod in cluster.pods(daemon_set)}


def settles_on(cluster, daemon_set, nodes, *, keyed=True):
    """Wait until it has one Ready, current pod on each of these nodes and no other pod, and says so. Returns uids."""
    __tracebackhide__ = True

    def state():
        current = cluster.get(daemon_set)
        status, pods = current["status"], cluster.pods(daemon_set, terminating=True)
        assert status["observedGeneration"] == current["metadata"]["generation"]
        counts = ("desiredNumberScheduled", "numberReady", "updatedNumberScheduled")
        return {
            "keyed": key_of(current) in current["spec"]["template"]["spec"].get("nodeSelector", {}),
            "labels": labelled(cluster, daemon_set),
            "pods": sorted(node_of(pod) if is_ready(pod) and not is_terminating(pod) else "unsettled" for pod in pods),
            "counts": [status.get(count, 0) for count in counts],
        }

    nodes = sorted(nodes)
    expected = {"keyed": keyed, "labels": nodes if keyed else [], "pods": nodes, "counts": [len(nodes)] * 3}
    eventually(state, equals=expected, seconds=45, message=f"{name_of(daemon_set)} settles")
    return uids(cluster, daemon_set)


def told(cluster, daemon_set, reason, text=""):
    """Wait for an Event with this text, and return its message."""
    __tracebackhide__ = True

    def messages():
        return [event["message"] for event in cluster.events(daemon_set, reason) if text in event["message"]]

    return eventually(messages, message=f"an Event {reason} with {text!r}")[-1]


def roll_out(cluster, daemon_set, image=NEW_IMAGE):
    cluster.kubectl("set", "image", f"daemonset/{name_of(daemon_set)}", f"*={image}")
    cluster.kubectl("rollout", "status", f"daemonset/{name_of(daemon_set)}", "--timeout=60s")
    assert {pod["spec"]["containers"][0]["image"] for pod in cluster.pods(daemon_set)} == {image}


class History:
    """Every state that a DaemonSet's pods pass through from now on, replayed from the API server's watch."""

    def __init__(self, cluster, daemon_set):
        self._cluster = cluster
        self._path = f"/api/v1/namespaces/{cluster.namespace}/pods?labelSelector=app%3D{name_of(daemon_set)}"
        self._start = cluster.request("GET", self._path)

    def states(self):
        watch = f"{self._path}&watch=1&timeoutSeconds=1&resourceVersion={self._start['metadata']['resourceVersion']}"
        pods = {name_of(pod): pod for pod in self._start["items"]}
        states = [list(pods.values())]
        for event in map(json.loads, self._cluster.kubectl("get", "--raw", watch).stdout.splitlines()):
            assert event["type"] != "ERROR", event
            pods[name_of(event["object"])] = event["object"]
            if event["type"] == "DELETED":
                del pods[name_of(event["object"])]
            states.append(list(pods.values()))
        return states

    def most_down(self, nodes):
        """How many of these nodes were ever without a Ready daemon at once."""
        serving = ({node_of(p) for p in pods if is_ready(p) and not is_terminating(p)} for pods in self.states())
        return max(len(set(nodes) - served) for served in serving)
