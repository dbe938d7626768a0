"""What the Enforce tests on the real control plane share."""

from collections import defaultdict
from typing import NamedTuple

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


class Extremes(NamedTuple):
    fewest_ready: int
    most_pods: int


class History:
    """Every change to the namespace's pods from now on, so that no moment is missed between two looks."""

    def __init__(self, cluster):
        self._cluster = cluster
        self._start = cluster.request("GET", f"/api/v1/namespaces/{cluster.namespace}/pods")

    def fewest_available(self, app):
        return self.extremes()[app].fewest_ready

    def extremes(self):
        """By app, of the pods that were not terminating."""
        changes = self._cluster.changes_since(self._start, "Pod")
        assert changes
        ready = defaultdict(dict)

        def note(pod, gone=False):
            app, uid = pod["metadata"]["labels"]["app"], pod["metadata"]["uid"]
            ready[app][uid] = is_ready(pod)
            if gone or is_terminating(pod):
                del ready[app][uid]
            return app, sum(ready[app].values()), len(ready[app])

        found = {app: Extremes(*counts) for app, *counts in map(note, self._start["items"])}
        for change in changes:
            app, *counts = note(change["object"], change["type"] == "DELETED")
            fewest, most = found.get(app, counts)
            found[app] = Extremes(min(fewest, counts[0]), max(most, counts[1]))
        return found
