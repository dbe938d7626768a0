"""`pause`, `resume` and `status`, against a running operator."""

import json
import time
from datetime import datetime

from tests.harness import build, eventually

PAUSED = "podberth.dev/paused"
LONG_AGO = "2020-01-01T00:00:00.000000Z"


def status(cluster, *flags):
    result = cluster.podberth("status", "-o", "json", *flags)
    answer = json.loads(result.stdout)
    assert result.returncode == (1 if answer["problems"] else 0), result.stderr
    return answer


def lease_of(identity):
    metadata = {"name": "podberth", "namespace": identity.namespace}
    return {"apiVersion": "coordination.k8s.io/v1", "kind": "Lease", "metadata": metadata}


def known_to_leader(cluster, identity):
    lease = cluster.get(lease_of(identity))
    report = json.loads(lease["metadata"].get("annotations", {}).get("podberth.dev/report", "{}"))
    return report if report.get("leader") == lease["spec"]["holderIdentity"] else {}


def test_a_pause_is_confirmed_outlasts_a_restart_and_is_shown(cluster, identity, start_operator):
    operator = start_operator("--lease-duration=7s")
    cluster.apply_policy(build.policy("fine", place={}))
    eventually(lambda: known_to_leader(cluster, identity).get("webhook", {}).get("available"))
    healthy = status(cluster)
    assert (healthy["summary"], healthy["pause"], healthy["policies"]) == ("podberth works.", None, 1)
    assert {"resource": "pods", "live": True, "message": ""} in healthy["watches"]

    started = time.time()
    paused = cluster.podberth("pause", "--for", "2h")
    assert (paused.returncode, "has confirmed it" in paused.stdout) == (0, True), paused.stderr
    until = cluster.get("Namespace", identity.namespace)["metadata"]["annotations"][PAUSED]
    assert started + 7200 <= datetime.fromisoformat(until).timestamp() <= time.time() + 7201

    before = known_to_leader(cluster, identity)["leader"]
    operator.restart()
    eventually(lambda: known_to_leader(cluster, identity).get("leader", before) != before)
    assert known_to_leader(cluster, identity)["pause"] == until
    shown = cluster.podberth("status")
    assert (shown.returncode, shown.stdout.splitlines()[0]) == (0, f"podberth works. Moves are paused until {until}.")

    cluster.annotate(cluster.get("Namespace", identity.namespace), {PAUSED: "tonight"})
    cluster.apply_policy(build.policy("broken", place={"priorityClassName": "missing"}), ready=False)
    wrong = status(cluster)
    assert len(wrong["problems"]) == 2
    assert '"tonight"' in wrong["pause"]["message"]
    assert [(each["name"], each["reason"]) for each in wrong["policiesNotReady"]] == [
        ("broken", "PriorityClassNotFound")
    ]

    assert cluster.podberth("resume").returncode == 0
    assert known_to_leader(cluster, identity)["pause"] is None


def test_without_a_leader_that_confirms_nothing_passes_for_done(cluster, identity):
    elsewhere = cluster.podberth("pause", "-n", cluster.namespace)
    assert (elsewhere.returncode, "name its own with -n" in elsewhere.stderr) == (2, True)
    assert "annotations" not in cluster.get("Namespace", cluster.namespace)["metadata"]

    dead = {"holderIdentity": "old", "leaseDurationSeconds": 1, "renewTime": LONG_AGO, "acquireTime": LONG_AGO}
    lease = cluster.create(lease_of(identity) | {"spec": dead})
    assert status(cluster)["problems"][0].startswith("No replica leads")

    # A leader of the first release renews the Lease, and reports nothing.
    soon = datetime.fromtimestamp(time.time() + 5).astimezone().isoformat(timespec="microseconds")
    cluster.patch(lease, {"spec": {"renewTime": soon, "leaseDurationSeconds": 9}})
    unconfirmed = cluster.podberth("pause")
    assert (unconfirmed.returncode, "a version that knows no pause" in unconfirmed.stderr) == (1, True)
