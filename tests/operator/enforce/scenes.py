"""What the Enforce tests on the real control plane share."""

import json

from tests.harness import consistently, eventually, is_ready, is_terminating, name_of

ENFORCE, AFTER = "podberth.dev/enforce", "podberth.dev/enforce-after"
ENSURER = {"frankkkkk.nodeSelectorDuringExecution": "true"}
CAREFUL = {ENFORCE: "IfReplaceable", AFTER: "0s"}
ALWAYS = {ENFORCE: "Always", AFTER: "0s"}
SSD, HDD = {"disk": "ssd"}, {"disk": "hdd"}
RECREATE = {"strategy": {"type": "Recreate"}}  # The spec of a Deployment that cannot surge.
LAST_LOOK_SECONDS = 1  # An eviction follows its decision once the watches are proved current.


def uids(pods):
    return {pod["metadata"]["uid"] for pod in pods}


def stay(cluster, pods, seconds=LAST_LOOK_SECONDS):
    __tracebackhide__ = True

    def missing():
        present = uids(pod for pod in cluster.list("Pod", namespace="*") if not is_terminating(pod))
        return [name_of(pod) for pod in pods if pod["metadata"]["uid"] not in present]

    consistently(missing, equals=[], seconds=seconds)


def told(cluster, about, reason):
    """The message of the latest such Event, once there is one."""
    __tracebackhide__ = True
    events = eventually(lambda: cluster.events(about, reason), message=f"a {reason} Event on {name_of(about)}")
    return events[-1]["message"]


def held(cluster, operator, pod, reason):
    """Every hold has an Event and a metric."""
    __tracebackhide__ = True
    message = told(cluster, pod, reason)
    assert operator.metric("podberth_eviction_holds_total", reason=reason) >= 1
    return message


def evictions(operator, **labels):
    return operator.metric("podberth_evictions_total", **labels)


class History:
    """Every change to the namespace's pods from now on, so that no moment is missed between two looks."""

    def __init__(self, cluster):
        self._cluster, self._path = cluster, f"/api/v1/namespaces/{cluster.namespace}/pods"
        self._start = cluster.request("GET", self._path)

    def fewest_available(self, app):
        version = self._start["metadata"]["resourceVersion"]
        watch = self._cluster.kubectl(
            "get", "--raw", f"{self._path}?watch=1&timeoutSeconds=1&resourceVersion={version}"
        )
        changes = [json.loads(line) for line in watch.stdout.splitlines()]
        assert changes

        def counts(pod):
            return pod["metadata"]["labels"]["app"] == app and is_ready(pod) and not is_terminating(pod)

        available = uids(filter(counts, self._start["items"]))
        fewest = len(available)
        for change in changes:
            available -= uids([change["object"]])
            if change["type"] != "DELETED" and counts(change["object"]):
                available |= uids([change["object"]])
            fewest = min(fewest, len(available))
        return fewest
